#include "sim/output/capacity_report.h"
#include "sim/explain/assumptions.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/judge/ending.h"
#include "sim/check/judge/facts.h"
#include "sim/output/json_writer.h"
#include "sim/output/versions_json.h"

namespace pgsim::sim {
namespace {

// Sums of prices pick up noise in their last digits.
double Rounded(double cost) { return std::round(cost * 1e6) / 1e6; }

std::string ClusterText(const Scenario& scenario, const SizeResult& size, const SizedCluster& cluster) {
  if (!cluster.counts)
    return cluster.is_proven ? "none within the limits" : "none found; not every cluster was decided";
  std::vector<std::string> parts;
  for (size_t type = 0; type < scenario.nodes.size(); ++type) {
    if ((*cluster.counts)[type] > 0)
      parts.push_back(absl::StrCat((*cluster.counts)[type], " of ", scenario.nodes[type].name));
  }
  return absl::StrCat(ListOf(parts, SIZE_MAX), ": ",
                      size.has_prices ? "cost " + Decimal(Rounded(cluster.cost))
                                      : CountOf(std::llround(cluster.cost), "node"),
                      cluster.is_proven ? "" : " (not proven the cheapest)");
}

std::string CountItems(const ScenarioFit& fit) {
  int64_t groups = 0;
  int64_t workers = 0;
  for (const FitItem& item : fit.items)
    (item.occupant.group != kNone ? groups : workers) += item.occupant.copies;
  return CountOf(groups, "group") + (workers == 0 ? "" : " and " + CountOf(workers, "worker"));
}

void WriteCluster(const char* key, const Scenario& scenario, const SizedCluster& cluster, JsonWriter& json) {
  json.Key(key).Map([&] {
    json.Key("counts");
    if (const std::optional<std::vector<int>>& counts = cluster.counts) {
      json.Map([&] {
        for (size_t type = 0; type < counts->size(); ++type)
          json.Field(scenario.nodes[type].name, (*counts)[type]);
      });
    } else {
      json.Put(std::nullopt);
    }
    json.Field("cost", cluster.counts ? std::optional(Rounded(cluster.cost)) : std::nullopt)
        .Field("proven", cluster.is_proven);
  });
}

}  // namespace

const char* FitVerdict(const ScenarioFit& fit) {
  if (!fit.answer.fits) return "unknown";
  return *fit.answer.fits ? "fits" : "does not fit";
}

std::string FitText(const World& world, const ScenarioFit& fit, const Style& style) {
  std::string headline = absl::StrCat(
      style.Verdict(FitVerdict(fit)), "  ", style.Bold(Printable(world.program->scenario->name)), "  ",
      style.Dim("(" + CountItems(fit) + " at one time; " + ReleaseText(*world.program->scenario) + ")"),
      "\n");
  if (style.brief && fit.answer.fits == true) return headline;
  Table table(style, {});
  for (size_t position = 0; position < fit.answer.nodes.size(); ++position) {
    const FitItem& item = fit.items[position];
    if (fit.answer.nodes[position].empty()) continue;
    table.Add({item.name,
               PlacementText(*world.program, fit.answer.nodes[position], style.most_rows(),
                             item.occupant.group != kNone ? "bundle" : "actor"),
               item.is_waiting ? "(Ray left it waiting; see pgsim check)" : ""});
  }
  if (fit.items.empty() && fit.rejected.empty())
    table.Add({"note", "nothing stays, and all that passes fits"});
  for (const std::string& name : fit.rejected) table.Add({name, "is REJECTED; see pgsim run"});
  for (const std::string& name : fit.held_unseen)
    table.Add({name, "waits on the live cluster, so something that the dump lacks holds its room"});
  if (const std::optional<FitConflict>& conflict = fit.conflict) {
    std::vector<std::string> parts;
    for (const auto& [group, bundles] : conflict->bundles)
      parts.push_back(absl::StrCat(fit.items[group].name, "[", RangesOf(bundles), "]"));
    table.Add({"conflict", ListOf(parts) + " cannot all be placed"});
    if (!conflict->limit.empty()) table.Add({"limit", conflict->limit});
  }
  return headline + table.Render();
}

std::string FitJson(const World& world, const ScenarioFit& fit) {
  JsonWriter json;
  json.Map([&] {
    json.Field("name", world.program->scenario->name)
        .Field("ray", world.program->release().name)
        .Field("fits", fit.answer.fits);
    WriteFrameworkVersions(*world.program->scenario, json);
    if (fit.answer.fits == true) {
      json.Key("placement").Map([&] {
        for (size_t group = 0; group < fit.items.size(); ++group) {
          if (fit.answer.nodes[group].empty()) continue;
          json.Key(fit.items[group].name).List([&] {
            for (const NodeId node : fit.answer.nodes[group]) json.Put(world.program->NodeName(node));
          });
        }
      });
    }
    json.Field("rejected", fit.rejected).Field("held_unseen", fit.held_unseen);
    if (const std::optional<FitConflict>& conflict = fit.conflict) {
      json.Key("conflict").Map([&] {
        json.Key("bundles").Map([&] {
          for (const auto& [group, bundles] : conflict->bundles) json.Field(fit.items[group].name, bundles);
        });
        json.Field("smallest", conflict->is_smallest)
            .Field("resource", TextOrNull(conflict->resource))
            .Field("limit", TextOrNull(conflict->limit));
      });
    }
  });
  return std::move(json).Finish();
}

const char* SizeVerdict(const SizeResult& size) {
  if (size.always.counts) return "found";
  return size.always.is_proven ? "none" : "unknown";
}

std::string SizeText(const Scenario& scenario, const SizeResult& size, const Style& style) {
  Table table(style, {});
  table.Add({"always passes on Ray", ClusterText(scenario, size, size.always)});
  table.Add({"could fit at all", ClusterText(scenario, size, size.fits)});
  if (size.beyond.counts) {
    table.Add({"why", ListOf(size.limits_in_the_way) +
                          (size.limits_in_the_way.size() > 1 ? " stand" : " stands") + " in the way"});
    table.Add({"beyond the limits", ClusterText(scenario, size, size.beyond)});
  } else if (!size.always.counts) {
    table.Add({"why", "pgsim check explains what stays stuck"});
  }
  if (size.timed_out) table.Add({"time ran out", "raise --timeout"});
  return absl::StrCat(
      style.Verdict(SizeVerdict(size)), "  ", style.Bold(Printable(scenario.name)), "  ",
      style.Dim("(" + CountOf(size.clusters_tried, "cluster") + " tried; " + ReleaseText(scenario) + ")"),
      "\n", table.Render());
}

std::string SizeJson(const Scenario& scenario, const SizeResult& size) {
  JsonWriter json;
  json.Map([&] {
    json.Field("name", scenario.name)
        .Field("ray", NearestRelease(scenario.ray)->name)
        .Field("verdict", SizeVerdict(size))
        .Field("clusters_tried", size.clusters_tried);
    WriteFrameworkVersions(scenario, json);
    WriteCluster("always", scenario, size.always, json);
    WriteCluster("fits", scenario, size.fits, json);
    WriteCluster("beyond_limits", scenario, size.beyond, json);
    json.Field("limits_in_the_way", size.limits_in_the_way).Field("timed_out", size.timed_out);
  });
  return std::move(json).Finish();
}

}  // namespace pgsim::sim
