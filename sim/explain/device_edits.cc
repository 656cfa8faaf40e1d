#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/explain/edits.h"
#include "sim/scenario/hosts/allocator.h"

namespace pgsim::sim {
namespace {

Edit CorrectAllocatorEdit(HostId id) {
  return {"allocator", 1, [id](Draft& draft, int) {
            HostSpec& host = draft.scenario().hosts[id];
            if (!host.setup.allocator->keeps_owners()) {
              host.setup.allocator = &CoordinatedFlinkDiscovery();
              draft.Record(host.location, "allocator", JsonText(host.setup.allocator->name()));
            }
            host.setup.is_corrected = true;
            draft.Record(host.location, "corrected", "true");
            draft.Say(absl::StrCat("use the corrected ", host.setup.allocator->name(), " allocator on ",
                                   host.name));
          }};
}

// Each of the machine's nodes gets the next devices.
Edit SeparateListsEdit(const Program& program, int32_t machine) {
  return {"visible-list", 1, [&program, machine](Draft& draft, int) {
            std::vector<std::string> parts;
            int next = 0;
            for (NodeId node{0}; node < program.initial_nodes; ++node) {
              NodeSpec& spec =
                  draft.scenario().nodes[program.node_specs[node] - program.scenario->nodes.data()];
              if (program.MachineOf(node) != machine || !spec.resources.contains(spec.vendor->resource))
                continue;
              DeviceIds ids;
              while (static_cast<double>(ids.size()) < spec.resources.at(spec.vendor->resource))
                ids.push_back(std::to_string(next++));
              WriteList(*spec.vendor, ids, spec.environment);
              const std::string variable = VariableIn(*spec.vendor, spec.environment);
              draft.Record(spec.location, "env." + variable, JsonText(spec.environment[variable]));
              parts.push_back(absl::StrCat(spec.name, " with ", variable, "=", spec.environment[variable]));
            }
            draft.Say("start " + ListOf(parts));
          }};
}

}  // namespace

void AddSharingEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  const Program& program = *world.program;
  const Subject& first = diagnosis.broken->breach.witnesses.front();
  const int32_t machine =
      first.kind == SubjectKind::kHostJob ? first.owner : program.MachineOf(NodeOf(world, first));
  if (diagnosis.rule == "overlapping-lists") {
    edits.push_back(SeparateListsEdit(program, machine));
  } else if (diagnosis.rule != "outside-allocator" && diagnosis.rule != "repeated-id") {
    edits.push_back(CorrectAllocatorEdit(HostId(machine)));
  }
}

}  // namespace pgsim::sim
