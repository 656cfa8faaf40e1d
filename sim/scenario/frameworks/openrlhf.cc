// OpenRLHF's train_ppo_ray.
#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/scenario/frameworks/dotted_settings.h"
#include "sim/scenario/frameworks/framework.h"
#include "sim/scenario/frameworks/versions.h"

namespace pgsim::sim {
namespace {

// Of a bundle's CPU and GPU: four roles and an engine fill it.
constexpr double kColocatedShare = 0.2;

// The aliases include the flags of earlier versions.
FieldTable OpenRlhfSettings() {
  using enum Form;
  FieldTable settings = {
      {"version", kText, "OpenRLHF's release; by default 0.11.2. All are modelled alike."},
      {"train.colocate_actor_ref|colocate_actor_ref", kFlag, "These two roles share a group.", "false"},
      {"train.colocate_critic_reward|colocate_critic_reward", kFlag, "These two share a group.", "false"},
      {"train.colocate_all|colocate_all|colocate_all_models", kFlag, "All share a group.", "false"},
      {"train.async_enable|async_train", kFlag, "Keeps the engines out of the shared group.", "false"},
      {"vllm.num_engines|vllm_num_engines", kCount, "vLLM's engines. With none, the trainer fails.", "0"},
      {"vllm.enable_sleep|vllm_enable_sleep", kFlag, "It raises with both `colocate_all` and `async_enable`.",
       "false"},
      {"vllm.tensor_parallel_size|vllm_tensor_parallel_size", kPositive, "TP: the GPUs of an engine.", "1"},
      {"ds.tensor_parallel_size|ds_tensor_parallel_size", kPositive, "DeepSpeed's TP.", "1"},
      {"ds.ring_attn_size|ring_attn_size", kPositive, "Times DeepSpeed's TP, it must divide each role.", "1"},
      {"algo.kl.init_coef|init_kl_coef", kAmount, "With 0 there is no `ref`; it is above 0 by default."},
      {"algo.advantage.estimator|advantage_estimator", kText, "Only `gae` has a `critic`.", "gae"},
      {"reward.remote_url|remote_rm_url", kText, "With one there is no `reward`."},
      {"train.agent_func_path|agent_func_path", kText, "Likewise."}};
  for (const char* role : {"actor", "ref", "critic", "reward"}) {
    const auto names = [&](const char* size) { return absl::StrCat(role, ".", size, "|", role, "_", size); };
    settings.emplace_back(names("num_nodes"), kPositive, "Nodes of this role.", "1");
    settings.emplace_back(names("num_gpus_per_node"), kPositive, "GPUs of this role on each node.", "8");
  }
  return settings;
}

struct ModelRole {
  std::string name;
  int nodes = 1;
  int gpus_per_node = 8;

  int size() const { return nodes * gpus_per_node; }
  std::string SizeSettings() const { return absl::StrCat(name, ".num_nodes x ", name, ".num_gpus_per_node"); }
};

struct GpuGroup {
  std::string part;
  int size = 0;
  std::string shared_by;  // The setting that puts several roles in it, if any.
  std::vector<Members> members;

  double share() const { return shared_by.empty() ? 1 : kColocatedShare; }
};

// Follows the order of OpenRLHF's own script.
class PpoLauncher {
 public:
  explicit PpoLauncher(const Recipe& recipe)
      : recipe_(recipe), settings_(recipe.settings(), OpenRlhfSettings()) {}

