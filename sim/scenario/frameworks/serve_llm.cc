#include "sim/scenario/frameworks/serve_llm.h"

#include "sim/scenario/frameworks/amounts.h"

namespace pgsim::sim {
namespace {

void ReadLlmGroup(const Fields& settings, const Quantities& replica_shape, ServeLlm& llm) {
  for (const char* key : {"placement_group_bundles", "placement_group_strategy"}) {
    if (const auto field = settings[key]) field->Fail("with engine_kwargs, use placement_group_config");
  }
  GroupStep& group = llm.group;
  group.bundles = {{{{"GPU", 1}}, llm.workers()}};
  llm.group_reason = "tensor_parallel_size x pipeline_parallel_size bundles";
  if (const auto given = settings["placement_group_config"]) {
    const Fields config(*given, settings.TableOf("llm_group"));
    group.strategy = config.Get("strategy").Text();
    group.bundles.clear();
    ReadBundles(config.Get("bundles"), group);
    llm.group_reason = "placement_group_config";
  }
  llm.group_reason += "; the first also holds ray_actor_options";
  std::erase_if(group.bundles, [](const BundleSpec& bundle) { return bundle.count == 0; });
  if (group.bundles.empty()) return;
  const Quantities accelerator = AcceleratorShare(settings["accelerator_type"]);
  for (BundleSpec& bundle : group.bundles) bundle.resources.insert(accelerator.begin(), accelerator.end());
  --group.bundles.front().count;
  group.bundles.insert(group.bundles.begin(), {Sum(group.bundles.front().resources, replica_shape)});
}

}  // namespace

FieldTable ServeLlmFields() {
  using enum Form;
  const FieldTable llm_group = {
      {"bundles", kBundles, "The replica's own request is added to the first.", kRequired},
      {"strategy", StrategyType(), "Of each replica's group.", "PACK"}};
  return {
      {"engine_kwargs", Record("engine", ParallelismFields()), "Makes it Serve LLM."},
      {"accelerator_type", kText, "Serve LLM: adds 0.001 of `accelerator_type:<type>` to each bundle."},
      {"placement_group_config", Record("llm_group", llm_group), "Serve LLM: in place of GPU 1 a worker."}};
}

std::optional<ServeLlm> ReadServeLlm(const Fields& settings, const Quantities& replica_shape) {
  const std::optional<Input> engine = settings["engine_kwargs"];
  if (!engine) {
    for (const char* key : {"accelerator_type", "placement_group_config"}) {
      if (const auto field = settings[key]) field->Fail("only Serve LLM takes this; give engine_kwargs too");
    }
    return std::nullopt;
  }
  RefuseUnmodelled(*engine, UnmodelledVllmSettings());
  ServeLlm llm{.parallelism = ReadParallelism(Fields(*engine, settings.TableOf("engine")))};
  if (llm.parallelism.data > 1) engine->Fail("pgsim does not model data_parallel_size here");
  ReadLlmGroup(settings, replica_shape, llm);
  return llm;
}

std::optional<Rejection> AddLlmEngine(const Recipe& recipe, const ServeLlm& llm, const std::string& part,
                                      bool is_main, std::vector<Step>& steps) {
  const VllmExecutor executor{.parallelism = llm.parallelism, .is_older = true};
  return AddVllmWorkers(recipe, executor, {part + ".", recipe.RefTo(part + ".pg"), is_main},
                        llm.group.bundles, steps);
}

}  // namespace pgsim::sim
