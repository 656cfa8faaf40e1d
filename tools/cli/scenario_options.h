// The flags that say which scenarios and clusters to read. They fill in `sources` and `options` as they are
// parsed, so both must outlive the command.
#pragma once

#include <CLI/CLI.hpp>
#include <vector>

#include "pgsim/pgsim.h"

namespace pgsim::cli {

CLI::Option* AddSourcesOption(CLI::App* command, const char* name, std::vector<Source>& sources,
                              const char* description);

// For reading cluster files.
void AddImportOptions(CLI::App* command, Options& options);
// Those, with scenario files, --only, --cluster and --job.
void AddScenarioOptions(CLI::App* command, std::vector<Source>& sources, Options& options);

}  // namespace pgsim::cli
