#include "sim/explain/diagnosis.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "sim/check/judge/facts.h"
#include "sim/explain/causes.h"
#include "sim/explain/fixes.h"
#include "sim/explain/overtaking.h"
#include "sim/explain/removal.h"
#include "sim/explain/warnings.h"

namespace pgsim::sim {
namespace {

constexpr int64_t kMostDiagnoses = 200;
// Each diagnosis reads the whole state, so a large one gets fewer.
constexpr int64_t kDiagnosisEffort = 4'000'000;

constexpr std::pair<const char*, const char*> kCodeNames[] = {
    {"rejected", "rejected at the call"},
    {"target-gone", "target gone"},
    {"never-fits", "never fits"},
    {"fragmented-devices", "fragmented devices"},
    {"does-not-fit-together", "does not fit together"},
    {"queue-blocked", "queue blocked"},
    {"heuristic-miss", "Ray's heuristic misses a placement"},
    {"wrong-bundle", "wrong bundle"},
    {"deadlock", "deadlock"},
    {"held-by-others", "held by others"},
    {"held-unseen", "held by something that the dump lacks"},
    {"ended-first", "ended before it could start"},
    {"invariant-broken", "invariant broken"},
    {"shared-device", "shared device"},
    {"overtaken", "calls came too close together"},
    {"starts-after-scaling", "starts after nodes are added"},
    {"exceeds-maximum", "exceeds a maximum"},
    {"autoscaler-stall", "autoscaler stall"},
};

// Copies of one step that ended alike.
struct Batch {
  std::vector<WorkId> copies;
  GroupId blamed = kNone;
  bool is_expected = true;
};

class Explainer {
 public:
  explicit Explainer(const RunResult& run) : run_(run), world_(run.state.world), program_(*world_.program) {
    for (const LooseEnd& end : FindLooseEnds(world_)) unexpected_.insert({end.group, end.work, end.script});
  }

  absl::StatusOr<Explanation> Run() && {
    std::map<std::tuple<PlanId, WorkState, GroupId>, Batch> batches;
    for (const LooseEnd& end : FindBadEnds(world_)) {
      if (end.work != kNone) {
        const GroupId blamed = GroupToBlame(WorldOf(end), end.work);
        Batch& batch = batches[{program_.declaration_of[end.work], world_.work[end.work].state, blamed}];
        batch.copies.push_back(end.work);
        batch.blamed = blamed;
        batch.is_expected = batch.is_expected && IsExpected(end);
      } else if (!JoinsAnEqualGroup(end) && HasRoom()) {
        PGSIM_RETURN_IF_ERROR(Add(end, IsExpected(end)));
      }
    }
    for (const auto& [key, batch] : batches) PGSIM_RETURN_IF_ERROR(AddBatch(batch));
    NameWhatToRemove(explanation_.diagnoses, &world_);
    for (const BrokenAssertion& broken : run_.evidence.broken) {
      if (std::optional<Diagnosis> diagnosis = DiagnoseAssertion(broken); diagnosis && HasRoom()) {
        diagnosis->world = broken.world.get();
        explanation_.diagnoses.push_back(*std::move(diagnosis));
      }
    }
    std::ranges::stable_sort(explanation_.diagnoses, {},
                             [](const Diagnosis& d) { return std::pair(d.is_expected, d.is_a_sequel); });
    for (Diagnosis& diagnosis : DiagnoseScaleUps(world_))
      explanation_.diagnoses.push_back(std::move(diagnosis));
    explanation_.warnings = FindWarnings(world_);
    return std::move(explanation_);
  }

 private:
  bool IsExpected(const LooseEnd& end) const {
    return !unexpected_.contains({end.group, end.work, end.script});
  }

  // Pending groups that ask for the same wait for the same reason, unless each is in a cycle of its own.
  bool JoinsAnEqualGroup(const LooseEnd& end) {
    if (end.group == kNone || world_.groups[end.group].state != GroupState::kPending) return false;
    const GroupPlan& plan = world_.GroupPlanOf(end.group);
    for (Diagnosis& other : explanation_.diagnoses) {
      if (other.party.group == kNone || other.state != "PENDING" || !other.cycle.empty() ||
          other.world != &world_ ||
          world_.groups[other.party.group].queueing != world_.groups[end.group].queueing ||
          other.is_expected != IsExpected(end))
        continue;
      const GroupPlan& first = world_.GroupPlanOf(other.party.group);
      const bool is_equal = first.written == plan.written &&
                            first.request.shape_of == plan.request.shape_of &&
                            first.spec().strategy == plan.spec().strategy &&
                            first.spec().topology_strategy == plan.spec().topology_strategy &&
                            first.spec().selectors == plan.spec().selectors;
      if (!is_equal) continue;
      other.alike.push_back(GroupName(world_, end.group));
      other.sharers.push_back({.group = end.group});
      other.affected_steps.push_back(plan.step);
      diagnosed_with_[end.group] = other.party.group;
      return true;
    }
    return false;
  }

