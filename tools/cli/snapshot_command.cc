#include <unistd.h>

#include <cerrno>
#include <iostream>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include "pgsim/pgsim.h"
#include "tools/cli/commands.h"
#include "tools/cli/common_options.h"
#include "tools/cli/program_options.h"

namespace pgsim::cli {
namespace {

constexpr const char* kSnapshotFooter = R"(Examples:
  pgsim snapshot --address http://127.0.0.1:8265 > now.json
  pgsim check now.json                         why is it pending?
  pgsim check --cluster now.json job.json      would this job start now?

Exit status: 0 written, 2 the cluster could not be read, 3 written, but Ray withheld a part.)";

struct SnapshotArguments {
  std::string address;
  std::string output = "-";
  double timeout = 60;
};

// Returns only if the Python package is missing.
void BecomeSnapshotProcess(const SnapshotArguments& arguments) {
  std::vector<std::string> words = LauncherBesideThisCommand();
  if (words.empty()) words = {"pgsim-python"};
  words.insert(words.end(),
               {"snapshot", arguments.address, arguments.output, std::to_string(arguments.timeout)});
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execvp(pointers[0], pointers.data());
  std::cerr << "error: cannot start " << words[0] << ": " << std::generic_category().message(errno)
            << "; snapshots need pgsim's Python package, from `pip install .` in a clone\n";
}

}  // namespace

void AddSnapshotCommand(CLI::App& app, int& exit_code) {
  const auto arguments = std::make_shared<SnapshotArguments>();
  CLI::App* command =
      app.add_subcommand("snapshot", "Read a running cluster, to ask why something is pending");
  command->footer(kSnapshotFooter);
  command
      ->add_option("--address", arguments->address,
                   "Its dashboard, as http://HOST:8265, or its GCS, as HOST:6379")
      ->required()
      ->check(RefuseEmpty);
  command->add_option("-o,--output", arguments->output, "Where to write it; standard output by default")
      ->type_name("FILE")
      ->check(RefuseEmpty);
  command->add_option("--timeout", arguments->timeout, "Seconds to wait for each answer; 60 by default")
      ->check(CLI::Range(0.1, 86400.0));
  command->callback([arguments, &exit_code] {
    BecomeSnapshotProcess(*arguments);
    exit_code = static_cast<int>(Status::kBadInput);
  });
}

}  // namespace pgsim::cli
