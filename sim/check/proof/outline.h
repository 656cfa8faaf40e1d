// What the text of a program says about order: which step comes before which, and what ends what.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/scenario/program.h"

namespace pgsim::sim {

// A group, or all the copies of one step's work.
using ThingId = Id<struct ThingTag>;

// A step of a script. After the last step come the owner's `duration`, and then its end.
struct Point {
  ScriptId script = kNone;
  int32_t index = 0;

  friend bool operator==(const Point&, const Point&) = default;
};

// A point that may end a thing other than by its own finishing.
struct Ending {
  Point at;
  bool is_sure = true;         // No copy outlasts it.
  bool ends_job = false;       // So it also reaches the children of finished tasks.
  bool removes_group = false;  // From under the work, which Ray then retries.
};

struct Life {
  Point made;
  std::vector<Point> waits;     // All that can block on it.
  std::vector<Point> answered;  // Once one of these is through, every copy has answered.
  std::vector<Point> started;   // Likewise, every copy has started.
  std::vector<Ending> endings;
  // If the scenario itself makes it: the first step that is through only once it has started, or after a
  // rest.
  std::optional<Point> first_pause;
};

class Outline {
 public:
  // Empty if the program has steps that no proof covers.
  static std::optional<Outline> Of(const Program& program);

  const Program& program() const { return *program_; }
  ThingId thing_count() const { return lives_.next_id(); }
  static ThingId ThingOf(GroupId group) { return ThingId(int32_t{group}); }
  ThingId ThingOf(WorkId work) const {
    return ThingId(std::ssize(program_->groups) + program_->declaration_of[work]);
  }
  // Exactly one of these is not null.
  const GroupPlan* GroupAt(ThingId thing) const;
  const WorkPlan* PlanAt(ThingId thing) const;
  // The groups and work that a selection names, each with the part of it that is named.
  std::vector<std::pair<ThingId, SubjectRange>> ThingsIn(const Selection& selection) const;

  const Life& LifeOf(ThingId thing) const { return lives_[thing]; }
  Life& LifeOf(ThingId thing) { return lives_[thing]; }
  // The step that starts the script. The scenario's own script has none.
  Point EntryOf(ScriptId script) const { return entries_[script]; }
  Point EndOf(ScriptId body) const {
    return {body, static_cast<int32_t>(program_->scripts[body].instructions.size()) + 1};
  }
  Point PointOfExpectation(int32_t expectation) const { return expectations_[expectation]; }
  Point PointOfRanking(int32_t ranking) const { return rankings_[ranking]; }
  // Whether the step holds up its script until all that it names has answered.
  bool Blocks(ScriptId script, const Instruction& wait) const;

  // Whether `a` is through whenever `b` begins. False may also mean that this is not known.
  bool Precedes(Point a, Point b) const { return Precedes(a, b, 0); }
  bool AnyPrecedes(std::span<const Point> points, Point b) const;

  // Keeps a proof's cost in proportion to the program. Once it returns false, nothing more is shown.
  bool Spend(int64_t effort = 1) const { return (effort_ -= effort) > 0; }

 private:
  explicit Outline(const Program& program);

  bool Read(Point at, const Instruction& step);
  void ReadWait(Point at, const Instruction& wait);
  void ReadKill(Point at, const Instruction& kill);
  void InheritEndings(ScriptId script);
  void InheritEndings(const GroupPlan& group);
  void InheritEndings(const WorkPlan& plan);
  bool Precedes(Point a, Point b, int depth) const;

  const Program* program_;
  IdVector<ThingId, Life> lives_;
  IdVector<ScriptId, Point> entries_;
  std::vector<Point> expectations_;
  std::vector<Point> rankings_;
  mutable int64_t effort_;
};

// Whether it ends by itself once it has started and its steps are through.
inline bool EndsByItself(const WorkPlan& plan) { return plan.kind != WorkKind::kActor || plan.duration; }
inline bool TakesTime(const WorkPlan& plan) { return plan.duration.value_or(0) > 0; }

}  // namespace pgsim::sim
