#include <span>
#include <string>

#include "pgsim/pgsim.h"
#include "sim/base/embedded.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"

namespace pgsim::sim {

std::span<const EmbeddedFile> SchemaFiles();

}  // namespace pgsim::sim

namespace pgsim::cli {

void AddSchemaCommand(CLI::App& app, int& exit_code) {
  app.add_subcommand("schema", "Print the JSON Schema of scenarios, for editors")
      ->footer(
          "Example:\n"
          "  pgsim schema > scenario.schema.json\n"
          "and then, in a scenario:\n"
          "  \"$schema\": \"./scenario.schema.json\"")
      ->callback([&exit_code] {
        const bool is_written = WriteToStandardOutput(std::string(sim::SchemaFiles().front().content));
        exit_code = static_cast<int>(is_written ? Status::kPassed : Status::kBadInput);
      });
}

}  // namespace pgsim::cli
