#include "sim/explain/obstacles.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/explain/holders.h"
#include "sim/scenario/node_table.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostObstacles = 6;

const LabelConstraint* FailedLabel(const Topology& topology, const NodeRequest& request, NodeId node) {
  for (const FilterId filter : request.filters) {
    for (const LabelConstraint& constraint : topology.filters[filter].selector) {
      if (!constraint.Matches(topology.TypeOf(node).labels())) return &constraint;
    }
  }
  return nullptr;
}

// How near a node comes: whether it could ever do, and then the share of the request that it lacks.
std::tuple<bool, bool, double> Distance(const World& world, const NodeRequest& request, NodeId node) {
  const bool is_large_enough = world.cluster.IsFeasible(node, request.demand, kAnyNode);
  double missing = 0;
  for (const Need& need : request.demand) {
    const Amount has =
        is_large_enough ? world.cluster.Free(node, need.resource) : world.cluster.Total(node, need.resource);
    missing += std::max(0.0, 1 - ToDouble(has) / ToDouble(need.amount));
  }
  return {FailedLabel(world.program->topology, request, node) != nullptr, !is_large_enough, missing};
}

std::string HoldersText(const World& world, const std::vector<NodeId>& nodes, ResourceId resource) {
  constexpr size_t kMostNamed = 3;
  const std::map<Party, Amount> most_held = MostHeldOn(world, nodes, resource);
  std::map<Amount, std::vector<Party>, std::greater<>> by_amount;
  for (const auto& [party, amount] : most_held) by_amount[amount].push_back(party);
  std::vector<std::string> parts;
  for (const auto& [amount, parties] : by_amount) {
    if (parts.size() == kMostNamed) {
      parts.emplace_back("others hold the rest");
      break;
    }
    const std::string held = AmountText(world.program->topology, resource, amount);
    parts.push_back(NamesOf(world, parties, kMostNamed) +
                    (parties.size() == 1 ? " holds " + held : " hold " + held + " each"));
  }
  return parts.empty() ? "" : ": " + absl::StrJoin(parts, "; ");
}

Obstacle ObstacleOn(const World& world, const NodeRequest& request, const std::vector<NodeId>& alike) {
  const NodeId node = alike.front();
  const Topology& topology = world.program->topology;
  if (const LabelConstraint* label = FailedLabel(topology, request, node)) {
    const std::string* value = topology.Label(node, label->key);
    return {.resource = label->Text(),
            .text = absl::StrCat(alike.size() == 1 ? "has " : "have ",
                                 value == nullptr ? "no label " + label->key
                                                  : label->key + "=" + *value + ", not " + label->Text())};
  }
  const bool is_large_enough = world.cluster.IsFeasible(node, request.demand, kAnyNode);
  const auto room = [&](const Need& need) {
    const Amount has =
        is_large_enough ? world.cluster.Free(node, need.resource) : world.cluster.Total(node, need.resource);
    return ToDouble(has) / ToDouble(need.amount);
  };
  if (request.demand.empty()) return {};
  const Need& tightest = *std::min_element(request.demand.begin(), request.demand.end(),
                                           [&](const Need& a, const Need& b) { return room(a) < room(b); });
  const Amount total = world.cluster.Total(node, tightest.resource);
  const Amount free = world.cluster.Free(node, tightest.resource);
  Obstacle obstacle{
      .resource = topology.resources.name(tightest.resource),
      .total = ToDouble(total),
      .free = ToDouble(free),
      .shortfall = ToDouble(std::max<Amount>(0, tightest.amount - (is_large_enough ? free : total)))};
  const auto text = [&](ResourceId resource, Amount amount) {
    return AmountText(topology, resource, amount);
  };
  if (is_large_enough && request.on_empty_nodes) {
    obstacle.text = absl::StrCat(obstacle.resource, " ", text(tightest.resource, total), ": room for ",
                                 std::min(request.most_each, total / tightest.amount), " of ",
                                 topology.Describe(request.demand));
    return obstacle;
  }
  if (is_large_enough) {
    obstacle.text =
        absl::StrCat(obstacle.resource, " ", text(tightest.resource, free), " of ",
                     text(tightest.resource, total), " free", HoldersText(world, alike, tightest.resource));
    return obstacle;
  }
  std::vector<std::string> parts;
  for (const Need& need : request.demand) {
    const Amount has = world.cluster.Total(node, need.resource);
    const std::string& name = topology.resources.name(need.resource);
    if (has < need.amount)
      parts.push_back(has == 0 ? "no " + name
                               : absl::StrCat(name, " ", text(need.resource, has), ": ",
                                              text(need.resource, need.amount - has), " short"));
  }
  obstacle.text = absl::StrJoin(parts, "; ");
  return obstacle;
}

