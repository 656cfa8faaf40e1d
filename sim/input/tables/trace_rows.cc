#include "sim/input/tables/trace_rows.h"

#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

constexpr int64_t kMilli = 1000;
constexpr int64_t kMebibyte = int64_t{1} << 20;
constexpr int64_t kMostCpuMilli = 1'000'000'000;
constexpr int64_t kMostMemoryMib = static_cast<int64_t>(kMaxQuantity) / kMebibyte;

Demand DemandOf(const auto& row, int64_t gpu_milli) {
  Demand demand;
  if (row.cpu_milli > 0) demand.push_back({kCpu, row.cpu_milli * (kUnit / kMilli)});
  if (gpu_milli > 0) demand.push_back({kGpu, gpu_milli * (kUnit / kMilli)});
  if (row.memory_mib > 0) demand.push_back({kMemory, row.memory_mib * kMebibyte * kUnit});
  return demand;
}

// A spreadsheet's sum would pass for one huge node or task.
absl::Status RefuseTotals(const TableRow& row, const char* name_column) {
  const std::string name = absl::AsciiStrToLower(row.Text(name_column));
  for (const char* word : {"total", "totals", "total:", "grand total", "subtotal", "sum"}) {
    if (name == word) return row.Fault(name_column, "this looks like a row of totals; delete or rename it");
  }
  return absl::OkStatus();
}

absl::StatusOr<TraceNode> ReadTraceNode(const TableRow& row) {
  PGSIM_RETURN_IF_ERROR(RefuseTotals(row, "sn"));
  TraceNode node{row.Text("sn")};
  PGSIM_ASSIGN_OR_RETURN(node.cpu_milli, row.Whole("cpu_milli", 0, kMostCpuMilli));
  PGSIM_ASSIGN_OR_RETURN(node.memory_mib, row.Whole("memory_mib", 0, kMostMemoryMib));
  PGSIM_ASSIGN_OR_RETURN(node.gpus, row.Whole("gpu", 0, kMaxDevicesPerNode));
  if (!row.IsBlank("model")) node.model = row.Text("model");
  return node;
}

}  // namespace

Demand TraceNode::Totals() const { return DemandOf(*this, gpus * kMilli); }

Demand TraceTask::ToDemand() const { return DemandOf(*this, gpus * gpu_milli); }

absl::StatusOr<std::vector<TraceNode>> ReadTraceNodes(const std::string& file, std::string bytes) {
  const CsvColumn columns[] = {{"sn", false, {"name", "node"}},
                               {"cpu_milli"},
                               {"memory_mib"},
                               {"gpu", true, {"gpus", "gpu_count"}},
                               {"model", false, {"gpu_model", "gpu_type", "accelerator_type"}}};
  std::vector<TraceNode> nodes;
  std::set<std::string> names;
  int64_t gpus = 0;
  const auto read = [&](const TableRow& row) -> absl::Status {
    PGSIM_ASSIGN_OR_RETURN(TraceNode node, ReadTraceNode(row));
    if (!node.name.empty() && !names.insert(node.name).second)
      return row.Fault("sn", Quoted(node.name) + " is listed twice");
    if (std::ssize(nodes) == kMaxNodes)
      return row.Fault("sn", absl::StrCat("more than the limit of ", kMaxNodes, " nodes"));
    gpus += node.gpus;
    if (gpus > kMaxDevices)
      return row.Fault("gpu", absl::StrCat("more than the limit of ", kMaxDevices, " GPUs in all"));
    nodes.push_back(std::move(node));
    return absl::OkStatus();
  };
  PGSIM_RETURN_IF_ERROR(ReadTable(file, std::move(bytes), columns, read));
  return nodes;
}

std::vector<CsvColumn> TraceTaskColumns() {
  return {{"name", false}, {"cpu_milli"},
          {"memory_mib"},  {"num_gpu", true, {"num_gpus"}},
          {"gpu_milli"},   {"gpu_spec", false, {"gpu_specs"}}};
}

absl::StatusOr<TraceTask> ReadTraceTask(const TableRow& row) {
  PGSIM_RETURN_IF_ERROR(RefuseTotals(row, "name"));
  TraceTask task;
  PGSIM_ASSIGN_OR_RETURN(task.cpu_milli, row.Whole("cpu_milli", 0, kMostCpuMilli));
  PGSIM_ASSIGN_OR_RETURN(task.memory_mib, row.Whole("memory_mib", 0, kMostMemoryMib));
  PGSIM_ASSIGN_OR_RETURN(task.gpus, row.Whole("num_gpu", 0, kMaxDevicesPerNode));
  if (task.gpus == 0 && row.IsBlank("gpu_milli")) return task;
  PGSIM_ASSIGN_OR_RETURN(const int64_t gpu_milli, row.Whole("gpu_milli", 0, kMilli));
  if (task.gpus == 0) {
    if (gpu_milli % kMilli != 0) return row.Fault("num_gpu", "a task that shares a GPU has num_gpu 1, not 0");
    return task;
  }
  if (gpu_milli == 0) return row.Fault("gpu_milli", "it is 0, but num_gpu is not; write 1000 for whole GPUs");
  if (task.gpus > 1 && gpu_milli < kMilli)
    return row.Fault("gpu_milli", "a task of several GPUs takes them whole: write 1000");
  task.gpu_milli = gpu_milli;
  if (row.IsBlank("gpu_spec")) return task;
  for (const absl::string_view model : absl::StrSplit(row.Text("gpu_spec"), '|', absl::SkipWhitespace()))
    task.models.emplace_back(absl::StripAsciiWhitespace(model));
  return task;
}

}  // namespace pgsim::sim
