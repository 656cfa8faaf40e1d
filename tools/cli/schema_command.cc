#include "pgsim/pgsim.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/scenario_schema.h"

namespace pgsim::cli {

void AddSchemaCommand(CLI::App& app, int& exit_code) {
  app.add_subcommand("schema", "Print the JSON Schema of scenarios, for editors")
      ->footer(
          "Example:\n"
          "  pgsim schema > scenario.schema.json\n"
          "and then, in a scenario:\n"
          "  \"$schema\": \"./scenario.schema.json\"")
      ->callback([&exit_code] {
        const bool is_written = WriteToStandardOutput(ScenarioSchema());
        exit_code = static_cast<int>(is_written ? Status::kPassed : Status::kBadInput);
      });
}

}  // namespace pgsim::cli
