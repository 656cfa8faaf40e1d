// Ray Serve's replicas, and Serve LLM's, as in Ray 2.54.
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/ray/core/call_checks.h"
#include "sim/scenario/frameworks/actor_options.h"
#include "sim/scenario/frameworks/amounts.h"
#include "sim/scenario/frameworks/framework.h"
#include "sim/scenario/frameworks/vllm.h"
#include "sim/scenario/node_table.h"

namespace pgsim::sim {
namespace {

struct Deployment {
  int replicas = 1;
  WorkStep replica;
  std::optional<GroupStep> group;
  std::string group_reason;
  std::optional<Parallelism> llm;
};

// What the replica's actor asks for, without its accelerator type.
Quantities ShapeOf(WorkStep replica) {
  replica.accelerator_type.reset();
  return RequestsOf(replica).held;
}

void ReadLlmGroup(const Fields& settings, int workers, Deployment& deployment) {
  for (const char* key : {"placement_group_bundles", "placement_group_strategy"}) {
    if (const auto field = settings[key]) field->Fail("with engine_kwargs, use placement_group_config");
  }
  GroupStep& group = deployment.group.emplace();
  group.bundles = {{{{"GPU", 1}}, workers}};
  deployment.group_reason = "tensor_parallel_size x pipeline_parallel_size bundles";
  if (const auto given = settings["placement_group_config"]) {
    const Fields config(*given, settings.TableOf("llm_group"));
    group.strategy = config.Get("strategy").Text();
    group.bundles.clear();
    ReadBundles(config.Get("bundles"), group);
    deployment.group_reason = "placement_group_config";
  }
  deployment.group_reason += "; the first also holds ray_actor_options";
  std::erase_if(group.bundles, [](const BundleSpec& bundle) { return bundle.count == 0; });
  if (group.bundles.empty()) return;
  const Quantities accelerator = AcceleratorShare(settings["accelerator_type"]);
  for (BundleSpec& bundle : group.bundles) bundle.resources.insert(accelerator.begin(), accelerator.end());
  --group.bundles.front().count;
  group.bundles.insert(group.bundles.begin(),
                       {Sum(group.bundles.front().resources, ShapeOf(deployment.replica))});
}

Deployment ReadDeployment(const Fields& settings) {
  Deployment deployment{.replicas = settings.Get("num_replicas").Integer(1, kMaxFrameworkCount),
                        .replica = {{.kind = WorkKind::kActor}}};
  if (const auto options = settings["ray_actor_options"])
    deployment.replica = ReadActorOptions(*options, settings.TableOf("actor_options"));
  deployment.replica.num_cpus = deployment.replica.num_cpus.value_or(1);
  if (const auto engine = settings["engine_kwargs"]) {
    RefuseUnmodelled(*engine, UnmodelledVllmSettings());
    deployment.llm = ReadParallelism(Fields(*engine, settings.TableOf("engine")));
    ReadLlmGroup(settings, deployment.llm->workers(), deployment);
    return deployment;
  }
  for (const char* key : {"accelerator_type", "placement_group_config"}) {
    if (const auto field = settings[key]) field->Fail("only Serve LLM takes this; give engine_kwargs too");
  }
  if (const auto bundles = settings["placement_group_bundles"]) {
    deployment.group = GroupStep{{.strategy = settings.Get("placement_group_strategy").Text()}};
    deployment.group_reason = "placement_group_bundles, for one of num_replicas";
    ReadBundles(*bundles, *deployment.group);
    std::erase_if(deployment.group->bundles, [](const BundleSpec& bundle) { return bundle.count == 0; });
  }
  return deployment;
}

std::optional<Rejection> CheckDeployment(const Fields& settings, const Deployment& deployment) {
  const std::optional<Input> most_per_node = settings["max_replicas_per_node"];
  if (!deployment.group) {
    if (most_per_node) most_per_node->Fail("pgsim does not model max_replicas_per_node");
    if (!settings["placement_group_strategy"]) return std::nullopt;
    return FrameworkError("placement_group_strategy needs placement_group_bundles");
  }
  if (most_per_node)
    return FrameworkError("max_replicas_per_node cannot be used with placement group bundles");
  if (auto rejection = CheckGroupCall(*deployment.group, false, kReleases[0])) return rejection;
  Quantities first = deployment.group->bundles.front().resources;
  for (const auto& [resource, quantity] : ShapeOf(deployment.replica)) {
    if (resource == "memory" || quantity <= first[resource]) continue;
    return FrameworkError(
        absl::StrCat("the replica's actor must fit in the first bundle, but ray_actor_options asks for ",
                     resource, " ", Decimal(quantity), " and that bundle has ", Decimal(first[resource]),
                     resource == "CPU" ? " (num_cpus is 1 by default)" : ""));
  }
  return std::nullopt;
}

// Each replica has its own group, so starting them in turn changes no placement. A stuck replica holds up no
// other.
std::optional<Rejection> AddReplicasInGroups(const Recipe& recipe, const Deployment& deployment,
                                             const GroupStep& each, std::vector<Step>& steps) {
  for (int index = 0; index < deployment.replicas; ++index) {
    GroupStep group = each;
    group.name = recipe.NameOf(Numbered("replica", index) + ".pg");
    group.lifetime = deployment.replica.lifetime;
    steps.push_back(recipe.Make(std::move(group), deployment.group_reason));
  }
  std::optional<Rejection> rejection;
  WaitStep all;
  for (int index = 0; index < deployment.replicas; ++index) {
    const std::string part = Numbered("replica", index);
    WorkStep replica = deployment.replica;
    replica.name = recipe.NameOf(part);
    replica.group = recipe.RefTo(part + ".pg");
    replica.capture = true;
    if (deployment.llm) {
      VllmExecutor executor{
          .parallelism = *deployment.llm, .prefix = part + ".", .engine = part, .is_main = index == 0};
      rejection = AddVllmWorkers(recipe, executor, each.bundles, replica.steps);
    }
    AddChildren(recipe, part + ".child", replica);
    steps.push_back(recipe.WaitFor(part + ".pg"));
    steps.push_back(
        recipe.Make(std::move(replica), "a replica with ray_actor_options, in any bundle of its group"));
    steps.push_back(recipe.Make(WaitStep{.targets = {recipe.RefTo(part)}, .only_until_rest = true}));
    all.targets.push_back(recipe.RefTo(part));
  }
  steps.push_back(recipe.Make(std::move(all)));
  return rejection;
}

std::vector<Step> ServeSteps(const Recipe& recipe) {
  Deployment deployment = ReadDeployment(recipe.settings());
  const int64_t each = (deployment.llm ? deployment.llm->workers() : 0) + ChildrenOfEach(recipe);
  if (!recipe.AllowsWorkers(deployment.replicas * each)) return {};
  std::optional<Rejection> rejection = CheckDeployment(recipe.settings(), deployment);
  WorkStep controller = recipe.Actor("controller", {{kHeadResource, 0.001}}, "");
  // A deployment outlives its driver, unless that one shuts Serve down.
  if (!recipe.duration()) controller.lifetime = deployment.replica.lifetime = "detached";
  if (deployment.group) {
    std::optional<Rejection> of_engine =
        AddReplicasInGroups(recipe, deployment, *deployment.group, controller.steps);
    if (!rejection) rejection = std::move(of_engine);
  } else {
    WorkStep& replicas = deployment.replica;
    replicas.name = recipe.NameOf("replica");
    replicas.count = deployment.replicas;
    replicas.scheduling = {.policy = WorkPolicy::kSpread};
    AddChildren(recipe, "child", replicas);
    recipe.AddAndWait(controller.steps, std::move(replicas),
                      "num_replicas actors with ray_actor_options, spread");
  }
  std::vector<Step> steps;
  recipe.AddAndWait(steps, std::move(controller), "Serve's controller, on the head");
  return rejection ? recipe.Refuse(*std::move(rejection), std::move(steps))
                   : recipe.ForDuration(std::move(steps));
}

}  // namespace

Framework ServeFramework() {
  using enum Form;
  const FieldTable llm_group = {
      {"bundles", kBundles, "The replica's own request is added to the first.", kRequired},
      {"strategy", StrategyType(), "Of each replica's group.", "PACK"}};
  const FieldTable settings = {
      {"num_replicas", kPositive, "Replicas.", "1"},
      {"ray_actor_options", Record("actor_options", RequestFields()), "`num_cpus` is 1 by default."},
      {"placement_group_bundles", kBundles, "Gives each replica its own group."},
      {"placement_group_strategy", StrategyType(), "Serve raises at this without bundles.", "PACK"},
      {"max_replicas_per_node", kAnything, "Serve raises at this with bundles. Without, it is bad input."},
      ChildrenField(),
      {"engine_kwargs", Record("engine", ParallelismFields()), "Makes it Serve LLM."},
      {"accelerator_type", kText, "Serve LLM: adds 0.001 of `accelerator_type:<type>` to each bundle."},
      {"placement_group_config", Record("llm_group", llm_group), "Serve LLM: in place of GPU 1 a worker."}};
  return {"serve",
          "A Ray Serve deployment, or Serve LLM.",
          settings,
          ServeSteps,
          {"autoscaling_config", "deployment_config", "gang_scheduling_config",
           "placement_group_bundle_label_selector", "placement_group_fallback_strategy",
           "max_ongoing_requests", "max_queued_requests"}};
}

}  // namespace pgsim::sim
