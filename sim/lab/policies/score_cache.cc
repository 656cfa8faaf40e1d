#include "sim/lab/policies/score_cache.h"

#include <algorithm>

#include "sim/base/hash.h"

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
  double best = kNoRoom;
  for (const double score : scores) best = std::max(best, score);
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
  if (last_change_[node] != kNeverChanged) {
    changes_[last_change_[node]].node = kNone;
    ++outdated_changes_;
  }
  last_change_[node] = changes_.size();
  changes_.push_back({node, change_count_++});
  if (outdated_changes_ * 8 > changes_.size()) Compact();
}

void ScoreCache::Compact() {
  std::erase_if(changes_, [](const Change& change) { return change.node == kNone; });
  for (size_t position = 0; position < changes_.size(); ++position)
    last_change_[changes_[position].node] = position;
  outdated_changes_ = 0;
}

size_t ScoreCache::ShapeHash::operator()(const BundleShape& shape) const {
  uint64_t hash = shape.filter;
  for (const Need& need : shape.demand) hash = Scramble(hash + need.amount) + need.resource;
  return Scramble(hash);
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

void ScoreCache::MeetNodes(const Situation& situation) {
  const NodeId count = situation.cluster.node_count();
  nodes_.resize(count);
  last_change_.resize(count, kNeverChanged);
  absl::flat_hash_map<NodeSketch, NodeId> first_in_state;
  for (NodeId node{0}; node < count; ++node) {
    const bool is_usable = situation.cluster.IsUsable(node);
    first_alike_.push_back(
        is_usable ? first_in_state.try_emplace(NodeSketch(situation, node), node).first->second : node);
  }
}

void ScoreCache::Start(const Scorer& scorer, const Situation& situation, const BundleShape& shape,
                       ScoreColumn& column) {
  column.blocks.resize(nodes_.size() / ScoreColumn::kBlockSize + 1);
  column.scores.assign(column.blocks.size() * ScoreColumn::kBlockSize, kNoRoom);
  // Nodes that started alike and never changed are scored once.
  std::vector<NodeId> scored(nodes_.size(), kNone);
  for (NodeId node{0}; node < std::ssize(nodes_); ++node) {
    const NodeId alike =
        last_change_[node] == kNeverChanged ? std::exchange(scored[first_alike_[node]], node) : kNone;
    column.scores[node] = alike != kNone ? column.scores[alike] : ScoreOf(scorer, situation, shape, node);
  }
  for (size_t block = 0; block < column.blocks.size(); ++block) Summarise(column, block);
}

BestNodes ScoreCache::Find(const Scorer& scorer, const Situation& situation, const BundleShape& shape) {
  if (nodes_.empty()) MeetNodes(situation);
  if (columns_.size() * (nodes_.size() + ScoreColumn::kBlockSize) > kMostCachedScores) columns_.clear();
  ScoreColumn& column = columns_[shape];
  if (column.scores.empty()) {
    Start(scorer, situation, shape, column);
  } else {
    auto unseen = changes_.end();
    // The column of a rare shape has left the processor's cache, and waiting for it would be most of the
    // cost.
    for (; unseen != changes_.begin() && unseen[-1].number >= column.changes_seen; --unseen)
      __builtin_prefetch(&column.scores[std::max(unseen[-1].node, kHead)]);
    for (const Change& change : std::span(unseen, changes_.end())) {
      if (change.node != kNone && situation.cluster.topology().Admits(shape.filter, change.node))
        SetScore(column, change.node, ScoreOf(scorer, situation, shape, change.node));
    }
  }
  column.changes_seen = change_count_;
  return BestNodes(column);
}

}  // namespace pgsim::sim
