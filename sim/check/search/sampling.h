// Single runs, for when there are too many to try them all.
#pragma once

#include <optional>

#include "sim/base/deadline.h"
#include "sim/check/judge/replay.h"
#include "sim/check/judge/run.h"

namespace pgsim::sim {

struct SampledRun {
  RunResult run;
  Route route;
};

// Empty if the deadline came first. Fails only if the audit does.
absl::StatusOr<std::optional<SampledRun>> SampleEvenly(const Program& program, uint64_t seed,
                                                       const Deadline& deadline);

// The run that a search would begin with, at a fraction of its cost.
absl::StatusOr<std::optional<SampledRun>> SampleFirstOptions(const Program& program,
                                                             const Deadline& deadline);

// Lets some steps always go before others. Even draws almost never let all of many copies win a race, which
// is what a deadlock of parents needs.
absl::StatusOr<std::optional<SampledRun>> SampleWithFavourites(const Program& program, uint64_t seed,
                                                               const Deadline& deadline);

}  // namespace pgsim::sim
