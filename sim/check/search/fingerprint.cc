#include "sim/check/search/fingerprint.h"

#include <algorithm>
#include <tuple>

#include "sim/check/search/host_print.h"

namespace pgsim::sim {
namespace {

// Keeps the parts of a multiset apart.
enum class Tag : uint8_t {
  kLine,
  kTicket,
  kEvent,
  kWait,
  kRank,
  kNodeOrder,
  kAddressOrder,
  kChargeOrder,
  kCursor,
  kCharge,
  kDevice,
  kGroup,
  kScript,
  kMark,
  kPutOff,
};

int32_t StockPosition(const Bundle& bundle, const Share& share) {
  const auto* found = std::find_if(bundle.stock.begin(), bundle.stock.end(), [&](const Stock& stock) {
    return stock.reserved.resource == share.resource && stock.reserved.device == share.device;
  });
  return static_cast<int32_t>(found - bundle.stock.begin());
}

bool HasAnyLeft(const Bundle& bundle, ResourceId resource) {
  return std::any_of(bundle.stock.begin(), bundle.stock.end(), [&](const Stock& stock) {
    return stock.reserved.resource == resource && stock.free > 0;
  });
}

bool IsRetried(const Group& group) {
  return group.queueing == Queueing::kBackedOff || group.queueing == Queueing::kSpinning;
}

bool IsOnAWork(const World& world, const Event& event) {
  if (event.kind != EventKind::kMember) {
    return event.kind == EventKind::kFinish || event.kind == EventKind::kResubmit ||
           event.kind == EventKind::kRequest || event.kind == EventKind::kTimeout;
  }
  const Op op = world.CurrentInstruction(event.subject).op;
  return op == Op::kSubmit || op == Op::kKillActor;
}

NodeId NodeOfEvent(const Event& event) {
  return event.kind == EventKind::kBoot ? event.subject : event.member;
}

bool IsOnANode(const World& world, const Event& event) {
  if (event.kind == EventKind::kBoot) return true;
  if (event.kind != EventKind::kMember) return false;
  const Op op = world.CurrentInstruction(event.subject).op;
  return op == Op::kAddNode || op == Op::kKillNode || op == Op::kDrainNode;
}

}  // namespace

Fingerprint::Fingerprint(const World& world, const Symmetry& symmetry, bool is_over)
    : world_(world),
      program_(*world.program),
      symmetry_(symmetry),
      is_over_(is_over),
      renaming_(world, symmetry.families),
      work_(world.work.size()),
      nodes_(program_.topology.nodes.size()) {
  size_t bundles = 0;
  for (const Group& group : world.groups)
    first_bundle_.push_back(std::exchange(bundles, bundles + group.bundles.size()));
  bundles_.resize(bundles);
  luggage_.resize(bundles);
  AddQueuePositions();
  AddEventsAndWaits();
  AddRanks();
  AddNodeOrders();
  for (WorkId work = 0; work < program_.work_count(); ++work) AddWork(work);
  for (GroupId group = 0; group < std::ssize(world.groups); ++group) AddGroup(group);
  for (NodeId node = 0; node < std::ssize(nodes_); ++node) AddNode(node);
}

bool Fingerprint::IsYetToBePlaced(const WorkPlan& plan) const {
  if (is_over_ || !ChoosesAmongNodes(plan)) return false;
  const auto first = world_.work.begin() + plan.first;
  return symmetry_.has_restarts || std::any_of(first, first + plan.count, [](const Work& work) {
           return work.state == WorkState::kNotSubmitted || work.state == WorkState::kPending;
         });
}

void Fingerprint::AddQueuePositions() {
  if (is_over_) return;
  for (const auto& [key, line] : world_.leases) {
    int32_t position = 0;
    for (WorkId id = line.head; id != kNone; id = world_.work[id].next)
      work_[id].Insert(DigestOf(Tag::kLine, world_.work[id].jostled ? kNone : position++));
  }
  // Among one class of tasks, the oldest gets the next worker.
  std::vector<std::tuple<LeaseKey, int64_t, WorkId>> tasks;
  for (WorkId id = 0; id < program_.work_count(); ++id) {
    if (world_.work[id].state == WorkState::kPending && program_.PlanOf(id).kind == WorkKind::kTask) {
      tasks.emplace_back(world_.LeaseKeyOf(id, kNone), world_.work[id].ticket, id);
    }
  }
  std::sort(tasks.begin(), tasks.end());
  for (size_t task = 0, first = 0; task < tasks.size(); ++task) {
    if (std::get<LeaseKey>(tasks[task]) != std::get<LeaseKey>(tasks[first])) first = task;
    work_[std::get<2>(tasks[task])].Insert(DigestOf(Tag::kTicket, task - first));
  }
}

// Events of lines and attempts follow from the rest of the state, and so do steps.
void Fingerprint::AddEventsAndWaits() {
  for (const Event& event : world_.agenda.others) {
    const bool is_member = event.kind == EventKind::kMember;
    const Digest mark =
        DigestOf(Tag::kEvent, event.kind, is_member ? renaming_.Script(event.subject) : kNone);
    if (IsOnAWork(world_, event)) {
      work_[is_member ? event.member : event.subject].Insert(mark);
    } else if (IsOnANode(world_, event)) {
      nodes_[NodeOfEvent(event)].Insert(mark);
    } else if (is_member && HostOfEvent(world_, event) == kNone) {
      rest_.Insert(DigestOf(mark, renaming_.Group(event.member)));
    }
  }
  for (const Timer& timer : world_.timers) {
    if (timer.kind == EventKind::kBoot) nodes_[timer.subject].Insert(DigestOf(Tag::kEvent, timer.at));
  }
  for (const Wait& wait : world_.waits) {
    const Digest mark = DigestOf(Tag::kWait, wait.kind, renaming_.Script(wait.script));
    wait.kind == Awaited::kWork ? work_[wait.target].Insert(mark)
                                : rest_.Insert(DigestOf(mark, renaming_.Group(wait.target)));
  }
}

void Fingerprint::AddRanks() {
  for (int32_t ranking = 0; ranking < std::ssize(world_.rankings); ++ranking) {
    const std::vector<Rank>& ranks = world_.rankings[ranking];
    for (size_t rank = 0; rank < ranks.size(); ++rank) {
      work_[ranks[rank].work].Insert(
          DigestOf(Tag::kRank, renaming_.Ranking(ranking), symmetry_.rank_colours[ranking][rank]));
    }
  }
}

void Fingerprint::AddOrder(const Order& order, std::span<Digest> elements, const Digest& tag,
                           const std::vector<bool>& matters) {
  for (const Order::Fact& fact : order.facts()) {
    if (!matters[fact.element]) continue;
    elements[fact.element].Insert(DigestOf(tag, fact.element, true));
    const Digest follows = DigestOf(tag, fact.element, false);
    for (int32_t other = 0; other < std::ssize(elements); ++other) {
      if (matters[other] && fact.Precedes(other)) elements[other].Insert(follows);
    }
  }
}

void Fingerprint::AddNodeOrders() {
  const bool is_known =
      !world_.keys.order.facts().empty() || !world_.keys.cursors.empty() || !world_.addresses.facts().empty();
  if (is_over_ || !is_known) return;
  std::vector<bool> matters(nodes_.size());
  for (NodeId node = 0; node < std::ssize(nodes_); ++node) matters[node] = world_.cluster.IsUp(node);
  AddOrder(world_.addresses, nodes_, DigestOf(Tag::kAddressOrder), std::vector<bool>(nodes_.size(), true));
  if (std::none_of(program_.plans.begin(), program_.plans.end(),
                   [&](const WorkPlan& plan) { return IsYetToBePlaced(plan); })) {
    return;
  }
  AddOrder(world_.keys.order, nodes_, DigestOf(Tag::kNodeOrder), matters);
  for (const auto& [node, cursor] : world_.keys.cursors) nodes_[node].Insert(DigestOf(Tag::kCursor, cursor));
}

void Fingerprint::AddChargeOrders(GroupId id) {
  const Group& group = world_.groups[id];
  const std::vector<PlanId>& users = world_.GroupPlanOf(id).users;
  if (group.charge_orders.empty() || std::none_of(users.begin(), users.end(), [&](PlanId user) {
        return IsYetToBePlaced(program_.plans[user]);
      })) {
    return;
  }
  for (const Order& order : group.charge_orders) {
    std::vector<bool> matters;
    matters.reserve(group.bundles.size());
    for (const Bundle& bundle : group.bundles) {
      matters.push_back(symmetry_.groups[group.plan].releases_matter || HasAnyLeft(bundle, order.detail()));
    }
    AddOrder(order, std::span(bundles_).subspan(first_bundle_[id], group.bundles.size()),
             DigestOf(Tag::kChargeOrder, order.detail()), matters);
  }
}

Fingerprint::Parent Fingerprint::ParentOf(WorkId id) const {
  const Work& work = world_.work[id];
  const WorkPlan& plan = program_.PlanOf(id);
  if (plan.each_bundle)
    return {kNone, work.group != kNone ? work.group : world_.latest_group[plan.group], plan.BundleOf(id)};
  if (work.state == WorkState::kRunning && work.group != kNone && !work.charges.empty() &&
      symmetry_.groups[plan.group].releases_matter) {
    return {kNone, work.group, work.charges.front().bundle};
  }
  if (work.queued_at != kNone) return {work.queued_at};
  const bool has_place = work.state == WorkState::kRunning || symmetry_.place_is_seen[program_.plan_of[id]];
  return {has_place && plan.kind != WorkKind::kJob ? work.node : kNone};
}

void Fingerprint::AddCharges(WorkId id, const Parent& parent) {
  const Work& work = world_.work[id];
  for (const Charge& charge : work.charges) {
    const Share& share = charge.share;
    if (symmetry_.devices_are_seen && share.device != kNone) {
      work_[id].Insert(DigestOf(Tag::kDevice, share.resource, share.device));
    }
    if (work.state != WorkState::kRunning) continue;
    if (charge.bundle == kNone && share.device != kNone && !symmetry_.devices_are_alike) {
      work_[id].Insert(DigestOf(Tag::kCharge, share.resource, share.device));
    } else if (charge.bundle != kNone && parent.bundle != kNone) {
      const bool is_elsewhere = charge.bundle != parent.bundle;
      if (is_elsewhere) BundleDigest(work.group, charge.bundle).Insert(DigestOf(Tag::kCharge, charge.bundle));
      work_[id].Insert(DigestOf(Tag::kCharge, share.resource, is_elsewhere ? charge.bundle : kNone,
                                StockPosition(world_.groups[work.group].bundles[charge.bundle], share)));
    }
  }
}

void Fingerprint::AddWork(WorkId id) {
  const Work& work = world_.work[id];
  const WorkPlan& plan = program_.PlanOf(id);
  const Parent parent = ParentOf(id);
  AddCharges(id, parent);
  const WorkId name = renaming_.Work(plan.bodies.empty() ? plan.first : id);
  Digest& digest = work_[id];
  // Small fields travel in one word, since hashing is most of a search's time.
  const int flags = static_cast<int>(work.state) | (IsOnPurpose(work.cause) ? 8 : 0) |
                    (work.answered ? 16 : 0) | (work.queued_at != kNone ? 32 : 0) |
                    (work.blocked > 0 ? 64 : 0) | (work.left_waiting ? 128 : 0) |
                    (work.state == WorkState::kPending && work.cause == Cause::kGroupRemoved ? 256 : 0);
  digest.Add(int64_t{name} * 512 + flags).Add(symmetry_.work_colours[id]);
  if (work.losses > 0 || work.ends_at != kNever)
    digest.Add(work.losses > 0).Add(work.retries_used).Add(work.ends_at);
  if (work.group >= std::ssize(program_.groups)) digest.Add(work.group);
  if (symmetry_.times_are_seen) digest.Add(work.submitted_at).Add(work.started_at);
  // When a loop's request times out, and whether one that died had answered.
  if (plan.request_timeout)
    digest.Add(work.state == WorkState::kPending ? work.submitted_at : 0).Add(work.node == kNone);

  const NodeId parent_node =
      parent.group == kNone ? parent.node : world_.groups[parent.group].bundles[parent.bundle].node;
  if (work.node != kNone && plan.kind != WorkKind::kJob && symmetry_.place_is_seen[program_.plan_of[id]]) {
    digest.Add(work.node == parent_node ? kNone : work.node);
    if (work.node != parent_node) Pin(work.node);
  }
  if (parent.group != kNone) BundleDigest(parent.group, parent.bundle).Insert(digest);
  if (plan.each_bundle) luggage_[first_bundle_[parent.group] + parent.bundle].Insert(digest);
  if (parent.group == kNone) (parent.node == kNone ? rest_ : nodes_[parent.node]).Insert(digest);
}

void Fingerprint::AddGroup(GroupId id) {
  const Group& group = world_.groups[id];
  const GroupSymmetry& symmetry = symmetry_.groups[group.plan];
  const int32_t name = renaming_.Group(id);
  AddChargeOrders(id);
  Digest summary = DigestOf(Tag::kGroup, name, renaming_.Group(group.plan), group.state,
                            world_.latest_group[group.plan] == id, group.left_waiting);
  if (!is_over_)
    summary.Add(group.queueing).Add(IsRetried(group) && group.tried_at_version == world_.queue.version);
  if (symmetry_.times_are_seen) summary.Add(group.submitted_at).Add(group.created_at);
  rest_.Insert(summary);

  // Placement goes by index, so bundles that may yet be placed swap only within a run of equal neighbours.
  const bool holds = group.state != GroupState::kRemoved;
  const bool is_settled =
      is_over_ || !holds || (group.state == GroupState::kCreated && !symmetry_.has_restarts);
  const Digest* luggage = luggage_.data() + first_bundle_[id];
  int32_t run = 0;
  for (int32_t index = 0; index < std::ssize(group.bundles); ++index) {
    const Bundle& bundle = group.bundles[index];
    const Digest& colour = symmetry.bundle_colours[index];
    if (!is_settled && index > 0 &&
        (colour != symmetry.bundle_colours[index - 1] || luggage[index] != luggage[index - 1]))
      run = index;
    Digest& digest = BundleDigest(id, index).Add(int64_t{name} * INT32_MAX + run).Add(colour);
    for (const Stock& stock : bundle.stock) {
      if (holds) digest.Add(stock.free).Add(stock.reserved.amount);
      if (stock.reserved.device == kNone) continue;
      if (symmetry_.devices_are_seen) digest.Add(stock.reserved.device);
      // Inside a bundle, a device's id is only a name. Outside, it says what removing the group will free.
      if (holds && !symmetry_.devices_are_alike) {
        nodes_[bundle.node].Insert(DigestOf(Tag::kDevice, name, stock.reserved.resource,
                                            stock.reserved.device, stock.reserved.amount));
      }
    }
    const bool hangs_on_node = bundle.node != kNone && (holds || symmetry.places_are_seen);
    (hangs_on_node ? nodes_[bundle.node] : rest_).Insert(digest);
  }
}

// What is free on a node follows from what hangs under it.
void Fingerprint::AddNode(NodeId node) {
  if (!world_.scaled.empty() && !is_over_)
    nodes_[node].Add(program_.pool_of[node]).Add(world_.scaled[node].idle_since);
  const bool is_named = world_.scripts[kRootScript].next < symmetry_.named_until[node];
  nodes_[node]
      .Add(symmetry_.node_colours[node])
      .Add(int64_t{is_named ? node : kNone} * 4 + static_cast<int>(world_.cluster.state(node)));
}

Digest Fingerprint::OfState(const RunState& state) const {
  Digest all = rest_;
  for (const Digest& node : nodes_) all.Insert(node);
  for (ScriptId id = 0; id < std::ssize(world_.scripts); ++id) {
    const Script& script = world_.scripts[id];
    if (script.state == ScriptState::kIdle) continue;
    all.Insert(DigestOf(Tag::kScript, renaming_.Script(id), script.state, script.next, script.wakes_at));
  }
  for (int32_t id = 0; id < std::ssize(state.marks); ++id) {
    if (state.marks[id] == Mark::kUnreached || program_.expectations[id].script == kRootScript) continue;
    all.Insert(DigestOf(Tag::kMark, renaming_.Expectation(id), state.marks[id]));
  }
  for (const int32_t id : state.put_off) all.Insert(DigestOf(Tag::kPutOff, renaming_.Expectation(id)));
  if (!is_over_) all.Add(world_.loss_moment).Add(world_.loss_phase).Add(world_.lost_node_early);
  for (HostId host = 0; host < std::ssize(world_.hosts); ++host)
    all.Add(HostPrint(world_, symmetry_, host).OfHost());
  all.Add(world_.now).Add(state.has_broken_assertion).Add(world_.started);
  if (is_over_) return all;
  for (const GroupId group : world_.queue.fresh) all.Add(renaming_.Group(group));
  all.Add(kNone);
  if (symmetry_.has_joins) {
    for (const GroupId group : world_.queue.parked) all.Add(renaming_.Group(group));
  }
  if (!program_.unknown_addresses.empty()) {
    for (const int32_t rank : world_.resource_ranks) all.Add(rank);
  }
  return all;
}

Digest Fingerprint::OfEvent(const Event& event) const {
  const bool is_member = event.kind == EventKind::kMember;
  Digest digest = DigestOf(event.kind, is_member ? event.subject : kNone);
  if (const HostId host = HostOfEvent(world_, event); host != kNone) {
    // Jobs that have yet to start have to do with no GPU, so equal ones can swap places.
    const bool is_untouched = world_.hosts[host].jobs[event.member].state == HostJobState::kNotSubmitted;
    return digest.Add(host).Add(is_untouched ? HostPrint(world_, symmetry_, host).OfJob(event.member)
                                             : DigestOf(event.member));
  }
  if (IsOnANode(world_, event)) return digest.Add(nodes_[NodeOfEvent(event)]);
  WorkId id = is_member ? event.member : event.subject;
  if (event.kind == EventKind::kStart || event.kind == EventKind::kMove) {
    id = world_.leases.at(event.line).head;
  } else if (!IsOnAWork(world_, event)) {
    return digest.Add(event.subject).Add(event.member);
  }
  if (is_member && symmetry_.is_calm && renaming_.IsUntouchedCopy(world_, id))
    return digest.Add(program_.plan_of[id]);
  return digest.Add(OfWork(id));
}

Digest Fingerprint::OfWork(WorkId id) const {
  const Parent parent = ParentOf(id);
  Digest digest = work_[id];
  NodeId node = parent.node;
  if (parent.group != kNone) {
    digest.Add(OfBundle(parent.group, parent.bundle));
    node = world_.groups[parent.group].bundles[parent.bundle].node;
  }
  return node == kNone ? digest : digest.Add(nodes_[node]);
}

}  // namespace pgsim::sim
