#pragma once

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

// Whether this is an entry of `ray.nodes()` or of `ray list nodes`.
bool IsNodeRow(const Value& value);

// Makes a group of each live node in the list.
absl::Status ReadNodeDump(const Input& rows, Import& import);

// A node's totals or a bundle's needs. Memory may be rounded text, such as "64.000 GiB".
Quantities ReadDumpedAmounts(const MaybeInput& resources);

// For a list whose length is that at which `ray list` stops.
void RefuseIfCutShort(const Input& rows, Import& import);

}  // namespace pgsim::sim
