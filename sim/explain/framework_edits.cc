// For each framework, the settings that are worth changing, the likeliest first.
#include <algorithm>
#include <numeric>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/explain/setting_options.h"
#include "sim/ray/devices/vendors.h"

namespace pgsim::sim {
namespace {

constexpr const char* kDeviceLists[] = {kCudaVariable, kHipVariable, kAscendVariable};

void OfferForActor(const SettingOptions& actor, double default_cpus) {
  actor.LowerAmount("num_cpus", "CPU", default_cpus);
  actor.LowerAmount("num_gpus", "GPU");
  actor.LowerAmount("memory", "memory");
  actor.LowerAmounts("resources");
  actor.ChangeModel("accelerator_type");
}

// The bundle that an actor with these options needs.
Value BundleFor(const SettingOptions& actor) {
  Value bundle = actor.Given("resources") != nullptr ? *actor.Given("resources") : Value();
  for (const auto& [option, resource] :
       {std::pair{"memory", "memory"}, {"num_gpus", "GPU"}, {"num_cpus", "CPU"}}) {
    const double amount = NumberIn(actor.Given(option)).value_or(resource == std::string("CPU") ? 1 : 0);
    if (amount > 0) Put(bundle, resource, ValueOfNumber(amount));
  }
  return bundle;
}

void OfferBundlesForChildren(const SettingOptions& options, const std::string& name, Value bundles) {
  constexpr int kMostListed = 4;
  if (options.Given("children") == nullptr) return;
  const SettingOptions children = options.Within("children");
  const int count = children.Count("count");
  options.Offer(
      Price::kNothing, count,
      [name, bundles = std::move(bundles), child = BundleFor(children)](int size) {
        Value more = bundles;
        if (size < kMostListed) {
          more.items.insert(more.items.end(), size + 1, child);
        } else {
          Put(more.items.emplace_back(), "count", ValueOfNumber(size + 1));
          Put(more.items.back(), "resources", child);
        }
        return Assignments{{name, more}};
      },
      ", so that each child has a bundle");
  OfferForActor(children, 0);
  children.LowerCount("count");
}

// `[min, max]` with a lower minimum, or a lower maximum.
void OfferNarrowerRange(const SettingOptions& options, const std::string& name, const Value& range) {
  const auto fewest = static_cast<int>(NumberIn(&range.items.front()).value_or(1));
  const auto most = static_cast<int>(NumberIn(&range.items.back()).value_or(1));
  const auto between = [name](int least, int top) {
    return Assignments{
        {name, {.kind = Value::Kind::kList, .items = {ValueOfNumber(least), ValueOfNumber(top)}}}};
  };
  options.Offer(Price::kSmallerJob, fewest - 1, [=](int size) { return between(fewest - 1 - size, most); });
  options.Offer(Price::kSmallerJob, most - 1,
                [=](int size) { return between(std::min(fewest, most - 1 - size), most - 1 - size); });
}

void OfferForTrain(const SettingOptions& train) {
  const bool uses_gpu = train.IsOn("use_gpu");
  const bool lists_gpu = train.Given("resources_per_worker.GPU") != nullptr;
  if (lists_gpu) train.Switch("use_gpu", true, Price::kNothing);
  train.Choose("placement_strategy", StrategyNames());
  train.Select("label_selector");
  train.Given("trainer_resources") != nullptr ? train.LowerAmounts("trainer_resources")
                                              : train.LowerAmount("trainer_resources.CPU", "CPU", 1);
  train.Drop("trainer_resources");
  train.LowerAmounts("resources_per_worker");
  train.ChangeModel("accelerator_type");
  train.LowerCount("num_workers");
  if (const Value* range = train.Given("num_workers"); range != nullptr && range->items.size() == 2)
    OfferNarrowerRange(train, "num_workers", *range);
  if (!uses_gpu || lists_gpu || train.diagnosis().broken != nullptr) return;
  const std::vector<double> shares = LesserAmounts("GPU", 1);
  train.Offer(
      Price::kAnotherJob, static_cast<int>(shares.size()),
      [=](int size) { return Assignments{{"resources_per_worker.GPU", ValueOfNumber(shares[size])}}; },
      ", with a backend such as gloo that lets workers share a GPU");
  if (train.diagnosis().code == Code::kNeverFits) train.Switch("use_gpu", false, Price::kAnotherJob);
}

// As a PlacementGroupFactory takes them.
Value BundlesOfTrial(const Value* given) {
  if (given != nullptr && given->kind == Value::Kind::kList) return *given;
  Value bundle = given != nullptr && given->Find("custom_resources") != nullptr
                     ? *given->Find("custom_resources")
                     : Value();
  for (size_t entry = 0; given != nullptr && entry < given->keys.size(); ++entry) {
    const std::string& key = given->keys[entry].text;
    if (key != "custom_resources")
      Put(bundle, key == "cpu" ? "CPU" : key == "gpu" ? "GPU" : key, given->items[entry]);
  }
  if (bundle.keys.empty()) Put(bundle, "CPU", ValueOfNumber(1));
  return {.kind = Value::Kind::kList, .items = {bundle}};
}

void OfferForTune(const SettingOptions& tune) {
  const std::string trial = tune.Given("bundles") != nullptr ? "bundles" : "resources_per_trial";
  OfferBundlesForChildren(tune, trial, BundlesOfTrial(tune.Given(trial)));
  tune.Choose("strategy", StrategyNames());
  const int limit = tune.Count("max_concurrent_trials", 0);
  const int at_once = limit > 0 ? limit : tune.Count("num_samples");
  tune.Offer(Price::kLessForEach, at_once - 1, [=](int size) {
    return Assignments{{"max_concurrent_trials", ValueOfNumber(at_once - 1 - size)}};
  });
  tune.LowerAmounts(trial);
  tune.LowerBundles(trial);
}

void OfferForEngine(const SettingOptions& engine) {
  engine.Trade("tensor_parallel_size", "pipeline_parallel_size");
  engine.Divide("tensor_parallel_size");
  engine.LowerCount("pipeline_parallel_size");
  engine.Divide("prefill_context_parallel_size");
  engine.Divide("decode_context_parallel_size");
}

// The replica's actor has to fit the first bundle.
void OfferRoomForReplica(const SettingOptions& deployment, const std::string& name) {
  const Value* bundles = deployment.Given(name);
  if (bundles == nullptr || bundles->items.empty() || bundles->items[0].Find("count") != nullptr) return;
  const Value actor = BundleFor(deployment.Within("ray_actor_options"));
  Value grown = *bundles;
  for (size_t entry = 0; entry < actor.keys.size(); ++entry) {
    if (NumberIn(grown.items[0].Find(actor.keys[entry].text)) < NumberIn(&actor.items[entry]))
      Put(grown.items[0], actor.keys[entry].text, actor.items[entry]);
  }
  deployment.Offer(Price::kNothing, {{name, grown}}, ", so that the replica fits the first bundle");
  OfferBundlesForChildren(deployment, name, *bundles);
}

// Its range of replicas, with a lower top.
void OfferFewerAutoscaled(const SettingOptions& scaling) {
  const int most = scaling.Count("max_replicas", 100);
  const int fewest = scaling.Count("min_replicas");
  const int first = scaling.Count("initial_replicas", 0);
  scaling.Offer(Price::kSmallerJob, most - 1, [=](int size) {
    const Value top = ValueOfNumber(most - 1 - size);
    Assignments changes = {{"max_replicas", top}};
    if (fewest > top.number) changes.push_back({"min_replicas", top});
    if (first > top.number) changes.push_back({"initial_replicas", top});
    return changes;
  });
  if (fewest > most) scaling.Offer(Price::kNothing, {{"max_replicas", ValueOfNumber(fewest)}});
}

void OfferForReplicaCount(const SettingOptions& deployment) {
  const Value* count = deployment.Given("num_replicas");
  if (deployment.Given("autoscaling_config") != nullptr || (count != nullptr && count->text == "auto")) {
    OfferFewerAutoscaled(deployment.Within("autoscaling_config"));
    if (NumberIn(count)) deployment.Drop("num_replicas", Price::kNothing);
    return;
  }
  const int gang = deployment.Count("gang_scheduling_config.gang_size");
  const int gangs = (deployment.Count("num_replicas") - 1) / gang;
  deployment.Offer(Price::kSmallerJob, gangs, [=](int size) {
    return Assignments{{"num_replicas", ValueOfNumber((gangs - size) * gang)}};
  });
}

// Serve LLM takes a strategy only together with bundles, which older releases need listed.
void OfferStrategyForEngine(const SettingOptions& deployment) {
  constexpr int kMostListed = 16;
  const std::string name = "placement_group_config";
  if (deployment.Given(name) != nullptr)
    return deployment.Choose(name + ".strategy", StrategyNames(), "PACK");
  const int workers = deployment.Count("engine_kwargs.tensor_parallel_size") *
                      deployment.Count("engine_kwargs.pipeline_parallel_size");
  Value one;
  Put(one, "GPU", ValueOfNumber(1));
  const auto offer = [&](const char* key, const Value& bundles) {
    Value config;
    Put(config, key, bundles);
    Put(config, "strategy", ValueOfText("STRICT_PACK"));
    deployment.Offer(Price::kNothing, {{name, config}});
  };
  offer("bundle_per_worker", one);
  if (workers <= kMostListed)
    offer("bundles", {.kind = Value::Kind::kList, .items = std::vector(workers, one)});
}

void OfferForDeployment(const SettingOptions& deployment) {
  constexpr int kMostOnANode = 100;
  const bool has_bundles = deployment.Given("placement_group_bundles") != nullptr;
  OfferRoomForReplica(deployment, "placement_group_bundles");
  has_bundles ? deployment.Choose("placement_group_strategy", StrategyNames(), "PACK")
              : deployment.Drop("placement_group_strategy", Price::kNothing);
  const bool is_llm = deployment.Given("engine_kwargs") != nullptr;
  if (is_llm) OfferStrategyForEngine(deployment);
  has_bundles || is_llm ? deployment.Select("placement_group_bundle_label_selector", true)
                        : deployment.Select("ray_actor_options.label_selector");
  const int on_a_node = deployment.Count("max_replicas_per_node", kMostOnANode);
  deployment.Offer(Price::kNothing, kMostOnANode - on_a_node, [=](int size) {
    return Assignments{{"max_replicas_per_node", ValueOfNumber(on_a_node + 1 + size)}};
  });
  deployment.Drop("max_replicas_per_node");
  if (deployment.diagnosis().broken != nullptr && !has_bundles)
    deployment.Offer(Price::kNothing, {{"max_replicas_per_node", ValueOfNumber(1)}});
  OfferForActor(deployment.Within("ray_actor_options"), 1);
  deployment.ChangeModel("accelerator_type");
  OfferForReplicaCount(deployment);
  deployment.Divide("gang_scheduling_config.gang_size");
  deployment.LowerBundles("placement_group_bundles");
  deployment.LowerBundles("placement_group_config.bundles");
  deployment.LowerAmounts("placement_group_config.bundle_per_worker");
  deployment.Drop("placement_group_config");
  if (is_llm) OfferForEngine(deployment.Within("engine_kwargs"));
}

void OfferForServe(const SettingOptions& serve) {
  constexpr size_t kMostDeployments = 6;
  const Value* several = serve.Given("deployments");
  if (several == nullptr) return OfferForDeployment(serve);
  std::vector<size_t> order(several->items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](size_t at) {
    const Value* name = several->items[at].Find("name");
    return name != nullptr && absl::StrContains(serve.diagnosis().subject, "." + name->text + ".");
  });
  order.resize(std::min(order.size(), kMostDeployments));
  for (const size_t at : order) OfferForDeployment(serve.Within(absl::StrCat("deployments[", at, "]")));
}

void OfferForVllm(const SettingOptions& vllm) {
  const int engines = vllm.Count("data_parallel_size");
  const int local = vllm.Count("data_parallel_size_local", 0);
  if (engines > 1) vllm.Choose("VLLM_RAY_DP_PACK_STRATEGY", {"strict", "fill", "span"});
  const int on_own_node = vllm.Count("data_parallel_size_local", engines);
  vllm.Offer(Price::kNothing, engines > 1 ? on_own_node : 0, [=](int size) {
    return Assignments{{"data_parallel_size_local", ValueOfNumber(on_own_node - 1 - size)}};
  });
  // The newer executor needs no device on the driver's node.
  vllm.Offer(Price::kNothing, {{"VLLM_USE_RAY_V2_EXECUTOR_BACKEND", ValueOfNumber(1)}});
  for (const char* list : kDeviceLists) vllm.Drop(list);
  OfferForEngine(vllm);
  vllm.Offer(Price::kSmallerJob, engines - 1, [=](int size) {
    const Value fewer = ValueOfNumber(engines - 1 - size);
    Assignments changes = {{"data_parallel_size", fewer}};
    if (local > fewer.number) changes.push_back({"data_parallel_size_local", fewer});
    return changes;
  });
  const Value* newest = vllm.settings().DefaultOf("version");
  if (newest != nullptr && !vllm.settings().is_from_a_command())
    vllm.Offer(Price::kSmallerJob, {{"version", *newest}});
}

// A pool of so many nodes with so many GPUs each, cut to the nodes that there are.
void OfferForPool(const SettingOptions& options, const std::string& section, const std::string& tensor_size) {
  const std::string nodes = section + "nnodes";
  const std::string width = section + "n_gpus_per_node";
  if (options.Count(nodes) == 0) return options.Offer(Price::kNothing, {{nodes, ValueOfNumber(1)}});
  const int wide = options.Count(width);
  const int gpus = options.Count(nodes) * wide;
  const std::vector<int> widths = options.NodeWidths();
  if (!widths.empty() && widths.back() < wide) options.Trade(width, nodes);
  options.LowerCount(nodes);
  for (const int narrower : widths) {
    if (narrower >= wide) continue;
    const int tensor = options.Count(tensor_size);
    const int most = gpus / narrower;
    options.Offer(Price::kSmallerJob, most, [=](int size) {
      Assignments changes = {{width, ValueOfNumber(narrower)}, {nodes, ValueOfNumber(most - size)}};
      if (const int fitting = std::gcd(tensor, narrower * (most - size)); fitting != tensor)
        changes.push_back({tensor_size, ValueOfNumber(fitting)});
      return changes;
    });
  }
  options.LowerCount(width);
}

void OfferForVerl(const SettingOptions& verl) {
  const std::string rollout = "actor_rollout_ref.rollout.";
  const std::string actor = "actor_rollout_ref.actor.";
  const std::string reward = "reward.reward_model.";
  const int colocated = verl.Count("max_colocate_count", 3);
  verl.Offer(Price::kLessForEach, colocated - 1, [=](int size) {
    return Assignments{{"max_colocate_count", ValueOfNumber(colocated - 1 - size)}};
  });
  if (const Value* roles = verl.Given("worker_groups"))
    verl.Offer(Price::kNothing,
               {{"max_colocate_count", ValueOfNumber(static_cast<double>(roles->items.size()))}});
  verl.LowerCount("transfer_queue.backend.SimpleStorage.num_data_storage_units", Price::kLessForEach);
  verl.ChangeModel("accelerator_type");
  const bool has_reward_pool =
      verl.IsOn(reward + "enable_resource_pool") || verl.IsOn("reward_model.enable_resource_pool");
  // Alone, the older spelling would also switch the reward model off.
  if (verl.IsOn(reward + "enable")) {
    verl.Switch(reward + "enable_resource_pool", !has_reward_pool, Price::kLessForEach);
    verl.Switch("reward_model.enable_resource_pool", false, Price::kLessForEach);
  }
  if (verl.diagnosis().code == Code::kRejected) {
    verl.Switch("actor_rollout_ref.hybrid_engine", !verl.IsOn("actor_rollout_ref.hybrid_engine"),
                Price::kNothing);
    verl.Drop(rollout + "mode", Price::kNothing);
  }
  OfferForPool(verl, "trainer.", rollout + "tensor_model_parallel_size");
  if (has_reward_pool) OfferForPool(verl, reward, reward + "rollout.tensor_model_parallel_size");
  if (verl.IsOn("distillation.enabled")) OfferForPool(verl, "distillation.", "");
  for (const std::string& section : {rollout, std::string("rollout.")}) {
    if (verl.Given(section + "nnodes") != nullptr)
      OfferForPool(verl, section, rollout + "tensor_model_parallel_size");
  }
  for (const char* size : {"tensor_model_parallel_size", "data_parallel_size", "pipeline_model_parallel_size",
                           "expert_parallel_size"})
    verl.Divide(rollout + size);
  if (verl.diagnosis().code != Code::kRejected) return;
  verl.Divide(reward + "rollout.tensor_model_parallel_size");
  for (const char* size : {"megatron.tensor_model_parallel_size", "megatron.pipeline_model_parallel_size",
                           "megatron.context_parallel_size", "megatron.expert_model_parallel_size",
                           "ulysses_sequence_parallel_size", "fsdp_config.ulysses_sequence_parallel_size",
                           "fsdp_config.fsdp_size", "veomni.ulysses_parallel_size"})
    verl.Divide(actor + size);
}

constexpr const char* kOpenRlhfRoles[] = {"actor", "ref", "critic", "reward"};

// Every role gets this size, as colocation requires. With `with_engines`, the engines get as many GPUs.
Assignments OpenRlhfSizes(const SettingOptions& rlhf, int nodes, int width, bool with_engines) {
  Assignments changes;
  for (const std::string role : kOpenRlhfRoles) {
    if (!rlhf.settings().Makes(role)) continue;
    changes.push_back({role + ".num_nodes", ValueOfNumber(nodes)});
    changes.push_back({role + ".num_gpus_per_node", ValueOfNumber(width)});
  }
  const int engine_gpus = nodes * width;
  if (!with_engines || engine_gpus == 0) return changes;
  const int fitting = std::gcd(rlhf.Count("vllm.tensor_parallel_size"), engine_gpus);
  const int engines = engine_gpus / fitting;
  changes.push_back({"vllm.num_engines", ValueOfNumber(engines)});
  changes.push_back({"vllm.tensor_parallel_size", ValueOfNumber(fitting)});
  return changes;
}

void OfferForOpenRlhf(const SettingOptions& rlhf) {
  const int nodes = rlhf.Count("actor.num_nodes");
  const int width = rlhf.Count("actor.num_gpus_per_node");
  const bool has_engines = rlhf.Count("vllm.num_engines", 0) > 0;
  const bool is_hybrid = rlhf.IsOn("train.colocate_all");
  const auto all_sized = [&](int some_nodes, int some_width) {
    Assignments changes = OpenRlhfSizes(rlhf, some_nodes, some_width, true);
    changes.push_back({"train.colocate_all", ValueOfFlag(true)});
    return changes;
  };
  rlhf.Switch("train.colocate_actor_ref", true, Price::kLessForEach);
  rlhf.Switch("train.colocate_critic_reward", true, Price::kLessForEach);
  rlhf.Offer(Price::kLessForEach, {{"train.colocate_actor_ref", ValueOfFlag(true)},
                                   {"train.colocate_critic_reward", ValueOfFlag(true)}});
  rlhf.Offer(Price::kLessForEach, OpenRlhfSizes(rlhf, nodes, width, false));
  rlhf.Offer(Price::kLessForEach, all_sized(nodes, width));
  rlhf.Switch("train.async_enable", false, Price::kLessForEach);
  rlhf.Switch("vllm.enable_sleep", false, Price::kLessForEach);
  if (!has_engines) rlhf.Offer(Price::kNothing, {{"vllm.num_engines", ValueOfNumber(1)}});
  rlhf.Trade("vllm.tensor_parallel_size", "vllm.num_engines");
  rlhf.LowerCount("vllm.num_engines");
  rlhf.Divide("vllm.tensor_parallel_size");
  rlhf.Divide("ds.tensor_parallel_size");
  rlhf.Divide("ds.ring_attn_size");
  for (const std::string role : kOpenRlhfRoles) {
    if (!rlhf.settings().Makes(role)) continue;
    rlhf.LowerCount(role + ".num_nodes");
    rlhf.LowerCount(role + ".num_gpus_per_node");
  }
  for (int fewer = nodes - 1; fewer > 0; fewer = fewer > 8 ? fewer / 2 : fewer - 1)
    rlhf.Offer(Price::kSmallerJob,
               is_hybrid ? all_sized(fewer, width) : OpenRlhfSizes(rlhf, fewer, width, false));
  for (const int narrower : ProperDivisors(width))
    rlhf.Offer(Price::kSmallerJob,
               is_hybrid ? all_sized(nodes, narrower) : OpenRlhfSizes(rlhf, nodes, narrower, false));
  for (const int narrower : rlhf.NodeWidths())
    rlhf.Offer(Price::kSmallerJob, all_sized(1, std::min(width, narrower)));
}

// Of a string or a number.
Value ValueOfJson(const std::string& json) {
  if (json.starts_with('"')) return ValueOfText(json.substr(1, json.size() - 2));
  const Value text = ValueOfText(json);
  return ValueOfNumber(NumberIn(&text).value_or(0));
}

// What the model of the framework itself proposes.
void OfferAlternatives(const SettingOptions& options, const FrameworkStep& framework) {
  for (const Alternative& other : framework.alternatives) {
    // Another version is worth it only for settings that this one refuses.
    if (other.setting == "version" && options.diagnosis().code != Code::kRejected) continue;
    Assignments changes = {{other.setting, ValueOfJson(other.value)}};
    for (const auto& [setting, value] : other.more) changes.push_back({setting, ValueOfJson(value)});
    // Where no Ray is running, the job starts one that has only the listed devices.
    for (const char* list : kDeviceLists) {
      if (other.value == R"("ray")" && options.Given(list) != nullptr) changes.push_back({list, {}});
    }
    options.Offer(Price::kNothing, std::move(changes));
  }
}

}  // namespace

void AddSettingEdits(const World& world, const Step& framework, const Diagnosis& diagnosis,
                     std::vector<Edit>& edits) {
  using Offers = void (*)(const SettingOptions&);
  constexpr std::pair<const char*, Offers> kOffers[] = {
      {"train", OfferForTrain}, {"tune", OfferForTune}, {"serve", OfferForServe},
      {"vllm", OfferForVllm},   {"verl", OfferForVerl}, {"openrlhf", OfferForOpenRlhf}};
  if (framework.written == nullptr) return;
  const SettingOptions options(world, framework, diagnosis, edits);
  OfferAlternatives(options, std::get<FrameworkStep>(framework.action));
  for (const auto& [op, offer] : kOffers) {
    if (std::get<FrameworkStep>(framework.action).op == op) offer(options);
  }
}

}  // namespace pgsim::sim
