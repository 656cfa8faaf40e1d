#include "sim/input/clusters/own_json.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/group_builder.h"
#include "sim/input/clusters/keys.h"
#include "sim/input/clusters/node_dump.h"
#include "sim/ray/cluster/bundles.h"
#include "sim/scenario/open_names.h"

namespace pgsim::sim {
namespace {

Labels OwnTexts(const MaybeInput& map) { return map ? map->Texts() : Labels(); }

std::optional<double> OwnNumber(const MaybeInput& number, std::optional<double> overridden) {
  return overridden || !number ? overridden : std::optional(number->Quantity());
}

int OwnCount(const Input& map, const char* key, int unset) {
  const MaybeInput count = Child(map, key);
  return count ? count->Integer(0, kMaxWork) : unset;
}

absl::Status ReadOwnSize(const Input& node, GroupBuilder& builder) {
  NodeGroup& group = builder.group();
  const int count = OwnCount(node, "count", 1);
  // A live node has no limits, and stands for itself.
  if (!Child(node, "max_count") && count == 1 && !builder.overrides().count) {
    group.node_id = group.name;
    return absl::OkStatus();
  }
  const int least = OwnCount(node, "min_count", count);
  const int most = OwnCount(node, "max_count", count);
  if (count < least || count > most) return node.location().Error("the count is outside the group's limits");
  PGSIM_RETURN_IF_ERROR(
      builder.SetSize(count, least, most, std::max(1, OwnCount(node, "nodes_per_replica", 1))));
  group.idle_timeout_seconds = OwnNumber(Child(node, "idle_timeout"), builder.overrides().idle_timeout);
  group.configuration_index = OwnCount(node, "autoscaler_position", group.configuration_index);
  return absl::OkStatus();
}

// An override tells the autoscaler too, unless it is of something that the node detects and it does not know.
void ReadOwnBeliefs(const Input& node, GroupBuilder& builder) {
  NodeGroup& group = builder.group();
  if (const MaybeInput resources = Child(node, "autoscaler_resources")) {
    Quantities& believed = group.autoscaler_resources.emplace(ReadDumpedAmounts(resources));
    for (const auto& [resource, amount] : builder.overrides().resources) {
      if (believed.contains(resource) || !IsDetectedByNode(resource)) believed[resource] = amount;
    }
  }
  if (const MaybeInput labels = Child(node, "autoscaler_labels")) {
    Labels& believed = group.autoscaler_labels.emplace(labels->Texts());
    for (const auto& [key, value] : builder.overrides().labels) believed[key] = value;
  }
}

absl::Status BuildOwnGroup(const Input& node, GroupBuilder& builder) {
  CheckKeys(node,
            {.shaping = {"name", "count", "live", "resources", "labels", "ip", "ips", "env", "open",
                         "min_count", "max_count", "idle_timeout", "boot_time", "price", "nodes_per_replica",
                         "autoscaler_resources", "autoscaler_labels", "autoscaler_position"},
             .is_closed = true},
            builder.import());
  PGSIM_RETURN_IF_ERROR(ReadOwnSize(node, builder));
  NodeGroup& group = builder.group();
  group.boot_seconds = OwnNumber(Child(node, "boot_time"), group.boot_seconds);
  group.price = OwnNumber(Child(node, "price"), group.price);
  group.ip = TextOf(Child(node, "ip"));
  for (const Input& ip : ItemsOf(Child(node, "ips")))
    group.addresses.push_back(ip.is_null() ? "" : ip.Text());
  group.environment = OwnTexts(Child(node, "env"));
  for (const auto& [resource, amount] : ReadDumpedAmounts(RequiredChild(node, "resources")))
    builder.Offer(resource, amount);
  builder.OfferLabels(Child(node, "labels"));
  PGSIM_RETURN_IF_ERROR(builder.OfferChosenInstanceType());
  for (const Input& open : ItemsOf(Child(node, "open"))) builder.LeaveOpen(open.Text());
  if (group.open.erase(kOpenModel) > 0) builder.SettleModel("");
  ReadOwnBeliefs(node, builder);
  builder.Finish("");
  return absl::OkStatus();
}

DumpedGroup ReadOwnGroup(const Input& step, const Overrides& overrides) {
  const std::vector<Input> selectors = ItemsOf(Child(step, "bundle_label_selector"));
  const std::vector<Input> nodes = ItemsOf(Child(step, "bundle_nodes"));
  DumpedGroup group{.name = TextOf(RequiredChild(step, "name")),
                    .has_strategy = !IsTrue(Child(step, "strategy_unknown")),
                    .topology = OwnTexts(Child(step, "topology_strategy")),
                    .seen_waiting = IsTrue(Child(step, "seen_waiting")),
                    .detached = TextOf(Child(step, "lifetime")) == "detached",
                    .location = step.location()};
  group.state = nodes.empty() ? "PENDING" : group.seen_waiting ? "RESCHEDULING" : "CREATED";
  if (const MaybeInput strategy = Child(step, "strategy")) group.strategy = strategy->OneOf(StrategyNames());
  if (const std::optional<std::string> strategy = overrides.StrategyOf(group.name)) {
    group.strategy = *strategy;
    group.has_strategy = true;
  }
  for (const Input& item : ItemsOf(RequiredChild(step, "bundles"))) {
    const size_t index = group.bundles.size();
    if (OwnCount(item, "count", 1) != 1) item.Fail("`pgsim import` lists each bundle apart");
    DumpedBundle& bundle =
        group.bundles.emplace_back(DumpedBundle{ReadDumpedAmounts(RequiredChild(item, "resources"))});
    if (index < selectors.size()) bundle.selector = selectors[index].Texts();
    if (index < nodes.size() && !nodes[index].is_null()) bundle.node = nodes[index].Text();
  }
  return group;
}

LiveWork ReadOwnWork(const Input& step) {
  LiveWork work{.name = TextOf(RequiredChild(step, "name")),
                .count = OwnCount(step, "count", 1),
                .is_task = TextOf(Child(step, "op")) == "task",
                .seen_waiting = IsTrue(Child(step, "seen_waiting")),
                .resources = ReadDumpedAmounts(Child(step, "resources")),
                .group = TextOf(Child(step, "placement_group")),
                .selector = OwnTexts(Child(step, "label_selector")),
                .location = step.location()};
  for (const auto& [key, resource] :
       {std::pair{"num_cpus", "CPU"}, {"num_gpus", "GPU"}, {"memory", "memory"}}) {
    if (const MaybeInput amount = Child(step, key)) work.resources[resource] = amount->Quantity();
  }
  if (const MaybeInput index = Child(step, "bundle_index")) work.bundle_index = index->Integer(-1, INT32_MAX);
  if (!work.is_task && !work.seen_waiting && work.selector.size() == 1 &&
      work.selector.contains(kNodeIdLabel))
    work.node = std::exchange(work.selector, {}).at(kNodeIdLabel);
  return work;
}

void ReadOwnStep(const Input& step, Import& import) {
  ImportedCluster& cluster = import.cluster;
  if (TextOf(Child(step, "op")) == "placement_group") {
    cluster.placement_groups.push_back(ReadOwnGroup(step, import.overrides));
  } else if (IsTrue(Child(step, "live"))) {
    cluster.work.push_back(ReadOwnWork(step));
  } else if (IsTrue(Child(step, "entrypoint"))) {
    cluster.entrypoint = {AmountIfReadable(Child(step, "num_cpus")).value_or(0),
                          AmountIfReadable(Child(step, "num_gpus")).value_or(0),
                          ReadDumpedAmounts(Child(step, "resources")), step.location()};
  } else {
    step.Fail("this step is a job's, so the file is a scenario and not a cluster file");
  }
}

// Each ends with the flag that waives it.
void ReadOwnRefusal(const Input& entry, Import& import) {
  const std::string text = entry.Text();
  const std::string field = text.substr(text.rfind('=') + 1);
  const bool is_waived = import.overrides.Ignores(field.substr(0, field.find('\'')));
  (is_waived ? import.cluster.notes : import.cluster.refusals)
      .push_back({{}, (is_waived ? "ignored as asked: " : "") + text});
}

}  // namespace

bool IsOwnImport(const Value& document) {
  return std::ranges::all_of(std::vector{"nodes", "autoscaling", "max_workers", "steps"},
                             [&](const char* key) { return document.Find(key) != nullptr; });
}

absl::Status ReadOwnImport(const Input& document, Import& import) {
  CheckKeys(document,
            {.shaping = {"nodes", "autoscaling", "max_workers", "ray", "unmodelled", "steps"},
             .harmless = {"name", "description", "$schema"},
             .is_closed = true},
            import);
  ImportedCluster& cluster = import.cluster;
  const std::vector<Input> nodes = ItemsOf(Child(document, "nodes"));
  std::vector<std::pair<std::string, SourceLocation>> groups;
  groups.reserve(nodes.size());
  for (const Input& node : nodes) groups.emplace_back(TextOf(RequiredChild(node, "name")), node.location());
  PGSIM_ASSIGN_OR_RETURN(const std::vector<std::string> names, import.DeclareGroups(groups));
  for (size_t index = 0; index < nodes.size(); ++index) {
    GroupBuilder builder(import, names[index], nodes[index].location());
    PGSIM_RETURN_IF_ERROR(BuildOwnGroup(nodes[index], builder));
  }
  cluster.autoscaling = IsTrue(Child(document, "autoscaling"));
  if (const MaybeInput most = Child(document, "max_workers"))
    cluster.max_workers = most->Integer(0, INT32_MAX);
  if (const MaybeInput ray = Child(document, "ray")) {
    cluster.ray = ReleaseNameIn(ray->Text());
    if (!cluster.ray) ray->FailType("a release of Ray, such as \"2.54\"");
  }
  for (const Input& entry : ItemsOf(Child(document, "unmodelled"))) ReadOwnRefusal(entry, import);
  for (const Input& step : ItemsOf(Child(document, "steps"))) ReadOwnStep(step, import);
  return absl::OkStatus();
}

}  // namespace pgsim::sim
