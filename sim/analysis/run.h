// One run of a scenario, judged.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/analysis/claims.h"
#include "sim/analysis/ending.h"
#include "sim/base/status.h"
#include "sim/engine/engine.h"

namespace pgsim::sim {

enum class Mark : uint8_t { kUnreached, kHeld, kBroken };

// A run in progress. A copy continues on its own.
struct RunState {
  explicit RunState(const Program& program) : world(program), marks(program.expectations.size()) {}

  World world;
  std::vector<Mark> marks;  // For each expectation.
  bool has_broken_claim = false;
  int64_t unaudited_steps = 0;
};

struct BrokenClaim {
  int32_t expectation = kNone;
  const Claim* claim = nullptr;
  Breach breach;
  std::string happened;
  std::shared_ptr<const World> world;  // As it was then; kept for the first few only.
};

// Judges expectations as a run reaches them, and audits it after each step.
class Judge : public Observer {
 public:
  // `broken`, if given, receives what went wrong in words. `listener` hears of all that happens.
  explicit Judge(RunState& state, std::vector<BrokenClaim>* broken = nullptr, Observer* listener = nullptr)
      : state_(state), broken_(broken), listener_(listener) {}

  // False once the run is over, or the audit has failed.
  bool Advance(Chooser& chooser);
  const absl::Status& status() const { return status_; }

  void OnExpectation(const World& world, int32_t expectation) override;
  void OnRest(const World& world) override;
  void OnHappening(const World& world, const Happening& happening) override;

 private:
  RunState& state_;
  std::vector<BrokenClaim>* broken_;
  Observer* listener_;
  absl::Status status_;
};

enum class RunVerdict : uint8_t { kPass, kFail, kUnknown };

const char* NameOf(RunVerdict verdict);

// These take a finished run.
RunVerdict VerdictOf(const RunState& state);
// Whether an expectation that was never reached counts against the run.
bool IsMissed(const RunState& state, int32_t expectation);
// For each `expect` step, over all its copies: broken if any is broken or missed.
std::vector<Mark> MarksBySource(const RunState& state);

struct RunResult {
  RunState state;
  std::vector<BrokenClaim> broken;
  RunVerdict verdict = RunVerdict::kUnknown;
};

// These fail only if the audit finds a bug in pgsim.
absl::Status RunToEnd(RunResult& run, Chooser& chooser, Observer* listener = nullptr);
absl::StatusOr<RunResult> RunOnce(const Program& program, Chooser& chooser, Observer* listener = nullptr);

}  // namespace pgsim::sim
