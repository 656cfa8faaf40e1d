// verl's PPO trainer, as in 0.8.0.dev (commit b178a3cd56).
#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/scenario/frameworks/dotted_settings.h"
#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {
namespace {

constexpr int kMostColocated = 16;
constexpr const char* kRolloutWidth = "actor_rollout_ref.rollout.tensor_model_parallel_size";

FieldTable VerlSettings() {
  using enum Form;
  return {{"trainer.nnodes|nnodes", kPositive, "Groups.", "1"},
          {"trainer.n_gpus_per_node|n_gpus_per_node", kPositive, "Bundles in each group.", "8"},
          {"max_colocate_count", kPositive, "CPUs in each bundle, and workers that can share its GPU.", "3"},
          {"accelerator_type", kText, "Adds 0.0001 of the resource of exactly that name to each bundle."},
          {"worker_groups", kOneOrMore, "pgsim's own: names of worker groups that share the pool."},
          {"reward_model.enable_resource_pool", kFlag, "Gives the reward model a pool of its own.", "false"},
          {"reward_model.nnodes", kPositive, "Groups in the reward model's pool.", "1"},
          {"reward_model.n_gpus_per_node", kPositive, "Bundles in each of the reward model's groups.", "8"},
          {absl::StrCat(kRolloutWidth, "|tensor_model_parallel_size"), kPositive,
           "Used only for the invariant.", "1"}};
}

struct ResourcePool {
  std::string section;  // Of the settings that size it.
  std::string prefix;   // Of its parts.
  int groups = 1;
  int gpus_per_group = 8;
  int colocate_count = 3;
  Quantities bundle;

