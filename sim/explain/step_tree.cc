#include "sim/explain/step_tree.h"

#include <algorithm>

namespace pgsim::sim {
namespace {

bool ExtendChain(const std::vector<Step>& steps, const Step* wanted, std::vector<const Step*>& chain) {
  for (const Step& step : steps) {
    chain.push_back(&step);
    const std::vector<Step>* nested = NestedSteps(step);
    if (&step == wanted || (nested != nullptr && ExtendChain(*nested, wanted, chain))) return true;
    chain.pop_back();
  }
  return false;
}

}  // namespace

std::vector<const Step*> ChainTo(const Scenario& scenario, const Step* step) {
  std::vector<const Step*> chain;
  ExtendChain(scenario.steps, step, chain);
  return chain;
}

const Step* FrameworkThatMade(const Scenario& scenario, const Step* step) {
  for (const Step* outer : ChainTo(scenario, step)) {
    if (std::holds_alternative<FrameworkStep>(outer->action)) return outer;
  }
  return nullptr;
}

std::vector<Step>& ListWith(Scenario& scenario, const Step* step) {
  std::vector<Step>* list = &scenario.steps;
  for (const Step* outer : ChainTo(scenario, step)) {
    if (outer != step) list = NestedSteps((*list)[outer - list->data()]);
  }
  return *list;
}

std::string NameOfStep(const Step& step) {
  if (const auto* group = std::get_if<GroupStep>(&step.action)) return group->name;
  if (const auto* work = std::get_if<WorkStep>(&step.action)) return work->name;
  const auto* framework = std::get_if<FrameworkStep>(&step.action);
  return framework != nullptr ? framework->name : "";
}

}  // namespace pgsim::sim
