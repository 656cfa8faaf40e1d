#include "sim/output/narration.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/explain/diagnosis.h"
#include "sim/explain/overtaking.h"
#include "sim/output/host_report.h"
#include "sim/ray/core/lease_queues.h"
#include "sim/scenario/interpreter/occupy_gpus.h"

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
      return "submit " + (member == kNone ? program.PlanOf(WorkId(instruction.members[0])).name
                                          : program.WorkName(WorkId(member)));
    case Op::kCreateGroup:
      return "create " + program.groups[instruction.members[0]].name;
    case Op::kAction: {
      constexpr const char* kPlurals[] = {"groups", "bundles", "actors", "ranks", "nodes", "host jobs"};
      const Subject subject = instruction.SubjectOf(member);
      return absl::StrCat(
          TraitsOf(instruction.action).verb, " ",
          member == kNone ? kPlurals[static_cast<int>(subject.kind)] : program.NameOf(subject));
    }
    case Op::kFork:
      if (const auto* framework = std::get_if<FrameworkStep>(&instruction.step->action))
        return framework->op.empty() ? "begin one of several parts" : framework->op + " " + framework->name;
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
  if (script.next == std::ssize(plan.instructions)) {
    if (plan.parent == kNone) return who + " ends its steps";
    return plan.instructions.empty() ? "a concurrent step ends"
                                     : "the end of " + DescribeStep(world, plan.instructions.back());
  }
  const std::string step = DescribeStep(world, plan.instructions[script.next]);
  return who.empty() || step.find(who + ".") != std::string::npos ? step : who + ": " + step;
}

std::string DescribeEvent(const World& world, const Event& event) {
  const Program& program = *world.program;
  switch (event.kind) {
    case EventKind::kFinish:
      return program.WorkName(event.work) + " finishes";
    case EventKind::kResubmit:
      return "resubmit " + program.WorkName(event.work);
    case EventKind::kArrive:
      return "the call for " + program.WorkName(event.work) + " arrives";
    case EventKind::kRelease:
      return "what " + program.WorkName(event.work) + " held comes free";
    case EventKind::kWake:
      return program.WorkName(event.work) + " wakes";
    case EventKind::kTimeout:
      return "a wait times out";
    case EventKind::kBoot:
      return program.NodeName(event.at.node) + " joins";
    case EventKind::kAttempt:
      return "retry " + GroupName(world, event.at.group);
    case EventKind::kStart:
    case EventKind::kMove:
      break;
  }
  return program.WorkName(HeadOf(world, event.at)) + " takes the free room";
}

std::string DescribeTurn(const World& world, const Turn& turn) {
  switch (turn.kind) {
    case TurnKind::kStep:
      return DescribeScriptStep(world, turn.script);
    case TurnKind::kMember:
      return DescribeAction(world, world.CurrentInstruction(turn.script), turn.subject.index);
    case TurnKind::kHostStep:
      return world.program->NameOf(turn.subject) + " takes a step";
    case TurnKind::kRequest:
      break;
  }
  return "the loop asks for " + world.program->NameOf(turn.subject);
}

const std::string& NameMadeBy(const Step& step) {
  const auto* group = std::get_if<GroupStep>(&step.action);
  return group != nullptr ? group->name : std::get<WorkStep>(step.action).name;
}

