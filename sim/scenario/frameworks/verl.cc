// What verl's trainers ask of Ray, in their order. Actors that hold nothing are left out, but for the runner.
#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/scenario/frameworks/verl_settings.h"

namespace pgsim::sim {
namespace {

constexpr int kCpusOfSeparateBundle = 2;
constexpr int kCpusOfAsyncStage = 10;
constexpr int kCpusOfMessageQueue = 2;

// A pool as a part of the job.
struct PoolParts {
  VerlPool size;
  std::string prefix;
  int colocate_count = 3;
  const char* strategy = "STRICT_PACK";

  std::string GroupPart(int index) const { return Numbered(prefix + "pg", index); }
};

std::string WorkersPart(const std::string& role, int group) { return Numbered(role + "worker", group); }

class VerlLauncher {
 public:
  VerlLauncher(const Recipe& recipe, const VerlJob& job)
      : recipe_(recipe), job_(job), trainer_{job.trainer, "", job.colocate_count} {}

  std::vector<Step> Launch() const {
    if (!recipe_.AllowsWorkers(job_.workers())) return {};
    std::vector<Step> steps;
    switch (job_.program) {
      case VerlProgram::kPpo:
      case VerlProgram::kOneStepOff:
        AddParent(steps, "task_runner", job_.runner_cpus, TrainerSteps(), "verl's TaskRunner");
        break;
      case VerlProgram::kFullyAsync:
        AddParent(steps, "task_runner", job_.runner_cpus, FullyAsyncSteps(), "verl's TaskRunner");
        break;
      case VerlProgram::kGeneration:
        AddReplicas(steps, job_.rollout, "rollout");
        break;
      case VerlProgram::kSupervised:
        AddTrainer(steps, 0);
        break;
    }
    return job_.rejection ? recipe_.Refuse(*job_.rejection, std::move(steps))
                          : recipe_.ForDuration(std::move(steps));
  }

 private:
  void AddParent(std::vector<Step>& steps, const std::string& part, int cpus, std::vector<Step> own,
                 const std::string& reason) const {
    WorkStep actor{{.kind = WorkKind::kActor, .name = recipe_.NameOf(part)}};
    if (cpus > 0) actor.num_cpus = cpus;
    actor.steps = std::move(own);
    recipe_.AddAndWait(steps, std::move(actor),
                       reason + (cpus > 0 ? ", outside the groups" : "; holds nothing"));
  }

  std::vector<Step> TrainerSteps() const {
    std::vector<Step> steps;
    if (job_.queue) AddTransferQueue(recipe_, *job_.queue, steps);
    AddTrainer(steps, job_.trainer.gpus() + (job_.reward_pool ? job_.reward_pool->gpus() : 0) +
                          (job_.teacher_pool ? job_.teacher_pool->gpus() : 0));
    if (job_.has_reward_workers) AddRewardWorkers(steps);
    if (job_.gpus_per_reward_server) AddServers(steps, "reward_model.server", *job_.gpus_per_reward_server);
    AddTeachers(steps, 0);
    if (job_.hybrid && job_.hybrid->servers_hold_cpus)
      AddServers(steps, "server", job_.hybrid->gpus_per_server);
    AddReplicas(steps, job_.rollout, "rollout");
    return steps;
  }

  std::vector<Step> FullyAsyncSteps() const {
    std::vector<Step> training;
    AddTrainer(training, job_.trainer.gpus());
    std::vector<Step> rollout;
    AddReplicas(rollout, job_.reward_replicas, "reward_model");
    AddTeachers(rollout, job_.teacher_pool ? job_.teacher_pool->gpus() : 0);
    AddReplicas(rollout, job_.rollout, "rollout");
    std::vector<Step> steps;
    AddParent(steps, "trainer", kCpusOfAsyncStage, std::move(training), "the FullyAsyncTrainer");
    AddParent(steps, "rollouter", kCpusOfAsyncStage, std::move(rollout), "the FullyAsyncRollouter");
    AddParent(steps, "message_queue", kCpusOfMessageQueue, {}, "the MessageQueue");
    return steps;
  }

