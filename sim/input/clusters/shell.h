#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace pgsim::sim {

// Its words, with one layer of quoting removed and nothing expanded.
using ShellCommand = std::vector<std::string>;

// The command at the start of `script`, which is then taken off it.
ShellCommand TakeShellCommand(absl::string_view& script);
std::vector<ShellCommand> ShellCommands(absl::string_view script);

}  // namespace pgsim::sim
