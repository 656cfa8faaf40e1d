// Writing results. Each function says on standard error what went wrong, and then returns false.
#pragma once

#include <string>

#include "pgsim/pgsim.h"

namespace pgsim::cli {

bool WriteToStandardOutput(const std::string& text);

// `file.name` is a path. A reader sees the old file or the whole new one, never a part.
bool WriteAtomically(const OutputFile& file);

}  // namespace pgsim::cli
