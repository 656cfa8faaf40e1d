#include "tools/cli/commands.h"

namespace pgsim::cli {

void AddSchemaCommand(CLI::App& /*app*/, int& /*exit_code*/) {}

}  // namespace pgsim::cli
