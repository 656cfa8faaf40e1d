#include "sim/check/proof/idle_cluster.h"

#include <numeric>
#include <set>

#include "sim/ray/core/calls.h"
#include "sim/ray/core/placing.h"

namespace pgsim::sim {
namespace {

constexpr int64_t kMostTieEffort = 2'000'000;
constexpr int64_t kEffortOfAPlay = 500;
constexpr int kMostIdleRetries = 8;

// Plays every combination of choices in turn. Of tied nodes that are alike, it takes one.
class TieWalker final : public Chooser {
 public:
  explicit TieWalker(const GroupRequest& request) : request_(request) {}

  void Begin(const Cluster& cluster) {
    cluster_ = &cluster;
    asked_ = 0;
    effort_ += kEffortOfAPlay;
  }
  size_t Choose(const Choice& choice) override {
    if (IsSpent()) return 0;
    if (asked_ == left_.size()) left_.push_back(DistinctOptions(choice));
    return left_[asked_++].back();
  }
  // False once all have been played.
  bool Next() {
    while (!left_.empty() && left_.back().size() == 1) left_.pop_back();
    if (!left_.empty()) left_.back().pop_back();
    return !left_.empty();
  }
  void Spend(int64_t effort) { effort_ += effort; }
  int64_t effort() const { return effort_; }
  bool IsSpent() const { return effort_ > kMostTieEffort; }

 private:
  std::vector<size_t> DistinctOptions(const Choice& choice) {
    std::vector<size_t> positions(choice.kind == ChoiceKind::kBundleTie ? 0 : choice.count);
    std::iota(positions.begin(), positions.end(), 0);
    if (choice.kind != ChoiceKind::kBundleTie) return positions;
    effort_ += std::ssize(choice.tentative) + static_cast<int64_t>(choice.count);
    // A node's devices are handed out in the order of its bundles, so that order counts.
    std::map<NodeId, Digest> given;
    for (int32_t bundle = 0; bundle < std::ssize(choice.tentative); ++bundle)
      given[choice.tentative[bundle]].Add(request_.shapes.size() == 1 ? 0 : bundle);
    std::set<Digest> seen;
    for (size_t position = 0; position < choice.count; ++position) {
      const NodeId node(choice.option(position));
      Digest key = DigestOf(cluster_->topology().nodes[node].type, node == request_.soft_target, given[node]);
      // A retry may see less than the node has.
      for (const Amount free : cluster_->Row(node)) key.Add(free);
      if (seen.insert(key).second) positions.push_back(position);
    }
    return positions;
  }

  const GroupRequest& request_;
  const Cluster* cluster_ = nullptr;
  std::vector<std::vector<size_t>> left_;  // For each choice of a play, the options yet to be tried.
  size_t asked_ = 0;
  int64_t effort_ = 0;
};

IdleFate PlayAlone(Core core, GroupId id, TieWalker& walker) {
  Listener nobody;
  const Context context{core, walker, nobody};
  walker.Begin(core.cluster);
  Submit(context, {}, call::CreateGroup{id});
  if (core.groups[id].state == GroupState::kCreated) return IdleFate::kPlacedAtOnce;
  for (int retry = 0; retry < kMostIdleRetries && EnabledCount(core) > 0; ++retry) Apply(context, 0);
  return core.groups[id].state == GroupState::kCreated || EnabledCount(core) > 0 ? IdleFate::kOpen
                                                                                 : IdleFate::kNeverPlaced;
}

}  // namespace

IdleFate IdleCluster::FateOf(const GroupPlan& group) {
  const auto [entry, is_new] = fates_.try_emplace(&group.request, IdleFate::kOpen);
  if (is_new) entry->second = TryEveryTie(group);
  return entry->second;
}

IdleFate IdleCluster::TryEveryTie(const GroupPlan& group) const {
  const Program& program = outline_.program();
  if (!outline_.Spend(program.size())) return IdleFate::kOpen;
  Core idle(program);
  for (NodeId node{0}; node < program.initial_nodes; ++node) idle.cluster.SetState(node, NodeState::kAlive);
  if (ExceedsAllFreeRoom(idle, group.id)) return IdleFate::kNeverPlaced;
  TieWalker walker(group.request);
  const IdleFate first = PlayAlone(idle, group.id, walker);
  bool is_same = first != IdleFate::kOpen;
  while (is_same && !walker.IsSpent() && walker.Next()) {
    walker.Spend(program.size());
    is_same = PlayAlone(idle, group.id, walker) == first;
  }
  return outline_.Spend(walker.effort()) && is_same && !walker.IsSpent() ? first : IdleFate::kOpen;
}

}  // namespace pgsim::sim