// Nodes that differ only in what the request does not ask for share a row.
std::vector<std::vector<NodeId>> GatherByObstacle(const World& world, const NodeRequest& request,
                                                  const std::vector<NodeId>& nodes) {
  const Topology& topology = world.program->topology;
  return GatherBy(nodes, [&](NodeId node) {
    Digest key;
    if (const LabelConstraint* label = FailedLabel(topology, request, node)) {
      const std::string* value = topology.Label(node, label->key);
      return key.AddText(label->key).AddText(value == nullptr ? "" : *value);
    }
    const bool shows_free =
        !request.on_empty_nodes && world.cluster.IsFeasible(node, request.demand, kAnyNode);
    for (const Need& need : request.demand) {
      const Amount total = world.cluster.Total(node, need.resource);
      key.Add(shows_free || request.on_empty_nodes ? total : std::min(total, need.amount))
          .Add(shows_free ? world.cluster.Free(node, need.resource) : 0);
    }
    return key;
  });
}

// One node for each group that the autoscaler has yet to start, and that would not do anyway.
std::vector<NodeId> UnfitNodesToCome(const World& world, const NodeRequest& request) {
  const Program& program = *world.program;
  std::map<const NodeSpec*, NodeId> unstarted;
  for (NodeId node{0}; node < world.cluster.node_count() && request.only_node == kNone; ++node) {
    if (std::ranges::count(program.pool_specs, program.node_specs[node]) == 0) continue;
    NodeId& first = unstarted.try_emplace(program.node_specs[node], node).first->second;
    if (world.cluster.state(node) != NodeState::kNotJoined || request.IsFeasibleOn(world.cluster, node))
      first = kNone;
  }
  std::vector<NodeId> nodes;
  for (const NodeSpec* spec : program.pool_specs) {
    if (unstarted.contains(spec) && unstarted.at(spec) != kNone) nodes.push_back(unstarted.at(spec));
  }
  return nodes;
}

// The names that exist and that the user may have meant by one that no node has.
std::vector<std::string> SimilarResources(const World& world, const std::string& unknown) {
  constexpr size_t kMostNames = 6;
  const Topology& topology = world.program->topology;
  std::vector<std::string> names;
  if (unknown.starts_with("node:")) {
    for (NodeId node{0}; node < topology.node_count() && names.size() < kMostNames; ++node) {
      const NodeInfo& info = topology.nodes[node];
      if (world.cluster.IsUsable(node))
        names.insert(unknown == "node:" + info.name ? names.begin() : names.end(),
                     AddressResource(info.name, info.ip));
    }
    names.emplace_back(kHeadResource);
    return names;
  }
  for (ResourceId resource{0}; resource < topology.resources.size(); ++resource) {
    if (std::any_of(topology.types.begin(), topology.types.end(),
                    [&](const NodeType& type) { return type.Total(resource) > 0; })) {
      names.push_back(topology.resources.name(resource));
    }
  }
  std::vector<std::string> similar = Similar(unknown, names);
  // CPU, GPU and TPU are one letter apart, and not each other's misspellings.
  std::erase_if(similar, [&](const std::string& name) {
    return name.size() <= 3 && !absl::EqualsIgnoreCase(name, unknown);
  });
  return similar;
}

void NoteUnknownResource(const World& world, const NodeRequest& request, Diagnosis& diagnosis) {
  const Topology& topology = world.program->topology;
  for (const Need& need : request.demand) {
    if (std::any_of(topology.types.begin(), topology.types.end(),
                    [&](const NodeType& type) { return type.Total(need.resource) > 0; }))
      continue;
    diagnosis.resource = topology.resources.name(need.resource);
    diagnosis.similar = SimilarResources(world, diagnosis.resource);
    const std::string similar =
        diagnosis.similar.empty() ? ""
                                  : "; there " + std::string(diagnosis.similar.size() == 1 ? "is " : "are ") +
                                        ListOf(diagnosis.similar, 8);
    diagnosis.notes.emplace_back("unknown", "no node has " + diagnosis.resource + similar);
    return;
  }
}

}  // namespace

bool NodeRequest::IsFeasibleOn(const Cluster& cluster, NodeId node) const {
  return std::all_of(filters.begin(), filters.end(),
                     [&](FilterId filter) { return cluster.IsFeasible(node, demand, filter); });
}

void ListObstacles(const World& world, const NodeRequest& request, Diagnosis& diagnosis) {
  std::vector<NodeId> usable;
  for (NodeId node{0}; node < world.cluster.node_count(); ++node) {
    if (world.cluster.IsUsable(node) && (request.only_node == kNone || node == request.only_node))
      usable.push_back(node);
  }
  std::vector<std::vector<NodeId>> kinds = GatherByObstacle(world, request, usable);
  for (const NodeId node : UnfitNodesToCome(world, request)) kinds.push_back({node});
  std::stable_sort(kinds.begin(), kinds.end(), [&](const auto& a, const auto& b) {
    return Distance(world, request, a[0]) < Distance(world, request, b[0]);
  });
  for (std::vector<NodeId>& alike : kinds) {
    if (diagnosis.obstacles.size() == kMostObstacles) {
      diagnosis.unlisted_nodes += std::ssize(alike);
      continue;
    }
    Obstacle& obstacle = diagnosis.obstacles.emplace_back(ObstacleOn(world, request, alike));
    obstacle.name = world.cluster.IsUsable(alike.front())
                        ? NameNodes(*world.program, alike)
                        : "a new node of group " + world.program->node_specs[alike.front()]->name;
    obstacle.nodes = std::move(alike);
  }
  if (diagnosis.resource.empty()) diagnosis.resource = diagnosis.obstacles.front().resource;
}

