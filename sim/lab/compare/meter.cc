#include "sim/lab/compare/meter.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace pgsim::sim {

Meter::Meter(const Program& program, Time period_end)
    : period_end_(period_end), nodes_(program.topology.node_count()), changed_nodes_(nodes_.size()) {
  std::iota(changed_nodes_.begin(), changed_nodes_.end(), NodeId());
}

void Meter::OnNotice(const World& world, const Notice& notice) {
  changed_nodes_.push_back(notice.node);
  if (notice.group != kNone && notice.kind != NoticeKind::kEnding && notice.kind != NoticeKind::kOvertook)
    NoteGroup(world, notice);
}

void Meter::NoteGroup(const World& world, const Notice& notice) {
  const GroupId id = notice.group;
  stages_.resize(world.groups.size());
  if (stages_[id] == Stage::kUnseen) {
    // No policy chose the nodes of a group that the cluster starts with.
    const bool is_given = !world.GroupPlanOf(id).starts_on.empty();
    stages_[id] = is_given ? Stage::kPlaced : Stage::kAskedFor;
    asked_for_ += is_given ? 0 : 1;
    has_new_request_ = true;
    BeginWaiting(world, id);
  }
  if (notice.kind == NoticeKind::kGroupFailed || notice.kind == NoticeKind::kGroupRefused) ++failed_attempts_;
  if (notice.kind == NoticeKind::kGroupLostBundles) BeginWaiting(world, id);
  if (notice.kind == NoticeKind::kGroupPlaced || notice.kind == NoticeKind::kGroupRemoved) {
    for (const Bundle& bundle : world.groups[id].bundles) changed_nodes_.push_back(bundle.node);
  }
  if (notice.kind == NoticeKind::kGroupPlaced && stages_[id] != Stage::kPlaced) NotePlacement(world, id);
}

void Meter::NotePlacement(const World& world, GroupId id) {
  const Group& group = world.groups[id];
  stages_[id] = Stage::kPlaced;
  waits_.push_back(world.now - group.submitted_at);
  if (group.bundles.size() < 2) return;
  std::vector<NodeId> nodes = group.Nodes();
  std::sort(nodes.begin(), nodes.end());
  nodes_of_gangs_ += std::unique(nodes.begin(), nodes.end()) - nodes.begin();
  ++gangs_;
}

void Meter::BeginWaiting(const World& world, GroupId id) {
  const GroupRequest& request = world.GroupPlanOf(id).request;
  double gpus = 0;
  for (int32_t bundle = 0; bundle < request.size(); ++bundle) {
    if (world.groups[id].bundles[bundle].node == kNone)
      gpus += static_cast<double>(AmountIn(request.bundle(bundle).demand, kGpu));
  }
  if (gpus == 0) return;
  const auto known = std::find_if(waiters_.begin(), waiters_.end(),
                                  [&](const Waiter& waiter) { return waiter.group == id; });
  (known == waiters_.end() ? waiters_.emplace_back() : *known) = {id, gpus};
}

void Meter::CountChangedNodes(const Cluster& cluster) {
  for (const NodeId node : changed_nodes_) {
    if (node == kNone) continue;
    const Amount total = cluster.Total(node, kGpu);
    const NodeGpus now = cluster.IsUp(node) ? NodeGpus{total, total - cluster.Free(node, kGpu)} : NodeGpus();
    const NodeGpus before = std::exchange(nodes_[node], now);
    levels_.total += static_cast<double>(now.total - before.total);
    levels_.held += static_cast<double>(now.held - before.held);
  }
  changed_nodes_.clear();
}

void Meter::CountWaiters(const World& world) {
  std::erase_if(waiters_, [&](const Waiter& waiter) {
    const GroupState state = world.groups[waiter.group].state;
    return state != GroupState::kPending && state != GroupState::kRescheduling;
  });
  levels_.awaited = levels_.stranded = 0;
  for (const Waiter& waiter : waiters_) {
    // It would not fit on the empty nodes either.
    if (world.groups[waiter.group].queueing == Queueing::kParked) continue;
    levels_.awaited += waiter.gpus;
    if (levels_.held + levels_.stranded + waiter.gpus <= levels_.total) levels_.stranded += waiter.gpus;
  }
}

void Meter::PassTimeTo(Time now) {
  const Time until = std::min(now, period_end_);
  const auto elapsed = static_cast<double>(until - std::exchange(counted_until_, until));
  integrals_.total += elapsed * levels_.total;
  integrals_.held += elapsed * levels_.held;
  integrals_.stranded += elapsed * levels_.stranded;
}

// The clock moves only from rest, so the levels of one rest last until the time of the next.
void Meter::OnRest(const World& world) {
  PassTimeTo(world.now);
  CountChangedNodes(world.cluster);
  CountWaiters(world);
  if (std::exchange(has_new_request_, false) && levels_.total > 0)
    curve_.Add({100 * (levels_.held + levels_.awaited) / levels_.total, 100 * levels_.held / levels_.total});
}

Figures Meter::Finish(const World& world) {
  PassTimeTo(world.now);
  Figures figures{.groups = asked_for_,
                  .placed = waits_.size(),
                  .placed_at_once = std::count(waits_.begin(), waits_.end(), 0),
                  .end_time = ToSeconds(world.now)};
  if (!waits_.empty()) {
    std::sort(waits_.begin(), waits_.end());
    figures.wait_mean = std::accumulate(waits_.begin(), waits_.end(), 0.0) / kSecond / *figures.placed;
    figures.wait_p95 = ToSeconds(waits_[(waits_.size() * 95 + 99) / 100 - 1]);
    figures.wait_max = ToSeconds(waits_.back());
  }
  if (gangs_ > 0) figures.nodes_spanned = static_cast<double>(nodes_of_gangs_) / static_cast<double>(gangs_);
  // Where no time has passed, the last moment stands for the run.
  const GpuLevels& sums = counted_until_ > 0 ? integrals_ : levels_;
  if (sums.total > 0) {
    figures.allocation = 100 * sums.held / sums.total;
    figures.stranded_gpus = sums.stranded / static_cast<double>(std::max<Time>(counted_until_, 1)) / kUnit;
  }
  return figures;
}

std::vector<GroupId> Meter::NeverPlaced(const World& world) const {
  std::vector<GroupId> plans;
  for (GroupId id{0}; id < std::ssize(stages_); ++id) {
    if (stages_[id] == Stage::kAskedFor) plans.push_back(world.groups[id].origin);
  }
  std::sort(plans.begin(), plans.end());
  plans.erase(std::unique(plans.begin(), plans.end()), plans.end());
  return plans;
}

}  // namespace pgsim::sim
