// Ray Serve's replicas, as in Ray 2.54.
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/ray/core/call_checks.h"
#include "sim/scenario/frameworks/actor_options.h"
#include "sim/scenario/frameworks/amounts.h"
#include "sim/scenario/frameworks/framework.h"
#include "sim/scenario/frameworks/serve_llm.h"
#include "sim/scenario/node_table.h"

namespace pgsim::sim {
namespace {

struct Deployment {
  int replicas = 1;
  WorkStep replica;
  std::optional<GroupStep> group;
  std::string group_reason;
  std::optional<ServeLlm> llm;
};

// What the replica's actor asks for, without its accelerator type.
Quantities ShapeOf(WorkStep replica) {
  replica.accelerator_type.reset();
  return RequestsOf(replica).held;
}

Deployment ReadDeployment(const Fields& settings) {
  Deployment deployment{.replicas = settings.Get("num_replicas").Integer(1, kMaxFrameworkCount),
                        .replica = {{.kind = WorkKind::kActor}}};
  if (const auto options = settings["ray_actor_options"])
    deployment.replica = ReadActorOptions(*options, settings.TableOf("actor_options"));
  deployment.replica.num_cpus = deployment.replica.num_cpus.value_or(1);
  deployment.llm = ReadServeLlm(settings, ShapeOf(deployment.replica));
  if (deployment.llm) {
    deployment.group = deployment.llm->group;
    deployment.group_reason = deployment.llm->group_reason;
    return deployment;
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
    if (deployment.llm) rejection = AddLlmEngine(recipe, *deployment.llm, part, index == 0, replica.steps);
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
  const FieldTable settings = {
      {"num_replicas", kPositive, "Replicas.", "1"},
      {"ray_actor_options", Record("actor_options", RequestFields()), "`num_cpus` is 1 by default."},
      {"placement_group_bundles", kBundles, "Gives each replica its own group."},
      {"placement_group_strategy", StrategyType(), "Serve raises at this without bundles.", "PACK"},
      {"max_replicas_per_node", kAnything, "Serve raises at this with bundles. Without, it is bad input."},
      ChildrenField()};
  return {"serve",
          "A Ray Serve deployment, or Serve LLM.",
          settings + ServeLlmFields(),
          ServeSteps,
          {"autoscaling_config", "deployment_config", "gang_scheduling_config",
           "placement_group_bundle_label_selector", "placement_group_fallback_strategy",
           "max_ongoing_requests", "max_queued_requests"}};
}

}  // namespace pgsim::sim
