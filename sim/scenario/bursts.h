// Which steps of a script are calls made back to back.
#pragma once

#include "sim/scenario/program.h"

namespace pgsim::sim {

// Sets `joins_burst` and `goes_on`, once names are linked.
void MarkBursts(Program& program);

}  // namespace pgsim::sim
