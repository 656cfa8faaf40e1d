// Writing results. Each function that writes says on standard error what went wrong, and then returns false.
#pragma once

#include <string>
#include <vector>

#include "pgsim/pgsim.h"

namespace pgsim::cli {

// If standard output is a file and cannot take all of `text`, it gets none of it.
bool WriteToStandardOutput(const std::string& text);

// `file.name` is a path. A reader sees the old file or the whole new one, never a part, and neither a failure
// nor a signal leaves a draft behind. A symbolic link is followed. A device or a pipe is simply written to.
bool WriteAtomically(const OutputFile& file);

// The same for several files, none of which is replaced until all are written. It makes the folder.
bool WriteIntoFolder(const std::string& folder, const std::vector<OutputFile>& files);

}  // namespace pgsim::cli
