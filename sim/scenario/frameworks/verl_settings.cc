#include "sim/scenario/frameworks/verl_settings.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

constexpr int kMostColocated = 16;
// Of the ranks that one model is divided among.
constexpr int kMostModelRanks = 65'536;

constexpr VersionNumber kFirstWithThreeCpus = {0, 7, 0};
constexpr VersionNumber kFirstWithRewardLoop = {0, 7, 1};
constexpr VersionNumber kFirstWithTeachers = {0, 8, 0};
constexpr VersionNumber kFirstWithV1 = {0, 9, 0};
constexpr VersionNumber kFirstWithNewQueue = {0, 9, 1};

constexpr const char* kPpoModule = "verl.trainer.main_ppo";
// The V1 trainer, before main_ppo ran it.
constexpr const char* kSyncModule = "verl.trainer.main_ppo_sync";
constexpr const char* kRollout = "actor_rollout_ref.rollout";
constexpr const char* kRewardEngine = "reward.reward_model.rollout";
constexpr const char* kTeachers = "distillation.teacher_models";
// It is dropped if there are others.
constexpr const char* kDefaultTeacher = "teacher_model";

struct Teacher {
  std::string name;
  int replicas = 0;
  int tensor = 2;
  int data = 1;

  int width() const { return tensor * data; }
};

struct VerlModule {
  const char* name;
  VerlProgram program;
  int runner_cpus;
};

constexpr VerlModule kVerlModules[] = {
    {kPpoModule, VerlProgram::kPpo, 0},
    {kSyncModule, VerlProgram::kPpo, 0},
    {"verl.experimental.one_step_off_policy.main_ppo", VerlProgram::kOneStepOff, 10},
    {"verl.experimental.fully_async_policy.fully_async_main", VerlProgram::kFullyAsync, 1},
    {"verl.trainer.main_generation_server", VerlProgram::kGeneration, 0},
    {"verl.trainer.sft_trainer_ray", VerlProgram::kSupervised, 0}};

std::vector<std::string> VerlModuleNames() {
  std::vector<std::string> names;
  for (const VerlModule& module : kVerlModules) names.emplace_back(module.name);
  return names;
}

std::vector<std::string> TrainerModes() { return {"sync", "colocate_async", "separate_async"}; }

FieldTable TrainerRows() {
  using enum Form;
  return {
      {"version", kText, "verl's release, from 0.3.0; by default 0.9.1."},
      {"module", Words(VerlModuleNames()), "What `python -m` runs.", kPpoModule},
      {"trainer.nnodes|nnodes", kPositive, "Groups.", "1"},
      {"trainer.n_gpus_per_node|n_gpus_per_node", kPositive, "Bundles in each group.", "8"},
      {"trainer.device", kText,
       "`npu` asks for NPUs. It counts only if the cluster has both kinds, or neither."},
      {"trainer.use_v1", kFlag, "From 0.9.0, `false` runs the older trainer, without TransferQueue.", "true"},
      {"trainer.v1.trainer_mode", Words(TrainerModes()), "The last adds separate rollout replicas.", "sync"},
      {"max_colocate_count", kPositive, "CPUs in each bundle, and workers that can share its GPU."},
      {"accelerator_type", kText, "Adds 0.0001 of the resource of exactly that name to each bundle."},
      {"worker_groups", kOneOrMore, "pgsim's own: names of worker groups that share the pool."}};
}

FieldTable RolloutRows() {
  using enum Form;
  const auto row = [](const std::string& name) { return absl::StrCat(kRollout, ".", name); };
  const auto size = [&](const std::string& name) { return absl::StrCat(row(name), "|", name); };
  return {{size("tensor_model_parallel_size"), kPositive, "TP. A replica has TP x DP x PP GPUs.", "2"},
          {size("data_parallel_size"), kPositive, "DP.", "1"},
          {size("pipeline_model_parallel_size"), kPositive, "PP. verl raises above 1.", "1"},
          {size("expert_parallel_size"), kPositive, "It must be 1 or TP x DP, except with `trtllm`.", "1"},
          {row("name"), kText, "The engine.", "vllm"},
          {row("mode"), kText, "`sync`, the default before 0.7.0, raises from then on."},
          {row("nnodes"), kCount, "The nodes of separate replicas, with `separate_async`.", "0"},
          {row("n_gpus_per_node"), kPositive, "The GPUs of each; by default the trainer's."},
          {row("disaggregation.enabled"), kFlag, "`true` is not modelled.", "false"},
          {"actor_rollout_ref.hybrid_engine", kFlag, "Whether replicas run on the trainer's GPUs.", "true"},
          {"rollout.nnodes", kCount, "The nodes of separate replicas, in the experimental trainers.", "1"},
          {"rollout.n_gpus_per_node", kPositive, "The GPUs of each.", "8"},
          {"async_training.use_trainer_do_validate", kFlag, "Adds replicas on the trainer's GPUs.", "false"},
          {"async_training.use_dynamic_resource_scheduling", kFlag, "Likewise.", "false"}};
}

