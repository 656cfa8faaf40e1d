#include "sim/ray/core/groups.h"

#include <algorithm>

#include "sim/base/words.h"
#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/flights.h"
#include "sim/ray/core/ledger.h"
#include "sim/ray/core/placing.h"
#include "sim/ray/core/retry_filter.h"
#include "sim/ray/core/waits.h"
#include "sim/ray/core/work.h"
#include "sim/ray/placement/bundle_order.h"

namespace pgsim::sim {
namespace {

std::vector<GroupId>* ListFor(GroupQueue& queue, Queueing queueing) {
  switch (queueing) {
    case Queueing::kFresh:
      return &queue.fresh;
    case Queueing::kBackedOff:
      return &queue.backed_off;
    case Queueing::kSpinning:
      return &queue.spinning;
    case Queueing::kParked:
      return &queue.parked;
    case Queueing::kNo:
    case Queueing::kHeldUnseen:
      break;
  }
  return nullptr;
}

void Requeue(Core& core, GroupId id, Queueing queueing) {
  Group& group = core.groups[id];
  if (group.queueing == queueing) return;
  if (auto* old = ListFor(core.queue, group.queueing)) old->erase(std::find(old->begin(), old->end(), id));
  if (auto* list = ListFor(core.queue, queueing)) list->push_back(id);
  group.queueing = queueing;
  queueing == Queueing::kBackedOff ? JoinRetryFilter(core, id) : LeaveRetryFilter(core, id);
  core.cache.attempts_are_stale = true;
}

void ListPlacedBundles(Group& group) {
  group.placed.clear();
  for (int32_t bundle = 0; bundle < std::ssize(group.bundles); ++bundle) {
    if (group.bundles[bundle].node != kNone) group.placed.push_back(bundle);
  }
  std::sort(group.placed.begin(), group.placed.end(), [&](int32_t a, int32_t b) {
    return std::pair{group.bundles[a].node, a} < std::pair{group.bundles[b].node, b};
  });
}

bool IsLive(const Group& group) {
  return group.state == GroupState::kPending || group.state == GroupState::kCreated ||
         group.state == GroupState::kRescheduling;
}

// Empty if Ray accepts the call.
std::optional<Rejection> RejectionOf(const Core& core, const call::CreateGroup& call) {
  const GroupDeclaration& declared = core.DeclarationOf(call.group);
  if (declared.rejection) return declared.rejection;
  if (call.raises != nullptr) return *call.raises;
  for (GroupId id{0}; !declared.ray_name.empty() && id < core.groups.next_id(); ++id) {
    if (IsLive(core.groups[id]) && core.DeclarationOf(id).ray_name == declared.ray_name)
      return Rejection{"name-taken", "a live group named " + Quoted(declared.ray_name) + " already exists"};
  }
  return std::nullopt;
}

void Commit(const Context& context, GroupId id) {
  Core& core = context.core;
  Group& group = core.groups[id];
  for (const int32_t bundle : group.placed) CountBundle(core, id, bundle, false);
  ListPlacedBundles(group);
  NodeId last = kNone;
  for (const int32_t bundle : group.placed) {
    const NodeId node = group.bundles[bundle].node;
    CountBundle(core, id, bundle, true);
    if (node != std::exchange(last, node)) ReviewQueues(core, kNone, kAnyBundle, node);
  }
  group.state = GroupState::kCreated;
  group.created_at = core.now;
  group.seen_waiting = false;
  Requeue(core, id, Queueing::kNo);
  NoteClusterChange(core);
  NoteFreshGroup(core, id);
  context.Tell(NoticeKind::kGroupPlaced, id);
  ReviewAllQueues(core, id);
  AnswerGroup(context, id);
}

bool CanReserve(Cluster cluster, const GroupRequest& request, const Placement& placement,
                std::vector<Bundle> bundles) {
  return ReserveBundles(cluster, request, placement, bundles) == kNone;
}

// Where the GCS keeps a refused attempt's bundles in its view, each retry sees less room on those nodes. The
// view is reset after 3 to 6 s, and there is about one retry a second. Returns whether one of them reserved.
bool PlaceAroundRefusals(const Context& context, GroupId id, Attempt& refused) {
  constexpr int kSureRetries = 2;
  constexpr int kMostRetries = 5;
  Core& core = context.core;
  const GroupRequest& request = core.DeclarationOf(id).request;
  std::vector<Bundle>& bundles = core.groups[id].bundles;
  OldView view;
  Placement last{refused};
  for (int retry = 0; retry < kMostRetries; ++retry) {
    refused.met_tie |= retry == kSureRetries;
    if (retry == kSureRetries && ChoosePosition(context.chooser, ChoiceKind::kHasHeard, kNone, 2) == 0)
      return false;
    for (int32_t bundle = 0; bundle < request.size(); ++bundle) {
      if (bundles[bundle].node != kNone) continue;
      for (const Need& need : request.bundle(bundle).demand)
        view.push_back({last.attempt.nodes[bundle], {need.resource, kNone, -need.amount}});
    }
    last = Through(view, core.cluster, [&] { return PlaceByPolicy(core, id, context.chooser); });
    refused.met_tie |= last.attempt.met_tie;
    if (last.attempt.status != AttemptStatus::kPlaced) return false;
    if (ReserveBundles(core.cluster, request, last, bundles) == kNone) return true;
  }
  return false;
}

void EndWorkIn(const Context& context, GroupId id) {
  const Catalog& catalog = *context.core.catalog;
  for (const DeclarationId user : catalog.users[context.core.groups[id].origin]) {
    const WorkDeclaration& declared = *catalog.declared_work[user];
    for (WorkId member = declared.first; member < declared.first + declared.count; ++member) {
      const Work& work = context.core.work[member];
      if (work.group != id) continue;
      if (work.lingers) ReleaseCharges(context.core, member);
      // Work that has reached none of the group's nodes hears nothing, and waits for ever; so does a retry.
      if (work.state == WorkState::kRunning) {
        LoseWorker(context, member, Cause::kGroupRemoved);
      } else if (work.state == WorkState::kPending && work.queued_at != kNone) {
        EndWork(context, member, Cause::kGroupRemoved);
      }
    }
  }
}

// Each new resource has its place in the order of bundles decided when a group is next tried.
void RankNewResources(const Context& context) {
  const Catalog& catalog = *context.core.catalog;
  if (std::ssize(context.core.resource_ranks) < catalog.topology.resources.size())
    context.core.resource_ranks =
        RankResources(catalog.topology.resources, catalog.unknown_addresses, context.chooser);
}

}  // namespace

bool CreateGroup(const Context& context, const Caller& caller, const call::CreateGroup& call) {
  Core& core = context.core;
  LandLocalTasks(context, caller.thread);
  if (core.groups[core.LatestOf(call.group)].state != GroupState::kNotSubmitted) {
    core.groups[call.group].latest = core.groups.next_id();
    core.groups.push_back({.origin = call.group,
                           .bundles = std::vector<Bundle>(core.DeclarationOf(call.group).request.size())});
  }
  const GroupId id = core.LatestOf(call.group);
  Group& group = core.groups[id];
  group.creator = caller.work;
  group.submitted_at = core.now;
  if (const std::optional<Rejection> rejection = RejectionOf(core, call)) {
    group.state = GroupState::kRejected;
    context.Tell({.kind = NoticeKind::kGroupRejected, .group = id, .rejection = &*rejection});
    AnswerGroup(context, id);
    return true;
  }
  if (caller.work != kNone) core.cache.groups_by_creator.emplace(caller.work, id);
  core.is_as_dumped |= group.seen_waiting = call.seen_waiting;
  group.state = GroupState::kPending;
  group.pins = call.pins;
  ReopenTies(core);
  Requeue(core, id, Queueing::kFresh);
  TellWhatIsPassed(context, caller.thread, {.group = id});
  while (group.queueing == Queueing::kFresh && core.queue.spinning.empty()) {
    const GroupId next = core.queue.fresh.front();
    AttemptGroup(context, next, next == id ? ChooseViewOfGcs(context, caller.thread, id) : OldView());
  }
  if (group.queueing == Queueing::kFresh) context.Tell(NoticeKind::kGroupBlocked, id);
  return true;
}

bool RestoreGroup(const Context& context, const call::RestoreGroup& call) {
  Core& core = context.core;
  Group& group = core.groups[call.group];
  const GroupRequest& request = core.DeclarationOf(call.group).request;
  if (group.state != GroupState::kNotSubmitted ||
      ReserveBundles(core.cluster, request, {{.nodes = call.nodes}}, group.bundles) != kNone)
    return false;
  group.submitted_at = core.now;
  RankNewResources(context);
  Commit(context, call.group);
  core.is_as_dumped |= group.seen_waiting = call.seen_waiting;
  if (group.placed.size() < group.bundles.size()) {
    group.state = GroupState::kRescheduling;
    Requeue(core, call.group, Queueing::kSpinning);
  }
  return true;
}

// GcsPlacementGroupManager::SchedulePendingPlacementGroups, and OnPlacementGroupCreationFailed.
void AttemptGroup(const Context& context, GroupId id, const OldView& view) {
  Core& core = context.core;
  Group& group = core.groups[id];
  const GroupRequest& request = core.DeclarationOf(id).request;
  RankNewResources(context);
  for (const Misreading& wrong : view)
    context.TellOvertaking({.group = id}, wrong.cause,
                           wrong.cause.work != kNone ? Lag::kUnheard : Lag::kStillHeld);
  Placement placement = Through(view, core.cluster, [&] { return PlaceByPolicy(core, id, context.chooser); });
  bool view_will_change = !view.empty();
  Attempt& attempt = placement.attempt;
  Notice notice{.kind = NoticeKind::kGroupFailed, .group = id, .attempt = &attempt};
  if (attempt.status == AttemptStatus::kInfeasible) notice.kind = NoticeKind::kGroupInfeasible;
  if (attempt.status == AttemptStatus::kPlaced) {
    if (group.seen_waiting && core.is_as_dumped &&
        CanReserve(core.cluster, request, placement, group.bundles)) {
      notice.kind = NoticeKind::kGroupHeldUnseen;
      context.Tell(notice);
      return Requeue(core, id, Queueing::kHeldUnseen);
    }
    attempt.stuck_bundle = ReserveBundles(core.cluster, request, placement, group.bundles);
    if (attempt.stuck_bundle == kNone) return Commit(context, id);
    const bool keeps_debits = !core.catalog->release().credits_own_view && core.catalog->policy == nullptr;
    view_will_change |= keeps_debits && group.queueing == Queueing::kFresh;
    if (keeps_debits && group.queueing != Queueing::kFresh && PlaceAroundRefusals(context, id, attempt))
      return Commit(context, id);
    notice.kind = NoticeKind::kGroupRefused;
    notice.node = attempt.nodes[attempt.stuck_bundle];
  }
  notice.bundle = attempt.stuck_bundle;
  context.Tell(notice);
  group.tried_at_version = core.queue.version;
  if (attempt.met_tie) core.queue.lost_ties.push_back(id);
  if (attempt.status == AttemptStatus::kInfeasible) return Requeue(core, id, Queueing::kParked);
  Requeue(core, id, group.state == GroupState::kRescheduling ? Queueing::kSpinning : Queueing::kBackedOff);
  NoteFailureInRetryFilter(core, id, attempt.met_tie);
  if (view_will_change) NoteClusterChange(core);
}

bool RemoveGroup(const Context& context, GroupId id) {
  Core& core = context.core;
  Group& group = core.groups[id];
  if (!IsLive(group)) return false;
  context.Tell(NoticeKind::kEnding, id);
  core.cache.groups_by_creator.erase({group.creator, id});
  core.is_as_dumped = false;
  group.left_waiting = group.state != GroupState::kCreated;
  group.state = GroupState::kRemoved;
  ReopenTies(core);
  context.Tell(NoticeKind::kGroupRemoved, id);
  Requeue(core, id, Queueing::kNo);
  EndWorkIn(context, id);
  const std::vector<int32_t> placed = std::exchange(group.placed, {});
  group.charge_orders.clear();
  for (const int32_t bundle : placed) {
    ReturnBundle(core.cluster, group.bundles[bundle]);
    CountBundle(core, id, bundle, false);
  }
  NodeId last = kNone;
  for (const int32_t bundle : placed) {
    if (group.bundles[bundle].node == last) continue;
    last = group.bundles[bundle].node;
    NoteClusterChange(core);
    ReviewQueues(core, kNone, kAnyBundle, last);
    core.freed.emplace_back(kNone, last);
  }
  AnswerGroup(context, id);
  return true;
}

bool RemoveOnRequest(const Context& context, const Caller& caller, GroupId id) {
  if (!IsLive(context.core.groups[id])) return false;
  TellWhatIsPassed(context, caller.thread, {.group = id});
  if (caller.goes_on && !context.core.catalog->release().credits_own_view)
    NoteUnheard(context.core, caller.thread, {.group = id});
  return RemoveGroup(context, id);
}

void LoseBundlesOn(const Context& context, NodeId node) {
  Core& core = context.core;
  for (GroupId id{0}; id < std::ssize(core.groups); ++id) {
    Group& group = core.groups[id];
    const std::span<const int32_t> lost = group.PlacedOn(node);
    if (lost.empty()) continue;
    for (const int32_t bundle : lost) {
      ReturnBundle(core.cluster, group.bundles[bundle]);
      CountBundle(core, id, bundle, false);
      group.bundles[bundle] = Bundle();
      for (Order<int32_t>& order : group.charge_orders) order.Forget(bundle);
    }
    ListPlacedBundles(group);
    // A group that was already rescheduling stays where it is in the queue, even if parked, unless it has
    // just become free to leave its domain.
    const bool may_move = group.placed.empty() && !core.DeclarationOf(id).request.domain_label.empty();
    if (std::exchange(group.state, GroupState::kRescheduling) == GroupState::kCreated || may_move) {
      Requeue(core, id, Queueing::kSpinning);
    }
    context.Tell(NoticeKind::kGroupLostBundles, id, node);
  }
}

void WakeParkedGroups(Core& core) {
  while (!core.queue.parked.empty()) Requeue(core, core.queue.parked.front(), Queueing::kFresh);
}

void ListAttempts(Core& core) {
  GroupQueue& queue = core.queue;
  if (!std::exchange(core.cache.attempts_are_stale, false)) return;
  std::vector<GroupId>& attempts = core.cache.attempts;
  attempts.clear();
  const bool blocked = !queue.spinning.empty();
  if (!blocked && !queue.fresh.empty()) attempts.push_back(queue.fresh.front());
  if (!blocked && core.cache.retry_filter.is_on()) return ListFilteredRetries(core);
  for (const GroupId id : blocked ? queue.spinning : queue.backed_off) {
    if (core.groups[id].tried_at_version != queue.version) attempts.push_back(id);
  }
}

}  // namespace pgsim::sim
