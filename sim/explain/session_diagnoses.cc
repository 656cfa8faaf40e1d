#include "sim/explain/session_diagnoses.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/judge/audit.h"
#include "sim/check/search/check.h"
#include "sim/explain/causes.h"
#include "sim/explain/removal.h"
#include "sim/explain/warnings.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostSessionDiagnoses = 24;
constexpr uint64_t kSeedsForAFailure = 8;
constexpr int64_t kEffortForAFailure = 400'000;

absl::StatusOr<Diagnosis> DiagnoseCall(const Session& session, const Party& party) {
  const World& world = session.WorldWhereItWaited(party);
  PGSIM_ASSIGN_OR_RETURN(Diagnosis diagnosis, party.group != kNone ? DiagnoseGroup(world, party.group)
                                                                   : DiagnoseWork(world, party.work));
  if (IsWaiting(world, party)) ConsiderAutoscaler(world, diagnosis);
  diagnosis.world = &world;
  diagnosis.step = &StepOf(world, {party.group, party.work});
  if (&world != &session.world())
    diagnosis.notes.emplace_back(
        "given up", "it was withdrawn after " + Decimal(std::round(ToSeconds(world.now))) + " s");
  if (!diagnosis.step->description.empty())
    diagnosis.notes.emplace_back("asked at", diagnosis.step->description);
  return diagnosis;
}

// A group or work that ends badly in the run, as the session knows it.
Party InSession(const Session& session, const World& recorded, const CallKeys& keys, const Party& party) {
  if (party == Party()) return party;
  const auto found = keys.find(NameOf(recorded, party));
  return found == keys.end() ? Party() : session.PartyOf(found->second);
}

absl::StatusOr<std::optional<RunResult>> SomeFailingRun(const Program& program) {
  for (uint64_t seed = 1; seed <= kSeedsForAFailure; ++seed) {
    SeededChooser chooser(seed);
    PGSIM_ASSIGN_OR_RETURN(RunResult run, RunOnce(program, chooser));
    if (run.verdict == RunVerdict::kFail) return std::optional(std::move(run));
  }
  PGSIM_ASSIGN_OR_RETURN(
      const CheckResult found,
      Check(program, {.budget = kEffortForAFailure / (program.size() + 100), .goal = Goal::kAlwaysOrNot}));
  if (!found.failing) return std::optional<RunResult>();
  RouteChooser chooser(*found.failing);
  PGSIM_ASSIGN_OR_RETURN(RunResult run, RunOnce(program, chooser));
  return std::optional(std::move(run));
}

// Only a search can tell that the calls would have started had they come further apart.
void AdoptOvertaking(const Session& session, const CallKeys& keys, const Diagnosis& recorded,
                     Diagnosis& diagnosis) {
  std::vector<Notice> overtakings = recorded.overtakings;
  for (Notice& notice : overtakings) {
    const Party later = InSession(session, *recorded.world, keys, {notice.group, notice.work});
    notice.group = later.group;
    notice.work = later.work;
    notice.passed = InSession(session, *recorded.world, keys, notice.passed);
    if (later == Party() || notice.passed == Party()) return;
  }
  diagnosis.notes.emplace(diagnosis.notes.begin(), TitleOf(diagnosis.code), diagnosis.summary);
  diagnosis.code = recorded.code;
  diagnosis.summary = recorded.summary;
  diagnosis.overtakings = std::move(overtakings);
}

}  // namespace

absl::StatusOr<Explanation> ExplainSession(const Session& session, const std::vector<Party>& stuck) {
  const World& world = session.world();
  PGSIM_RETURN_IF_ERROR(Audit(world));
  Explanation explanation;
  std::vector<Diagnosis>& diagnoses = explanation.diagnoses;
  // Equal calls from one line share a diagnosis, and work shares that of the group that it waits for.
  std::map<const Step*, size_t> by_step;
  for (const Party& party : stuck) {
    const GroupId blamed =
        party.work != kNone ? GroupToBlame(session.WorldWhereItWaited(party), party.work) : kNone;
    const Step* step =
        &StepOf(world, blamed != kNone ? LooseEnd{.group = blamed} : LooseEnd{party.group, party.work});
    if (!by_step.contains(step)) {
      if (diagnoses.size() == kMostSessionDiagnoses) {
        ++explanation.undiagnosed;
        continue;
      }
      by_step[step] = diagnoses.size();
      PGSIM_ASSIGN_OR_RETURN(diagnoses.emplace_back(),
                             DiagnoseCall(session, blamed != kNone ? Party{.group = blamed} : party));
    }
    Diagnosis& diagnosis = diagnoses[by_step[step]];
    if (diagnosis.party == party) continue;
    (blamed != kNone ? diagnosis.affected : diagnosis.alike).push_back(NameOf(world, party));
    if (blamed == kNone && &session.WorldWhereItWaited(party) == diagnosis.world)
      diagnosis.sharers.push_back(party);
  }
  NameWhatToRemove(diagnoses, nullptr);
  for (Diagnosis& diagnosis : DiagnoseScaleUps(world)) diagnoses.push_back(std::move(diagnosis));
  explanation.warnings = FindWarnings(world);
  return explanation;
}

absl::Status AddRecordedFixes(const Session& session, const Program& recorded, const CallKeys& keys,
                              Explanation& explanation) {
  PGSIM_ASSIGN_OR_RETURN(const std::optional<RunResult> run, SomeFailingRun(recorded));
  if (!run) return absl::OkStatus();
  PGSIM_ASSIGN_OR_RETURN(Explanation found, Explain(*run));
  for (Diagnosis& other : found.diagnoses) {
    const Party party =
        other.world == nullptr ? Party() : InSession(session, *other.world, keys, other.party);
    if (party == Party() || other.code == Code::kStartsAfterScaling) continue;
    const Step* step = &StepOf(session.world(), {party.group, party.work});
    const auto own = std::ranges::find(explanation.diagnoses, step, &Diagnosis::step);
    if (own == explanation.diagnoses.end() || !own->fixes.empty()) continue;
    own->fixes = std::move(other.fixes);
    for (Fix& fix : own->fixes) fix.is_of_calls_so_far = true;
    if (other.code == Code::kOvertaken && !session.world().history.overtakings().empty())
      AdoptOvertaking(session, keys, other, *own);
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
