#include "sim/api/cases.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <new>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/api/live_cluster.h"
#include "sim/api/programs.h"
#include "sim/api/time_limits.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/check/judge/replay.h"
#include "sim/check/search/what_if.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/scenarios/imported.h"
#include "sim/input/scenarios/read_scenario.h"
#include "sim/input/scenarios/scenario_files.h"
#include "sim/lab/compare/comparison.h"
#include "sim/output/layout.h"
#include "sim/scenario/compile.h"

namespace pgsim {
namespace {

constexpr std::pair<const char*, bool sim::Bugs::*> kBugSwitches[] = {
    {"zero-resource-ignores-group", &sim::Bugs::zero_resource_ignores_group},
    {"zero-resource-ignores-index", &sim::Bugs::zero_resource_ignores_index},
    {"train-separate-trainer-bundle", &sim::Bugs::train_separate_trainer_bundle},
};

}  // namespace

std::vector<std::string> HistoricalBugs() {
  std::vector<std::string> names;
  for (const auto& [name, member] : kBugSwitches) names.emplace_back(name);
  return names;
}

namespace sim {
namespace {

absl::StatusOr<Bugs> ReadBugs(const std::vector<std::string>& names) {
  Bugs bugs;
  for (const std::string& name : names) {
    const auto* found = std::find_if(std::begin(kBugSwitches), std::end(kBugSwitches),
                                     [&](const auto& entry) { return name == entry.first; });
    if (found == std::end(kBugSwitches)) {
      return absl::InvalidArgumentError(
          absl::StrCat("unknown bug ", Quoted(name), "; the bugs are ", ListOf(HistoricalBugs())));
    }
    bugs.*found->second = true;
  }
  return bugs;
}

absl::StatusOr<std::vector<ClusterFile>> ReadAll(const std::vector<Source>& sources) {
  std::vector<ClusterFile> files;
  for (const Source& source : sources) {
    PGSIM_ASSIGN_OR_RETURN(std::string bytes, BytesOf(source));
    files.push_back({ShownName(source.name), std::move(bytes)});
  }
  return files;
}

absl::StatusOr<ReadOptions> ReadOptionsOf(const Options& options) {
  PGSIM_RETURN_IF_ERROR(ValidateOptions(options));
  if (!options.stubs.empty() || !options.isolated.empty() || !options.allowed.empty() ||
      !options.scratch.empty() || options.horizon)
    return absl::InvalidArgumentError(
        "--stub, --isolate, --allow, --scratch and --horizon are for Python programs");
  ReadOptions read{.import = {.overrides = options.overrides, .cluster_name = options.cluster_name}};
  PGSIM_ASSIGN_OR_RETURN(read.bugs, ReadBugs(options.bugs));
  read.ray = ReleaseNameIn(options.ray);
  if (!read.ray && !options.ray.empty())
    return absl::InvalidArgumentError("the release of Ray must be a version such as 2.54, not " +
                                      Quoted(options.ray));
  PGSIM_ASSIGN_OR_RETURN(const std::vector<ClusterFile> tables, ReadAll(options.instance_types));
  for (const ClusterFile& table : tables)
    PGSIM_RETURN_IF_ERROR(read.import.instance_types.AddCsv(table.name, table.bytes));
  if (!options.cluster.empty()) {
    PGSIM_ASSIGN_OR_RETURN(const std::vector<ClusterFile> files, ReadAll(options.cluster));
    read.import_cluster = std::bind_front(ImportCluster, files);
  }
  if (!options.nodes.empty()) read.import_cluster = std::bind_front(DescribeCluster, options.nodes);
  if (read.import_cluster) {
    PGSIM_ASSIGN_OR_RETURN(read.cluster, read.import_cluster(read.import));
  }
  return read;
}

Scenario ScenarioOf(const ImportedCluster& cluster, const std::string& file) {
  Scenario scenario{.name = cluster.name.empty() ? file : cluster.name, .autoscaling = false};
  UseCluster(cluster, scenario);
  return scenario;
}

// Each file is a cluster of its own, except that dumps of placement groups belong with the nodes beside them.
std::vector<Case> ImportCases(const std::vector<Source>& named, const ReadOptions& read) {
  std::vector<Source> sources;
  for (const Source& source : named) {
    const absl::StatusOr<std::vector<std::string>> files =
        source.text ? std::vector{source.name} : ListFiles(source.name, {".yaml", ".yml", ".json"});
    if (!files.ok()) return {{source.name, files.status()}};
    for (const std::string& file : *files) sources.push_back({file, source.text});
  }
  const auto import = [&](const std::vector<Source>& together) -> absl::StatusOr<Scenario> {
    PGSIM_ASSIGN_OR_RETURN(const std::vector<ClusterFile> files, ReadAll(together));
    PGSIM_ASSIGN_OR_RETURN(const ImportedCluster cluster, ImportCluster(files, read.import));
    return ScenarioOf(cluster, files.front().name);
  };
  std::vector<Case> cases;
  if (sources.empty() && !read.cluster)
    return {{"", absl::InvalidArgumentError("give a cluster file, or --nodes")}};
  if (read.cluster) cases.push_back({"", ScenarioOf(*read.cluster, "")});
  for (const Source& source : sources) cases.push_back({source.name, import({source})});
  const bool has_groups_alone = std::any_of(cases.begin(), cases.end(), [](const Case& one) {
    return one.scenario.ok() && one.scenario->nodes.empty();
  });
  if (cases.size() > 1 && has_groups_alone) return {{sources.front().name, import(sources)}};
  return cases;
}

absl::StatusOr<std::vector<Scenario>> VariantsOf(absl::StatusOr<Scenario> scenario, const Options& options) {
  if (scenario.ok()) PGSIM_RETURN_IF_ERROR(HoldToLiveCluster(*scenario));
  if (scenario.ok() && options.copies > 0)
    scenario = WithCopies(*std::move(scenario), options.copies, DeadlineOfSearch(options, kShareOfWhatIfs));
  PGSIM_RETURN_IF_ERROR(scenario.status());
  if (!options.policy.empty()) UsePolicy(options.policy, *scenario);
  if (options.kill_each_node) return KillEachNode(*scenario, DeadlineOfSearch(options, kShareOfWhatIfs));
  std::vector<Scenario> just_one;
  just_one.push_back(*std::move(scenario));
  return just_one;
}

bool HasNodes(const ReadOptions& read) { return read.cluster && !read.cluster->groups.empty(); }

class Loader {
 public:
  Loader(Question question, const Options& options, const JobReading& common)
      : question_(question), options_(options), common_(common) {}

