// vLLM's engines on a Ray cluster.
#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/scenario/frameworks/vllm_launch.h"

namespace pgsim::sim {
namespace {

constexpr double kAddressShare = 0.001;

std::string WhatItSees(const VllmSite& site, int needed) {
  if (site.seen == 0 && !site.on_own_node)
    return "none, since Ray hides those that its process did not ask for";
  return site.seen && *site.seen < needed ? absl::StrCat(*site.seen) : "fewer";
}

void AddEnginesWithoutRay(const Recipe& recipe, const VllmLaunch& launch, std::vector<Step>& steps) {
  const int devices = launch.workers() * launch.engines();
  WorkStep engine = recipe.Actor("engine", {}, "");
  engine.scheduling = {.policy = WorkPolicy::kAffinity};
  engine.target.beside_caller = true;
  engine.callers_devices = {
      launch.site.device, devices,
      FrameworkError(absl::StrCat(
          "without Ray as its backend, vLLM starts every worker on the node that it runs on; it needs ",
          CountOf(devices, launch.site.device), " there, and sees ", WhatItSees(launch.site, devices)))};
  engine.callers_devices->listed = ListedDevicesOf(recipe.settings(), launch.site).value_or(DeviceIds());
  recipe.AddAndWait(steps, std::move(engine), "stands for vLLM's own processes, which ask Ray for nothing");
}

// `initialize_ray_cluster`, outside any group.
GroupStep ExecutorGroup(const Recipe& recipe, const VllmLaunch& launch, const std::string& part) {
  const std::string& device = launch.site.device;
  GroupStep group{{.name = recipe.NameOf(part), .bundles = {{{{device, 1}}, launch.workers()}}}};
  if (!launch.executor.is_older) return group;
  group.bundles = {{{{device, 1}, {kDriverAddress, kAddressShare}}}, {{{device, 1}}, launch.workers() - 1}};
  group.precondition = {.resource = device,
                        .quantity = 1,
                        .on_callers_node = true,
                        .rejection = FrameworkError("vLLM needs a free " + device +
                                                    " on the driver's node, and there is none")};
  return group;
}

std::optional<Rejection> AddRayWorkers(const Recipe& recipe, const VllmLaunch& launch,
                                       std::vector<Step>& steps) {
  const auto prefix = [&](int index) { return launch.engines() == 1 ? "" : Numbered("engine", index) + "."; };
  const std::optional<CallersGroup>& given = launch.site.group;
  for (int index = 0; index < launch.engines() && !given; ++index) {
    steps.push_back(recipe.Make(
        ExecutorGroup(recipe, launch, prefix(index) + "pg"),
        absl::StrCat("tensor_parallel_size x pipeline_parallel_size bundles",
                     launch.executor.is_older ? "; the first is pinned to the driver's node" : "")));
  }
  const std::vector<BundleSpec> bundles =
      given ? given->bundles : ExecutorGroup(recipe, launch, "pg").bundles;
  std::optional<Rejection> rejection;
  for (int index = 0; index < launch.engines(); ++index) {
    const EngineParts parts{prefix(index), given ? given->name : recipe.RefTo(prefix(index) + "pg"),
                            index == 0};
    if (!given) steps.push_back(recipe.Make(WaitStep{{parts.group}}));
    rejection = AddVllmWorkers(recipe, launch.executor, parts, bundles, steps);
  }
  return rejection;
}

// `create_dp_placement_groups`. The last bundle is the engine's own.
GroupStep EngineGroup(const Recipe& recipe, const VllmLaunch& launch, int index) {
  const std::string& device = launch.site.device;
  const bool spans = launch.packing == RankPacking::kSpan;
  const bool overshoots = launch.release.overshoots_ranks();
  const bool are_all_local = !spans && !overshoots && launch.local_engines == launch.engines();
  GroupStep group{{.name = recipe.NameOf(Numbered("engine", index) + ".pg"),
                   .bundles = {{{{device, 1}}, launch.workers()}, {{{"CPU", 1}}}},
                   .strategy = spans ? "PACK" : "STRICT_PACK"}};
  if (launch.release.has_pack_strategies() || index < launch.local_engines) {
    const char* address = are_all_local ? kDriverAddress : kChosenAddress;
    group.bundles.front().resources[address] = kAddressShare;
    if (launch.release.pins_engine_bundle()) group.bundles.back().resources[address] = kAddressShare;
  }
  if (index > 0) return group;
  if (!are_all_local) {
    group.layout = {device,           launch.engines(), launch.local_engines,
                    launch.workers(), launch.packing,   overshoots};
    return group;
  }
  const int devices = launch.engines() * launch.workers();
  group.precondition = {
      .resource = device,
      .quantity = static_cast<double>(devices),
      .on_callers_node = true,
      .rejection = FrameworkError(absl::StrCat("vLLM puts all ", launch.engines(),
                                               " data-parallel ranks on the node that it runs on, unless "
                                               "data_parallel_size_local is less; it needs ",
                                               CountOf(devices, device), " free there, and finds fewer"))};
  return group;
}

// Each engine has its own group, so starting them in turn changes no placement. A stuck one holds up no
// other.
void AddRayEngines(const Recipe& recipe, const VllmLaunch& launch, std::vector<Step>& steps) {
  for (int index = 0; index < launch.engines(); ++index) {
    steps.push_back(
        recipe.Make(EngineGroup(recipe, launch, index),
                    "one of data_parallel_size groups, with a bundle a worker and one for the engine"));
  }
  const std::vector<BundleSpec> bundles = EngineGroup(recipe, launch, 0).bundles;
  WaitStep all;
  for (int index = 0; index < launch.engines(); ++index) {
    const std::string part = Numbered("engine", index);
    const EngineParts parts{part + ".", recipe.RefTo(part + ".pg"), index == 0};
    WorkStep engine{
        {.kind = WorkKind::kActor, .name = recipe.NameOf(part), .bundle_index = launch.workers()}};
    engine.group = parts.group;
    AddVllmWorkers(recipe, launch.executor, parts, bundles, engine.steps);
    steps.push_back(
        recipe.Make(std::move(engine), "the engine of one data-parallel rank, in its group's last bundle"));
    steps.push_back(recipe.Make(WaitStep{.targets = {recipe.RefTo(part)}, .only_until_rest = true}));
    all.targets.push_back(recipe.RefTo(part));
  }
  steps.push_back(recipe.Make(std::move(all)));
}

std::vector<Step> StepsOfLaunch(const Recipe& recipe, const VllmLaunch& launch) {
  if (!recipe.settings().input().ok()) return {};
  std::vector<Step> steps;
  std::optional<Rejection> rejection;
  switch (launch.start) {
    case EngineStart::kWithoutRay:
      AddEnginesWithoutRay(recipe, launch, steps);
      break;
    case EngineStart::kRayWorkers:
      rejection = AddRayWorkers(recipe, launch, steps);
      break;
    case EngineStart::kRayEngines:
      AddRayEngines(recipe, launch, steps);
      break;
  }
  if (launch.rejection) rejection = launch.rejection;
  return rejection ? recipe.Refuse(*std::move(rejection), std::move(steps))
                   : recipe.ForDuration(std::move(steps));
}

std::vector<Step> VllmSteps(const Recipe& recipe) { return StepsOfLaunch(recipe, ReadVllmLaunch(recipe)); }

// The same engines, placed by Ray in the way that suits the size of the nodes.
Alternative PlacedByRay(const Recipe& recipe, VllmLaunch launch) {
  const VllmSite& site = launch.site;
  std::map<std::string, std::string> changes;
  if (launch.start == EngineStart::kWithoutRay ||
      recipe.settings().TextIfSet("distributed_executor_backend") == "auto")
    changes["distributed_executor_backend"] = R"("ray")";
  if (launch.engines() > 1) {
    if (launch.start != EngineStart::kRayEngines) changes["data_parallel_backend"] = R"("ray")";
    const int room = site.on_own_node.value_or(site.most_on_a_node) / launch.workers();
    const bool spans = launch.workers() > site.most_on_a_node && launch.release.has_pack_strategies();
    const int local = spans ? 1 : std::min(room, launch.engines());
    const bool fills = local == 0 || !launch.release.has_pack_strategies();
    const RankPacking packing = spans   ? RankPacking::kSpan
                                : fills ? RankPacking::kFill
                                        : RankPacking::kStrict;
    if (std::exchange(launch.local_engines, local) != local)
      changes["data_parallel_size_local"] = absl::StrCat(local);
    if (std::exchange(launch.packing, packing) != packing)
      changes["VLLM_RAY_DP_PACK_STRATEGY"] = spans ? R"("span")" : fills ? R"("fill")" : R"("strict")";
  }
  if (changes.empty()) return {};
  launch.start = launch.engines() > 1 ? EngineStart::kRayEngines : EngineStart::kRayWorkers;
  launch.rejection = CheckVllmLaunch(recipe.settings(), launch);
  auto first = changes.extract(changes.begin());
  return {.setting = first.key(),
          .value = first.mapped(),
          .steps = StepsOfLaunch(recipe, launch),
          .more = changes};
}

std::vector<Alternative> VllmAlternatives(const Recipe& recipe) {
  const VllmLaunch launch = ReadVllmLaunch(recipe);
  if (recipe.draft() == nullptr || !recipe.settings().input().ok()) return {};
  Alternative other = PlacedByRay(recipe, launch);
  return other.steps.empty() ? std::vector<Alternative>() : std::vector{std::move(other)};
}

}  // namespace

Framework VllmFramework() {
  return {.op = "vllm",
          .meaning = "vLLM's engines and their workers.",
          .settings = VllmFields(),
          .steps = VllmSteps,
          .unmodelled = UnmodelledVllmSettings(),
          .alternatives = VllmAlternatives,
          .version = [](const Recipe& recipe) { return std::optional(VllmVersionOf(recipe).named); },
          .needs_draft = true};
}

}  // namespace pgsim::sim
