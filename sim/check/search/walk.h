// A depth-first walk over every run of a scenario.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "sim/check/judge/replay.h"
#include "sim/check/judge/run.h"
#include "sim/check/search/symmetry.h"

namespace pgsim::sim {

struct Allowance {
  int64_t states = 0;
  std::optional<std::chrono::steady_clock::time_point> deadline;

  bool IsPastDeadline() const { return deadline && std::chrono::steady_clock::now() > *deadline; }
  bool IsSpent() const { return states <= 0 || IsPastDeadline(); }
};

class Visitor {
 public:
  virtual ~Visitor() = default;

  // `depth` counts the choices so far that mattered.
  virtual bool IsWorthContinuing(const RunState& state, int32_t depth) = 0;
  virtual void OnEnd(const RunState& state, const std::vector<Pick>& picks, int32_t depth) = 0;
  // The state has just passed, or failed, one of the scenario's own expectations.
  virtual void OnMark(int32_t /*expectation*/, Mark /*mark*/) {}
  virtual bool HasSeenEnough() const { return false; }
  // Whether a state is worth a second visit when a shorter way leads to it.
  virtual bool WantsShortest() const { return false; }
  // See Chooser::forgets_orders.
  virtual bool ForgetsOrders() const { return false; }
};

// Returns whether the walk covered all that the visitor wanted. Without `symmetry` it reduces and merges
// nothing. Fails only if the audit does.
absl::StatusOr<bool> Walk(const Program& program, const Symmetry* symmetry, Visitor& visitor,
                          Allowance& allowance);

}  // namespace pgsim::sim
