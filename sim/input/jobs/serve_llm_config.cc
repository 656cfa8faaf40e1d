#include "sim/input/jobs/serve_llm_config.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "sim/base/words.h"
#include "sim/input/jobs/job.h"
#include "sim/input/jobs/known_settings.h"
#include "sim/scenario/frameworks/serve_deployment.h"

namespace pgsim::sim {
namespace {

constexpr const char* kAsAProgram = "; run the application as a program instead";

Value EmptyMapAt(const Input& input) {
  return {.kind = Value::Kind::kMap, .line = input.value().line, .column = input.value().column};
}

Value CopyOfMap(const MaybeInput& given, const Input& owner) {
  if (given && !given->is_map()) given->FailType("a map");
  return given && given->is_map() ? given->value() : EmptyMapAt(owner);
}

bool HasField(const FieldTable& table, const std::string& key) {
  return std::ranges::count(KeysOf(table), key) > 0;
}

// Those of vLLM's settings that the model takes.
Value EngineSettingsOf(const Input& given, const FieldTable& modelled) {
  const KnownSettings& known = *KnownSettings::Of("vllm");
  Value engine = EmptyMapAt(given);
  for (const auto& [key, value] : given.Entries()) {
    if (HasField(modelled, key)) {
      EntryOf(engine, key) = value.value();
    } else if (!known.Has(key)) {
      value.Fail("vLLM has no setting " + Quoted(key) + DidYouMean(key, known.Names()));
    } else if (known.BearingOf(key) != Bearing::kNone && !value.is_null()) {
      value.Fail(key + " is a real setting, but pgsim does not model it in Serve LLM");
    }
  }
  return engine;
}

void AddExecutorVariables(const StartVariables& variables, const FieldTable& modelled, const Input& model,
                          Value& deployment) {
  for (const std::string name :
       {"VLLM_RAY_PER_WORKER_GPUS", "VLLM_RAY_BUNDLE_INDICES", "VLLM_USE_RAY_V2_EXECUTOR_BACKEND"}) {
    const auto found = variables.find(name);
    if (found == variables.end()) continue;
    const auto& [value, location] = found->second;
    if (!value)
      model.Fail(absl::StrCat(name, " at ", location.Position(),
                              " bears on placement, and only the node knows its value"));
    if (!HasField(modelled, name))
      model.Fail(absl::StrCat(name, " is set at ", location.Position(),
                              ", and pgsim does not model it in Serve LLM"));
    PlaceAt(EntryOf(deployment, name) = TextValue(value.value_or("")), location);
  }
}

// The model takes data parallelism as these builders do, with a replica for each rank.
void RefuseDataParallelism(const Input& model) {
  const MaybeInput size = Descend(model, {"engine_kwargs", "data_parallel_size"});
  if (size && size->Quantity() > 1)
    size->Fail(
        "pgsim models this only under build_dp_openai_app, build_dp_deployment and build_pd_openai_app");
}

// An LLMConfig.
Value ModelDeployment(const Input& given, const std::string& prefix, StartVariables variables) {
  static const auto* const kFields = new FieldTable{
      {"model_loading_config", Form::kAnything, "", kRequired},
      {"engine_kwargs|deployment_config|accelerator_type|placement_group_config|accelerator_config|use_cpu|"
       "server_cls|llm_engine|runtime_env|lora_config|experimental_configs|log_engine_metrics|callback_"
       "config",
       Form::kAnything, ""}};
  if (given.value().kind == Value::Kind::kText)
    given.Fail("this names a file on the cluster, which pgsim does not open; write the model's config here");
  const Fields config(given, *kFields);
  const FieldTable table = DeploymentFields();
  Value deployment = CopyOfMap(config["deployment_config"], given);
  for (const std::string key :
       {"accelerator_type", "placement_group_config", "accelerator_config", "use_cpu", "server_cls"}) {
    const MaybeInput value = config[key];
    if (!value || value->value().text == "false") continue;
    if (!HasField(table, key)) value->Fail(key + " is a real setting, but pgsim does not model it");
    EntryOf(deployment, key) = value->value();
  }
  if (const MaybeInput engine = config["llm_engine"]; engine && engine->Text() != "vLLM")
    engine->Fail("pgsim models only the engine vLLM");
  const MaybeInput engine = config["engine_kwargs"];
  EntryOf(deployment, "engine_kwargs") =
      engine ? EngineSettingsOf(*engine, std::ranges::find(table, "engine_kwargs", &Field::name)->type.fields)
             : EmptyMapAt(given);
  AddRuntimeEnv(Descend(given, {"deployment_config", "ray_actor_options"}), variables);
  AddRuntimeEnv(given, variables);
  AddExecutorVariables(variables, table, given, deployment);
  const std::string id = TextOf(RequiredChild(config["model_loading_config"], "model_id"));
  const MaybeInput own_name = Child(config["deployment_config"], "name");
  EntryOf(deployment, "name") =
      TextValue(prefix + (own_name ? own_name->Text() : absl::StrReplaceAll(id, {{"/", "--"}, {".", "_"}})));
  return deployment;
}

Value IngressDeployment(const Fields& arguments) {
  if (const MaybeInput own = Child(arguments["ingress_cls_config"], "ingress_cls"))
    own->Fail(std::string("this class chooses its resources in its code") + kAsAProgram);
  Value ingress = CopyOfMap(arguments["ingress_deployment_config"], arguments.input());
  if (ingress.Find("name") == nullptr) EntryOf(ingress, "name") = TextValue("OpenAiIngress");
  return ingress;
}

}  // namespace

std::string LlmBuilderIn(const std::string& import_path) {
  const std::string dotted = absl::StrReplaceAll(import_path, {{":", "."}});
  absl::string_view builder = dotted;
  return absl::ConsumePrefix(&builder, "ray.serve.llm.") ? std::string(builder) : "";
}

std::vector<Value> LlmDeploymentsOf(const Fields& application, const StartVariables& variables) {
  const Input path = application.Get("import_path");
  const std::string builder = LlmBuilderIn(path.Text());
  const bool is_split = builder == "build_pd_openai_app";
  const bool is_parallel = builder == "build_dp_openai_app";
  const bool is_bare = builder == "build_llm_deployment" || builder == "build_dp_deployment";
  if (builder != "build_openai_app" && !is_split && !is_parallel && !is_bare)
    path.Fail(absl::StrCat("pgsim does not model what ", Quoted(builder), " builds", kAsAProgram));
  const Input given = RequiredChild(application.input(), "args").value_or(path);
  if (builder == "build_llm_deployment") RefuseDataParallelism(given);
  if (is_bare) return {ModelDeployment(given, "", variables)};
  FieldTable table = {{"ingress_cls_config|ingress_deployment_config", Form::kAnything, ""}};
  for (const char* key : is_split ? std::vector{"prefill_config", "decode_config"}
                                  : std::vector{is_parallel ? "llm_config" : "llm_configs"})
    table.emplace_back(key, Form::kAnything, "", kRequired);
  const Fields arguments(given, table);
  std::vector<Value> deployments;
  if (is_split) {
    deployments = {ModelDeployment(arguments.Get("prefill_config"), "Prefill:", variables),
                   ModelDeployment(arguments.Get("decode_config"), "Decode:", variables)};
  } else if (is_parallel) {
    deployments = {ModelDeployment(arguments.Get("llm_config"), "", variables)};
  } else {
    for (const Input& model : arguments.Get("llm_configs").Items()) {
      deployments.push_back(ModelDeployment(model, "", variables));
      RefuseDataParallelism(model);
    }
    if (deployments.empty()) arguments.Get("llm_configs").Fail("Serve LLM needs at least one model");
  }
  // The models then take requests themselves, behind a router that asks for nothing.
  const auto direct = variables.find("RAY_SERVE_LLM_ENABLE_DIRECT_STREAMING");
  if (direct == variables.end() || !IsSwitchedOn(direct->second))
    deployments.push_back(IngressDeployment(arguments));
  return deployments;
}

void AddRuntimeEnv(const MaybeInput& owner, StartVariables& variables) {
  for (const auto& [name, value] : EntriesOf(Descend(owner, {"runtime_env", "env_vars"})))
    variables[name] = {IfLiteral(value.value().text), value.location()};
}

}  // namespace pgsim::sim
