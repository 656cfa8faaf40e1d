// Which of a failing run's choices make it fail.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/deadline.h"
#include "sim/check/search/check.h"

namespace pgsim::sim {

struct NeededChoice {
  size_t index = 0;            // Among the picks of the route.
  std::vector<size_t> rivals;  // The positions of the options that must not be taken first.
};

struct NeededChoices {
  Route route;  // The failing run, with every pick spelled out.
  std::vector<NeededChoice> choices;
  bool is_minimal = true;  // Otherwise time or effort ran out before each had been tried.
};

// Holds some choices as the failing run made them, and lets the rest go as the passing run did, and at
// random. A choice is needed if some such run does not fail in the same way without it. Empty if the result
// lacks either run, or if they are too long for that.
absl::StatusOr<std::optional<NeededChoices>> FindNeededChoices(const Program& program,
                                                               const CheckResult& result,
                                                               const Deadline& deadline);

}  // namespace pgsim::sim
