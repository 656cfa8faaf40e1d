#include "sim/scenario/frameworks/vllm_launch.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

// The variable with which the platform lists its devices; null if the step does not give it.
const Vendor* ListerOf(const Fields& settings, const VllmSite& site) {
  for (const Vendor* vendor : Vendors(*kNewestRelease)) {
    if (vendor->resource == site.device && settings[vendor->variable]) return vendor;
  }
  return nullptr;
}

// How many devices the list leaves it, where one is given. A driver stops at the first id that does not
// exist.
std::optional<int> ListedGpus(const Fields& settings, const VllmSite& site) {
  const std::optional<DeviceIds> ids = ListedDevicesOf(settings, site);
  if (!ids) return std::nullopt;
  const auto is_missing = [&](const std::string& id) {
    int index = 0;
    return site.most_on_a_node > 0 && absl::SimpleAtoi(id, &index) &&
           (index < 0 || index >= site.most_on_a_node);
  };
  return static_cast<int>(std::ranges::find_if(*ids, is_missing) - ids->begin());
}

// ParallelConfig.__post_init__, when no executor is named. Returns whether it is Ray's.
bool DefaultsToRay(const Recipe& recipe, bool has_ray_engines, VllmLaunch& launch) {
  const VllmSite& site = launch.site;
  if (launch.workers() * launch.engines() == 1) return false;
  const bool prefers_ray = has_ray_engines || site.group.has_value();
  const bool falls_back = launch.release.falls_back_to_ray();
  if (falls_back && launch.workers() == 1 && !has_ray_engines) return false;
  // Where the count of GPUs cannot change the choice, the run itself tells whether there are enough.
  if (!site.is_cuda || prefers_ray == falls_back || recipe.draft() == nullptr) return prefers_ray;
  const std::optional<int> listed = ListedGpus(recipe.settings(), site);
  const int seen = std::min(site.seen.value_or(site.most_on_a_node), listed.value_or(INT32_MAX));
  if (seen >= launch.workers()) {
    const bool has_local_engine = has_ray_engines && launch.local_engines > 0;
    if (!site.seen && !has_local_engine) {
      recipe.settings().input().Fail(
          "which executor vLLM picks depends on the node that its caller lands on; set "
          "distributed_executor_backend to ray or mp");
    }
    return prefers_ray;
  }
  if (!falls_back) {
    launch.rejection = FrameworkError(
        absl::StrCat("unless distributed_executor_backend is ray, vLLM must see an engine's ",
                     CountOf(launch.workers(), "GPU"), " on the node that it runs on, and it sees ", seen));
  }
  return true;
}

EngineStart ReadEngineStart(const Recipe& recipe, bool has_ray_engines, VllmLaunch& launch) {
  const Input field = recipe.settings().Get("distributed_executor_backend");
  const std::string executor = field.Text();
  if (executor == "external_launcher" || (executor == "uni" && launch.workers() > 1))
    field.Fail("pgsim models the executors ray and mp, and uni with one worker");
  const bool uses_ray =
      executor == "auto" ? DefaultsToRay(recipe, has_ray_engines, launch) : executor == "ray";
  if (!has_ray_engines) return uses_ray ? EngineStart::kRayWorkers : EngineStart::kWithoutRay;
  if (!uses_ray && executor != "auto")
    field.Fail("with data_parallel_backend ray, pgsim models only the executor ray");
  return EngineStart::kRayEngines;
}

RankPacking ReadRankPacking(const Fields& settings, const VllmRelease& release) {
  const std::string strategy = settings.Get("VLLM_RAY_DP_PACK_STRATEGY").Text();
  if (strategy == "fill" || !release.has_pack_strategies()) return RankPacking::kFill;
  return strategy == "span" ? RankPacking::kSpan : RankPacking::kStrict;
}

std::optional<Rejection> CheckRayEngines(const Fields& settings, const VllmLaunch& launch) {
  if (launch.engines() == 1 && launch.local_engines > 0) {
    return FrameworkError(
        "with data_parallel_backend ray and data_parallel_size 1, vLLM looks for a node at 127.0.0.1 and "
        "finds none");
  }
  if (launch.packing == RankPacking::kSpan && launch.local_engines != 1)
    return FrameworkError("with the pack strategy span, data_parallel_size_local must be 1");
  const std::string kernels = settings.TextIfSet("all2all_backend");
  if (launch.release.has_pack_strategies() && launch.packing == RankPacking::kFill &&
      (kernels == "deepep_high_throughput" || kernels == "deepep_low_latency"))
    return FrameworkError("DeepEP's kernels cannot be used with the pack strategy fill");
  return std::nullopt;
}

}  // namespace

