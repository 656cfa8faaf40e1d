#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pgsim/compare.h"
#include "tools/cli/commands.h"
#include "tools/cli/common_options.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace pgsim::cli {
namespace {

constexpr const char* kCompareFooter = R"(Examples:
  pgsim compare --generate 1000 --plot load.svg          invented gangs on 32 nodes of 8 GPUs
  pgsim compare --generate 1000 --write-workload mine    the same, saved for editing
  pgsim compare --nodes mine/nodes.csv --tasks mine/tasks.csv --load 90
  pgsim compare job.json --policy best-fit,fgd)";

struct CompareArguments {
  std::vector<Source> scenarios;
  Options options;
  CompareOptions compare;
  std::string format = "text";
  std::optional<std::string> plot;
  std::optional<std::string> workload_folder;
};

// Here `--nodes` may also name a table.
void TakeNodeTable(CompareArguments& arguments) {
  std::vector<std::string>& nodes = arguments.options.nodes;
  const auto table = std::ranges::find_if(nodes, [](const std::string& word) {
    std::error_code error;
    return word == "-" || word.ends_with(".csv") || word.ends_with(".tsv") ||
           std::filesystem::exists(word, error);
  });
  if (table == nodes.end()) return;
  arguments.compare.nodes = {*table};
  nodes.erase(table);
}

Status RunCompare(CompareArguments arguments) {
  TakeNodeTable(arguments);
  arguments.options.colour = arguments.format == "text" && WantsColour();
  arguments.compare.plot = arguments.plot.has_value();
  const CompareResult result =
      Compare(arguments.scenarios, arguments.options, arguments.compare, [](Progress runs) {
        ShowProgress("compare: " + std::to_string(runs.done) + " of " + std::to_string(runs.total) +
                     " runs done");
      });
  ShowProgress("");
  for (const std::string& note : result.notes) std::cerr << "note: " << note << "\n";
  for (const std::string& error : result.errors) std::cerr << "error: " << error << "\n";
  const std::string& format = arguments.format;
  bool is_written = WriteToStandardOutput(format == "json"  ? result.json
                                          : format == "csv" ? result.csv
                                                            : result.text);
  if (arguments.plot && !result.svg.empty()) is_written &= WriteAtomically({*arguments.plot, result.svg});
  if (arguments.workload_folder && !result.workload.empty())
    is_written &= WriteIntoFolder(*arguments.workload_folder, result.workload);
  return is_written ? result.status : Worst(result.status, Status::kBadInput);
}

void AddTableOption(CLI::App* command, const char* name, std::optional<Source>& table,
                    const char* description) {
  const auto take = [&table](const std::string& path) { table = {path}; };
  command->add_option_function<std::string>(name, take, description)->type_name("CSV");
}

}  // namespace

void AddCompareCommand(CLI::App& app, int& exit_code) {
  const auto arguments = std::make_shared<CompareArguments>();
  Options& options = arguments->options;
  CompareOptions& compare = arguments->compare;
  CLI::App* command =
      app.add_subcommand("compare", "Put policies side by side: what does Ray's heuristic cost?");
  AddScenarioOptions(command, arguments->scenarios, options);
  command->footer(kCompareFooter);
  AddCopiesOption(command, options.copies);
  AddTableOption(command, "--tasks", compare.tasks, "Replay this trace of arrivals and departures");
  CLI::Option* generate =
      command->add_option("--generate", compare.generate, "Replay this many invented groups")->type_name("N");
  command->get_option("--nodes")->description(
      "Nodes such as 2x8gpu,96cpu, or a CSV table of them for --tasks or --generate");
  command->add_option("--load", compare.load, "Time the arrivals to offer this share of the GPUs")
      ->type_name("PERCENT");
  command
      ->add_option("--write-workload", arguments->workload_folder, "Save the invented groups and their nodes")
      ->type_name("DIR")
      ->needs(generate);
  command->add_option("--policy", compare.policies, "Policies to hold against Ray's; all by default")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  command->add_option("--seeds", compare.seeds, "Runs of each policy")->capture_default_str();
  AddSeedOption(command, options.seed, "The first seed, which also picks the invented groups");
  command->add_option("--format", arguments->format, "How to print results")
      ->check(CLI::IsMember({"text", "json", "csv"}));
  command->add_option("--plot", arguments->plot, "Draw allocation against load")->type_name("FILE.svg");
  AddThreadsOption(command, options.threads);
  command->add_flag("--full", options.full, "Print the table of each scenario, also where Ray does best");
  for (const char* name : {"--tasks", "--generate", "--nodes", "--load", "--write-workload", "--plot"})
    command->get_option(name)->check(RefuseEmpty);
  command->callback([arguments, &exit_code] { exit_code = static_cast<int>(RunCompare(*arguments)); });
}

}  // namespace pgsim::cli
