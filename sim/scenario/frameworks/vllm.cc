// vLLM's Ray executor, as at commit 016b964ce5.
#include "sim/scenario/frameworks/vllm.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

double ReadGpusPerWorker(const Fields& settings) {
  const Input field = settings.Get("VLLM_RAY_PER_WORKER_GPUS");
  const double gpus = field.Quantity();
  if (gpus < 0.0001 || gpus > 1) field.FailType("a share of the bundle's one GPU, from 0.0001 to 1");
  return gpus;
}

std::vector<Step> VllmSteps(const Recipe& recipe) {
  const Fields& settings = recipe.settings();
  const VllmExecutor executor{.parallelism = ReadParallelism(settings),
                              .gpus_per_worker = ReadGpusPerWorker(settings)};
  GroupStep group{{.name = recipe.NameOf("pg"),
                   .bundles = {{{{"GPU", 1}, {kDriverAddress, 0.001}}},
                               {{{"GPU", 1}}, executor.parallelism.workers() - 1}}}};
  group.precondition = {
      .resource = "GPU",
      .quantity = 1,
      .on_callers_node = true,
      .rejection = FrameworkError("vLLM needs a free GPU on the driver's node, and there is none")};

  std::vector<Step> steps;
  recipe.AddAndWait(
      steps, group,
      "tensor_parallel_size x pipeline_parallel_size bundles; the first is pinned to the driver's node");
  AddVllmWorkers(recipe, executor, group.bundles, steps);
  return recipe.ForDuration(std::move(steps));
}

}  // namespace

FieldTable ParallelismFields() {
  return {{"tensor_parallel_size", Form::kPositive, "TP: the GPUs of each tensor-parallel group.", "1"},
          {"pipeline_parallel_size", Form::kPositive, "PP: the pipeline's stages.", "1"}};
}

Parallelism ReadParallelism(const Fields& settings) {
  return {settings.Get("tensor_parallel_size").Integer(1, kMaxFrameworkWidth),
          settings.Get("pipeline_parallel_size").Integer(1, kMaxFrameworkWidth)};
}

std::optional<Rejection> AddVllmWorkers(const Recipe& recipe, const VllmExecutor& executor,
                                        const std::vector<BundleSpec>& bundles, std::vector<Step>& steps) {
  const int wanted = executor.parallelism.workers();
  std::optional<Rejection> rejection;
  std::vector<int> used;
  int group_size = 0;
  for (const BundleSpec& bundle : bundles) {
    const double gpus = bundle.count > 0 && bundle.resources.contains("GPU") ? bundle.resources.at("GPU") : 0;
    if (gpus > 1) rejection = FrameworkError("vLLM cannot use a bundle with more than one GPU");
    for (int copy = 0; gpus > 0 && copy < bundle.count && std::ssize(used) < wanted; ++copy)
      used.push_back(group_size + copy);
    group_size += bundle.count;
  }
  if (!rejection && std::ssize(used) < wanted) {
    rejection = FrameworkError(absl::StrCat("vLLM needs ", CountOf(wanted, "bundle"),
                                            " with a GPU, and the group has ", used.size()));
  }
  // The workers of a refused engine never start, but their names must exist.
  if (rejection) used = FirstIndices(wanted);

  const std::string& prefix = executor.prefix;
  RankStep ranks{.name = recipe.NameOf(prefix + "rank"),
                 .node_keys = {RankKey::kAnchorFirst, RankKey::kFewerWorkers, RankKey::kAddressText},
                 .sharing = {{"GPU", kCudaVariable, false}}};
  if (executor.engine) ranks.anchor = recipe.RefTo(*executor.engine);
  ranks.workers = recipe.AddWorkers(
      steps, recipe.Actor(prefix + "worker", {{"GPU", executor.gpus_per_worker}}, prefix + "pg"), used,
      group_size, "tensor_parallel_size x pipeline_parallel_size workers, each tied to a bundle");
  recipe.AddRanks(steps, std::move(ranks), executor.is_main);
  recipe.AddTensorGroups(steps, {prefix + "rank"}, executor.parallelism.tensor, "tensor_parallel_size");
  return rejection;
}

std::vector<std::string> UnmodelledVllmSettings() {
  return {"data_parallel_size",           "data_parallel_size_local",     "data_parallel_backend",
          "enable_expert_parallel",       "decode_context_parallel_size", "prefill_context_parallel_size",
          "distributed_executor_backend", "VLLM_RAY_BUNDLE_INDICES",      "VLLM_RAY_DP_PACK_STRATEGY"};
}

Framework VllmFramework() {
  const FieldTable share = {{"VLLM_RAY_PER_WORKER_GPUS", Within(Form::kAmount, 0.0001, 1),
                             "What a worker takes of its bundle's GPU.", "1"}};
  return {"vllm", "vLLM's Ray executor.", ParallelismFields() + share, VllmSteps, UnmodelledVllmSettings()};
}

}  // namespace pgsim::sim
