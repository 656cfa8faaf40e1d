// Ray Train v1 and v2.
#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/scenario/frameworks/amounts.h"
#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {
namespace {

constexpr int kFirstRayWithElasticTrain = 55;

struct Scaling {
  int workers = 1;  // The most, if it is elastic.
  Quantities worker;
  GroupStep group;
  std::vector<Sharing> sharing;
};

void ShareIfAsked(Scaling& scaling, const char* resource, const char* variable) {
  if (scaling.worker.contains(resource)) scaling.sharing.push_back({resource, variable});
}

void ReadWorkerCount(const Recipe& recipe, Scaling& scaling) {
  const Input given = recipe.settings().Get("num_workers");
  if (!given.is_list()) {
    scaling.workers = given.Integer(1, kMaxWork);
    return;
  }
  const std::vector<Input> ends = given.Items();
  if (ends.size() != 2) return given.Fail("a range of workers has two numbers: [min, max]");
  const int fewest = ends[0].Integer(0, kMaxWork);
  scaling.workers = ends[1].Integer(1, kMaxWork);
  if (!recipe.HasRay(kFirstRayWithElasticTrain)) {
    scaling.group.rejection = FrameworkError("a range of num_workers needs Ray 2.55 or later");
  } else if (fewest > scaling.workers) {
    scaling.group.rejection = FrameworkError("the minimum of num_workers is above its maximum");
  } else {
    scaling.group.elastic = {std::max(fewest, 1), scaling.workers};
  }
}

Scaling ReadScaling(const Recipe& recipe) {
  const Fields& settings = recipe.settings();
  Scaling scaling;
  ReadWorkerCount(recipe, scaling);
  if (const Input tpu = settings.Get("use_tpu"); tpu.Flag()) tpu.Fail("pgsim does not model TPU slices");
  scaling.group.name = recipe.NameOf("pg");
  scaling.group.strategy = settings.Get("placement_strategy").Text();
  if (!recipe.AllowsWorkers(scaling.workers)) scaling.workers = 1;
  const bool use_gpu = settings.Get("use_gpu").Flag();
  if (const auto given = settings["resources_per_worker"]) {
    scaling.worker = WithoutZeros(ReadBundle(*given));
  } else if (!use_gpu) {
    scaling.worker = {{"CPU", 1}};
  }
  if (use_gpu) {
    scaling.worker.try_emplace("GPU", 1);
  } else if (scaling.worker.contains("GPU")) {
    scaling.group.rejection = FrameworkError("use_gpu is false, but resources_per_worker asks for a GPU");
  }
  scaling.worker.merge(AcceleratorShare(settings["accelerator_type"]));
  if (settings.Get("share_cuda_visible_devices").Flag()) ShareIfAsked(scaling, "GPU", kCudaVariable);
  return scaling;
}

void AddEnding(const Recipe& recipe, const std::string& coordinator, std::vector<Step>& steps) {
  steps.push_back(recipe.WaitFor(coordinator));
  if (recipe.duration()) steps.push_back(recipe.Make(ActionStep{Action::kRemoveGroup, recipe.RefTo("pg")}));
}

std::vector<Step> TrainV1(const Recipe& recipe, Scaling scaling) {
  const Fields& settings = recipe.settings();
  if (const auto selector = settings["label_selector"])
    selector->Fail("only Train v2 takes this; set \"version\": 2");
  if (settings.Get("num_workers").is_list()) {
    scaling.group.elastic.reset();
    scaling.group.rejection = FrameworkError("only Train v2 takes a range of num_workers");
  }
  // Unlike v2, and whatever the backend.
  ShareIfAsked(scaling, "GPU", kHipVariable);
  ShareIfAsked(scaling, "neuron_cores", kNeuronVariable);
  ShareIfAsked(scaling, "NPU", kAscendVariable);
  const auto given = settings["trainer_resources"];
  const Quantities reserved = given ? WithoutZeros(ReadBundle(*given)) : Quantities{{"CPU", 1}};
  const bool separate = recipe.bugs().train_separate_trainer_bundle && !reserved.empty();
  if (separate) {
    scaling.group.bundles = {{reserved}, {scaling.worker, scaling.workers}};
  } else {
    scaling.group.bundles = {{Sum(reserved, scaling.worker)}, {scaling.worker, scaling.workers - 1}};
  }

  WorkStep workers = recipe.Actor("worker", scaling.worker, "pg");
  workers.count = scaling.workers;
  WorkStep trainer = recipe.Actor("trainer", separate ? reserved : Quantities(), "pg");
  trainer.bundle_index = 0;
  trainer.capture = true;
  trainer.duration = recipe.duration();
  trainer.steps = {recipe.Make(std::move(workers),
                               "num_workers, each with resources_per_worker and use_gpu, in any bundle"),
                   recipe.WaitFor("worker"),
                   recipe.Make(RankStep{.name = recipe.NameOf("rank"),
                                        .workers = {recipe.RefTo("worker")},
                                        .anchor = recipe.RefTo("trainer"),
                                        .node_keys = {RankKey::kAnchorFirst, RankKey::kFirstCreated},
                                        .by_gpu_within_node = true,
                                        .sharing = scaling.sharing})};
  recipe.AddInvariant(trainer.steps, AssertionKind::kSameNode, {"trainer", "rank[0]"},
                      "the trainer is with rank 0");

  std::vector<Step> steps = {
      recipe.Make(std::move(scaling.group), "one bundle a worker; the first also holds trainer_resources"),
      recipe.WaitFor("pg"),
      recipe.Make(std::move(trainer), "the trainer, which uses none of trainer_resources")};
  AddEnding(recipe, "trainer", steps);
  return steps;
}

std::vector<Step> TrainV2(const Recipe& recipe, Scaling scaling) {
  const Fields& settings = recipe.settings();
  if (settings["trainer_resources"])
    scaling.group.rejection = FrameworkError("Train v2 does not take trainer_resources");
  if (scaling.worker.contains("TPU"))
    scaling.group.rejection = FrameworkError("use_tpu is false, but resources_per_worker asks for a TPU");
  scaling.group.bundles = {{scaling.worker, scaling.workers}};
  if (const auto selector = settings["label_selector"]) {
    scaling.group.selectors =
        selector->is_list() ? ReadSelectors(*selector) : std::vector(scaling.workers, selector->Texts());
    if (std::ssize(*scaling.group.selectors) != scaling.workers)
      scaling.group.rejection = FrameworkError("label_selector must list one selector for each worker");
    if (scaling.group.elastic) scaling.group.elastic->selectors = *scaling.group.selectors;
  }
  Step group = recipe.Make(scaling.group, "num_workers bundles of resources_per_worker and use_gpu");
  if (const std::optional<ElasticSize>& size = scaling.group.elastic) {
    group.note =
        absl::StrCat("num_workers is ", size->fewest, " to ", size->most,
                     "; Train counts on all that the nodes have, whatever their labels and whoever holds it");
  }

  WorkStep workers = recipe.Actor("worker", scaling.worker, "pg");
  workers.each_bundle = true;
  WorkStep controller = recipe.Actor("controller", {}, "");
  controller.scheduling = {.policy = WorkPolicy::kAffinity};
  controller.target.beside_caller = true;
  controller.duration = recipe.duration();
  controller.steps = {std::move(group), recipe.WaitFor("pg"),
                      recipe.Make(std::move(workers), "worker i is tied to bundle i"),
                      recipe.WaitFor("worker"),
                      recipe.Make(RankStep{.name = recipe.NameOf("rank"),
                                           .workers = {recipe.RefTo("worker")},
                                           .node_keys = {RankKey::kLowestBundle},
                                           .by_gpu_within_node = true,
                                           .local_ranks = LocalRanks::kByAddress,
                                           .sharing = scaling.sharing})};

  std::vector<Step> steps = {recipe.Make(std::move(controller), "the controller, on the driver's node")};
  AddEnding(recipe, "controller", steps);
  return steps;
}

bool IsV1(const Recipe& recipe) {
  if (const auto version = recipe.settings()["version"]) return version->Text().ends_with('1');
  if (recipe.is_train_v2_off()) return true;
  // Only v1 had this bug.
  return recipe.bugs().train_separate_trainer_bundle && !recipe.settings()["label_selector"];
}

std::vector<Step> TrainSteps(const Recipe& recipe) {
  return (IsV1(recipe) ? TrainV1 : TrainV2)(recipe, ReadScaling(recipe));
}

std::vector<Alternative> TrainAlternatives(const Recipe& recipe) {
  const Fields& settings = recipe.settings();
  if (IsV1(recipe) || settings["label_selector"] || settings.Get("num_workers").is_list()) return {};
  return {{"version", "1", TrainV1(recipe, ReadScaling(recipe)),
           settings["version"] ? "" : recipe.NameOf("trainer")}};
}

}  // namespace

