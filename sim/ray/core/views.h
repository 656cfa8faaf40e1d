// What a scheduler believes of nodes that have yet to report their latest changes.
#pragma once

#include <vector>

#include "sim/ray/core/context.h"

namespace pgsim::sim {

// How a view differs from the truth: each share looks free, or if it is negative, taken.
struct Misreading {
  NodeId node;
  Share share;
  Party cause;
};
using OldView = std::vector<Misreading>;

// The work is about to take room, or the group has given up its own.
void NoteUnheard(Core& core, ThreadId thread, const Party& party);
void NoteFreshGroup(Core& core, GroupId group);
void HearEverything(Core& core);

// The GCS's, as it tries a new group of the thread. What it has heard stays heard.
OldView ChooseViewOfGcs(const Context& context, ThreadId thread, GroupId group);
// That of the raylet that decides for work outside groups. One node is enough, since only one is picked.
OldView ChooseViewOfRaylet(const Context& context, WorkId work);

// Returns what `decide` makes of the cluster as the view has it.
template <typename Decide>
auto Through(const OldView& view, Cluster& cluster, const Decide& decide) {
  for (const Misreading& wrong : view) cluster.Give(wrong.node, wrong.share);
  auto decision = decide();
  for (const Misreading& wrong : view) cluster.Take(wrong.node, wrong.share);
  return decision;
}

}  // namespace pgsim::sim
