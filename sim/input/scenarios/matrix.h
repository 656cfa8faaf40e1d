#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/value.h"

namespace pgsim::sim {

// For the scenarios of one file, which share a limit on what their matrices make.
class MatrixExpander {
 public:
  explicit MatrixExpander(std::string file) : file_(std::move(file)) {}

  // One document for each combination of a scenario's `matrix`, or just the one if it has none. Each has its
  // own `name`, and no `matrix`.
  absl::StatusOr<std::vector<Value>> Expand(Value document, const std::string& default_name);

 private:
  std::string file_;
  double values_made_ = 0;
};

}  // namespace pgsim::sim
