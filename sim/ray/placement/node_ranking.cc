#include "sim/ray/placement/node_ranking.h"

namespace pgsim::sim {

void NodeRanking::Update(NodeId node, const std::optional<Standing>& standing) {
  if (const auto old = standings_.find(node); old != standings_.end()) {
    if (old->second == standing) return;
    ranked_.Erase(old->second);
    standings_.erase(old);
  }
  if (!standing) return;
  ranked_.Insert(*standing);
  standings_.emplace(node, *standing);
}

const Standing* NodeRanking::Find(NodeId node) const {
  const auto found = standings_.find(node);
  return found == standings_.end() ? nullptr : &found->second;
}

size_t NodeRanking::CountOfBestTier() const {
  return CountBelow({static_cast<Standing::Tier>(static_cast<int>(ranked_[0].tier) + 1)});
}

}  // namespace pgsim::sim
