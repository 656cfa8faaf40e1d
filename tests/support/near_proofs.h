// Small scenarios that meet the conditions of a proof, or just miss one.
#pragma once

#include <cstdint>
#include <string>

namespace pgsim::sim {

enum class ProofTopic : uint8_t {
  kRoom,        // Tasks, actors and groups that compete for nodes and devices.
  kBundles,     // Work that competes inside a group.
  kLifetimes,   // Jobs and parents that wait, kill, remove and end.
  kNodes,       // Nodes that the autoscaler adds, or that are lost.
  kInvariants,  // Frameworks and expectations.
};

std::string ScenarioNearProof(ProofTopic topic, uint64_t seed);

}  // namespace pgsim::sim
