// What decides where a group's bundles go: Ray's own method, or a packing policy in its place.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/ray/cluster/bundles.h"
#include "sim/ray/cluster/chooser.h"
#include "sim/ray/cluster/cluster.h"
#include "sim/ray/placement/bundle_policy.h"

namespace pgsim::sim {

struct MixEntry {
  BundleShape shape;
  int64_t count = 0;
};

// How often each shape occurs in a workload, but not when. A shape may be listed more than once.
using Mix = std::vector<MixEntry>;

// A set of classes, one a bit: all fractions of a GPU form one, and each whole number of GPUs another.
using GpuClasses = uint64_t;

// Empty for a demand without GPUs.
GpuClasses GpuClassOf(const Demand& demand);

class ScoreCache;

struct Situation {
  const Cluster& cluster;
  // For each node, the classes of the bundles on it. May be empty unless the policy reads them.
  std::span<const GpuClasses> gpu_classes = {};
  // Optional. It speeds up groups of one bundle, and never changes a result.
  ScoreCache* cache = nullptr;
  bool keeps_scores = false;  // In place of that, among the cluster's own indexes.
};

struct Placement {
  Attempt attempt;
  // After a success, what each newly placed bundle takes from its node, devices included; it is all free.
  // Empty if the policy leaves devices to the nodes, which may then refuse.
  std::vector<Shares> shares;
};

// Never changes, so threads and branches of a search can share one. A result depends only on the arguments,
// and what is arbitrary in it is asked of the chooser.
class Policy {
 public:
  virtual ~Policy() = default;

  // All or nothing, within the group's strategy and selectors.
  virtual Placement Place(const Situation& situation, AttemptRequest request, Chooser& chooser) const = 0;

  virtual bool reads_gpu_classes() const { return false; }
  // Whether each tie is drawn afresh. Otherwise one ranking of the nodes may break them all.
  virtual bool draws_lots() const { return false; }
};

}  // namespace pgsim::sim
