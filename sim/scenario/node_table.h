#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "sim/base/status.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

// Every node that a scenario declares, by name.
class NodeTable {
 public:
  absl::Status Declare(const NodeSpec& spec);
  // More copies, which have not joined, for the autoscaler to start. They follow the `earlier` spares.
  absl::Status DeclareSpares(const NodeSpec& spec, int count, int earlier = 0);
  // Gives each node without an address the one that `draw` returns.
  void FillAddresses(absl::FunctionRef<std::string()> draw);

  NodeId size() const { return static_cast<NodeId>(entries_.size()); }
  // An upper bound, over all the nodes.
  int64_t most_gpus() const { return most_gpus_; }
  // For a node that declares no GPU total.
  void DetectGpus(NodeId node, int gpus) { entries_[node].detected_gpus = gpus; }
  // One node, or all that a `count` made.
  absl::StatusOr<SubjectRange> Resolve(const Ref& ref) const;
  absl::StatusOr<NodeId> ResolveOne(const Ref& ref) const;

  // Spells each `node:<a>` as that node's address resource.
  absl::Status ResolveAddresses(Quantities& quantities, const SourceLocation& location) const;

  // Call it once the program has interned all that it asks for: automatic resources that nothing asks for
  // are left out, so that equal nodes stay equal.
  void BuildTopology(Program& program) const;

 private:
  struct Entry {
    std::string name;
    std::string ip;
    const NodeSpec* spec = nullptr;
    int detected_gpus = 0;
  };

  absl::Status AddCopies(const NodeSpec& spec, int first, int count);
  absl::Status Name(const std::string& name, NodeId first, int count, const SourceLocation& location);

  std::vector<Entry> entries_;
  absl::flat_hash_map<std::string, SubjectRange> by_name_;
  int64_t most_gpus_ = 0;
};

}  // namespace pgsim::sim