  int gpus() const { return groups * gpus_per_group; }
  std::string GroupPart(int index) const { return Numbered(prefix + "pg", index); }
};

std::string WorkersPart(const std::string& role, int group) { return Numbered(role + "worker", group); }

ResourcePool ReadPool(const DottedSettings& settings, const std::string& section, std::string prefix) {
  ResourcePool pool{
      .section = section,
      .prefix = std::move(prefix),
      .groups = settings.Get(section + ".nnodes").Integer(1, kMaxFrameworkCount),
      .gpus_per_group = settings.Get(section + ".n_gpus_per_node").Integer(1, kMaxFrameworkWidth),
      .colocate_count = settings.Get("max_colocate_count").Integer(1, kMaxFrameworkWidth)};
  pool.bundle = {{"CPU", pool.colocate_count}, {"GPU", 1}};
  if (const auto type = settings["accelerator_type"]) pool.bundle[type->Text()] = 0.0001;
  return pool;
}

// The prefix of each worker group's parts; never none.
std::vector<std::string> ReadWorkerGroups(const DottedSettings& settings) {
  const std::optional<Input> given = settings["worker_groups"];
  if (!given) return {""};
  std::vector<std::string> roles;
  for (const Input& item : given->OneOrMore()) {
    const std::string role = item.Text();
    if (role.empty() || role.find_first_of("[]") != std::string::npos)
      item.Fail("a name cannot be empty or hold a square bracket");
    if (std::count(roles.begin(), roles.end(), role + ".") > 0) item.Fail(Quoted(role) + " is listed twice");
    if (std::ssize(roles) == kMostColocated)
      item.Fail(absl::StrCat("more than the limit of ", kMostColocated, " worker groups"));
    if (item.ok()) roles.push_back(role + ".");
  }
  if (roles.empty()) roles.emplace_back();
  return roles;
}

// `test` comes before the first request.
void AddPool(const Recipe& recipe, const ResourcePool& pool, std::optional<Precondition> test,
             std::vector<Step>& steps) {
  WaitStep all_ready;
  for (int index = 0; index < pool.groups; ++index) {
    GroupStep group{{.name = recipe.NameOf(pool.GroupPart(index)),
                     .bundles = {{pool.bundle, pool.gpus_per_group}},
                     .strategy = "STRICT_PACK"}};
    group.precondition = std::exchange(test, std::nullopt);
    steps.push_back(recipe.Make(
        std::move(group),
        absl::StrCat("one of ", pool.section,
                     ".nnodes groups of n_gpus_per_node bundles, each with max_colocate_count CPUs")));
    all_ready.targets.push_back(recipe.RefTo(pool.GroupPart(index)));
  }
  steps.push_back(recipe.Make(std::move(all_ready)));
}

void AddWorkerGroup(const Recipe& recipe, const ResourcePool& pool, const std::string& role, bool is_main,
                    std::vector<Step>& steps) {
  RankStep ranks{.name = recipe.NameOf(role + "rank"),
                 .node_keys = {RankKey::kAddressText},
                 .local_ranks = LocalRanks::kByBundle};
  for (int index = 0; index < pool.groups; ++index) {
    WorkStep workers = recipe.Actor(WorkersPart(role, index),
                                    {{"CPU", 1}, {"GPU", 1.0 / pool.colocate_count}}, pool.GroupPart(index));
    workers.each_bundle = true;
    ranks.workers.push_back(recipe.RefTo(WorkersPart(role, index)));
    recipe.AddAndWait(steps, std::move(workers),
                      "n_gpus_per_node workers, each with 1/max_colocate_count of its bundle's GPU");
  }
  recipe.AddRanks(steps, std::move(ranks), is_main);
}

// Where it means the same, these name workers and not ranks, so that the order of addresses cannot matter.
void AddPoolInvariants(const Recipe& recipe, const ResourcePool& pool, const std::vector<std::string>& roles,
                       int width, std::vector<Step>& steps) {
  std::vector<std::string> in_group_order;
  for (int index = 0; index < pool.groups; ++index) {
    std::vector<Members> colocated;
    colocated.reserve(roles.size());
    for (const std::string& role : roles)
      colocated.push_back({WorkersPart(role, index), pool.gpus_per_group});
    recipe.AddColocation(steps, colocated, "equal ranks of the worker_groups share a GPU");
    in_group_order.push_back(colocated.front().part);
  }
  recipe.AddTensorGroups(steps,
                         pool.gpus_per_group % width == 0 ? in_group_order : std::vector<std::string>{"rank"},
                         width, "tensor_model_parallel_size");
}

std::vector<Step> VerlSteps(const Recipe& recipe) {
  const DottedSettings settings(recipe.settings(), VerlSettings());
  const ResourcePool main = ReadPool(settings, "trainer", "");
  const ResourcePool reward = ReadPool(settings, "reward_model", "reward_model.");
  const bool has_reward_pool = settings.Get("reward_model.enable_resource_pool").Flag();
  const int wanted = main.gpus() + (has_reward_pool ? reward.gpus() : 0);
  const std::vector<std::string> roles = ReadWorkerGroups(settings);
  if (!recipe.AllowsWorkers(wanted + main.gpus() * (std::ssize(roles) - 1))) return {};

  WorkStep runner = recipe.Actor("task_runner", {{"CPU", 1}}, "");
  AddPool(recipe, main,
          Precondition{.resource = "GPU",
                       .quantity = static_cast<double>(wanted),
                       .rejection = FrameworkError(absl::StrCat(
                           "verl wants ", CountOf(wanted, "GPU"),
                           " (nnodes x n_gpus_per_node), and fewer are free in the whole cluster"))},
          runner.steps);
  for (const std::string& role : roles)
    AddWorkerGroup(recipe, main, role, role == roles.front(), runner.steps);
  AddPoolInvariants(recipe, main, roles, settings.Get(kRolloutWidth).Integer(1, kMaxFrameworkWidth),
                    runner.steps);
  if (has_reward_pool) {
    AddPool(recipe, reward, std::nullopt, runner.steps);
    AddWorkerGroup(recipe, reward, reward.prefix, false, runner.steps);
  }
  std::vector<Step> steps;
  recipe.AddAndWait(steps, std::move(runner), "verl's TaskRunner, which takes one CPU outside the groups");
  return recipe.ForDuration(std::move(steps));
}

}  // namespace

Framework VerlFramework() {
  return {"verl",
          "verl's resource pools and worker groups.",
          VerlSettings(),
          VerlSteps,
          {"data_parallel_size", "expert_parallel_size", "pipeline_model_parallel_size",
           "actor_rollout_ref.rollout.data_parallel_size", "actor_rollout_ref.rollout.expert_parallel_size",
           "actor_rollout_ref.rollout.pipeline_model_parallel_size", "actor_rollout_ref.actor.megatron",
           "reward_model.enable", "reward.reward_model", "rollout.nnodes", "rollout.n_gpus_per_node"}};
}

}  // namespace pgsim::sim
