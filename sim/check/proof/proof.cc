#include "sim/check/proof/proof.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/proof/invariants.h"
#include "sim/check/proof/orderly.h"
#include "sim/check/proof/shortfalls.h"

namespace pgsim::sim {
namespace {

// Whether something could wait for ever, or be refused, in a run that passes.
bool HasExcuses(const Program& program) {
  bool found = false;
  ForEachStep(program.scenario->steps, [&](const Step& step) {
    const auto* expect = std::get_if<ExpectStep>(&step.action);
    const auto excuses = [](const AssertionSpec& spec) {
      return spec.kind == AssertionKind::kState && spec.word != "CREATED" && spec.word != "RUNNING" &&
             spec.word != "FINISHED";
    };
    found |= step.excused || (expect != nullptr && std::ranges::any_of(expect->assertions, excuses));
  });
  return found;
}

class Prover {
 public:
  Prover(Outline outline, const RunState& sample)
      : outline_(std::move(outline)),
        program_(outline_.program()),
        sample_(sample),
        fleet_(program_),
        exposed_(ExposedThings(outline_, fleet_)),
        idle_(outline_),
        invariants_(outline_, fleet_) {}

  void Run(Proof& proof) {
    if (!EndsBeforeHorizon(program_, fleet_)) return;
    if (fleet_.IsFixed()) {
      MarkFirstPauses(outline_);
      AddPauses(outline_, ProgressBounds(outline_, fleet_, exposed_, Rest::kAny, idle_));
    }
    const bool is_orderly = IsOrderly(outline_);
    const bool survives = OutlivesItsNodes(outline_, fleet_, exposed_);
    if (is_orderly && survives && fleet_.is_dependable && !MayRaise()) ProveProgress(proof);
    MarkExpectations(proof);
    if (proof.all_starts || proof.passes || !is_orderly || HasExcuses(program_)) return;
    // After a loss that does harm, a step could end what has not had its turn again.
    if (!survives && HasEndings()) return;
    if (const std::optional<std::string> shortfall = FindShortfall(outline_, fleet_, idle_)) {
      proof.passes = false;
      proof.reason = *shortfall;
    }
  }

 private:
  bool HasEndings() const {
    for (ThingId thing{0}; thing < outline_.thing_count(); ++thing) {
      if (!outline_.LifeOf(thing).endings.empty()) return true;
    }
    return false;
  }

  // Everything that is not made later may be holding the resource.
  bool Meets(const GroupPlan& group, const Precondition& test) const {
    if (!fleet_.IsFixed() || (test.on_callers_node && program_.IsInsideWorker(group.script))) return false;
    const ResourceId resource = program_.topology.resources.Find(test.resource);
    AmountSum free = 0;
    for (NodeId node{0}; node < (test.on_callers_node ? 1 : program_.initial_nodes); ++node)
      free += program_.topology.TypeOf(node).Total(resource);
    const Point made = outline_.LifeOf(Outline::ThingOf(group.id)).made;
    for (ThingId thing{0}; thing < outline_.thing_count(); ++thing) {
      const WorkPlan* plan = outline_.PlanAt(thing);
      if (outline_.GroupAt(thing) == &group || outline_.Precedes(made, outline_.LifeOf(thing).made)) continue;
      if (plan == nullptr) {
        const GroupRequest& other = outline_.GroupAt(thing)->request;
        if (!outline_.Spend(other.size())) return false;
        for (const int32_t shape : other.shape_of) free -= AmountIn(other.shapes[shape].demand, resource);
      } else if (plan->group == kNone) {
        free -= AmountSum(AmountIn(plan->held, resource)) * plan->count;
      }
    }
    return free >= ToAmount(test.quantity);
  }

  bool MayRaise() const {
    std::set<std::string> names;
    const auto group_may_raise = [&](const GroupPlan& group) {
      const std::optional<Precondition>& test = group.spec().precondition;
      return group.rejection || (!group.ray_name.empty() && !names.insert(group.ray_name).second) ||
             (test && !Meets(group, *test));
    };
    return std::ranges::any_of(program_.groups, group_may_raise) ||
           std::ranges::any_of(program_.plans,
                               [](const WorkPlan& plan) { return plan.rejection.has_value(); });
  }

  void ProveProgress(Proof& proof) {
    const ProgressBounds at_end(outline_, fleet_, exposed_, Rest::kFinal, idle_);
    for (ThingId thing{0}; thing < outline_.thing_count(); ++thing) {
      if (!at_end.HasStarted(thing)) return;
    }
    for (ScriptId script{0}; script < program_.scripts.next_id(); ++script) {
      if (!at_end.IsReached(outline_.EndOf(script))) return;
    }
    proof.all_starts = true;
    proof.reason = WhyAllStarts(at_end);
  }

