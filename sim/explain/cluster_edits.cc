#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/explain/edits.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostNodeTypes = 5;
constexpr int64_t kMostAddedNodes = 4096;

// Its position among the scenario's first nodes; empty for one that a step adds.
std::optional<size_t> EntryOf(const Program& program, NodeId node) {
  const std::vector<NodeSpec>& nodes = program.scenario->nodes;
  const auto found =
      std::ranges::find(nodes, program.node_specs[node], [](const NodeSpec& spec) { return &spec; });
  return found == nodes.end() ? std::nullopt : std::optional<size_t>(found - nodes.begin());
}

bool IsAGroup(const NodeSpec& node) { return node.count.value_or(1) != 1 || node.max_count.value_or(1) > 1; }

std::string EachOf(const NodeSpec& node) {
  return (IsAGroup(node) ? "each node of group " : "node ") + node.name;
}

// A custom resource costs nothing to have, unless it is one that Ray detects.
bool IsOnlyAName(const std::string& resource) {
  return resource != "CPU" && !IsMemoryResource(resource) && !IsDeviceResource(resource) &&
         !OnlyMarksANode(resource);
}

// `maxReplicas of group gpu to 4`, as the file that has the group says it. `bound` is `min` or `max`.
std::string BoundText(const NodeSpec& node, const std::string& bound, int nodes) {
  const std::string& path = node.location.path;
  if (absl::StrContains(path, "orkerGroup") || path == "worker")
    return absl::StrCat(bound, "Replicas of group ", node.name, " to ",
                        (nodes + node.nodes_per_replica - 1) / node.nodes_per_replica);
  const std::string setting = path.starts_with("available_node_types") ? bound + "_workers"
                              : path.starts_with("nodes[")             ? bound + "_count"
                                                                       : "the " + bound + "imum";
  return absl::StrCat(setting, " of group ", node.name, " to ", nodes);
}

Edit GrowEdit(const Program& program, size_t entry, const std::string& resource, double shortfall) {
  const double step =
      IsMemoryResource(resource) && (shortfall >= kGibibyte || shortfall == 1) ? kGibibyte : 1;
  shortfall = std::max(shortfall, step);
  const double most_steps = IsDeviceResource(resource) ? 16 : 4096;
  const Quantities& totals = program.scenario->nodes[entry].resources;
  const double room = kMaxQuantity - (totals.contains(resource) ? totals.at(resource) : 0);
  return {"grow-node", static_cast<int>(std::clamp((room - shortfall) / step + 1, 0.0, most_steps)),
          [&program, entry, resource, shortfall, step](Draft& draft, int size) {
            NodeSpec& grown = draft.scenario().nodes[entry];
            const double total = grown.resources[resource] += shortfall + step * size;
            if (grown.autoscaler_resources && grown.autoscaler_resources->contains(resource))
              (*grown.autoscaler_resources)[resource] = total;
            const NodeSpec& node = program.scenario->nodes[entry];
            draft.Say(absl::StrCat("give ", EachOf(node), " ", Quantify(resource, total)));
            draft.Record(node.location, "resources." + resource, Decimal(total));
          }};
}

Edit DeclareEdit(const Program& program, size_t entry, const std::string& resource, double least) {
  constexpr int kMostSizes = 1024;
  const auto apply = [&node = program.scenario->nodes[entry], entry, resource, least](Draft& draft,
                                                                                      int size) {
    const Quantities declared = {{resource, least * (size + 1)}};
    draft.scenario().nodes[entry].resources[resource] = declared.at(resource);
    draft.Say(absl::StrCat("start ", EachOf(node), " with --resources '", JsonOf(declared), "'"));
    draft.Record(node.location, "resources." + resource, Decimal(declared.at(resource)));
  };
  return {"declare-resource", kMostSizes, apply, Price::kLessForEach};
}

Edit EmptyHeadEdit(const NodeSpec& head) {
  const auto apply = [&head](Draft& draft, int) {
    draft.scenario().nodes.front().resources["CPU"] = 0;
    draft.Say("start the head with --num-cpus 0, so that no work takes room there");
    draft.Record(head.location, "resources.CPU", "0");
  };
  return {"empty-head", 1, apply, Price::kLessForEach};
}

