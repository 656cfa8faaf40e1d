// Where a run is cut into the frames that the page's slider shows.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/check/judge/replay.h"

namespace pgsim::sim {

struct FrameEnds {
  // Ascending: how many events of the run lie before each cut. The end of the run is not among them.
  std::vector<int64_t> after;
  bool skips_steps = false;
};

// A frame ends at each rest, and wherever the run turns from one kind of activity to another, so that what a
// job makes and frees within one step is seen. If that gives more than `most` frames, only rests count, and
// then only some of them. The first broken expectation always ends a frame.
FrameEnds FindFrameEnds(const Program& program, const Route& route, int64_t most);

}  // namespace pgsim::sim
