#include "sim/input/jobs/serve_config.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/input/jobs/serve_llm_config.h"
#include "sim/scenario/frameworks/serve_deployment.h"

namespace pgsim::sim {
namespace {

// ServeDeploySchema.
const FieldTable& ConfigFields() {
  static const auto* const kFields = new FieldTable{
      {"applications", Form::kAnything, "", kRequired},
      {"target_capacity|proxy_location|http_options|grpc_options|controller_options|logging_config|"
       "tracing_config|config_id",
       Form::kAnything, ""}};
  return *kFields;
}

// ServeApplicationSchema.
const FieldTable& ApplicationFields() {
  static const auto* const kFields = new FieldTable{
      {"name", Form::kText, "", "default"},
      {"import_path", Form::kText, "", kRequired},
      {"deployments|args|route_prefix|runtime_env|autoscaling_policy|logging_config|external_scaler_enabled",
       Form::kAnything, ""}};
  return *kFields;
}

// Keys that the table lacks stay, for the step's reader to refuse.
Value WhatBearsOnPlacement(const Value& map, const FieldTable& table) {
  if (map.kind != Value::Kind::kMap) return map;
  Value kept{.kind = Value::Kind::kMap, .line = map.line, .column = map.column};
  for (size_t entry = 0; entry < map.keys.size(); ++entry) {
    const std::string& key = map.keys[entry].text;
    const Value& value = map.items[entry];
    const auto field = std::ranges::find_if(
        table, [&](const Field& one) { return std::ranges::count(one.spellings, key) > 0; });
    const bool is_known = field != table.end();
    if ((is_known && field->meaning == kNoBearing) ||
        (key == "deployment_actors" && !value.is_scalar() && value.items.empty()) ||
        (value.kind == Value::Kind::kNull && std::ranges::count(UnmodelledDeploymentSettings(), key) > 0))
      continue;
    kept.keys.push_back(map.keys[entry]);
    kept.items.push_back(is_known ? WhatBearsOnPlacement(value, field->type.fields) : value);
  }
  return kept;
}

void ListUsed(const std::string& path, const Value& value, std::vector<std::string>& used) {
  if (value.is_scalar() && value.kind != Value::Kind::kNull)
    used.push_back(absl::StrCat(path, "=", value.text));
  for (size_t entry = 0; entry < value.items.size(); ++entry) {
    if (value.keys.empty()) {
      ListUsed(absl::StrCat(path, "[", entry, "]"), value.items[entry], used);
    } else if (value.keys[entry].text != "name") {
      ListUsed(absl::StrCat(path, ".", value.keys[entry].text), value.items[entry], used);
    }
  }
}

void RefuseAsCodeOnly(const Input& place, const std::string& what) {
  place.Fail(
      absl::StrCat("the resources of ", what,
                   " are only in its Python code; state its ray_actor_options here, or put serve.run in a "
                   "script and run that as a program: pgsim check --cluster CLUSTER SCRIPT.py"));
}

std::vector<Value> ListedDeploymentsOf(const Fields& application, std::vector<std::string>& notes) {
  FieldTable table = DeploymentFields();
  table.emplace_back("name", Form::kText, "", kRequired);
  for (const std::string& key : UnmodelledDeploymentSettings()) table.emplace_back(key, Form::kAnything, "");
  const std::string name = Quoted(application.Get("name").Text());
  std::vector<Value> deployments;
  std::vector<std::string> uncounted;
  for (const Input& given : ItemsOf(application["deployments"])) {
    deployments.push_back(given.value());
    const Fields settings(given, table);
    if (!settings["ray_actor_options"] && !settings["placement_group_bundles"])
      RefuseAsCodeOnly(given, "the deployment " + Quoted(settings.Get("name").Text()));
    if (!settings["num_replicas"] && !settings["autoscaling_config"])
      uncounted.push_back(settings.Get("name").Text());
  }
  if (deployments.empty()) RefuseAsCodeOnly(application.input(), "the application " + name);
  if (!uncounted.empty()) {
    notes.push_back(ImportNote{application.input().location(),
                               "no num_replicas is stated for " + ListOf(uncounted) +
                                   ", so Serve's default of 1 is taken; its code may set more"}
                        .Message());
  }
  return deployments;
}

void RefuseOverridesOfLlm(const Fields& application) {
  for (const Input& given : ItemsOf(application["deployments"])) {
    std::vector<std::string> used;
    ListUsed("", WhatBearsOnPlacement(given.value(), DeploymentFields()), used);
    if (used.empty()) continue;
    given.Fail(absl::StrCat("pgsim does not model ", used.front().substr(1),
                            " as an override of what Serve LLM builds; give it in deployment_config or "
                            "ingress_deployment_config"));
  }
}

void RefuseSharedRoutes(const Fields& config) {
  std::set<std::string> routes;
  for (const Input& application : config.Get("applications").Items()) {
    const Value* given = application.value().Find("route_prefix");
    const std::string route = given == nullptr ? "/" : given->text;
    if ((given == nullptr || given->kind != Value::Kind::kNull) && !routes.insert(route).second)
      application.Fail("Serve refuses a second application at " + Quoted(route) +
                       "; give it its own route_prefix");
  }
}

void RefuseOtherScheduling(const Fields& config, StartVariables variables) {
  if (const MaybeInput capacity = config["target_capacity"]; capacity && capacity->Quantity() != 100)
    capacity->Fail("target_capacity is a real setting, but pgsim models only 100");
  AddRuntimeEnv(config["controller_options"], variables);
  for (const std::string name : kServeSchedulingVariables) {
    const auto found = variables.find(name);
    if (found == variables.end() || (found->second.value && !IsSwitchedOn(found->second))) continue;
    config.input().Fail(absl::StrCat(name, " at ", found->second.location.Position(),
                                     " changes how Serve chooses nodes, which pgsim does not model"));
  }
}

}  // namespace

bool IsServeConfig(const Value& document) {
  const auto is_application = [](const Value& item) { return item.Find("import_path") != nullptr; };
  const auto has_applications = [&](const Value& list) {
    return std::ranges::any_of(list.items, is_application);
  };
  return document.Find("steps") == nullptr && document.Find("compute_config") == nullptr &&
         (document.Find("applications") != nullptr ||
          (!document.keys.empty() && std::ranges::any_of(document.items, has_applications)));
}

JobFile ReadServeConfig(const Input& config, const StartVariables& of_head) {
  const Fields fields(config, ConfigFields());
  RefuseOtherScheduling(fields, of_head);
  RefuseSharedRoutes(fields);
  JobFile file;
  std::vector<std::string> used;
  std::vector<std::string> own_code;
  Value all{.kind = Value::Kind::kList, .line = config.value().line, .column = config.value().column};
  for (const Input& given : fields.Get("applications").Items()) {
    const Fields application(given, ApplicationFields());
    const std::string name = application.Get("name").Text();
    const bool is_llm = !LlmBuilderIn(application.Get("import_path").Text()).empty();
    StartVariables variables = of_head;
    AddRuntimeEnv(given, variables);
    is_llm ? RefuseOverridesOfLlm(application) : own_code.push_back(name);
    for (const Value& deployment :
         is_llm ? LlmDeploymentsOf(application, variables) : ListedDeploymentsOf(application, file.notes)) {
      if (!config.ok()) return file;
      Value& kept = all.items.emplace_back(WhatBearsOnPlacement(deployment, DeploymentFields()));
      Value& part = EntryOf(kept, "name");
      part.text = WithoutBrackets(absl::StrCat(name, ".", part.text));
      ListUsed(part.text, kept, used);
    }
  }
  if (!own_code.empty()) {
    file.notes.push_back(ImportNote{config.location(), "only the listed deployments and settings of " +
                                                           ListOf(own_code) +
                                                           " are counted; the code may have more"}
                             .Message());
  }
  Value step{.kind = Value::Kind::kMap, .line = all.line, .column = all.column};
  EntryOf(step, "op") = TextValue("serve");
  EntryOf(step, "deployments") = std::move(all);
  file.stages = {{Job{config.location().file, std::move(step), std::move(used)}}};
  return file;
}

}  // namespace pgsim::sim
