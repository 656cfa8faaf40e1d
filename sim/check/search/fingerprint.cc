#include "sim/check/search/fingerprint.h"

#include <algorithm>
#include <tuple>

#include "sim/check/judge/facts.h"
#include "sim/check/search/host_print.h"

namespace pgsim::sim {
namespace {

// Keeps the parts of a multiset apart.
enum class Tag : uint8_t {
  kQueue,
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
  kTurn,
  kPin,
  kFlight,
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
  for (const Event& event : world.agenda.others) AddEvent(event, world.now);
  for (const Timer& timer : world.timers) AddEvent(timer.event, timer.at);
  AddWaits();
  AddTurns();
  AddRanks();
  AddNodeOrders();
  for (WorkId work{0}; work < world.work.next_id(); ++work) AddWork(work);
  for (GroupId group{0}; group < world.groups.next_id(); ++group) AddGroup(group);
  for (NodeId node{0}; node < std::ssize(nodes_); ++node) AddNode(node);
  AddRest();
  PinWork();
}

int32_t Fingerprint::operator()(NodeId id) {
  nodes_[id].Insert(DigestOf(Tag::kPin, id));
  return id;
}

int32_t Fingerprint::operator()(WorkId id) {
  pinned_work_.push_back(id);
  return renaming_.Work(id);
}

// Its digest has gone into its parent's by now, so the whole way to it is pinned instead.
void Fingerprint::PinWork() {
  for (const WorkId id : pinned_work_) {
    const Parent parent = ParentOf(id);
    const NodeId node =
        parent.group == kNone ? parent.node : world_.groups[parent.group].bundles[parent.bundle].node;
    if (node != kNone) (*this)(node);
    if (parent.group != kNone)
      BundleDigest(parent.group, parent.bundle).Insert(DigestOf(Tag::kPin, parent.bundle));
    work_[id].Insert(DigestOf(Tag::kPin, renaming_.Work(id)));
    rest_.Insert(OfWork(id));
  }
}

bool Fingerprint::IsYetToBePlaced(const WorkPlan& plan) const {
  if (is_over_ || !ChoosesAmongNodes(plan)) return false;
  const auto first = world_.work.begin() + plan.first;
  return symmetry_.has_restarts || std::any_of(first, first + plan.count, [](const Work& work) {
           return work.state == WorkState::kNotSubmitted || work.state == WorkState::kPending;
         });
}

// Whether it is a parent whose node can make no more difference.
bool Fingerprint::IsPlaceSpent(WorkId id) const {
  const auto parent = symmetry_.idle_parents.find(program_.declaration_of[id]);
  return parent != symmetry_.idle_parents.end() && std::ranges::none_of(parent->second, [&](PlanId child) {
           return IsYetToBePlaced(program_.plans[child]);
         });
}

void Fingerprint::AddQueuePositions() {
  if (is_over_) return;
  for (const auto& [key, queue] : world_.leases) {
    // The rest of a queue follows from where its work waits. Whether a start or a move is due follows from
    // whether one is possible, since one that is not changes nothing.
    const Digest others =
        Hash()
            .AddAllBut(queue, queue.head, queue.tail, queue.size, queue.start_is_due, queue.move_is_due)
            .Finish();
    int32_t position = 0;
    for (WorkId id = queue.head; id != kNone; id = world_.work[id].next)
      work_[id].Insert(DigestOf(Tag::kQueue, world_.work[id].jostled ? kNone : position++, others.low));
  }
  // Among one class of tasks, the oldest gets the next worker.
  std::vector<std::tuple<LeaseKey, int64_t, WorkId>> tasks;
  for (WorkId id{0}; id < program_.work_count(); ++id) {
    if (world_.work[id].state == WorkState::kPending && !world_.work[id].in_flight &&
        program_.PlanOf(id).kind == WorkKind::kTask) {
      tasks.emplace_back(world_.LeaseKeyOf(id, kNone), world_.work[id].ticket, id);
    }
  }
  std::sort(tasks.begin(), tasks.end());
  for (size_t task = 0, first = 0; task < tasks.size(); ++task) {
    if (std::get<LeaseKey>(tasks[task]) != std::get<LeaseKey>(tasks[first])) first = task;
    work_[std::get<2>(tasks[task])].Insert(DigestOf(Tag::kTicket, task - first));
  }
}

// An event marks what it is about.
void Fingerprint::AddEvent(const Event& event, Time at) {
  Digest* about = nullptr;
  switch (event.kind) {
    case EventKind::kResubmit:
      about = &work_[event.work];
      break;
    case EventKind::kBoot:
      about = &nodes_[event.at.node];
      break;
    case EventKind::kFinish:  // Its work has that time.
    case EventKind::kArrive:  // These follow from the flights, and from its work.
    case EventKind::kRelease:
    case EventKind::kTimeout:  // These follow from the waits.
    case EventKind::kWake:
    case EventKind::kAttempt:  // These follow from the groups and the queues.
    case EventKind::kStart:
    case EventKind::kMove:
      return;
  }
  about->Insert(Hash(DigestOf(Tag::kEvent, at)).AddAllBut(event, event.work, event.at).Finish());
}

// A thread has only one caller.
void Fingerprint::AddWaits() {
  for (const auto& [waiter, wait] : world_.waits) {
    // How a wait ended is told to the script, which goes on alike in any case.
    rest_.Insert(Hash()
                     .Add(Tag::kWait, waiter.thread, wait.end != WaitEnd::kNotYet)
                     .AddAllBut(wait, wait.end)
                     .Finish());
  }
  for (const auto& [target, waiter] : world_.awaited) {
    (target.kind == Awaited::kWork ? work_[target.party.work] : rest_)
        .Insert(Hash()
                    .Add(Tag::kWait, waiter.thread, target.party.group)
                    .AddAllBut(target, target.party)
                    .Finish());
  }
}

// Steps follow from the scripts, and a host's print has the turns of its jobs.
void Fingerprint::AddTurns() {
  for (const Turn& turn : world_.turns) {
    const Subject& subject = turn.subject;
    if (turn.kind == TurnKind::kStep || subject.kind == SubjectKind::kHostJob) continue;
    FieldHash hash = Hash().Add(Tag::kTurn).AddAllBut(turn, turn.subject);
    if (subject.kind == SubjectKind::kWork) {
      work_[subject.work()].Insert(hash.Finish());
    } else if (subject.kind == SubjectKind::kNode) {
      nodes_[subject.node()].Insert(hash.Finish());
    } else {
      rest_.Insert(hash.Add(subject.group()).Finish());
    }
  }
}

// Local and node ranks follow from where the workers are, which is all that an expectation could see of them.
void Fingerprint::AddRanks() {
  for (int32_t ranking = 0; ranking < std::ssize(world_.rankings); ++ranking) {
    const std::vector<Rank>& ranks = world_.rankings[ranking];
    for (size_t rank = 0; rank < ranks.size(); ++rank) {
      work_[ranks[rank].work].Insert(
          Hash(DigestOf(Tag::kRank, renaming_.Ranking(ranking), symmetry_.rank_colours[ranking][rank]))
              .AddAllBut(ranks[rank], ranks[rank].work, ranks[rank].local_rank, ranks[rank].node_rank)
              .Finish());
    }
  }
}

template <typename Element>
void Fingerprint::AddOrder(const Order<Element>& order, std::span<Digest> elements, const Digest& tag,
                           const std::vector<bool>& matters) {
  for (const auto& fact : order.facts()) {
    if (!matters[fact.element]) continue;
    elements[fact.element].Insert(DigestOf(tag, fact.element, true));
    const Digest follows = DigestOf(tag, fact.element, false);
    for (Element other{0}; other < std::ssize(elements); ++other) {
      if (matters[other] && fact.Precedes(other)) elements[other].Insert(follows);
    }
  }
}

// An order is forgotten once nothing can ask about it. The ring is the order, as far as it is known.
void Fingerprint::AddNodeOrders() {
  const NodeKeys& keys = world_.keys;
  rest_.Insert(Hash().AddAllBut(keys, keys.order, keys.ring, keys.ring_sorted, keys.cursors).Finish());
  const bool is_known =
      !world_.keys.order.facts().empty() || !world_.keys.cursors.empty() || !world_.addresses.facts().empty();
  if (is_over_ || !is_known) return;
  std::vector<bool> matters(nodes_.size());
  for (NodeId node{0}; node < std::ssize(nodes_); ++node) matters[node] = world_.cluster.IsUp(node);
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
  const std::vector<PlanId>& users = program_.users[group.origin];
  if (group.charge_orders.empty() || std::none_of(users.begin(), users.end(), [&](PlanId user) {
        return IsYetToBePlaced(program_.plans[user]);
      })) {
    return;
  }
  for (const Order<int32_t>& order : group.charge_orders) {
    std::vector<bool> matters;
    matters.reserve(group.bundles.size());
    for (const Bundle& bundle : group.bundles) {
      matters.push_back(symmetry_.groups[group.origin].releases_matter ||
                        HasAnyLeft(bundle, ResourceId(order.detail())));
    }
    AddOrder(order, std::span(bundles_).subspan(first_bundle_[id], group.bundles.size()),
             DigestOf(Tag::kChargeOrder, order.detail()), matters);
  }
}

Fingerprint::Parent Fingerprint::ParentOf(WorkId id) const {
  const Work& work = world_.work[id];
  const WorkPlan& plan = program_.PlanOf(id);
  if (plan.each_bundle)
    return {kNone, work.group != kNone ? work.group : world_.LatestOf(plan.group), plan.BundleOf(id)};
  if (work.HoldsCharges() && work.group != kNone && !work.charges.empty() &&
      symmetry_.groups[plan.group].releases_matter) {
    return {kNone, work.group, work.charges.front().bundle};
  }
  if (work.queued_at != kNone) return {work.queued_at};
  const bool has_place = work.HoldsCharges() || symmetry_.place_is_seen[program_.declaration_of[id]];
  return {has_place && plan.kind != WorkKind::kJob && !IsPlaceSpent(id) ? work.node : kNone};
}

void Fingerprint::AddCharges(WorkId id, const Parent& parent) {
  const Work& work = world_.work[id];
  for (const Charge& charge : work.charges) {
    const Share& share = charge.share;
    if (symmetry_.devices_are_seen && share.device != kNone) {
      work_[id].Insert(DigestOf(Tag::kDevice, share.resource, share.device));
    }
    if (!work.HoldsCharges()) continue;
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

[[gnu::flatten]] void Fingerprint::AddWork(WorkId id) {
  const Work& work = world_.work[id];
  const WorkPlan& plan = program_.PlanOf(id);
  const Parent parent = ParentOf(id);
  AddCharges(id, parent);
  FieldHash hash = Hash(work_[id].Add(symmetry_.work_colours[id]));
  // Copies without steps of their own go by their step's name.
  hash.Add(renaming_.Work(plan.bodies.empty() ? plan.first : id));
  hash.AddAllBut(work, work.owner, work.group, work.target,            // Its step says which, but see below.
                 work.node, work.queued_at, work.charges,              // It hangs under its place.
                 work.jostled, work.previous, work.next, work.ticket,  // Its position in the queue.
                 work.woke,                                            // Only the audit reads it.
                 work.cause, work.losses,                              // Only this much of them is read:
                 work.submitted_at, work.started_at);                  // Only expectations read them.
  hash.Add(IsOnPurpose(work.cause), work.state == WorkState::kPending && work.cause == Cause::kGroupRemoved,
           work.losses > 0, work.queued_at != kNone);
  if (symmetry_.times_are_seen) hash.Add(work.submitted_at, work.started_at);
  if (work.group != plan.group) hash.Add(work.group);
  const bool may_be_routed = work.state == WorkState::kPending || (work.IsActive() && plan.retries != 0);
  // The copies that are still to be dealt count it, wherever it is.
  const bool is_counted = !work.HoldsCharges() && world_.scripts[plan.script].state == ScriptState::kBusy &&
                          plan.spec().target.is_dealt;
  if (work.target != plan.target && (may_be_routed || is_counted)) hash.Add(work.target);

  const NodeId parent_node =
      parent.group == kNone ? parent.node : world_.groups[parent.group].bundles[parent.bundle].node;
  if (work.node != kNone && plan.kind != WorkKind::kJob &&
      symmetry_.place_is_seen[program_.declaration_of[id]] && !IsPlaceSpent(id))
    hash.Add(work.node == parent_node ? kNone : work.node);
  const Digest& digest = work_[id] = hash.Finish();
  if (parent.group != kNone) BundleDigest(parent.group, parent.bundle).Insert(digest);
  if (plan.each_bundle) luggage_[first_bundle_[parent.group] + parent.bundle].Insert(digest);
  if (parent.group == kNone) (parent.node == kNone ? rest_ : nodes_[parent.node]).Insert(digest);
}

void Fingerprint::AddGroup(GroupId id) {
  const Group& group = world_.groups[id];
  AddChargeOrders(id);
  FieldHash hash = Hash().Add(Tag::kGroup, id);
  hash.AddAllBut(group,
                 group.creator,                                     // Its step says which.
                 group.bundles, group.placed, group.charge_orders,  // Each bundle hangs under its node.
                 group.queueing, group.tried_at_version,            // Only for the future, and as below.
                 group.submitted_at, group.created_at);             // Only expectations read them.
  if (!is_over_) hash.Add(group.queueing, IsRetried(group) && group.tried_at_version == world_.queue.version);
  if (symmetry_.times_are_seen) hash.Add(group.submitted_at, group.created_at);
  rest_.Insert(hash.Finish());
  AddBundles(id, renaming_.Group(id));
}

[[gnu::flatten]] void Fingerprint::AddBundles(GroupId id, int32_t name) {
  const Group& group = world_.groups[id];
  const GroupSymmetry& symmetry = symmetry_.groups[group.origin];
  // Placement goes by index, so bundles that may yet be placed swap only within a run of equal neighbours.
  const bool holds = group.state != GroupState::kRemoved || group.unheard_for != kNone;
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
    FieldHash hash = Hash(BundleDigest(id, index).Add(int64_t{name} * INT32_MAX + run).Add(colour));
    hash.AddAllBut(bundle, bundle.node, bundle.stock);
    for (const Stock& stock : bundle.stock) {
      const Share& share = stock.reserved;
      if (holds) hash.AddAllBut(stock, share).AddAllBut(share, share.device);
      if (share.device == kNone) continue;
      if (symmetry_.devices_are_seen) hash.Add(share.device);
      // Inside a bundle, a device's id is only a name. Outside, it says what removing the group will free.
      if (holds && !symmetry_.devices_are_alike)
        nodes_[bundle.node].Insert(Hash().Add(Tag::kDevice, name, share).Finish());
    }
    const bool hangs_on_node = bundle.node != kNone && (holds || symmetry.places_are_seen);
    (hangs_on_node ? nodes_[bundle.node] : rest_).Insert(BundleDigest(id, index) = hash.Finish());
  }
}

void Fingerprint::AddNode(NodeId node) {
  const auto may_prefer_it = [&](PlanId plan) { return is_over_ || IsYetToBePlaced(program_.plans[plan]); };
  const bool is_named = world_.scripts[kRootScript].next < symmetry_.named_until[node] ||
                        (node == kHead && std::ranges::any_of(symmetry_.naming_head, may_prefer_it));
  FieldHash hash = Hash(nodes_[node].Add(symmetry_.node_colours[node]));
  if (!world_.scaled.empty() && !is_over_) hash.Add(program_.pool_of[node], world_.scaled[node]);
  nodes_[node] = hash.Add(is_named ? int32_t{node} : kNone, world_.cluster.state(node)).Finish();
}

void Fingerprint::AddRest() {
  const State& ray = world_;
  const ScenarioState& scenario = world_;
  const NodeAccounts& accounts = ray.cluster.accounts();
  const Agenda& agenda = ray.agenda;
  FieldHash hash = Hash();
  hash.AddAllBut(ray, ray.cluster, ray.scaled, ray.keys, ray.groups, ray.work, ray.leases,  // In the forest.
                 ray.waits, ray.awaited, ray.timers, ray.agenda,                            // Likewise.
                 ray.draining,     // The nodes' states say which.
                 ray.next_ticket,  // Only the order of tickets counts.
                 ray.freed,        // It only makes possible moves due.
                 ray.flights, ray.queue, ray.resource_ranks, ray.driver_node);  // As below.
  // What is free on a node follows from what hangs under it.
  hash.AddAllBut(accounts, accounts.states, accounts.free)
      .AddAllBut(agenda, agenda.wakes, agenda.starts, agenda.others);
  hash.AddAllBut(scenario, scenario.scripts, scenario.turns, scenario.rankings, scenario.addresses,
                 scenario.hosts);
  // Those of one thread are in the order of its steps.
  for (const Flight& flight : ray.flights) {
    rest_.Insert(Hash()
                     .Add(Tag::kFlight, renaming_.Work(program_.plans[flight.declaration].first))
                     .AddAllBut(flight, flight.declaration)
                     .Finish());
  }
  // The head is told apart wherever a driver on it would matter.
  if (ray.driver_node != kHead) hash.Add(ray.driver_node);
  for (ScriptId id{0}; id < scenario.scripts.next_id(); ++id) {
    // An idle script begins afresh, if at all.
    if (scenario.scripts[id].state != ScriptState::kIdle)
      rest_.Insert(Hash().Add(Tag::kScript, id, scenario.scripts[id]).Finish());
  }
  if (!is_over_) {
    const GroupQueue& queue = ray.queue;
    // Retries come in any order, and each group says whether it is due. The parked wake only if a node joins.
    hash.AddAllBut(queue, queue.backed_off, queue.spinning, queue.lost_ties, queue.version, queue.parked);
    if (symmetry_.has_joins) hash.Add(queue.parked);
    if (!program_.unknown_addresses.empty()) hash.Add(ray.resource_ranks);
  }
  rest_.Insert(hash.Finish());
}

Digest Fingerprint::OfState(const RunState& state) const {
  Digest all = rest_;
  for (const Digest& node : nodes_) all.Insert(node);
  const JudgeState& judged = state;
  for (int32_t id = 0; id < std::ssize(judged.marks); ++id) {
    // The search has already counted the scenario's own.
    if (judged.marks[id] == Mark::kUnreached || program_.expectations[id].script == kRootScript) continue;
    all.Insert(DigestOf(Tag::kMark, renaming_.Expectation(id), judged.marks[id]));
  }
  for (const int32_t id : judged.put_off) all.Insert(DigestOf(Tag::kPutOff, renaming_.Expectation(id)));
  for (HostId host{0}; host < std::ssize(world_.hosts); ++host)
    all.Add(HostPrint(world_, symmetry_, host).OfHost());
  return FieldHash(*this, all).AddAllBut(judged, judged.marks, judged.put_off).Finish();
}

Digest Fingerprint::OfOccurrence(const Occurrence& occurrence) const {
  if (const Event* event = std::get_if<Event>(&occurrence)) {
    const Digest digest = DigestOf(Tag::kEvent, event->kind, event->thread);
    switch (event->kind) {
      case EventKind::kFinish:
      case EventKind::kResubmit:
      case EventKind::kArrive:
      case EventKind::kRelease:
        return DigestOf(digest, OfWork(event->work));
      case EventKind::kStart:
      case EventKind::kMove:
        return DigestOf(digest, OfWork(world_.leases.at(event->at).head));
      case EventKind::kBoot:
        return DigestOf(digest, nodes_[event->at.node]);
      case EventKind::kAttempt:
      case EventKind::kTimeout:
      case EventKind::kWake:
        return DigestOf(digest, event->at.group);
    }
  }
  const auto& [kind, script, subject] = std::get<Turn>(occurrence);
  Digest digest = DigestOf(Tag::kTurn, kind, script);
  if (kind == TurnKind::kStep) return digest;
  if (subject.kind == SubjectKind::kHostJob) {
    // Jobs that have yet to start have to do with no GPU, so equal ones can swap places.
    const bool is_untouched = HostJobOf(world_, subject).state == HostJobState::kNotSubmitted;
    return digest.Add(subject.owner)
        .Add(is_untouched ? HostPrint(world_, symmetry_, subject.host()).OfJob(HostJobId(subject.index))
                          : DigestOf(subject.index));
  }
  if (subject.kind != SubjectKind::kWork)
    return digest.Add(subject.kind == SubjectKind::kNode ? nodes_[subject.node()] : DigestOf(subject.index));
  if (symmetry_.is_calm && renaming_.IsUntouchedCopy(world_, subject.work()))
    return digest.Add(program_.declaration_of[subject.work()]);
  return digest.Add(OfWork(subject.work()));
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
