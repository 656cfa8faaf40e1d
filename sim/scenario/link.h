// Resolves the references of steps that may point at what a later or concurrent step makes.
#pragma once

#include <map>

#include "sim/base/status.h"
#include "sim/scenario/name_table.h"
#include "sim/scenario/node_table.h"

namespace pgsim::sim {

std::vector<std::string> StatesOf(SubjectKind kind);

struct Symbols {
  NameTable names;
  NodeTable nodes;
  std::map<const Step*, int32_t> positions;  // In the order of the text.
  std::vector<ScopeId> script_scopes;
};

absl::Status Link(const Symbols& symbols, Program& program);

}  // namespace pgsim::sim
