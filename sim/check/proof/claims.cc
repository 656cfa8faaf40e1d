#include "sim/check/proof/claims.h"

#include <algorithm>
#include <set>

#include "sim/ray/placement/node_query.h"
#include "sim/scenario/interpreter/dealing.h"

namespace pgsim::sim {
namespace {

// Amounts that are multiples of this add up exactly in the autoscaler's doubles.
constexpr Amount kExactInDoubles = kUnit / 16;
constexpr size_t kMostLooksAhead = 8;

void AddTypesFor(const Topology& topology, const BundleShape& shape, TypeSet& types) {
  for (TypeId type{0}; type < std::ssize(types); ++type) {
    if (topology.AdmitsType(shape.filter, type) && topology.types[type].Covers(shape.demand))
      types[type] = true;
  }
}

std::vector<Holding> BundlesOf(const GroupRequest& request) {
  std::vector<Holding> bundles;
  const auto counts = CountByShape(request, {});
  for (size_t shape = 0; shape < counts.size(); ++shape)
    bundles.push_back({request.shapes[shape].demand, counts[shape]});
  return bundles;
}

// Room for one of these is room for any bundle, or under STRICT_PACK for all of them.
Demand PlaceFor(const Program& program, const GroupPlan& group, bool is_autoscaled) {
  Demand place;
  const std::vector<Holding> bundles = BundlesOf(group.request);
  for (size_t shape = 0; shape < bundles.size(); ++shape) {
    for (Need need : bundles[shape].demand) {
      const double written = QuantityIn(group.written[shape], program.topology.resources.name(need.resource));
      // Two units cover what Ray truncates, and a third its rounding.
      if (is_autoscaled && (need.amount % kExactInDoubles != 0 || written != ToDouble(need.amount)))
        need.amount += 3;
      need.amount = group.request.strategy == Strategy::kStrictPack
                        ? static_cast<Amount>(
                              std::min<AmountSum>(AmountSum(need.amount) * bundles[shape].count, INT64_MAX))
                        : need.amount - AmountIn(place, need.resource);
      if (need.amount > 0) AddTo(place, need);
    }
  }
  return place;
}

bool SharesDevices(const Program& program, const GroupRequest& request) {
  return std::ranges::any_of(request.shapes, [&](const BundleShape& shape) {
    return std::ranges::any_of(shape.demand, [&](const Need& need) {
      return program.topology.resources.is_device(need.resource) && need.amount % kUnit != 0;
    });
  });
}

// Of work that is dealt round these nodes.
int64_t MostOnEach(const WorkPlan& plan, std::span<const Bins> nodes) {
  int64_t count = 0;
  for (const Bins& some : nodes) count += some.count;
  return (plan.count - 1) / std::max<int64_t>(1, count) + 1;
}

bool AsksNodesForCpus(const WorkPlan& plan) { return plan.group == kNone && AmountIn(plan.held, kCpu) > 0; }

// Work that holds nothing starts on any node that could hold what it is placed by.
bool BundleHasRoom(const ResourceTable& resources, const Demand& bundle, const WorkPlan& plan,
                   std::span<const Holding> rivals) {
  if (plan.held.empty()) return PlacesIn(bundle, plan.placement) > 0;
  for (const Need& need : plan.placement) {
    AmountSum asked = need.amount;
    for (const Holding& rival : rivals)
      asked += AmountSum(AmountIn(rival.demand, need.resource)) * rival.count;
    if (asked > AmountIn(bundle, need.resource)) return false;
  }
  const Bins bin{&bundle, 1};
  const Holding piece{plan.held, 1};
  return !DevicesMayRefuse(resources, {&bin, 1}, {&piece, 1}, rivals);
}

bool SomeBundleHasRoom(const ResourceTable& resources, const GroupRequest& request, const WorkPlan& plan,
                       std::span<const Holding> rivals) {
  const std::vector<Holding> shapes = BundlesOf(request);
  std::vector<Bins> bundles;
  int64_t places = 0;
  for (const Holding& shape : shapes) {
    bundles.push_back({&shape.demand, shape.count});
    places += PlacesIn(shape.demand, plan.placement) * shape.count;
  }
  if (plan.held.empty()) return places > 0;
  const Holding piece{plan.held, 1};
  return places > MostSpoiled(plan.placement, rivals) && !BundlesMayRefuse(bundles, plan.held, rivals) &&
         !DevicesMayRefuse(resources, bundles, {&piece, 1}, rivals);
}

}  // namespace

NodeId FixedTargetOf(const Program& program, const WorkPlan& plan) {
  if (plan.policy != WorkPolicy::kAffinity || plan.target != kNone || !plan.spec().target.beside_caller)
    return plan.target;
  const WorkId caller = program.OwnerOf(plan.first);
  return caller == kNone || program.PlanOf(caller).kind == WorkKind::kJob ? kHead : kNone;
}

TypeSet TypesFor(const Outline& outline, ThingId thing) {
  const Program& program = outline.program();
  TypeSet types(program.topology.types.size());
  outline.Spend(std::ssize(types));
  const WorkPlan* plan = outline.PlanAt(thing);
  if (plan == nullptr || plan->group != kNone) {
    const GroupPlan& group = plan == nullptr ? *outline.GroupAt(thing) : program.groups[plan->group];
    for (const BundleShape& shape : group.request.shapes) AddTypesFor(program.topology, shape, types);
  } else {
    for (const FilterId filter : plan->filters)
      AddTypesFor(program.topology, {plan->placement, filter}, types);
  }
  return types;
}

bool Overlap(const TypeSet& a, const TypeSet& b) {
  for (size_t type = 0; type < a.size(); ++type) {
    if (a[type] && b[type]) return true;
  }
  return false;
}

Claims::Claims(const Outline& outline, const Fleet& fleet, const Grips& grips, IdleCluster& idle)
    : outline_(outline), program_(outline.program()), fleet_(fleet), grips_(grips), idle_(idle) {
  for (ThingId thing{0}; thing < outline.thing_count(); ++thing) {
    const WorkPlan* plan = outline.PlanAt(thing);
    if (plan != nullptr && AsksNodesForCpus(*plan))
      holders_by_class_[plan->scheduling_class] += grips[thing] == Grip::kNothing ? 0 : plan->count;
    if (plan != nullptr && plan->spec().target.is_dealt && grips[thing] == Grip::kAll) dealt_.push_back(plan);
    for (const auto& [kind, count] : KindsOf(thing)) {
      Tally& tally = tallies_[kind];
      tally.count += count;
      tally.may_overdraw |= plan != nullptr && plan->kind == WorkKind::kTask && !plan->bodies.empty() &&
                            AmountIn(kind.first, kCpu) > 0;
    }
  }
}

Demand Claims::HeldBy(const WorkPlan& plan) const {
  const Grip grip = grips_[outline_.ThingOf(plan.first)];
  Demand held;
  for (const Need& need : plan.held) {
    if (grip == Grip::kAll || (grip == Grip::kAllButCpu && need.resource != kCpu)) held.push_back(need);
  }
  return held;
}

// What it holds of nodes.
std::vector<std::pair<Claims::Kind, int64_t>> Claims::KindsOf(ThingId thing) const {
  std::vector<std::pair<Kind, int64_t>> kinds;
  if (grips_[thing] == Grip::kNothing) return kinds;
  if (const WorkPlan* plan = outline_.PlanAt(thing)) {
    if (Demand held = HeldBy(*plan); plan->group == kNone && !held.empty())
      kinds.push_back({{std::move(held), TypesFor(outline_, thing)}, plan->count});
    return kinds;
  }
  const GroupRequest& request = outline_.GroupAt(thing)->request;
  const TypeSet types = TypesFor(outline_, thing);
  // A sum would hide that devices are shared.
  if (request.strategy == Strategy::kStrictPack && !SharesDevices(program_, request))
    return {{{SumOfBundles(request, {}).demand, types}, 1}};
  for (const Holding& bundles : BundlesOf(request)) kinds.push_back({{bundles.demand, types}, bundles.count});
  return kinds;
}

Claims::Counts Claims::MadeAfter(Point wait) const {
  Counts counts;
  for (ThingId thing{0}; thing < outline_.thing_count(); ++thing) {
    if (!outline_.Precedes(wait, outline_.LifeOf(thing).made)) continue;
    for (const auto& [kind, count] : KindsOf(thing)) counts[kind] += count;
  }
  return counts;
}

// Those that may hold what it asks for where it could go. The copy that waits holds nothing.
std::vector<Holding> Claims::RivalsOf(ThingId thing, const Demand& asked, Counts absent) const {
  const TypeSet types = TypesFor(outline_, thing);
  for (const auto& [kind, count] : KindsOf(thing))
    absent[kind] += outline_.PlanAt(thing) != nullptr ? 1 : count;
  std::vector<Holding> rivals;
  for (const auto& [kind, tally] : tallies_) {
    outline_.Spend(std::ssize(types));
    if (!ShareAResource(kind.first, asked) || !Overlap(kind.second, types)) continue;
    int64_t that_fit = 0;
    for (const Bins& nodes : NodesOf(kind.second, fleet_.most))
      that_fit += PlacesIn(*nodes.totals, kind.first) * nodes.count;
    const int64_t count = tally.count - absent[kind];
    if (count > 0) rivals.push_back({kind.first, tally.may_overdraw ? count : std::min(count, that_fit)});
  }
  return rivals;
}

std::vector<Bins> Claims::NodesOf(const TypeSet& types, const std::vector<int64_t>& counts) const {
  std::vector<Bins> nodes;
  for (size_t type = 0; type < types.size(); ++type) {
    if (types[type] && counts[type] > 0)
      nodes.push_back({&program_.topology.types[type].totals(), counts[type]});
  }
  return nodes;
}

// A node counts a blocked task against the fair share of its class.
bool Claims::IsHeldBackByItsClass(const WorkPlan& plan) const {
  if (plan.kind != WorkKind::kTask || !AsksNodesForCpus(plan) || holders_by_class_.size() == 1) return false;
  return holders_by_class_.at(plan.scheduling_class) >
         (grips_[outline_.ThingOf(plan.first)] == Grip::kNothing ? 0 : 1);
}

// Empty unless the nodes are fixed, and the work is an actor that holds only CPUs.
std::vector<Bins> Claims::NodesDealt(const WorkPlan& plan) const {
  if (!fleet_.IsFixed() || plan.kind != WorkKind::kActor || plan.filters != std::vector{kAnyNode} ||
      plan.placement.size() != 1 || plan.placement[0].resource != kCpu || plan.held != plan.placement)
    return {};
  TypeSet types(program_.topology.types.size());
  for (TypeId type{0}; type < std::ssize(types); ++type) types[type] = IsDealtTo(program_, plan, type);
  return NodesOf(types, fleet_.most);
}

// Dealt work cannot gather on a few nodes, so its share is taken off every node instead.
int64_t Claims::PlacesBesideDealtWork(ThingId thing, const Demand& place, const TypeSet& types,
                                      bool one_each) const {
  Counts absent;
  Amount shares = 0;
  for (const WorkPlan* plan : dealt_) {
    const std::vector<Bins> nodes = NodesDealt(*plan);
    if (nodes.empty()) continue;
    shares += plan->held[0].amount * MostOnEach(*plan, nodes);
    for (const auto& [kind, count] : KindsOf(outline_.ThingOf(plan->first))) absent[kind] += count;
  }
  if (shares == 0) return 0;
  std::vector<Bins> nodes = NodesOf(types, fleet_.sure);
  std::vector<Demand> totals(nodes.size());
  for (size_t kind = 0; kind < nodes.size(); ++kind) {
    for (Need total : *nodes[kind].totals) {
      if (total.resource == kCpu) total.amount -= shares;
      if (total.amount > 0) totals[kind].push_back(total);
    }
    nodes[kind].totals = &totals[kind];
  }
  return FewestPlacesLeft(nodes, place, one_each, RivalsOf(thing, place, std::move(absent)));
}

// For dealt work. Any node may get its full share, beside all the rivals that fit it.
bool Claims::EachNodeHasRoom(const WorkPlan& plan, Counts absent) const {
  const ThingId thing = outline_.ThingOf(plan.first);
  const std::vector<Bins> nodes = NodesDealt(plan);
  if (nodes.empty()) return false;
  const int64_t share = MostOnEach(plan, nodes);
  for (const auto& [kind, count] : KindsOf(thing)) absent[kind] += count - 1;
  const std::vector<Holding> rivals = RivalsOf(thing, plan.placement, std::move(absent));
  const bool may_overdraw =
      std::ranges::any_of(tallies_, [](const auto& one) { return one.second.may_overdraw; });
  return std::ranges::all_of(nodes, [&](const Bins& some) {
    AmountSum taken = AmountSum(plan.held[0].amount) * share;
    for (const Holding& rival : rivals) {
      taken += AmountSum(AmountIn(rival.demand, kCpu)) *
               (may_overdraw ? rival.count : std::min(rival.count, PlacesIn(*some.totals, rival.demand)));
    }
    return taken <= AmountIn(*some.totals, kCpu);
  });
}

bool Claims::NodesHaveRoom(const WorkPlan& plan, const Counts& absent) const {
  if (plan.kind == WorkKind::kJob) return true;
  if (plan.spec().target.is_dealt) return EachNodeHasRoom(plan, absent);
  // Ray gives up on it before the autoscaler can help.
  if (plan.pinned_by_label && fleet_.grows) return false;
  const ThingId thing = outline_.ThingOf(plan.first);
  const TypeSet types = TypesFor(outline_, thing);
  std::vector<Bins> nodes = NodesOf(types, fleet_.sure);
  if (plan.beside_rank && plan.beside_rank->kind == SubjectKind::kBundle) {
    // Its caller runs in that group, so the bundle is on some node that can hold it, and stays there.
    const GroupId group = plan.beside_rank->group();
    const WorkId caller = program_.OwnerOf(plan.first);
    if (caller == kNone || program_.PlanOf(caller).group != group || !fleet_.may_be_lost.empty() ||
        plan.filters != std::vector{kAnyNode} || plan.held.size() != 1 || plan.held[0].resource != kCpu)
      return false;
    const std::vector<Holding> rivals = RivalsOf(thing, plan.placement, absent);
    TypeSet hosts(types.size());
    AddTypesFor(program_.topology, program_.groups[group].request.bundle(plan.beside_rank->index), hosts);
    return !IsHeldBackByItsClass(plan) &&
           std::ranges::all_of(NodesOf(hosts, fleet_.most), [&](const Bins& some) {
             const Bins one{some.totals, 1};
             return FewestPlacesLeft({&one, 1}, plan.placement, false, rivals) > 0;
           });
  }
  if (plan.policy == WorkPolicy::kAffinity) {
    const NodeId target = FixedTargetOf(program_, plan);
    if (target == kNone)
      return plan.spec().target.beside_caller && plan.placement.empty() &&
             plan.filters == std::vector{kAnyNode};
    if (plan.affinity.spill_on_unavailable || plan.affinity.fail_on_unavailable || plan.filters.size() > 1 ||
        !NeverLeaves(program_, fleet_, target) || !types[program_.topology.nodes[target].type])
      return false;
    nodes = {{&program_.topology.TypeOf(target).totals(), 1}};
  }
  if (plan.held.empty()) return !nodes.empty();
  const std::vector<Holding> rivals = RivalsOf(thing, plan.placement, absent);
  const Holding piece{plan.held, 1};
  return !IsHeldBackByItsClass(plan) && FewestPlacesLeft(nodes, plan.placement, false, rivals) > 0 &&
         !DevicesMayRefuse(program_.topology.resources, NodesOf(types, fleet_.most), {&piece, 1}, rivals);
}

bool Claims::NodesHaveRoom(const GroupPlan& group, const Counts& absent) const {
  const GroupRequest& request = group.request;
  const ThingId thing = Outline::ThingOf(group.id);
  const Demand place = PlaceFor(program_, group, fleet_.grows);
  const std::vector<Holding> rivals = RivalsOf(thing, place, absent);
  const TypeSet types = TypesFor(outline_, thing);
  const NodeQuery all = SumOfBundles(request, {});
  TypeSet open_to_all = types;
  for (TypeId type{0}; type < std::ssize(types); ++type)
    open_to_all[type] = types[type] && all.Admits(program_.topology, type);
  const bool one_each = request.strategy == Strategy::kStrictSpread;
  const int64_t wanted = request.strategy == Strategy::kStrictPack ? 1 : request.size();
  const bool is_counted =
      request.domain_label.empty() &&
      (FewestPlacesLeft(NodesOf(open_to_all, fleet_.sure), place, one_each, rivals) >= wanted ||
       PlacesBesideDealtWork(thing, place, open_to_all, one_each) >= wanted) &&
      !DevicesMayRefuse(program_.topology.resources, NodesOf(types, fleet_.most), BundlesOf(request), rivals);
  return is_counted || (rivals.empty() && fleet_.IsFixed() && idle_.FateOf(group) == IdleFate::kPlacedAtOnce);
}

bool Claims::BundlesHaveRoom(const WorkPlan& plan) const {
  if (plan.filters != std::vector{kAnyNode}) return false;
  const GroupRequest& request = program_.groups[plan.group].request;
  const ResourceTable& resources = program_.topology.resources;
  std::vector<Holding> anywhere;  // The rivals that may be in any bundle,
  std::vector<Holding> in_all;    // and the rivals in all.
  std::map<int32_t, std::vector<Holding>> tied;
  for (const PlanId id : program_.users[plan.group]) {
    const WorkPlan& user = program_.plans[id];
    const Holding others{HeldBy(user), user.count - (&user == &plan ? 1 : 0)};
    if (!outline_.Spend()) return false;
    if (others.count == 0 || !ShareAResource(others.demand, plan.placement)) continue;
    in_all.push_back(others);
    if (!user.each_bundle)
      (user.bundle_index == kAnyBundle ? anywhere : tied[user.bundle_index]).push_back(others);
    if (user.each_bundle && &user != &plan) anywhere.push_back({others.demand, 1});
  }
  if (plan.BundleOf(plan.first) == kAnyBundle) return SomeBundleHasRoom(resources, request, plan, in_all);
  std::set<int32_t> plain_shapes;
  for (WorkId copy = plan.first; copy < plan.first + (plan.each_bundle ? plan.count : 1); ++copy) {
    const int32_t bundle = plan.BundleOf(copy);
    if (!tied.contains(bundle) && !plain_shapes.insert(request.shape_of[bundle]).second) continue;
    std::vector<Holding> rivals = tied[bundle];
    rivals.insert(rivals.end(), anywhere.begin(), anywhere.end());
    if (!BundleHasRoom(resources, request.bundle(bundle).demand, plan, rivals)) return false;
  }
  return true;
}

bool Claims::HasRoomFor(ThingId thing) {
  const auto once = [&](auto& answers, const auto& key, const auto& request) {
    const auto [answer, is_new] = answers.try_emplace(key, false);
    if (is_new) answer->second = outline_.Spend() && NodesHaveRoom(request);
    return answer->second;
  };
  const WorkPlan* plan = outline_.PlanAt(thing);
  if (plan == nullptr) {
    const GroupPlan& group = *outline_.GroupAt(thing);
    // Equal requests may have been written differently, which the autoscaler sees.
    if (fleet_.grows) return outline_.Spend() && NodesHaveRoom(group);
    return once(group_answers_[grips_[thing]], &group.request, group);
  }
  if (plan->group != kNone) return BundlesHaveRoom(*plan);
  if (plan->policy == WorkPolicy::kAffinity) return outline_.Spend() && NodesHaveRoom(*plan);
  return once(work_answers_, std::tuple(plan->scheduling_class, plan->pinned_by_label, grips_[thing]), *plan);
}

// With no node lost, what has started never waits again.
bool Claims::HasRoomBeforeLaterThings(ThingId thing, Point wait) {
  const WorkPlan* plan = outline_.PlanAt(thing);
  if (!fleet_.IsFixed() || (plan != nullptr && plan->group != kNone)) return false;
  const std::pair key(wait.script, wait.index);
  if (!made_after_.contains(key) && made_after_.size() < kMostLooksAhead) made_after_[key] = MadeAfter(wait);
  const auto later = made_after_.find(key);
  if (later == made_after_.end() || later->second.empty() || !outline_.Spend()) return false;
  return plan != nullptr ? NodesHaveRoom(*plan, later->second)
                         : NodesHaveRoom(*outline_.GroupAt(thing), later->second);
}

}  // namespace pgsim::sim
