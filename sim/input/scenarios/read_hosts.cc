// Hosts, and the jobs that other systems start on them.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/input/scenarios/read_step.h"
#include "sim/scenario/hosts/allocator.h"

namespace pgsim::sim {
namespace {

const Allocator* ReadAllocator(const Input& input) {
  std::vector<std::string> names;
  for (const Allocator* allocator : Allocators()) {
    if (input.Text() == allocator->name()) return allocator;
    names.emplace_back(allocator->name());
  }
  input.OneOf(names);
  return nullptr;
}

void ReadFormerOwners(const Input& input, HostSpec& host) {
  for (const auto& [key, owner] : input.Entries()) {
    const int gpu = IndexOf(key).value_or(kNone);
    if (key != std::to_string(gpu) || gpu == kNone || gpu >= host.setup.gpus)
      owner.Fail(absl::StrCat("the keys are indexes of the host's GPUs, below ", host.setup.gpus));
    host.owners.push_back({gpu, owner.Text()});
  }
  std::sort(host.owners.begin(), host.owners.end(),
            [](const FormerOwner& a, const FormerOwner& b) { return a.gpu < b.gpu; });
}

HostSpec ReadHost(const Input& input) {
  const Fields fields(input, {"name", "gpus", "allocator", "corrected", "owners", "shuffle", "nvidia_smi",
                              "unwritable_locks", "invariants"});
  HostSpec host{
      .name = fields.Name(), .is_watched = fields.FlagOr("invariants", true), .location = input.location()};
  HostSetup& setup = host.setup;
  setup.gpus = fields.Required("gpus").Integer(0, kMaxHostGpus);
  if (const auto allocator = fields["allocator"]) setup.allocator = ReadAllocator(*allocator);
  setup.is_corrected = fields.FlagOr("corrected", false);
  setup.shuffles = fields.FlagOr("shuffle", true);
  setup.has_nvidia_smi = fields.FlagOr("nvidia_smi", true);
  if (const auto owners = fields["owners"]) ReadFormerOwners(*owners, host);
  if (const auto locks = fields["unwritable_locks"]) {
    if (setup.gpus == 0) locks->Fail("the host has no GPU");
    for (const Input& gpu : locks->Items()) setup.unwritable_locks.push_back(gpu.Integer(0, setup.gpus - 1));
  }
  if ((setup.is_corrected || !host.owners.empty()) &&
      (setup.allocator == nullptr || !setup.allocator->keeps_owners()))
    fields.Required(setup.is_corrected ? "corrected" : "owners")
        .Fail("this is for the allocators grid_engine and flink_coordinated");
  for (const char* key : {"shuffle", "nvidia_smi", "unwritable_locks"}) {
    if (const auto field = fields[key];
        field && (setup.allocator == nullptr || !setup.allocator->is_prolog()))
      field->Fail("this is for the allocator grid_engine");
  }
  return host;
}

}  // namespace

std::vector<HostSpec> ReadHosts(const Input& input) {
  const std::vector<Input> items = input.Items();
  if (std::ssize(items) > kMaxHosts) input.Fail(absl::StrCat("more than the limit of ", kMaxHosts, " hosts"));
  std::vector<HostSpec> hosts;
  for (const Input& item : items) {
    if (input.ok()) hosts.push_back(ReadHost(item));
  }
  return hosts;
}

void DetectHostGpus(Scenario& scenario) {
  const auto detect = [&](NodeSpec& node) {
    if (!node.host || ListedIds(*node.vendor, node.environment)) return;
    for (const HostSpec& host : scenario.hosts) {
      if (host.name == node.host->text) node.resources.try_emplace(node.vendor->resource, host.setup.gpus);
    }
  };
  std::for_each(scenario.nodes.begin(), scenario.nodes.end(), detect);
  ForEachStep(scenario.steps, [&](Step& step) {
    if (auto* add = std::get_if<AddNodeStep>(&step.action)) detect(add->node);
  });
}

std::vector<std::string> HostJobFields() {
  return {"name", "host", "gpus", "id", "count", "environment_file"};
}

StartHostJobStep ReadHostJob(const Fields& fields) {
  StartHostJobStep step{.tenant = {.name = fields.Name(),
                                   .gpus = fields.Required("gpus").Integer(INT32_MIN, INT32_MAX),
                                   .has_environment_file = fields.FlagOr("environment_file", true)},
                        .host = ReadRef(fields.Required("host"))};
  if (const auto id = fields["id"]) {
    step.tenant.id = id->Text();
    if (step.tenant.id->empty()) id->Fail("an id cannot be empty");
  }
  if (const auto count = fields["count"]) step.count = count->Integer(0, kMaxHostJobs);
  return step;
}

}  // namespace pgsim::sim