void ListWhatIsFree(const World& world, ResourceId resource, NodeId only_node, Diagnosis& diagnosis) {
  const auto text = [&](Amount amount) { return AmountText(world.program->topology, resource, amount); };
  std::vector<NodeId> nodes;
  for (NodeId node{0}; node < world.cluster.node_count(); ++node) {
    if (only_node == kNone ? world.cluster.IsUp(node) && world.cluster.Total(node, resource) > 0
                           : node == only_node)
      nodes.push_back(node);
  }
  diagnosis.resource = world.program->topology.resources.name(resource);
  for (std::vector<NodeId>& alike : GatherBy(nodes, [&](NodeId node) {
         return DigestOf(world.cluster.Total(node, resource), world.cluster.Free(node, resource));
       })) {
    if (diagnosis.obstacles.size() == kMostObstacles) {
      diagnosis.unlisted_nodes += std::ssize(alike);
      continue;
    }
    const Amount total = world.cluster.Total(alike.front(), resource);
    const Amount free = world.cluster.Free(alike.front(), resource);
    diagnosis.obstacles.push_back(
        {.nodes = alike,
         .name = NameNodes(*world.program, alike),
         .resource = diagnosis.resource,
         .total = ToDouble(total),
         .free = ToDouble(free),
         .text = total == 0 ? "no " + diagnosis.resource
                            : absl::StrCat(diagnosis.resource, " ", text(free), " of ", text(total), " free",
                                           HoldersText(world, alike, resource))});
  }
  for (const auto& [holder, amount] : MostHeldOn(world, nodes, resource))
    diagnosis.culprits.push_back(holder);
}

void ListGoneNodes(const World& world, const std::vector<NodeId>& gone, Diagnosis& diagnosis) {
  for (std::vector<NodeId>& alike : GatherAlike(world, gone)) {
    if (diagnosis.obstacles.size() == kMostObstacles / 2) break;
    const std::string state = NameOf(world.cluster.state(alike.front()));
    diagnosis.obstacles.push_back(
        {.nodes = alike, .name = NameNodes(*world.program, alike), .text = "would do, but is " + state});
  }
}

bool ExplainNoFeasibleNode(const World& world, const NodeRequest& request, Diagnosis& diagnosis) {
  std::vector<NodeId> gone;
  for (NodeId node{0}; node < world.cluster.node_count(); ++node) {
    if (!request.IsFeasibleOn(world.cluster, node) || world.cluster.state(node) == NodeState::kNotJoined)
      continue;
    if (request.only_node != kNone && node != request.only_node) continue;
    if (world.cluster.IsUsable(node)) return false;
    gone.push_back(node);
  }
  diagnosis.code = gone.empty() ? Code::kNeverFits : Code::kTargetGone;
  ListGoneNodes(world, gone, diagnosis);
  NoteUnknownResource(world, request, diagnosis);
  ListObstacles(world, request, diagnosis);
  return true;
}

Obstacle DeviceObstacle(const World& world, NodeId node, const Need& need, std::span<const Amount> free) {
  const Topology& topology = world.program->topology;
  Obstacle obstacle{.nodes = {node},
                    .name = topology.nodes[node].name,
                    .resource = topology.resources.name(need.resource),
                    .total = static_cast<double>(free.size())};
  std::vector<std::string> parts;
  Amount sum = 0;
  for (const Amount left : free) {
    obstacle.free_by_device.push_back(ToDouble(left));
    parts.push_back(Decimal(ToDouble(left)));
    sum += left;
  }
  obstacle.free = ToDouble(sum);
  obstacle.text = absl::StrCat(obstacle.resource, " ", Decimal(obstacle.free), " is left, but as [",
                               absl::StrJoin(parts, ", "), "] on its devices, which cannot give ",
                               Decimal(ToDouble(need.amount)));
  return obstacle;
}

std::string SelectorText(const Topology& topology, FilterId filter) {
  std::string text;
  for (const LabelConstraint& constraint : topology.filters[filter].selector)
    text += (text.empty() ? " with " : ", ") + constraint.Text();
  return text;
}

std::string BundlesNoun(const std::vector<int>& bundles) {
  return (bundles.size() == 1 ? "bundle " : "bundles ") + RangesOf(bundles);
}

std::string AmountText(const Topology& topology, ResourceId resource, Amount amount) {
  return FormatQuantity(topology.resources.name(resource), ToDouble(amount));
}

std::string DemandText(const Topology& topology, const Demand& demand) {
  std::vector<std::string> parts;
  for (const Need& need : demand) {
    parts.insert(
        need.resource == kGpu ? parts.begin() : parts.end(),
        topology.resources.name(need.resource) + " " + AmountText(topology, need.resource, need.amount));
  }
  return parts.empty() ? "nothing" : ListOf(parts);
}

}  // namespace pgsim::sim
