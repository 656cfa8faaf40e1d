#include "sim/scenario/frameworks/vllm_site.h"

#include <algorithm>
#include <cmath>

#include "sim/base/words.h"
#include "sim/ray/core/call_checks.h"

namespace pgsim::sim {
namespace {

// The task or actor that takes a step, and the group that it runs in.
struct CallingProcess {
  const WorkStep* work = nullptr;
  const Ref* group = nullptr;
  bool captures = false;
};

CallingProcess ProcessOf(const WorkStep& work, const CallingProcess& parent) {
  if (work.kind == WorkKind::kJob) return {parent.work};
  if (work.group) return {&work, &*work.group, work.capture.value_or(parent.captures)};
  if (parent.captures && !work.no_group && !work.scheduling)
    return {&work, parent.group, work.capture.value_or(true)};
  return {&work};
}

std::optional<CallingProcess> FindCaller(const std::vector<Step>& steps, const SourceLocation& wanted,
                                         CallingProcess process) {
  for (const Step& step : steps) {
    if (std::holds_alternative<FrameworkStep>(step.action)) {
      if (step.location.file == wanted.file && step.location.path == wanted.path &&
          step.location.line == wanted.line)
        return process;
      continue;
    }
    const auto* work = std::get_if<WorkStep>(&step.action);
    if (const std::vector<Step>* nested = NestedSteps(step)) {
      if (auto found = FindCaller(*nested, wanted, work != nullptr ? ProcessOf(*work, process) : process))
        return found;
    }
    if (work != nullptr && work->is_entrypoint) process = {work};
  }
  return std::nullopt;
}

int DevicesIn(const Quantities& quantities, const std::string& device) {
  const auto found = quantities.find(device);
  return found == quantities.end() ? 0 : static_cast<int>(std::ceil(std::clamp(found->second, 0.0, 1e6)));
}

// vLLM's platform is that of the head, or else GPUs if any node has them.
void FindPlatform(const std::vector<const NodeSpec*>& nodes, VllmSite& site) {
  int best = 0;
  for (const NodeSpec* node : nodes) {
    for (const auto& [resource, amount] : node->resources) {
      const int preference = 1 + (node == nodes.front() ? 2 : 0) + (resource == "GPU" ? 1 : 0);
      if (amount <= 0 || DefaultVendorOf(resource) == nullptr || preference <= best) continue;
      best = preference;
      site.device = resource;
      site.is_cuda = ManagerOf(node->vendor, resource) == DefaultVendor();
    }
  }
  for (const NodeSpec* node : nodes)
    site.most_on_a_node = std::max(site.most_on_a_node, DevicesIn(node->resources, site.device));
}

std::optional<CallersGroup> FindCallersGroup(const Recipe& recipe, const Ref& name) {
  std::optional<CallersGroup> found;
  ForEachStep(recipe.draft()->steps, [&](const Step& step) {
    const auto* group = std::get_if<GroupStep>(&step.action);
    if (group != nullptr && group->name == name.text) found = {name, group->bundles};
  });
  if (!found) {
    recipe.settings().input().Fail("vLLM would use the group of its caller, and no step is named " +
                                   Quoted(name.text));
  }
  return found;
}

}  // namespace

VllmSite FindVllmSite(const Recipe& recipe) {
  VllmSite site;
  const Scenario* draft = recipe.draft();
  if (draft == nullptr || draft->nodes.empty()) return site;
  std::vector<const NodeSpec*> nodes;
  for (const NodeSpec& node : draft->nodes) nodes.push_back(&node);
  ForEachStep(draft->steps, [&](const Step& step) {
    if (const auto* added = std::get_if<AddNodeStep>(&step.action)) nodes.push_back(&added->node);
  });
  FindPlatform(nodes, site);

  const CallingProcess caller =
      FindCaller(draft->steps, recipe.settings().input().location(), {}).value_or(CallingProcess());
  if (caller.work == nullptr) {
    site.seen = site.on_own_node = DevicesIn(nodes.front()->resources, site.device);
  } else if (const int held = DevicesIn(RequestsOf(*caller.work).held, site.device);
             held > 0 || recipe.release().overrides_on_zero) {
    site.seen = held;
  }
  if (caller.group != nullptr) site.group = FindCallersGroup(recipe, *caller.group);
  return site;
}

}  // namespace pgsim::sim
