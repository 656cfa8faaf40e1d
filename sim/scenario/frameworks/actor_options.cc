#include "sim/scenario/frameworks/actor_options.h"

#include <utility>

#include "sim/base/limits.h"

namespace pgsim::sim {

WorkStep ReadActorOptions(const Input& input, const std::vector<std::string>& more_keys) {
  std::vector<std::string> keys = {"num_cpus", "num_gpus", "memory", "resources", "accelerator_type"};
  keys.insert(keys.end(), more_keys.begin(), more_keys.end());
  RefuseUnmodelled(input, {"label_selector", "fallback_strategy", "runtime_env", "object_store_memory"});
  const Fields options(input, keys);
  WorkStep actor{{.kind = WorkKind::kActor,
                  .num_cpus = options.QuantityIfSet("num_cpus"),
                  .num_gpus = options.QuantityIfSet("num_gpus"),
                  .memory = options.QuantityIfSet("memory")}};
  if (const auto custom = options["resources"]) actor.resources = custom->Quantities();
  if (const auto type = options["accelerator_type"]) actor.accelerator_type = type->Text();
  return actor;
}

int ChildrenOfEach(const Recipe& recipe) {
  const std::optional<Input> given = recipe.settings()["children"];
  if (!given) return 0;
  const std::optional<Input> count = given->Find("count");
  return count ? count->Integer(1, kMaxWork) : 1;
}

void AddChildren(const Recipe& recipe, const std::string& part, WorkStep& parent) {
  const std::optional<Input> given = recipe.settings()["children"];
  if (!given) return;
  WorkStep children = ReadActorOptions(*given, {"count"});
  children.name = recipe.NameOf(part);
  children.count = ChildrenOfEach(recipe);
  recipe.AddAndWait(parent.steps, std::move(children),
                    parent.group ? "children, captured into any bundle of their parent's group" : "children");
}

}  // namespace pgsim::sim
