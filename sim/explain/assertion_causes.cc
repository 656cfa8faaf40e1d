#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "sim/check/judge/facts.h"
#include "sim/explain/causes.h"
#include "sim/ray/core/routing.h"
#include "sim/ray/placement/bundle_order.h"

namespace pgsim::sim {
namespace {

// The bundle that decided where the subject is, if one did.
std::optional<Subject> DecidingBundle(const World& world, const Subject& subject) {
  if (subject.kind == SubjectKind::kBundle) return subject;
  const WorkId work = WorkOf(world, subject);
  const WorkPlan& plan = world.program->PlanOf(work);
  const std::vector<int> bundles = BundlesOf(world, work);
  if (plan.group == kNone || bundles.empty()) return std::nullopt;
  // The bundle may have been lost, or have moved, since the work ran.
  const Subject bundle{SubjectKind::kBundle, plan.group, bundles.front()};
  return NodeOf(world, bundle) == NodeOf(world, subject) ? std::optional(bundle) : std::nullopt;
}

// For each bundle, its turn in Ray's pass, from 1.
std::vector<int32_t> TurnsOf(const World& world, const GroupRequest& request) {
  std::vector<int32_t> order(request.size());
  std::iota(order.begin(), order.end(), 0);
  SortBundles(request, world.resource_ranks, order);
  std::vector<int32_t> turns(order.size());
  for (int32_t turn = 0; turn < request.size(); ++turn) turns[order[turn]] = turn + 1;
  return turns;
}

// What placed the group, if that was not one pass of Ray's method; otherwise empty.
std::string OtherPlacer(const World& world, GroupId plan) {
  const Program& program = *world.program;
  if (world.history.Of(world.LatestOf(plan)).was_rescheduled)
    return "the group lost a node, and Ray placed the lost bundles without regard to the rest";
  if (!program.groups[plan].starts_on.empty()) return "the live cluster had already placed the group";
  return program.policy == nullptr ? "" : "the policy " + program.scenario->policy + " placed the group";
}

std::string HowItGotThere(const World& world, const Subject& subject) {
  const Program& program = *world.program;
  const std::string node = program.NodeName(NodeOf(world, subject));
  if (subject.kind == SubjectKind::kBundle) {
    const GroupRequest& request = program.groups[subject.owner].request;
    if (const std::string other = OtherPlacer(world, subject.group()); !other.empty())
      return absl::StrCat("is on ", node, "; ", other);
    return absl::StrCat(NameOf(request.strategy), " put it on ", node,
                        request.strategy == Strategy::kStrictPack
                            ? ""
                            : absl::StrCat(", as number ", TurnsOf(world, request)[subject.index], " of ",
                                           request.size(), " in Ray's order"));
  }
  const WorkId work = WorkOf(world, subject);
  const WorkPlan& plan = program.PlanOf(work);
  const std::optional<Subject> bundle = DecidingBundle(world, subject);
  if (plan.BundleOf(work) != kAnyBundle) {
    return bundle ? absl::StrCat("is tied to ", program.NameOf(*bundle), ": ", HowItGotThere(world, *bundle))
                  : "ran on " + node + ", where its bundle then was";
  }
  if (plan.group != kNone) {
    return absl::StrCat("has bundle index -1, so any bundle would do; Ray chose ",
                        bundle ? program.NameOf(*bundle) + " on " : "", node);
  }
  constexpr const char* kPolicies[] = {"the default policy", "SPREAD's round-robin", "its node affinity",
                                       "a random pick among its labels"};
  return absl::StrCat("is in no placement group; ",
                      Scatters(plan) ? "a random pick" : kPolicies[static_cast<int>(plan.policy)], " chose ",
                      node);
}

std::string WhyItTakesNo(const World& world, NodeId node, const BundleShape& shape) {
  const Topology& topology = world.program->topology;
  if (!topology.Admits(shape.filter, node)) return "its labels rule out";
  for (const Need& need : shape.demand) {
    if (world.cluster.Total(node, need.resource) == 0)
      return "has no " + topology.resources.name(need.resource) + " for";
  }
  return "then had no room for";
}

// PACK opens one node after another, and each takes every bundle that still fits it.
std::string WhyPackedApart(const World& world, const Subject& a, const Subject& b) {
  const GroupRequest& request = world.program->groups[a.owner].request;
  const std::vector<int32_t> turns = TurnsOf(world, request);
  const auto opened_at = [&](const Subject& bundle) {
    int32_t first = INT32_MAX;
    for (int32_t other = 0; other < request.size(); ++other) {
      if (NodeOf(world, {bundle.kind, bundle.owner, other}) == NodeOf(world, bundle))
        first = std::min(first, turns[other]);
    }
    return first;
  };
  const auto& [first, second] = opened_at(a) < opened_at(b) ? std::pair{a, b} : std::pair{b, a};
  const NodeId node = NodeOf(world, first);
  return absl::StrCat("PACK fills one node at a time, and came to ", world.program->NodeName(node),
                      " first, which took bundle ", first.index, " but ",
                      WhyItTakesNo(world, node, request.bundle(second.index)), " bundle ", second.index,
                      request.size() > kLongestStableSort
                          ? "; from 17 bundles on, Ray's sort does not keep neighbours together"
                          : "");
}

std::string WhyApart(const World& world, const Subject& a, const Subject& b) {
  const Strategy strategy = world.program->groups[a.owner].request.strategy;
  if (strategy == Strategy::kStrictSpread) return "STRICT_SPREAD keeps bundles apart";
  if (strategy == Strategy::kSpread)
    return "SPREAD takes an unused node for each bundle while one has room, and then the emptiest";
  return WhyPackedApart(world, a, b);
}

// The decision that parted, or joined, the two.
std::string Decision(const World& world, const Subject& a, const Subject& b) {
  const std::optional<Subject> first = DecidingBundle(world, a);
  const std::optional<Subject> second = DecidingBundle(world, b);
  if (!first || !second) return "each was placed without regard to the other";
  if (first->owner != second->owner) return "Ray places each group without regard to the others";
  if (first->index == second->index) return "both were given room in " + world.program->NameOf(*first);
  if (std::string other = OtherPlacer(world, first->group()); !other.empty()) return other;
  if (NodeOf(world, *first) != NodeOf(world, *second)) return WhyApart(world, *first, *second);
  const Strategy strategy = world.program->groups[first->owner].request.strategy;
  return strategy == Strategy::kSpread
             ? "SPREAD reuses a node once no unused one can take the bundle"
             : absl::StrCat(NameOf(strategy), " puts bundles together while they fit");
}

}  // namespace

std::optional<Diagnosis> DiagnoseAssertion(const BrokenAssertion& broken) {
  if (broken.world == nullptr) return std::nullopt;
  if (std::optional<Diagnosis> sharing = DiagnoseSharing(broken)) return sharing;
  const World& world = *broken.world;
  const AssertionSpec& spec = *broken.assertion->spec;
  std::vector<Subject> witnesses = broken.breach.witnesses;
  const bool all_placed = std::none_of(witnesses.begin(), witnesses.end(),
                                       [&](const Subject& s) { return NodeOf(world, s) == kNone; });
  if (!IsAboutPlace(spec.kind) || spec.about_nodes || !all_placed) return std::nullopt;
  const Step* step = world.program->expect_steps[world.program->expectations[broken.expectation].source];
  Diagnosis diagnosis{.code = Code::kInvariantBroken,
                      .step = step,
                      .broken = &broken,
                      .subject = DescribeExpectation(*step),
                      .summary = broken.happened};
  witnesses.resize(std::min<size_t>(witnesses.size(), 2));
  for (const Subject& subject : witnesses)
    diagnosis.notes.emplace_back(world.program->NameOf(subject), HowItGotThere(world, subject));
  if (spec.kind == AssertionKind::kEnvironment || spec.kind == AssertionKind::kLocalRanks) {
    diagnosis.notes.emplace_back("why", WhyItSees(world, witnesses.front()));
  } else if (IsAboutDevices(spec.kind) &&
             NodeOf(world, witnesses.front()) == NodeOf(world, witnesses.back())) {
    diagnosis.notes.emplace_back(
        "why",
        "a node gives a share the fullest GPU that has room, and a whole request the lowest idle ones");
  } else if (witnesses.size() == 2) {
    diagnosis.notes.emplace_back("why", Decision(world, witnesses[0], witnesses[1]));
  }
  return diagnosis;
}

}  // namespace pgsim::sim
