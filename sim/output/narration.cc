#include "sim/output/narration.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/check/judge/facts.h"
#include "sim/base/words.h"
#include "sim/ray/core/lease_queues.h"
#include "sim/scenario/interpreter/occupy_gpus.h"
#include "sim/output/host_report.h"
#include "sim/check/search/host_print.h"

namespace pgsim::sim {
namespace {

// `a, b and 7 more`.
template <typename NameOfOption>
std::string OptionList(const Choice& choice, const NameOfOption& name) {
  constexpr size_t kShown = 4;
  std::vector<std::string> names;
  for (size_t position = 0; position < std::min(choice.count, kShown); ++position)
    names.push_back(name(choice.option(position)));
  if (choice.count > kShown) names.back() = absl::StrCat(choice.count - kShown + 1, " more");
  return ListOf(names);
}

std::string DescribeAction(const World& world, const Instruction& instruction, int32_t member) {
  const Program& program = *world.program;
  switch (instruction.op) {
    case Op::kSubmit:
      return "submit " +
             (member == kNone ? program.PlanOf(instruction.members[0]).name : program.WorkName(member));
    case Op::kCreateGroup:
      return "create " + program.groups[instruction.members[0]].name;
    case Op::kRemoveGroup:
      return "remove " + (member == kNone ? "groups" : program.groups[member].name);
    case Op::kKillActor:
      return "kill " + (member == kNone ? "actors" : program.WorkName(member));
    case Op::kAddNode:
      return "add " + (member == kNone ? "nodes" : program.NodeName(member));
    case Op::kKillNode:
      return "kill " + (member == kNone ? "nodes" : program.NodeName(member));
    case Op::kDrainNode:
      return "drain " + (member == kNone ? "nodes" : program.NodeName(member));
    case Op::kStartHostJob:
    case Op::kStopHostJob: {
      const auto* stop = std::get_if<StopHostJobStep>(&instruction.step->action);
      return (stop == nullptr ? "start "
              : stop->crashes ? "crash "
                              : "end ") +
             (member == kNone ? "host jobs" : program.hosts[instruction.host].tenants[member].name);
    }
    case Op::kFork:
      if (const auto* framework = std::get_if<FrameworkStep>(&instruction.step->action))
        return framework->op + " " + framework->name;
      return "begin concurrent steps";
    case Op::kExpect:
      return "expect " + DescribeExpectation(*instruction.step);
    case Op::kRank:
      return "give ranks";
    case Op::kWait:
      return "wait";
    case Op::kSleep:
      break;
  }
  return "advance " + Decimal(ToSeconds(instruction.duration)) + " s";
}

std::string DescribeStep(const World& world, const Instruction& instruction) {
  if (instruction.op == Op::kSubmit && instruction.members.empty()) return "submit nothing";
  return DescribeAction(world, instruction, instruction.members.size() == 1 ? instruction.members[0] : kNone);
}

std::string DescribeScriptStep(const World& world, ScriptId id) {
  const ScriptPlan& plan = world.program->scripts[id];
  const Script& script = world.scripts[id];
  const std::string who = plan.owner == kNone ? "" : world.program->WorkName(plan.owner);
  if (script.state == ScriptState::kWaking) return who + " wakes";
  if (script.next == std::ssize(plan.instructions))
    return plan.parent == kNone ? who + " ends its steps" : "a concurrent step ends";
  return (who.empty() ? "" : who + ": ") + DescribeStep(world, plan.instructions[script.next]);
}

std::string DescribeEvent(const World& world, const Event& event) {
  const Program& program = *world.program;
  switch (event.kind) {
    case EventKind::kStep:
      return DescribeScriptStep(world, event.subject);
    case EventKind::kMember:
      return DescribeAction(world, world.CurrentInstruction(event.subject), event.member);
    case EventKind::kFinish:
      return program.WorkName(event.subject) + " finishes";
    case EventKind::kResubmit:
      return "resubmit " + program.WorkName(event.subject);
    case EventKind::kRequest:
      return "the loop goes on to " + program.WorkName(event.subject);
    case EventKind::kTimeout:
      return program.WorkName(event.subject) + " times out";
    case EventKind::kHostStep:
      return program.hosts[event.subject].tenants[event.member].name + " takes a step";
    case EventKind::kBoot:
      return program.NodeName(event.subject) + " joins";
    case EventKind::kAttempt:
      return "retry " + GroupName(world, event.subject);
    default:
      return program.WorkName(HeadOf(world, event.line)) + " takes the free room";
  }
}

const std::string& NameMadeBy(const Step& step) {
  const auto* group = std::get_if<GroupStep>(&step.action);
  return group != nullptr ? group->name : std::get<WorkStep>(step.action).name;
}

// Empty for a choice that is not worth a line.
std::string DescribeChoice(const World& world, const Choice& choice, size_t picked) {
  const Program& program = *world.program;
  const int32_t option = choice.option(picked);
  const auto node = [&](NodeId id) { return program.NodeName(id); };
  switch (choice.kind) {
    case ChoiceKind::kBundleTie:
      return absl::StrCat(GroupName(world, choice.subject), ": tie between ", OptionList(choice, node), ": ",
                          node(option));
    case ChoiceKind::kNodeOrder:
      return absl::StrCat("lowest node id among ", OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kAddressOrder:
      return absl::StrCat("lowest address among ", OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kRandomNode:
      return absl::StrCat(program.WorkName(choice.subject), " goes to any of ", OptionList(choice, node),
                          ": ", node(option));
    case ChoiceKind::kDecidingNode:
      return absl::StrCat(program.WorkName(choice.subject), " is scheduled by any of ",
                          OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kIdleNode:
      return absl::StrCat("the autoscaler stops one of ", OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kRankOrder:
      return absl::StrCat(program.rankings[choice.subject].name, "[", choice.detail, "] is on any of ",
                          OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kBundleOrder:
      return absl::StrCat("index -1 takes ", program.topology.resources.name(choice.detail), " from any of ",
                          GroupName(world, choice.subject), "'s bundles ",
                          OptionList(choice, [](int32_t bundle) { return std::to_string(bundle); }), ": ",
                          option);
    case ChoiceKind::kNextInQueue:
      return absl::StrCat("next of the waiting ",
                          OptionList(choice, [&](WorkId id) { return program.WorkName(id); }), ": ",
                          program.WorkName(option));
    case ChoiceKind::kShuffle:
      return absl::StrCat("next in the shuffle of ",
                          program.hosts[choice.subject].tenants[choice.detail].name, ", of the GPUs ",
                          OptionList(choice, [](int32_t gpu) { return std::to_string(gpu); }), ": ", option);
    case ChoiceKind::kTopK:
      return absl::StrCat(program.WorkName(choice.subject), " takes one of the best ", choice.count,
                          " nodes: number ", option + 1);
    case ChoiceKind::kResourceOrder:
      return absl::StrCat(program.topology.resources.name(choice.subject), " hashes to place ", option + 1,
                          " of ", choice.count);
    case ChoiceKind::kBundleDevice:
      return absl::StrCat(GroupName(world, choice.subject), " takes one of ", choice.count,
                          " equally good GPUs: number ", option + 1);
    case ChoiceKind::kLossMoment: {
      const Step* step = program.loss_moments[picked];
      return absl::StrCat(node(program.node_to_lose), " is lost ",
                          step == nullptr ? "at the end" : "while " + NameMadeBy(*step) + " is on it");
    }
    case ChoiceKind::kNextEvent:
      break;
  }
  const Event event = world.agenda[picked];
  return IsMoot(world, event)
             ? ""
             : absl::StrCat("first of ", choice.count, " concurrent events: ", DescribeEvent(world, event));
}

std::string DescribeGroupEvent(const World& world, const TraceEvent& traced) {
  const std::string bundle =
      traced.detail == kNone ? "all its bundles" : absl::StrCat("bundle ", traced.detail);
  switch (traced.kind) {
    case TraceKind::kGroupRejected:
      return "is REJECTED";
    case TraceKind::kGroupPlaced:
      return "is CREATED: " + PlacementText(*world.program, world.groups[traced.subject].Nodes());
    case TraceKind::kGroupFailed:
      return "FAILED: no node has room for " + bundle;
    case TraceKind::kGroupRefused:
      return "FAILED: the devices of " + world.program->NodeName(traced.detail) + " cannot hold its share";
    case TraceKind::kGroupInfeasible:
      return "is INFEASIBLE, and parked until a node joins: no place for " + bundle;
    case TraceKind::kGroupBlocked:
      return "is not tried while another group is rescheduling";
    case TraceKind::kGroupHeldUnseen:
      return "stays waiting, as on the live cluster, although the dump leaves room for it";
    case TraceKind::kGroupLostBundles:
      return "is RESCHEDULING: it had bundles on " + world.program->NodeName(traced.detail);
    default:
      return "is REMOVED";
  }
}

std::string DescribeWorkEvent(const World& world, const TraceEvent& traced) {
  const Work& work = world.work[traced.subject];
  const std::vector<int> gpus = GpuIdsOf(work);
  switch (traced.kind) {
    case TraceKind::kWorkRejected:
      return "is REJECTED";
    case TraceKind::kWorkQueued:
      return traced.detail == kNone ? "waits for a feasible node"
                                       : "queues on " + world.program->NodeName(traced.detail);
    case TraceKind::kWorkStarted:
      return "starts on " + world.program->NodeName(work.node) +
             (gpus.empty() ? "" : " with GPU " + absl::StrJoin(gpus, ","));
    case TraceKind::kWorkBlocked:
      return "blocks, and gives back its CPU";
    case TraceKind::kWorkWoke:
      return "wakes, and takes back its CPU";
    case TraceKind::kWorkLost:
      return absl::StrCat("will be retried: ", Describe(work.cause));
    default:
      return absl::StrCat("is ", NameOf(work.state), work.state == WorkState::kDead ? ": " : "",
                          Describe(work.cause));
  }
}

bool RunsHostJobs(const Program& program, ScriptId script) {
  if (script == kNone) return false;
  const std::vector<Instruction>& steps = program.scripts[script].instructions;
  return std::any_of(steps.begin(), steps.end(),
                     [](const Instruction& step) { return IsOnHostJobs(step.op); });
}

// What host jobs do is told deed by deed, which says more than these choices would.
bool ShowsInHostNews(const World& world, const Choice& choice, size_t picked) {
  if (choice.kind != ChoiceKind::kNextEvent) return choice.kind == ChoiceKind::kShuffle;
  const Program& program = *world.program;
  const Event event = world.agenda[picked];
  if (event.kind == EventKind::kStep) return RunsHostJobs(program, event.subject);
  if (event.kind == EventKind::kMember && world.CurrentInstruction(event.subject).op == Op::kSubmit)
    return RunsHostJobs(program, program.PlanOf(event.member).BodyOf(event.member));
  return HostOfEvent(world, event) != kNone;
}

class Narrator final : public Observer, public Chooser {
 public:
  Narrator(const Route& route, Detail detail, Story& story) : route_(route), detail_(detail), story_(story) {}

  size_t Choose(const Choice& choice) override {
    const size_t picked = route_.Choose(choice);
    const World& world = story_.run.state.world;
    if (detail_ == Detail::kEverything ||
        (detail_ == Detail::kChoices && route_.last_mattered() && !ShowsInHostNews(world, choice, picked))) {
      Say(StoryLine::Kind::kChoice, DescribeChoice(world, choice, picked));
    }
    return picked;
  }
  std::optional<uint64_t> order_seed() const override { return route_.order_seed(); }

  void OnTrace(const World& world, const TraceEvent& traced) override {
    const bool leads_to_verdict = IsHostNews(world, traced) && !story_.run.state.has_broken_assertion;
    if (detail_ == Detail::kNothing || (detail_ == Detail::kChoices && !leads_to_verdict)) return;
    Say(traced.kind == TraceKind::kRootStep ? StoryLine::Kind::kStep : StoryLine::Kind::kEvent,
        DescribeTraceEvent(world, traced));
  }

  bool went_astray() const { return route_.went_astray(); }

 private:
  void Say(StoryLine::Kind kind, std::string text) {
    if (!text.empty()) story_.lines.push_back({kind, story_.run.state.world.now, std::move(text)});
  }

  RouteChooser route_;
  Detail detail_;
  Story& story_;
};

}  // namespace

std::string DescribeTraceEvent(const World& world, const TraceEvent& traced) {
  const Program& program = *world.program;
  switch (traced.kind) {
    case TraceKind::kRootStep:
      return DescribeStep(world, program.scripts[kRootScript].instructions[traced.subject]);
    case TraceKind::kClock:
      return "the clock reads " + Decimal(ToSeconds(world.now)) + " s";
    case TraceKind::kNodeLaunched:
      return "the autoscaler starts " + program.NodeName(traced.subject);
    case TraceKind::kNodeIdledOut:
      return "the autoscaler stops " + program.NodeName(traced.subject) + ", which is idle";
    case TraceKind::kNodeJoined:
      return program.NodeName(traced.subject) + " joins";
    case TraceKind::kNodeDraining:
      return program.NodeName(traced.subject) + " is draining";
    case TraceKind::kNodeRefusedDrain:
      return program.NodeName(traced.subject) + " is in use, and refuses to drain";
    case TraceKind::kNodeDied:
      return program.NodeName(traced.subject) + " is gone";
    case TraceKind::kHostDeed:
    case TraceKind::kHostJobChanged:
      return DescribeHostEvent(world, traced);
    case TraceKind::kTimedOut:
      return absl::StrCat(program.WorkName(traced.subject), " is asked for anew, after ",
                          CountOf(TimeoutsOf(world, traced.subject), "timeout"));
    case TraceKind::kRanked:
      return program.rankings[traced.subject].name + "[0] is " +
             program.WorkName(world.rankings[traced.subject][0].work);
    case TraceKind::kNoEffect:
      return world.CurrentInstruction(traced.subject).step->location.path + " finds nothing to act on";
    default:
      break;
  }
  return traced.kind < TraceKind::kWorkRejected
             ? GroupName(world, traced.subject) + " " + DescribeGroupEvent(world, traced)
             : program.WorkName(traced.subject) + " " + DescribeWorkEvent(world, traced);
}

absl::StatusOr<Story> Tell(const Program& program, const Route& route, Detail detail) {
  Story story{RunResult{RunState(program)}};
  Narrator narrator(route, detail, story);
  PGSIM_RETURN_IF_ERROR(RunToEnd(story.run, narrator, &narrator));
  if (narrator.went_astray()) {
    return program.scenario->location.Error(
        "the replay token does not fit: the scenario or pgsim has changed since it was made");
  }
  return story;
}

}  // namespace pgsim::sim