FieldTable OtherModelRows() {
  using enum Form;
  const auto both = [](const char* name) {
    return absl::StrCat("reward.reward_model.", name, "|reward_model.", name);
  };
  return {
      {both("enable"), kFlag, "Adds the reward model's workers.", "false"},
      {"reward.reward_model.enable_resource_pool", kFlag, "Gives them a pool of their own.", "false"},
      {"reward_model.enable_resource_pool", kFlag, "The older spelling, which also implies `enable`."},
      {"reward_model.use_reward_loop", kFlag, "In 0.7.0, `false` keeps it in the trainer's workers.", "true"},
      {both("nnodes"), kCount, "Groups in that pool. verl raises at 0.", "0"},
      {both("n_gpus_per_node"), kCount, "Bundles in each.", "8"},
      {both("rollout.tensor_model_parallel_size"), kPositive, "The reward model's TP.", "2"},
      {both("rollout.data_parallel_size"), kPositive, "Its DP.", "1"},
      {both("rollout.name"), kText, "Its engine.", "vllm"},
      {"reward.reward_manager.name|reward_model.reward_manager", kText, "`remote` is not modelled."},
      {"distillation.enabled", kFlag, "Adds the teachers' pool.", "false"},
      {"distillation.nnodes", kCount, "Groups in that pool. verl raises at 0.", "0"},
      {"distillation.n_gpus_per_node", kCount, "Bundles in each.", "8"},
      {kTeachers, MapOf(kAnything),
       "Teachers by name, whose `num_replicas` and `inference` sizes must fill the pool."}};
}

// verl, or the library that it trains with, raises unless these divide the trainer's GPUs.
FieldTable ShardingRows() {
  using enum Form;
  const auto row = [](const char* name) { return absl::StrCat("actor_rollout_ref.actor.", name); };
  return {
      {row("megatron.tensor_model_parallel_size"), kPositive, "TP x PP x CP must divide the GPUs.", "1"},
      {row("megatron.pipeline_model_parallel_size"), kPositive, "PP.", "1"},
      {row("megatron.context_parallel_size"), kPositive, "CP.", "1"},
      {row("megatron.expert_model_parallel_size"), kPositive, "EP x ETP x PP must divide the GPUs.", "1"},
      {row("megatron.expert_tensor_parallel_size"), kPositive, "ETP; by default TP."},
      {row("fsdp_config.fsdp_size"), kInteger, "Where it is fewer than the GPUs, it must divide them.", "-1"},
      {row("fsdp_config.ulysses_sequence_parallel_size"), kPositive, "It must divide the GPUs.", "1"},
      {row("ulysses_sequence_parallel_size"), kPositive, "Likewise.", "1"},
      {row("veomni.ulysses_parallel_size"), kPositive, "Likewise.", "1"}};
}

ChosenVersion ReadVerlVersion(const DottedSettings& settings) {
  const std::optional<Input> given = settings["version"];
  const bool implies_older = !given && settings.Get("module").Text() == kSyncModule;
  return ChooseVersion(given, {"verl", "0.3.0", implies_older ? "0.8.0" : "0.9.1"});
}

// The prefix of each worker group's parts.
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

