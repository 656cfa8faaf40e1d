#include "sim/input/clusters/live_work.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "sim/base/words.h"
#include "sim/input/clusters/group_dump.h"
#include "sim/input/clusters/node_dump.h"

namespace pgsim::sim {
namespace {

constexpr double kSmallestAmount = 1e-4;

using AmountsByNode = std::map<std::string, Quantities>;

// One actor or task.
struct WorkRow {
  LiveWork work;  // Its name is that of its class or function.
  std::string id;
  std::string own_name;
  bool has_children = false;
};

std::map<std::string, std::string> NodeNamesById(const ImportedCluster& cluster) {
  std::map<std::string, std::string> names;
  for (const NodeGroup& node : cluster.groups) names[node.node_id] = node.name;
  return names;
}

// In a group, Ray asks for `GPU_group_<id>`, and for `GPU_group_<index>_<id>` too if a bundle is named.
void ReadNeeds(const Input& row, const std::string& group_id, LiveWork& work) {
  for (const auto& [written, amount] : ReadDumpedAmounts(Child(row, "required_resources"))) {
    absl::string_view name = written;
    if (!group_id.empty() && absl::ConsumeSuffix(&name, "_" + group_id) &&
        !absl::ConsumeSuffix(&name, "_group")) {
      if (!absl::SimpleAtoi(name.substr(name.rfind('_') + 1), &work.bundle_index))
        row.Fail(Quoted(written) + " names no bundle");
    } else if (name != "bundle" && name != "object_store_memory" && amount > 0) {
      work.resources[std::string(name)] = amount;
    }
  }
}

WorkRow ReadWorkRow(const Input& row, bool is_task) {
  // For longer than Ray takes to start something for which it has room.
  constexpr double kLongWaitSeconds = 10;
  WorkRow read{.work = {.name = TextOf(Child(row, is_task ? "name" : "class_name")),
                        .is_task = is_task,
                        .node = TextOf(Child(row, "node_id")),
                        .group = TextOf(Child(row, "placement_group_id")),
                        .location = row.location()},
               .id = TextOf(RequiredChild(row, is_task ? "task_id" : "actor_id")),
               .own_name = is_task ? "" : TextOf(Child(row, "name")),
               .has_children = IsTrue(Child(row, "has_children"))};
  LiveWork& work = read.work;
  ReadNeeds(row, work.group, work);
  if (!work.node.empty()) return read;
  work.seen_waiting =
      AmountIfReadable(Child(row, "waited_seconds")).value_or(kLongWaitSeconds) >= kLongWaitSeconds;
  for (const auto& [key, value] : EntriesOf(Child(row, "label_selector"))) work.selector[key] = value.Text();
  return read;
}

// False if its node or its group has gone, which ends it too.
bool ResolveIds(const std::map<std::string, std::string>& nodes,
                const std::map<std::string, const DumpedGroup*>& groups, LiveWork& work) {
  if (const auto pin = work.selector.find(kNodeIdLabel); pin != work.selector.end())
    pin->second = WithNodeNames(pin->second, nodes);
  if (!work.node.empty()) {
    if (!nodes.contains(work.node)) return false;
    work.node = nodes.at(work.node);
  }
  if (work.group.empty()) return true;
  if (!groups.contains(work.group)) return false;
  work.group = groups.at(work.group)->name;
  return true;
}

AmountsByNode FreeAmounts(const Input& nodes, const ImportedCluster& cluster) {
  const std::map<std::string, std::string> names = NodeNamesById(cluster);
  AmountsByNode free;
  for (const Input& row : ItemsOf(nodes)) {
    const auto name = names.find(TextOf(Child(row, "node_id")));
    const MaybeInput amounts = Child(row, "resources_available");
    if (name != names.end() && amounts) free[name->second] = ReadDumpedAmounts(amounts);
  }
  return free;
}

// The totals as the cluster has them, whatever an override says, less all bundles.
AmountsByNode UnreservedAmounts(const Input& nodes, const ImportedCluster& cluster) {
  const std::map<std::string, std::string> names = NodeNamesById(cluster);
  AmountsByNode left;
  for (const Input& row : ItemsOf(nodes)) {
    if (const auto name = names.find(TextOf(Child(row, "node_id"))); name != names.end())
      left[name->second] = ReadDumpedAmounts(Child(row, "resources_total"));
  }
  for (const DumpedGroup& group : cluster.placement_groups) {
    for (const DumpedBundle& bundle : group.bundles) {
      for (const auto& [resource, amount] : bundle.resources) left[bundle.node][resource] -= amount;
    }
  }
  return left;
}

// A worker that blocks in `ray.get` lends its CPUs, and no list shows that. So those that may block take the
// CPUs that the others leave of what is in use.
void LendCpus(const Input& nodes, const ImportedCluster& cluster, std::vector<WorkRow>& rows) {
  // By node, group and bundle index.
  std::map<std::tuple<std::string, std::string, int>, double> cpus;
  const AmountsByNode free = FreeAmounts(nodes, cluster);
  for (const auto& [node, left] : UnreservedAmounts(nodes, cluster))
    cpus[{node, "", -1}] =
        QuantityIn(left, "CPU") - (free.contains(node) ? QuantityIn(free.at(node), "CPU") : 0);
  for (const DumpedGroup& group : cluster.placement_groups) {
    for (int index = 0; index < std::ssize(group.bundles); ++index) {
      const DumpedBundle& bundle = group.bundles[index];
      for (const int pool : {-1, index})
        cpus[{bundle.node, group.name, pool}] += QuantityIn(bundle.resources, "CPU");
    }
  }
  for (const bool may_block : {false, true}) {
    for (WorkRow& row : rows) {
      LiveWork& work = row.work;
      const double needed = QuantityIn(work.resources, "CPU");
      if (work.node.empty() || needed == 0 || row.has_children != may_block) continue;
      double& pooled = cpus[{work.node, work.group, -1}];
      double& own = cpus[{work.node, work.group, work.bundle_index}];
      if (std::min(pooled, own) + kSmallestAmount / 2 < needed) {
        work.resources.erase("CPU");
        continue;
      }
      pooled -= needed;
      if (work.bundle_index >= 0) own -= needed;
    }
  }
}

std::set<std::string> TakenNames(const ImportedCluster& cluster) {
  std::set<std::string> taken;
  for (const NodeGroup& node : cluster.groups) taken.insert(node.name);
  for (const DumpedGroup& group : cluster.placement_groups) taken.insert(group.name);
  for (const LiveWork& work : cluster.work) taken.insert(work.name);
  return taken;
}

std::string TakeName(const std::string& wanted, std::set<std::string>& taken) {
  constexpr size_t kLongest = 120;
  const std::string stem = ValidUtf8(WithoutBrackets(wanted).substr(0, kLongest));
  std::string name = stem;
  for (int use = 2; !taken.insert(name).second; ++use) name = absl::StrCat(stem, "-", use);
  return name;
}

// Equal ones become copies, under the id of the first, once they are too many to read.
void AddWork(const std::vector<WorkRow>& rows, ImportedCluster& cluster) {
  constexpr int kMostNamedApart = 4;
  constexpr size_t kIdStart = 6;
  const auto kind_of = [](const LiveWork& work) {
    return std::tuple(work.name, work.is_task, work.seen_waiting, work.resources, work.node, work.group,
                      work.bundle_index, work.selector);
  };
  std::map<decltype(kind_of(LiveWork())), int> alike;
  for (const WorkRow& row : rows) alike[kind_of(row.work)] += row.own_name.empty() ? 1 : 0;
  std::set<std::string> taken = TakenNames(cluster);
  for (const WorkRow& row : rows) {
    LiveWork work = row.work;
    int& left = alike[kind_of(work)];
    if (row.own_name.empty() && left == 0) continue;
    if (row.own_name.empty() && left > kMostNamedApart) work.count = std::exchange(left, 0);
    const std::string made =
        absl::StrCat(work.is_task ? "task-" : "", work.name, "-", row.id.substr(0, kIdStart));
    work.name = TakeName(row.own_name.empty() ? made : row.own_name, taken);
    cluster.work.push_back(std::move(work));
  }
}

// No one worker can hold a device and a part of another.
std::vector<Quantities> HoldingsOf(const Quantities& left, const NodeGroup& node, const Quantities& free) {
  std::vector<Quantities> holdings(2);
  for (const auto& [resource, amount] : left) {
    const double total = QuantityIn(node.resources, resource);
    const double held = std::round(std::min(amount - QuantityIn(free, resource), total) * kUnit) / kUnit;
    // Ray's reports round memory to hundredths of a unit.
    const double least = IsMemoryResource(resource) ? total / 100 : 0;
    if (held <= least || resource == "object_store_memory" || resource.starts_with("node:")) continue;
    const bool is_whole = IsDeviceResource(resource, *kNewestRelease) || IsMemoryResource(resource);
    const double most = is_whole && held > 1 ? std::floor(held + kSmallestAmount / 2) : held;
    holdings[0][resource] = most;
    if (held - most > kSmallestAmount / 2 && !IsMemoryResource(resource))
      holdings[1][resource] = std::round((held - most) * kUnit) / kUnit;
  }
  std::erase(holdings, Quantities());
  return holdings;
}

}  // namespace

void ReadLiveWork(const Input& snapshot, Import& import) {
  ImportedCluster& cluster = import.cluster;
  const std::map<std::string, std::string> nodes = NodeNamesById(cluster);
  std::map<std::string, const DumpedGroup*> groups;
  for (const DumpedGroup& group : cluster.placement_groups) groups[group.id] = &group;
  std::vector<WorkRow> rows;
  int gone = 0;
  for (const bool is_task : {false, true}) {
    for (const Input& item : ItemsOf(RequiredChild(snapshot, is_task ? "tasks" : "actors"))) {
      WorkRow row = ReadWorkRow(item, is_task);
      if (row.work.node.empty() && IsTrue(Child(item, "has_fallbacks")))
        import.Refuse(item.location(), "has_fallbacks",
                      "this waits with a fallback_strategy, which is not read");
      if (ResolveIds(nodes, groups, row.work)) {
        rows.push_back(std::move(row));
      } else {
        ++gone;
      }
    }
  }
  if (gone > 0)
    import.Note(snapshot.location(),
                absl::StrCat("left out ", gone, " of the actors and tasks, whose node or group has gone"));
  if (const MaybeInput listed = Child(snapshot, "nodes")) LendCpus(*listed, cluster, rows);
  std::erase_if(rows,
                [](const WorkRow& row) { return !row.work.node.empty() && row.work.resources.empty(); });
  // What may take any bundle must not take one that another has by its index.
  std::ranges::stable_sort(rows, {}, [](const WorkRow& row) {
    return std::pair(row.work.node.empty(), !row.work.node.empty() && row.work.bundle_index < 0);
  });
  AddWork(rows, cluster);
}

void AddUnlistedHolders(const Input& nodes, const std::string& prefix, Import& import) {
  ImportedCluster& cluster = import.cluster;
  const AmountsByNode free = FreeAmounts(nodes, cluster);
  AmountsByNode left = UnreservedAmounts(nodes, cluster);
  for (const LiveWork& work : cluster.work) {
    for (const auto& [resource, amount] : work.resources)
      left[work.node][resource] -= work.group.empty() ? amount * work.count : 0;
  }
  std::set<std::string> taken = TakenNames(cluster);
  for (const NodeGroup& node : cluster.groups) {
    if (!free.contains(node.name)) continue;
    for (Quantities& held : HoldingsOf(left[node.name], node, free.at(node.name))) {
      cluster.work.push_back({.name = TakeName(prefix + node.name, taken),
                              .resources = std::move(held),
                              .node = node.name,
                              .location = node.location});
    }
  }
  std::ranges::stable_partition(cluster.work, [](const LiveWork& work) { return !work.node.empty(); });
}

}  // namespace pgsim::sim
