// What a caller may say about a group, a task, an actor or a job, under Ray's names. Nothing here is checked
// yet.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/ray/cluster/labels.h"
#include "sim/ray/cluster/resources.h"

namespace pgsim::sim {

inline constexpr int32_t kAnyBundle = -1;
inline constexpr int32_t kUnlimited = -1;

// Why Ray raises at a call.
struct Rejection {
  std::string rule;  // A stable code.
  std::string cause;
};

struct BundleSpec {
  Quantities resources;
  int count = 1;
};

struct GroupOptions {
  std::string name;  // For messages.
  std::vector<BundleSpec> bundles;
  std::string strategy = "PACK";
  std::optional<std::vector<Labels>> selectors;
  std::optional<std::string> lifetime;
  std::string ray_name;
  // A fault in the call that the fields above cannot express.
  std::optional<Rejection> rejection;
  std::optional<Labels> topology_strategy;
  bool states_strategy = false;  // `strategy` is not just the default.

  // The label whose value all bundles must share; empty if there is none.
  std::string DomainLabel() const {
    for (const auto& [label, how] : topology_strategy.value_or(Labels())) {
      if (label != kNodeIdLabel) return label;
    }
    return "";
  }
  // `PACK`, or `PACK in one rack`.
  std::string StrategyText() const {
    return NodeStrategy() + (DomainLabel().empty() ? "" : " in one " + DomainLabel());
  }
  // How bundles are spread over nodes.
  const std::string& NodeStrategy() const {
    return topology_strategy && topology_strategy->contains(kNodeIdLabel)
               ? topology_strategy->at(kNodeIdLabel)
               : strategy;
  }
};

enum class WorkKind : uint8_t { kTask, kActor, kJob };

constexpr const char* NameOf(WorkKind kind) {
  constexpr const char* kNames[] = {"task", "actor", "job"};
  return kNames[static_cast<int>(kind)];
}

enum class WorkPolicy : uint8_t { kDefault, kSpread, kAffinity, kLabels };

struct Affinity {
  bool soft = false;
  bool spill_on_unavailable = false;
  bool fail_on_unavailable = false;
};

// Ray's `scheduling_strategy`, other than a placement group.
struct SchedulingSpec {
  WorkPolicy policy = WorkPolicy::kDefault;
  Affinity affinity;
  Labels hard;
  Labels soft;
};

struct WorkOptions {
  WorkKind kind = WorkKind::kTask;
  std::string name;  // For messages.
  std::optional<int> count;

  std::optional<double> num_cpus;
  std::optional<double> num_gpus;
  std::optional<double> memory;
  Quantities resources;
  std::optional<std::string> accelerator_type;

  bool no_group = false;  // Ray's `placement_group=None`, which escapes capture.
  int bundle_index = kAnyBundle;
  bool each_bundle = false;  // One copy for each bundle, in place of `count`.
  std::optional<bool> capture;
  std::optional<SchedulingSpec> scheduling;
  Labels selector;
  std::vector<Labels> fallbacks;

  std::optional<int> retries;  // `max_retries` or `max_restarts`.
  std::optional<std::string> lifetime;
  std::string function;
  std::optional<Rejection> rejection;
};

}  // namespace pgsim::sim