// Never none.
std::vector<Teacher> ListTeachers(const DottedSettings& settings) {
  std::vector<Teacher> teachers = {{kDefaultTeacher}};
  for (const auto& [path, value] : settings.Within(kTeachers)) {
    const std::string name = path.substr(0, path.find('.'));
    auto teacher = std::ranges::find(teachers, name, &Teacher::name);
    if (teacher == teachers.end()) teacher = teachers.insert(teacher, Teacher{name});
    const std::string field = path.substr(name.size());
    if (field == ".num_replicas") teacher->replicas = value.Integer(0, kMaxFrameworkCount);
    if (field == ".inference.tensor_model_parallel_size")
      teacher->tensor = value.Integer(1, kMaxFrameworkWidth);
    if (field == ".inference.data_parallel_size") teacher->data = value.Integer(1, kMaxFrameworkWidth);
  }
  if (teachers.size() > 1) teachers.erase(teachers.begin());
  return teachers;
}

// verl looks at the machine, and overrides `trainer.device` with what it finds.
std::string ReadVerlDevice(const Recipe& recipe, const DottedSettings& settings) {
  const auto has = [&](const char* resource) {
    const auto has_some = [&](const NodeSpec& node) { return QuantityIn(node.resources, resource) > 0; };
    return recipe.draft() != nullptr && std::ranges::any_of(recipe.draft()->nodes, has_some);
  };
  const std::optional<Input> given = settings["trainer.device"];
  const bool says_npu = given && absl::AsciiStrToLower(given->Text()) == "npu";
  return (has("GPU") == has("NPU") ? says_npu : has("NPU")) ? "NPU" : "GPU";
}

class VerlReader {
 public:
  explicit VerlReader(const Recipe& recipe)
      : settings_(recipe.settings(), VerlSettings()), version_(ReadVerlVersion(settings_).number) {
    job_.device = ReadVerlDevice(recipe, settings_);
    job_.trainer = ReadPool("trainer");
  }

  VerlJob Read() && {
    RefuseRareValues();
    ReadProgram();
    job_.roles = ReadWorkerGroups(settings_);
    if (const auto type = settings_["accelerator_type"]) job_.accelerator_type = type->Text();
    job_.colocate_count = job_.program == VerlProgram::kSupervised ? 10
                          : version_ < kFirstWithThreeCpus         ? 1
                                                                   : 3;
    if (const auto count = settings_["max_colocate_count"])
      job_.colocate_count = count->Integer(1, kMaxFrameworkWidth);
    ReadModels();
    settings_.CheckTypes(VerlSettings());
    return std::move(job_);
  }

 private:
  void ReadModels() {
    if (job_.program == VerlProgram::kSupervised) return;
    ReadRollout();
    if (job_.program == VerlProgram::kGeneration) return;
    CheckSharding();
    ReadRewardModel();
    ReadTeachers();
  }

  bool Flag(const std::string& path) const { return settings_.Get(path).Flag(); }
  int Width(const std::string& path) const { return settings_.Get(path).Integer(1, kMaxFrameworkWidth); }

  void Raise(std::string cause) {
    if (!job_.rejection) job_.rejection = FrameworkError(std::move(cause));
  }

  void RequireDivides(int64_t part, const std::string& what, const VerlPool& pool) {
    if (pool.gpus() % part == 0) return;
    Raise(absl::StrCat(what, " is ", part, ", which does not divide the ", CountOf(pool.gpus(), "GPU"),
                       " of ", pool.section, ".nnodes x n_gpus_per_node"));
  }

  void RequireVersion(const Input& setting, const VersionNumber& least, const std::string& what) const {
    if (version_ >= least) return;
    setting.Fail(
        absl::StrCat("pgsim models ", what, " only from verl ", least[0], ".", least[1], ".", least[2]));
  }

  void RefuseRareValues() const {
    const std::string split = absl::StrCat(kRollout, ".disaggregation.enabled");
    if (Flag(split)) settings_.Get(split).Fail("pgsim does not model separate prefill and decode servers");
    if (const auto name = settings_["reward.reward_manager.name"]; name && name->Text() == "remote")
      name->Fail(
          "pgsim does not model the remote reward manager, which starts reward.num_workers squared actors of "
          "one CPU");
  }

