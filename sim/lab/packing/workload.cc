#include "sim/lab/packing/workload.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/characters.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

// Each filter and each policy keeps something for every type.
constexpr int64_t kMaxTypesTimesShapes = 20'000'000;

void AddTraceNodes(const std::vector<TraceNode>& nodes, Topology& topology) {
  std::map<std::pair<Demand, std::string>, TypeId> types;
  for (const TraceNode& node : nodes) {
    const auto [entry, is_new] = types.try_emplace({node.Totals(), node.model}, types.size());
    if (is_new) {
      topology.types.emplace_back(topology.resources, node.Totals(),
                                  node.model.empty() ? Labels() : Labels{{kGpuModelLabel, node.model}});
    }
    topology.AddNode(node.name, "", entry->second);
  }
}

// Filters are numbered in the order of their models, by which FGD ranks shapes of equal count.
Mix MixOfTasks(const TaskCounts& tasks, Topology& topology) {
  std::map<std::vector<std::string>, FilterId> filters = {{{}, kAnyNode}};
  for (const auto& [task, count] : tasks.counts) filters[task.models];
  for (auto& [models, id] : filters) {
    id = static_cast<FilterId>(topology.filters.size());
    topology.filters.push_back({models.empty() ? Selector() : Selector{{kGpuModelLabel, models}}});
  }
  topology.MatchFilters();
  Mix mix;
  for (const auto& [task, count] : tasks.counts)
    mix.push_back({{task.ToDemand(), filters[task.models]}, count});
  return mix;
}

std::vector<std::string> NotesOnTasks(const std::vector<TraceNode>& nodes, const TaskCounts& tasks,
                                      const PackingWorkload& workload) {
  std::vector<std::string> notes;
  if (tasks.has_gangs)
    notes.emplace_back("each bundle counts as a task of its own; pgsim compare keeps gangs whole");
  std::set<std::string> models;
  for (const auto& [task, count] : tasks.counts) models.insert(task.models.begin(), task.models.end());
  for (const TraceNode& node : nodes) models.erase(node.model);
  if (!models.empty())
    notes.push_back("no node has the model " + ListOf({models.begin(), models.end()}, 6, "or"));
  const Topology& topology = workload.topology;
  int64_t homeless = 0;
  for (const auto& [shape, count] : workload.mix) {
    bool has_home = false;
    for (TypeId type{0}; type < std::ssize(topology.types) && !has_home; ++type)
      has_home = topology.AdmitsType(shape.filter, type) && topology.types[type].Covers(shape.demand);
    if (!has_home) homeless += count;
  }
  if (homeless > 0) notes.push_back("not even an idle node has room for " + CountOf(homeless, "task"));
  return notes;
}

}  // namespace

absl::StatusOr<TaskCounts> ReadTaskCounts(const std::string& file, std::string bytes) {
  std::vector<CsvColumn> columns = TraceTaskColumns();
  columns.push_back({"bundles", false});
  TaskCounts tasks;
  int64_t all = 0;
  const auto read = [&](const TableRow& row) -> absl::Status {
    PGSIM_ASSIGN_OR_RETURN(TraceTask task, ReadTraceTask(row));
    int64_t count = 1;
    if (!row.IsBlank("bundles")) {
      PGSIM_ASSIGN_OR_RETURN(count, row.Whole("bundles", 1, kMaxBundles));
    }
    all += count;
    if (all > kMaxBundles)
      return row.Fault("bundles", absl::StrCat("more than the limit of ", kMaxBundles, " in all"));
    tasks.counts[std::move(task)] += count;
    tasks.has_gangs = tasks.has_gangs || count > 1;
    return absl::OkStatus();
  };
  PGSIM_RETURN_IF_ERROR(ReadTable(file, std::move(bytes), columns, read));
  return tasks;
}

absl::StatusOr<PackingWorkload> MakePackingWorkload(const std::string& file,
                                                    const std::vector<TraceNode>& nodes,
                                                    const TaskCounts& tasks) {
  PackingWorkload workload;
  AddTraceNodes(nodes, workload.topology);
  for (const TraceNode& node : nodes) workload.gpus += node.gpus * kUnit;
  if (std::ssize(workload.topology.types) * std::ssize(tasks.counts) > kMaxTypesTimesShapes) {
    return SourceLocation{file}.Error(
        absl::StrCat(tasks.counts.size(), " shapes of task times ", workload.topology.types.size(),
                     " types of node is above the limit of ", kMaxTypesTimesShapes));
  }
  workload.mix = MixOfTasks(tasks, workload.topology);

  double demand = 0;
  double size = 0;
  for (const auto& [shape, count] : workload.mix) {
    demand += static_cast<double>(AmountIn(shape.demand, kGpu) * count);
    size += static_cast<double>(count);
  }
  if (demand == 0) return SourceLocation{file}.Error("no task asks for a GPU, and load is measured in GPUs");
  if (static_cast<double>(workload.gpus) * kFinalLoad / 100 / demand * size > kMaxBundles) {
    return SourceLocation{file}.Error(absl::StrCat("these tasks ask for so little GPU that ", kFinalLoad,
                                                   "% load takes more than the limit of ", kMaxBundles,
                                                   " of them"));
  }
  workload.notes = NotesOnTasks(nodes, tasks, workload);
  for (std::string& note : workload.notes) note = Printable(absl::StrCat(file, ": ", note));
  return workload;
}

}  // namespace pgsim::sim
