#include "sim/input/jobs/ray_job_file.h"

#include <algorithm>
#include <utility>

#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/ray_job.h"
#include "sim/input/documents/yaml.h"
#include "sim/input/jobs/job_submission.h"
#include "sim/input/jobs/launch_script.h"

namespace pgsim::sim {
namespace {

struct Manifest {
  std::vector<Input> jobs;
  std::map<std::string, std::string> files;  // Of its ConfigMaps, which the pods may mount.
};

void AddObjects(const Input& object, Manifest& manifest) {
  const Value* kind = object.value().Find("kind");
  if (kind == nullptr) return;
  if (kind->text == "RayJob" || kind->text == "RayCronJob") manifest.jobs.push_back(object);
  if (kind->text == "List") {
    for (const Input& item : ItemsOf(object.Find("items"))) AddObjects(item, manifest);
  }
  if (kind->text != "ConfigMap") return;
  for (const auto& [name, text] : EntriesOf(object.Find("data"))) manifest.files[name] = text.value().text;
}

// The driver has the variables of the head's container, and then those of the job's runtime environment.
void AddDriverVariables(const Input& job, ScriptSetting& setting) {
  ScriptVariables variables;
  const std::vector<Input> containers =
      ItemsOf(Descend(job, {"rayClusterSpec", "headGroupSpec", "template", "spec", "containers"}));
  const MaybeInput container = containers.empty() ? std::nullopt : MaybeInput(containers.front());
  for (const Input& entry : ItemsOf(Child(container, "env"))) {
    const std::string name = TextOf(Child(entry, "name"));
    if (Child(entry, "valueFrom")) setting.unknown_prefixes.push_back(name);
    if (!Child(entry, "valueFrom")) variables[name] = {TextOf(Child(entry, "value"))};
  }
  // These may set any variable.
  for (const Input& source : ItemsOf(Child(container, "envFrom"))) {
    if (Child(source, "configMapRef")) setting.unknown_prefixes.push_back(TextOf(Child(source, "prefix")));
  }
  const auto runtime = ParseYamlDocuments("", TextOf(Child(job, "runtimeEnvYAML")));
  if (runtime.ok() && !runtime->empty()) AddRuntimeVariables(runtime->front(), {}, variables);
  setting.variable = [variables](const std::string& name) {
    const auto found = variables.find(name);
    return found == variables.end() ? std::nullopt : std::optional(found->second.text);
  };
}

}  // namespace

absl::StatusOr<std::optional<JobFile>> ReadRayJobFile(const std::string& file,
                                                      const std::vector<Value>& documents,
                                                      const JobSurroundings& around) {
  Reading reading{file};
  Manifest manifest;
  for (const Value& document : documents) AddObjects(Input(document, reading), manifest);
  if (manifest.jobs.empty()) return std::nullopt;
  const auto name_of = [](const Input& object) { return TextOf(Descend(object, {"metadata", "name"})); };
  if (manifest.jobs.size() > 1) {
    std::vector<std::string> names;
    for (const Input& object : manifest.jobs) names.push_back(name_of(object));
    const std::string wanted = around.cluster_name.substr(around.cluster_name.rfind('/') + 1);
    std::erase_if(manifest.jobs, [&](const Input& object) { return name_of(object) != wanted; });
    if (manifest.jobs.size() != 1)
      return SourceLocation{file}.Error("found several RayJobs; choose with --cluster-name " +
                                        ListOf(names, 12, "or"));
  }
  const Input spec = RequiredChild(manifest.jobs.front(), "spec").value_or(manifest.jobs.front());
  const Input job = spec.Find("jobTemplate").value_or(spec);
  const Input command = RequiredChild(job, "entrypoint").value_or(job);
  ScriptSetting setting{.origin = command.location(), .is_file = false, .files = std::move(manifest.files)};
  setting.origin.path.clear();
  AddDriverVariables(job, setting);
  // It may have several lines.
  const std::string text = command.value().is_scalar() ? command.value().text : command.Text();
  const InstanceTypes no_machines;
  Import import{no_machines, {}};
  ReadEntrypoint(job, import);
  PGSIM_RETURN_IF_ERROR(reading.status);
  if (!import.cluster.refusals.empty())
    return absl::InvalidArgumentError(import.cluster.refusals.front().Message());
  PGSIM_ASSIGN_OR_RETURN(JobFile jobs, ReadLaunchScript(text, std::move(setting), around));
  if (import.cluster.entrypoint) jobs.entrypoint = import.cluster.entrypoint;
  jobs.has_cluster = job.Find("rayClusterSpec").has_value();
  return jobs;
}

}  // namespace pgsim::sim
