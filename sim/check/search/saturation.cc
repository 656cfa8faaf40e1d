#include "sim/check/search/saturation.h"

#include <algorithm>

#include "sim/ray/core/ledger.h"

namespace pgsim::sim {
namespace {

// The one plan that has members on the agenda, if nothing else is on it.
const WorkPlan* OnlyBatch(const World& world) {
  if (world.turns.empty() || world.occurrence_count() != world.turns.size() || !TakesCalls(world))
    return nullptr;
  const Turn& first = world.turns.front();
  const bool is_one_batch = std::all_of(world.turns.begin(), world.turns.end(), [&](const Turn& turn) {
    return turn.kind == TurnKind::kMember && turn.script == first.script;
  });
  return is_one_batch && world.CurrentInstruction(first.script).op == Op::kSubmit
             ? &world.program->PlanOf(first.subject.work())
             : nullptr;
}

}  // namespace

std::optional<Saturation> SaturationOf(const World& world, const Symmetry& symmetry) {
  const Program& program = *world.program;
  const WorkPlan* plan = OnlyBatch(world);
  if (plan == nullptr || plan->group == kNone || !IsPlainActor(*plan) || symmetry.has_restarts ||
      symmetry.groups[plan->group].releases_matter)
    return std::nullopt;
  // Devices would show which bundles gave one copy its several resources.
  if (!world.leases.empty() || (symmetry.devices_are_seen && plan->held.size() > 1)) return std::nullopt;
  for (const WorkPlan& other : program.plans) {
    const auto count = [&](WorkState state) {
      return std::count_if(world.work.begin() + other.first, world.work.begin() + other.first + other.count,
                           [&](const Work& work) { return work.state == state; });
    };
    // No work is in line, so what is pending is being placed: that must be one of the batch.
    if (count(WorkState::kPending) != (&other == plan ? 1 : 0)) return std::nullopt;
    // The orders that these choices would fix must matter to nothing later.
    const bool is_affected = ChoosesAmongNodes(other) || other.group == plan->group;
    if (&other != plan && is_affected && count(WorkState::kNotSubmitted) > 0) return std::nullopt;
  }
  const auto colours = symmetry.work_colours.begin() + plan->first;
  if (std::count(colours, colours + plan->count, *colours) != plan->count) return std::nullopt;

  const Group& group = world.groups[world.LatestOf(plan->group)];
  if (group.state != GroupState::kCreated) return std::nullopt;
  // The copy being placed has had its turn.
  WorkId pending = plan->first;
  while (world.work[pending].state != WorkState::kPending) ++pending;
  Saturation saturation{std::vector<int64_t>(world.cluster.node_count()), -std::ssize(world.turns) - 1};
  NodeId last = kNone;
  for (const int32_t bundle : group.placed) {
    if (std::exchange(last, group.bundles[bundle].node) == group.bundles[bundle].node) continue;
    saturation.places[last] = CopiesThatFit(world, pending, last);
    if (saturation.places[last] == kNone) return std::nullopt;
    saturation.slack += saturation.places[last];
  }
  return saturation.slack < 0 ? std::nullopt : std::optional(std::move(saturation));
}

}  // namespace pgsim::sim
