// What an expectation can say.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/base/place.h"

namespace pgsim::sim {

// A name as written, such as `pg[0:4]`.
struct Ref {
  std::string text;
  Place place;
};

enum class ClaimKind : uint8_t {
  kState,
  kNode,
  kNodes,
  kGpuIds,
  kNodeResources,
  kNodeFree,
  kMaxNodes,
  kSameNodeBlocks,
  kStartedAt,
  kWaited,
  kSameNode,
  kDistinctNodes,
  kSameLabel,
  kDistinctLabels,
  kSameGpu,
  kDistinctGpus,
};

// The field that makes each kind of claim.
inline constexpr const char* kClaimFields[] = {"state",          "node",
                                               "nodes",          "gpu_ids",
                                               "node_resources", "node_free",
                                               "max_nodes",      "same_node_blocks",
                                               "started_at",     "waited",
                                               "same_node",      "distinct_nodes",
                                               "same_label",     "distinct_labels",
                                               "same_gpu",       "distinct_gpus"};

// A relation lists its own subjects; the other claims are about `of`.
constexpr bool IsRelation(ClaimKind kind) { return kind >= ClaimKind::kSameNode; }

constexpr bool IsAboutTime(ClaimKind kind) {
  return kind == ClaimKind::kStartedAt || kind == ClaimKind::kWaited;
}

constexpr bool IsAboutDevices(ClaimKind kind) {
  return kind == ClaimKind::kGpuIds || kind == ClaimKind::kSameGpu || kind == ClaimKind::kDistinctGpus;
}

constexpr bool IsAboutPlace(ClaimKind kind) { return kind != ClaimKind::kState && !IsAboutTime(kind); }

enum class Comparison : uint8_t { kEqual, kNotEqual, kLess, kAtMost, kGreater, kAtLeast };

inline constexpr const char* kComparisonSigns[] = {"==", "!=", "<", "<=", ">", ">="};

struct Bound {
  std::string resource;  // Empty for a time.
  Comparison comparison = Comparison::kEqual;
  double value = 0;
};

struct ClaimSpec {
  ClaimKind kind = ClaimKind::kState;
  Place place;
  std::vector<Ref> subjects;
  bool about_nodes = false;  // The subjects are names of nodes.

  std::string word;                       // A state or a label key.
  std::vector<std::optional<Ref>> nodes;  // Empty entries stand for "no node".
  std::vector<int> gpu_ids;
  std::vector<Bound> bounds;
  int number = 0;  // Of nodes, or the size of a block.
};

}  // namespace pgsim::sim
