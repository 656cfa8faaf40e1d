// Tries edited scenarios, within a bounded effort.
#pragma once

#include "sim/explain/diagnosis.h"

namespace pgsim::sim {

enum class Trial : uint8_t { kFails, kUndecided, kAlwaysPasses };

class Trials {
 public:
  Trials(const Program& original, const Deadline& deadline);

  // For a new list of edits, which may take this share of the time that is left.
  void Renew(double share_of_time);
  bool IsSpent();
  // Whether each trial costs so much that fewer sizes should be tried.
  bool is_large() const { return is_large_; }
  // Whether `MayPass` is far cheaper than `Try`.
  bool can_shrink() const { return can_shrink_; }
  bool has_timed_out() const { return has_timed_out_; }
  const absl::Status& status() const { return status_; }

  // A guess, from a few runs with only a few copies of each task and trial.
  bool MayPass(Scenario scenario);
  // Without `may_search`, only a proof can show that it passes.
  Trial Try(const Scenario& scenario, bool may_search);

 private:
  Trial Decide(Scenario scenario, bool search);

  const Program& original_;
  Deadline whole_deadline_;
  Deadline deadline_;
  bool is_large_;
  bool can_shrink_ = false;
  bool has_timed_out_ = false;
  int64_t effort_ = 0;
  int64_t futile_searches_ = 0;
  int long_searches_ = 0;
  absl::Status status_;
};

}  // namespace pgsim::sim
