#include "tools/cli/program_options.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <string_view>

#include "sim/input/shell/script.h"
#include "tools/cli/common_options.h"

namespace pgsim::cli {

// pip puts it beside the command, and ties it to the Python that both are installed in.
std::vector<std::string> LauncherBesideThisCommand() {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  // In a self-contained wheel the command lies in the package, and _command.py says which Python that is in.
  const char* python = std::getenv("PGSIM_PYTHON");  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
  if (python != nullptr && std::filesystem::exists(folder / "_launch.py", error))
    return {python, (folder / "_launch.py").string()};
  const std::filesystem::path launcher = folder / "pgsim-python";
  return std::filesystem::exists(launcher, error) ? std::vector{launcher.string()}
                                                  : std::vector<std::string>();
}

void AddProgramOptions(CLI::App* command, Options& options) {
  CLI::App* group =
      command->add_option_group("Ray programs", "Give PROGRAM.py or -m, and its arguments after --");
  const auto add_list = [&](const char* flag, std::vector<std::string>& words, const char* help) {
    return group->add_option(flag, words, help)->allow_extra_args(false)->delimiter(',')->check(RefuseEmpty);
  };
  group->add_option("-m", options.module, "Run this module, as python -m does")
      ->type_name("MODULE")
      ->check(RefuseEmpty);
  add_list("--stub", options.stubs, "Do without this package, and stop workers at its GPU calls")
      ->type_name("PACKAGE");
  add_list("--isolate", options.isolated, "Let each worker import this installed package anew")
      ->type_name("PACKAGE");
  add_list("--allow", options.allowed, "Lift a guard of the dry run")
      ->check(CLI::IsMember({"network", "subprocess", "writes", "address"}));
  group->add_option("--scratch", options.scratch, "An empty folder for what the program writes")
      ->type_name("DIR")
      ->check(RefuseEmpty);
  group->add_option("--horizon", options.horizon, "Simulated seconds after which to say unknown");
}

int TakeProgramArguments(int argc, char** argv, Options& options) {
  const std::span<char*> words(argv, argc);
  const auto end = std::ranges::find(words, std::string_view("--"));
  const bool has_program = std::any_of(words.begin(), end, [](std::string_view word) {
    return word.starts_with("-m") || word.ends_with(".py");
  });
  if (!has_program &&
      std::none_of(words.begin() + 1, end, [](const char* word) { return sim::IsShellScript(word, ""); }))
    return argc;
  if (has_program) options.launcher = LauncherBesideThisCommand();
  if (end != words.end()) options.arguments.assign(end + 1, words.end());
  return static_cast<int>(end - words.begin());
}

}  // namespace pgsim::cli