std::optional<DeviceIds> ListedDevicesOf(const Fields& settings, const VllmSite& site) {
  const Vendor* vendor = ListerOf(settings, site);
  if (vendor == nullptr) return std::nullopt;
  return ListedIds(*vendor, {{vendor->variable, settings.Get(vendor->variable).Text()}});
}

std::optional<Rejection> CheckVllmLaunch(const Fields& settings, const VllmLaunch& launch) {
  if (launch.local_engines > launch.engines())
    return FrameworkError("data_parallel_size_local cannot be more than data_parallel_size");
  if (auto rejection = CheckParallelism(launch.executor.parallelism)) return rejection;
  if (launch.start == EngineStart::kRayEngines) return CheckRayEngines(settings, launch);
  const int64_t needed = int64_t{launch.workers()} * launch.engines();
  const std::optional<int> listed = ListedGpus(settings, launch.site);
  // Data-parallel ranks look their devices up in the list even where Ray then starts their workers.
  const bool reads_list = launch.start == EngineStart::kWithoutRay || launch.engines() > 1;
  if (!reads_list || !listed || *listed >= needed) return std::nullopt;
  return FrameworkError(absl::StrCat("vLLM needs ", CountOf(needed, launch.site.device), ", and ",
                                     ListerOf(settings, launch.site)->variable, " lists ", *listed,
                                     " that the node has"));
}

FieldTable VllmFields() {
  using enum Form;
  const FieldTable version = {{"version", kText, "The release of vLLM, from 0.10 on.", kVllmVersions.newest}};
  const FieldTable launch = {
      {"data_parallel_size_local", kCount, "Engines on the driver's node: all by default, or 1 with `span`."},
      {"distributed_executor_backend", Words({"ray", "mp", "uni", "external_launcher", "auto"}),
       "`auto` is vLLM's own default.", "ray"},
      {"data_parallel_backend", Words({"ray", "mp"}), "By default `ray`, but `mp` if an executor is named."},
      {"VLLM_RAY_DP_PACK_STRATEGY", Words({"strict", "fill", "span"}), "Which nodes get engines.", "strict"},
      {"all2all_backend", kText, "DeepEP's raise with `fill`."},
      {kCudaVariable, kText, "Without Ray, it must list enough GPUs."},
      {kHipVariable, kText, "Likewise."},
      {kAscendVariable, kText, "Likewise, of NPUs."}};
  return version + ParallelismFields() + launch + ExecutorVariables() + HandLaunchFields();
}

ChosenVersion VllmVersionOf(const Recipe& recipe) {
  return ChooseVersion(recipe.settings()["version"], kVllmVersions);
}

VllmLaunch ReadVllmLaunch(const Recipe& recipe) {
  const Fields& settings = recipe.settings();
  RefuseHandLaunch(settings);
  VllmLaunch launch{.release = {VllmVersionOf(recipe).number}, .site = FindVllmSite(recipe)};
  launch.executor = ReadVllmExecutor(ReadParallelism(settings), launch.release, settings);
  launch.executor.device = launch.site.device;
  if (!recipe.AllowsWorkers(int64_t{launch.workers()} * launch.engines())) return launch;

  // A step that names no backend is about Ray.
  const std::optional<Input> backend = settings["data_parallel_backend"];
  const bool has_ray_engines =
      backend ? backend->Text() == "ray" : launch.engines() > 1 && !settings["distributed_executor_backend"];
  launch.packing = ReadRankPacking(settings, launch.release);
  launch.local_engines = has_ray_engines && launch.packing == RankPacking::kSpan ? 1 : launch.engines();
  if (const auto local = settings["data_parallel_size_local"]) {
    launch.local_engines = local->Integer(0, kMaxFrameworkCount);
    if (!has_ray_engines && launch.local_engines < launch.engines()) {
      local->Fail(
          "vLLM would wait for the other ranks to be started by hand, which pgsim does not model; to have "
          "Ray "
          "place them, set data_parallel_backend to ray");
    }
  }
  launch.start = ReadEngineStart(recipe, has_ray_engines, launch);
  if (!launch.rejection) launch.rejection = CheckVllmLaunch(settings, launch);
  return launch;
}

}  // namespace pgsim::sim
