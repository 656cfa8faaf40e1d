#include "sim/scenario/bursts.h"

#include <algorithm>
#include <span>

namespace pgsim::sim {
namespace {

bool Kills(const Instruction& step) { return step.Is(Action::kKillActor) || step.Is(Action::kRestartActor); }

// What a dump or a job's entrypoint stands for is there before the driver's first call.
bool IsCall(const Program& program, const Instruction& step) {
  if (step.op == Op::kCreateGroup) {
    const GroupPlan& group = program.groups[step.members[0]];
    return group.starts_on.empty() && !group.spec().seen_waiting;
  }
  if (step.op != Op::kSubmit) return Kills(step) || step.Is(Action::kRemoveGroup);
  const auto& work = std::get<WorkStep>(step.step->action);
  return work.kind != WorkKind::kJob && !work.is_entrypoint && !work.is_live;
}

// Whether the steps up to the next call come only after all that `submit` makes has arrived.
bool IsSeenThrough(const Instruction& submit, std::span<const Instruction> later) {
  const auto covers = [&](const SubjectRange& range) {
    return range.first.kind == SubjectKind::kWork && range.first.index <= submit.members.front() &&
           range.first.index + range.count > submit.members.back();
  };
  for (const Instruction& step : later) {
    if (step.op != Op::kWait) return Kills(step) && std::ranges::includes(step.members, submit.members);
    if (std::ranges::any_of(step.awaited, covers)) return true;
  }
  return true;
}

void MarkScript(const Program& program, std::vector<Instruction>& steps, bool is_root) {
  // What comes later in the burst.
  bool has_call = false;
  bool asks_for_room = false;
  bool has_group = false;
  for (auto at = std::ssize(steps) - 1; at >= 0; --at) {
    Instruction& step = steps[at];
    // The scenario's own wait never blocks, so an advance after it stands for the time that it took.
    const bool ends_a_wait = is_root && step.op == Op::kSleep && at > 0 && steps[at - 1].op == Op::kWait;
    const bool is_call = IsCall(program, step);
    if (has_call && (is_call || step.op == Op::kWait || ends_a_wait)) {
      steps[at + 1].joins_burst = true;
      step.goes_on = step.op == Op::kSubmit
                         ? !step.members.empty() && !IsSeenThrough(step, std::span(steps).subspan(at + 1))
                     : step.Is(Action::kRemoveGroup) ? has_group
                                                     : asks_for_room;
    }
    if (!is_call && step.op != Op::kWait) has_call = asks_for_room = has_group = false;
    has_call |= is_call;
    asks_for_room |= is_call && step.op != Op::kAction;
    has_group |= is_call && step.op == Op::kCreateGroup;
  }
}

}  // namespace

void MarkBursts(Program& program) {
  if (program.is_settled) return;
  for (ScriptId id{0}; id < program.scripts.next_id(); ++id)
    MarkScript(program, program.scripts[id].instructions, id == kRootScript);
}

}  // namespace pgsim::sim
