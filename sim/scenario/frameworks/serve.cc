// Ray Serve's controller, which starts the replicas of its deployments and then scales them up.
#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/scenario/frameworks/actor_options.h"
#include "sim/scenario/frameworks/amounts.h"
#include "sim/scenario/frameworks/framework.h"
#include "sim/scenario/frameworks/serve_deployment.h"
#include "sim/scenario/frameworks/serve_llm_engine.h"
#include "sim/scenario/node_table.h"

namespace pgsim::sim {
namespace {

constexpr int kFirstRayThatPinsReplicas = 57;

void AddSpreadReplicas(const Recipe& recipe, const Deployment& deployment, int count,
                       std::vector<Step>& steps) {
  WorkStep replicas = deployment.replica;
  replicas.name = recipe.NameOf("replica");
  replicas.count = count;
  replicas.scheduling = {.policy = WorkPolicy::kSpread};
  AddChildren(recipe, "child", replicas);
  recipe.AddAndWait(steps, std::move(replicas), "num_replicas actors with ray_actor_options, spread");
}

// Each replica has its own bundles, so starting them in turn changes no placement. A stuck replica holds up
// no other.
void AddReplicasInGroups(const Recipe& recipe, Deployment& deployment, int count, const GroupStep& each,
                         std::vector<Step>& steps) {
  const int sharers = deployment.gang_size.value_or(1);
  const auto group_of = [&](int index) {
    return Numbered(deployment.gang_size ? "gang" : "replica", index / sharers) + ".pg";
  };
  for (int index = 0; index < count; index += sharers) {
    GroupStep group = each;
    group.name = recipe.NameOf(group_of(index));
    group.lifetime = deployment.replica.lifetime;
    steps.push_back(recipe.Make(std::move(group), deployment.group_reason));
  }
  const bool is_pinned = deployment.gang_size || recipe.HasRay(kFirstRayThatPinsReplicas);
  WaitStep all;
  for (int index = 0; index < count; ++index) {
    const std::string part = Numbered("replica", index);
    WorkStep replica = deployment.replica;
    replica.name = recipe.NameOf(part);
    replica.group = recipe.RefTo(group_of(index));
    if (is_pinned) replica.bundle_index = index % sharers * (BundleCount(each) / sharers);
    replica.capture = true;
    std::optional<Rejection> raised = AddLlmEngine(recipe, deployment, index, group_of(index), replica.steps);
    if (!deployment.rejection) deployment.rejection = std::move(raised);
    AddChildren(recipe, part + ".child", replica);
    steps.push_back(recipe.WaitFor(group_of(index)));
    steps.push_back(recipe.Make(std::move(replica),
                                is_pinned ? "a replica with ray_actor_options, in its first bundle"
                                          : "a replica with ray_actor_options, in any bundle of its group"));
    steps.push_back(recipe.Make(WaitStep{.targets = {recipe.RefTo(part)}, .only_until_rest = true}));
    all.targets.push_back(recipe.RefTo(part));
  }
  steps.push_back(recipe.Make(std::move(all)));
  AddLlmGangRanks(recipe, deployment, count, steps);
}

// Which of its settings a replica that cannot start is up against.
std::string NoteFor(const Deployment& deployment, bool is_at_max) {
  std::string note;
  if (is_at_max) {
    note = absl::StrCat("it fails only at its maximum: autoscaling starts with ",
                        CountOf(deployment.first_replicas, "replica"), ", and max_replicas is ",
                        deployment.most_replicas);
  } else if (deployment.starts_above_minimum) {
    note = absl::StrCat("it fails at the start: initial_replicas is ", deployment.first_replicas);
  } else if (deployment.autoscales) {
    note = "it fails already at its minimum: autoscaling starts with " +
           CountOf(deployment.first_replicas, "replica");
  }
  if (!deployment.most_per_node) return note;
  return absl::StrCat(note, note.empty() ? "" : "; ", "max_replicas_per_node is ", *deployment.most_per_node,
                      ", which Serve keeps to with a resource that each node has 1 of");
}

// The replicas that it starts with, or those that autoscaling adds to them.
std::vector<Step> ReplicaSteps(const Recipe& own, Deployment& deployment, bool is_at_max) {
  const Recipe recipe = is_at_max ? own.Part("at_max", own.settings()) : own;
  const int count =
      is_at_max ? deployment.most_replicas - deployment.first_replicas : deployment.first_replicas;
  std::vector<Step> steps;
  if (count == 0) return steps;
  deployment.group ? AddReplicasInGroups(recipe, deployment, count, *deployment.group, steps)
                   : AddSpreadReplicas(recipe, deployment, count, steps);
  const std::string note = NoteFor(deployment, is_at_max);
  ForEachStep(steps, [&](Step& step) { step.note = note; });
  return steps;
}

// One recipe for each deployment that the user describes. They refer to `settings`.
std::vector<Recipe> DeploymentsOf(const Recipe& recipe, std::deque<Fields>& settings) {
  const std::optional<Input> listed = recipe.settings()["deployments"];
  if (!listed) return {recipe};
  for (const std::string& key : KeysOf(DeploymentFields())) {
    if (const auto stray = recipe.settings()[key]) stray->Fail("with deployments, give this in each of them");
  }
  std::vector<Recipe> recipes;
  for (const Input& item : listed->Items()) {
    RefuseUnmodelled(item, UnmodelledDeploymentSettings());
    const Fields& own = settings.emplace_back(item, recipe.settings().TableOf("deployment"));
    recipes.push_back(recipe.Part(own.Name(), own));
  }
  return recipes;
}

// The same, with those that Serve LLM adds. A list of deployments has its own ingress.
std::vector<Recipe> WithLlmHelpers(const Recipe& recipe, const Fields& defaults,
                                   std::deque<Fields>& settings) {
  std::vector<Recipe> recipes = DeploymentsOf(recipe, settings);
  const std::optional<Input> ingress = recipe.settings()["ingress_deployment_config"];
  if (recipe.settings()["engine_kwargs"]) {
    if (ingress) RefuseUnmodelled(*ingress, UnmodelledDeploymentSettings());
    recipes.push_back(
        recipe.Part("ingress", ingress ? settings.emplace_back(*ingress, recipe.settings().TableOf("ingress"))
                                       : defaults));
  } else if (ingress) {
    ingress->Fail("only Serve LLM takes this; give engine_kwargs too");
  }
  return recipes;
}

// Takes out of each list the requests before its first wait. An engine takes seconds to start, by when Ray
// has placed what it can of those, so the search is spared their interleavings with its steps.
std::vector<std::vector<Step>> TakeFirstRequests(std::vector<std::vector<Step>>& lists) {
  std::vector<std::vector<Step>> firsts;
  for (std::vector<Step>& list : lists) {
    const auto wait = std::ranges::find_if(
        list, [](const Step& step) { return std::holds_alternative<WaitStep>(step.action); });
    if (wait == list.end()) continue;
    std::get<WaitStep>(firsts.emplace_back(list.begin(), wait + 1).back().action).only_until_rest = true;
    list.erase(list.begin(), wait);
  }
  return firsts;
}

std::optional<FrameworkVersion> VllmOfServe(const Recipe& recipe) {
  std::deque<Fields> settings;
  for (const Recipe& own : DeploymentsOf(recipe, settings)) {
    if (own.settings()["engine_kwargs"]) return VllmOfServeLlm(own).named;
  }
  return std::nullopt;
}

std::vector<Step> ServeSteps(const Recipe& recipe) {
  const SourceLocation place = recipe.settings().input().location();
  const Value nothing{.kind = Value::Kind::kMap, .line = place.line, .column = place.column};
  Reading reading{place.file};
  const Fields defaults(Input(nothing, reading, place.path), recipe.settings().TableOf("ingress"));
  std::deque<Fields> settings;
  std::vector<std::vector<Step>> starts;
  std::vector<std::vector<Step>> growths;
  std::optional<Rejection> rejection;
  int64_t workers = 0;
  for (const Recipe& own : WithLlmHelpers(recipe, defaults, settings)) {
    Deployment deployment = ReadDeployment(own);
    const int64_t each = (deployment.llm ? deployment.llm->workers() : 0) + ChildrenOfEach(own);
    workers += deployment.most_replicas * std::max<int64_t>(each, 1);
    if (!recipe.AllowsWorkers(workers) || !own.settings().input().ok()) return {};
    // A deployment outlives its driver, unless that one shuts Serve down.
    if (!recipe.duration()) deployment.replica.lifetime = "detached";
    starts.push_back(ReplicaSteps(own, deployment, false));
    growths.push_back(ReplicaSteps(own, deployment, true));
    if (rejection || !deployment.rejection) continue;
    rejection = deployment.rejection;
    if (own.name() != recipe.name())
      rejection->cause =
          absl::StrCat("in ", own.name().substr(recipe.name().size() + 1), ", ", rejection->cause);
  }
  WorkStep controller = recipe.Actor("controller", {{kHeadResource, 0.001}}, "");
  if (!recipe.duration()) controller.lifetime = "detached";
  // The order of deployments follows their code, and that of applications how long each takes to import.
  if (VllmOfServe(recipe)) recipe.AddSideBySide(controller.steps, TakeFirstRequests(starts));
  recipe.AddSideBySide(controller.steps, std::move(starts));
  recipe.AddSideBySide(controller.steps, std::move(growths));
  std::vector<Step> steps;
  recipe.AddAndWait(steps, std::move(controller), "Serve's controller, on the head");
  return rejection ? recipe.Refuse(*std::move(rejection), std::move(steps))
                   : recipe.ForDuration(std::move(steps));
}

}  // namespace

Framework ServeFramework() {
  const FieldTable name = {{"name", Form::kName, "What its parts have after the step's name.", kRequired}};
  const FieldTable several = {{"deployments", Many(Record("deployment", name + DeploymentFields())),
                               "Several deployments, each with a `name` and the settings above."},
                              {"ingress_deployment_config", Record("ingress", PlainDeploymentFields()),
                               "The settings of `j.ingress`."}};
  return {"serve",    "Ray Serve's deployments, or Serve LLM.", DeploymentFields() + several,
          ServeSteps, UnmodelledDeploymentSettings(),           nullptr,
          VllmOfServe};
}

}  // namespace pgsim::sim
