#include "sim/explain/overtaking.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/search/check.h"
#include "sim/explain/step_tree.h"
#include "sim/scenario/compile.h"

namespace pgsim::sim {
namespace {

constexpr int64_t kStatesWhenSettled = 3000;

Party LaterOf(const Notice& notice) { return {notice.group, notice.work}; }

const Step* StepThatMade(const World& world, const Party& party) {
  return &StepOf(world, {party.group, party.work});
}

// As its step has it, which stands for all copies.
const std::string& WrittenName(const World& world, const Party& party) {
  return party.group != kNone ? world.GroupPlanOf(party.group).spec().name
                              : world.program->PlanOf(party.work).spec().name;
}

// A removal overtakes work that was asked for after the group.
const Instruction* RemovalIn(const World& world, const Notice& notice) {
  if (notice.group == kNone || (notice.lag != Lag::kInFlight && notice.lag != Lag::kUnfinished))
    return nullptr;
  const WorkPlan& passed = world.program->PlanOf(notice.passed.work);
  bool is_after = false;
  for (const Instruction& step : world.program->scripts[passed.script].instructions) {
    is_after |= step.step == passed.step;
    if (!is_after || std::ranges::count(step.members, world.groups[notice.group].origin) == 0) continue;
    if (step.op == Op::kCreateGroup || step.Is(Action::kRemoveGroup))
      return step.op == Op::kAction ? &step : nullptr;
  }
  return nullptr;
}

// Waiting for a task that runs long would change the job.
bool CanBeWaitedFor(const World& world, const Notice& notice) {
  if (notice.lag == Lag::kStillHeld || notice.lag == Lag::kFreshElsewhere) return false;
  const WorkPlan& plan = world.program->PlanOf(notice.passed.work);
  return !plan.duration;
}

struct Barrier {
  const Step* before = nullptr;
  std::string action;                // "making pg".
  std::vector<std::string> awaited;  // A pause, if this is empty.
};

// In the order of their steps.
void Insert(const std::vector<Barrier>& barriers, Draft& draft) {
  std::vector<std::pair<std::vector<Step>*, ptrdiff_t>> places;
  std::vector<std::string> sentences;
  for (const Barrier& barrier : barriers) {
    const Step* copy = &draft.StepFor(barrier.before);
    std::vector<Step>* list = &ListWith(draft.scenario(), copy);
    places.emplace_back(list, copy - list->data());
    sentences.push_back(
        (barrier.awaited.empty() ? "pause for a second" : "wait for " + ListOf(barrier.awaited)) +
        " before " + barrier.action);
  }
  draft.Say(ListOf(sentences));
  // From the last, so that each position and path still holds.
  for (auto at = std::ssize(barriers) - 1; at >= 0; --at) {
    const auto& [before, action, awaited] = barriers[at];
    Step step = WaitFor(awaited, before->location);
    if (awaited.empty()) step.action = AdvanceStep{1};
    draft.Record(before->location, "",
                 awaited.empty() ? R"({"op":"advance","seconds":1})" : JsonOfWait(awaited), true);
    places[at].first->insert(places[at].first->begin() + places[at].second, std::move(step));
  }
}

std::vector<Barrier> BarriersFor(const World& world, std::span<const Notice> overtakings, bool only_pauses) {
  std::map<const Step*, Barrier> by_step;
  std::set<const Step*> paused;
  for (const Notice& notice : overtakings) {
    const Instruction* removal = RemovalIn(world, notice);
    const Step* step = removal != nullptr ? removal->step : StepThatMade(world, LaterOf(notice));
    if (step->generated) continue;
    Barrier& barrier = by_step[step];
    barrier.action = (removal != nullptr ? "removing " : "making ") + WrittenName(world, LaterOf(notice));
    const std::string& passed = WrittenName(world, notice.passed);
    if (std::ranges::count(barrier.awaited, passed) == 0) barrier.awaited.push_back(passed);
    if (only_pauses || !CanBeWaitedFor(world, notice)) paused.insert(step);
  }
  std::vector<Barrier> barriers;
  ForEachStep(world.program->scenario->steps, [&](const Step& step) {
    if (!by_step.contains(&step)) return;
    barriers.push_back({&step, by_step[&step].action,
                        paused.contains(&step) ? std::vector<std::string>() : by_step[&step].awaited});
  });
  return barriers;
}

}  // namespace

std::string DescribeOvertaking(const World& world, const Notice& notice) {
  const std::string passed = notice.lag == Lag::kInFlight ? world.program->PlanOf(notice.passed.work).name
                                                          : NameOf(world, notice.passed);
  switch (notice.lag) {
    case Lag::kInFlight:
      if (RemovalIn(world, notice) != nullptr)
        return "is removed before the call for " + passed + " has arrived";
      return "passes the earlier call for " + passed;
    case Lag::kUnfinished:
      return "comes before the earlier task " + passed + " has ended";
    case Lag::kUnheard:
      return "is placed before the GCS has heard that " + passed + " has started";
    case Lag::kStillHeld:
      return "is scheduled before the room that " + passed + " held is seen to be free";
    case Lag::kFreshElsewhere:
      break;
  }
  return "is scheduled before its caller's node has heard of all the bundles of " + passed;
}

absl::StatusOr<std::vector<Notice>> OvertakingsToBlame(const World& world, const Diagnosis& diagnosis,
                                                       const Deadline& deadline) {
  std::vector<Notice> found;
  std::set<std::tuple<const Step*, const Step*, Lag>> pairs;
  for (const Notice& notice : world.history.overtakings()) {
    if (pairs.emplace(StepThatMade(world, LaterOf(notice)), StepThatMade(world, notice.passed), notice.lag)
            .second)
      found.push_back(notice);
  }
  if (found.empty()) return found;
  Scenario paused = *world.program->scenario;
  paused.settled = true;
  PGSIM_ASSIGN_OR_RETURN(const auto program, Compile(std::move(paused)));
  const int64_t states =
      std::clamp<int64_t>(kStatesWhenSettled * 100 / program->size(), 8, kStatesWhenSettled);
  PGSIM_ASSIGN_OR_RETURN(
      const CheckResult result,
      Check(*program, {.budget = states, .goal = Goal::kAlwaysOrNot, .deadline = deadline}));
  if (result.verdict != Verdict::kAlways) found.clear();
  std::ranges::stable_sort(found, {}, [&](const Notice& notice) {
    return notice.lag == Lag::kUnfinished                           ? 3
           : StepThatMade(world, notice.passed) == diagnosis.step   ? 0
           : StepThatMade(world, LaterOf(notice)) == diagnosis.step ? 1
                                                                    : 2;
  });
  return found;
}

void AddOrderEdits(const World& world, const std::vector<Notice>& overtakings, std::vector<Edit>& edits) {
  constexpr size_t kMostAlone = 8;
  const auto add = [&](std::optional<size_t> one, bool only_pauses) {
    std::vector<Barrier> barriers =
        BarriersFor(world, one ? std::span(overtakings).subspan(*one, 1) : overtakings, only_pauses);
    if (barriers.empty()) return;
    edits.push_back({"order", 1, [one, barriers = std::move(barriers)](Draft& draft, int) {
                       Insert(barriers, draft);
                       if (one) draft.Prevent(*one);
                     }});
  };
  for (const bool only_pauses : {false, true}) {
    for (size_t one = 0; one < std::min(overtakings.size(), kMostAlone); ++one) add(one, only_pauses);
    if (overtakings.size() > 1) add(std::nullopt, only_pauses);
  }
}

void BlameOvertaking(const World& world, Diagnosis& diagnosis) {
  constexpr size_t kMostTold = 3;
  for (const Fix& fix : diagnosis.fixes) {
    if (fix.overtaking) diagnosis.overtakings = {Notice(diagnosis.overtakings[*fix.overtaking])};
  }
  std::vector<std::string> parts;
  for (const Notice& notice :
       std::span(diagnosis.overtakings).first(std::min(kMostTold, diagnosis.overtakings.size())))
    parts.push_back(NameOf(world, LaterOf(notice)) + " " + DescribeOvertaking(world, notice));
  std::vector<std::pair<std::string, std::string>> notes;
  for (size_t part = 1; part < parts.size(); ++part) notes.emplace_back("also", parts[part]);
  if (diagnosis.broken == nullptr) notes.emplace_back(TitleOf(diagnosis.code), diagnosis.summary);
  if (diagnosis.broken != nullptr) notes.emplace(notes.begin(), "cause", parts.front());
  diagnosis.notes.insert(diagnosis.notes.begin(), notes.begin(), notes.end());
  diagnosis.summary = parts.front() + "; with a pause after each call, every run passes";
  diagnosis.code = Code::kOvertaken;
}

}  // namespace pgsim::sim
