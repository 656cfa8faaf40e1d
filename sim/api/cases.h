// From the caller's sources to the scenarios to answer for.
#pragma once

#include <string>
#include <vector>

#include "pgsim/pgsim.h"
#include "sim/base/status.h"
#include "sim/document/value.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

struct Case {
  std::string file;
  absl::StatusOr<Scenario> scenario;
  Value document;  // Kept only to answer kExpand.
};

std::vector<Case> LoadCases(Question question, const std::vector<Source>& sources, const Options& options);

// The command that loads the same case again, up to its replay token.
std::string ReplayPrefix(const std::string& file, const Options& options);

}  // namespace pgsim::sim
