#include "sim/output/import_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/limits.h"
#include "sim/base/quantity.h"
#include "sim/base/words.h"
#include "sim/check/judge/assertions.h"
#include "sim/output/json_writer.h"
#include "sim/ray/core/call_checks.h"

namespace pgsim::sim {
namespace {

std::vector<std::string> OpenResources(const NodeSpec& node) {
  std::vector<std::string> names;
  names.reserve(node.open.size());
  for (const auto& [resource, remedy] : node.open) names.push_back(resource);
  return names;
}

void WriteLabels(const Labels& labels, JsonWriter& json) {
  json.Map([&] {
    for (const auto& [key, value] : labels) json.Field(key, value);
  });
}

bool IsOutOfOrder(const Scenario& scenario) {
  return !std::ranges::is_sorted(scenario.nodes, {}, &NodeSpec::autoscaler_position);
}

// The fields that the table has no column for.
void WriteNodeDetails(const NodeSpec& node, bool with_position, JsonWriter& json) {
  if (!node.ips.empty()) {
    json.Key("ips").List([&] {
      for (const std::string& ip : node.ips) ip.empty() ? json.Put(std::nullopt) : json.Put(ip);
    });
  }
  if (!node.environment.empty()) WriteLabels(node.environment, json.Key("env"));
  if (!node.max_count) return;
  if (node.idle_timeout) json.Field("idle_timeout", node.idle_timeout);
  if (node.boot_time) json.Field("boot_time", node.boot_time);
  if (node.price) json.Field("price", node.price);
  if (node.nodes_per_replica > 1) json.Field("nodes_per_replica", node.nodes_per_replica);
  if (node.autoscaler_resources) json.Field("autoscaler_resources", node.autoscaler_resources);
  if (node.autoscaler_labels) WriteLabels(*node.autoscaler_labels, json.Key("autoscaler_labels"));
  if (with_position) json.Field("autoscaler_position", node.autoscaler_position);
}

void WriteNodeGroup(const NodeSpec& node, bool with_position, JsonWriter& json) {
  json.Field("name", node.name).Field("count", node.count.value_or(1)).Field("resources", node.resources);
  WriteLabels(node.labels, json.Key("labels"));
  if (!node.ip.empty()) json.Field("ip", node.ip);
  if (!node.count) json.Field("live", true);
  if (!node.open.empty()) json.Field("open", OpenResources(node));
  if (node.max_count) {
    json.Field("min_count", node.min_count)
        .Field("max_count", std::max(*node.max_count, node.count.value_or(0)));
    if (!node.idle_timeout) json.Field("idle_timeout", std::nullopt);
  }
  WriteNodeDetails(node, with_position, json);
}

void WriteBundles(const GroupStep& group, JsonWriter& json) {
  json.Field("name", group.name);
  group.topology_strategy ? WriteLabels(*group.topology_strategy, json.Key("topology_strategy"))
                          : void(json.Field("strategy", group.strategy));
  json.Field("lifetime", group.lifetime);
  json.Maps("bundles", group.bundles, [&](const BundleSpec& bundle) {
    json.Field("count", bundle.count).Field("resources", bundle.resources);
  });
  if (!group.selectors) return;
  json.Key("bundle_label_selector").List([&] {
    for (const Labels& selector : *group.selectors) WriteLabels(selector, json);
  });
}

std::string BundlesText(const GroupStep& group) {
  std::vector<BundleSpec> runs;
  for (const BundleSpec& bundle : group.bundles) {
    if (!runs.empty() && runs.back().resources == bundle.resources) {
      runs.back().count += bundle.count;
    } else if (bundle.count > 0) {
      runs.push_back(bundle);
    }
  }
  std::vector<std::string> parts;
  parts.reserve(runs.size());
  for (const BundleSpec& run : runs)
    parts.push_back((run.count > 1 ? absl::StrCat(run.count, " x ") : "") + FormatQuantities(run.resources));
  return group.StrategyText() + " " + ListOf(parts, 4);
}

std::string IndexText(const WorkStep& work) {
  return work.each_bundle ? "each" : std::to_string(work.bundle_index);
}

std::string WorkText(const WorkStep& work) {
  const std::string copies = work.count.value_or(1) > 1 ? absl::StrCat(work.count.value_or(1), " x ") : "";
  if (work.kind == WorkKind::kJob) return copies + "a driver";
  return absl::StrCat(copies, FormatQuantities(RequestsOf(work).held),
                      work.group ? absl::StrCat(" in ", work.group->text, "[", IndexText(work), "]") : "");
}

void WriteSubmitted(const Step& step, JsonWriter& json) {
  const auto* group = std::get_if<GroupStep>(&step.action);
  const auto* work = std::get_if<WorkStep>(&step.action);
  if (group == nullptr && work == nullptr) return;
  json.Map([&] {
    json.Field("op", group != nullptr ? "placement_group" : NameOf(work->kind))
        .Field("reason", TextOrNull(step.description));
    if (group != nullptr) return WriteBundles(*group, json);
    json.Field("name", work->name).Field("count", work->count).Field("resources", RequestsOf(*work).held);
    json.Field("placement_group", work->group ? std::optional(work->group->text) : std::nullopt)
        .Key("bundle_index");
    work->each_bundle ? json.Put("each") : json.Put(work->bundle_index);
  });
}

void WriteDumpedGroup(const GroupStep& group, JsonWriter& json) {
  WriteBundles(group, json.Field("op", "placement_group"));
  if (group.seen_waiting) json.Field("seen_waiting", true);
  if (group.strategy_unknown) json.Field("strategy_unknown", true);
  if (group.bundle_nodes.empty()) return;
  json.Key("bundle_nodes").List([&] {
    for (const std::optional<Ref>& node : group.bundle_nodes)
      node ? json.Put(node->text) : json.Put(std::nullopt);
  });
}

void WriteEntrypoint(const WorkStep& work, JsonWriter& json) {
  json.Field("op", "actor").Field("name", work.name).Field("entrypoint", true);
  json.Field("num_cpus", work.num_cpus).Field("num_gpus", work.num_gpus).Field("resources", work.resources);
}

void WriteLiveWork(const WorkStep& work, JsonWriter& json) {
  json.Field("op", NameOf(work.kind)).Field("name", work.name).Field("live", true);
  if (work.seen_waiting) json.Field("seen_waiting", true);
  if (work.count) json.Field("count", work.count);
  if (work.num_cpus) json.Field("num_cpus", work.num_cpus);
  if (work.num_gpus) json.Field("num_gpus", work.num_gpus);
  if (work.memory) json.Field("memory", work.memory);
  if (!work.resources.empty()) json.Field("resources", work.resources);
  if (work.group) json.Field("placement_group", work.group->text).Field("bundle_index", work.bundle_index);
  if (!work.selector.empty()) WriteLabels(work.selector, json.Key("label_selector"));
}

void WriteImportedStep(const Step& step, JsonWriter& json) {
  if (const auto* group = std::get_if<GroupStep>(&step.action)) return WriteDumpedGroup(*group, json);
  const auto& work = std::get<WorkStep>(step.action);
  work.is_live ? WriteLiveWork(work, json) : WriteEntrypoint(work, json);
}

// What the table's cell of resources loses: decimals, or all of it if a name has a space.
void WriteExactResources(const NodeSpec& node, JsonWriter& json) {
  Quantities rounded;
  for (const auto& [name, amount] : node.resources) {
    if (Printable(name) != name || name.find(' ') != name.npos)
      return void(json.Field("resources", node.resources));
    if (ParseQuantity(FormatQuantity(name, amount)).value_or(-1) != amount) rounded[name] = amount;
  }
  if (!rounded.empty()) json.Field("exactly", rounded);
}

// All that the tables leave out, so that the text reads back as the same cluster.
std::string ImportDetails(const Scenario& scenario, const Style& style) {
  const auto json_of = [](const auto& write) {
    JsonWriter json;
    json.Map([&] { write(json); });
    std::string text = std::move(json).Finish();
    text.pop_back();
    return text;
  };
  Table lines(style, {});
  const auto add = [&](const std::string& details, const std::string& if_none = "{}") {
    if (details != if_none) lines.Add({style.Dim("also " + details)});
  };
  add(json_of([&](JsonWriter& json) {
    const auto is_fixed = [](const NodeSpec& node) { return node.min_count == node.max_count; };
    if (!scenario.nodes.empty() && !scenario.nodes[0].max_count) json.Field("live", true);
    if (scenario.autoscaling && std::ranges::all_of(scenario.nodes, is_fixed))
      json.Field("autoscaling", true);
    if (scenario.max_workers) json.Field("max_workers", scenario.max_workers);
    if (scenario.names_release) json.Field("ray", scenario.ray);
    if (!scenario.unmodelled.empty()) json.Field("unmodelled", scenario.unmodelled);
  }));
  const bool with_position = IsOutOfOrder(scenario);
  for (const NodeSpec& node : scenario.nodes) {
    add(json_of([&](JsonWriter& json) {
          WriteExactResources(node, json.Field("group", node.name));
          WriteNodeDetails(node, with_position, json);
        }),
        json_of([&](JsonWriter& json) { json.Field("group", node.name); }));
  }
  for (const Step& step : scenario.steps)
    add(json_of([&](JsonWriter& json) { WriteImportedStep(step, json); }));
  return lines.Render();
}

std::string AddressesText(const NodeSpec& node) {
  std::vector<std::string> known = node.ips;
  std::erase(known, "");
  return known.empty() ? node.ip : ListOf(known, 4);
}

}  // namespace

std::string ImportText(const Scenario& scenario, const Style& style) {
  Table nodes(style, {"GROUP", "NODES", scenario.autoscaling ? "AUTOSCALES" : "LIMITS", "IP", "RESOURCES",
                      "LEFT OPEN", "LABELS"});
  for (const NodeSpec& node : scenario.nodes) {
    const std::string most = node.max_count >= kMaxNodes ? "any" : std::to_string(node.max_count.value_or(0));
    nodes.Add({node.name, std::to_string(node.count.value_or(1)),
               node.max_count == node.min_count ? "" : absl::StrCat(node.min_count.value_or(0), " to ", most),
               AddressesText(node), FormatQuantities(node.resources),
               absl::StrJoin(OpenResources(node), ", "),
               absl::StrJoin(node.labels, ", ", absl::PairFormatter("="))});
  }
  Table groups(style, {"PLACEMENT GROUP", "BUNDLES"});
  Table live(style, {"ACTOR OR TASK", "ASKS FOR", "NODE"});
  std::string entrypoint;
  for (const Step& step : scenario.steps) {
    if (const auto* group = std::get_if<GroupStep>(&step.action)) {
      groups.Add({group->name, BundlesText(*group)});
    } else if (const auto& work = std::get<WorkStep>(step.action); work.is_live) {
      live.Add({Printable(work.name), Printable(WorkText(work)),
                step.generated ? work.selector.at(kNodeIdLabel) : "none yet"});
    } else {
      entrypoint = "\nThe job's entrypoint holds " + Printable(WorkText(work)) + ".\n";
    }
  }
  const auto paragraph = [](const std::string& text) { return text.empty() ? text : "\n" + text; };
  return absl::StrCat(style.Bold(Printable(scenario.name)), "\n", nodes.Render(), paragraph(groups.Render()),
                      paragraph(live.Render()), entrypoint, paragraph(ImportDetails(scenario, style)));
}

std::string ImportJson(const Scenario& scenario) {
  const bool with_position = IsOutOfOrder(scenario);
  JsonWriter json;
  json.Map([&] {
    json.Field("name", scenario.name).Maps("nodes", scenario.nodes, [&](const NodeSpec& node) {
      WriteNodeGroup(node, with_position, json);
    });
    json.Field("autoscaling", scenario.autoscaling).Field("max_workers", scenario.max_workers);
    if (scenario.names_release) json.Field("ray", scenario.ray);
    if (!scenario.unmodelled.empty()) json.Field("unmodelled", scenario.unmodelled);
    json.Maps("steps", scenario.steps, [&](const Step& step) { WriteImportedStep(step, json); });
  });
  return std::move(json).Finish();
}

std::string ExpandText(const Program& program, const Style& style) {
  Table table(style, {"KIND", "NAME", "ASKS FOR", "BECAUSE OF"});
  ForEachStep(program.scenario->steps, [&](const Step& step) {
    const std::string reason = Printable(step.description);
    if (const auto* group = std::get_if<GroupStep>(&step.action))
      table.Add({"group", group->name, BundlesText(*group), reason});
    if (const auto* work = std::get_if<WorkStep>(&step.action))
      table.Add({NameOf(work->kind), work->name, WorkText(*work), reason});
    if (step.generated && std::holds_alternative<ExpectStep>(step.action))
      table.Add({"invariant", "", DescribeExpectation(step), reason});
  });
  return style.Bold(Printable(program.scenario->name)) + "\n" + table.Render();
}

std::string ExpandJson(const Program& program, const Value& document) {
  bool has_framework = false;
  ForEachStep(program.scenario->steps,
              [&](const Step& step) { has_framework = has_framework || step.generated; });
  JsonWriter json;
  json.Map([&] {
    for (size_t entry = 0; entry < document.keys.size(); ++entry)
      json.Field(document.keys[entry].text, document.items[entry]);
    if (has_framework)
      json.Key("submits").List([&] {
        ForEachStep(program.scenario->steps, [&](const Step& step) { WriteSubmitted(step, json); });
      });
  });
  return std::move(json).Finish();
}

}  // namespace pgsim::sim
