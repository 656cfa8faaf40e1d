// The files from which Horovod's elastic mode learns its hosts.
#pragma once

#include <string>
#include <vector>

#include "sim/base/status.h"
#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

inline constexpr const char* kHostListFile = "dict_training.txt";
inline constexpr const char* kHostScriptFile = "discover_hosts.sh";

struct HostFiles {
  std::string list;
  std::string script;
  std::vector<std::string> notes;
};

// For the GPUs of the scenario's loops if it has any, and otherwise of all its work. Fails on an id that is
// no index.
absl::StatusOr<HostFiles> HostFilesOf(const World& world);

}  // namespace pgsim::sim
