#pragma once

#include "sim/base/value.h"

namespace pgsim::sim {

// Replaces `${.key}`, `${..key}` and `${a.b}` by what the document has there, as OmegaConf does. A reference
// to nothing, and a plain `${NAME}`, stay variables.
void ResolveSelfReferences(Value& document);

}  // namespace pgsim::sim
