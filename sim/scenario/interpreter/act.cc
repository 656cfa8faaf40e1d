#include "sim/scenario/interpreter/act.h"

#include "sim/scenario/interpreter/data_parallel.h"
#include "sim/scenario/interpreter/dealing.h"
#include "sim/scenario/interpreter/device_ids.h"
#include "sim/scenario/interpreter/host_jobs.h"
#include "sim/scenario/interpreter/occupy_gpus.h"
#include "sim/scenario/interpreter/ranks.h"
#include "sim/scenario/own_devices.h"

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
  std::optional<Rejection> raises;
  if (is_real && !plan.rejection) {
    if (test && !Meets(driver.world, *test, node)) raises = test->rejection;
    if (plan.spec().layout) raises = PlanDataParallelPins(driver, id, node);
  }
  driver.Submit(script,
                call::CreateGroup{id, raises ? &*raises : nullptr, is_real && plan.spec().seen_waiting,
                                  is_real && plan.pinned_to_caller > 0
                                      ? std::vector<NodeId>(plan.pinned_to_caller, node)
                                      : TakePlannedPins(driver.world, id)});
  return raises ? Outcome::kRaised : Outcome::kDone;
}

// Whether the process that submits the work sees fewer devices than it is to use.
bool LacksOwnDevices(const World& world, WorkId id) {
  const Program& program = *world.program;
  const WorkPlan& plan = program.PlanOf(id);
  const std::optional<OwnDevices>& wanted = plan.spec().callers_devices;
  if (!wanted || program.is_weightless) return false;
  const WorkId process = ProcessThatSubmits(program, plan);
  const NodeId node = world.NodeOfCaller(process);
  const ResourceId device = program.topology.resources.Find(wanted->resource);
  int64_t seen = world.cluster.Total(node, device) / kUnit;
  const Vendor* manager = ManagerOf(program.node_specs[node]->vendor, wanted->resource);
  if (process != kNone && manager != nullptr) {
    Environment environment = EnvironmentOfNode(world, node);
    const DeviceIds held = DeviceIdsOf(world, world.work[process], device);
    if (AssignDevices(*manager, held, seen, program.release(), environment)) seen = std::ssize(held);
  }
  return seen < wanted->count;
}

NodeId TargetOf(const World& world, WorkId id, Chooser& chooser) {
  const WorkPlan& plan = world.program->PlanOf(id);
  if (plan.policy != WorkPolicy::kAffinity) return kNone;
  if (plan.spec().target.beside_caller) return world.NodeOfCaller(world.program->OwnerOf(id));
  if (plan.spec().target.is_dealt) return DealNode(world, id, chooser);
  if (plan.beside_rank && plan.beside_rank->kind == SubjectKind::kWork)
    return world.work[plan.beside_rank->work()].node;
  if (plan.beside_rank && plan.beside_rank->kind == SubjectKind::kBundle)
    return world.groups[world.LatestOf(plan.beside_rank->group())].bundles[plan.beside_rank->index].node;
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
    case Op::kSubmit: {
      const WorkId work(member);
      const bool raises = LacksOwnDevices(driver.world, work);
      driver.Submit(script, call::SubmitWork{work, TargetOf(driver.world, work, driver.chooser), raises},
                    instruction.goes_on);
      break;
    }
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
