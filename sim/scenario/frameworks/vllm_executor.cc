#include "sim/scenario/frameworks/vllm_executor.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

// As `initialize_ray_cluster` checks a group that it is given. Fills in the first bundles that have a device.
std::optional<Rejection> PickDeviceBundles(const VllmExecutor& executor,
                                           const std::vector<BundleSpec>& bundles, std::vector<int>& used) {
  const int wanted = executor.parallelism.workers();
  int first = 0;
  for (const BundleSpec& bundle : bundles) {
    const auto found = bundle.resources.find(executor.device);
    const double devices = bundle.count > 0 && found != bundle.resources.end() ? found->second : 0;
    if (devices > 1) return FrameworkError("vLLM cannot use a bundle with more than one " + executor.device);
    for (int copy = 0; devices > 0 && copy < bundle.count && std::ssize(used) < wanted; ++copy)
      used.push_back(first + copy);
    first += bundle.count;
  }
  if (std::ssize(used) == wanted) return std::nullopt;
  return FrameworkError(absl::StrCat("vLLM needs ", CountOf(wanted, "bundle"), " with a ", executor.device,
                                     ", and the group has ", used.size()));
}

RankStep VllmRanking(const VllmExecutor& executor) {
  using enum RankKey;
  // The newer executor sorts by node id, which is random.
  RankStep ranks{.node_keys = executor.is_older ? std::vector{kAnchorFirst, kFewerWorkers, kAddressText}
                                                : std::vector{kAnchorFirst, kFirstCreated}};
  if (const Vendor* vendor = DefaultVendorOf(executor.device))
    ranks.sharing = {{executor.device, vendor->variable, false}};
  return ranks;
}

}  // namespace

FieldTable ParallelismFields() {
  using enum Form;
  return {{"tensor_parallel_size", kPositive, "TP: the GPUs of each tensor-parallel group.", "1"},
          {"pipeline_parallel_size", kPositive, "PP: the pipeline's stages.", "1"},
          {"prefill_context_parallel_size", kPositive, "PCP. An engine has TP x PP x PCP workers.", "1"},
          {"decode_context_parallel_size", kPositive, "Adds no workers. Without PCP it must divide TP.", "1"},
          {"data_parallel_size", kPositive, "DP: the number of engines.", "1"}};
}

Parallelism ReadParallelism(const Fields& settings) {
  const auto size = [&](const char* key) { return settings.Get(key).Integer(1, kMaxFrameworkWidth); };
  return {size("tensor_parallel_size"), size("pipeline_parallel_size"), size("prefill_context_parallel_size"),
          size("decode_context_parallel_size"),
          settings.Get("data_parallel_size").Integer(1, kMaxFrameworkCount)};
}

std::optional<Rejection> CheckParallelism(const Parallelism& parallelism) {
  const int decode = parallelism.decode_context;
  const int prefill = parallelism.prefill_context;
  if (prefill == 1 && parallelism.tensor % decode != 0)
    return FrameworkError("decode_context_parallel_size must divide tensor_parallel_size");
  if (prefill == 1 || decode == 1 || decode == prefill || decode == prefill * parallelism.tensor)
    return std::nullopt;
  return FrameworkError(
      "decode_context_parallel_size must be 1, prefill_context_parallel_size, or that times "
      "tensor_parallel_size");
}

FieldTable HandLaunchFields() {
  using enum Form;
  const char* meaning = "Only the default is modelled.";
  return {{"nnodes", kPositive, meaning, "1"},
          {"node_rank", kCount, meaning, "0"},
          {"headless", kFlag, meaning, "false"},
          {"data_parallel_external_lb", kFlag, meaning, "false"},
          {"data_parallel_hybrid_lb", kFlag, meaning, "false"}};
}

void RefuseHandLaunch(const Fields& settings) {
  for (const Field& row : HandLaunchFields()) {
    const Input value = settings.Get(row.name());
    const bool is_default = row.type.form == Form::kFlag
                                ? !value.Flag()
                                : absl::StrCat(value.Integer(0, kMaxFrameworkCount)) == row.fallback.text;
    if (is_default) continue;
    value.Fail(
        absl::StrCat(row.name(), " is for starting vLLM by hand on each node, which pgsim does not model"));
  }
}

std::vector<std::string> UnmodelledVllmSettings() {
  return {"data_parallel_rank", "data_parallel_start_rank", "data_parallel_multi_port_external_lb",
          "device_ids",         "VLLM_RAY_BUNDLE_INDICES",  "VLLM_RAY_DP_PLACEMENT_NODE_IPS",
          "VLLM_DP_SIZE",       "VLLM_DP_MASTER_IP"};
}

FieldTable ExecutorVariables() {
  return {{"VLLM_RAY_PER_WORKER_GPUS", Within(Form::kAmount, 0.0001, 1),
           "What a worker takes of its bundle's GPU.", "1"},
          {"VLLM_USE_RAY_V2_EXECUTOR_BACKEND", Within(Form::kCount, 0, 1),
           "From 0.20 to 0.32, 0 selects the older executor and 1 the newer."}};
}

VllmExecutor ReadVllmExecutor(const Parallelism& parallelism, const VllmRelease& release,
                              const Fields& variables) {
  const Input share = variables.Get("VLLM_RAY_PER_WORKER_GPUS");
  VllmExecutor executor{.parallelism = parallelism,
                        .is_older = !release.prefers_newer_executor(),
                        .devices_per_worker = share.Quantity()};
  if (executor.devices_per_worker < 0.0001 || executor.devices_per_worker > 1)
    share.FailType("a share of the bundle's one GPU, from 0.0001 to 1");
  if (const auto newer = variables["VLLM_USE_RAY_V2_EXECUTOR_BACKEND"]) {
    const bool asks_for_older = newer->Integer(0, 1) == 0;
    if (release.has_both_executors()) executor.is_older = asks_for_older;
  }
  return executor;
}

std::optional<Rejection> AddVllmWorkers(const Recipe& recipe, const VllmExecutor& executor,
                                        const EngineParts& parts, const std::vector<BundleSpec>& bundles,
                                        std::vector<Step>& steps) {
  std::vector<int> used;
  std::optional<Rejection> rejection = PickDeviceBundles(executor, bundles, used);
  // The workers of a refused engine never start, but their names must exist.
  if (rejection) used = FirstIndices(executor.parallelism.workers());
  int group_size = 0;
  for (const BundleSpec& bundle : bundles) group_size += bundle.count;

  WorkStep worker =
      recipe.Actor(parts.prefix + "worker", {{executor.device, executor.devices_per_worker}}, "");
  worker.group = parts.group;
  const char* reason = "tensor_parallel_size x pipeline_parallel_size workers, each tied to a bundle";
  if (parts.first_bundle) {
    for (int& bundle : used) bundle += *parts.first_bundle;
    recipe.AddWorkers(steps, std::move(worker), used, kUnlimited, reason);
    return rejection;
  }
  RankStep ranks = VllmRanking(executor);
  ranks.name = recipe.NameOf(parts.prefix + "rank");
  ranks.workers = recipe.AddWorkers(steps, std::move(worker), used, group_size, reason);
  recipe.AddRanks(steps, std::move(ranks), parts.is_main);
  recipe.AddTensorGroups(steps, {parts.prefix + "rank"}, executor.parallelism.tensor, "tensor_parallel_size");
  return rejection;
}

}  // namespace pgsim::sim
