#include "sim/scenario/interpreter/node_loss.h"

namespace pgsim::sim {
namespace {

bool LoseNode(Driver& driver, LossPhase phase) {
  driver.world.loss_moment = kNone;
  driver.world.loss_phase = phase;
  driver.Submit(kRootScript, call::KillNode{driver.program.node_to_lose});
  return true;
}

}  // namespace

void ChooseLossMoment(Driver& driver) {
  const size_t count = driver.program.loss_moments.size();
  if (count > 0)
    driver.world.loss_moment = ChoosePosition(driver.chooser, ChoiceKind::kLossMoment, kNone, count);
}

void WatchForArrival(World& world, const Notice& notice) {
  if (world.loss_moment == kNone) return;
  const Program& program = *world.program;
  const Step* step = program.loss_moments[world.loss_moment];
  if ((notice.kind == NoticeKind::kWorkStarted && notice.node == program.node_to_lose &&
       program.PlanOf(notice.work).step == step) ||
      (notice.kind == NoticeKind::kGroupPlaced && world.GroupPlanOf(notice.group).step == step &&
       !world.groups[notice.group].PlacedOn(program.node_to_lose).empty()))
    world.loss_phase = LossPhase::kDue;
}

bool LoseNodeIfDue(Driver& driver, Exposure exposure) {
  const World& world = driver.world;
  return world.loss_phase == LossPhase::kDue &&
         driver.program.loss_moments[world.loss_moment]->exposure == exposure &&
         LoseNode(driver, LossPhase::kOverEarly);
}

bool LoseNodeAtEnd(Driver& driver) {
  return driver.world.loss_moment != kNone && LoseNode(driver, LossPhase::kOver);
}

}  // namespace pgsim::sim
