// One run of a scenario, judged.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/base/status.h"
#include "sim/check/judge/assertions.h"
#include "sim/check/judge/ending.h"
#include "sim/scenario/interpreter/advance.h"

namespace pgsim::sim {

enum class Mark : uint8_t { kUnreached, kHeld, kBroken };

// All that decides the verdict, beside the world. A search hashes every field.
struct JudgeState {
  std::vector<Mark> marks;  // For each expectation.
  // Those that were reached before what they name had started, in ascending order. Each rest looks again.
  std::vector<int32_t> put_off;
  bool has_broken_assertion = false;
};

// A run in progress. A copy continues on its own.
struct RunState : JudgeState {
  explicit RunState(const Program& program)
      : JudgeState{std::vector<Mark>(program.expectations.size())}, world(program) {}

  World world;
  int64_t unaudited_steps = 0;
};

struct BrokenAssertion {
  int32_t expectation = kNone;
  const Assertion* assertion = nullptr;
  Breach breach;
  std::string happened;
  std::shared_ptr<const World> world;  // As it was then; kept for the first few only.
};

// What a run keeps for explaining itself.
struct Evidence {
  std::vector<BrokenAssertion> broken;
  // From just before something that waited was given up; the first few only.
  std::vector<std::shared_ptr<const World>> before_giving_up;
};

// Judges expectations as a run reaches them, and audits it after each step.
class Judge : public Observer {
 public:
  // `listener` hears of all that happens.
  explicit Judge(RunState& state, Evidence* evidence = nullptr, Observer* listener = nullptr)
      : state_(state), evidence_(evidence), listener_(listener) {}

  // False once the run is over, or the audit has failed.
  bool Advance(Chooser& chooser);
  const absl::Status& status() const { return status_; }

  void OnExpectation(const World& world, int32_t expectation) override;
  void OnRest(const World& world) override;
  void OnNotice(const World& world, const Notice& notice) override;
  void OnTrace(const World& world, const TraceEvent& traced) override;

 private:
  void Decide(int32_t expectation, bool was_put_off);
  void DecideWhatWasPutOff(bool is_over);

  RunState& state_;
  Evidence* evidence_;
  bool has_kept_this_event_ = false;
  Observer* listener_;
  absl::Status status_;
};

enum class RunVerdict : uint8_t { kPass, kFail, kUnknown };

const char* NameOf(RunVerdict verdict);

// How a run fails, the gravest last.
enum class Failing : uint8_t {
  kNot,
  kExpectation,
  kInvariant,
  kWaitsForEver,
  kDoesNotSurvive,
  kDoesNotStart
};

// These take a finished run.
RunVerdict VerdictOf(const RunState& state);
Failing FailingOf(const RunState& state);
// Whether an expectation that was never reached counts against the run.
bool IsMissed(const RunState& state, int32_t expectation);
// For each `expect` step, over all its copies: broken if any is broken or missed.
std::vector<Mark> MarksBySource(const RunState& state);

struct RunResult {
  RunState state;
  Evidence evidence;
  RunVerdict verdict = RunVerdict::kUnknown;
};

// These fail only if the audit finds a bug in pgsim.
absl::Status RunToEnd(RunResult& run, Chooser& chooser, Observer* listener = nullptr);
absl::StatusOr<RunResult> RunOnce(const Program& program, Chooser& chooser, Observer* listener = nullptr);

}  // namespace pgsim::sim
