// The part of the command line that is about Python programs.
#pragma once

#include <CLI/CLI.hpp>

#include "pgsim/pgsim.h"

namespace pgsim::cli {

void AddProgramOptions(CLI::App* command, Options& options);

// Where the words name a program, moves those after `--` into the options. Returns how many are left.
int TakeProgramArguments(int argc, char** argv, Options& options);

}  // namespace pgsim::cli
