// The part of the command line that is about Python programs.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"

namespace pgsim::cli {

// The command that starts pgsim's Python; empty if it is not beside this one.
std::vector<std::string> LauncherBesideThisCommand();

void AddProgramOptions(CLI::App* command, Options& options);

// Where the words name a program, moves those after `--` into the options. Returns how many are left.
int TakeProgramArguments(int argc, char** argv, Options& options);

}  // namespace pgsim::cli
