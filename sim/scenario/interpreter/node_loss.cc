#include "sim/scenario/interpreter/node_loss.h"

#include "sim/ray/core/nodes.h"

namespace pgsim::sim {

void ChooseLossMoment(const Context& context) {
  const size_t count = context.program.loss_moments.size();
  if (count > 0)
    context.world.loss_moment = ChoosePosition(context.chooser, ChoiceKind::kLossMoment, kNone, count);
}

void NoteArrival(World& world, const Step* step, NodeId node) {
  if (node == world.program->node_to_lose && world.loss_phase == LossPhase::kWatching &&
      world.program->loss_moments[world.loss_moment] == step) {
    world.loss_phase = LossPhase::kDue;
  }
}

bool LoseNodeIfDue(const Context& context, Exposure exposure) {
  World& world = context.world;
  if (world.loss_phase != LossPhase::kDue ||
      context.program.loss_moments[world.loss_moment]->exposure != exposure)
    return false;
  world.lost_node_early = true;
  return LoseNodeAtEnd(context);
}

bool LoseNodeAtEnd(const Context& context) {
  World& world = context.world;
  if (world.loss_moment == kNone) return false;
  world.loss_moment = kNone;
  world.loss_phase = LossPhase::kOver;
  KillNode(context, context.program.node_to_lose);
  return true;
}

}  // namespace pgsim::sim
