// Does a scenario pass always, sometimes or never?
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/deadline.h"
#include "sim/check/judge/replay.h"
#include "sim/check/judge/run.h"

namespace pgsim::sim {

enum class Verdict : uint8_t { kAlways, kSometimes, kNever, kUnknown };

const char* NameOf(Verdict verdict);

enum class Goal : uint8_t {
  kEverything,  // A verdict for each expectation too, and the shortest failing run.
  kVerdict,
  kAlwaysOrNot,  // Stop at the first run that does not pass.
};

struct CheckOptions {
  // States to visit. Unset, it shrinks as the scenario grows, so that time and memory stay level.
  std::optional<int64_t> budget;
  std::optional<double> timeout_seconds;
  bool list_outcomes = false;
  Goal goal = Goal::kEverything;
  // Off, the search tries every option in every order: the slow twin that tests compare with.
  bool reduce = true;
  // Off, only a search decides, so that tests can tell the reductions from the proofs.
  bool prove = true;
  // Off, only a proof or a few single runs decide.
  bool search = true;
  Deadline deadline;  // Of the whole answer that this check is part of.
};

struct Seen {
  bool held = false;
  bool broke = false;
  bool is_complete = false;  // No run could add to the two above.

  Verdict verdict() const;
};

struct EndState {
  Route route;
  RunVerdict verdict = RunVerdict::kUnknown;
};

struct CheckResult {
  Verdict verdict = Verdict::kUnknown;
  Seen scenario;
  bool met_horizon = false;
  std::vector<Seen> expectations;  // For each of Program::expect_steps.
  std::optional<Route> passing;
  std::optional<Route> failing;
  Failing failing_kind = Failing::kNot;
  bool failing_is_shortest = false;
  bool no_run_is_stuck = false;  // Proven: whatever else fails, everything starts and survives.
  std::vector<EndState> outcomes;
  bool outcomes_are_complete = false;
  int64_t states = 0;
  int64_t random_runs = 0;
  bool timed_out = false;
  std::string proof;  // Why the verdict holds, if it took no search.
  // The run of `passing` or `failing` that a proof was checked against, which spares playing it again.
  std::shared_ptr<RunResult> sample;
  const Step* hardest_step = nullptr;  // If the search did not finish: what most of it was about.
};

absl::StatusOr<CheckResult> Check(const Program& program, const CheckOptions& options = {});

}  // namespace pgsim::sim
