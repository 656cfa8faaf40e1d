#include "sim/scenario/session/growing_nodes.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/scenario/cluster_plan.h"

namespace pgsim::sim {

absl::Status GrowingNodes::DeclareFirst() {
  const Scenario& scenario = *program_.scenario;
  for (const NodeSpec& node : scenario.nodes) PGSIM_RETURN_IF_ERROR(table_.Declare(node));
  program_.initial_nodes = table_.size();
  if (program_.initial_nodes == 0)
    return scenario.location.Error("a cluster needs at least one node, its head");
  for (const NodeSpec& node : scenario.nodes) {
    if (scenario.autoscaling && node.max_count > node.count.value_or(0))
      PGSIM_RETURN_IF_ERROR(table_.DeclareSpares(node, spares_[&node] = 1));
  }
  Build();
  return absl::OkStatus();
}

absl::StatusOr<NodeId> GrowingNodes::Declare(NodeSpec spec) {
  PGSIM_RETURN_IF_ERROR(table_.Declare(added_.emplace_back(std::move(spec))));
  return table_.size() - 1;
}

absl::Status GrowingNodes::KeepSpares(const World& world, int64_t wanted) {
  for (size_t at = 0; at < program_.pools.size(); ++at) {
    const Pool& pool = program_.pools[at];
    int64_t unused = 0;
    int64_t in_use = 0;
    for (const NodeId node : pool.nodes) {
      const bool is_booting = world.scaled[node].is_booting;
      unused += world.cluster.state(node) == NodeState::kNotJoined && !is_booting ? 1 : 0;
      in_use += world.cluster.IsUp(node) || is_booting ? 1 : 0;
    }
    const int64_t useful = std::min(wanted + pool.type.min_count, pool.type.max_count - in_use);
    const auto more = static_cast<int>(useful + pool.nodes_per_replica - 1 - unused);
    if (useful <= 0 || more <= 0) continue;
    const NodeSpec* spec = program_.pool_specs[at];
    PGSIM_RETURN_IF_ERROR(table_.DeclareSpares(*spec, more, spares_[spec]));
    spares_[spec] += more;
  }
  return absl::OkStatus();
}

bool GrowingNodes::AreToldApart() {
  const Topology& topology = program_.topology;
  bool found = false;
  for (; seen_resources_ < topology.resources.size(); ++seen_resources_)
    found |= topology.resources.name(seen_resources_).starts_with("node:");
  for (; seen_filters_ < topology.filters.size(); ++seen_filters_)
    found |=
        std::ranges::count(topology.filters[seen_filters_].selector, kNodeIdLabel, &LabelConstraint::key) > 0;
  return found;
}

std::optional<Topology> GrowingNodes::Refresh() {
  const size_t filters = seen_filters_;
  if (!AreToldApart() && table_.size() == program_.topology.node_count()) {
    if (filters != seen_filters_) program_.topology.MatchFilters();
    return std::nullopt;
  }
  Topology before = program_.topology;
  Build();
  return before;
}

void GrowingNodes::Build() {
  table_.FillAddresses([&] {
    constexpr uint64_t kOctets = 254;
    const uint64_t subnets = 2 + table_.size() / 64;
    while (true) {
      const uint64_t subnet = draws_.Below(subnets);
      std::string address =
          absl::StrCat("10.", subnet / kOctets, ".", subnet % kOctets, ".", 1 + draws_.Below(kOctets));
      if (addresses_.insert(address).second) return address;
    }
  });
  Topology& topology = program_.topology;
  topology.types.clear();
  topology.nodes.clear();
  for (NodeFilter& filter : topology.filters) filter.admits.clear();
  program_.node_specs.clear();
  table_.BuildTopology(program_);
  program_.pools.clear();
  program_.pool_specs.clear();
  program_.pool_of.clear();
  ListPools(program_);
}

}  // namespace pgsim::sim
