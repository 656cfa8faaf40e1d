#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"
#include "sim/api/programs.h"
#include "tools/cli/commands.h"
#include "tools/cli/common_options.h"
#include "tools/cli/output.h"
#include "tools/cli/printer.h"
#include "tools/cli/program_options.h"

namespace pgsim::cli {
namespace {

constexpr int kUsageError = static_cast<int>(Status::kBadInput);

constexpr const char* kFooter = R"(Examples:
  pgsim check --cluster raycluster.yaml --stub torch train.py -- --workers 32
  pgsim example gpu_deadlock | pgsim check -
  pgsim run job.json --trace               one run, with every decision
  pgsim check job.json                     always, sometimes or never?
  pgsim check job.json --copies 2          can two copies deadlock?
  pgsim check --cluster raycluster.yaml --job verl nnodes=4 n_gpus_per_node=8
  pgsim check --nodes 2x8gpu,96cpu job.json
  pgsim fit job.json                       is it Ray, or the cluster?
  pgsim size job.json                      the cheapest cluster that always works
  pgsim run job.json --html job.html       see where everything lands
  pgsim compare job.json                   what does Ray's heuristic cost?
  pgsim check scenarios/ --format junit    a folder of scenarios, for CI

Exit status: 0 passed, 1 did not, 2 bad input or usage, 3 undecided, 4 pgsim itself failed.)";

struct Arguments {
  std::vector<Source> sources;
  std::string format = "text";
  Destinations destinations;
  Options options;
};

CLI::App* AddCommand(CLI::App& app, const char* name, const char* summary, Arguments& arguments) {
  CLI::App* command = app.add_subcommand(name, summary);
  AddScenarioOptions(command, arguments.sources, arguments.options);
  return command;
}

void AddReportOptions(CLI::App* command, Arguments& arguments) {
  command->add_option("--format", arguments.format, "How to print results")
      ->check(CLI::IsMember({"text", "json", "junit"}));
  command->add_flag("--full", arguments.options.full,
                    "Print every row, and details of passing scenarios too");
  AddThreadsOption(command, arguments.options.threads);
}

void AddWhatIfs(CLI::App* command, Options& options) {
  command->add_option("--bug", options.bugs, "Switch on a bug that Ray once had")
      ->check(CLI::IsMember(HistoricalBugs()))
      ->allow_extra_args(false);
  command->add_flag("--kill-each-node", options.kill_each_node,
                    "Lose each node in turn, while work is on it");
  AddCopiesOption(command, options.copies);
}

std::map<const CLI::App*, Question> AddCommands(CLI::App& app, Arguments& arguments) {
  Options& options = arguments.options;
  CLI::App* run = AddCommand(app, "run", "Simulate one run, and show where everything lands", arguments);
  CLI::Option* seed = AddSeedOption(run, options.seed, "Picks among the runs that Ray allows");
  run->add_option("--replay", options.replay, "Repeat the run that this token names")->excludes(seed);
  run->add_option("--timeout", options.timeout, "Seconds to spend on a program, or on a scenario's fixes");
  run->add_flag("--trace", options.trace, "Print every decision and event, in order");
  run->add_option("--write-hosts", arguments.destinations.host_directory,
                  "Write Horovod's host files for the GPUs held at the end into this folder")
      ->type_name("DIR")
      ->check(RefuseEmpty);

  CLI::App* check =
      AddCommand(app, "check", "Try every run that Ray allows: always, sometimes or never?", arguments);
  check->add_option("--budget", options.budget,
                    "States to visit for each scenario before saying unknown, or runs of a program");
  check->add_option("--timeout", options.timeout,
                    "Seconds to spend on each scenario, with its fixes; 10 by default");
  check->add_flag("--outcomes", options.outcomes, "List the distinct end states");

  CLI::App* fit = AddCommand(app, "fit", "Could any scheduler place all of the job at once?", arguments);
  fit->add_option("--timeout", options.timeout, "Seconds to spend on each scenario before saying unknown");

  CLI::App* size =
      AddCommand(app, "size", "Find the cheapest cluster on which the scenario always passes", arguments);
  size->add_option("--budget", options.budget, "Clusters to try before settling for an unproven answer");
  size->add_option("--timeout", options.timeout, "Seconds to spend on each scenario; 10 by default");

  CLI::App* expand = AddCommand(
      app, "expand", "Show the groups and actors behind a job, and the settings that cause them", arguments);
  CLI::App* import = app.add_subcommand("import", "Show the nodes in a cluster file");
  AddSourcesOption(import, "files", arguments.sources, "Cluster files, or - for standard input");
  AddImportOptions(import, options);
  import->add_flag("--full", options.full, "Print every row");
  for (CLI::App* command : {expand, import}) {
    command->add_option("--format", arguments.format, "How to print results")
        ->check(CLI::IsMember({"text", "json"}));
  }
  for (CLI::App* command : {run, check, fit, size}) AddReportOptions(command, arguments);
  for (CLI::App* command : {run, check, expand}) AddProgramOptions(command, options);
  for (CLI::App* command : {run, check}) {
    AddWhatIfs(command, options);
    command->add_option("--policy", options.policy, "Place bundles by this policy instead of Ray's")
        ->check(RefuseEmpty);
    command->add_option("--html", arguments.destinations.page, "Write a page that shows the placement")
        ->type_name("FILE")
        ->check(RefuseEmpty);
    command->add_flag_callback(
        "--no-fixes", [&] { options.fixes = false; }, "Diagnose, but do not search for fixes");
  }
  return {{run, Question::kRun},   {check, Question::kCheck},   {fit, Question::kFit},
          {size, Question::kSize}, {expand, Question::kExpand}, {import, Question::kImport}};
}

int Main(int argc, char** argv) {
  CLI::App app("Simulates Ray's placement-group scheduler.", "pgsim");
  app.footer(kFooter);
  app.set_version_flag("--version", "pgsim " + Version() + ", modelling Ray " + ModelledRayVersion());
  app.require_subcommand(1);
  Arguments arguments;
  const std::map<const CLI::App*, Question> questions = AddCommands(app, arguments);
  int exit_code = kUsageError;
  for (const auto add :
       {AddSnapshotCommand, AddPackCommand, AddCompareCommand, AddExampleCommand, AddSchemaCommand})
    add(app, exit_code);
  try {
    app.parse(TakeProgramArguments(argc, argv, arguments.options), argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0 || !app.get_subcommands().empty()) {
      std::ostringstream help;
      if (app.exit(error, help) == 0) return WriteToStandardOutput(help.str()) ? 0 : kUsageError;
      if (!arguments.options.launcher.empty()) std::cerr << "A program's own arguments go after --.\n";
      return kUsageError;
    }
    const std::vector<std::string> words = app.remaining();
    std::cerr << (words.empty() ? "" : "error: unknown command \"" + words.front() + "\"\n\n") << app.help();
    return kUsageError;
  }

  const CLI::App* command = app.get_subcommands().front();
  if (!questions.contains(command)) return exit_code;
  Printer printer(command->get_name(), arguments.format, arguments.destinations, arguments.options);
  if (!sim::NamesAProgram(arguments.sources, arguments.options)) printer.ShowLife();
  Answer(questions.at(command), arguments.sources, arguments.options,
         [&](const Result& result, Progress progress) { return printer.Print(result, progress); });
  return printer.Finish();
}

}  // namespace
}  // namespace pgsim::cli

int main(int argc, char** argv) {
  try {
    return pgsim::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "error: pgsim itself failed: " << error.what() << "\n";
    return static_cast<int>(pgsim::Status::kInternalError);
  }
}
