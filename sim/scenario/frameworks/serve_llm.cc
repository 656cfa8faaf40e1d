#include "sim/scenario/frameworks/serve_llm.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "sim/base/words.h"
#include "sim/scenario/frameworks/amounts.h"

namespace pgsim::sim {
namespace {

// Only Ray 2.54 and 2.61 were compared, so the nearer of the two decides.
bool IsOlderServeLlm(const Recipe& recipe) { return &recipe.release() != kNewestRelease; }

void RaiseInLlm(ServeLlm& llm, std::string cause) {
  if (!llm.rejection) llm.rejection = FrameworkError(std::move(cause));
}

constexpr int kFirstRayWithoutGpuTypes = 56;

// `VLLMEngineConfig.use_gpu` of Ray 2.54 takes any other type for a CPU.
bool IsOlderGpuType(const std::string& type) {
  const std::set<std::string> types = {"V100", "P100", "T4",   "P4",   "K80", "A10G",     "L4",
                                       "L40S", "A100", "H100", "H200", "H20", "A100-40G", "A100-80G"};
  return types.contains(type);
}

// The NVIDIA models of `ray.util.accelerators`, and the families of other makers.
bool IsKnownAcceleratorType(const std::string& type, bool is_older) {
  if (IsOlderGpuType(type) || type == "B200") return true;
  if (type == "B300" || type == "GB200" || type == "GB300" || type == "RTX-PRO-6000") return !is_older;
  return std::ranges::any_of(std::vector{"AMD-", "Intel-", "Ascend", "MXC", "aws-", "FURIOSA", "MOBILINT"},
                             [&](const char* family) { return absl::StartsWith(type, family); });
}

std::string ReadAcceleratorType(const Recipe& recipe, ServeLlm& llm) {
  const std::optional<Input> given = recipe.settings()["accelerator_type"];
  if (!given) return "";
  const std::string type = given->Text() == "A10" ? "A10G" : given->Text();
  if (type.starts_with("TPU")) given->Fail("pgsim does not model Serve LLM on TPUs");
  if (!IsKnownAcceleratorType(type, IsOlderServeLlm(recipe)))
    RaiseInLlm(llm, "Serve LLM does not know the accelerator_type " + Quoted(type));
  return type;
}

void ReadGivenBundles(const Recipe& recipe, const Input& given, ServeLlm& llm) {
  const Fields config(given, recipe.settings().TableOf("llm_group"));
  GroupStep& group = llm.group;
  const std::optional<Input> each = config["bundle_per_worker"];
  const std::optional<Input> listed = config["bundles"];
  if (!each && !listed) given.Fail("give bundles or bundle_per_worker");
  group.strategy = config.Get("strategy").Text();
  if (listed) {
    ReadBundles(*listed, group);
  } else if (each) {
    group.bundles = {{ReadBundle(*each), llm.workers()}};
  }
  if (each && IsOlderServeLlm(recipe)) RaiseInLlm(llm, "Serve LLM of Ray 2.54 has no bundle_per_worker");
  if (each && listed) RaiseInLlm(llm, "placement_group_config takes bundles or bundle_per_worker, not both");
  std::erase_if(group.bundles, [](const BundleSpec& bundle) { return bundle.count == 0; });
  llm.uses_gpus = false;
  for (BundleSpec& bundle : group.bundles) {
    if (bundle.resources.contains("TPU")) given.Fail("pgsim does not model Serve LLM on TPUs");
    if (IsOlderServeLlm(recipe)) bundle.resources.try_emplace("GPU", 1);
    llm.uses_gpus |= QuantityIn(bundle.resources, "GPU") > 0;
  }
  llm.group_reason = "placement_group_config";
}

// `VLLMEngineConfig.placement_bundles`.
void ReadWorkersBundles(const Recipe& recipe, ServeLlm& llm) {
  const std::string type = ReadAcceleratorType(recipe, llm);
  if (const auto given = recipe.settings()["placement_group_config"]) {
    ReadGivenBundles(recipe, *given, llm);
  } else {
    const Parallelism& sizes = llm.executor.parallelism;
    llm.uses_gpus = type.empty() || recipe.HasRay(kFirstRayWithoutGpuTypes) || IsOlderGpuType(type);
    llm.group.bundles = {{{{llm.uses_gpus ? "GPU" : "CPU", 1}}, sizes.tensor * sizes.pipeline}};
    llm.group_reason = "tensor_parallel_size x pipeline_parallel_size bundles";
    if (!llm.uses_gpus) {
      RaiseInLlm(llm,
                 "Serve LLM of Ray 2.54 takes the accelerator_type " + Quoted(type) +
                     " for a CPU, and gives the engine no GPU; list its bundles in placement_group_config");
    }
  }
  if (type.empty()) return;
  if (!llm.uses_gpus && !IsOlderServeLlm(recipe))
    RaiseInLlm(llm, "accelerator_type needs a bundle with a GPU");
  for (BundleSpec& bundle : llm.group.bundles) {
    if (llm.uses_gpus) bundle.resources.try_emplace("accelerator_type:" + type, 0.001);
  }
}

// `_detect_fractional_gpu_from_pg`. Ray 2.54 hands the result to the workers, but not to the replica that
// asks for them.
void TakeShareFromBundles(const Recipe& recipe, ServeLlm& llm) {
  if (recipe.settings()["VLLM_RAY_PER_WORKER_GPUS"] || IsOlderServeLlm(recipe)) return;
  const auto first = std::ranges::find_if(
      llm.group.bundles, [](const BundleSpec& bundle) { return bundle.resources.contains("GPU"); });
  const double gpus = first == llm.group.bundles.end() ? 0 : first->resources.at("GPU");
  if (gpus > 0 && gpus < 1) llm.executor.devices_per_worker = gpus;
}

// `_merge_replica_actor_and_child_actor_bundles`.
void AddReplicaToFirstBundle(const Quantities& replica_shape, ServeLlm& llm) {
  std::vector<BundleSpec>& bundles = llm.group.bundles;
  llm.group_reason += "; the first also holds ray_actor_options";
  if (bundles.empty()) return;
  --bundles.front().count;
  bundles.insert(bundles.begin(), {Sum(bundles.front().resources, replica_shape)});
}

}  // namespace

FieldTable ServeLlmFields() {
  using enum Form;
  const FieldTable llm_group = {
      {"bundles", kBundles, "The replica's own request is added to the first."},
      {"bundle_per_worker", kResources, "In place of `bundles`: one like this for each worker."},
      {"strategy", StrategyType(), "Of each replica's group.", "PACK"}};
  const FieldTable backends = {{"distributed_executor_backend", kText, "With GPUs, any other raises.", "ray"},
                               {"all2all_backend", kText, "No bearing on placement."}};
  const FieldTable own = {
      {"engine_kwargs", Record("engine", ParallelismFields() + backends + HandLaunchFields()),
       "Makes it [Serve LLM](#serve-llm)."},
      {"accelerator_type", kText, "Adds 0.001 of `accelerator_type:<type>` to each bundle."},
      {"placement_group_config", Record("llm_group", llm_group),
       "`bundles` or `bundle_per_worker`, and a `strategy`, in place of GPU 1 a worker."},
      {"vllm_version", kText, "0.34.0 by default, or 0.15.0 on Ray 2.54."}};
  return own + ExecutorVariables();
}

ChosenVersion VllmOfServeLlm(const Recipe& recipe) {
  const std::optional<Input> given = recipe.settings()["vllm_version"];
  VersionRange range = kVllmVersions;
  if (!given) range.newest = IsOlderServeLlm(recipe) ? "0.15.0" : "0.34.0";
  return ChooseVersion(given, range);
}

std::optional<ServeLlm> ReadServeLlm(const Recipe& recipe, const Quantities& replica_shape) {
  const Fields& settings = recipe.settings();
  const std::optional<Input> given = settings["engine_kwargs"];
  if (!given) {
    for (const std::string& key : KeysOf(ServeLlmFields())) {
      if (const auto field = settings[key]) field->Fail("only Serve LLM takes this; give engine_kwargs too");
    }
    return std::nullopt;
  }
  for (const char* key : {"placement_group_bundles", "placement_group_strategy"}) {
    if (const auto field = settings[key]) field->Fail("with engine_kwargs, use placement_group_config");
  }
  RefuseUnmodelled(*given, UnmodelledVllmSettings());
  RefuseUnmodelled(*given, {"data_parallel_size_local", "data_parallel_backend"});
  const Fields engine(*given, settings.TableOf("engine"));
  RefuseHandLaunch(engine);
  ServeLlm llm{.executor =
                   ReadVllmExecutor(ReadParallelism(engine), {VllmOfServeLlm(recipe).number}, settings)};
  // Whether it starts there depends on how many ranks each node happens to get.
  if (llm.data_parallel_size() > 1 && IsOlderServeLlm(recipe)) {
    engine.Get("data_parallel_size")
        .Fail(
            "pgsim does not model this, or dp_size_per_node, on Ray 2.54; run the application as a program");
  }
  llm.rejection = CheckParallelism(llm.executor.parallelism);
  ReadWorkersBundles(recipe, llm);
  if (llm.uses_gpus && engine.Get("distributed_executor_backend").Text() != "ray")
    RaiseInLlm(llm, "Serve LLM allows no other distributed_executor_backend than ray");
  TakeShareFromBundles(recipe, llm);
  AddReplicaToFirstBundle(replica_shape, llm);
  return llm;
}

}  // namespace pgsim::sim