// What follows the name of its group or work, if it has one. Empty for a notice that is not worth a line.
std::string Predicate(const World& world, const Notice& notice) {
  const Program& program = *world.program;
  const std::string bundle =
      notice.bundle == kNone ? "all its bundles" : absl::StrCat("bundle ", notice.bundle);
  const std::string node = notice.node == kNone ? "" : program.NodeName(notice.node);
  const Work work = notice.work == kNone ? Work() : world.work[notice.work];
  switch (notice.kind) {
    case NoticeKind::kOvertook:
      return " " + DescribeOvertaking(world, notice);
    case NoticeKind::kGroupRejected:
    case NoticeKind::kWorkRejected:
      return " is REJECTED";
    case NoticeKind::kGroupPlaced:
      return " is CREATED: " + PlacementText(program, world.groups[notice.group].Nodes());
    case NoticeKind::kGroupFailed:
      return " FAILED: no node has room for " + bundle;
    case NoticeKind::kGroupRefused:
      return " FAILED: the devices of " + node + " cannot hold its share";
    case NoticeKind::kGroupInfeasible:
      return " is INFEASIBLE, and parked until a node joins: no place for " + bundle;
    case NoticeKind::kGroupBlocked:
      return " is not tried while another group is rescheduling";
    case NoticeKind::kGroupHeldUnseen:
      return " stays waiting, as on the live cluster, although the dump leaves room for it";
    case NoticeKind::kGroupLostBundles:
      return " is RESCHEDULING: it had bundles on " + node;
    case NoticeKind::kGroupRemoved:
      return " is REMOVED";
    case NoticeKind::kWorkQueued:
      return node.empty() ? " waits for a feasible node" : " queues on " + node;
    case NoticeKind::kWorkStarted:
      return " starts on " + node +
             (GpuIdsOf(work).empty() ? "" : " with GPU " + absl::StrJoin(GpuIdsOf(work), ","));
    case NoticeKind::kWorkBlocked:
      return " blocks, and gives back its CPU";
    case NoticeKind::kWorkWoke:
      return " wakes, and takes back its CPU";
    case NoticeKind::kWorkLost:
      return absl::StrCat(" will be retried: ", Describe(work.cause));
    case NoticeKind::kWorkEnded:
      return absl::StrCat(" is ", NameOf(work.state), work.state == WorkState::kDead ? ": " : "",
                          Describe(work.cause));
    case NoticeKind::kClock:
      return "the clock reads " + Decimal(ToSeconds(world.now)) + " s";
    case NoticeKind::kNodeLaunched:
      return "the autoscaler starts " + node;
    case NoticeKind::kNodeIdledOut:
      return "the autoscaler stops " + node + ", which is idle";
    case NoticeKind::kNodeJoined:
      return node + " joins";
    case NoticeKind::kNodeDraining:
      return node + " is draining";
    case NoticeKind::kNodeRefusedDrain:
      return node + " is in use, and refuses to drain";
    case NoticeKind::kNodeDied:
      return node + " is gone";
    case NoticeKind::kEnding:
    case NoticeKind::kWaitOver:
    case NoticeKind::kScaledUp:
      break;
  }
  return "";
}

bool RunsHostJobs(const Program& program, ScriptId script) {
  if (script == kNone) return false;
  const std::vector<Instruction>& steps = program.scripts[script].instructions;
  return std::any_of(steps.begin(), steps.end(), [](const Instruction& step) { return step.host != kNone; });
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

  void OnNotice(const World& world, const Notice& notice) override {
    queues_.OnNotice(world, notice);
    if (detail_ == Detail::kEverything) Say(StoryLine::Kind::kEvent, DescribeNotice(world, notice));
  }
  void OnTrace(const World& world, const TraceEvent& traced) override {
    const bool leads_to_verdict = IsHostNews(world, traced) && !story_.run.state.has_broken_assertion;
    if (detail_ == Detail::kNothing || (detail_ == Detail::kChoices && !leads_to_verdict)) return;
    Say(traced.kind == TraceKind::kRootStep ? StoryLine::Kind::kStep : StoryLine::Kind::kEvent,
        DescribeTraceEvent(world, traced));
  }

  bool went_astray() const { return route_.went_astray(); }
  const QueueWatcher& queues() const { return queues_; }

 private:
  void Say(StoryLine::Kind kind, std::string text) {
    if (!text.empty()) story_.lines.push_back({kind, story_.run.state.world.now, std::move(text)});
  }

  RouteChooser route_;
  Detail detail_;
  Story& story_;
  QueueWatcher queues_;
};

}  // namespace

std::string DescribeOccurrence(const World& world, size_t position) {
  const Occurrence next = world.OccurrenceAt(position);
  const Event* event = std::get_if<Event>(&next);
  if (event == nullptr) return DescribeTurn(world, std::get<Turn>(next));
  return IsMoot(world, *event) ? "" : DescribeEvent(world, *event);
}

bool ShowsInHostNews(const World& world, const Choice& choice, size_t picked) {
  if (choice.kind != ChoiceKind::kNextEvent) return choice.kind == ChoiceKind::kShuffle;
  const Program& program = *world.program;
  if (world.TurnAt(picked) == kNone) return false;
  const auto& [kind, script, subject] = world.turns[world.TurnAt(picked)];
  if (kind == TurnKind::kStep) return RunsHostJobs(program, script);
  if (kind == TurnKind::kMember && world.CurrentInstruction(script).op == Op::kSubmit)
    return RunsHostJobs(program, program.PlanOf(subject.work()).BodyOf(subject.work()));
  return subject.kind == SubjectKind::kHostJob;
}

