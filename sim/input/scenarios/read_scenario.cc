#include "sim/input/scenarios/read_scenario.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/made_values.h"
#include "sim/input/clusters/ray_environment.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/scenarios/imported.h"
#include "sim/input/scenarios/read_step.h"
#include "sim/input/scenarios/scripted_head.h"
#include "sim/input/scenarios/service.h"
#include "sim/scenario/named_parts.h"

namespace pgsim::sim {
namespace {

constexpr int kFormatVersion = 1;

// Paths are relative to the scenario's own file.
absl::StatusOr<ImportedCluster> ImportNamedCluster(const std::string& file, const Input& paths,
                                                   const ImportOptions& options) {
  std::vector<ClusterFile> files;
  for (const Input& written : paths.OneOrMore()) {
    const std::string path = (std::filesystem::path(file).parent_path() / written.Text()).string();
    absl::StatusOr<std::string> bytes = ReadFile(path);
    if (!bytes.ok()) return written.location().Error(MessageOf(bytes.status()));
    files.push_back({path, *std::move(bytes)});
  }
  return ImportCluster(files, options);
}

// Maps may be nested, and a list repeats its key, as `ignore` needs.
void AddSettings(const std::string& key, const Input& value, std::vector<std::string>& settings) {
  if (value.is_map()) {
    for (const auto& [inner, item] : value.Entries())
      AddSettings(key.empty() ? inner : absl::StrCat(key, ".", inner), item, settings);
  } else if (key.empty()) {
    value.FailType(R"(a map such as {"gpu.count": 4})");
  } else if (value.is_list() && key != "ignore") {
    value.Fail("only \"ignore\" takes a list; to try several values, use a matrix");
  } else if (!value.is_null()) {
    for (const Input& item : value.OneOrMore()) settings.push_back(absl::StrCat(key, "=", item.Text()));
  }
}

absl::Status ReadCluster(const std::string& file, const Fields& fields, const ReadOptions& options,
                         Scenario& scenario) {
  const std::optional<Input> named = fields["cluster"];
  const bool is_replaced = options.cluster && !options.cluster->groups.empty();
  if (!fields["nodes"] && !named && !is_replaced && !scenario.hosts.empty()) {
    scenario.nodes.push_back({.name = "head", .location = scenario.location});
  } else if (fields["nodes"] || (!named && !is_replaced)) {
    for (const Input& node : fields.Get("nodes").Items())
      scenario.nodes.push_back(ReadNodeGroup(Fields(node, fields.TableOf("node")), options));
  }
  // The head is there from the start.
  if (!scenario.nodes.empty() && scenario.nodes[0].max_count > 0)
    scenario.nodes[0].count = std::max(1, scenario.nodes[0].count.value_or(0));
  if (named && ReadRefs(*named).empty()) named->FailType("a path, or a list of paths");
  if (!fields.input().ok()) return absl::OkStatus();
  if (named && !is_replaced) {
    PGSIM_ASSIGN_OR_RETURN(const ImportedCluster cluster, ImportNamedCluster(file, *named, options.import));
    if (!cluster.groups.empty() && !scenario.nodes.empty())
      named->Fail("this file has nodes too; give them here or in \"nodes\", not both");
    PGSIM_RETURN_IF_ERROR(UseClusterWithService(cluster, options, scenario));
  }
  if (is_replaced && (named || !scenario.nodes.empty()))
    scenario.notes.push_back(
        file +
        (options.cluster->groups.front().location.file.starts_with("--nodes") ? ": --nodes" : ": --cluster") +
        " takes the place of this scenario's own nodes");
  if (options.cluster) PGSIM_RETURN_IF_ERROR(UseClusterWithService(*options.cluster, options, scenario));
  if (!named && !options.cluster && !options.import.overrides.empty()) {
    return scenario.location.Error("--set changes a cluster file, and this scenario uses none");
  }
  if (const auto autoscaling = fields["autoscaling"]) scenario.autoscaling = autoscaling->Flag();
  if (const auto most = fields["max_workers"]) scenario.max_workers = most->Integer(0, kMaxNodes);
  return absl::OkStatus();
}

absl::Status ReadClusterWithOwnSettings(const std::string& file, const Fields& fields,
                                        const ReadOptions& options, Scenario& scenario) {
  std::vector<std::string> settings;
  const std::optional<Input> own = fields["set"];
  if (own) AddSettings("", *own, settings);
  if (!own || settings.empty()) return ReadCluster(file, fields, options, scenario);
  if (!fields["cluster"] && !options.cluster)
    return own->location().Error("this changes a cluster file, and the scenario uses none");
  ReadOptions changed = options;
  changed.import.overrides.insert(changed.import.overrides.begin(), settings.begin(), settings.end());
  const auto read = [&]() -> absl::Status {
    if (options.cluster && !options.cluster->groups.empty() && options.import_cluster) {
      PGSIM_ASSIGN_OR_RETURN(changed.cluster, options.import_cluster(changed.import));
    }
    return ReadCluster(file, fields, changed, scenario);
  };
  absl::Status status = read();
  for (const std::string& setting : settings) {
    const std::string flag = "--set " + setting + ":";
    if (MessageOf(status).starts_with(flag))
      return own->location().Error(MessageOf(status).substr(flag.find(' ') + 1));
  }
  return status;
}

// A snapshot is a scenario whose steps are what the cluster has.
absl::StatusOr<Scenario> ReadSnapshotAsScenario(const std::string& file, const Value& document,
                                                ReadOptions options) {
  if (options.cluster)
    return SourceLocation{file}.Error("a snapshot has its own nodes; change them with --set");
  PGSIM_ASSIGN_OR_RETURN(options.cluster, ImportSnapshot(file, document, options.import));
  Value named{.kind = Value::Kind::kMap, .line = document.line, .column = document.column};
  if (const Value* name = document.Find("name")) SetEntry(named, "name", *name);
  return ReadScenario(file, named, options);
}

bool IsTrainV2Off(const Scenario& scenario) {
  if (scenario.nodes.empty()) return false;
  const auto& variables = scenario.nodes.front().environment;
  return variables.contains(kTrainV2Variable) && !IsSwitchedOn({variables.at(kTrainV2Variable)});
}

bool NeedsDraft(const Scenario& scenario) {
  bool needs_it = false;
  ForEachStep(scenario.steps, [&](const Step& step) {
    const auto* framework = std::get_if<FrameworkStep>(&step.action);
    needs_it |= framework != nullptr && framework->needs_draft;
  });
  return needs_it;
}

}  // namespace

absl::StatusOr<Scenario> ReadScenario(const std::string& file, const Value& document,
                                      const ReadOptions& options) {
  if (IsSnapshot(document)) return ReadSnapshotAsScenario(file, document, options);
  Reading reading{file};
  const Input input(document, reading);
  // Before the fields, which a newer format would add to.
  if (const auto version = input.Find("version");
      version && version->Integer(1, INT32_MAX) != kFormatVersion) {
    version->Fail(absl::StrCat("this pgsim reads format version ", kFormatVersion,
                               "; a newer file needs a newer pgsim"));
  }
  const Fields fields(input, ScenarioFields());
  if (const auto ray = fields["ray"]; ray && input.ok()) {
    const std::optional<std::string> named = ReleaseNameIn(ray->Text());
    if (!named) ray->Fail(Quoted(ray->Text()) + " names no release of Ray, as \"2.54\" does");
    if (named && !options.ray) {
      ReadOptions with_release = options;
      with_release.ray = named;
      return ReadScenario(file, document, with_release);
    }
  }
  Scenario scenario{.name = fields.TextIfSet("name"),
                    .description = ReadDescription(fields),
                    .location = input.location(),
                    .bugs = options.bugs};

  if (const auto hosts = fields["hosts"]) scenario.hosts = ReadHosts(*hosts, fields.TableOf("host"));
  if (const auto steps = fields["steps"]) scenario.steps = ReadSteps(*steps, options);
  for (const Job& job : options.jobs) {
    Reading words{job.file};
    scenario.steps.push_back(ReadStep(Input(job.step, words), options));
    PGSIM_RETURN_IF_ERROR(words.status);
  }
  PGSIM_RETURN_IF_ERROR(ReadClusterWithOwnSettings(file, fields, options, scenario));
  for (const Job& job : options.jobs) {
    if (job.head) PGSIM_RETURN_IF_ERROR(UseScriptedHead(*job.head, scenario));
  }
  // Steps were read before the cluster was known.
  const bool changes_release = !options.ray && NearestRelease(scenario.ray) != kNewestRelease;
  const bool lacks_draft = !options.draft && NeedsDraft(scenario);
  if ((changes_release || lacks_draft || (!options.is_train_v2_off && IsTrainV2Off(scenario))) &&
      input.ok()) {
    ReadOptions informed = options;
    informed.is_train_v2_off = IsTrainV2Off(scenario);
    informed.ray = options.ray.value_or(scenario.ray);
    if (lacks_draft) informed.draft = std::make_shared<const Scenario>(std::move(scenario));
    return ReadScenario(file, document, informed);
  }
  if (const auto unmodelled = fields["unmodelled"]) {
    for (const Input& entry : unmodelled->Items())
      entry.Fail("there is no verdict until this entry is deleted; the import said: " + entry.Text());
  }
  if (options.ray) scenario.ray = *options.ray;
  scenario.settled = fields.Get("settled").Flag();
  DetectHostGpus(scenario);
  FollowNamedParts(scenario);
  RaiseMemoryToPlacedBundles(scenario);
  if (const auto horizon = fields["horizon"]) scenario.horizon = horizon->Seconds();
  if (const auto waive = fields["waive"]) {
    for (const Input& code : waive->Items()) scenario.waived.push_back(code.Text());
  }
  if (!reading.status.ok()) return reading.status;
  PGSIM_RETURN_IF_ERROR(RefuseOtherServeScheduling(scenario));
  if (!scenario.unmodelled.empty()) return absl::InvalidArgumentError(scenario.unmodelled.front());
  return scenario;
}

}  // namespace pgsim::sim
