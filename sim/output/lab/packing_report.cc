#include "sim/output/lab/packing_report.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "sim/base/characters.h"
#include "sim/output/csv_writer.h"
#include "sim/output/json_writer.h"
#include "sim/output/layout.h"
#include "sim/output/line_plot.h"

namespace pgsim::sim {
namespace {

// To the three decimals that results have.
double RoundedPercent(double percent) { return std::round(percent * 1000) / 1000; }

std::string PercentText(const MeanAndDeviation& figure) {
  const std::string mean = absl::StrFormat("%.2f%%", figure.mean);
  return figure.deviation ? absl::StrFormat("%s (sd %.2f)", mean, *figure.deviation) : mean;
}

std::vector<std::pair<const char*, std::optional<double>>> FiguresOf(const PackingRow& row) {
  const auto rounded = [](std::optional<double> value) { return value ? RoundedPercent(*value) : value; };
  return {{"alloc100_mean", rounded(row.at_100.mean)}, {"alloc100_sd", rounded(row.at_100.deviation)},
          {"alloc130_mean", rounded(row.at_130.mean)}, {"alloc130_sd", rounded(row.at_130.deviation)},
          {"placed_mean", rounded(row.placed)},        {"dropped_mean", rounded(row.dropped)}};
}

}  // namespace

std::string PackingText(const PackingGrid& grid, const PackingRow& row) {
  const std::vector<std::string> headings = {
      "trace", "policy", "seeds", "GPUs used at 100% load", "at 130% load", "tasks dropped"};
  const auto seeds_text = [](uint64_t first, int64_t count) {
    return count == 1 ? absl::StrCat(first) : absl::StrCat(first, "-", first + count - 1);
  };
  std::vector<size_t> widths;
  for (const std::string& heading : headings) widths.push_back(heading.size());
  for (const PackingTrace& trace : grid.traces)
    widths[0] = std::max(widths[0], WidthOf(Printable(trace.name)));
  for (const std::string& policy : grid.policies) widths[1] = std::max(widths[1], policy.size());
  widths[2] = std::max(widths[2], seeds_text(grid.first_seed, grid.seeds).size());
  widths[4] = std::max(widths[4],
                       PercentText({100, row.at_130.deviation ? std::optional(0.0) : std::nullopt}).size());
  return (row.index == 0 ? PaddedRow(headings, widths) + "\n" : "") +
         PaddedRow({Printable(row.trace), row.policy, seeds_text(row.first_seed, row.seeds),
                    PercentText(row.at_100), PercentText(row.at_130),
                    absl::StrFormat("%.1f%%", 100 * row.dropped / std::max(1.0, row.placed + row.dropped))},
                   widths) +
         "\n";
}

std::string PackingCsv(const PackingRow& row) {
  CsvWriter csv;
  if (row.index == 0) {
    csv.Text("trace").Text("policy").Text("seed").Text("seeds");
    for (const auto& [name, value] : FiguresOf(row)) csv.Text(name);
    csv.EndRow();
  }
  csv.Text(row.trace).Text(row.policy).Text(absl::StrCat(row.first_seed)).Integer(row.seeds);
  for (const auto& [name, value] : FiguresOf(row)) csv.Number(value);
  return std::move(csv.EndRow()).Finish();
}

std::string PackingJson(const PackingRow& row) {
  JsonWriter json;
  json.Map([&] {
    json.Field("trace", row.trace)
        .Field("policy", row.policy)
        .Field("seed", row.first_seed)
        .Field("seeds", row.seeds);
    for (const auto& [name, value] : FiguresOf(row)) json.Field(name, value);
    json.Key("alloc_by_load").List([&] {
      for (const double allocation : row.allocation) json.Put(RoundedPercent(allocation));
    });
  });
  return std::move(json).Finish();
}

std::string PackingPlot(const std::string& title, const std::vector<NamedCurve>& curves) {
  int keeps_up_to = 0;
  for (const NamedCurve& curve : curves) {
    int load = 0;
    while (load < std::ssize(curve.allocation) && curve.allocation[load] >= load - 1) ++load;
    keeps_up_to = std::max(keeps_up_to, load);
  }
  const int start = std::clamp((keeps_up_to - 15) / 10 * 10, 0, 80);
  LinePlot plot{title, "GPU demand offered (% of the cluster)", "GPUs allocated (%)"};
  for (const NamedCurve& curve : curves) {
    PlotSeries& series = plot.series.emplace_back(PlotSeries{curve.name});
    for (int load = start; load < std::ssize(curve.allocation); ++load)
      series.points.push_back({static_cast<double>(load), curve.allocation[load]});
  }
  const auto from = static_cast<double>(start);
  plot.series.push_back({"no waste", {{from, from}, {100, 100}, {kFinalLoad, 100}}, true});
  return PlotSvg(plot);
}

}  // namespace pgsim::sim
