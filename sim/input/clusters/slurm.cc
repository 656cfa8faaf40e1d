#include "sim/input/clusters/slurm.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/ray_environment.h"
#include "sim/input/clusters/ray_start.h"
#include "sim/input/clusters/slurm_allocation.h"

namespace pgsim::sim {
namespace {

// Nodes that are started alike.
struct StartedNodes {
  std::string shape;    // The flags that give a node its resources and labels.
  std::string command;  // `ray start` with all its flags.
  int count = 1;
  std::optional<int> gpus;  // What its `srun` asks for on each node.
  StartVariables variables;
  SourceLocation location;
};

struct StartedCluster {
  std::optional<StartedNodes> head;
  std::vector<StartedNodes> workers;

  int size() const {
    int nodes = 1;
    for (const StartedNodes& group : workers) nodes += group.count;
    return nodes;
  }
};

// `ssh` takes its command as one word.
ScriptWords Unquoted(const ScriptWords& words) {
  ScriptWords flat;
  for (const ScriptWord& word : words) {
    if (!absl::StrContains(word.text, "ray start -")) {
      flat.push_back(word);
      continue;
    }
    for (const absl::string_view part :
         absl::StrSplit(word.text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty()))
      flat.push_back(
          {std::string(part), absl::StrContains(part, "...") ? word.doubt : "", false, word.location});
  }
  return flat;
}

ScriptWords::const_iterator FindRayStart(const ScriptWords& words) {
  return std::ranges::adjacent_find(words, [](const ScriptWord& a, const ScriptWord& b) {
    return ProgramName(a) == "ray" && (b.text == "start" || b.text == "symmetric-run");
  });
}

bool StartsRay(const ScriptWords& written) {
  const ScriptWords words = Unquoted(written);
  return FindRayStart(words) != words.end();
}

// How many nodes the command runs on, by what stands before it.
absl::StatusOr<int> NodesReached(const ScriptWords& prefix, const SlurmAllocation& allocation) {
  const auto srun = std::ranges::find(prefix, "srun", ProgramName);
  if (srun == prefix.end()) return 1;
  SlurmOptions options;
  AddSlurmOptions({srun, prefix.end()}, options);
  PGSIM_ASSIGN_OR_RETURN(const std::optional<int> nodes, SlurmCount(options, "nodes"));
  PGSIM_ASSIGN_OR_RETURN(const std::optional<int> tasks, SlurmCount(options, "ntasks"));
  const auto hosts_in = [&](const char* name) {
    return static_cast<int>(std::ranges::count(options[name].text, ',')) + 1;
  };
  const int allowed = options.contains("nodelist")  ? hosts_in("nodelist")
                      : options.contains("exclude") ? allocation.nodes - hosts_in("exclude")
                                                    : allocation.nodes;
  return std::min(nodes.value_or(allowed), tasks.value_or(allocation.nodes));
}

StartedNodes NodesOf(const ScriptCommand& command, std::span<const ScriptWord> flags, bool is_symmetric) {
  StartedNodes nodes{.command = "ray start", .location = command.words.front().location};
  bool is_shaping = false;
  for (const ScriptWord& word : flags) {
    if (word.text == "--") break;
    const std::string name = word.text.substr(0, word.text.find('='));
    if (name.starts_with("--"))
      is_shaping = name.starts_with("--num-") || name == "--memory" || name == "--resources" ||
                   name.starts_with("--labels");
    const std::string text =
        word.doubt.empty() ? word.text : absl::StrReplaceAll(word.text, {{"...", ""}}) + "${unknown}";
    const std::string quoted = absl::StrCat(" '", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
    if (is_shaping) nodes.shape += quoted;
    if (is_shaping || !is_symmetric) nodes.command += quoted;
  }
  for (const auto& [name, word] : command.environment)
    nodes.variables[name] = {word.doubt.empty() ? std::optional(word.text) : std::nullopt, word.location};
  return nodes;
}

void AddWorkers(StartedNodes nodes, StartedCluster& cluster) {
  const auto alike = std::ranges::find(cluster.workers, nodes.shape, &StartedNodes::shape);
  if (alike != cluster.workers.end()) alike->count += nodes.count;
  if (alike == cluster.workers.end() && nodes.count > 0) cluster.workers.push_back(std::move(nodes));
}

absl::StatusOr<StartedCluster> StartedOn(const ScriptPath& path, const SlurmAllocation& allocation) {
  StartedCluster cluster;
  for (const ScriptCommand& command : path.commands) {
    const ScriptWords words = Unquoted(command.words);
    const auto ray = FindRayStart(words);
    if (ray == words.end()) continue;
    ScriptWords prefix = command.wrapper;
    prefix.insert(prefix.end(), words.begin(), ray);
    const bool is_symmetric = ray[1].text != "start";
    StartedNodes nodes = NodesOf(command, {ray + 2, words.end()}, is_symmetric);
    PGSIM_ASSIGN_OR_RETURN(nodes.count, NodesReached(prefix, allocation));
    PGSIM_ASSIGN_OR_RETURN(
        nodes.gpus, GpusOfStep({std::ranges::find(prefix, "srun", ProgramName), prefix.end()}, nodes.count));
    if (nodes.gpus) absl::StrAppend(&nodes.shape, " on ", *nodes.gpus);
    if (is_symmetric || HasWord(words, "--head")) {
      if (cluster.head) return nodes.location.Error("this starts a second head, and so a second cluster");
      cluster.head = nodes;
      nodes.count = is_symmetric ? nodes.count - 1 : 0;
    }
    if (command.may_repeat)
      return nodes.location.Error("only a run could tell how many nodes this loop starts");
    AddWorkers(std::move(nodes), cluster);
  }
  return cluster;
}

// Where every node runs the same lines, one path starts the head and another a worker.
absl::StatusOr<StartedCluster> StartedBy(const ScriptReading& reading, const SlurmAllocation& allocation) {
  StartedCluster whole;
  std::optional<StartedNodes> lone_worker;
  const ScriptPath* first = nullptr;
  for (const ScriptPath& path : reading.paths) {
    PGSIM_ASSIGN_OR_RETURN(StartedCluster cluster, StartedOn(path, allocation));
    if (!cluster.head && !cluster.workers.empty()) lone_worker = cluster.workers.front();
    if (!cluster.head) continue;
    const bool is_same =
        whole.head && cluster.head->shape == whole.head->shape && cluster.size() == whole.size() &&
        std::ranges::equal(cluster.workers, whole.workers, {}, &StartedNodes::shape, &StartedNodes::shape);
    if (first != nullptr && !is_same) {
      return allocation.location.Error(
          absl::StrCat("the nodes depend on ", PartingOf(path, *first), ", which only a run could tell"));
    }
    first = &path;
    whole = std::move(cluster);
  }
  if (lone_worker && whole.workers.empty()) {
    lone_worker->count = std::min(lone_worker->count, allocation.nodes - 1);
    AddWorkers(*lone_worker, whole);
  }
  return whole;
}

absl::Status BuildSlurmGroup(const StartedNodes& nodes, const SlurmAllocation& allocation,
                             GroupBuilder& builder) {
  const SourceLocation& place = nodes.location;
  Reading reading{place.file};
  const Value command{.line = place.line, .column = place.column};
  const Input source(command, reading);
  const int count = builder.is_head() ? 1 : nodes.count;
  PGSIM_RETURN_IF_ERROR(builder.SetSize(count, count, count, 1));
  ApplyOverrideVariables(nodes.variables, builder);
  OfferStartFlags(nodes.command, source, builder);
  ApplyVariables(nodes.variables, builder);
  // Slurm hides the other GPUs from Ray, but not the other CPUs.
  if (const std::optional<int> granted = nodes.gpus ? nodes.gpus : allocation.gpus) {
    const double passed = QuantityIn(builder.group().resources, "GPU");
    if (passed > *granted && !builder.overrides().resources.contains("GPU")) {
      builder.import().Refuse(place, "num-gpus",
                              absl::StrCat("Ray does not start: it is told of more GPUs than the ", *granted,
                                           " that Slurm gives it"));
    }
    builder.Offer("GPU", *granted);
  }
  PGSIM_RETURN_IF_ERROR(builder.OfferChosenInstanceType());
  builder.LeaveOpen("CPU", allocation.cpus);
  builder.LeaveOpen("GPU");
  builder.LeaveOpen("memory");
  builder.SettleModel(allocation.gpu_model);
  builder.Finish("`ray start` is given no amount, so Ray goes by what it finds on the machine");
  return reading.status;
}

}  // namespace

absl::Status ReadSlurmScript(const std::string& file, const std::string& text, Import& import) {
  PGSIM_ASSIGN_OR_RETURN(const std::optional<SlurmAllocation> allocation, ReadSlurmAllocation(file, text));
  if (!allocation)
    return SourceLocation{file}.Error("this script has no #SBATCH line, so it describes no nodes");
  ScriptSetting setting{.origin = {file}, .is_wanted = StartsRay, .is_goal = StartsRay};
  allocation->Describe(setting);
  PGSIM_ASSIGN_OR_RETURN(const ScriptReading reading, ReadScript(text, setting));
  PGSIM_ASSIGN_OR_RETURN(const StartedCluster cluster, StartedBy(reading, *allocation));
  const SourceLocation& place = allocation->location;
  if (!cluster.head && (allocation->nodes > 1 || !cluster.workers.empty()))
    return place.Error(
        "found no `ray start --head` that joins these nodes; describe the cluster with --nodes");
  if (cluster.size() > allocation->nodes)
    return place.Error(absl::StrCat("Slurm gives ", CountOf(allocation->nodes, "node"),
                                    ", but the script starts Ray on ", cluster.size()));
  if (cluster.size() < allocation->nodes)
    import.Note(place, absl::StrCat("the script starts Ray on only ", cluster.size(), " of Slurm's ",
                                    allocation->nodes, " nodes"));
  // On one node, the job's own ray.init() starts the head.
  std::vector<StartedNodes> groups = {cluster.head.value_or(StartedNodes{.location = place})};
  groups.insert(groups.end(), cluster.workers.begin(), cluster.workers.end());
  std::vector<std::pair<std::string, SourceLocation>> written;
  for (size_t index = 0; index < groups.size(); ++index)
    written.emplace_back(index == 0   ? "head"
                         : index == 1 ? "worker"
                                      : absl::StrCat("worker", index),
                         groups[index].location);
  PGSIM_ASSIGN_OR_RETURN(const std::vector<std::string> names, import.DeclareGroups(written));
  for (size_t index = 0; index < groups.size(); ++index) {
    GroupBuilder builder(import, names[index], groups[index].location);
    PGSIM_RETURN_IF_ERROR(BuildSlurmGroup(groups[index], *allocation, builder));
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
