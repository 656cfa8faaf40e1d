#include "pgsim/pack.h"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "sim/api/cases.h"
#include "sim/api/seeds.h"
#include "sim/base/characters.h"
#include "sim/base/status.h"
#include "sim/input/documents/text_file.h"
#include "sim/lab/policies/registry.h"
#include "sim/output/lab/packing_report.h"

namespace pgsim {
namespace sim {
namespace {

constexpr int64_t kMaxPackRuns = 1'000'000;

absl::Status CheckPackOptions(const PackOptions& options) {
  const auto fault = [](const auto&... words) { return absl::InvalidArgumentError(absl::StrCat(words...)); };
  if (options.nodes.name.empty() && !options.nodes.text) return fault("no table of nodes is given");
  if (options.tasks.empty()) return fault("no table of tasks is given");
  PGSIM_RETURN_IF_ERROR(CheckSeeds(options.seed, options.seeds));
  if (options.shard < 1 || options.shard > options.shards || options.shards > kMaxPackRuns)
    return fault("--shard is ", options.shard, "/", options.shards,
                 "; give I/N, with I from 1 to N and N up to ", kMaxPackRuns);
  std::set<std::string> policies;
  for (const std::string& policy : options.policies) {
    PGSIM_RETURN_IF_ERROR(CheckPolicyName(policy));
    if (!policies.insert(policy).second) return fault("the policy ", policy, " is given twice");
  }
  const auto is_piped = [](const Source& source) { return source.name == "-" && !source.text; };
  if (std::count_if(options.tasks.begin(), options.tasks.end(), is_piped) +
          (is_piped(options.nodes) ? 1 : 0) >
      1)
    return fault("standard input can hold only one table");
  return absl::OkStatus();
}

absl::StatusOr<std::vector<TraceNode>> ReadPackNodes(const Source& source) {
  PGSIM_ASSIGN_OR_RETURN(std::string bytes, BytesOf(source));
  PGSIM_ASSIGN_OR_RETURN(std::vector<TraceNode> nodes,
                         ReadTraceNodes(ShownName(source.name), std::move(bytes)));
  if (std::all_of(nodes.begin(), nodes.end(), [](const TraceNode& node) { return node.gpus == 0; }))
    return SourceLocation{ShownName(source.name)}.Error("no node has a GPU, and load is measured in GPUs");
  return nodes;
}

// A folder stands for its tables, but for that of the nodes.
absl::StatusOr<std::vector<Source>> ListTraces(const PackOptions& options) {
  std::vector<Source> traces;
  for (const Source& source : options.tasks) {
    if (source.text) {
      traces.push_back(source);
      continue;
    }
    PGSIM_ASSIGN_OR_RETURN(const std::vector<std::string> paths, ListFiles(source.name, {".csv", ".tsv"}));
    for (const std::string& path : paths) {
      std::error_code differs;
      if (paths.size() == 1 || !std::filesystem::equivalent(path, options.nodes.name, differs))
        traces.push_back({path});
    }
  }
  return traces;
}

// As the paper names its traces: `openb_pod_list_cpu250.csv` is `cpu250`.
std::string ShortTraceName(const Source& source) {
  const std::string stem = std::filesystem::path(ShownName(source.name)).stem().string();
  return std::string(absl::StripPrefix(stem, "openb_pod_list_"));
}

absl::StatusOr<PackingWorkload> ReadPackingWorkload(const Source& source,
                                                    const std::vector<TraceNode>& nodes) {
  PGSIM_ASSIGN_OR_RETURN(std::string bytes, BytesOf(source));
  PGSIM_ASSIGN_OR_RETURN(const TaskCounts tasks, ReadTaskCounts(ShownName(source.name), std::move(bytes)));
  return MakePackingWorkload(ShownName(source.name), nodes, tasks);
}

// The fault of each bad trace goes to `faults`; any other ends the reading.
absl::StatusOr<PackingGrid> ReadPackingGrid(const PackOptions& options, std::vector<absl::Status>& faults) {
  PGSIM_RETURN_IF_ERROR(CheckPackOptions(options));
  PGSIM_ASSIGN_OR_RETURN(const std::vector<TraceNode> nodes, ReadPackNodes(options.nodes));
  PGSIM_ASSIGN_OR_RETURN(const std::vector<Source> sources, ListTraces(options));
  PackingGrid grid{{},
                   options.policies.empty() ? PolicyNames() : options.policies,
                   options.seed,
                   options.seeds,
                   options.per_seed};
  const int64_t runs = std::ssize(sources) * std::ssize(grid.policies) * grid.seeds;
  if (runs > kMaxPackRuns)
    return absl::InvalidArgumentError(absl::StrCat(runs, " runs are more than the limit of ", kMaxPackRuns));
  std::multiset<std::string> names;
  for (const Source& source : sources) names.insert(ShortTraceName(source));
  for (const Source& source : sources) {
    absl::StatusOr<PackingWorkload> workload = ReadPackingWorkload(source, nodes);
    const std::string name = ShortTraceName(source);
    if (workload.ok()) {
      grid.traces.push_back({names.count(name) == 1 ? name : source.name, *std::move(workload)});
    } else {
      faults.push_back(workload.status());
    }
  }
  return grid;
}

PackResult PackResultOf(const PackingGrid& grid, const PackingRow& row) {
  const int64_t rows_per_trace = grid.row_count() / std::ssize(grid.traces);
  return {.status = Status::kPassed,
          .notes = grid.traces[row.index / rows_per_trace].workload.notes,
          .trace = row.trace,
          .policy = row.policy,
          .seed = row.first_seed,
          .allocation = {row.allocation.begin(), row.allocation.end()},
          .text = PackingText(grid, row),
          .csv = PackingCsv(row),
          .json = PackingJson(row)};
}

using PackReceiver = std::function<bool(const PackResult&, Progress)>;

void PackShard(const PackOptions& options, const PackReceiver& receive) {
  std::vector<absl::Status> faults;
  const absl::StatusOr<PackingGrid> grid = ReadPackingGrid(options, faults);
  if (!grid.ok()) faults.push_back(grid.status());
  for (size_t index = 0; index < faults.size(); ++index) {
    if (!receive({.error = Printable(MessageOf(faults[index]))}, {index + 1, faults.size()})) return;
  }
  if (!faults.empty()) return;
  // Rounded up, so that the first shard is never empty and has the headings.
  const auto rows_through = [&](int64_t shard) {
    return (grid->row_count() * shard + options.shards - 1) / options.shards;
  };
  const int64_t first = rows_through(options.shard - 1);
  const int64_t end = rows_through(options.shard);
  RunPackingGrid(*grid, first, end, options.threads, [&](const PackingRow& row) {
    return receive(PackResultOf(*grid, row),
                   {static_cast<size_t>(row.index - first + 1), static_cast<size_t>(end - first)});
  });
}

}  // namespace
}  // namespace sim

void Pack(const PackOptions& options, const sim::PackReceiver& receive) {
  bool is_receiving = false;
  try {
    sim::PackShard(options, [&](const PackResult& result, Progress progress) {
      is_receiving = true;
      const bool goes_on = receive(result, progress);
      is_receiving = false;
      return goes_on;
    });
  } catch (const std::exception& error) {
    if (is_receiving) throw;
    receive({.status = Status::kInternalError, .error = "pgsim itself failed: " + sim::CauseOf(error)},
            {1, 1});
  }
}

std::vector<PackResult> Pack(const PackOptions& options) {
  std::vector<PackResult> results;
  Pack(options, [&](const PackResult& result, Progress /*progress*/) {
    results.push_back(result);
    return true;
  });
  return results;
}

std::string PackPlot(const std::vector<PackResult>& results) {
  std::set<std::string> traces;
  std::set<uint64_t> seeds;
  for (const PackResult& result : results) {
    traces.insert(result.trace);
    seeds.insert(result.seed);
  }
  std::vector<sim::NamedCurve> curves;
  curves.reserve(results.size());
  for (const PackResult& result : results) {
    curves.push_back({absl::StrCat(traces.size() > 1 ? result.trace + ": " : "", result.policy,
                                   seeds.size() > 1 ? absl::StrCat(", seed ", result.seed) : ""),
                      result.allocation});
  }
  return sim::PackingPlot("Allocation against load" + (traces.size() == 1 ? ": " + *traces.begin() : ""),
                          curves);
}

std::vector<std::string> Policies() { return sim::PolicyNames(); }

}  // namespace pgsim