  std::vector<Step> Launch() && {
    const ModelRole actor = ReadRole("actor");
    const ModelRole ref = ReadRole("ref");
    const ModelRole critic = ReadRole("critic");
    const ModelRole reward = ReadRole("reward");
    const int engine_workers = settings_.Get("vllm.num_engines").Integer(0, kMaxFrameworkCount) *
                               settings_.Get("vllm.tensor_parallel_size").Integer(1, kMaxFrameworkWidth);
    if (!recipe_.AllowsWorkers(actor.size() + ref.size() + critic.size() + reward.size() + engine_workers))
      return {};
    const std::optional<Input> kl = settings_["algo.kl.init_coef"];
    const bool has_ref = !kl || kl->Quantity() > 0;
    const bool has_critic = ReadEstimator() == "gae";
    const bool has_reward = !IsNamed("reward.remote_url") && !IsNamed("train.agent_func_path");
    const bool colocate_all = settings_.Get("train.colocate_all").Flag();
    const bool is_async = settings_.Get("train.async_enable").Flag();
    if (settings_.Get("vllm.enable_sleep").Flag() && colocate_all && is_async)
      Raise(FrameworkError("train.async_enable cannot be used with vllm.enable_sleep"));

    std::optional<GpuGroup> shared;
    if (settings_.Get("train.colocate_actor_ref").Flag() || colocate_all) {
      if (has_ref) RequireEqualSizes(actor, ref);
      shared = AddGroup("actor.pg", actor.size(), actor.SizeSettings(),
                        colocate_all ? "colocate_all" : "colocate_actor_ref");
    }
    AddEngines(!is_async && colocate_all ? &*shared : nullptr);
    AddRole(actor, shared);
    if (has_ref) AddRole(ref, shared);
    if (!colocate_all) FinishSharing(shared);
    if (settings_.Get("train.colocate_critic_reward").Flag() && has_critic) {
      FinishSharing(shared);
      RequireEqualSizes(critic, reward);
      shared = AddGroup("critic.pg", critic.size(), critic.SizeSettings(), "colocate_critic_reward");
    }
    if (has_critic) AddRole(critic, shared);
    if (has_reward) AddRole(reward, shared);
    FinishSharing(shared);
    WorkStep trainer{{.kind = WorkKind::kActor, .name = recipe_.NameOf("trainer")}};
    if (engine_workers == 0)
      trainer.rejection =
          FrameworkError("the trainer draws its samples from vLLM, and vllm.num_engines is not above 0");
    recipe_.AddAndWait(steps_, std::move(trainer), "the PPO trainer, outside the groups; holds nothing");
    return rejection_ ? recipe_.Refuse(*rejection_, std::move(steps_))
                      : recipe_.ForDuration(std::move(steps_));
  }

 private:
  ModelRole ReadRole(const std::string& name) const {
    return {name, settings_.Get(name + ".num_nodes").Integer(1, kMaxFrameworkCount),
            settings_.Get(name + ".num_gpus_per_node").Integer(1, kMaxFrameworkWidth)};
  }

  std::string ReadEstimator() {
    const std::vector<std::string> choices = {
        "gae", "reinforce", "rloo", "reinforce_baseline", "group_norm", "dr_grpo", "flash_reinforce"};
    std::string estimator = settings_.Get("algo.advantage.estimator").Text();
    if (std::ranges::count(choices, estimator) == 0)
      Raise(FrameworkError(absl::StrCat("the advantage estimator must be ",
                                        ListOf(choices, choices.size(), "or"), ", not ", Quoted(estimator))));
    return estimator;
  }

  bool IsNamed(const std::string& path) const {
    const std::optional<Input> given = settings_[path];
    return given && !given->Text().empty();
  }

  void Raise(Rejection rejection) {
    if (!rejection_) rejection_ = std::move(rejection);
  }

  void RequireEqualSizes(const ModelRole& a, const ModelRole& b) {
    if (a.nodes == b.nodes && a.gpus_per_node == b.gpus_per_node) return;
    Raise(FrameworkError(absl::StrCat("colocated roles need the same num_nodes and num_gpus_per_node, but ",
                                      a.name, " has ", a.nodes, " x ", a.gpus_per_node, " and ", b.name,
                                      " has ", b.nodes, " x ", b.gpus_per_node)));
  }

  GpuGroup AddGroup(const std::string& part, int size, const std::string& sized_by,
                    const std::string& shared_by = "") {
    recipe_.AddAndWait(
        steps_, GroupStep{{.name = recipe_.NameOf(part), .bundles = {{{{"CPU", 1}, {"GPU", 1}}, size}}}},
        absl::StrCat(sized_by, " bundles", shared_by.empty() ? "" : ", shared because of ", shared_by));
    return {part, size, shared_by};
  }

  void FinishSharing(std::optional<GpuGroup>& group) {
    if (group)
      recipe_.AddColocation(steps_, group->members,
                            "the roles of " + group->shared_by + " share a GPU, rank by rank");
    group.reset();
  }

  // Returns the workers, of which the i-th is in bundle i.
  std::vector<Ref> FillGroup(const GpuGroup& group, const std::string& part, int size, bool takes_cpu,
                             const std::string& reason) {
    return recipe_.AddWorkers(
        steps_,
        recipe_.Actor(part, {{"CPU", takes_cpu ? group.share() : 0}, {"GPU", group.share()}}, group.part),
        FirstIndices(size), group.size,
        absl::StrCat(reason, ", the i-th in bundle i",
                     group.shared_by.empty() ? "" : ", with a fifth of it because of ", group.shared_by));
  }