  std::string WhyAllStarts(const ProgressBounds& at_end) const {
    std::set<std::string> ending;
    std::set<std::string> staying;
    std::set<std::string> weightless;
    bool has_parents = false;
    for (ThingId thing{0}; thing < outline_.thing_count(); ++thing) {
      const WorkPlan* plan = outline_.PlanAt(thing);
      if (plan != nullptr && plan->kind == WorkKind::kJob) continue;
      const bool holds = plan == nullptr || !plan->held.empty();
      (!holds                                   ? weightless
       : at_end.GripOf(thing) == Grip::kNothing ? ending
                                                : staying)
          .insert(plan != nullptr ? NameOf(plan->kind) : "group");
      has_parents |= plan != nullptr && holds && !plan->bodies.empty();
    }
    const auto list = [](const std::set<std::string>& nouns) { return ListOf({nouns.begin(), nouns.end()}); };
    const std::string cluster = fleet_.grows                 ? "cluster at its largest"
                                : fleet_.may_be_lost.empty() ? "cluster"
                                                             : "cluster that is left";
    std::vector<std::string> clauses;
    if (!fleet_.may_be_lost.empty()) clauses.emplace_back("what a lost node takes is tried again");
    if (has_parents) clauses.emplace_back("parents leave room for their children");
    if (staying.empty() && ending.empty()) {
      clauses.push_back("nothing holds any resource, and the " + cluster + " has a node for each request");
    } else if (staying.empty()) {
      clauses.push_back(absl::StrCat("every ", list(ending), " ends, and one fits the idle ", cluster));
    } else if (ending.empty()) {
      clauses.push_back(
          absl::StrCat("each ", list(staying), " fits the ", cluster, " wherever the others are"));
    } else {
      clauses.push_back(absl::StrCat("each request fits the ", cluster, " wherever every ", list(staying),
                                     " that stays is placed, and the rest ends"));
    }
    std::string sentence;
    for (const std::string& clause : clauses)
      absl::StrAppend(&sentence, sentence.empty() ? "" : "; ", clause);
    return sentence;
  }

  std::optional<Mark> MarkOf(int32_t expectation, const Proof& proof, bool sample_started) {
    if (proof.all_starts && invariants_.Holds(expectation)) return Mark::kHeld;
    if (!sample_started || !invariants_.IsFixedByAddresses(expectation)) return std::nullopt;
    const Mark mark = sample_.marks[expectation];
    const Step& step = *program_.expect_steps[program_.expectations[expectation].source];
    if (proof.all_starts && invariants_.AreRanksGiven(expectation)) return mark;
    // A run that gives no ranks breaks it too.
    const bool is_due = !std::get<ExpectStep>(step.action).only_if_reached;
    return mark == Mark::kBroken && is_due ? std::optional(mark) : std::nullopt;
  }

  void MarkExpectations(Proof& proof) {
    const bool sample_started =
        !program_.expectations.empty() && FindBadEnds(sample_.world).empty() &&
        std::ranges::none_of(sample_.world.rankings,
                             [](const std::vector<Rank>& ranks) { return ranks.empty(); });
    std::ranges::fill(proof.marks, Mark::kHeld);
    for (int32_t expectation = 0; expectation < std::ssize(program_.expectations); ++expectation) {
      std::optional<Mark>& all = proof.marks[program_.expectations[expectation].source];
      const std::optional<Mark> mark = MarkOf(expectation, proof, sample_started);
      if (all != Mark::kBroken && mark != Mark::kHeld) all = mark;
    }
    if (std::ranges::count(proof.marks, Mark::kBroken) > 0) {
      proof.passes = false;
      proof.reason =
          "the workers fill every node, so the addresses give each rank the same node in every run";
    } else if (proof.all_starts && std::ranges::count(proof.marks, Mark::kHeld) == std::ssize(proof.marks)) {
      proof.passes = true;
      if (!proof.marks.empty()) proof.reason += "; no placement can break an expectation";
    }
  }

  Outline outline_;
  const Program& program_;
  const RunState& sample_;
  Fleet fleet_;
  std::vector<bool> exposed_;
  IdleCluster idle_;
  Invariants invariants_;
};

}  // namespace

Proof Prove(const Program& program, const RunState& sample) {
  Proof proof{.marks = std::vector<std::optional<Mark>>(program.expect_steps.size())};
  if (std::optional<Outline> outline = Outline::Of(program)) Prover(*std::move(outline), sample).Run(proof);
  return proof;
}

}  // namespace pgsim::sim
