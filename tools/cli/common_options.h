// The flags that several commands take. They fill in their targets as they are parsed, so those must outlive
// the command.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"

namespace pgsim::cli {

CLI::Option* AddSourcesOption(CLI::App* command, const char* name, std::vector<Source>& sources,
                              const char* description);

// For reading cluster files.
void AddImportOptions(CLI::App* command, Options& options);
// Those, with scenario files, --only, --cluster and --job.
void AddScenarioOptions(CLI::App* command, std::vector<Source>& sources, Options& options);

void AddCopiesOption(CLI::App* command, int& copies);
void AddThreadsOption(CLI::App* command, int& threads);
CLI::Option* AddSeedOption(CLI::App* command, uint64_t& seed, const std::string& description);

// A check. An empty word, as from an unset shell variable, would otherwise pass for no option at all.
std::string RefuseEmpty(const std::string& word);

}  // namespace pgsim::cli
