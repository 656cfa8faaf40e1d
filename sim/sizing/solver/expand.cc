// From counts back to nodes and devices.
#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "sim/sizing/solver/device_packing.h"
#include "sim/sizing/solver/model.h"

namespace pgsim::fit {
namespace {

// By size of piece, largest first: the bundle that wants each piece.
using PieceOwners = std::map<int64_t, std::vector<int>, std::greater<>>;

// The node's devices as (free amount, id), most free first.
std::vector<std::pair<int64_t, int>> DevicesByRoom(const Node& node, int resource) {
  std::vector<std::pair<int64_t, int>> devices;
  for (const ResourceAmount& amount : node.free) {
    if (amount.resource != resource) continue;
    for (int id = 0; id < amount.value / kUnit; ++id) devices.emplace_back(kUnit, id);
  }
  for (const Devices& listed : node.devices) {
    if (listed.resource != resource) continue;
    for (int id = 0; id < std::ssize(listed.free); ++id) devices.emplace_back(listed.free[id], id);
  }
  std::sort(devices.begin(), devices.end(), [](const auto& a, const auto& b) {
    return std::pair(b.first, a.second) < std::pair(a.first, b.second);
  });
  return devices;
}

bool AssignPieces(const Node& node, int resource, const PieceOwners& owners,
                  std::vector<Assignment>& placement) {
  const std::vector<std::pair<int64_t, int>> devices = DevicesByRoom(node, resource);
  std::vector<int64_t> free(devices.size());
  for (size_t i = 0; i < devices.size(); ++i) free[i] = devices[i].first;
  std::vector<Pieces> pieces;
  for (const auto& [size, bundles] : owners) pieces.push_back({resource, size, std::ssize(bundles)});

  // The search has already packed these pieces, or more, within its budget.
  Effort unlimited({.steps = std::numeric_limits<int64_t>::max()});
  const std::optional<DeviceTable> table = PackDevices(pieces, free, unlimited);
  if (!table) return false;
  for (size_t i = 0; i < pieces.size(); ++i) {
    auto owner = owners.at(pieces[i].size).begin();
    for (size_t device = 0; device < devices.size(); ++device) {
      for (int64_t n = (*table)[device * pieces.size() + i]; n > 0; --n) {
        placement[*owner++].devices.push_back({resource, devices[device].second, pieces[i].size});
      }
    }
  }
  return true;
}

bool AssignNode(const Problem& problem, int node, const std::vector<int>& bundles,
                std::vector<Assignment>& placement) {
  std::map<int, PieceOwners> wanted;
  for (const int bundle : bundles) {
    placement[bundle].node = node;
    for (const auto& [resource, value] : problem.bundles[bundle].amounts) {
      if (problem.resources[resource] != ResourceKind::kPerDevice) continue;
      for (int64_t left = value; left > 0; left -= kUnit)
        wanted[resource][std::min(left, kUnit)].push_back(bundle);
    }
  }
  return std::all_of(wanted.begin(), wanted.end(), [&](const auto& entry) {
    return AssignPieces(problem.nodes[node], entry.first, entry.second, placement);
  });
}

}  // namespace

absl::StatusOr<std::vector<Assignment>> Expand(const Problem& problem, const Model& model,
                                               const Packing& packing) {
  std::vector<Assignment> placement(problem.bundles.size());
  std::vector<size_t> next_copy(model.items.size());
  std::vector<size_t> next_node(model.types.size());
  std::vector<int> bundles;
  for (const Load& load : packing.loads) {
    for (int64_t i = 0; i < load.nodes && !load.pattern.empty(); ++i) {
      bundles.clear();
      for (const auto& [item, count] : load.pattern) {
        for (int64_t n = 0; n < count; ++n) {
          const std::vector<int>& copy = model.items[item].copies[next_copy[item]++];
          bundles.insert(bundles.end(), copy.begin(), copy.end());
        }
      }
      const int node = model.types[load.type].nodes[next_node[load.type]++];
      if (!AssignNode(problem, node, bundles, placement))
        return absl::InternalError("a packing overfills a node's devices");
    }
  }
  return placement;
}

}  // namespace pgsim::fit
