// Which release of Ray a cluster file runs.
#pragma once

#include <string>

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

// The tag of one of Ray's own images says what really runs, so it outranks `rayVersion`.
void ReadRelease(const MaybeInput& ray_version, const std::string& head_image, Import& import);

}  // namespace pgsim::sim
