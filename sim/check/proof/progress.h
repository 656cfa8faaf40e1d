// Which requests cannot be waiting when the cluster is at rest. A holder that surely ends holds nothing then,
// which shows that more requests start, which shows that more holders end.
#pragma once

#include <optional>
#include <vector>

#include "sim/check/proof/claims.h"

namespace pgsim::sim {

enum class Rest : uint8_t {
  kAny,    // The clock is about to move, or the scenario to take a step of its own.
  kFinal,  // Nothing will ever happen again.
};

// All that it says holds as long as nothing has been ended too early, which `IsOrderly` then rules out.
class ProgressBounds {
 public:
  // What a lost node may take with it is `exposed`.
  ProgressBounds(const Outline& outline, const Fleet& fleet, const std::vector<bool>& exposed, Rest rest,
                 IdleCluster& idle);

  // If it has been made.
  bool HasStarted(ThingId thing) const { return HasStarted(thing, {}); }
  bool HasAnswered(ThingId thing) const;
  // If its script has begun.
  bool IsReached(Point point) const;
  Grip GripOf(ThingId thing) const { return grips_[thing]; }

 private:
  // What is known from the mere fact that something holds resources.
  struct Given {
    Point reached;
    ThingId started = kNone;
    GroupId placed = kNone;
  };

  int32_t KnownIndexIn(ScriptId script, const Given& given) const;
  bool IsPlaced(GroupId group, const Given& given) const;
  bool HasStarted(ThingId thing, const Given& given) const;
  bool HasAnswered(ThingId thing, const SubjectRange& copies, const Given& given, int depth) const;
  bool Passes(Point from, int32_t end, const Given& given, int depth) const;
  bool Completes(ScriptId script, const Given& given, int depth) const;
  bool HasEnded(ThingId thing) const;
  std::optional<Point> GateOf(ThingId thing) const;
  bool LendsWheneverItStops(ScriptId script) const;
  bool FindRoom(const Fleet& fleet, IdleCluster& idle);

  const Outline& outline_;
  const Program& program_;
  const std::vector<bool>& exposed_;
  Rest rest_;
  Grips grips_;
  std::vector<bool> has_room_;
  mutable std::vector<int32_t> reached_;  // For each script, how far it is known to get.
};

}  // namespace pgsim::sim
