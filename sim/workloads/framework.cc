#include "sim/workloads/framework.h"

#include <utility>

namespace pgsim::sim {

Recipe::Recipe(const Fields& settings, const Bugs& bugs)
    : settings_(settings), bugs_(bugs), name_(settings.Name()), place_(settings.input().place()) {}

Step Recipe::Make(decltype(Step::action) action, std::string reason) const {
  return {.action = std::move(action), .place = place_, .description = std::move(reason), .generated = true};
}

WorkStep Recipe::Actor(const std::string& part, const Quantities& shape, const std::string& group) const {
  WorkStep actor{.kind = WorkKind::kActor, .name = NameOf(part), .num_cpus = 0};
  if (!group.empty()) actor.group = RefTo(group);
  for (const auto& [resource, quantity] : shape) {
    if (resource == "CPU") {
      actor.num_cpus = quantity;
    } else if (resource == "GPU") {
      actor.num_gpus = quantity;
    } else if (resource == "memory") {
      actor.memory = quantity;
    } else {
      actor.resources[resource] = quantity;
    }
  }
  return actor;
}

void Recipe::AddInvariant(std::vector<Step>& steps, ClaimKind kind, const std::vector<std::string>& parts,
                          const std::string& reason, int number) const {
  if (!settings_.FlagOr("invariants", true)) return;
  ClaimSpec claim{.kind = kind, .place = place_, .number = number};
  for (const std::string& part : parts) claim.subjects.push_back(RefTo(part));
  steps.push_back(Make(ExpectStep{{std::move(claim)}, true}, reason));
}

std::optional<double> Recipe::duration() const {
  const std::optional<Input> field = settings_["duration"];
  return field ? std::optional(field->Seconds()) : std::nullopt;
}

std::vector<std::string> CommonSettings() { return {"name", "duration", "invariants"}; }

std::vector<Framework> Frameworks() { return {TrainFramework()}; }

}  // namespace pgsim::sim