  bool HasRoom() {
    const int64_t most = std::clamp<int64_t>(kDiagnosisEffort / program_.size(), 3, kMostDiagnoses);
    if (std::ssize(explanation_.diagnoses) < most) return true;
    ++explanation_.undiagnosed;
    return false;
  }

  bool WasGivenUp(const LooseEnd& end) const {
    return end.script == kNone && WasLeftWaiting(world_, {end.group, end.work});
  }

  // The last state in which it waited, or the one in which it was rejected, if that was kept.
  const World& WorldOf(const LooseEnd& end) const {
    const World* last = &world_;
    for (const auto& kept : run_.evidence.before_giving_up) {
      if (end.group != kNone && end.group < std::ssize(kept->groups) &&
          kept->groups[end.group].state == GroupState::kRejected)
        return *kept;
      if (WasGivenUp(end) && end.group < std::ssize(kept->groups) && IsWaiting(*kept, {end.group, end.work}))
        last = kept.get();
    }
    return *last;
  }

  absl::Status Add(const LooseEnd& end, bool is_expected) {
    const World& world = WorldOf(end);
    const Party party{end.group, end.work};
    Diagnosis diagnosis;
    if (end.script != kNone) {
      diagnosis = DiagnoseWait(world, end.script);
    } else if (WasGivenUp(end) && !IsStuckFast(world, party)) {
      diagnosis = DiagnoseEarlyEnd(world, party);
    } else {
      PGSIM_ASSIGN_OR_RETURN(
          diagnosis, end.group != kNone ? DiagnoseGroup(world, end.group) : DiagnoseWork(world, end.work));
      ConsiderAutoscaler(world, diagnosis);
      if (WasGivenUp(end)) diagnosis.notes.emplace_back("given up", HowItWasGivenUp(world, party));
    }
    diagnosis.world = &world;
    diagnosis.step = &StepOf(world_, end);
    if (!diagnosis.step->note.empty()) diagnosis.notes.emplace_back("setting", diagnosis.step->note);
    diagnosis.is_expected = is_expected;
    explanation_.diagnoses.push_back(std::move(diagnosis));
    return absl::OkStatus();
  }

  absl::Status AddBatch(const Batch& batch) {
    std::vector<Diagnosis>& diagnoses = explanation_.diagnoses;
    const auto cause = std::find_if(diagnoses.begin(), diagnoses.end(), [&](const Diagnosis& d) {
      return d.party.group ==
             (diagnosed_with_.contains(batch.blamed) ? diagnosed_with_.at(batch.blamed) : batch.blamed);
    });
    if (batch.blamed != kNone && cause != diagnoses.end()) {
      cause->affected.push_back(NameCopies(program_, batch.copies));
      cause->affected_steps.push_back(program_.PlanOf(batch.copies.front()).step);
      cause->is_expected = cause->is_expected && batch.is_expected;
    } else if (HasRoom()) {
      PGSIM_RETURN_IF_ERROR(Add({.work = batch.copies.front()}, batch.is_expected));
      diagnoses.back().subject = NameCopies(program_, batch.copies);
      for (const WorkId copy : std::span(batch.copies).subspan(1))
        diagnoses.back().sharers.push_back({.work = copy});
    }
    return absl::OkStatus();
  }

  const RunResult& run_;
  const World& world_;
  const Program& program_;
  std::set<std::tuple<GroupId, WorkId, ScriptId>> unexpected_;
  std::map<GroupId, GroupId> diagnosed_with_;
  Explanation explanation_;
};

}  // namespace

GroupId GroupToBlame(const World& world, WorkId id) {
  const Work& work = world.work[id];
  if (work.group == kNone) return kNone;
  const Group& group = world.groups[work.group];
  if (group.state == GroupState::kRejected) return work.group;
  const int32_t index = world.program->PlanOf(id).BundleOf(id);
  const bool lacks_bundle = index == kAnyBundle || group.bundles[index].node == kNone;
  return work.state == WorkState::kPending && IsWaiting(group) && lacks_bundle ? work.group : kNone;
}

const char* NameOf(Code code) { return kCodeNames[static_cast<int>(code)].first; }

const char* TitleOf(Code code) { return kCodeNames[static_cast<int>(code)].second; }

std::string NameOf(const World& world, const Party& party) {
  return party.group != kNone ? GroupName(world, party.group) : world.program->WorkName(party.work);
}

absl::StatusOr<Explanation> Explain(const RunResult& run, bool with_fixes, const Deadline& deadline) {
  PGSIM_ASSIGN_OR_RETURN(Explanation explanation, Explainer(run).Run());
  Diagnosis* first = explanation.diagnoses.data();
  if (run.verdict == RunVerdict::kFail && !explanation.diagnoses.empty() &&
      first->code != Code::kStartsAfterScaling) {
    PGSIM_ASSIGN_OR_RETURN(first->overtakings, OvertakingsToBlame(run.state.world, *first, deadline));
  }
  if (with_fixes) PGSIM_RETURN_IF_ERROR(FindFixes(run, explanation, deadline));
  if (!explanation.diagnoses.empty() && !first->overtakings.empty()) BlameOvertaking(run.state.world, *first);
  return explanation;
}

}  // namespace pgsim::sim