  void ReadProgram() {
    const Input given = settings_.Get("module");
    const std::string name = given.OneOf(VerlModuleNames());
    const auto* module = std::ranges::find(kVerlModules, name, &VerlModule::name);
    if (module == std::end(kVerlModules)) return;
    if (name != kPpoModule) RequireVersion(given, kFirstWithTeachers, name);
    if (name == kSyncModule && version_ >= kFirstWithV1)
      given.Fail(absl::StrCat("only verl 0.8 has this module; later, ", kPpoModule, " runs its trainer"));
    job_.program = module->program;
    job_.runner_cpus = name == kPpoModule && version_ < kFirstWithV1 ? 1 : module->runner_cpus;
    const bool is_v1 = name == kPpoModule && version_ >= kFirstWithV1 && Flag("trainer.use_v1");
    is_separate_ =
        is_v1 && settings_.Get("trainer.v1.trainer_mode").OneOf(TrainerModes()) == "separate_async";
    if (is_v1 || name == kSyncModule)
      job_.queue = ReadTransferQueue(settings_, version_ < kFirstWithNewQueue ? "0.1.8" : "0.1.11");
  }

  // A pool that verl raises at still has a size, so that its parts have names.
  VerlPool ReadPool(const std::string& section) {
    const int least = section == "trainer" ? 1 : 0;
    const int nodes = settings_.Get(section + ".nnodes").Integer(least, kMaxFrameworkCount);
    const std::string width = section + ".n_gpus_per_node";
    const int gpus = section == kRollout && !settings_[width]
                         ? job_.trainer.gpus_per_node
                         : settings_.Get(width).Integer(least, kMaxFrameworkWidth);
    if (nodes == 0 || gpus == 0)
      Raise(absl::StrCat(section, nodes == 0 ? ".nnodes" : ".n_gpus_per_node",
                         " is 0, and its pool needs more"));
    return {section, std::max(1, nodes), std::max(1, gpus)};
  }

  // A replica takes part of one node, or whole nodes.
  VerlPool ShapeOfReplica(int width, const std::string& section, int gpus_per_node) {
    const int on_each = std::min(width, gpus_per_node);
    if (width % on_each != 0) {
      Raise(absl::StrCat("a replica of ", section, " has ", width,
                         " GPUs, which is not a whole number of nodes of ", gpus_per_node));
    }
    return {section, width / on_each, on_each};
  }

  // GPUs that are left over stay unused.
  VerlReplicas ReplicasIn(const VerlPool& pool, int width, const std::string& section) {
    if (pool.gpus() < width) {
      Raise(absl::StrCat("a replica of ", section, " has ", width, " GPUs, and ", pool.section,
                         ".nnodes x n_gpus_per_node is only ", pool.gpus()));
    }
    return {pool.gpus() / width, ShapeOfReplica(width, section, pool.gpus_per_node)};
  }

  void CheckEngine(int width) {
    const std::string section = kRollout;
    const int experts = settings_.Get(section + ".expert_parallel_size").Integer(1, kMostModelRanks);
    if (experts > 1 && experts != width && settings_.Get(section + ".name").Text() != "trtllm") {
      Raise(absl::StrCat("the rollout's expert_parallel_size is ", experts,
                         ", and must be 1 or tensor_model_parallel_size x data_parallel_size, which is ",
                         width));
    }
    if (Width(section + ".pipeline_model_parallel_size") > 1)
      Raise("verl's rollout has no pipeline parallelism, and pipeline_model_parallel_size is above 1");
    if (!HasServers() && version_ >= kFirstWithThreeCpus) Raise("the rollout's mode sync has been removed");
  }

  bool HasServers() const {
    const std::optional<Input> mode = settings_[absl::StrCat(kRollout, ".mode")];
    return mode ? mode->Text() != "sync" : version_ >= kFirstWithThreeCpus;
  }

  bool HasHybridRollout() {
    const bool is_asked = Flag("actor_rollout_ref.hybrid_engine");
    if (job_.program == VerlProgram::kGeneration) return false;
    if (job_.program == VerlProgram::kPpo) {
      if (!is_asked && !job_.queue) Raise("this trainer needs actor_rollout_ref.hybrid_engine");
      return is_asked || !is_separate_ || version_ < kFirstWithNewQueue;
    }
    if (is_asked) Raise("this trainer needs actor_rollout_ref.hybrid_engine=False");
    return job_.program == VerlProgram::kFullyAsync &&
           (Flag("async_training.use_trainer_do_validate") ||
            Flag("async_training.use_dynamic_resource_scheduling"));
  }

