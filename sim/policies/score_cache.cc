#include "sim/policies/score_cache.h"

#include <algorithm>

namespace pgsim::sim {
namespace {

// 128 MiB of scores. Beyond that the cache starts afresh.
constexpr size_t kMostCachedScores = size_t{1} << 24U;
constexpr size_t kNeverChanged = SIZE_MAX;

void Include(ScoreColumn::Best& best, double score, size_t count) {
  if (score > best.score) best = {score, 0};
  if (score == best.score) best.count += count;
}

void Summarise(ScoreColumn& column, size_t block) {
  const size_t first = block * ScoreColumn::kBlockSize;
  const std::span<const double> scores(&column.scores[first], ScoreColumn::kBlockSize);
  const double best = *std::max_element(scores.begin(), scores.end());
  column.blocks[block] = {best, static_cast<size_t>(std::count(scores.begin(), scores.end(), best))};
}

void SetScore(ScoreColumn& column, NodeId node, double score) {
  const double old = std::exchange(column.scores[node], score);
  if (old == score) return;
  const size_t block = node / ScoreColumn::kBlockSize;
  ScoreColumn::Best& best = column.blocks[block];
  if (old == best.score) --best.count;
  Include(best, score, 1);
  if (best.count == 0) Summarise(column, block);
}

}  // namespace

BestNodes::BestNodes(const ScoreColumn& column) : column_(column) {
  for (const ScoreColumn::Best& block : column.blocks) Include(best_, block.score, block.count);
  if (best_.score == kNoRoom) best_.count = 0;
}

NodeId BestNodes::operator[](size_t position) const {
  size_t block = 0;
  for (;; ++block) {
    if (column_.blocks[block].score != best_.score) continue;
    if (position < column_.blocks[block].count) break;
    position -= column_.blocks[block].count;
  }
  for (size_t node = block * ScoreColumn::kBlockSize;; ++node) {
    if (column_.scores[node] == best_.score && position-- == 0) return static_cast<NodeId>(node);
  }
}

void ScoreCache::NoteChange(NodeId node) {
  if (nodes_.empty()) return;
  nodes_[node].reset();
  if (last_change_[node] != kNeverChanged) changes_[last_change_[node]] = kNone;
  last_change_[node] = changes_.size();
  changes_.push_back(node);
}

double ScoreCache::ScoreOf(const Scorer& scorer, const Situation& situation, const BundleShape& shape,
                           NodeId node) {
  const Cluster& cluster = situation.cluster;
  if (!cluster.IsUsable(node) || !cluster.topology().Admits(shape.filter, node)) return kNoRoom;
  std::optional<KnownNode>& known = nodes_[node];
  if (!known) {
    const NodeSketch sketch(situation, node);
    known = {sketch, scorer.Loss(sketch)};
  }
  return BestScore(scorer, known->sketch, known->loss, shape.demand);
}

void ScoreCache::Start(const Scorer& scorer, const Situation& situation, const BundleShape& shape,
                       ScoreColumn& column) {
  const Cluster& cluster = situation.cluster;
  column.blocks.resize(cluster.node_count() / ScoreColumn::kBlockSize + 1);
  column.scores.assign(column.blocks.size() * ScoreColumn::kBlockSize, kNoRoom);
  // Most nodes are like the last of their type: idle.
  std::vector<NodeId> last_of_type(cluster.topology().types.size(), kNone);
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    if (!cluster.IsUsable(node)) continue;
    const NodeId last = std::exchange(last_of_type[cluster.topology().nodes[node].type], node);
    const bool is_alike =
        last != kNone && std::ranges::equal(cluster.Row(last), cluster.Row(node)) &&
        (situation.gpu_classes.empty() || situation.gpu_classes[last] == situation.gpu_classes[node]);
    column.scores[node] = is_alike ? column.scores[last] : ScoreOf(scorer, situation, shape, node);
  }
  for (size_t block = 0; block < column.blocks.size(); ++block) Summarise(column, block);
}

BestNodes ScoreCache::Find(const Scorer& scorer, const Situation& situation, const BundleShape& shape) {
  const auto node_count = static_cast<size_t>(situation.cluster.node_count());
  nodes_.resize(node_count);
  last_change_.resize(node_count, kNeverChanged);
  if (columns_.size() * (node_count + ScoreColumn::kBlockSize) > kMostCachedScores) columns_.clear();
  ScoreColumn& column = columns_[{shape.demand, shape.filter}];
  if (column.scores.empty()) {
    Start(scorer, situation, shape, column);
  } else {
    for (const NodeId node : std::span(changes_).subspan(column.changes_seen)) {
      if (node != kNone) SetScore(column, node, ScoreOf(scorer, situation, shape, node));
    }
  }
  column.changes_seen = changes_.size();
  return BestNodes(column);
}

}  // namespace pgsim::sim
