// The ways of settling a model, cheapest first. None proves anything once `effort` has run out.
#pragma once

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "sim/sizing/solver/effort.h"
#include "sim/sizing/solver/fit.h"
#include "sim/sizing/solver/model.h"

namespace pgsim::fit {

// True if totals or counts alone show that the model does not fit.
bool ExceedsBounds(const Model& model);

// Fills idle nodes one after another with missing items, largest first.
void FirstFit(const Model& model, Effort& effort, Packing& packing);

// True if it is plain that no node can hold two copies of anything, as with a single STRICT_SPREAD group.
bool IsMatchingProblem(const Model& model);

// Settles a matching problem, starting from an empty `packing`.
bool Match(const Model& model, Effort& effort, Packing& packing);

// Tries for about `steps` steps to complete a packing, by local search.
bool Repair(const Model& model, int64_t steps, Effort& effort, Packing& packing);

// CBC on a model with one variable for each way of filling a node; undecided if there are too many ways.
// Starts from an empty `packing`, and completes it if the model fits.
absl::StatusOr<FitOutcome> SolvePatternModel(const Model& model, Effort& effort, Packing& packing);

// Runs the stages on some of a valid problem's bundles.
absl::StatusOr<FitOutcome> Decide(const Problem& problem, std::span<const int> bundles, Effort& effort);

// Fills in what stands in the way of `conflict.bundles`.
absl::Status FindLimits(const Problem& problem, Effort& effort, Conflict& conflict);

}  // namespace pgsim::fit
