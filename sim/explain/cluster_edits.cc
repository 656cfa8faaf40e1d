#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/explain/edits.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostNodeTypes = 5;
constexpr int64_t kMostAddedNodes = 4096;

// Its position among the scenario's first nodes; empty for one that a step adds.
std::optional<size_t> EntryOf(const Program& program, NodeId node) {
  if (node >= program.initial_nodes) return std::nullopt;
  return program.node_specs[node] - program.scenario->nodes.data();
}

Edit GrowEdit(const Program& program, size_t entry, const std::string& resource, double shortfall) {
  const double step = IsMemoryResource(resource) && shortfall >= kGibibyte ? kGibibyte : 1;
  constexpr double kMostSteps = 4096;
  const Quantities& totals = program.scenario->nodes[entry].resources;
  const double room = kMaxQuantity - (totals.contains(resource) ? totals.at(resource) : 0);
  return {"grow-node", static_cast<int>(std::clamp((room - shortfall) / step + 1, 0.0, kMostSteps)),
          [&program, entry, resource, shortfall, step](Draft& draft, int size) {
            const double total = draft.scenario().nodes[entry].resources[resource] += shortfall + step * size;
            const NodeSpec& node = program.scenario->nodes[entry];
            draft.Say(absl::StrCat("give ", node.count.value_or(1) > 1 ? "each " : "", node.name, " ",
                                   Quantify(resource, total)));
            draft.Record(node.location, "resources." + resource, Decimal(total));
          }};
}

Edit AddNodesEdit(const Program& program, size_t entry) {
  const auto most = static_cast<int>(std::min(kMostAddedNodes, program.bundle_count + program.work_count()));
  return {"add-nodes", most, [&program, entry](Draft& draft, int size) {
            std::vector<NodeSpec>& nodes = draft.scenario().nodes;
            const NodeSpec& like = program.scenario->nodes[entry];
            draft.Say(absl::StrCat("add ", CountOf(size + 1, "node"), " like ", like.name));
            if (like.count && like.ip.empty() &&
                (!like.max_count || !program.scenario->autoscaling || *like.count + size < *like.max_count)) {
              nodes[entry].count = *like.count + size + 1;
              return draft.Record(like.location, "count", std::to_string(*like.count + size + 1));
            }
            nodes.push_back({.name = like.name + "-extra",
                             .resources = like.resources,
                             .labels = like.labels,
                             .count = size + 1,
                             .open = like.open,
                             .location = like.location});
            const auto label = [](std::string* out, const auto& pair) {
              absl::StrAppend(out, JsonText(pair.first), ":", JsonText(pair.second));
            };
            draft.Record({}, absl::StrCat("nodes[", nodes.size() - 1, "]"),
                         absl::StrCat("{\"name\":", JsonText(nodes.back().name), ",\"count\":", size + 1,
                                      ",\"resources\":", JsonOf(like.resources), ",\"labels\":{",
                                      absl::StrJoin(like.labels, ",", label), "}}"));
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
                *node.max_count += size + 1;
                parts.push_back(absl::StrCat("the maximum of ", node.name, " to ", *node.max_count));
                draft.Record(node.location, "max_count", std::to_string(*node.max_count));
              }
              all += node.max_count.value_or(node.count.value_or(1));
            }
            if (std::optional<int>& workers = draft.scenario().max_workers; workers && *workers < all) {
              *workers += size + 1;
              parts.push_back(absl::StrCat("max_workers to ", *workers));
              draft.Record(program.scenario->location, "max_workers", std::to_string(*workers));
            }
            draft.Say("raise " + ListOf(parts));
          }};
}

}  // namespace

void AddClusterEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  const Program& program = *world.program;
  if (diagnosis.code == Code::kExceedsMaximum)
    return edits.push_back(RaiseMaximumEdit(program, diagnosis.node_groups));
  std::vector<size_t> entries;
  for (const Obstacle& obstacle : diagnosis.obstacles) {
    const std::optional<size_t> entry = EntryOf(program, obstacle.nodes.front());
    if (!entry) continue;
    entries.push_back(*entry);
    // A node can be given more of what it has, but devices come with the machine.
    const bool can_grow = (obstacle.total > 0 || obstacle.resource == "CPU") && obstacle.shortfall > 0 &&
                          !IsDeviceResource(obstacle.resource);
    if (can_grow)
      edits.push_back(GrowEdit(program, *entry, obstacle.resource, std::ceil(obstacle.shortfall)));
  }
  for (size_t entry = 0; entry < program.scenario->nodes.size(); ++entry) entries.push_back(entry);
  std::set<std::pair<Quantities, Labels>> types;
  for (const size_t entry : entries) {
    const NodeSpec& node = program.scenario->nodes[entry];
    if (types.size() < kMostNodeTypes && types.emplace(node.resources, node.labels).second)
      edits.push_back(AddNodesEdit(program, entry));
  }
}

}  // namespace pgsim::sim