  bool BorrowsAllItsGpus() const {
    return job_.program == VerlProgram::kFullyAsync &&
           Flag("async_training.use_dynamic_resource_scheduling") &&
           settings_.Get("rollout.nnodes").Integer(0, kMaxFrameworkCount) == 0;
  }

  void ReadRollout() {
    const std::string section = kRollout;
    const int tensor = Width(section + ".tensor_model_parallel_size");
    const int width = tensor * Width(section + ".data_parallel_size");
    CheckEngine(width);
    const std::optional<Input> given = settings_[section + ".n_gpus_per_node"];
    int gpus_per_node = given ? given->Integer(1, kMaxFrameworkWidth) : job_.trainer.gpus_per_node;
    if (job_.program == VerlProgram::kGeneration) {
      job_.rollout = ReplicasIn(job_.trainer, width, section);
      // It counts its replicas without DP.
      job_.rollout.count = job_.trainer.gpus() / tensor;
    } else if (is_separate_ || (job_.program != VerlProgram::kPpo && !BorrowsAllItsGpus())) {
      const VerlPool pool = ReadPool(is_separate_ ? section : "rollout");
      job_.rollout = ReplicasIn(pool, width, section);
      gpus_per_node = pool.gpus_per_node;
    }
    if (!HasHybridRollout()) return;
    RequireDivides(width,
                   width == tensor ? "the rollout's tensor_model_parallel_size"
                                   : "the rollout's tensor_model_parallel_size x data_parallel_size",
                   job_.trainer);
    job_.hybrid = {.tensor = tensor};
    if (!HasServers()) return;
    job_.hybrid->servers_hold_cpus = version_ < kFirstWithRewardLoop;
    const int on_each_node = ShapeOfReplica(width, section, gpus_per_node).gpus_per_node;
    // Those servers could drive vLLM's workers on other nodes.
    const bool spans_nodes = job_.hybrid->servers_hold_cpus && width == tensor &&
                             settings_.Get(section + ".name").Text() == "vllm";
    job_.hybrid->gpus_per_server = spans_nodes ? width : on_each_node;
  }

  void CheckSharding() {
    const auto size = [&](const char* name) -> int64_t {
      return settings_.Get(absl::StrCat("actor_rollout_ref.actor.", name)).Integer(1, kMostModelRanks);
    };
    const int64_t tensor = size("megatron.tensor_model_parallel_size");
    const int64_t stages = size("megatron.pipeline_model_parallel_size");
    RequireDivides(tensor * stages * size("megatron.context_parallel_size"),
                   "Megatron's tensor x pipeline x context parallel size", job_.trainer);
    const bool has_own =
        settings_["actor_rollout_ref.actor.megatron.expert_tensor_parallel_size"].has_value();
    RequireDivides((has_own ? size("megatron.expert_tensor_parallel_size") : tensor) * stages *
                       size("megatron.expert_model_parallel_size"),
                   "Megatron's expert x expert tensor x pipeline parallel size", job_.trainer);
    for (const char* name : {"fsdp_config.ulysses_sequence_parallel_size", "ulysses_sequence_parallel_size",
                             "veomni.ulysses_parallel_size"})
      RequireDivides(size(name), absl::StrCat("the actor's ", name), job_.trainer);
    const int shards =
        settings_.Get("actor_rollout_ref.actor.fsdp_config.fsdp_size").Integer(-1, kMostModelRanks);
    if (shards > 0 && shards < job_.trainer.gpus())
      RequireDivides(shards, "the actor's fsdp_size", job_.trainer);
  }

