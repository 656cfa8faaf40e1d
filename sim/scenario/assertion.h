// What an expectation can say.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/source_location.h"

namespace pgsim::sim {

// A name as written, such as `pg[0:4]`.
struct Ref {
  std::string text;
  SourceLocation location;
};

enum class AssertionKind : uint8_t {
  kState,
  kNode,
  kNodes,
  kGpuIds,
  kNodeResources,
  kNodeFree,
  kMaxNodes,
  kSameNodeBlocks,
  kSameLabelBlocks,
  kStartedAt,
  kWaited,
  kEnvironment,
  kExitCode,
  kSameNode,
  kDistinctNodes,
  kSameLabel,
  kDistinctLabels,
  kSameGpu,
  kDistinctGpus,
  kDistinctDevices,
  kLocalRanks,
};

// A relation lists its own subjects; the other assertions are about `of`.
constexpr bool IsRelation(AssertionKind kind) { return kind >= AssertionKind::kSameNode; }

constexpr bool IsAboutBlocks(AssertionKind kind) {
  return kind == AssertionKind::kSameNodeBlocks || kind == AssertionKind::kSameLabelBlocks;
}

constexpr bool IsAboutLabels(AssertionKind kind) {
  return kind == AssertionKind::kSameLabel || kind == AssertionKind::kDistinctLabels ||
         kind == AssertionKind::kSameLabelBlocks;
}

constexpr bool IsAboutTime(AssertionKind kind) {
  return kind == AssertionKind::kStartedAt || kind == AssertionKind::kWaited;
}

constexpr bool ForbidsSharing(AssertionKind kind) {
  return kind == AssertionKind::kDistinctGpus || kind == AssertionKind::kDistinctDevices;
}

// These depend on which ids the devices have, and not only on who shares them.
constexpr bool IsAboutDeviceIds(AssertionKind kind) {
  return kind == AssertionKind::kGpuIds || kind == AssertionKind::kEnvironment ||
         kind == AssertionKind::kLocalRanks;
}

constexpr bool IsAboutDevices(AssertionKind kind) {
  return IsAboutDeviceIds(kind) || ForbidsSharing(kind) || kind == AssertionKind::kSameGpu;
}

constexpr bool IsAboutPlace(AssertionKind kind) {
  return kind != AssertionKind::kState && kind != AssertionKind::kExitCode && !IsAboutTime(kind);
}

enum class Comparison : uint8_t { kEqual, kNotEqual, kLess, kAtMost, kGreater, kAtLeast };

inline constexpr const char* kComparisonSigns[] = {"==", "!=", "<", "<=", ">", ">="};

struct Bound {
  std::string resource;  // Empty for a time.
  Comparison comparison = Comparison::kEqual;
  double value = 0;
};

struct AssertionSpec {
  AssertionKind kind = AssertionKind::kState;
  SourceLocation location;
  std::vector<Ref> subjects;
  bool about_nodes = false;  // The subjects are names of nodes.

  std::string word;                       // A state or a label key.
  std::vector<std::optional<Ref>> nodes;  // Empty entries stand for "no node".
  std::vector<int> gpu_ids;
  std::vector<Bound> bounds;
  std::map<std::string, std::optional<std::string>> variables;  // Without a value: unset.
  int number = 0;  // Of nodes, the size of a block, or an exit code.

  // A framework's blocks may span as many nodes as the cluster forces them to.
  bool allows_forced_splits = false;
  // Among copies of a job, one may reach a state later than it would alone.
  bool is_patient = false;
};

}  // namespace pgsim::sim