  // verl first tests that `counted` devices are free, unless that is 0.
  void AddPool(std::vector<Step>& steps, const PoolParts& pool, int counted,
               const std::string& reason = "") const {
    Quantities bundle = {{"CPU", pool.colocate_count}, {job_.device, 1}};
    if (job_.accelerator_type) bundle[*job_.accelerator_type] = 0.0001;
    WaitStep all_ready;
    for (int index = 0; index < pool.size.nodes; ++index) {
      GroupStep group{{.name = recipe_.NameOf(pool.GroupPart(index)),
                       .bundles = {{bundle, pool.size.gpus_per_node}},
                       .strategy = pool.strategy}};
      if (index == 0 && counted > 0) {
        group.precondition = {
            .resource = job_.device,
            .quantity = static_cast<double>(counted),
            .rejection = FrameworkError(absl::StrCat("verl wants ", CountOf(counted, job_.device), " (",
                                                     reason.empty() ? "nnodes x n_gpus_per_node" : reason,
                                                     "), and fewer are free in the whole cluster"))};
      }
      steps.push_back(recipe_.Make(
          std::move(group),
          reason.empty()
              ? absl::StrCat("one of ", pool.size.section,
                             ".nnodes groups of n_gpus_per_node bundles, each with max_colocate_count CPUs")
              : reason));
      all_ready.targets.push_back(recipe_.RefTo(pool.GroupPart(index)));
    }
    steps.push_back(recipe_.Make(std::move(all_ready)));
  }

  // Returns their ranking.
  RankStep AddWorkerGroup(std::vector<Step>& steps, const PoolParts& pool, const std::string& role,
                          bool holds_gpus = true) const {
    RankStep ranks{.name = recipe_.NameOf(role + "rank"),
                   .node_keys = {RankKey::kAddressText},
                   .local_ranks = LocalRanks::kByBundle};
    for (int index = 0; index < pool.size.nodes; ++index) {
      const std::string part = WorkersPart(role, index);
      WorkStep workers =
          recipe_.Actor(part, {{"CPU", 1}, {job_.device, 1.0 / pool.colocate_count}}, pool.GroupPart(index));
      if (!holds_gpus) workers = {{.kind = WorkKind::kActor, .name = workers.name}, workers.group};
      workers.each_bundle = true;
      ranks.workers.push_back(recipe_.RefTo(part));
      recipe_.AddAndWait(steps, std::move(workers),
                         holds_gpus ? absl::StrCat("a worker in each bundle, with 1/", pool.colocate_count,
                                                   " of its ", job_.device)
                                    : "a worker in each bundle; holds nothing");
    }
    return ranks;
  }

  void AddTrainer(std::vector<Step>& steps, int counted) const {
    AddPool(steps, trainer_, counted);
    for (const std::string& role : job_.roles)
      recipe_.AddRanks(steps, AddWorkerGroup(steps, trainer_, role), role == job_.roles.front());
    AddInvariants(steps);
  }

  // Where it means the same, these name workers and not ranks, so that the order of addresses cannot matter.
  void AddInvariants(std::vector<Step>& steps) const {
    const int gpus_per_node = job_.trainer.gpus_per_node;
    std::vector<std::string> in_group_order;
    for (int index = 0; index < job_.trainer.nodes; ++index) {
      std::vector<Members> colocated;
      colocated.reserve(job_.roles.size());
      for (const std::string& role : job_.roles)
        colocated.push_back({WorkersPart(role, index), gpus_per_node});
      if (job_.device == "GPU")
        recipe_.AddColocation(steps, colocated, "equal ranks of the worker_groups share a GPU");
      in_group_order.push_back(colocated.front().part);
    }
    if (!job_.hybrid) return;
    const auto [tensor, gpus_per_server, is_older] = *job_.hybrid;
    if (gpus_per_node % gpus_per_server != 0 && !is_older) return AddWholeServers(steps, gpus_per_server);
    // A tensor-parallel group of several whole "nodes" is meant to span them.
    if (tensor > gpus_per_node && tensor % gpus_per_node == 0) return;
    recipe_.AddTensorGroups(steps,
                            gpus_per_node % tensor == 0 ? in_group_order : std::vector<std::string>{"rank"},
                            tensor, "tensor_model_parallel_size");
  }

