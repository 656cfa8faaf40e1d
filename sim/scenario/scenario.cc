#include "sim/scenario/scenario.h"

namespace pgsim::sim {
namespace {

template <typename AnyStep>
auto NestedStepsOf(AnyStep& step) -> decltype(&std::get<WorkStep>(step.action).steps) {
  if (auto* work = std::get_if<WorkStep>(&step.action)) return &work->steps;
  if (auto* concurrent = std::get_if<ConcurrentStep>(&step.action)) return &concurrent->steps;
  if (auto* framework = std::get_if<FrameworkStep>(&step.action)) return &framework->steps;
  return nullptr;
}

}  // namespace

WorkStep JobStep(std::string name, std::vector<Step> steps, std::optional<double> duration) {
  WorkStep job{{.kind = WorkKind::kJob, .name = std::move(name)}};
  job.steps = std::move(steps);
  job.duration = duration;
  return job;
}

const std::vector<Step>* NestedSteps(const Step& step) { return NestedStepsOf(step); }
std::vector<Step>* NestedSteps(Step& step) { return NestedStepsOf(step); }

}  // namespace pgsim::sim
