// Hosts, and the jobs that other systems start on them.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/input/scenarios/read_step.h"
#include "sim/scenario/hosts/allocator.h"

namespace pgsim::sim {
namespace {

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

HostSpec ReadHost(const Fields& fields) {
  HostSpec host{.name = fields.Name(),
                .is_watched = fields.Get("invariants").Flag(),
                .location = fields.input().location()};
  HostSetup& setup = host.setup;
  setup.gpus = fields.Get("gpus").Integer(0, kMaxHostGpus);
  for (const Allocator* allocator : Allocators()) {
    if (fields.TextIfSet("allocator") == allocator->name()) setup.allocator = allocator;
  }
  setup.is_corrected = fields.Get("corrected").Flag();
  setup.shuffles = fields.Get("shuffle").Flag();
  setup.has_nvidia_smi = fields.Get("nvidia_smi").Flag();
  if (const auto owners = fields["owners"]) ReadFormerOwners(*owners, host);
  if (const auto locks = fields["unwritable_locks"]) {
    if (setup.gpus == 0) locks->Fail("the host has no GPU");
    for (const Input& gpu : locks->Items()) setup.unwritable_locks.push_back(gpu.Integer(0, setup.gpus - 1));
  }
  if ((setup.is_corrected || !host.owners.empty()) &&
      (setup.allocator == nullptr || !setup.allocator->keeps_owners()))
    fields.Get(setup.is_corrected ? "corrected" : "owners")
        .Fail("this is for the allocators grid_engine and flink_coordinated");
  for (const char* key : {"shuffle", "nvidia_smi", "unwritable_locks"}) {
    if (const auto field = fields[key];
        field && (setup.allocator == nullptr || !setup.allocator->is_prolog()))
      field->Fail("this is for the allocator grid_engine");
  }
  return host;
}

}  // namespace

std::vector<HostSpec> ReadHosts(const Input& input, const FieldTable& table) {
  const std::vector<Input> items = input.Items();
  if (std::ssize(items) > kMaxHosts) input.Fail(absl::StrCat("more than the limit of ", kMaxHosts, " hosts"));
  std::vector<HostSpec> hosts;
  for (const Input& item : items) {
    if (input.ok()) hosts.push_back(ReadHost(Fields(item, table)));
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

StepBody ReadHostJob(const Fields& fields, const ReadOptions& /*options*/) {
  StartHostJobStep step{.tenant = {.name = fields.Name(),
                                   .gpus = fields.Get("gpus").Integer(INT32_MIN, INT32_MAX),
                                   .has_environment_file = fields.Get("environment_file").Flag()},
                        .host = ReadRef(fields.Get("host"))};
  if (const auto id = fields["id"]) {
    step.tenant.id = id->Text();
    if (step.tenant.id->empty()) id->Fail("an id cannot be empty");
  }
  if (const auto count = fields["count"]) step.count = count->Integer(0, kMaxHostJobs);
  return step;
}

}  // namespace pgsim::sim
