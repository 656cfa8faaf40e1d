// How the time for one scenario is shared out.
#pragma once

#include "pgsim/pgsim.h"
#include "sim/base/deadline.h"

namespace pgsim::sim {

inline constexpr double kDefaultTimeoutSeconds = 10;
// The rest is kept for diagnoses and fixes.
inline constexpr double kShareOfSearch = 0.7;
// Of that rest, for finding the choices that a failure needs.
inline constexpr double kShareOfChoices = 0.25;
// For the check of the scenario as written, which `--copies` and `--kill-each-node` begin with.
inline constexpr double kShareOfWhatIfs = 0.1;

inline Deadline DeadlineOfAnswer(const Options& options) {
  return Deadline::After(options.timeout.value_or(kDefaultTimeoutSeconds));
}

// One who sets only a budget wants results that repeat.
inline Deadline DeadlineOfSearch(const Options& options, double share) {
  return options.budget && !options.timeout ? Deadline() : DeadlineOfAnswer(options).Share(share);
}

}  // namespace pgsim::sim
