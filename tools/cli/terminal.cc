#include "tools/cli/terminal.h"

#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string_view>

namespace pgsim::cli {
namespace {

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing changes the environment.
  return value == nullptr ? "" : value;
}

bool IsTerminal(int descriptor) { return isatty(descriptor) != 0 && Environment("TERM") != "dumb"; }

}  // namespace

bool WantsColour() { return IsTerminal(STDOUT_FILENO) && Environment("NO_COLOR").empty(); }

void ShowProgress(const std::string& text) {
  if (IsTerminal(STDERR_FILENO)) std::cerr << "\r\x1b[K" << text << std::flush;
}

}  // namespace pgsim::cli
