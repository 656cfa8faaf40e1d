// Which node a piece of work is sent to. Nodes decide from a view with one number for each resource, so the
// node that they pick may turn out to have no room.
#pragma once

#include <optional>
#include <vector>

#include "sim/ray/core/context.h"

namespace pgsim::sim {

// An actor that asks for nothing goes anywhere, whatever its strategy prefers.
bool Scatters(const WorkDeclaration& declared);

// Empty if the node is not feasible for the work under this selector.
std::optional<Candidate> ViewOf(const Core& core, WorkId work, NodeId node, FilterId filter);
// Under any of its selectors.
bool LooksAvailable(const Core& core, WorkId work, NodeId node);

// Whether routing keeps an index of the group's nodes, which must then hear of changes to their stock.
bool HasRankedNodes(const Core& core, const Group& group);

// What routing would find now, without making its choices.
enum class Prospect : uint8_t { kNoNode, kOnlyBusy, kAvailable };
Prospect ProspectOf(const Core& core, WorkId work);

// Whether Ray gives up on the work instead of letting it wait.
bool IsUnschedulable(const WorkDeclaration& declared, Prospect prospect);

// kNone if no node is feasible. Work that `was_parked` has waited for its group, and so finds it fresh.
NodeId ChooseNode(const Context& context, WorkId work, bool was_parked = false);

}  // namespace pgsim::sim
