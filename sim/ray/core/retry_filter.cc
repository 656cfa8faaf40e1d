#include "sim/ray/core/retry_filter.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "sim/ray/core/placing.h"
#include "sim/ray/placement/room_watch.h"

namespace pgsim::sim {
namespace {

void JoinCohort(World& world, GroupId id) {
  RetryFilter& retry_filter = world.queue.retry_filter;
  const GroupRequest* request = &world.GroupPlanOf(id).request;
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
  cohort.tried_at_version = std::max(cohort.tried_at_version, world.groups[id].tried_at_version);
  world.groups[id].cohort = entry->second;
}

// Without a tie, a pass depends only on the request and the cluster.
bool HasSurelyFailed(const World& world, const Cohort& cohort) {
  return cohort.sure_failure != kNone && cohort.tried_at_version == world.queue.version;
}

}  // namespace

bool RequestLess::operator()(const GroupRequest* a, const GroupRequest* b) const {
  const auto head = [](const GroupRequest* request) {
    return std::tie(request->strategy, request->soft_target, request->shape_of);
  };
  if (a->shapes == b->shapes) return head(a) < head(b);
  return std::lexicographical_compare(a->shapes.begin(), a->shapes.end(), b->shapes.begin(), b->shapes.end(),
                                      [](const BundleShape& x, const BundleShape& y) {
                                        return x.filter != y.filter ? x.filter < y.filter
                                                                    : x.demand < y.demand;
                                      });
}

void JoinRetryFilter(World& world, GroupId id) {
  const GroupQueue& queue = world.queue;
  if (queue.filters_retries()) return JoinCohort(world, id);
  if (std::ssize(queue.backed_off) <= queue.most_retried_blindly) return;
  for (const GroupId waiting : queue.backed_off) JoinCohort(world, waiting);
}

void LeaveRetryFilter(World& world, GroupId id) {
  const int32_t slot = std::exchange(world.groups[id].cohort, kNone);
  if (slot == kNone) return;
  RetryFilter& retry_filter = world.queue.retry_filter;
  std::vector<GroupId>& members = retry_filter.cohorts[slot].members;
  *std::find(members.begin(), members.end(), id) = members.back();
  members.pop_back();
  if (!members.empty()) return;
  RoomWatch::Of(world.cluster).Forget(slot);
  retry_filter.cohort_of.erase(retry_filter.cohorts[slot].request);
  retry_filter.vacant.push_back(slot);
  if (retry_filter.cohort_of.empty()) retry_filter = {};
}

void NoteFailureInRetryFilter(World& world, GroupId id) {
  const Group& group = world.groups[id];
  if (group.cohort == kNone) return;
  Cohort& cohort = world.queue.retry_filter.cohorts[group.cohort];
  const bool is_news = cohort.feasible_at != world.cluster.departures() || !group.last_failure.met_tie;
  world.queue.attempts_are_stale |= is_news && cohort.members.size() > 1;
  cohort.feasible_at = world.cluster.departures();
  cohort.tried_at_version = world.queue.version;
  cohort.sure_failure = group.last_failure.met_tie ? kNone : id;
}

void ListFilteredRetries(World& world) {
  const GroupQueue& queue = world.queue;
  std::vector<GroupId>& attempts = world.agenda.attempts;
  RoomWatch& watch = RoomWatch::Of(world.cluster);
  for (size_t slot = 0; slot < queue.retry_filter.cohorts.size(); ++slot) {
    const Cohort& cohort = queue.retry_filter.cohorts[slot];
    if (cohort.members.empty() || HasSurelyFailed(world, cohort)) continue;
    // After a node has gone, a retry may park the group, which changes when it is next tried.
    const bool is_feasible = cohort.feasible_at == world.cluster.departures();
    if (is_feasible && !watch.MightFit(world.cluster, slot, *cohort.request)) continue;
    const bool none_was_tried = cohort.tried_at_version != queue.version;
    for (const GroupId id : cohort.members) {
      if (none_was_tried || world.groups[id].tried_at_version != queue.version) attempts.push_back(id);
    }
  }
}

std::optional<Attempt> SkippedFailure(const World& world, GroupId id) {
  const Group& group = world.groups[id];
  if (group.cohort == kNone || group.tried_at_version == world.queue.version || !world.queue.spinning.empty())
    return std::nullopt;
  const Cohort& cohort = world.queue.retry_filter.cohorts[group.cohort];
  if (HasSurelyFailed(world, cohort)) return world.groups[cohort.sure_failure].last_failure;
  FirstChooser chooser;
  return PlaceByPolicy(world, id, chooser).attempt;
}

}  // namespace pgsim::sim
