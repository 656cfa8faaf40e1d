#include "sim/check/judge/devices.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/scenario/interpreter/device_ids.h"

namespace pgsim::sim {
namespace {

std::vector<int> IndexesOf(const World& world, const Subject& subject, const Need& total) {
  if (subject.kind == SubjectKind::kBundle)
    return DeviceIndexesOf(world.groups[world.LatestOf(subject.group())].bundles[subject.index],
                           total.resource);
  if (subject.kind != SubjectKind::kNode)
    return DeviceIndexesOf(world.work[WorkOf(world, subject)], total.resource);
  std::vector<int> all(world.cluster.IsUp(subject.node()) ? total.amount / kUnit : 0);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

// The prefix, and the ids after it in any order.
std::pair<std::string, std::set<std::string>> AsSet(const std::string& list) {
  const size_t start = list.find(':') + 1;
  return {list.substr(0, start), absl::StrSplit(list.substr(start), ',')};
}

std::string SharedList(const World& world, const std::vector<WorkId>& workers, const Sharing& sharing) {
  const ResourceId resource = world.program->topology.resources.Find(sharing.resource);
  std::set<std::string> as_text;
  for (const WorkId worker : workers) {
    for (std::string& id : DeviceIdsOf(world, world.work[worker], resource)) as_text.insert(std::move(id));
  }
  DeviceIds ids(as_text.begin(), as_text.end());
  if (!sharing.sorts_as_text) std::sort(ids.begin(), ids.end(), PrecedesAsNumber);
  return absl::StrJoin(ids, ",");
}

}  // namespace

std::vector<Device> DevicesOf(const World& world, const Subject& subject, bool gpus_only) {
  std::vector<Device> devices;
  const Topology& topology = world.program->topology;
  if (subject.kind == SubjectKind::kHostJob) {
    const HostJob& job = HostJobOf(world, subject);
    for (const int32_t gpu : job.taken) {
      if (job.state == HostJobState::kRunning) devices.push_back({subject.owner, kGpu, std::to_string(gpu)});
    }
  } else if (const NodeId node = NodeOf(world, subject); node != kNone) {
    for (const Need& total : topology.TypeOf(node).totals()) {
      if (gpus_only ? total.resource != kGpu : !topology.resources.is_device(total.resource)) continue;
      for (const std::string& id : IdsOnNode(world, node, total.resource, IndexesOf(world, subject, total)))
        devices.push_back({world.program->MachineOf(node), total.resource, PlainId(id)});
    }
  }
  std::sort(devices.begin(), devices.end());
  devices.erase(std::unique(devices.begin(), devices.end()), devices.end());
  return devices;
}

std::string DeviceList(const World& world, const std::vector<Device>& devices) {
  std::map<ResourceId, DeviceIds> by_resource;
  for (const Device& device : devices) by_resource[device.resource].push_back(device.id);
  std::vector<std::string> parts;
  for (auto& [resource, ids] : by_resource) {
    std::sort(ids.begin(), ids.end(), PrecedesAsNumber);
    parts.push_back(world.program->topology.resources.name(resource) + " " + absl::StrJoin(ids, ","));
  }
  return parts.empty() ? "no device" : ListOf(parts);
}

std::string GpusText(const std::vector<int>& ids) {
  return ids.empty() ? "no GPU" : "GPU " + absl::StrJoin(ids, ",");
}

std::string SharedMachineName(const World& world, NodeId node) {
  const Program& program = *world.program;
  if (const HostId host = program.TenancyOf(node).host; host != kNone) return program.hosts[host].spec->name;
  const std::vector<NodeId>& mates = program.machine_mates;
  return !mates.empty() && std::count(mates.begin(), mates.end(), mates[node]) > 1
             ? program.topology.nodes[node].ip
             : "";
}

bool HasPlainDevices(const World& world, NodeId node) {
  const NodeSpec& spec = *world.program->node_specs[node];
  return spec.vendor == DefaultVendor() && spec.environment.empty() && !spec.host_job;
}

std::optional<std::string> ProcessEnvironment::Find(const std::string& variable) const {
  const auto found = variables.find(variable);
  return found == variables.end() ? std::nullopt : std::optional(found->second);
}

bool ProcessEnvironment::Has(const std::string& variable, const std::optional<std::string>& value) const {
  const std::optional<std::string> actual = Find(variable);
  return actual && value && unordered.contains(variable) ? AsSet(*actual) == AsSet(*value) : actual == value;
}

Environments::Environments(const World& world) : world_(world) {
  for (int32_t ranking = 0; ranking < std::ssize(world.rankings); ++ranking) {
    const std::vector<Sharing>& variables = world.program->rankings[ranking].spec->sharing;
    if (variables.empty()) continue;
    std::map<NodeId, std::vector<WorkId>> workers_on;
    for (const Rank& rank : world.rankings[ranking]) {
      workers_on[world.work[rank.work].node].push_back(rank.work);
      ranking_of_[rank.work] = ranking;
    }
    for (const auto& [node, workers] : workers_on) {
      Environment& shared = shared_[{ranking, node}];
      for (const Sharing& sharing : variables) shared[sharing.variable] = SharedList(world, workers, sharing);
    }
  }
}

ProcessEnvironment Environments::WrittenBy(std::span<const Vendor* const> managers, WorkId id) const {
  const Program& program = *world_.program;
  const Work& work = world_.work[id];
  ProcessEnvironment process{EnvironmentOfNode(world_, work.node)};
  // A driver is no worker: Ray leaves its variables alone.
  if (program.PlanOf(id).kind == WorkKind::kJob) return process;
  for (const Vendor* manager : managers) {
    const ResourceId resource = program.topology.resources.Find(manager->resource);
    const Amount total = resource == kNone ? 0 : world_.cluster.Total(work.node, resource);
    if (AssignDevices(*manager, DeviceIdsOf(world_, work, resource), total / kUnit, program.release(),
                      process.variables))
      process.unordered.insert(VariableIn(*manager, process.variables));
  }
  if (const auto ranking = ranking_of_.find(id); ranking != ranking_of_.end()) {
    for (const auto& [variable, list] : shared_.at({ranking->second, work.node})) {
      process.variables[variable] = list;
      process.unordered.erase(variable);
    }
  }
  return process;
}

ProcessEnvironment Environments::Of(WorkId work) const {
  return WrittenBy(
      ManagersOn(*world_.program->node_specs[world_.work[work].node]->vendor, world_.program->release()),
      work);
}

ProcessEnvironment Environments::Of(const Subject& subject) const {
  if (subject.kind == SubjectKind::kHostJob) return {EnvironmentOfJob(HostJobOf(world_, subject))};
  return Of(WorkOf(world_, subject));
}

VisibleList Environments::VisibleTo(WorkId work) const {
  const Vendor* vendor = world_.program->node_specs[world_.work[work].node]->vendor;
  const ProcessEnvironment process = WrittenBy({&vendor, 1}, work);
  const char* variable = VariableIn(*vendor, process.variables);
  return {variable, process.Find(variable), ListedIds(*vendor, process.variables)};
}

const Sharing* Environments::SharingOf(WorkId work, const std::string& variable) const {
  const auto ranking = ranking_of_.find(work);
  if (ranking == ranking_of_.end()) return nullptr;
  for (const Sharing& sharing : world_.program->rankings[ranking->second].spec->sharing) {
    if (sharing.variable == variable) return &sharing;
  }
  return nullptr;
}

std::optional<std::string> Environments::OpenedByLocalRank(const Subject& subject) const {
  const Rank& rank = world_.rankings[subject.owner][subject.index];
  const std::optional<DeviceIds> ids = VisibleTo(rank.work).ids;
  if (!ids) return std::to_string(rank.local_rank);
  return rank.local_rank < std::ssize(*ids) ? std::optional(PlainId((*ids)[rank.local_rank])) : std::nullopt;
}

}  // namespace pgsim::sim
