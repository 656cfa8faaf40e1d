// A depth-first walk over every run of a scenario.
#pragma once

#include <map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "sim/base/deadline.h"
#include "sim/check/judge/replay.h"
#include "sim/check/judge/run.h"
#include "sim/check/search/brancher.h"
#include "sim/check/search/symmetry.h"

namespace pgsim::sim {

struct Allowance {
  int64_t states = 0;
  Deadline deadline;
  Deadline pause;                 // Unlike the deadline, this leaves the walk fit to go on.
  int64_t snapshots = INT64_MAX;  // That one walk may keep at a time.

  bool IsSpent() const { return states <= 0 || deadline.IsPast(); }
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

// Without `symmetry` it reduces and merges nothing.
class Walker final : private Observer {
 public:
  Walker(const Program& program, const Symmetry* symmetry, Visitor& visitor)
      : program_(program), symmetry_(symmetry), visitor_(visitor) {}

  // Goes on from where it last stopped. Returns whether it has covered all that the visitor wanted. Fails
  // only if the audit does.
  absl::StatusOr<bool> Continue(Allowance& allowance);

  // The step whose groups or work the most branches were about; null if there is none.
  const Step* busiest_step() const { return busiest_; }

 private:
  // A snapshot from just before an event that has branches.
  struct Fork {
    RunState state;
    Brancher brancher;
    size_t picks = 0;
    int32_t depth = 0;
  };

  void OnExpectation(const World& world, int32_t expectation) override;
  void OnNotice(const World& world, const Notice& notice) override;
  bool Play(RunState& state, Chooser& chooser);
  Digest DigestOfState(const RunState& state) const;
  bool IsFirstVisit(const Digest& digest, int32_t depth);
  void TakeNextBranch();
  void Descend(RunState state, int32_t depth, const Digest& arrival);

  const Program& program_;
  const Symmetry* symmetry_;
  Visitor& visitor_;
  Deadline deadline_;
  std::vector<Fork> forks_;
  std::vector<Pick> picks_;
  absl::flat_hash_map<Digest, int32_t> visited_;
  const RunState* playing_ = nullptr;
  bool has_begun_ = false;
  bool was_cut_short_ = false;
  bool is_branch_uncounted_ = false;
  std::map<const Step*, int64_t> branches_;
  const Step* busiest_ = nullptr;
  absl::Status status_;
};

}  // namespace pgsim::sim