Edit AddNodesEdit(const Program& program, size_t entry) {
  const auto most = static_cast<int>(std::min(kMostAddedNodes, program.bundle_count + program.work_count()));
  return {"add-nodes", most, [&program, entry](Draft& draft, int size) {
            std::vector<NodeSpec>& nodes = draft.scenario().nodes;
            const NodeSpec& like = program.scenario->nodes[entry];
            // Nodes that the autoscaler could add anyway help only if they are there beforehand, and stay.
            if (const int least = like.count.value_or(0) + size + 1;
                program.scenario->autoscaling && like.max_count >= least && like.ip.empty()) {
              nodes[entry].count = nodes[entry].min_count = least;
              draft.Say("raise " + BoundText(like, "min", least));
              draft.Record(like.location, "count", std::to_string(least));
              return draft.Record(like.location, "min_count", std::to_string(least));
            }
            draft.Say(absl::StrCat("add ", CountOf(size + 1, "node"),
                                   IsAGroup(like) ? " like those of group " : " like ", like.name));
            if (like.count && like.ip.empty() && (!like.max_count || !program.scenario->autoscaling)) {
              nodes[entry].count = *like.count + size + 1;
              return draft.Record(like.location, "count", std::to_string(*like.count + size + 1));
            }
            nodes.push_back({.name = like.name + "-extra",
                             .resources = like.resources,
                             .labels = like.labels,
                             .count = size + 1,
                             .open = like.open,
                             .location = like.location});
            draft.Record({}, absl::StrCat("nodes[", nodes.size() - 1, "]"),
                         absl::StrCat("{\"name\":", JsonText(nodes.back().name), ",\"count\":", size + 1,
                                      ",\"resources\":", JsonOf(like.resources),
                                      ",\"labels\":", JsonOf(like.labels), "}"));
          }};
}

// The maximums of the groups that are too small, and the cluster's own if it then is.
Edit RaiseMaximumEdit(const Program& program, const std::vector<std::string>& names) {
  const auto most = static_cast<int>(std::min(kMostAddedNodes, program.bundle_count + program.work_count()));
  return {"raise-maximum", most, [&program, names](Draft& draft, int size) {
            std::vector<std::string> parts;
            int64_t all = -1;
            for (NodeSpec& node : draft.scenario().nodes) {
              if (node.max_count && std::count(names.begin(), names.end(), node.name) > 0) {
                *node.max_count += (size + 1) * node.nodes_per_replica;
                parts.push_back(BoundText(node, "max", *node.max_count));
                draft.Record(node.location, "max_count", std::to_string(*node.max_count));
              }
              all += node.max_count.value_or(node.count.value_or(1));
            }
            if (std::optional<int>& workers = draft.scenario().max_workers; workers && *workers < all) {
              *workers += size + 1;
              parts.push_back(absl::StrCat("the cluster's max_workers to ", *workers));
              draft.Record(program.scenario->location, "max_workers", std::to_string(*workers));
            }
            draft.Say("raise " + ListOf(parts));
          }};
}

}  // namespace

void AddStartupEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  const Program& program = *world.program;
  const std::string& resource = diagnosis.resource;
  for (const Obstacle& obstacle : diagnosis.obstacles) {
    const std::optional<size_t> entry = EntryOf(program, obstacle.nodes.front());
    if (entry && obstacle.resource == resource && obstacle.total == 0 && obstacle.shortfall > 0 &&
        IsOnlyAName(resource))
      edits.push_back(DeclareEdit(program, *entry, resource, std::ceil(obstacle.shortfall)));
  }
  const NodeSpec& head = program.scenario->nodes.front();
  if (!IsAGroup(head) && program.topology.node_count() > 1 && QuantityIn(head.resources, "CPU") > 0)
    edits.push_back(EmptyHeadEdit(head));
}

void AddClusterEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  const Program& program = *world.program;
  if (diagnosis.code == Code::kExceedsMaximum)
    return edits.push_back(RaiseMaximumEdit(program, diagnosis.node_groups));
  std::vector<size_t> entries;
  std::vector<Edit> other_machines;
  for (const Obstacle& obstacle : diagnosis.obstacles) {
    const std::optional<size_t> entry = EntryOf(program, obstacle.nodes.front());
    if (!entry) continue;
    entries.push_back(*entry);
    // A node can be given more of what it has, but devices come with the machine.
    const bool is_device = IsDeviceResource(obstacle.resource);
    if (OnlyMarksANode(obstacle.resource) ||
        (!is_device && obstacle.total == 0 && obstacle.resource != "CPU"))
      continue;
    (is_device ? other_machines : edits)
        .push_back(
            GrowEdit(program, *entry, obstacle.resource, std::max(1.0, std::ceil(obstacle.shortfall))));
  }
  for (size_t entry = 0; entry < program.scenario->nodes.size(); ++entry) entries.push_back(entry);
  std::set<std::pair<Quantities, Labels>> types;
  for (const size_t entry : entries) {
    const NodeSpec& node = program.scenario->nodes[entry];
    if (types.size() < kMostNodeTypes && types.emplace(node.resources, node.labels).second)
      edits.push_back(AddNodesEdit(program, entry));
  }
  for (Edit& edit : other_machines) edits.emplace_back(std::move(edit)).is_last_resort = true;
}

}  // namespace pgsim::sim