  void ReadRewardModel() {
    const std::optional<Input> older = settings_["reward_model.enable_resource_pool"];
    const bool older_has_pool = older && older->Flag();
    const bool has_pool = older_has_pool || Flag("reward.reward_model.enable_resource_pool");
    const std::optional<Input> enable = settings_["reward.reward_model.enable"];
    const bool is_enabled = enable ? enable->Flag() : older_has_pool;
    if (has_pool && job_.program == VerlProgram::kPpo) job_.reward_pool = ReadPool("reward.reward_model");
    if (!is_enabled) return;
    // Before the reward loop, it lives in the trainer's own workers.
    const bool has_loop = version_ >= kFirstWithRewardLoop ||
                          (version_ >= kFirstWithThreeCpus && Flag("reward_model.use_reward_loop"));
    if (!has_loop && !has_pool) return;
    if (has_pool) {
      RequireVersion(enable ? *enable : settings_.Get("reward_model.enable_resource_pool"),
                     kFirstWithRewardLoop, "a reward model with a pool of its own");
    }
    if (job_.program == VerlProgram::kOneStepOff) return Raise("this trainer has no pool for a reward model");
    if (!has_pool && (is_separate_ || job_.program == VerlProgram::kFullyAsync))
      return Raise("with separate rollout replicas, a reward model needs enable_resource_pool");
    const std::string engine = kRewardEngine;
    const int width = Width(engine + ".tensor_model_parallel_size") * Width(engine + ".data_parallel_size");
    if (job_.program == VerlProgram::kFullyAsync) {
      job_.reward_replicas = ReplicasIn(ReadPool("reward.reward_model"), width, engine);
      return;
    }
    const VerlPool pool = job_.reward_pool.value_or(job_.trainer);
    RequireDivides(width, "the reward model's tensor_model_parallel_size x data_parallel_size", pool);
    const int on_each_node = ShapeOfReplica(width, engine, pool.gpus_per_node).gpus_per_node;
    if (version_ < kFirstWithRewardLoop) job_.gpus_per_reward_server = on_each_node;
    job_.has_reward_workers = true;
    job_.reward_workers_hold_gpus = settings_.Get(engine + ".name").Text() != "trtllm";
  }

  void ReadTeachers() {
    if (!Flag("distillation.enabled") || job_.program == VerlProgram::kOneStepOff) return;
    RequireVersion(settings_.Get("distillation.enabled"), kFirstWithTeachers, "distillation");
    const VerlPool pool = job_.teacher_pool.emplace(ReadPool("distillation"));
    std::vector<Teacher> teachers = ListTeachers(settings_);
    if (Teacher& only = teachers.front(); only.name == kDefaultTeacher) {
      RequireDivides(only.width(), "the teacher's tensor_model_parallel_size x data_parallel_size", pool);
      only.replicas = pool.gpus() / only.width();
    }
    int64_t taken = 0;
    for (const Teacher& teacher : teachers) {
      const int width = teacher.width();
      const int nodes = ShapeOfReplica(width, kTeachers, pool.gpus_per_node).nodes;
      for (int replica = 0; replica < teacher.replicas && !job_.rejection; ++replica, taken += width) {
        if ((taken + width - 1) / pool.gpus_per_node - taken / pool.gpus_per_node >= nodes)
          Raise(absl::StrCat("a teacher's replica of ", width, " GPUs would cross the end of a node"));
      }
    }
    if (taken != pool.gpus()) {
      Raise(absl::StrCat("the teachers' replicas take ", CountOf(taken, "GPU"),
                         ", and distillation.nnodes x n_gpus_per_node is ", pool.gpus()));
    }
  }

  DottedSettings settings_;
  VersionNumber version_;
  bool is_separate_ = false;
  VerlJob job_;
};

}  // namespace

int64_t VerlJob::workers() const {
  const auto of = [](const VerlReplicas& replicas) { return int64_t{replicas.count} * replicas.each.gpus(); };
  return trainer.gpus() * std::ssize(roles) + of(rollout) + of(reward_replicas) +
         (has_reward_workers ? reward_pool.value_or(trainer).gpus() : 0) +
         (teacher_pool ? teacher_pool->gpus() : 0);
}

const FieldTable& VerlSettings() {
  static const FieldTable kSettings =
      TrainerRows() + RolloutRows() + OtherModelRows() + TransferQueueSettings() + ShardingRows();
  return kSettings;
}

std::vector<std::string> UnmodelledVerlSettings() {
  return {"ray_init.num_cpus", "ray_kwargs.ray_init.num_cpus", "ray_kwargs.ray_init.num_gpus",
          "ray_kwargs.ray_init.resources", "actor_rollout_ref.rollout.agent.agent_loop_manager_class"};
}

ChosenVersion VerlVersion(const Recipe& recipe) {
  return ReadVerlVersion(DottedSettings(recipe.settings(), VerlSettings()));
}

VerlJob ReadVerlJob(const Recipe& recipe) { return VerlReader(recipe).Read(); }

}  // namespace pgsim::sim
