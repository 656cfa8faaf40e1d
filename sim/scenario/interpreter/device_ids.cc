#include "sim/scenario/interpreter/device_ids.h"

#include <algorithm>

namespace pgsim::sim {

Environment EnvironmentOfNode(const World& world, NodeId node) {
  const NodeSpec& spec = *world.program->node_specs[node];
  Environment environment = spec.environment;
  if (spec.host_job) {
    const Tenancy tenancy = world.program->TenancyOf(node);
    environment.merge(EnvironmentOfJob(world.hosts[tenancy.host].jobs[tenancy.job], *spec.vendor));
  }
  return environment;
}

Environment EnvironmentOfJob(const HostJob& job, const Vendor& vendor) {
  Environment environment;
  DeviceIds ids;
  for (const int32_t gpu : job.taken) ids.push_back(std::to_string(gpu));
  if (job.WasGranted() && job.sets_variable) WriteList(vendor, ids, environment);
  return environment;
}

DeviceIds IdsOnNode(const World& world, NodeId node, ResourceId resource, std::span<const int> indexes) {
  if (indexes.empty()) return {};
  const Vendor& manager =
      *ManagerOf(world.program->node_specs[node]->vendor, world.program->topology.resources.name(resource));
  const std::optional<DeviceIds> listed = ListedIds(manager, EnvironmentOfNode(world, node));
  DeviceIds ids;
  for (const int index : indexes) {
    std::string id = listed ? (*listed)[index] : std::to_string(index);
    if (!listed || std::find(ids.begin(), ids.end(), id) == ids.end()) ids.push_back(std::move(id));
  }
  return ids;
}

DeviceIds DeviceIdsOf(const World& world, const Work& work, ResourceId resource) {
  return IdsOnNode(world, work.node, resource, DeviceIndexesOf(work, resource));
}

}  // namespace pgsim::sim