  // A scenario that is nothing but the cluster and the job on the command line.
  void AddImplied() {
    JobReading reading = common_;
    SettleJobs(reading);
    std::vector<std::string> names;
    for (const Job& job : reading.read.jobs) names.push_back(job.step.Find("name")->text);
    const std::optional<ImportedCluster>& cluster = reading.read.cluster;
    if (names.empty() && cluster)
      names = {options_.cluster.empty() ? cluster->name : options_.cluster.front().name};
    AddDocuments("", NamedDocument(absl::StrJoin(names, "+"), reading), reading);
  }

  void AddSource(const Source& source) {
    if (source.text) return AddFile(source.name, *source.text);
    const absl::StatusOr<ScenarioFiles> found = ListScenarioFiles(source.name);
    if (!found.ok()) return cases_.push_back({source.name, found.status()});
    if (!found->note.empty()) notes_.push_back(found->note);
    for (const std::string& file : found->files) AddFile(file, ReadFile(file));
  }

  std::vector<Case> Finish() && {
    if (!options_.only.empty()) KeepNamed();
    if (!options_.replay.empty()) KeepReplayed();
    cases_.front().notes = std::move(notes_);
    return std::move(cases_);
  }

 private:
  void AddFile(const std::string& file, absl::StatusOr<std::string> bytes) {
    const size_t before = cases_.size();
    try {
      AddCases(file, std::move(bytes));
    } catch (const std::exception& error) {
      cases_.resize(before);
      cases_.push_back({file, absl::InternalError(CauseOf(error))});
    }
  }

