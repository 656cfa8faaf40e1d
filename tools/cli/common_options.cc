#include "tools/cli/common_options.h"

#include <string>

namespace pgsim::cli {

CLI::Option* AddSourcesOption(CLI::App* command, const char* name, std::vector<Source>& sources,
                              const char* description) {
  const auto take = [&sources](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) sources.push_back({path});
  };
  return command->add_option_function<std::vector<std::string>>(name, take, description);
}

void AddImportOptions(CLI::App* command, Options& options) {
  command->footer("");
  command
      ->add_option("--set", options.overrides, "Change the cluster file: GROUP.memory=64GiB, GROUP.count=4")
      ->allow_extra_args(false);
  command
      ->add_option("--nodes", options.nodes,
                   "In place of a cluster file: 2x8gpu,96cpu or 4xp5.48xlarge; repeat it for more groups")
      ->type_name("NODES")
      ->allow_extra_args(false);
  command->add_option("--cluster-name", options.cluster_name, "Which cluster, where the file holds several");
  AddSourcesOption(command, "--instance-types", options.instance_types,
                   "A CSV table of further machine types")
      ->allow_extra_args(false);
}

void AddScenarioOptions(CLI::App* command, std::vector<Source>& sources, Options& options) {
  AddSourcesOption(command, "files", sources,
                   "A Ray program, job files, scenario files or folders of them, or - for standard input");
  command->add_option("--only", options.only, "Take just the scenario of this name");
  command->add_option("--ray", options.ray, "The release of Ray to model, such as 2.54");
  AddSourcesOption(command, "--cluster", options.cluster,
                   "Take the nodes from a cluster file, a dump or a snapshot")
      ->allow_extra_args(false);
  command
      ->add_option_function<std::vector<std::string>>(
          "--job", [&options](const std::vector<std::string>& words) { options.jobs.push_back(words); },
          "Add a job: OP SETTING=VALUE ..., a job file, or a command line in quotes")
      ->trigger_on_parse();
  command->add_option("--argument", options.arguments, "An argument for a launch script, like those after --")
      ->allow_extra_args(false);
  AddImportOptions(command, options);
}

void AddCopiesOption(CLI::App* command, int& copies) {
  command->add_option("--copies", copies, "Submit this many copies of the job at once")
      ->check(CLI::Range(1, 100000));
}

void AddThreadsOption(CLI::App* command, int& threads) {
  command->add_option("--threads", threads, "Threads to use; one for each core by default")
      ->check(CLI::Range(1, 4096));
}

CLI::Option* AddSeedOption(CLI::App* command, uint64_t& seed, const std::string& description) {
  return command->add_option("--seed", seed, description + "; 1 by default")->check(CLI::NonNegativeNumber);
}

std::string RefuseEmpty(const std::string& word) { return word.empty() ? "the value is empty" : ""; }

}  // namespace pgsim::cli
