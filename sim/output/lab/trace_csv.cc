#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "sim/input/tables/trace_rows.h"
#include "sim/lab/compare/trace_tables.h"
#include "sim/output/csv_writer.h"
#include "sim/output/lab/comparison_report.h"

namespace pgsim::sim {
namespace {

void PutCpuAndMemory(CsvWriter& csv, const Quantities& quantities) {
  csv.Number(std::round(QuantityIn(quantities, "CPU") * kThousandths));
  csv.Number(std::floor(QuantityIn(quantities, "memory") / kBytesPerMib));
}

}  // namespace

std::string TraceAsCsv(const Trace& trace) {
  CsvWriter csv;
  csv.Row({"name", "creation_time", "duration", "bundles", "strategy", "cpu_milli", "memory_mib", "num_gpu",
           "gpu_milli"});
  for (const TraceGroup& group : trace) {
    csv.Text(group.name).Number(group.arrival).Number(group.duration);
    csv.Integer(group.bundles.count).Text(NameOf(group.strategy));
    PutCpuAndMemory(csv, group.bundles.resources);
    const double gpus = QuantityIn(group.bundles.resources, "GPU");
    csv.Number(std::ceil(gpus)).Number(std::round(std::min(gpus, 1.0) * kThousandths)).EndRow();
  }
  return std::move(csv).Finish();
}

std::string NodesAsCsv(const std::vector<NodeSpec>& nodes) {
  CsvWriter csv;
  csv.Row({"sn", "cpu_milli", "memory_mib", "gpu", "model"});
  for (const NodeSpec& node : nodes) {
    const auto model = node.labels.find(kGpuModelLabel);
    for (int copy = 0; copy < node.count.value_or(1); ++copy) {
      csv.Text(node.count ? absl::StrCat(node.name, "-", copy) : node.name);
      PutCpuAndMemory(csv, node.resources);
      csv.Number(QuantityIn(node.resources, "GPU"))
          .Text(model == node.labels.end() ? "" : model->second)
          .EndRow();
    }
  }
  return std::move(csv).Finish();
}

}  // namespace pgsim::sim
