#include <iostream>
#include <string>

#include "pgsim/pgsim.h"
#include "sim/api/examples/examples.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"

namespace pgsim::cli {
namespace {

constexpr const char* kExampleFooter = R"(Examples:
  pgsim example                                  list them
  pgsim example gpu_deadlock > job.json          start from one
  pgsim example gpu_deadlock | pgsim check -     try one)";

bool PrintExample(const std::string& name) {
  const absl::StatusOr<std::string_view> text = sim::ExampleText(name);
  if (!text.ok()) std::cerr << "error: " << text.status().message() << "\n";
  return text.ok() && WriteToStandardOutput(std::string(*text));
}

}  // namespace

void AddExampleCommand(CLI::App& app, int& exit_code) {
  CLI::App* command = app.add_subcommand("example", "List the built-in scenarios, or print one");
  command->footer(kExampleFooter);
  const CLI::Option* name = command->add_option("name", "The example to print");
  command->callback([name, &exit_code] {
    const bool is_printed =
        name->empty() ? WriteToStandardOutput(sim::ExampleList()) : PrintExample(name->as<std::string>());
    exit_code = static_cast<int>(is_printed ? Status::kPassed : Status::kBadInput);
  });
}

}  // namespace pgsim::cli
