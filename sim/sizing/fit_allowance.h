#pragma once

#include <algorithm>

#include "sim/base/status.h"
#include "sim/sizing/solver/effort.h"
#include "sim/sizing/solver/fit.h"

namespace pgsim::sim {

// A budget for a question that takes many problems. They share its time. Each may take its steps, but
// together they take no more than the default budget has, unless this one has more.
class FitAllowance {
 public:
  explicit FitAllowance(const fit::Budget& budget)
      : steps_each_(budget.steps),
        total_({std::max(budget.steps, fit::Budget().steps), budget.solver_nodes, budget.seconds}) {}

  absl::StatusOr<fit::Answer> Solve(const fit::Problem& problem) {
    if (exhausted()) return fit::Answer();
    const fit::Budget budget{std::min(steps_each_, total_.steps_left()), total_.solver_nodes(),
                             total_.seconds_left()};
    PGSIM_ASSIGN_OR_RETURN(fit::Answer answer, fit::Solve(problem, budget));
    total_.Spend(answer.steps);
    return answer;
  }

  bool exhausted() const { return total_.steps_left() == 0 || total_.seconds_left() == 0.0; }

 private:
  int64_t steps_each_;
  fit::Effort total_;
};

}  // namespace pgsim::sim
