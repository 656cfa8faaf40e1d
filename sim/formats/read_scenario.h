#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/document/value.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// The documents in a file's bytes, one for each scenario and matrix case. A bad one leaves the rest whole.
std::vector<absl::StatusOr<Value>> ReadDocuments(const std::string& file, std::string bytes);

struct ReadOptions {
  Bugs bugs;
};

absl::StatusOr<Scenario> ReadScenario(const std::string& file, const Value& document,
                                      const ReadOptions& options);

}  // namespace pgsim::sim
