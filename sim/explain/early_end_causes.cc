#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/explain/causes.h"

namespace pgsim::sim {
namespace {

bool IsANodeBooting(const World& world) {
  return std::any_of(world.scaled.begin(), world.scaled.end(),
                     [](const ScaledNode& node) { return node.is_booting; });
}

bool HasItsTurnToCome(const World& world, const Party& party) {
  if (party.group != kNone)
    return std::count(world.cache.attempts.begin(), world.cache.attempts.end(), party.group) > 0;
  const Work& work = world.work[party.work];
  if (!work.is_queued) return true;
  const LeaseQueue& queue = world.leases.at(world.LeaseKeyOf(party.work, work.queued_at));
  return queue.start_is_due || queue.move_is_due;
}

// The autoscaler looks only at a cluster at rest.
bool MayYetGetNodes(const World& world, const Party& party) {
  const Time since =
      party.group != kNone ? world.groups[party.group].submitted_at : world.work[party.work].submitted_at;
  return IsANodeBooting(world) || (!world.scaled.empty() && since == world.now);
}

}  // namespace

bool IsStuckFast(const World& world, const Party& party) {
  return IsWaiting(world, party) && !HasItsTurnToCome(world, party) && !MayYetGetNodes(world, party);
}

std::string HowItWasGivenUp(const World& world, const Party& party) {
  const WorkId maker = world.MakerOf(party);
  const bool was_lost = party.group != kNone ? world.groups[party.group].created_at != kNever
                                             : world.work[party.work].losses > 0;
  return absl::StrCat(
      maker == kNone ? "it is withdrawn" : world.program->WorkName(maker) + " ends",
      was_lost ? " before it gets room again" : " without its ever getting room",
      IsWaiting(world, party) ? "; it waited until " + Decimal(ToSeconds(world.now)) + " s" : "");
}

Diagnosis DiagnoseEarlyEnd(const World& world, const Party& party) {
  Diagnosis diagnosis{.code = Code::kEndedFirst,
                      .party = party,
                      .subject = NameOf(world, party),
                      .state = party.group != kNone ? NameOf(world.groups[party.group].state)
                                                    : NameOf(world.work[party.work].state),
                      .summary = HowItWasGivenUp(world, party)};
  if (world.MakerOf(party) != kNone) diagnosis.culprits = {{.work = world.MakerOf(party)}};
  if (IsWaiting(world, party) && MayYetGetNodes(world, party))
    diagnosis.notes.emplace_back("autoscaler", "no new node had joined by then");
  return diagnosis;
}

}  // namespace pgsim::sim