Framework TrainFramework() {
  using enum Form;
  const FieldTable settings = {
      {"version", Words({"1", "2", "v1", "v2"}), "Which Train runs; v2 unless something says otherwise."},
      {"num_workers", AnyOf({kPositive, Many(kCount)}), "Workers, each with a bundle; or in v2 `[min, max]`.",
       "1"},
      {"use_gpu", kFlag, "Adds GPU 1 to a worker that lists none. Without it, a listed GPU raises.", "false"},
      {"use_tpu", kFlag, "Only `false` is modelled.", "false"},
      {"resources_per_worker", kResources, "CPU 1 by default, or with `use_gpu` only GPU 1."},
      {"trainer_resources", kResources, "v1: replaces the default of CPU 1. v2 raises at any value."},
      {"placement_strategy", StrategyType(), "Of the group.", "PACK"},
      {"accelerator_type", kText, "Adds 0.001 of `accelerator_type:<type>` to each worker."},
      {"label_selector", AnyOf({MapOf(kText), Many(MapOf(kText))}), "v2: one map, or one for each worker."},
      {"share_cuda_visible_devices", kFlag, "A worker sees all the job's GPUs on its node.", "true"}};
  return {"train",
          "Ray Train.",
          settings,
          TrainSteps,
          {"topology", "bundle_label_selector", "elastic_resize_monitor_interval_s", "max_failures"},
          TrainAlternatives};
}

}  // namespace pgsim::sim
