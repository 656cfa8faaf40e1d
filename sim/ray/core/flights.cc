#include "sim/ray/core/flights.h"

#include <algorithm>

#include "sim/ray/core/calls.h"
#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/views.h"
#include "sim/ray/core/waits.h"

namespace pgsim::sim {
namespace {

// ClusterSizeBasedLeaseRequestRateLimiter.
constexpr int32_t kLeastLeaseRequests = 10;

const WorkDeclaration& CargoOf(const Core& core, const Flight& flight) {
  return *core.catalog->declared_work[flight.declaration];
}

std::vector<Flight>::iterator FlightOf(Core& core, WorkId work) {
  return std::ranges::find(core.flights, core.catalog->declaration_of[work], &Flight::declaration);
}

// A raylet parks work until it hears of its bundles, and then takes the classes in any order.
bool MayBeParked(const Core& core, WorkId id) {
  if (core.work[id].group == kNone) return false;
  const Group& group = core.groups[core.work[id].group];
  if (group.state != GroupState::kCreated) return true;
  return group.is_fresh &&
         group.PlacedOn(core.NodeOfCaller(core.work[id].owner)).size() < group.bundles.size();
}

// A caller asks for only so many tasks of a class at once.
bool IsHeldBack(const Core& core, ThreadId thread, const WorkDeclaration& declared) {
  int32_t asked = 0;
  for (const Flight& flight : core.flights) {
    if (flight.thread == thread && CargoOf(core, flight).scheduling_class == declared.scheduling_class)
      asked += flight.left;
  }
  return declared.kind == WorkKind::kTask && asked >= std::max(kLeastLeaseRequests, core.cluster.up_count());
}

// An actor goes by way of the GCS, so it passes nothing that keeps its order, and any task may pass it. Tasks
// pass one another on the way to other nodes.
void OpenFlights(Core& core, ThreadId thread) {
  bool holds_up_actors = false;
  bool holds_up_tasks = false;
  for (Flight& flight : core.flights) {
    if (flight.thread != thread) continue;
    const WorkDeclaration& declared = CargoOf(core, flight);
    const bool is_task = declared.kind == WorkKind::kTask;
    if (!(is_task ? holds_up_tasks : holds_up_actors) && !std::exchange(flight.is_open, true)) {
      for (WorkId id = declared.first; id < declared.first + declared.count; ++id) {
        if (core.work[id].in_flight) core.agenda.others.push_back({EventKind::kArrive, id});
      }
    }
    holds_up_actors |= flight.in_order > 0;
    holds_up_tasks |= flight.in_order > 0 && is_task && core.cluster.node_count() == 1;
  }
}

void CountOut(Core& core, WorkId work) {
  const auto flight = FlightOf(core, work);
  const ThreadId thread = flight->thread;
  flight->in_order = std::min(flight->in_order, --flight->left);
  if (flight->left == 0) core.flights.erase(flight);
  OpenFlights(core, thread);
}

}  // namespace

void Launch(const Context& context, const Caller& caller, WorkId id) {
  Core& core = context.core;
  const WorkDeclaration& declared = core.DeclarationOf(id);
  if (!caller.goes_on && !HasCallsInFlight(core, caller.thread)) {
    TellWhatIsPassed(context, caller.thread, {.work = id});
    RouteWork(context, id);
    return;
  }
  const bool keeps_order = !MayBeParked(core, id) && !IsHeldBack(core, caller.thread, declared);
  if (caller.goes_on && declared.group == kNone && !declared.held.empty())
    NoteUnheard(core, caller.thread, {.work = id});
  core.work[id].in_flight = true;
  auto flight = FlightOf(core, id);
  if (flight == core.flights.end())
    flight = core.flights.insert(flight, {caller.thread, core.catalog->declaration_of[id]});
  ++flight->left;
  flight->in_order += keeps_order ? 1 : 0;
  flight->is_open ? core.agenda.others.push_back({EventKind::kArrive, id}) : OpenFlights(core, caller.thread);
}

void Arrive(const Context& context, WorkId id) {
  Core& core = context.core;
  Work& work = core.work[id];
  Flight& flight = *FlightOf(core, id);
  const ThreadId thread = flight.thread;
  const bool has_bounced = std::exchange(work.bounced, false);
  if (!has_bounced && flight.in_order > 0) --flight.in_order;
  TellWhatIsPassed(context, thread, {.work = id});
  work.in_flight = false;
  work.ticket = core.next_ticket++;
  if (RouteWork(context, id, !has_bounced)) return CountOut(core, id);
  work.in_flight = work.bounced = true;
  core.agenda.others.push_back({EventKind::kArrive, id});
  OpenFlights(core, thread);
}

void LeaveFlight(Core& core, WorkId work) {
  core.work[work].in_flight = core.work[work].bounced = false;
  Cancel(core, {EventKind::kArrive, work});
  CountOut(core, work);
}

void LandLocalTasks(const Context& context, ThreadId thread) {
  Core& core = context.core;
  const auto is_due = [&](const Flight& flight) {
    return flight.thread == thread && flight.in_order > 0 && CargoOf(core, flight).kind == WorkKind::kTask;
  };
  while (core.cluster.node_count() == 1) {
    const auto flight = std::ranges::find_if(core.flights, is_due);
    if (flight == core.flights.end()) return;
    WorkId id = CargoOf(core, *flight).first;
    while (!core.work[id].in_flight) ++id;
    Cancel(core, {EventKind::kArrive, id});
    Arrive(context, id);
  }
}

void TellWhatIsPassed(const Context& context, ThreadId thread, const Party& later) {
  const Core& core = context.core;
  for (const Flight& flight : core.flights) {
    if (later.work != kNone && flight.declaration == core.catalog->declaration_of[later.work]) break;
    if (flight.thread == thread)
      context.TellOvertaking(later, {.work = CargoOf(core, flight).first}, Lag::kInFlight);
  }
  if (core.cache.lingering == 0) return;
  const auto release = std::ranges::find(core.agenda.others, EventKind::kRelease, &Event::kind);
  context.TellOvertaking(later, {.work = release->work}, Lag::kStillHeld);
}

}  // namespace pgsim::sim
