// The nodes that a proof may count on, and those that it must reckon with.
#pragma once

#include <set>
#include <vector>

#include "sim/scenario/program.h"

namespace pgsim::sim {

// The lists give a number of nodes for each type.
struct Fleet {
  explicit Fleet(const Program& program);

  // Up at the end of any run in which a request that they could serve still waits.
  std::vector<int64_t> sure;
  std::vector<int64_t> most;         // That are ever up together.
  std::vector<int64_t> most_at_end;  // Without those that every run loses.
  std::set<NodeId> may_be_lost;
  bool grows = false;
  // False if the autoscaler may see room where the GCS finds none, or the reverse. Then `sure` means nothing.
  bool is_dependable = true;

  bool IsFixed() const { return !grows && may_be_lost.empty(); }
};

// Whether the node is up throughout every run.
bool NeverLeaves(const Program& program, const Fleet& fleet, NodeId node);

// Whether all the timers that a run can set, one after another, end before the horizon.
bool EndsBeforeHorizon(const Program& program, const Fleet& fleet);

}  // namespace pgsim::sim
