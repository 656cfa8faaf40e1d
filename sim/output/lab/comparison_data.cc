#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/lab/compare/cost.h"
#include "sim/output/csv_writer.h"
#include "sim/output/json_writer.h"
#include "sim/output/lab/comparison_report.h"
#include "sim/output/line_plot.h"

namespace pgsim::sim {
namespace {

// To millionths, the clock's own step.
std::optional<double> Published(std::optional<double> value) {
  return value ? std::optional(std::round(*value * 1e6) / 1e6) : std::nullopt;
}

void PutFigures(JsonWriter& json, const Figures& figures) {
  for (const auto& [name, figure] : kFigureNames) json.Field(name, Published(figures.*figure));
}

void PutPolicy(JsonWriter& json, const PolicyRuns& policy, uint64_t seed) {
  json.Field("policy", policy.policy);
  PutFigures(json, MeansOf(policy.runs));
  json.Field("passed", policy.passed);
  json.Maps("runs", policy.runs, [&](const Figures& run) { PutFigures(json.Field("seed", seed++), run); });
  json.Maps("curve", policy.curve.Points(), [&](const LoadPoint& point) {
    json.Field("load", Published(point.load)).Field("allocation", Published(point.allocation));
  });
}

}  // namespace

std::string ComparisonJson(const PolicyComparison& comparison) {
  const Cost cost = CostOf(comparison);
  JsonWriter json;
  json.Map([&] {
    json.Field("name", comparison.name).Field("nodes", comparison.nodes).Field("gpus", comparison.gpus);
    json.Field("offered_load", Published(comparison.offered_load));
    json.Field("better_than_ray", TextOrNull(cost.is_clear ? cost.rival->policy : ""));
    json.Field("never_placed", comparison.never_placed).Field("reached_horizon", comparison.reached_horizon);
    json.Maps("policies", comparison.policies,
              [&](const PolicyRuns& policy) { PutPolicy(json, policy, comparison.first_seed); });
  });
  return std::move(json).Finish();
}

std::string ComparisonCsv(const std::vector<PolicyComparison>& comparisons) {
  CsvWriter csv;
  csv.Text("name").Text("policy").Text("seeds").Text("offered_load");
  for (const auto& [name, figure] : kFigureNames) csv.Text(name);
  csv.Text("passed").EndRow();
  for (const PolicyComparison& comparison : comparisons) {
    for (const PolicyRuns& policy : comparison.policies) {
      csv.Text(comparison.name).Text(policy.policy).Integer(std::ssize(policy.runs));
      csv.Number(Published(comparison.offered_load));
      const Figures means = MeansOf(policy.runs);
      for (const auto& [name, figure] : kFigureNames) csv.Number(Published(means.*figure));
      csv.Number(policy.passed).EndRow();
    }
  }
  return std::move(csv).Finish();
}

std::string ComparisonSvg(const PolicyComparison& comparison) {
  LinePlot plot{.title = "Allocation against load: " + comparison.name,
                .x_label = "Load: GPUs held or waited for, in % of the cluster's",
                .y_label = "Allocation: GPUs held, in %"};
  double highest = 0;
  for (const PolicyRuns& policy : comparison.policies) {
    PlotSeries& series = plot.series.emplace_back(PlotSeries{policy.policy});
    for (const LoadPoint& point : policy.curve.Points()) {
      series.points.push_back({point.load, point.allocation});
      highest = std::max(highest, point.load);
    }
  }
  if (highest == LoadCurve::kHighestLoad)
    absl::StrAppend(&plot.x_label, " (more counts as ", LoadCurve::kHighestLoad, ")");
  const double full = std::min(highest, 100.0);
  plot.series.push_back({"upper bound", {{0, 0}, {full, full}, {highest, full}}, true});
  return PlotSvg(plot);
}

}  // namespace pgsim::sim
