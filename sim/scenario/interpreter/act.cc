#include "sim/scenario/interpreter/act.h"

#include "sim/scenario/interpreter/host_jobs.h"
#include "sim/scenario/interpreter/occupy_gpus.h"
#include "sim/scenario/interpreter/ranks.h"

namespace pgsim::sim {
namespace {

bool Meets(const World& world, const Precondition& precondition, NodeId callers_node) {
  const ResourceId resource = world.program->topology.resources.Find(precondition.resource);
  AmountSum free = 0;
  for (NodeId node{0}; node < world.cluster.node_count(); ++node) {
    if ((!precondition.on_callers_node || node == callers_node) && world.cluster.IsUp(node))
      free += world.cluster.Free(node, resource);
  }
  return free >= ToAmount(precondition.quantity);
}

Outcome MakeGroup(Driver& driver, ScriptId script, GroupId id) {
  const GroupPlan& plan = driver.program.groups[id];
  if (!plan.starts_on.empty()) return Outcome::kDone;
  const std::optional<Precondition>& test = plan.spec().precondition;
  const NodeId node = driver.world.NodeOfCaller(driver.program.scripts[script].owner);
  const bool is_real = !driver.program.is_weightless;
  const Rejection* raises =
      is_real && test && !plan.rejection && !Meets(driver.world, *test, node) ? &test->rejection : nullptr;
  driver.Submit(script, call::CreateGroup{id, raises, is_real && plan.spec().seen_waiting});
  return raises != nullptr ? Outcome::kRaised : Outcome::kDone;
}

NodeId TargetOf(const World& world, WorkId id) {
  const WorkPlan& plan = world.program->PlanOf(id);
  if (plan.policy != WorkPolicy::kAffinity) return kNone;
  if (plan.spec().target.beside_caller) return world.NodeOfCaller(world.program->OwnerOf(id));
  if (!plan.beside_rank || world.rankings[plan.beside_rank->owner].empty()) return kNone;
  return world.work[world.rankings[plan.beside_rank->owner][plan.beside_rank->index].work].node;
}

bool TakeAction(Driver& driver, ScriptId script, const Instruction& instruction, const Subject& subject) {
  const Action action = instruction.action;
  switch (action) {
    case Action::kRemoveGroup:
      return driver.Submit(script, call::RemoveGroup{subject.group()}, instruction.goes_on);
    case Action::kKillActor:
    case Action::kRestartActor:
      return driver.Submit(script, call::Kill{subject.work(), action == Action::kRestartActor},
                           instruction.goes_on);
    case Action::kAddNode:
      return HasPlaceToRun(driver.world, subject.node()) &&
             driver.Submit(script, call::JoinNode{subject.node()});
    case Action::kKillNode:
      return driver.Submit(script, call::KillNode{subject.node()});
    case Action::kDrainNode:
    case Action::kDrainIdleNode:
      return driver.Submit(script, call::DrainNode{subject.node(), action == Action::kDrainIdleNode});
    case Action::kStartHostJob:
    case Action::kEndHostJob:
    case Action::kCrashHostJob:
      return ActOnHostJob(driver, script, action, subject);
    case Action::kOccupyGpus:
      break;
  }
  GiveLoopATurn(driver.world, subject.work());
  return true;
}

}  // namespace

Outcome Act(Driver& driver, ScriptId script, int32_t member) {
  const Instruction& instruction = driver.world.CurrentInstruction(script);
  bool had_effect = true;
  switch (instruction.op) {
    case Op::kCreateGroup:
      return MakeGroup(driver, script, GroupId(member));
    case Op::kSubmit:
      driver.Submit(script, call::SubmitWork{WorkId(member), TargetOf(driver.world, WorkId(member))},
                    instruction.goes_on);
      break;
    case Op::kAction:
      had_effect = TakeAction(driver, script, instruction, instruction.SubjectOf(member));
      break;
    case Op::kRank:
      had_effect = AssignRanks(driver, member);
      break;
    case Op::kExpect:
      driver.observer.OnExpectation(driver.world, member);
      break;
    case Op::kFork:
    case Op::kWait:
    case Op::kSleep:
      break;  // The script takes these whole.
  }
  return had_effect ? Outcome::kDone : Outcome::kNoEffect;
}

}  // namespace pgsim::sim
