#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

#include "sim/sizing/solver/fit.h"

namespace pgsim::fit {

// What is left of a Budget. Running out is permanent, and a search that ran out proves nothing.
class Effort {
 public:
  explicit Effort(const Budget& budget)
      : limit_(budget.steps), solver_nodes_(budget.solver_nodes), seconds_(budget.seconds) {}

  // False if the budget has run out.
  bool Spend(int64_t steps) {
    spent_ += steps;
    if (seconds_ && spent_ >= next_clock_reading_) {
      next_clock_reading_ = spent_ + kStepsPerClockReading;
      if (seconds_left() <= 0.0) limit_ = -1;
    }
    return !exhausted();
  }

  bool exhausted() const { return spent_ > limit_; }
  int64_t spent() const { return spent_; }
  int64_t steps_left() const { return exhausted() ? 0 : limit_ - spent_; }
  int solver_nodes() const { return solver_nodes_; }

  std::optional<double> seconds_left() const {
    if (!seconds_) return std::nullopt;
    return std::max(0.0, *seconds_ - std::chrono::duration<double>(Clock::now() - start_).count());
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int64_t kStepsPerClockReading = 20'000;

  int64_t limit_;
  int solver_nodes_;
  std::optional<double> seconds_;
  Clock::time_point start_ = Clock::now();
  int64_t spent_ = 0;
  int64_t next_clock_reading_ = 0;
};

}  // namespace pgsim::fit