  void AddCases(const std::string& file, absl::StatusOr<std::string> bytes) {
    if (!bytes.ok()) return cases_.push_back({file, bytes.status()});
    absl::StatusOr<std::vector<JobReading>> stages =
        ReadingsOfJobFile({ShownName(file), *bytes}, options_, common_);
    if (!stages.ok()) return cases_.push_back({file, stages.status()});
    if (stages->empty() && !options_.arguments.empty())
      return cases_.push_back(
          {file, SourceLocation{ShownName(file)}.Error("only scripts and Python programs take arguments")});
    if (stages->empty()) {
      JobReading reading = common_;
      SettleJobs(reading);
      return AddDocuments(file, *std::move(bytes), reading);
    }
    if (!HasNodes(stages->front().read) && question_ != Question::kExpand) {
      return cases_.push_back(
          {file, SourceLocation{ShownName(file)}.Error(
                     "this is a job; give its cluster with --cluster FILE, or as in --nodes 2x8gpu,96cpu")});
    }
    const std::string name = Printable(std::filesystem::path(ShownName(file)).filename().string());
    for (size_t index = 0; index < stages->size(); ++index) {
      JobReading& stage = (*stages)[index];
      SettleJobs(stage);
      AddDocuments(file,
                   NamedDocument(stages->size() == 1 ? name : absl::StrCat(name, "[", index + 1, "]"), stage),
                   stage, true);
    }
  }

  // A scenario that is nothing but a name. Only the head's address shows in what a job submits.
  static std::string NamedDocument(const std::string& name, const JobReading& reading) {
    const char* nodes = HasNodes(reading.read) ? "" : R"(, "nodes": [{"name": "head", "resources": {}}])";
    return absl::StrCat("{\"name\": ", JsonText(name), nodes, "}");
  }

  void AddDocuments(const std::string& file, std::string bytes, const JobReading& reading,
                    bool is_made_up = false) {
    const std::string shown = file.empty() ? "<command line>" : ShownName(file);
    for (absl::StatusOr<Value>& document : ReadDocuments(is_made_up ? "" : shown, std::move(bytes))) {
      absl::StatusOr<std::vector<Scenario>> variants =
          document.ok() ? VariantsOf(ReadScenario(shown, *document, reading.read), options_)
                        : document.status();
      if (variants.ok()) {
        for (Scenario& variant : *variants)
          cases_.push_back({file,
                            std::move(variant),
                            question_ == Question::kExpand || options_.page ? *document : Value(),
                            {},
                            reading.origins,
                            options_.page ? reading.read.jobs : std::vector<Job>()});
      } else if (cases_.empty() || cases_.back().scenario.status() != variants.status()) {
        // Every case of a matrix has the faults of its text, and once is enough.
        cases_.push_back({file, variants.status()});
      }
    }
  }

  template <typename Predicate>
  void KeepWhere(const Predicate& keeps, const std::string& fault) {
    std::erase_if(cases_, [&](const Case& one) { return one.scenario.ok() && !keeps(*one.scenario); });
    if (cases_.empty()) cases_.push_back({"", absl::InvalidArgumentError(fault)});
  }

  void KeepNamed() {
    std::vector<std::string> names;
    for (const Case& one : cases_) {
      if (one.scenario.ok()) names.push_back(one.scenario->name);
    }
    const std::string& only = options_.only;
    KeepWhere(
        [&](const Scenario& scenario) {
          return scenario.name == only || scenario.name.starts_with(only + "[");
        },
        absl::StrCat("no scenario is named ", Quoted(only), DidYouMean(only, names)));
  }

  void KeepReplayed() {
    const auto is_its_own = [&](const Scenario& scenario) {
      const auto program = Compile(scenario);
      return !program.ok() || TokenBelongsTo(options_.replay, **program);
    };
    KeepWhere(is_its_own,
              "the replay token belongs to none of these scenarios; use the file and options that it was "
              "made with");
  }

