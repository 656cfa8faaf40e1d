// Proofs that no placement of a group exists, whatever the policy and however its ties go. Nothing weaker
// lets a retry be skipped, since Ray's greedy pass can succeed after room has been taken away.
#pragma once

#include <vector>

#include "sim/ray/cluster/bundles.h"
#include "sim/ray/cluster/cluster.h"
#include "sim/ray/placement/node_query.h"

namespace pgsim::sim {

// Counts, for each of many groups, the places that the nodes have for each of its shapes. A change to a node
// adjusts the counts, and costs no search.
class RoomWatch final : public NodeIndex {
 public:
  // The cluster's own, up to date.
  static RoomWatch& Of(const Cluster& cluster);

  explicit RoomWatch(const Cluster& cluster);

  // False only if the whole group cannot be placed now. The caller numbers its requests with small `slot`s;
  // one that is asked about again, at the same address, is answered from the counts.
  bool MightFit(const Cluster& cluster, size_t slot, const GroupRequest& request);
  // Stops counting for the slot.
  void Forget(size_t slot);

 private:
  struct Count {
    NodeQuery query;
    int64_t needed = 0;
    int64_t most_per_node = 0;
    int64_t places = 0;
  };
  struct Watched {
    const GroupRequest* request = nullptr;
    absl::InlinedVector<Count, 1> counts;
    Demand sum;  // Only where it says more than the counts.
  };

  static Watched Watch(const Cluster& cluster, const GroupRequest& request);
  void Update(const Cluster& cluster, NodeId node);

  std::vector<Watched> watched_;
  // Laid out as the cluster's rows: what each node could give when it was last counted.
  std::vector<Amount> counted_;
  std::vector<AmountSum> free_;  // For each resource.
};

}  // namespace pgsim::sim
