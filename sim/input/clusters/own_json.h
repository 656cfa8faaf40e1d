#pragma once

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

// Whether this is what `pgsim import --format json` prints.
bool IsOwnImport(const Value& document);

absl::Status ReadOwnImport(const Input& document, Import& import);

}  // namespace pgsim::sim