  Question question_;
  const Options& options_;
  const JobReading& common_;
  std::vector<Case> cases_;
  std::vector<std::string> notes_;
};

}  // namespace

absl::Status ValidateOptions(const Options& options) {
  if (!options.nodes.empty() && !options.cluster.empty())
    return absl::InvalidArgumentError("give only one of --nodes and --cluster");
  if (options.copies < 0) return absl::InvalidArgumentError("the number of copies cannot be negative");
  if (options.budget.value_or(1) < 1) return absl::InvalidArgumentError("the budget must be at least 1");
  const double timeout = options.timeout.value_or(1);
  const bool is_sensible = timeout > 0 && timeout <= kMaxSeconds;
  if (!is_sensible) return absl::InvalidArgumentError("the timeout must be a positive number of seconds");
  const double horizon = options.horizon.value_or(1);
  const bool is_reachable = horizon > 0 && horizon <= kMaxSeconds;
  if (!is_reachable) return absl::InvalidArgumentError("the horizon must be a positive number of seconds");
  return options.replay.empty() ? absl::OkStatus() : ParseToken(options.replay).status();
}

std::vector<Case> LoadCases(Question question, const std::vector<Source>& sources, const Options& options) {
  const absl::StatusOr<ReadOptions> read = ReadOptionsOf(options);
  if (!read.ok()) return {{"", read.status()}};
  if (question == Question::kImport) return ImportCases(sources, *read);
  JobReading common{*read};
  if (const absl::Status status = AddJobOptions(options, common); !status.ok()) return {{"", status}};
  Loader loader(question, options, common);
  for (const Source& source : sources) loader.AddSource(source);
  if (sources.empty()) {
    if (!read->cluster && !(question == Question::kExpand && !common.read.jobs.empty())) {
      return {{"", absl::InvalidArgumentError(
                       "give a job file or a scenario, or --job with --cluster or --nodes")}};
    }
    if (read->cluster && read->cluster->groups.empty())
      return {{"", absl::InvalidArgumentError("--cluster needs the nodes too, as from `ray list nodes`")}};
    if (!options.arguments.empty())
      return {{"", absl::InvalidArgumentError("only scripts and Python programs take arguments")}};
    loader.AddImplied();
  }
  return std::move(loader).Finish();
}

std::string ShownName(const std::string& file) { return file == "-" ? "<stdin>" : file; }

absl::StatusOr<std::string> BytesOf(const Source& source) {
  if (source.text) return *source.text;
  return ReadFile(source.name);
}

std::string CauseOf(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "it ran out of memory" : error.what();
}

std::string ReplayPrefix(const std::string& file, const Options& options) {
  // The command line would take these names for an option, or for a list.
  const auto path = [](const std::string& name) {
    return ShellQuoted(name != "-" && (name.starts_with('-') || name.starts_with('[')) ? "./" + name : name);
  };
  const auto option = [](const char* flag, const std::string& value) {
    return absl::StrCat(" ", flag, value.starts_with('-') ? "=" : " ", ShellQuoted(value));
  };
  std::string command = file.empty() ? "pgsim run" : "pgsim run " + path(file);
  if (!options.module.empty()) command += option("-m", options.module);
  for (const std::string& package : options.stubs) command += option("--stub", package);
  for (const std::string& package : options.isolated) command += option("--isolate", package);
  for (const std::string& what : options.allowed) command += option("--allow", what);
  if (options.horizon) command += option("--horizon", Decimal(*options.horizon));
  for (const Source& source : options.cluster) absl::StrAppend(&command, " --cluster ", path(source.name));
  for (const std::string& nodes : options.nodes) command += option("--nodes", nodes);
  for (const Source& source : options.instance_types)
    absl::StrAppend(&command, " --instance-types ", path(source.name));
  for (const std::string& setting : options.overrides) command += option("--set", setting);
  if (!options.cluster_name.empty()) command += option("--cluster-name", options.cluster_name);
  std::vector<std::vector<std::string>> jobs = options.jobs;
  jobs.insert(jobs.begin(), options.job);
  for (const std::vector<std::string>& words : jobs) {
    if (!words.empty()) command += " --job";
    for (const std::string& word : words) absl::StrAppend(&command, " ", ShellQuoted(word));
  }
  if (!NamesAProgram({{file}}, options)) {
    for (const std::string& word : options.arguments) command += option("--argument", word);
  }
  for (const std::string& bug : options.bugs) absl::StrAppend(&command, " --bug ", bug);
  if (!options.ray.empty()) command += option("--ray", options.ray);
  if (!options.policy.empty()) absl::StrAppend(&command, " --policy ", ShellQuoted(options.policy));
  if (options.copies > 0) absl::StrAppend(&command, " --copies ", options.copies);
  return absl::StrCat(command, options.kill_each_node ? " --kill-each-node" : "", " --replay");
}

}  // namespace sim
}  // namespace pgsim
