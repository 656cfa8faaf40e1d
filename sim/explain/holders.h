// Who holds what something waits for, and whether they in turn wait for it.
#pragma once

#include <map>
#include <vector>

#include "sim/explain/diagnosis.h"

namespace pgsim::sim {

// `pg and w[0-3]`.
std::string NamesOf(const World& world, std::vector<Party> parties, size_t most = 6);

// The groups, and the work outside groups, that hold the resource, each with the most that it has on one
// node.
std::map<Party, Amount> MostHeldOn(const World& world, const std::vector<NodeId>& nodes, ResourceId resource);

// Those that hold a resource that the waiting party asks for, where it could go; node by node.
std::vector<Party> HoldersAgainst(const World& world, const Party& waiting);

// Makes the diagnosis kDeadlock or kHeldByOthers, with the cycle or the holders.
void BlameHolders(const World& world, Diagnosis& diagnosis);

// What a wait is for just now.
Party PartyOf(const World& world, const WaitTarget& target);

// A chain of waits that leads from the party back to it, in words; empty if there is none.
std::vector<std::string> FindCycle(const World& world, const Party& start, std::vector<Party>& members);

}  // namespace pgsim::sim
