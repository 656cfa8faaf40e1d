#include "sim/check/proof/shortfalls.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/ray/placement/bundle_order.h"
#include "sim/ray/placement/bundle_policy.h"
#include "sim/ray/placement/node_query.h"

namespace pgsim::sim {
namespace {

using Totals = std::map<ResourceId, AmountSum>;
using Reason = std::optional<std::string>;

void AddTimes(Totals& totals, const Demand& demand, int64_t times) {
  for (const Need& need : demand) totals[need.resource] += AmountSum(need.amount) * times;
}

Totals TotalsOf(const GroupRequest& request) {
  Totals totals;
  const auto counts = CountByShape(request, {});
  for (size_t shape = 0; shape < counts.size(); ++shape)
    AddTimes(totals, request.shapes[shape].demand, counts[shape]);
  return totals;
}

class ShortfallFinder {
 public:
  ShortfallFinder(const Outline& outline, const Fleet& fleet, IdleCluster& idle)
      : outline_(outline),
        program_(outline.program()),
        fleet_(fleet),
        idle_(idle),
        all_up_(program_.topology) {
    for (NodeId node{0}; node < all_up_.node_count(); ++node) all_up_.SetState(node, NodeState::kAlive);
    for (size_t type = 0; type < fleet.most.size(); ++type) {
      AddTimes(most_, program_.topology.types[type].totals(), fleet.most[type]);
      AddTimes(most_at_end_, program_.topology.types[type].totals(), fleet.most_at_end[type]);
    }
  }

  Reason Run() {
    std::map<const GroupRequest*, bool, RequestLess> seen;
    for (const GroupPlan& group : program_.groups) {
      if (group.rejection) return absl::StrCat("the call that makes ", group.name, " raises");
      if (!seen.emplace(&group.request, true).second) continue;
      if (Reason reason = WhyNeverPlaced(group)) return reason;
    }
    for (const WorkPlan& plan : program_.plans) {
      if (plan.rejection) return absl::StrCat("the call that makes ", plan.name, " raises");
      if (Reason reason = WhyNeverStarted(plan)) return reason;
    }
    if (Reason reason = WhyNotAllStay()) return reason;
    return WhyOneComesTooLate();
  }

 private:
  bool Stays(ThingId thing) const {
    const WorkPlan* plan = outline_.PlanAt(thing);
    return (plan == nullptr || !EndsByItself(*plan)) && outline_.LifeOf(thing).endings.empty();
  }

  // `CPU 80, and the cluster has 72`.
  Reason Excess(const Totals& asked, GroupId within, const Totals& cluster) const {
    const Totals there = within == kNone ? cluster : TotalsOf(program_.groups[within].request);
    for (const auto& [resource, amount] : asked) {
      const AmountSum total = there.contains(resource) ? there.at(resource) : 0;
      if (amount <= total) continue;
      const std::string& name = program_.topology.resources.name(resource);
      const auto text = [&](AmountSum sum) { return FormatQuantity(name, static_cast<double>(sum) / kUnit); };
      return absl::StrCat(name, " ", text(amount), ", and ",
                          within == kNone ? "the cluster" : program_.groups[within].name, " has ",
                          within == kNone && fleet_.grows ? "at most " : "", text(total));
    }
    return std::nullopt;
  }

  int64_t MostThatFit(const Demand& demand, const TypeSet& types, const std::vector<int64_t>& counts) const {
    int64_t places = 0;
    for (size_t type = 0; type < types.size(); ++type) {
      if (types[type])
        places += TruePlacesIn(program_.topology.resources, program_.topology.types[type].totals(), demand) *
                  counts[type];
    }
    return places;
  }

  // Until one of the equal groups is placed, they all meet the idle cluster.
  bool HasOnlyEqualRivals(const GroupPlan& group) const {
    const Demand asked = SumOfBundles(group.request, {}).demand;
    const TypeSet types = TypesFor(outline_, Outline::ThingOf(group.id));
    for (ThingId thing{0}; thing < outline_.thing_count(); ++thing) {
      const WorkPlan* plan = outline_.PlanAt(thing);
      const GroupRequest* other = plan == nullptr ? &outline_.GroupAt(thing)->request : nullptr;
      const bool competes =
          plan != nullptr ? plan->group == kNone && ShareAResource(plan->held, asked)
                          : (RequestLess()(other, &group.request) || RequestLess()(&group.request, other)) &&
                                ShareAResource(SumOfBundles(*other, {}).demand, asked);
      if (!outline_.Spend() || (competes && Overlap(TypesFor(outline_, thing), types))) return false;
    }
    return true;
  }

  Reason WhyNeverPlaced(const GroupPlan& group) const {
    const GroupRequest& request = group.request;
    if (!outline_.Spend(request.size())) return std::nullopt;
    if (Reason excess = Excess(TotalsOf(request), kNone, most_))
      return absl::StrCat(group.name, " asks for ", *excess);
    FirstChooser unasked;
    const std::vector<int32_t> ranks = RankResources(program_.topology.resources, {}, unasked);
    if (RuleOutByTotals(all_up_, {group.id, &request, std::vector<NodeId>(request.size(), kNone), ranks}))
      return absl::StrCat("no nodes are large enough for ", group.name, " under ", NameOf(request.strategy));
    const TypeSet types = TypesFor(outline_, Outline::ThingOf(group.id));
    const auto counts = CountByShape(request, {});
    for (size_t shape = 0; shape < counts.size(); ++shape) {
      const Demand& demand = request.shapes[shape].demand;
      if (const int64_t most = MostThatFit(demand, types, fleet_.most); most < counts[shape]) {
        return absl::StrCat(group.name, " has ", CountOf(counts[shape], "bundle"), " of ",
                            program_.topology.Describe(demand), ", and the nodes hold at most ", most);
      }
    }
    if (fleet_.IsFixed() && HasOnlyEqualRivals(group) && idle_.FateOf(group) == IdleFate::kNeverPlaced)
      return absl::StrCat("Ray cannot place ", group.name, " even on the idle cluster, however ties fall");
    return std::nullopt;
  }

