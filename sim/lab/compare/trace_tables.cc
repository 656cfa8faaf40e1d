#include "sim/lab/compare/trace_tables.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/input/tables/trace_rows.h"

namespace pgsim::sim {
namespace {

// Room for seconds since 1970, but not for milliseconds, which would pass for a very idle cluster.
constexpr double kLatestSecond = 1e10;

Quantities QuantitiesOf(int64_t cpu_milli, int64_t gpu_milli, int64_t memory_mib) {
  Quantities quantities{{"CPU", static_cast<double>(cpu_milli) / kThousandths},
                        {"GPU", static_cast<double>(gpu_milli) / kThousandths},
                        {"memory", static_cast<double>(memory_mib) * kBytesPerMib}};
  std::erase_if(quantities, [](const auto& entry) { return entry.second == 0; });
  return quantities;
}

absl::StatusOr<Strategy> ReadStrategy(const TableRow& row) {
  if (row.IsBlank("strategy")) return Strategy::kPack;
  const std::string word =
      absl::StrReplaceAll(absl::AsciiStrToUpper(row.Text("strategy")), {{" ", "_"}, {"-", "_"}});
  for (const Strategy strategy : kStrategies) {
    if (word == NameOf(strategy)) return strategy;
  }
  return row.Fault("strategy", absl::StrCat("expected ", ListOf(StrategyNames(), 4, "or"), ", found ",
                                            Quoted(row.Text("strategy"))));
}

absl::StatusOr<Labels> SelectorFor(const TableRow& row, const std::vector<std::string>& models) {
  if (models.empty()) return Labels();
  for (const std::string& model : models) {
    if (const std::optional<std::string> fault = LabelFault(kGpuModelLabel, model))
      return row.Fault("gpu_spec", *fault);
  }
  return Labels{{kGpuModelLabel, absl::StrCat("in(", absl::StrJoin(models, ","), ")")}};
}

// The time that a task waited where the trace was recorded is no part of its work.
absl::StatusOr<std::optional<double>> ReadDuration(const TableRow& row) {
  if (!row.IsBlank("duration")) {
    PGSIM_ASSIGN_OR_RETURN(const double duration, row.Number("duration", 0, kMaxSeconds));
    return duration;
  }
  if (row.IsBlank("deletion_time")) return std::nullopt;
  const char* from = row.IsBlank("scheduled_time") ? "creation_time" : "scheduled_time";
  PGSIM_ASSIGN_OR_RETURN(const double start, row.Number(from, 0, kLatestSecond));
  PGSIM_ASSIGN_OR_RETURN(const double end, row.Number("deletion_time", 0, start + kMaxSeconds));
  if (end < start) return row.Fault("deletion_time", absl::StrCat("it is before the ", from));
  return end - start;
}

absl::StatusOr<TraceGroup> ReadTraceGroup(const TableRow& row) {
  PGSIM_ASSIGN_OR_RETURN(const TraceTask task, ReadTraceTask(row));
  TraceGroup group{.name = row.Text("name"),
                   .bundles = {QuantitiesOf(task.cpu_milli, task.gpus * task.gpu_milli, task.memory_mib)},
                   .location = row.PlaceOf("creation_time")};
  if (group.name.empty()) group.name = group.location.Line();
  if (group.bundles.resources.empty())
    return row.Fault("cpu_milli", "Ray refuses a bundle that asks for no CPU, memory or GPU");
  if (!row.IsBlank("bundles")) {
    PGSIM_ASSIGN_OR_RETURN(group.bundles.count, row.Whole("bundles", 1, kMaxBundles));
  }
  PGSIM_ASSIGN_OR_RETURN(group.strategy, ReadStrategy(row));
  PGSIM_ASSIGN_OR_RETURN(group.selector, SelectorFor(row, task.models));
  PGSIM_ASSIGN_OR_RETURN(group.arrival, row.Number("creation_time", 0, kLatestSecond));
  PGSIM_ASSIGN_OR_RETURN(group.duration, ReadDuration(row));
  return group;
}

absl::Status CheckTimeColumns(const std::string& file, const TableRow& row, std::vector<std::string>& notes) {
  if (!row.Has("creation_time") || (!row.Has("deletion_time") && !row.Has("duration"))) {
    return SourceLocation{file}.Error(
        absl::StrCat("a replay needs the column ",
                     row.Has("creation_time") ? "duration or deletion_time" : "creation_time",
                     "; `pgsim pack` takes tasks without times"));
  }
  if (!row.Has("bundles")) {
    notes.push_back(file + " has no column bundles, so each row is a group of one bundle");
  } else if (!row.Has("strategy")) {
    notes.push_back(file + " has no column strategy, so each group is PACK");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Trace> ReadTraceTable(const std::string& file, std::string bytes,
                                     std::vector<std::string>& notes) {
  std::vector<CsvColumn> columns = TraceTaskColumns();
  columns.insert(columns.end(), {{"creation_time", false, {"arrival", "arrival_time"}},
                                 {"duration", false},
                                 {"deletion_time", false},
                                 {"scheduled_time", false},
                                 {"bundles", false, {"num_bundles", "bundle_count"}},
                                 {"strategy", false}});
  Trace trace;
  int64_t bundles = 0;
  const auto read = [&](const TableRow& row) -> absl::Status {
    if (trace.empty()) PGSIM_RETURN_IF_ERROR(CheckTimeColumns(file, row, notes));
    if (std::ssize(trace) == kMaxTraceGroups)
      return row.Fault("name", absl::StrCat("more than the limit of ", kMaxTraceGroups, " groups"));
    PGSIM_ASSIGN_OR_RETURN(trace.emplace_back(), ReadTraceGroup(row));
    bundles += trace.back().bundles.count;
    if (bundles <= kMaxBundles) return absl::OkStatus();
    return row.Fault("bundles", absl::StrCat("more than the limit of ", kMaxBundles, " bundles in all"));
  };
  PGSIM_RETURN_IF_ERROR(ReadTable(file, std::move(bytes), columns, read));

  std::stable_sort(trace.begin(), trace.end(),
                   [](const TraceGroup& a, const TraceGroup& b) { return a.arrival < b.arrival; });
  const double start = trace.front().arrival;
  for (TraceGroup& group : trace) group.arrival -= start;
  if (trace.back().arrival <= kMaxSeconds) return trace;
  return trace.back().location.Error(absl::StrCat("more than the limit of ", Decimal(kMaxSeconds),
                                                  " seconds after the first arrival, on ",
                                                  trace.front().location.Line()));
}

absl::StatusOr<std::vector<NodeSpec>> ReadNodeTable(const std::string& file, std::string bytes) {
  PGSIM_ASSIGN_OR_RETURN(const std::vector<TraceNode> rows, ReadTraceNodes(file, std::move(bytes)));
  std::vector<NodeSpec> nodes;
  for (const TraceNode& row : rows) {
    NodeSpec node{.name = row.name.empty() ? absl::StrCat("unnamed-", nodes.size()) : row.name,
                  .resources = QuantitiesOf(row.cpu_milli, row.gpus * 1000, row.memory_mib),
                  .location = {file}};
    if (!row.model.empty()) node.labels[kGpuModelLabel] = row.model;
    nodes.push_back(std::move(node));
  }
  return nodes;
}

}  // namespace pgsim::sim