std::string DescribeChoice(const World& world, const Choice& choice, size_t picked) {
  const Program& program = *world.program;
  const int32_t option = choice.option(picked);
  const auto node = [&](int32_t id) { return program.NodeName(NodeId(id)); };
  switch (choice.kind) {
    case ChoiceKind::kBundleTie:
      return absl::StrCat(GroupName(world, GroupId(choice.subject)), ": tie between ",
                          OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kNodeOrder:
      return absl::StrCat("lowest node id among ", OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kAddressOrder:
      return absl::StrCat("lowest address among ", OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kRandomNode:
      return absl::StrCat(program.WorkName(WorkId(choice.subject)), " goes to any of ",
                          OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kDecidingNode:
      return absl::StrCat(program.WorkName(WorkId(choice.subject)), " is scheduled by any of ",
                          OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kHasHeard:
      return picked == 0 ? "" : "a node's latest report is still on its way";
    case ChoiceKind::kStaleNode:
    case ChoiceKind::kUnheardNode:
      return absl::StrCat("the late report is that of any of ", OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kLabelValue: {
      const std::string& label = world.GroupPlanOf(GroupId(choice.subject)).request.domain_label;
      const auto value = [&](int32_t id) { return *program.topology.Label(NodeId(id), label); };
      return absl::StrCat(GroupName(world, GroupId(choice.subject)), " tries first any one ", label, " of ",
                          OptionList(choice, value), ": ", value(option));
    }
    case ChoiceKind::kIdleNode:
      return absl::StrCat("the autoscaler stops one of ", OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kListedNode:
      return absl::StrCat(GroupName(world, GroupId(choice.subject)), " is pinned to any of ",
                          OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kRankOrder:
      return absl::StrCat(program.rankings[choice.subject].name, "[", choice.detail, "] is on any of ",
                          OptionList(choice, node), ": ", node(option));
    case ChoiceKind::kBundleOrder:
      return absl::StrCat("index -1 takes ", program.topology.resources.name(ResourceId(choice.detail)),
                          " from any of ", GroupName(world, GroupId(choice.subject)), "'s bundles ",
                          OptionList(choice, [](int32_t bundle) { return std::to_string(bundle); }), ": ",
                          option);
    case ChoiceKind::kNextInQueue:
      return absl::StrCat("next of the waiting ",
                          OptionList(choice, [&](int32_t id) { return program.WorkName(WorkId(id)); }), ": ",
                          program.WorkName(WorkId(option)));
    case ChoiceKind::kShuffle:
      return absl::StrCat("next in the shuffle of ",
                          program.hosts[choice.subject].tenants[choice.detail].name, ", of the GPUs ",
                          OptionList(choice, [](int32_t gpu) { return std::to_string(gpu); }), ": ", option);
    case ChoiceKind::kTopK:
      return absl::StrCat(program.WorkName(WorkId(choice.subject)), " takes one of the best ", choice.count,
                          " nodes: number ", option + 1);
    case ChoiceKind::kResourceOrder:
      return absl::StrCat(program.topology.resources.name(ResourceId(choice.subject)), " hashes to place ",
                          option + 1, " of ", choice.count);
    case ChoiceKind::kBundleDevice:
      return absl::StrCat(GroupName(world, GroupId(choice.subject)), " takes one of ", choice.count,
                          " equally good GPUs: number ", option + 1);
    case ChoiceKind::kLossMoment: {
      const Step* step = program.loss_moments[picked];
      return absl::StrCat(node(program.node_to_lose), " is lost ",
                          step == nullptr ? "at the end" : "while " + NameMadeBy(*step) + " is on it");
    }
    case ChoiceKind::kNextEvent:
      break;
  }
  const std::string next = DescribeOccurrence(world, picked);
  return next.empty() ? next : absl::StrCat("first of ", choice.count, " concurrent events: ", next);
}

std::string DescribeNotice(const World& world, const Notice& notice) {
  std::string predicate = Predicate(world, notice);
  if (predicate.empty() || (notice.group == kNone && notice.work == kNone)) return predicate;
  return NameOf(world, {notice.group, notice.work}) + predicate;
}

std::string DescribeTraceEvent(const World& world, const TraceEvent& traced) {
  const Program& program = *world.program;
  switch (traced.kind) {
    case TraceKind::kRootStep:
      return DescribeStep(world, program.scripts[kRootScript].instructions[traced.subject.index]);
    case TraceKind::kHostDeed:
    case TraceKind::kHostJobChanged:
      return DescribeHostEvent(world, traced);
    case TraceKind::kTimedOut:
      return absl::StrCat(program.NameOf(traced.subject), " is asked for anew, after ",
                          CountOf(TimeoutsOf(world, traced.subject.work()), "timeout"));
    case TraceKind::kRanked:
      return program.NameOf(traced.subject) + " is " + program.WorkName(WorkOf(world, traced.subject));
    case TraceKind::kNoEffect:
      break;
  }
  return world.CurrentInstruction(traced.script).step->location.path + " finds nothing to act on";
}

absl::StatusOr<Story> Tell(const Program& program, const Route& route, Detail detail) {
  Story story{RunResult{RunState(program)}};
  Narrator narrator(route, detail, story);
  PGSIM_RETURN_IF_ERROR(RunToEnd(story.run, narrator, &narrator));
  if (narrator.went_astray()) {
    return program.scenario->location.Error(
        "the replay token does not fit: the scenario or pgsim has changed since it was made");
  }
  story.queues = narrator.queues().Queues(story.run.state.world);
  return story;
}

}  // namespace pgsim::sim
