// Which node a piece of work is sent to. Nodes decide from a view with one number for each resource, so the
// node that they pick may turn out to have no room.
#pragma once

#include <optional>
#include <vector>

#include "sim/ray/core/context.h"

namespace pgsim::sim {

// An actor that asks for nothing goes anywhere, whatever its strategy prefers.
bool Scatters(const WorkPlan& plan);

// Where the driver or parent that submitted the work runs.
NodeId CallerNode(const World& world, WorkId work);

// kNone if it has no affinity, or the node is unknown.
NodeId AffinityTarget(const World& world, WorkId work);

// Empty if the node is not feasible for the work under this selector.
std::optional<Candidate> ViewOf(const World& world, WorkId work, NodeId node, FilterId filter);
// Under any of its selectors.
bool LooksAvailable(const World& world, WorkId work, NodeId node);

// Whether routing keeps an index of the group's nodes, which must then hear of changes to their stock.
bool HasRankedNodes(const World& world, const Group& group);

// What routing would find now, without making its choices.
enum class Prospect : uint8_t { kNoNode, kOnlyBusy, kAvailable };
Prospect ProspectOf(const World& world, WorkId work);

// Whether Ray gives up on the work instead of letting it wait.
bool IsUnschedulable(const WorkPlan& plan, Prospect prospect);

// kNone if no node is feasible.
NodeId ChooseNode(const Context& context, WorkId work);

}  // namespace pgsim::sim
