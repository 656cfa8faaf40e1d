// The commands that ask no Question. Each runs when it is parsed, and sets the exit code.
#pragma once

#include <CLI/CLI.hpp>

namespace pgsim::cli {

void AddPackCommand(CLI::App& app, int& exit_code);
void AddCompareCommand(CLI::App& app, int& exit_code);
void AddExampleCommand(CLI::App& app, int& exit_code);
void AddSnapshotCommand(CLI::App& app, int& exit_code);
void AddSchemaCommand(CLI::App& app, int& exit_code);

}  // namespace pgsim::cli
