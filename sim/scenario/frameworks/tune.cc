// Ray Tune's trials.
#include <algorithm>
#include <utility>

#include "sim/ray/core/call_checks.h"
#include "sim/scenario/frameworks/actor_options.h"
#include "sim/scenario/frameworks/amounts.h"
#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {
namespace {

Quantities ReadTrialResources(const Input& input) {
  Quantities bundle;
  Quantities custom;
  for (const auto& [key, field] : input.Entries()) {
    if (field.is_null() || key == "custom_resources") continue;
    const std::string resource = key == "cpu" ? "CPU" : key == "gpu" ? "GPU" : key;
    const bool is_custom = resource != "CPU" && resource != "GPU" && resource != "memory";
    if (!(is_custom ? custom : bundle).emplace(resource, ReadBundleAmount(resource, field)).second)
      field.Fail(resource + " is given in both upper and lower case");
  }
  if (const auto given = input.Find("custom_resources")) {
    if (Quantities replacement = ReadBundle(*given); !replacement.empty()) custom = std::move(replacement);
  }
  return Sum(bundle, custom);
}

// The group of a trial, and what its actor takes of bundle 0.
std::pair<GroupStep, Quantities> ReadFactory(const Recipe& recipe) {
  const Fields& settings = recipe.settings();
  GroupStep group{{.name = recipe.NameOf("pg"), .strategy = settings.Get("strategy").Text()}};
  const std::optional<Input> given = settings.Either("resources_per_trial", "bundles");
  if (given && (given->is_list() || settings["bundles"])) {
    ReadBundles(*given, group);
  } else {
    const bool is_default = !given || given->Entries().empty();
    group.bundles = {{is_default ? Quantities{{"CPU", 1}} : ReadTrialResources(*given)}};
  }
  std::erase_if(group.bundles, [](const BundleSpec& bundle) { return bundle.count == 0; });
  for (BundleSpec& bundle : group.bundles) bundle.resources = WithoutZeros(std::move(bundle.resources));
  if (group.bundles.empty()) return {group, {}};

  Quantities head = group.bundles.front().resources;
  if (head.empty() && --group.bundles.front().count == 0) group.bundles.erase(group.bundles.begin());
  if (group.bundles.empty())
    group.rejection = FrameworkError("a trial's only bundle is empty; it must ask for some resource");
  return {std::move(group), std::move(head)};
}

// Tune's _tune_task_and_actor_launch_hook.
void RejectWithoutRoom(const GroupStep& group, bool first_is_taken, WorkStep& child) {
  const Quantities asked = WithoutZeros(RequestsOf(child).held);
  for (const BundleSpec& bundle : group.bundles) {
    const auto is_covered = [&](const auto& need) {
      return QuantityIn(bundle.resources, need.first) >= need.second;
    };
    if (bundle.count > (std::exchange(first_is_taken, false) ? 1 : 0) &&
        std::ranges::all_of(asked, is_covered))
      return;
  }
  if (!asked.empty())
    child.rejection = FrameworkError("no trial resources are available: " + FormatQuantities(asked) +
                                     " fits no bundle but the trial's own; add one to bundles");
}

// The job of one trial, which has yet to be named.
WorkStep TrialJob(const Recipe& recipe) {
  auto [group, head] = ReadFactory(recipe);
  WorkStep trainable = recipe.Actor("trainable", head, "pg");
  trainable.bundle_index = 0;
  trainable.capture = true;
  trainable.duration = recipe.settings().Get("duration").Seconds();
  AddChildren(recipe, "child", trainable);
  if (!trainable.steps.empty())
    RejectWithoutRoom(group, !head.empty(), std::get<WorkStep>(trainable.steps.front().action));

  WorkStep trial{{.kind = WorkKind::kJob}};
  recipe.AddAndWait(trial.steps, std::move(group), "the trial's resources_per_trial or bundles");
  recipe.AddAndWait(trial.steps, std::move(trainable),
                    head.empty() ? "the trial's actor, which takes nothing because the first bundle was empty"
                                 : "the trial's actor, which takes all of the first bundle");
  return trial;
}

// Trials are equal, so it does not matter which of them follows one that has ended.
void AddTrialsInTurns(const Recipe& recipe, int samples, size_t at_once, std::vector<Step>& steps) {
  std::vector<std::vector<Step>> turns(at_once);
  for (int index = 0; index < samples; ++index) {
    const Recipe own = recipe.Part(Numbered("trial", index), recipe.settings());
    WorkStep trial = TrialJob(own);
    trial.name = own.name();
    recipe.AddAndWait(turns[index % at_once], std::move(trial), "a trial, max_concurrent_trials at a time");
  }
  recipe.AddSideBySide(steps, std::move(turns));
}

std::vector<Step> TuneSteps(const Recipe& recipe) {
  const int samples = recipe.settings().Get("num_samples").Integer(1, kMaxFrameworkCount);
  const int at_once = recipe.settings().Get("max_concurrent_trials").Integer(0, INT32_MAX);
  if (!recipe.AllowsWorkers(int64_t{samples} * ChildrenOfEach(recipe))) return {};
  std::vector<Step> steps;
  if (at_once > 0 && at_once < samples) {
    AddTrialsInTurns(recipe, samples, at_once, steps);
  } else {
    WorkStep trials = TrialJob(recipe);
    trials.name = recipe.NameOf("trial");
    trials.count = samples;
    recipe.AddAndWait(steps, std::move(trials), "num_samples trials, each with a group of its own");
  }
  std::optional<Rejection> rejection = CheckGroupCall(ReadFactory(recipe).first, false, recipe.release());
  return rejection ? recipe.Refuse(*std::move(rejection), std::move(steps)) : steps;
}

}  // namespace

Framework TuneFramework() {
  using enum Form;
  const FieldTable trial = {{"cpu", kAmount, "CPUs."},
                            {"gpu", kAmount, "GPUs."},
                            {"custom_resources", MapOf(kAmount), "Replaces the other custom keys."}};
  const FieldTable settings = {
      {"num_samples", kPositive, "Trials.", "1"},
      {"max_concurrent_trials", kCount, "How many run or wait at once; 0 is no limit.", "0"},
      {"resources_per_trial", AnyOf({MapOf(kAmount, trial), kBundles}),
       "One bundle, CPU 1 by default; or a list of bundles."},
      {"bundles", kBundles, "A `PlacementGroupFactory`'s, instead. An empty first bundle is dropped."},
      {"strategy", StrategyType(), "Of each trial's group.", "PACK"},
      ChildrenField(),
      {"duration", kSeconds, "Of each trial. Trials queue for one another, so they always end.", "3600"}};
  return {"tune",
          "Ray Tune: a group for each trial.",
          settings,
          TuneSteps,
          {"reuse_actors", "search_alg", "scheduler", "time_budget_s", "max_failures"}};
}

}  // namespace pgsim::sim
