#include "sim/input/clusters/shell.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace pgsim::sim {

ShellCommand TakeShellCommand(absl::string_view& script) {
  ShellCommand words(1);
  char quote = 0;
  size_t at = 0;
  for (; at < script.size(); ++at) {
    const char c = script[at];
    if (c == '\\' && quote != '\'' && at + 1 < script.size()) {
      if (script[++at] != '\n') words.back() += script[at];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote == 0 && absl::StrContains(";&|\n", c)) {
      break;
    } else if (quote == 0 && c == '#' && words.back().empty()) {
      at = std::min(script.find('\n', at), script.size());
      break;
    } else if (quote == 0 && absl::ascii_isspace(c)) {
      if (!words.back().empty()) words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  script.remove_prefix(std::min(at + 1, script.size()));
  return words;
}

std::vector<ShellCommand> ShellCommands(absl::string_view script) {
  std::vector<ShellCommand> commands;
  while (!script.empty()) commands.push_back(TakeShellCommand(script));
  return commands;
}

}  // namespace pgsim::sim
