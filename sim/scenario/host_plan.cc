#include "sim/scenario/host_plan.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/scenario/hosts/allocator.h"

namespace pgsim::sim {
namespace {

absl::Status CheckJobSuitsHost(const StartHostJobStep& spec, const HostSpec& host,
                               const SourceLocation& location) {
  const Allocator* allocator = host.setup.allocator;
  if (allocator == nullptr)
    return spec.host.location.Error(Quoted(host.name) + " has no allocator to start a job");
  if (allocator->is_prolog() && spec.tenant.gpus < 0)
    return location.Error("a Grid Engine job cannot ask for a negative amount");
  if (!allocator->is_prolog() && !spec.tenant.has_environment_file)
    return location.Error("environment_file is for a job on a grid_engine host");
  return absl::OkStatus();
}

absl::Status CheckNodeSuitsHost(const Program& program, NodeId node, const HostSpec& host) {
  const NodeSpec& spec = *program.node_specs[node];
  const Amount total =
      program.topology.TypeOf(node).Total(program.topology.resources.Find(spec.vendor->resource));
  const std::string has =
      absl::StrCat("its host ", Quoted(host.name), " has ", CountOf(host.setup.gpus, "device"));
  if (total > host.setup.gpus * kUnit)
    return spec.location.Error(absl::StrCat("this node has ", total / kUnit, ", but ", has));
  for (const std::string& id : ListedIds(*spec.vendor, spec.environment).value_or(DeviceIds())) {
    if (IndexOf(id) >= host.setup.gpus)
      return spec.location.Error(absl::StrCat("this node lists the device ", id, ", but ", has));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status HostPlanner::DeclareHosts() {
  for (const HostSpec& spec : program_.scenario->hosts) {
    if (!by_name_.try_emplace(spec.name, by_name_.size()).second)
      return spec.location.Error("there is already a host named " + Quoted(spec.name));
    HostPlan& host = program_.hosts.emplace_back(HostPlan{&spec});
    for (const FormerOwner& owner : spec.owners) {
      host.first_copy.push_back(static_cast<HostJobId>(host.tenants.size()));
      host.owners.push_back({owner.gpu, host.first_copy.back()});
      host.tenants.push_back({owner.id.empty() ? "nobody" : owner.id, owner.id});
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<HostId> HostPlanner::Resolve(const Ref& host) const {
  if (const auto found = by_name_.find(host.text); found != by_name_.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [name, id] : by_name_) names.push_back(name);
  return host.location.Error(
      absl::StrCat("\"hosts\" has none named ", Quoted(host.text), DidYouMean(host.text, names)));
}

absl::StatusOr<SubjectRange> HostPlanner::AddJobs(const StartHostJobStep& spec, const std::string& name,
                                                  const SourceLocation& location) {
  PGSIM_ASSIGN_OR_RETURN(const HostId id, Resolve(spec.host));
  HostPlan& host = program_.hosts[id];
  PGSIM_RETURN_IF_ERROR(CheckJobSuitsHost(spec, *host.spec, location));
  const SubjectRange jobs{{SubjectKind::kHostJob, id, static_cast<HostJobId>(host.tenants.size())},
                          spec.count.value_or(1)};
  if (jobs.first.index + jobs.count > kMaxHostJobs)
    return location.Error(absl::StrCat("more than the limit of ", kMaxHostJobs, " jobs on a host"));
  for (int copy = 0; copy < jobs.count; ++copy) {
    host.tenants.emplace_back(spec.tenant).name = spec.count ? absl::StrCat(name, "[", copy, "]") : name;
    host.first_copy.emplace_back(jobs.first.index);
  }
  return jobs;
}

absl::StatusOr<int> HostPlanner::PutInJob(NodeId node, const NodeSpec& spec, const Selection& job) {
  const Ref ref = spec.host_job.value_or(Ref());
  if (job.size() != 1 || job[0].count != 1 || job[0].first.kind != SubjectKind::kHostJob)
    return ref.location.Error(Quoted(ref.text) + " does not name one host job");
  const Subject& subject = job[0].first;
  const HostSetup& setup = program_.hosts[subject.owner].spec->setup;
  program_.tenancies[node] = {subject.host(), HostJobId(subject.index)};
  // The job then has no list, so the node finds every GPU.
  if (!setup.has_nvidia_smi) return setup.gpus;
  const int asked = program_.hosts[subject.owner].tenants[subject.index].gpus;
  if (asked < 0) return ref.location.Error("a node cannot start in a job that asks for a negative amount");
  if (QuantityIn(spec.resources, "GPU") > asked) {
    return spec.location.Error(absl::StrCat("Ray would not start: this node has GPU ",
                                            spec.resources.at("GPU"), ", but ", Quoted(ref.text),
                                            " is granted ", asked));
  }
  // A job that asks for more than the host has is never granted that many.
  return std::min(asked, setup.gpus);
}

absl::Status HostPlanner::PlaceNodes() {
  for (NodeId node{0}; node < program_.topology.node_count(); ++node) {
    const std::optional<Ref>& host = program_.node_specs[node]->host;
    if (!host) continue;
    PGSIM_ASSIGN_OR_RETURN(program_.tenancies[node].host, Resolve(*host));
  }
  for (const auto& [node, tenancy] : program_.tenancies) {
    HostPlan& host = program_.hosts[tenancy.host];
    PGSIM_RETURN_IF_ERROR(CheckNodeSuitsHost(program_, node, *host.spec));
    host.nodes.push_back(node);
    if (std::ssize(host.nodes) > kMaxHostJobs)
      return host.spec->location.Error(
          absl::StrCat("more than the limit of ", kMaxHostJobs, " nodes on a host"));
  }
  return absl::OkStatus();
}

absl::Status HostPlanner::FindMachineMates() {
  const std::vector<NodeInfo>& nodes = program_.topology.nodes;
  absl::flat_hash_map<absl::string_view, NodeId> first_at;
  std::vector<NodeId> mates;
  bool is_any_shared = false;
  for (NodeId node{0}; node < std::ssize(nodes); ++node) {
    const NodeId first =
        nodes[node].ip.empty() ? node : first_at.try_emplace(nodes[node].ip, node).first->second;
    mates.push_back(first);
    if (first == node) continue;
    is_any_shared = true;
    if (program_.TenancyOf(first).host != program_.TenancyOf(node).host) {
      return program_.node_specs[node]->location.Error(
          absl::StrCat(Quoted(nodes[node].name), " has the ip of ", Quoted(nodes[first].name),
                       ", so they must name the same host"));
    }
  }
  if (is_any_shared) program_.machine_mates = std::move(mates);
  return absl::OkStatus();
}

void HostPlanner::Watch(HostPlan& host, Selection subjects, const std::string& who) {
  if (Flatten(subjects).size() < 2) return;
  const SourceLocation& location = host.spec->location;
  const AssertionSpec assertion{.kind = AssertionKind::kDistinctDevices,
                                .location = location,
                                .subjects = {{"the " + who + " on " + host.spec->name, location}}};
  const Step& step = program_.watch_steps.emplace_back(
      Step{.action = ExpectStep{{assertion}, true},
           .location = location,
           .description = absl::StrCat("no two ", who, " on ", host.spec->name, " share a device"),
           .generated = true});
  host.watches.push_back(static_cast<int32_t>(program_.expectations.size()));
  program_.expectations.push_back(
      {static_cast<int32_t>(program_.expect_steps.size()),
       kNone,
       {{std::get<ExpectStep>(step.action).assertions.data(), std::move(subjects)}}});
  program_.expect_steps.push_back(&step);
}

absl::Status HostPlanner::Finish() {
  PGSIM_RETURN_IF_ERROR(PlaceNodes());
  PGSIM_RETURN_IF_ERROR(FindMachineMates());
  for (HostId id{0}; id < std::ssize(program_.hosts); ++id) {
    HostPlan& host = program_.hosts[id];
    if (!host.spec->is_watched) continue;
    const auto first_job = static_cast<HostJobId>(host.owners.size());
    const auto jobs = static_cast<int32_t>(host.tenants.size()) - first_job;
    // A node inside a job shares that job's GPUs by right.
    Selection tenants = {{{SubjectKind::kHostJob, id, first_job}, jobs}};
    Selection nodes;
    for (const NodeId node : host.nodes) {
      nodes.push_back({{SubjectKind::kNode, kNone, node}});
      if (program_.TenancyOf(node).job == kNone) tenants.push_back(nodes.back());
    }
    if (jobs > 0) Watch(host, tenants, tenants.size() > 1 ? "jobs or Ray nodes" : "jobs");
    Watch(host, std::move(nodes), "Ray nodes");
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