  // A server runs on one node, whichever nodes its workers are on, so no split is excused.
  void AddWholeServers(std::vector<Step>& steps, int gpus_per_server) const {
    std::vector<Step> added;
    recipe_.AddInvariant(
        added, AssertionKind::kSameNodeBlocks, {"rank"},
        absl::StrCat("the ", gpus_per_server, " GPUs of each rollout server are on one node"),
        gpus_per_server);
    for (Step& step : added) {
      std::get<ExpectStep>(step.action).assertions.front().allows_forced_splits = false;
      steps.push_back(std::move(step));
    }
  }

  void AddRewardWorkers(std::vector<Step>& steps) const {
    const std::string role = "reward_model.";
    const PoolParts pool =
        job_.reward_pool ? PoolParts{*job_.reward_pool, role, job_.colocate_count} : trainer_;
    if (job_.reward_pool) AddPool(steps, pool, 0);
    recipe_.AddRanks(steps, AddWorkerGroup(steps, pool, role, job_.reward_workers_hold_gpus), false);
  }

  void AddTeachers(std::vector<Step>& steps, int counted) const {
    if (!job_.teacher_pool) return;
    const PoolParts pool{*job_.teacher_pool, "teacher.", job_.colocate_count};
    AddPool(steps, pool, counted);
    AddWorkerGroup(steps, pool, pool.prefix);
  }

  void AddReplicas(std::vector<Step>& steps, const VerlReplicas& replicas, const std::string& part) const {
    for (int index = 0; index < replicas.count; ++index) {
      const PoolParts pool{replicas.each, Numbered(part, index) + ".", kCpusOfSeparateBundle, "PACK"};
      AddPool(steps, pool, pool.size.gpus(), "a separate replica of " + pool.size.section);
      AddWorkerGroup(steps, pool, pool.prefix);
      for (int group = 0; group < pool.size.nodes && pool.size.gpus_per_node > 1; ++group) {
        recipe_.AddInvariant(steps, AssertionKind::kSameNode, {WorkersPart(pool.prefix, group)},
                             "the GPUs of each separate replica's server are on one node");
      }
    }
  }

  // Each is tied to the node of its first worker.
  void AddServers(std::vector<Step>& steps, const std::string& part, int gpus_per_server) const {
    const int gpus_per_node = job_.trainer.gpus_per_node;
    for (int index = 0; index < job_.trainer.nodes; ++index) {
      const auto servers_below = [&](int node) {
        return (node * gpus_per_node + gpus_per_server - 1) / gpus_per_server;
      };
      WorkStep servers = recipe_.Actor(Numbered(part, index), {{"CPU", 1}}, "");
      servers.count = servers_below(index + 1) - servers_below(index);
      if (servers.count == 0) continue;
      servers.scheduling = {.policy = WorkPolicy::kAffinity};
      servers.target.beside_rank = recipe_.RefTo(gpus_per_node % gpus_per_server == 0
                                                     ? WorkersPart(job_.roles.front(), index)
                                                     : absl::StrCat("rank[", index * gpus_per_node, "]"));
      recipe_.AddAndWait(steps, std::move(servers),
                         "inference servers, outside the groups and beside their workers");
    }
  }

  const Recipe& recipe_;
  const VerlJob& job_;
  PoolParts trainer_;
};

std::vector<Step> VerlSteps(const Recipe& recipe) {
  return VerlLauncher(recipe, ReadVerlJob(recipe)).Launch();
}

std::vector<Alternative> VerlAlternatives(const Recipe& recipe) {
  VerlJob job = ReadVerlJob(recipe);
  if (!job.queue || job.queue->has_group || job.queue->units == 0 || !job.queue->required_resource.empty())
    return {};
  const auto has_no_cpus = [](const NodeSpec& node) { return QuantityIn(node.resources, "CPU") == 0; };
  if (recipe.draft() == nullptr || std::ranges::none_of(recipe.draft()->nodes, has_no_cpus)) return {};
  job.queue->required_resource = "CPU";
  return {{kStorageResource, R"("CPU")", VerlLauncher(recipe, job).Launch()}};
}

}  // namespace

Framework VerlFramework() {
  return {.op = "verl",
          .meaning = "verl's trainers, with their pools and helpers.",
          .settings = VerlSettings(),
          .steps = VerlSteps,
          .unmodelled = UnmodelledVerlSettings(),
          .alternatives = VerlAlternatives,
          .version = [](const Recipe& recipe) { return std::optional(VerlVersion(recipe).named); },
          .needs_draft = true};
}

}  // namespace pgsim::sim
