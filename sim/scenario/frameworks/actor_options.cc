#include "sim/scenario/frameworks/actor_options.h"

#include <utility>

#include "sim/base/limits.h"

namespace pgsim::sim {

FieldTable RequestFields() {
  return {{"num_cpus", Form::kAmount, "CPUs, with Ray's default."},
          {"num_gpus", Form::kAmount, "GPUs, or a fraction of one."},
          {"memory", Form::kAmount, "Bytes, or an amount with a unit."},
          {"resources", MapOf(Form::kAmount), "Custom resources."},
          {"accelerator_type", Form::kText, "A model, such as `A100`."}};
}

void ReadRequest(const Fields& options, WorkStep& work) {
  work.num_cpus = options.QuantityIfSet("num_cpus");
  work.num_gpus = options.QuantityIfSet("num_gpus");
  work.memory = options.QuantityIfSet("memory");
  if (const auto resources = options["resources"]) work.resources = resources->Quantities();
  if (const auto type = options["accelerator_type"]) work.accelerator_type = type->Text();
}

FieldTable SelectorFields() {
  const FieldTable fallback = {{"label_selector", MapOf(Form::kText), "The selector to try.", kRequired}};
  return {{"label_selector", MapOf(Form::kText),
           "Labels that its node must have: `v`, `!v`, `in(a,b)`, `!in(a,b)`."},
          {"fallback_strategy", Many(Record("fallback", fallback)),
           R"(Selectors to try in turn: `[{"label_selector": {...}}, ...]`.)"}};
}

void ReadSelector(const Fields& options, WorkStep& work) {
  if (const auto selector = options["label_selector"]) work.selector = selector->Texts();
  if (const auto fallbacks = options["fallback_strategy"]) {
    for (const Input& fallback : fallbacks->Items())
      work.fallbacks.push_back(Fields(fallback, options.TableOf("fallback")).Get("label_selector").Texts());
  }
}

Field ChildrenField() {
  const FieldTable count = {{"count", Form::kPositive, "How many actors.", "1"}};
  return {"children", Record("children", RequestFields() + count),
          "pgsim's own: actors that each one starts."};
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
  RefuseUnmodelled(*given, {"label_selector", "fallback_strategy", "runtime_env", "object_store_memory"});
  WorkStep children{{.kind = WorkKind::kActor}};
  ReadRequest(Fields(*given, recipe.settings().TableOf("children")), children);
  children.name = recipe.NameOf(part);
  children.count = ChildrenOfEach(recipe);
  recipe.AddAndWait(parent.steps, std::move(children),
                    parent.group ? "children, captured into any bundle of their parent's group" : "children");
}

}  // namespace pgsim::sim
