#include "sim/scenario/frameworks/serve_deployment.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/ray/cluster/implicit_resources.h"
#include "sim/ray/core/call_checks.h"
#include "sim/scenario/frameworks/actor_options.h"
#include "sim/scenario/frameworks/amounts.h"

namespace pgsim::sim {
namespace {

constexpr int kMostAutoReplicas = 100;     // AutoscalingConfig.default.
constexpr int kMostReplicasPerNode = 100;  // MAX_REPLICAS_PER_NODE_MAX_VALUE.
constexpr int kFirstRayWithGangs = 55;

// Serve stops at the first fault.
void Raise(Deployment& deployment, std::string cause) {
  if (!deployment.rejection) deployment.rejection = FrameworkError(std::move(cause));
}

// What the replica's actor asks for, without its accelerator type.
Quantities ShapeOf(WorkStep replica) {
  replica.accelerator_type.reset();
  return RequestsOf(replica).held;
}

void ReadReplicaCounts(const Fields& settings, Deployment& deployment) {
  const Input count = settings.Get("num_replicas");
  const bool is_auto = count.value().text == "auto";
  const std::optional<Input> given = settings["autoscaling_config"];
  if (!is_auto) deployment.first_replicas = deployment.most_replicas = count.Integer(1, kMaxFrameworkCount);
  if (is_auto) deployment.most_replicas = kMostAutoReplicas;
  deployment.autoscales = is_auto || given;
  if (!given) return;
  if (!is_auto && settings["num_replicas"])
    Raise(deployment, "num_replicas must be \"auto\" or absent beside autoscaling_config");
  const Fields config(*given, settings.TableOf("autoscaling_config"));
  const int fewest = config.Get("min_replicas").Integer(0, kMaxFrameworkCount);
  const std::optional<Input> initial = config["initial_replicas"];
  const int first = initial ? initial->Integer(0, kMaxFrameworkCount) : fewest;
  const int most = is_auto && !config["max_replicas"]
                       ? kMostAutoReplicas
                       : config.Get("max_replicas").Integer(1, kMaxFrameworkCount);
  if (most < fewest)
    Raise(deployment, absl::StrCat("max_replicas ", most, " is below min_replicas ", fewest));
  if (first < fewest || first > most)
    Raise(deployment, "initial_replicas must be between min_replicas and max_replicas");
  deployment.first_replicas = first;
  deployment.starts_above_minimum = first > fewest;
  deployment.most_replicas = std::max(first, most);
}

void ReadReplica(const Fields& settings, Deployment& deployment) {
  WorkStep& replica = deployment.replica = {{.kind = WorkKind::kActor}};
  if (const auto given = settings["ray_actor_options"]) {
    RefuseUnmodelled(*given, {"object_store_memory"});
    const Fields options(*given, settings.TableOf("actor_options"));
    ReadRequest(options, replica);
    ReadSelector(options, replica);
  }
  replica.num_cpus = replica.num_cpus.value_or(1);
}

void ReadOwnGroup(const Fields& settings, Deployment& deployment) {
  if (deployment.llm) {
    deployment.group = deployment.llm->group;
    deployment.group_reason = deployment.llm->group_reason;
  } else if (const auto bundles = settings["placement_group_bundles"]) {
    deployment.group = GroupStep{{.strategy = settings.Get("placement_group_strategy").Text()}};
    deployment.group_reason = "placement_group_bundles, for one of num_replicas";
    ReadBundles(*bundles, *deployment.group);
    std::erase_if(deployment.group->bundles, [](const BundleSpec& bundle) { return bundle.count == 0; });
  }
  for (const std::string key : {"placement_group_strategy", "placement_group_bundle_label_selector"}) {
    if (!deployment.group && settings[key]) Raise(deployment, key + " needs placement_group_bundles");
  }
  const std::optional<Input> given = settings["placement_group_bundle_label_selector"];
  if (!given || !deployment.group) return;
  std::vector<Labels> selectors = ReadSelectors(*given);
  if (selectors.size() == 1) selectors = std::vector(BundleCount(*deployment.group), selectors.front());
  deployment.group->selectors = std::move(selectors);
}

// ReplicaConfig._validate_placement_group_options.
void CheckFirstBundle(const Release& release, Deployment& deployment) {
  if (!deployment.group || deployment.rejection) return;
  deployment.rejection = CheckGroupCall(*deployment.group, false, release);
  if (deployment.rejection) return;
  const Quantities& first = deployment.group->bundles.front().resources;
  for (const auto& [resource, quantity] : ShapeOf(deployment.replica)) {
    if (resource == "memory" || quantity <= QuantityIn(first, resource)) continue;
    Raise(deployment,
          absl::StrCat("the replica's actor must fit in the first bundle, but ray_actor_options asks for ",
                       resource, " ", Decimal(quantity), " and that bundle has ",
                       Decimal(QuantityIn(first, resource)),
                       resource == "CPU" ? " (num_cpus is 1 by default)" : ""));
  }
}

// DeploymentScheduler._prepare_gangs_for_deployment.
void FormGang(const Recipe& recipe, int size, const std::string& strategy, Deployment& deployment) {
  const GroupStep each =
      deployment.group.value_or(GroupStep{{.bundles = {{RequestsOf(deployment.replica).held}}}});
  if (deployment.rejection || !recipe.AllowsWorkers(int64_t{size} * BundleCount(each))) return;
  GroupStep gang{{.strategy = strategy}};
  for (int member = 0; member < size; ++member) {
    gang.bundles.insert(gang.bundles.end(), each.bundles.begin(), each.bundles.end());
    if (!each.selectors) continue;
    std::vector<Labels>& selectors = gang.selectors ? *gang.selectors : gang.selectors.emplace();
    selectors.insert(selectors.end(), each.selectors->begin(), each.selectors->end());
  }
  deployment.group_reason = deployment.group ? "placement_group_bundles for each of gang_size replicas"
                                             : "a bundle of ray_actor_options for each of gang_size replicas";
  deployment.group = std::move(gang);
  deployment.gang_size = size;
}

void ReadGang(const Recipe& recipe, Deployment& deployment) {
  const Fields& settings = recipe.settings();
  const std::optional<Input> given = settings["gang_scheduling_config"];
  if (!given) return;
  if (deployment.llm)
    return given->Fail("pgsim models Serve LLM's gangs only as data_parallel_size makes them");
  const Fields config(*given, settings.TableOf("gang"));
  const int size = config.Get("gang_size").Integer(1, kMaxFrameworkCount);
  if (!recipe.HasRay(kFirstRayWithGangs)) Raise(deployment, "gang_scheduling_config needs Ray 2.55 or later");
  for (const std::string key : {"max_replicas_per_node", "placement_group_strategy"}) {
    if (settings[key]) Raise(deployment, key + " cannot be used with gang_scheduling_config");
  }
  if (config.Get("runtime_failure_policy").Text() == "RESTART_REPLICA")
    Raise(deployment, "Serve has not implemented RESTART_REPLICA");
  const std::optional<Input> scaling = settings["autoscaling_config"];
  const std::optional<Input> fewest = scaling ? scaling->Find("min_replicas") : std::nullopt;
  for (const int count : {deployment.first_replicas, deployment.most_replicas,
                          fewest ? fewest->Integer(0, kMaxFrameworkCount) : 0}) {
    if (count % size != 0)
      Raise(deployment, absl::StrCat(CountOf(count, "replica"), " cannot be split into gangs of ", size));
  }
  FormGang(recipe, size, config.Get("gang_placement_strategy").Text(), deployment);
}

// DPServer.get_deployment_options, which makes a replica of each data-parallel rank.
void SpreadOverDataParallelRanks(const Recipe& recipe, Deployment& deployment) {
  const Fields& settings = recipe.settings();
  const int size = deployment.llm ? deployment.llm->data_parallel_size() : 1;
  if (size == 1 || !deployment.group) return;
  const std::optional<Input> scaling = settings["autoscaling_config"];
  if (scaling && !scaling->Find("max_replicas") && !settings["num_replicas"])
    deployment.most_replicas = std::max(deployment.most_replicas, kMostAutoReplicas);
  if (!recipe.AllowsWorkers(int64_t{size} * deployment.most_replicas)) return;
  deployment.first_replicas *= size;
  deployment.most_replicas *= size;
  FormGang(recipe, size, "PACK", deployment);
}

// DeploymentScheduler._schedule_replica.
void ReadLimitPerNode(const Recipe& recipe, Deployment& deployment) {
  const std::optional<Input> given = recipe.settings()["max_replicas_per_node"];
  if (!given) return;
  if (deployment.group)
    return Raise(deployment, "max_replicas_per_node cannot be used with placement group bundles");
  const int most = given->Integer(INT32_MIN, INT32_MAX);
  if (most < 1 || most > kMostReplicasPerNode)
    return Raise(deployment, absl::StrCat("max_replicas_per_node must be from 1 to ", kMostReplicasPerNode));
  deployment.most_per_node = most;
  deployment.replica.resources[kImplicitPrefix + recipe.name()] = 1.0 / most;
}

}  // namespace

FieldTable PlainDeploymentFields() {
  using enum Form;
  const FieldTable autoscaling = {
      {"min_replicas", kCount, "The fewest replicas.", "1"},
      {"initial_replicas", kCount, "What it starts with; `min_replicas` by default."},
      {"max_replicas", kPositive, "The most replicas; 100 where `num_replicas` is `auto`.", "1"},
      {"target_ongoing_requests|target_num_ongoing_requests_per_replica|metrics_interval_s|look_back_period_"
       "s|"
       "smoothing_factor|upscale_smoothing_factor|downscale_smoothing_factor|upscaling_factor|"
       "downscaling_factor|downscale_delay_s|downscale_to_zero_delay_s|upscale_delay_s|aggregation_function|"
       "policy",
       kAnything, kNoBearing}};
  const FieldTable gang = {{"gang_size", kPositive, "Replicas that share a group.", kRequired},
                           {"gang_placement_strategy", Words({"PACK", "SPREAD"}), "Of that group.", "PACK"},
                           {"runtime_failure_policy", Words({"RESTART_GANG", "RESTART_REPLICA"}),
                            "Serve raises at the second.", "RESTART_GANG"}};
  const FieldTable actor =
      RequestFields() + SelectorFields() + FieldTable{{"runtime_env", kAnything, kNoBearing}};
  return {
      {"num_replicas", AnyOf({kPositive, Words({"auto"})}), "Replicas, or `auto` for 1 to 100.", "1"},
      {"autoscaling_config", Record("autoscaling_config", autoscaling),
       "Has `min_replicas`, `initial_replicas` and `max_replicas`."},
      {"ray_actor_options", Record("actor_options", actor), "`num_cpus` is 1 by default."},
      {"max_replicas_per_node", kInteger, "Serve raises at this with bundles or gangs."},
      {"placement_group_bundles", kBundles, "Gives each replica its own group."},
      {"placement_group_strategy", StrategyType(), "Serve raises at this without bundles.", "PACK"},
      {"placement_group_bundle_label_selector", Many(MapOf(kText)), "One for all bundles, or one for each."},
      {"gang_scheduling_config", Record("gang", gang), "`gang_size` replicas share a group."},
      ChildrenField(),
      {"max_ongoing_requests|max_queued_requests|backpressure_config|user_config|graceful_shutdown_wait_loop_"
       "s|"
       "graceful_shutdown_timeout_s|health_check_period_s|health_check_timeout_s|logging_config|"
       "request_router_config|rolling_update_percentage|max_surge_percent|max_concurrent_queries|route_"
       "prefix",
       kAnything, kNoBearing}};
}

FieldTable DeploymentFields() { return PlainDeploymentFields() + ServeLlmFields(); }

std::vector<std::string> UnmodelledDeploymentSettings() {
  return {"deployment_actors", "deployment_config", "placement_group_fallback_strategy"};
}

Deployment ReadDeployment(const Recipe& recipe) {
  const Fields& settings = recipe.settings();
  Deployment deployment;
  ReadReplicaCounts(settings, deployment);
  ReadReplica(settings, deployment);
  deployment.llm = ReadServeLlm(recipe, ShapeOf(deployment.replica));
  if (deployment.llm && !deployment.rejection) deployment.rejection = deployment.llm->rejection;
  ReadOwnGroup(settings, deployment);
  CheckFirstBundle(recipe.release(), deployment);
  ReadGang(recipe, deployment);
  SpreadOverDataParallelRanks(recipe, deployment);
  ReadLimitPerNode(recipe, deployment);
  return deployment;
}

}  // namespace pgsim::sim
