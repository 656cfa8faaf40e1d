// The nodes that are feasible for one kind of work, kept in the order in which a policy would rank them.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "sim/ray/cluster/node_indexes.h"
#include "sim/ray/placement/ranked_set.h"

namespace pgsim::sim {

// Better ones come first.
struct Standing {
  // The last only bounds a search for the one before it.
  enum class Tier : uint8_t { kPreferred, kAvailable, kBusyPreferred, kBusy, kPastTheEnd };

  Tier tier = Tier::kPreferred;
  float score = 0;
  uint64_t order = 0;  // Differs from node to node.
  NodeId node = kNone;

  friend auto operator<=>(const Standing&, const Standing&) = default;
};

class NodeRanking final : public NodeIndex {
 public:
  // Without a standing, the node leaves the ranking.
  void Update(NodeId node, const std::optional<Standing>& standing);

  size_t size() const { return ranked_.size(); }
  const Standing& operator[](size_t position) const { return ranked_[position]; }
  // Null if the node is not ranked.
  const Standing* Find(NodeId node) const;
  size_t CountBelow(const Standing& standing) const { return ranked_.CountBelow(standing); }
  // How many nodes share the first one's tier. There must be a first.
  size_t CountOfBestTier() const;
  bool AnyAvailable() const { return size() > 0 && ranked_[0].tier <= Standing::Tier::kAvailable; }

 private:
  RankedSet<Standing> ranked_;
  absl::flat_hash_map<NodeId, Standing> standings_;
};

}  // namespace pgsim::sim
