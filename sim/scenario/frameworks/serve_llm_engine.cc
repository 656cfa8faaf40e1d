#include "sim/scenario/frameworks/serve_llm_engine.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/scenario/frameworks/amounts.h"

namespace pgsim::sim {
namespace {

// `initialize_node` sends one task to each node of the group. Which bundles share a node is not known yet, so
// each bundle gets one, in turn. Ray 2.61 asks for no CPU, and so its tasks cannot wait.
void AddDownloads(const Recipe& recipe, const GroupStep& each, const std::string& part,
                  const std::string& group, std::vector<Step>& steps) {
  if (&recipe.release() == kNewestRelease) return;
  const int count = each.strategy == "STRICT_PACK" ? 1 : BundleCount(each);
  for (int bundle = 0; bundle < count; ++bundle) {
    WorkStep download{{.kind = WorkKind::kTask,
                       .name = recipe.NameOf(Numbered(part + ".download", bundle)),
                       .num_cpus = 1,
                       .scheduling = SchedulingSpec{.policy = WorkPolicy::kAffinity}}};
    download.target.beside_rank = recipe.RefTo(absl::StrCat(group, "[", bundle, "]"));
    recipe.AddAndWait(steps, std::move(download),
                      "downloads the model on the node of one bundle, with a CPU outside the group");
  }
}

// Ray raises at a worker that is larger than its bundle.
std::optional<Rejection> CheckWorkersShare(const ServeLlm& llm) {
  int left = llm.workers();
  for (const BundleSpec& bundle : llm.group.bundles) {
    const double gpus = QuantityIn(bundle.resources, "GPU");
    if (gpus == 0 || bundle.count == 0 || left <= 0) continue;
    left -= bundle.count;
    if (gpus >= llm.executor.devices_per_worker) continue;
    return FrameworkError(absl::StrCat("a worker asks for GPU ", Decimal(llm.executor.devices_per_worker),
                                       ", and its bundle has ", Decimal(gpus),
                                       "; set VLLM_RAY_PER_WORKER_GPUS in the model's runtime_env"));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Rejection> AddLlmEngine(const Recipe& recipe, const Deployment& deployment, int index,
                                      const std::string& group, std::vector<Step>& steps) {
  if (!deployment.llm || !deployment.group) return std::nullopt;
  const ServeLlm& llm = *deployment.llm;
  const std::string part = Numbered("replica", index);
  AddDownloads(recipe, *deployment.group, part, group, steps);
  if (!llm.uses_gpus) return std::nullopt;
  EngineParts parts{part + ".", recipe.RefTo(group), index == 0};
  if (deployment.gang_size) parts.first_bundle = index % *deployment.gang_size * BundleCount(llm.group);
  if (auto rejection = AddVllmWorkers(recipe, llm.executor, parts, llm.group.bundles, steps))
    return rejection;
  if (deployment.gang_size && BundleCount(llm.group) != llm.workers())
    return FrameworkError(
        "with data parallelism, placement_group_config must have one bundle for each worker");
  return CheckWorkersShare(llm);
}

// DPServer sorts the gang's bundles by node, that of its first replica first, and deals them out to the
// engines.
void AddLlmGangRanks(const Recipe& recipe, const Deployment& deployment, int count,
                     std::vector<Step>& steps) {
  if (!deployment.llm || !deployment.gang_size) return;
  const ServeLlm& llm = *deployment.llm;
  const int size = *deployment.gang_size;
  for (int first = 0; first < count && llm.uses_gpus; first += size) {
    const std::string part = Numbered("gang", first / size) + ".rank";
    RankStep ranks{.name = recipe.NameOf(part),
                   .anchor = recipe.RefTo(Numbered("replica", first)),
                   .node_keys = {RankKey::kAnchorFirst, RankKey::kFirstCreated}};
    for (int replica = first; replica < first + size; ++replica) {
      for (int worker = 0; worker < llm.workers(); ++worker)
        ranks.workers.push_back(recipe.RefTo(Numbered(Numbered("replica", replica) + ".worker", worker)));
    }
    recipe.AddRanks(steps, std::move(ranks), first == 0);
    recipe.AddTensorGroups(steps, {part}, llm.executor.parallelism.tensor, "tensor_parallel_size");
  }
}

}  // namespace pgsim::sim