  Reason WhyNeverStarted(const WorkPlan& plan) const {
    const ThingId thing = outline_.ThingOf(plan.first);
    if (plan.kind == WorkKind::kJob) return std::nullopt;
    if (plan.group == kNone && std::ranges::count(TypesFor(outline_, thing), true) == 0)
      return absl::StrCat("no node could ever hold ", plan.name);
    const WorkId owner = program_.OwnerOf(plan.first);
    if (owner == kNone || !plan.DiesWithOwner() || !fleet_.may_be_lost.empty()) return std::nullopt;
    const WorkPlan& parent = program_.PlanOf(owner);
    if (parent.kind != WorkKind::kActor || parent.group != plan.group) return std::nullopt;
    // Of parents that stay, the last to start finds all the others there.
    const int32_t parents = Stays(outline_.ThingOf(owner)) ? parent.count : 1;
    Totals asked;
    AddTimes(asked, parent.held, parents);
    AddTimes(asked, plan.held, 1);
    const Reason excess = Excess(asked, plan.group, most_);
    if (!excess) return std::nullopt;
    return absl::StrCat(parents > 1 ? absl::StrCat("all ", parents, " of ") : "", parent.name, " and one ",
                        plan.spec().name, " together need ", *excess);
  }

  Reason WhyNotAllStay() const {
    std::map<GroupId, Totals> asked;
    std::map<std::pair<Demand, TypeSet>, int64_t> kinds;
    for (ThingId thing{0}; thing < outline_.thing_count(); ++thing) {
      const WorkPlan* plan = outline_.PlanAt(thing);
      if (!Stays(thing)) continue;
      const auto add = [&](GroupId within, const Demand& demand, int64_t count) {
        AddTimes(asked[within], demand, count);
        if (within == kNone && !demand.empty()) kinds[{demand, TypesFor(outline_, thing)}] += count;
      };
      if (plan != nullptr) {
        add(plan->group, plan->held, plan->count);
        continue;
      }
      const GroupRequest& request = outline_.GroupAt(thing)->request;
      const auto counts = CountByShape(request, {});
      for (size_t shape = 0; shape < counts.size(); ++shape)
        add(kNone, request.shapes[shape].demand, counts[shape]);
    }
    for (const auto& [within, totals] : asked) {
      if (Reason excess = Excess(totals, within, most_at_end_)) return "what never ends needs " + *excess;
    }
    for (const auto& [kind, count] : kinds) {
      if (const int64_t most = MostThatFit(kind.first, kind.second, fleet_.most_at_end); most < count) {
        return absl::StrCat(count, " requests for ", program_.topology.Describe(kind.first),
                            " never end, and the nodes hold at most ", most);
      }
    }
    return std::nullopt;
  }

  // What all its copies take from the nodes, or else just one. Work in a group takes from that.
  Totals TakenBy(ThingId thing, bool all_copies) const {
    const WorkPlan* plan = outline_.PlanAt(thing);
    if (plan == nullptr) return TotalsOf(outline_.GroupAt(thing)->request);
    Totals taken;
    if (plan->group == kNone) AddTimes(taken, plan->held, all_copies ? plan->count : 1);
    return taken;
  }

  // It would end, but what stays has taken the room before it is even made.
  Reason WhyOneComesTooLate() const {
    if (!fleet_.may_be_lost.empty()) return std::nullopt;
    std::vector<std::pair<ThingId, Totals>> staying;
    for (ThingId thing{0}; thing < outline_.thing_count(); ++thing) {
      if (!Stays(thing) || outline_.LifeOf(thing).started.empty()) continue;
      if (Totals taken = TakenBy(thing, true); !taken.empty()) staying.emplace_back(thing, std::move(taken));
    }
    for (ThingId thing{0}; thing < outline_.thing_count() && !staying.empty(); ++thing) {
      if (Stays(thing)) continue;
      if (!outline_.Spend(std::ssize(staying))) break;
      Totals asked = TakenBy(thing, false);
      if (asked.empty()) continue;
      for (const auto& [holder, taken] : staying) {
        if (!outline_.AnyPrecedes(outline_.LifeOf(holder).started, outline_.LifeOf(thing).made)) continue;
        for (const auto& [resource, amount] : taken) asked[resource] += amount;
      }
      if (const Reason excess = Excess(asked, kNone, most_)) {
        const WorkPlan* plan = outline_.PlanAt(thing);
        return absl::StrCat(plan != nullptr ? plan->spec().name : outline_.GroupAt(thing)->name,
                            " and what has started before it, and never ends, together need ", *excess);
      }
    }
    return std::nullopt;
  }

  const Outline& outline_;
  const Program& program_;
  const Fleet& fleet_;
  IdleCluster& idle_;
  Cluster all_up_;
  Totals most_;
  Totals most_at_end_;
};

}  // namespace

std::optional<std::string> FindShortfall(const Outline& outline, const Fleet& fleet, IdleCluster& idle) {
  return ShortfallFinder(outline, fleet, idle).Run();
}

}  // namespace pgsim::sim
