#include "sim/input/clusters/ray_job.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/input/clusters/ray_environment.h"
#include "sim/input/documents/json.h"
#include "sim/input/documents/yaml.h"

namespace pgsim::sim {
namespace {

double EntrypointAmount(const Input& job, const std::string& field, Import& import) {
  const MaybeInput amount = Child(job, field);
  if (!amount) return 0;
  if (const std::string variable = VariableIn(amount->value().text); !variable.empty()) {
    import.Refuse(amount->location(), field, "nothing has replaced the variable " + variable);
    return 0;
  }
  if (!AmountIfReadable(amount)) amount->FailType("a number, not below 0");
  return AmountIfReadable(amount).value_or(0);
}

Quantities EntrypointResources(const MaybeInput& written, Import& import) {
  if (!written || (written->value().text.empty() && written->value().items.empty())) return {};
  const absl::StatusOr<Value> json = ParseJson("", written->value().text);
  bool is_readable = json.ok() && json->kind == Value::Kind::kMap;
  Quantities resources;
  for (size_t entry = 0; is_readable && entry < json->keys.size(); ++entry) {
    const Value& amount = json->items[entry];
    is_readable = amount.kind == Value::Kind::kNumber && amount.number >= 0 && amount.number <= kMaxQuantity;
    if (amount.number > 0) resources[json->keys[entry].text] = amount.number;
  }
  if (is_readable) return resources;
  import.Refuse(written->location(), "entrypointResources",
                R"(expected JSON in quotes, such as '{"name": 1}')");
  return {};
}

// What the job's runtime environment, and then its command, set for the driver.
StartVariables DriverVariables(const Input& job, Import& import) {
  StartVariables variables;
  if (const MaybeInput written = Child(job, "runtimeEnvYAML")) {
    const auto documents = ParseYamlDocuments("", written->value().text);
    if (!documents.ok() || written->value().kind != Value::Kind::kText)
      import.Refuse(written->location(), "runtimeEnvYAML",
                    "KubeRay refuses this unless it is YAML in a string");
    const Value* map = documents.ok() && !documents->empty() ? documents->front().Find("env_vars") : nullptr;
    if (const Value* value = map == nullptr ? nullptr : map->Find(kTrainV2Variable))
      variables[kTrainV2Variable] = {IfLiteral(value->text), written->location()};
  }
  if (const MaybeInput command = Child(job, "entrypoint"))
    AddScriptVariables(command->value().text, command->location(), variables);
  return variables;
}

bool IsWrittenTrue(const MaybeInput& flag) {
  return flag && absl::EqualsIgnoreCase(flag->value().text, "true");
}

void CheckJobRules(const Input& job, Import& import) {
  const MaybeInput shutdown = job.Find("shutdownAfterJobFinishes");
  if (shutdown && (!VariableIn(shutdown->value().text).empty() || IsTrue(shutdown))) return;
  for (const std::string field : {"suspend", "ttlSecondsAfterFinished"}) {
    const MaybeInput value = job.Find(field);
    if (IsWrittenTrue(value) || AmountIfReadable(value) > 0.0)
      import.Refuse(LocationOf(value), field,
                    "KubeRay refuses " + field + " without shutdownAfterJobFinishes");
  }
}

void ReadServeApplications(const Input& service, Import& import) {
  for (const std::string field : {"serveConfigV2", "serveConfig", "serveDeploymentGraphConfig"}) {
    const MaybeInput config = service.Find(field);
    if (!config ||
        (config->value().items.empty() && absl::StripAsciiWhitespace(config->value().text).empty()))
      continue;
    if (field == "serveConfigV2" && !import.overrides.Ignores(field)) {
      import.cluster.service = {.file = service.location().file, .spec = service.value()};
    } else {
      import.Refuse(config->location(), field,
                    "the applications in " + field + " take resources that are not counted");
    }
  }
}

}  // namespace

void ReadEntrypoint(const Input& job, Import& import) {
  for (const auto& [key, value] : EntriesOf(job)) {
    if (key.starts_with("entrypoint") && key != "entrypoint" && key != "entrypointNumCpus" &&
        key != "entrypointNumGpus" && key != "entrypointResources") {
      import.Refuse(value.location(), key, "a RayJob of KubeRay 1.7 has no field " + Quoted(key));
    }
  }
  if (const auto choice = UsesTrainV2(DriverVariables(job, import), import))
    import.job_uses_train_v2 = choice;
  Entrypoint entrypoint{.cpus = EntrypointAmount(job, "entrypointNumCpus", import),
                        .gpus = EntrypointAmount(job, "entrypointNumGpus", import),
                        .resources = EntrypointResources(Child(job, "entrypointResources"), import),
                        .location = Child(job, "entrypoint").value_or(job).location()};
  // Without resources it runs on the head, as every driver does.
  if (entrypoint.cpus == 0 && entrypoint.gpus == 0 && entrypoint.resources.empty()) return;
  if (!import.cluster.entrypoint) {
    import.cluster.entrypoint = std::move(entrypoint);
  } else {
    import.Refuse(
        entrypoint.location, "later-jobs",
        "the entrypoint of a second RayJob holds resources on this cluster, and only one is modelled");
  }
}

void ReadOwnWorkload(const Input& owner, Import& import) {
  const MaybeInput spec = owner.Find("spec");
  if (!spec || !spec->is_map()) return;
  if (const MaybeInput suspend = spec->Find("suspend"); IsWrittenTrue(suspend))
    import.Note(LocationOf(suspend), "it is suspended; these are the nodes that it has once it is resumed");
  ReadServeApplications(*spec, import);
  const Input job = spec->Find("jobTemplate").value_or(*spec);
  if (!job.Find("rayClusterSpec")) return;
  CheckJobRules(job, import);
  ReadEntrypoint(job, import);
}

}  // namespace pgsim::sim
