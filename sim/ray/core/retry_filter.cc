#include "sim/ray/core/retry_filter.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "sim/ray/core/placing.h"
#include "sim/ray/placement/room_watch.h"

namespace pgsim::sim {
namespace {

int32_t SlotOf(const Core& core, GroupId id) {
  const std::vector<int32_t>& slots = core.cache.retry_filter.slot_of;
  return id < std::ssize(slots) ? slots[id] : kNone;
}

void JoinCohort(Core& core, GroupId id) {
  RetryFilter& retry_filter = core.cache.retry_filter;
  const GroupRequest* request = &core.DeclarationOf(id).request;
  const auto [entry, is_new] = retry_filter.cohort_of.try_emplace(request, std::ssize(retry_filter.cohorts));
  if (is_new && retry_filter.vacant.empty()) {
    retry_filter.cohorts.push_back({request});
  } else if (is_new) {
    entry->second = retry_filter.vacant.back();
    retry_filter.vacant.pop_back();
    retry_filter.cohorts[entry->second] = {request};
  }
  Cohort& cohort = retry_filter.cohorts[entry->second];
  cohort.members.push_back(id);
  cohort.tried_at_version = std::max(cohort.tried_at_version, core.groups[id].tried_at_version);
  retry_filter.slot_of.resize(core.groups.size(), kNone);
  retry_filter.slot_of[id] = entry->second;
}

// Without a tie, a pass depends only on the request and the cluster.
bool HasSurelyFailed(const Core& core, const Cohort& cohort) {
  return cohort.sure_failure != kNone && cohort.tried_at_version == core.queue.version;
}

}  // namespace

bool RequestLess::operator()(const GroupRequest* a, const GroupRequest* b) const {
  const auto head = [](const GroupRequest* request) {
    return std::tie(request->strategy, request->soft_target, request->domain_label, request->shape_of);
  };
  if (a->shapes == b->shapes) return head(a) < head(b);
  return std::lexicographical_compare(a->shapes.begin(), a->shapes.end(), b->shapes.begin(), b->shapes.end(),
                                      [](const BundleShape& x, const BundleShape& y) {
                                        return x.filter != y.filter ? x.filter < y.filter
                                                                    : x.demand < y.demand;
                                      });
}

void JoinRetryFilter(Core& core, GroupId id) {
  const GroupQueue& queue = core.queue;
  if (core.cache.retry_filter.is_on()) return JoinCohort(core, id);
  if (std::ssize(queue.backed_off) <= core.cache.most_retried_blindly) return;
  for (const GroupId waiting : queue.backed_off) JoinCohort(core, waiting);
}

void LeaveRetryFilter(Core& core, GroupId id) {
  const int32_t slot = SlotOf(core, id);
  if (slot == kNone) return;
  RetryFilter& retry_filter = core.cache.retry_filter;
  retry_filter.slot_of[id] = kNone;
  std::vector<GroupId>& members = retry_filter.cohorts[slot].members;
  *std::find(members.begin(), members.end(), id) = members.back();
  members.pop_back();
  if (!members.empty()) return;
  RoomWatch::Of(core.cluster).Forget(slot);
  retry_filter.cohort_of.erase(retry_filter.cohorts[slot].request);
  retry_filter.vacant.push_back(slot);
  if (retry_filter.cohort_of.empty()) retry_filter = {};
}

void NoteFailureInRetryFilter(Core& core, GroupId id, bool met_tie) {
  if (SlotOf(core, id) == kNone) return;
  Cohort& cohort = core.cache.retry_filter.cohorts[SlotOf(core, id)];
  const bool is_news = cohort.feasible_at != core.cluster.departures() || !met_tie;
  core.cache.attempts_are_stale |= is_news && cohort.members.size() > 1;
  cohort.feasible_at = core.cluster.departures();
  cohort.tried_at_version = core.queue.version;
  // Equal requests may be pinned to different nodes.
  cohort.sure_failure = met_tie || !core.groups[id].pins.empty() ? kNone : id;
}

void ListFilteredRetries(Core& core) {
  const GroupQueue& queue = core.queue;
  std::vector<GroupId>& attempts = core.cache.attempts;
  RoomWatch& watch = RoomWatch::Of(core.cluster);
  for (size_t slot = 0; slot < core.cache.retry_filter.cohorts.size(); ++slot) {
    const Cohort& cohort = core.cache.retry_filter.cohorts[slot];
    if (cohort.members.empty() || HasSurelyFailed(core, cohort)) continue;
    // After a node has gone, a retry may park the group, which changes when it is next tried.
    const bool is_feasible = cohort.feasible_at == core.cluster.departures();
    if (is_feasible && !watch.MightFit(core.cluster, slot, *cohort.request)) continue;
    const bool none_was_tried = cohort.tried_at_version != queue.version;
    for (const GroupId id : cohort.members) {
      if (none_was_tried || core.groups[id].tried_at_version != queue.version) attempts.push_back(id);
    }
  }
}

std::optional<Attempt> SkippedFailure(const Core& core, const History& history, GroupId id) {
  if (SlotOf(core, id) == kNone || core.groups[id].tried_at_version == core.queue.version ||
      !core.queue.spinning.empty())
    return std::nullopt;
  const Cohort& cohort = core.cache.retry_filter.cohorts[SlotOf(core, id)];
  if (HasSurelyFailed(core, cohort)) return history.Of(cohort.sure_failure).last_failure;
  FirstChooser chooser;
  return PlaceByPolicy(core, id, chooser).attempt;
}

}  // namespace pgsim::sim
