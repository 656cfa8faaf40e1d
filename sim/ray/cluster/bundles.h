#pragma once

#include <string>
#include <vector>

#include "sim/ray/cluster/resources.h"
#include "sim/ray/cluster/topology.h"

namespace pgsim::sim {

enum class Strategy : uint8_t { kPack, kSpread, kStrictPack, kStrictSpread };

inline constexpr Strategy kStrategies[] = {Strategy::kPack, Strategy::kSpread, Strategy::kStrictPack,
                                           Strategy::kStrictSpread};

constexpr const char* NameOf(Strategy strategy) {
  constexpr const char* kNames[] = {"PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"};
  return kNames[static_cast<int>(strategy)];
}

inline std::vector<std::string> StrategyNames() {
  std::vector<std::string> names;
  for (const Strategy strategy : kStrategies) names.emplace_back(NameOf(strategy));
  return names;
}

struct BundleShape {
  Demand demand;
  FilterId filter = kAnyNode;

  friend bool operator==(const BundleShape&, const BundleShape&) = default;
};

// What a placement group asks for.
struct GroupRequest {
  Strategy strategy = Strategy::kPack;
  std::vector<BundleShape> shapes;  // All different.
  std::vector<int32_t> shape_of;    // For each bundle.
  NodeId soft_target = kNone;
  std::string domain_label;  // If set, all bundles go to nodes that have one value of it.

  int32_t size() const { return static_cast<int32_t>(shape_of.size()); }
  const BundleShape& bundle(int32_t index) const { return shapes[shape_of[index]]; }
};

}  // namespace pgsim::sim
