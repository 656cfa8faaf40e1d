#include "sim/check/proof/invariants.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "sim/ray/placement/bundle_order.h"
#include "sim/ray/placement/node_query.h"

namespace pgsim::sim {
namespace {

bool IsSameRequest(const GroupRequest& a, const GroupRequest& b) {
  return !RequestLess()(&a, &b) && !RequestLess()(&b, &a);
}

const Demand& FirstBundleTried(const Program& program, const GroupRequest& request) {
  FirstChooser unasked;
  std::vector<int32_t> order(request.size());
  std::iota(order.begin(), order.end(), 0);
  SortBundles(request, RankResources(program.topology.resources, {}, unasked), order);
  return request.bundle(order[0]).demand;
}

// A ranking without keys keeps the order of its workers.
std::vector<Subject> WithKnownRanksResolved(const Program& program, const Selection& selection) {
  std::vector<Subject> subjects = Flatten(selection);
  for (Subject& subject : subjects) {
    if (subject.kind == SubjectKind::kRank && program.rankings[subject.owner].spec->node_keys.empty())
      subject = {SubjectKind::kWork, kNone, program.rankings[subject.owner].workers[subject.index]};
  }
  return subjects;
}

bool IsOnlyAboutNodes(AssertionKind kind) {
  return IsAboutLabels(kind) || kind == AssertionKind::kSameNode || kind == AssertionKind::kSameNodeBlocks ||
         kind == AssertionKind::kDistinctNodes || kind == AssertionKind::kMaxNodes;
}

}  // namespace

const Invariants::RankFacts& Invariants::FactsOf(int32_t ranking) const {
  const auto [entry, is_new] = rankings_.try_emplace(ranking);
  if (!is_new) return entry->second;
  const Program& program = outline_.program();
  const RankingPlan& plan = program.rankings[ranking];
  std::set<ThingId> workers;
  std::set<GroupId> groups;
  for (const WorkId worker : plan.workers) {
    workers.insert(outline_.ThingOf(worker));
    groups.insert(program.PlanOf(worker).group);
  }
  const auto has_started = [&](ThingId thing) {
    return outline_.AnyPrecedes(outline_.LifeOf(thing).started, outline_.PointOfRanking(ranking));
  };
  return entry->second = {std::ranges::all_of(workers, has_started), FillsKnownAddresses(plan),
                          groups.size() == 1 ? *groups.begin() : kNone};
}

bool Invariants::IsRunningAt(ThingId thing, Point at) const {
  const Life& life = outline_.LifeOf(thing);
  const WorkPlan* plan = outline_.PlanAt(thing);
  return (plan == nullptr || !EndsByItself(*plan)) && outline_.AnyPrecedes(life.started, at) &&
         std::ranges::all_of(life.endings, [&](const Ending& end) { return outline_.Precedes(at, end.at); });
}

bool Invariants::IsInState(const Assertion& assertion, Point at, bool may_be_put_off) const {
  const auto is_made_by_a_step = [](const SubjectRange& range) {
    return range.first.kind == SubjectKind::kWork || range.first.kind == SubjectKind::kGroup;
  };
  // A rank may be any of its workers, once the ranks have been given.
  Selection subjects;
  for (const SubjectRange& range : assertion.subjects) {
    if (range.first.kind != SubjectKind::kRank) {
      subjects.push_back(range);
      continue;
    }
    if (!outline_.Precedes(outline_.PointOfRanking(range.first.owner), at)) return false;
    for (const WorkId worker : outline_.program().rankings[range.first.owner].workers)
      subjects.push_back({{SubjectKind::kWork, kNone, worker}});
  }
  if (!std::ranges::all_of(subjects, is_made_by_a_step)) return false;
  const std::string& state = assertion.spec->word;
  return std::ranges::all_of(outline_.ThingsIn(subjects), [&](const auto& named) {
    const Life& life = outline_.LifeOf(named.first);
    const WorkPlan* plan = outline_.PlanAt(named.first);
    if (state == "FINISHED")
      return plan != nullptr && EndsByItself(*plan) && outline_.AnyPrecedes(life.answered, at);
    return state == (plan == nullptr ? "CREATED" : "RUNNING") && IsRunningAt(named.first, at) &&
           (!may_be_put_off || life.endings.empty());
  });
}

// Whether every node that the group could use always has a multiple of the group's sum free.
bool Invariants::IsTakenInWholeGangs(const GroupPlan& group, const Need& sum) const {
  const Topology& topology = outline_.program().topology;
  const TypeSet types = TypesFor(outline_, Outline::ThingOf(group.id));
  const auto is_whole = [&](const Demand& demand) {
    return AmountIn(demand, sum.resource) % sum.amount == 0;
  };
  for (size_t type = 0; type < types.size(); ++type) {
    if (types[type] && !is_whole(topology.types[type].totals())) return false;
  }
  for (ThingId thing{0}; thing < outline_.thing_count(); ++thing) {
    if (!outline_.Spend()) return false;
    bool keeps_multiples = true;
    if (const WorkPlan* plan = outline_.PlanAt(thing)) {
      keeps_multiples = plan->group != kNone || is_whole(plan->held);
    } else {
      const GroupRequest& other = outline_.GroupAt(thing)->request;
      keeps_multiples = IsSameRequest(other, group.request) ||
                        std::ranges::all_of(
                            other.shapes, [&](const BundleShape& shape) { return is_whole(shape.demand); }) ||
                        (other.strategy == Strategy::kStrictPack && is_whole(SumOfBundles(other, {}).demand));
    }
    if (!keeps_multiples && Overlap(TypesFor(outline_, thing), types)) return false;
  }
  return true;
}

// Whether a node that has the group's sum of `scarce` free has that of `ample` too, whatever it holds.
bool Invariants::AlwaysOutlasts(const GroupPlan& group, const Need& ample, const Need& scarce) const {
  const Topology& topology = outline_.program().topology;
  const TypeSet types = TypesFor(outline_, Outline::ThingOf(group.id));
  std::vector<Bins> nodes;
  for (size_t type = 0; type < types.size(); ++type) {
    if (types[type]) nodes.push_back({&topology.types[type].totals(), 1});
  }
  std::vector<Holding> holdings;
  for (const WorkPlan& plan : outline_.program().plans) {
    if (plan.group == kNone) holdings.push_back({plan.held, plan.count});
  }
  for (const GroupPlan& other : outline_.program().groups) {
    const auto counts = CountByShape(other.request, {});
    for (size_t shape = 0; shape < counts.size(); ++shape)
      holdings.push_back({other.request.shapes[shape].demand, counts[shape]});
  }
  return outline_.Spend(std::ssize(holdings) * std::ssize(nodes)) && Outlasts(ample, scarce, nodes, holdings);
}

// PACK fills the node that it picks for the first bundle, so it is enough that such a node has room for all.
bool Invariants::IsOnOneNode(GroupId id) {
  const Program& program = outline_.program();
  const GroupPlan& group = program.groups[id];
  const GroupRequest& request = group.request;
  if (request.strategy == Strategy::kStrictPack || request.size() == 1) return true;
  const auto [known, is_new] = is_on_one_node_.try_emplace(&request, false);
  if (!is_new || request.strategy != Strategy::kPack || !program.unknown_addresses.empty())
    return known->second;
  const Demand& first = FirstBundleTried(program, request);
  const auto has_first_filter = [&](const BundleShape& shape) {
    return shape.filter == request.shapes[0].filter;
  };
  const auto comes_with_the_first = [&](const Need& sum) {
    const Amount asked = AmountIn(first, sum.resource);
    return asked == sum.amount || (asked > 0 && IsTakenInWholeGangs(group, sum));
  };
  const Demand sums = SumOfBundles(request, {}).demand;
  const auto is_there = [&](const Need& sum) {
    return comes_with_the_first(sum) || std::ranges::any_of(sums, [&](const Need& other) {
             return other.resource != sum.resource && comes_with_the_first(other) &&
                    AlwaysOutlasts(group, sum, other);
           });
  };
  return known->second =
             std::ranges::all_of(request.shapes, has_first_filter) && std::ranges::all_of(sums, is_there);
}

// The group that it is in, whichever worker it is; kNone if there is no such group.
GroupId Invariants::GroupOf(const Subject& subject) const {
  const Program& program = outline_.program();
  if (subject.kind == SubjectKind::kBundle) return subject.group();
  if (subject.kind == SubjectKind::kWork) return program.PlanOf(subject.work()).group;
  return subject.kind == SubjectKind::kRank ? FactsOf(subject.owner).group : kNone;
}

bool Invariants::AreBlocksOnOneNode(const std::vector<Subject>& subjects, size_t block) {
  for (size_t position = 0; position < subjects.size(); ++position) {
    const GroupId group = GroupOf(subjects[position]);
    if (group == kNone || group != GroupOf(subjects[position - position % block]) || !IsOnOneNode(group))
      return false;
  }
  return true;
}

// As in Train v1. The other bundles cannot hold every worker, so one is on the anchor's node, which ranks
// first.
bool Invariants::IsAnchorWithRankZero(const std::vector<Subject>& subjects) const {
  const Program& program = outline_.program();
  if (subjects.size() != 2 || subjects[0].kind != SubjectKind::kWork ||
      subjects[1].kind != SubjectKind::kRank || subjects[1].index != 0)
    return false;
  const RankingPlan& ranking = program.rankings[subjects[1].owner];
  const Point at = outline_.PointOfRanking(subjects[1].owner);
  const std::vector<RankKey>& keys = ranking.spec->node_keys;
  const WorkPlan& workers = program.PlanOf(ranking.workers[0]);
  if (ranking.anchor != subjects[0].work() || ranking.anchor != program.scripts[at.script].owner ||
      keys.empty() || keys[0] != RankKey::kAnchorFirst || workers.group == kNone ||
      workers.group != program.PlanOf(ranking.anchor).group || workers.count != std::ssize(ranking.workers) ||
      !IsRunningAt(outline_.ThingOf(workers.first), at))
    return false;
  const GroupRequest& request = program.groups[workers.group].request;
  const int32_t own = program.PlanOf(ranking.anchor).BundleOf(ranking.anchor);
  if (own == kAnyBundle) return false;
  return std::ranges::any_of(workers.held, [&](const Need& need) {
    int64_t elsewhere = 0;
    for (int32_t bundle = 0; bundle < request.size(); ++bundle)
      elsewhere += bundle == own ? 0 : PlacesIn(request.bundle(bundle).demand, {need});
    return elsewhere < workers.count;
  });
}

bool Invariants::ShareOneGpu(const std::vector<Subject>& subjects) const {
  const Program& program = outline_.program();
  std::set<std::pair<GroupId, int32_t>> bundles;
  for (const Subject& subject : subjects) {
    if (subject.kind != SubjectKind::kWork) return false;
    const WorkPlan& plan = program.PlanOf(subject.work());
    const int32_t bundle = plan.BundleOf(subject.work());
    if (plan.group == kNone || bundle == kAnyBundle || AmountIn(plan.held, kGpu) == 0 ||
        AmountIn(program.groups[plan.group].request.bundle(bundle).demand, kGpu) > kUnit)
      return false;
    bundles.emplace(plan.group, bundle);
  }
  return bundles.size() == 1;
}

bool Invariants::AreRanksGiven(int32_t expectation) const {
  const Program& program = outline_.program();
  for (const Assertion& assertion : program.expectations[expectation].assertions) {
    for (const SubjectRange& range : assertion.subjects) {
      if (range.first.kind == SubjectKind::kRank && !FactsOf(range.first.owner).is_given) return false;
    }
  }
  return true;
}

bool Invariants::Holds(int32_t expectation) {
  const std::vector<Assertion>& assertions = outline_.program().expectations[expectation].assertions;
  const bool may_be_put_off =
      std::ranges::any_of(assertions, [](const Assertion& one) { return IsAboutPlace(one.spec->kind); });
  const auto holds = [&](const Assertion& assertion) {
    const AssertionKind kind = assertion.spec->kind;
    if (kind == AssertionKind::kState)
      return IsInState(assertion, outline_.PointOfExpectation(expectation), may_be_put_off);
    const std::vector<Subject> subjects = WithKnownRanksResolved(outline_.program(), assertion.subjects);
    if (kind == AssertionKind::kSameGpu) return ShareOneGpu(subjects);
    if (kind == AssertionKind::kSameNodeBlocks) return AreBlocksOnOneNode(subjects, assertion.spec->number);
    return kind == AssertionKind::kSameNode &&
           (IsAnchorWithRankZero(subjects) || AreBlocksOnOneNode(subjects, subjects.size()));
  };
  return fleet_.may_be_lost.empty() && AreRanksGiven(expectation) && std::ranges::all_of(assertions, holds);
}

// Each worker has a bundle of its own, the bundles take every place that there is, and addresses order the
// nodes.
bool Invariants::FillsKnownAddresses(const RankingPlan& ranking) const {
  const Program& program = outline_.program();
  if (ranking.spec->node_keys != std::vector{RankKey::kAddressText} || !outline_.Spend(program.size()))
    return false;
  const BundleShape* shape = nullptr;
  std::set<std::pair<GroupId, int32_t>> bundles;
  for (const WorkId worker : ranking.workers) {
    const WorkPlan& plan = program.PlanOf(worker);
    if (plan.group == kNone || plan.rejection || plan.BundleOf(worker) == kAnyBundle ||
        !bundles.emplace(plan.group, plan.BundleOf(worker)).second ||
        !outline_.LifeOf(Outline::ThingOf(plan.group)).endings.empty())
      return false;
    const BundleShape& own = program.groups[plan.group].request.bundle(plan.BundleOf(worker));
    if (shape != nullptr && own != *shape) return false;
    shape = &own;
  }
  int64_t places = 0;
  std::set<std::string> addresses = {""};
  for (NodeId node{0}; shape != nullptr && node < program.topology.node_count(); ++node) {
    const int64_t here = PlacesIn(program.topology.TypeOf(node).totals(), shape->demand);
    if (here == 0 || !program.topology.Admits(shape->filter, node)) continue;
    if (!addresses.insert(program.topology.nodes[node].ip).second) return false;
    places += here;
  }
  return places == std::ssize(ranking.workers);
}

bool Invariants::IsFixedByAddresses(int32_t expectation) const {
  const Program& program = outline_.program();
  const auto is_fixed = [&](const SubjectRange& range) {
    return range.first.kind == SubjectKind::kRank && FactsOf(range.first.owner).is_fixed;
  };
  return fleet_.IsFixed() &&
         std::ranges::all_of(program.expectations[expectation].assertions, [&](const Assertion& assertion) {
           return IsOnlyAboutNodes(assertion.spec->kind) && std::ranges::all_of(assertion.subjects, is_fixed);
         });
}

}  // namespace pgsim::sim