  void AddRole(const ModelRole& role, std::optional<GpuGroup>& shared) {
    const std::string ranking = role.name + ".rank";
    const std::string reason = role.SizeSettings() + " workers";
    const int tensor = settings_.Get("ds.tensor_parallel_size").Integer(1, kMaxFrameworkWidth);
    const int copies = tensor * settings_.Get("ds.ring_attn_size").Integer(1, kMaxFrameworkWidth);
    if (role.size() % copies != 0) {
      Raise(FrameworkError(absl::StrCat("ds.ring_attn_size x ds.tensor_parallel_size is ", copies,
                                        ", which does not divide ", role.SizeSettings(), ", ", role.size())));
    }
    RankStep ranks{.name = recipe_.NameOf(ranking)};
    if (shared) {
      if (role.size() > shared->size) {
        Raise({"bundle-index", absl::StrCat(role.SizeSettings(), " is ", role.size(), ", but the group of ",
                                            shared->shared_by, " has no bundle ", shared->size)});
      }
      ranks.workers = FillGroup(*shared, role.name, role.size(), true, reason);
      shared->members.push_back({ranking, role.size()});
    } else if (role.gpus_per_node > 1) {
      ranks.workers = FillGroup(AddGroup(role.name + ".pg", role.size(), role.SizeSettings()), role.name,
                                role.size(), true, reason);
    } else {
      WorkStep workers = recipe_.Actor(role.name, {{"CPU", 1}, {"GPU", 1}}, "");
      workers.count = role.size();
      recipe_.AddAndWait(steps_, std::move(workers), reason + ", in no group because num_gpus_per_node is 1");
      ranks.workers = {recipe_.RefTo(role.name)};
    }
    recipe_.AddRanks(steps_, std::move(ranks), role.name == "actor");
    recipe_.AddTensorGroups(steps_, {ranking}, tensor, "ds.tensor_parallel_size");
  }

  void AddEngines(GpuGroup* shared) {
    const int engines = settings_.Get("vllm.num_engines").Integer(0, kMaxFrameworkCount);
    const int width = settings_.Get("vllm.tensor_parallel_size").Integer(1, kMaxFrameworkWidth);
    const int size = engines * width;
    if (engines == 0) return;
    const std::string sized_by = "vllm.num_engines x vllm.tensor_parallel_size";
    if (shared != nullptr && shared->size != size) {
      Raise(FrameworkError(absl::StrCat("with colocate_all, ", sized_by, " (", size,
                                        ") must equal the actor's GPUs (", shared->size, ")")));
    }
    const GpuGroup group = shared != nullptr ? *shared : AddGroup("vllm.pg", size, sized_by);
    const std::string part = width == 1 ? "vllm.engine" : "vllm.worker";
    RankStep ranks{.name = recipe_.NameOf("vllm.rank")};
    ranks.workers = FillGroup(group, part, size, width == 1,
                              width == 1 ? "vllm.num_engines engines" : sized_by + " workers");
    if (shared != nullptr && shared->size == size) shared->members.push_back({part, size});
    // PACK parts neighbouring bundles, so OpenRLHF regroups them by node before it deals them to engines.
    if (width > 1) ranks.node_keys = {RankKey::kLowestBundle};
    recipe_.AddRanks(steps_, std::move(ranks), false);
    for (int index = 0; width > 1 && index < engines; ++index) {
      WorkStep engine = recipe_.Actor(Numbered("vllm.engine", index), {}, "");
      engine.scheduling = {.policy = WorkPolicy::kAffinity};
      engine.target.beside_rank = recipe_.RefTo(absl::StrCat("vllm.rank[", index * width, "]"));
      recipe_.AddAndWait(steps_, std::move(engine),
                         "one of vllm.num_engines, beside its first worker; takes nothing");
    }
    recipe_.AddTensorGroups(steps_, {"vllm.rank"}, width, "vllm.tensor_parallel_size");
  }

  const Recipe& recipe_;
  DottedSettings settings_;
  std::vector<Step> steps_;
  std::optional<Rejection> rejection_;
};

}  // namespace

Framework OpenRlhfFramework() {
  return {.op = "openrlhf",
          .meaning = "OpenRLHF's PPO launcher.",
          .settings = OpenRlhfSettings(),
          .steps = [](const Recipe& recipe) { return PpoLauncher(recipe).Launch(); },
          .version =
              [](const Recipe& recipe) {
                return std::optional(
                    ChooseVersion(recipe.settings()["version"], {"OpenRLHF", "0.11.0", "0.11.2"}).named);
              }};
}

}  // namespace pgsim::sim
