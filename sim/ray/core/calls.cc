#include "sim/ray/core/calls.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "sim/base/overloaded.h"
#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/flights.h"
#include "sim/ray/core/groups.h"
#include "sim/ray/core/nodes.h"
#include "sim/ray/core/scaling.h"
#include "sim/ray/core/views.h"
#include "sim/ray/core/waits.h"
#include "sim/ray/core/work.h"

namespace pgsim::sim {
namespace {

// Copies of a core share a catalog until one of them adds to it.
template <typename Change>
auto Extend(Core& core, const Change& change) {
  if (core.own_catalog.use_count() != 1) core.own_catalog = std::make_shared<Catalog>(*core.catalog);
  Catalog& catalog = *core.own_catalog;
  const auto sizes = [&] {
    return std::tuple(catalog.topology.nodes.size(), catalog.topology.resources.size());
  };
  const auto before = sizes();
  const auto id = change(catalog);
  catalog.topology.MatchFilters();
  if (std::exchange(core.catalog, &catalog) != &catalog || sizes() != before)
    core.cluster.Grow(catalog.topology);
  core.Grow();
  return id;
}

template <typename Declaration>
Declaration& Keep(Catalog& catalog, Declaration declaration) {
  const auto kept = std::make_shared<Declaration>(std::move(declaration));
  catalog.kept.push_back(kept);
  return *kept;
}

// What follows from any change, once the nodes have served their own queues.
void Settle(const Context& context) {
  if (!TakesCalls(context.core)) return;
  RetireDrainedNodes(context);
  AnnounceFreedRoom(context.core);
  ListAttempts(context.core);
}

bool Perform(const Context& context, const Caller& caller, const Call& call) {
  Core& core = context.core;
  return std::visit(
      Overloaded{
          [&](const call::CreateGroup& c) { return CreateGroup(context, caller, c); },
          [&](const call::RestoreGroup& c) { return RestoreGroup(context, c); },
          [&](const call::RemoveGroup& c) {
            return RemoveOnRequest(context, caller, core.LatestOf(c.group));
          },
          [&](const call::SubmitWork& c) { return SubmitWork(context, caller, c); },
          [&](const call::AskAnew& c) { return AskAnew(context, c); },
          [&](const call::Answer& c) { return AnswerActor(context, c.actor); },
          [&](const call::Finish& c) { return FinishWork(context, caller, c); },
          [&](const call::Retry& c) { return RetryTask(context, c.task); },
          [&](const call::Kill& c) { return KillOnRequest(context, caller, c); },
          [&](const call::Block& c) { return BeginWait(context, caller, c); },
          [&](const call::Unblock&) { return DropWait(core, {caller.work, caller.thread}); },
          [&](const call::AwaitObjects&) { return BeginWaitForObjects(context, caller); },
          [&](const call::ObjectsArrived&) { return EndWaitForObjects(context, caller); },
          [&](const call::Pause&) { return HearEverything(core), true; },
          [&](const call::JoinNode& c) { return JoinNode(context, c.node); },
          [&](const call::KillNode& c) { return KillNode(context, c.node); },
          [&](const call::DrainNode& c) { return DrainNode(context, c.node, c.only_if_idle); },
          [&](const call::MoveDriver& c) { return std::exchange(core.driver_node, c.node) != c.node; }},
      call);
}

void Happen(const Context& context, const Event& event) {
  switch (event.kind) {
    case EventKind::kFinish:
      return EndWork(context, event.work, Cause::kNone);
    case EventKind::kResubmit:
      RouteWork(context, event.work);
      return;
    case EventKind::kArrive:
      return Arrive(context, event.work);
    case EventKind::kRelease:
      return ReleaseCharges(context.core, event.work);
    case EventKind::kAttempt:
      return AttemptGroup(context, event.at.group);
    case EventKind::kBoot:
      return FinishBoot(context, event.at.node);
    case EventKind::kStart:
      return StartFromQueue(context, event.at);
    case EventKind::kMove:
      return MoveFromQueue(context, event.at);
    case EventKind::kTimeout:
      return EndWait(context, {event.work, event.thread}, WaitEnd::kTimedOut);
    case EventKind::kWake:
      return Wake(context, {event.work, event.thread});
  }
}

template <typename Item>
void SwapRemove(std::vector<Item>& items, size_t position) {
  items[position] = items.back();
  items.pop_back();
}

// Calls `visit` with the list that holds the enabled event, and its position there.
template <typename AnyCore, typename Visitor>
auto AtPosition(AnyCore& core, size_t position, const Visitor& visit) {
  auto& [wakes, starts, others] = core.agenda;
  if (position < wakes.size()) return visit(wakes, position);
  position -= wakes.size();
  if (!starts.empty()) return visit(starts, position);
  return position < others.size() ? visit(others, position)
                                  : visit(core.cache.attempts, position - others.size());
}

}  // namespace

NodeId DeclareNode(Core& core, const std::string& name, const std::string& ip, Quantities resources,
                   Labels labels) {
  return Extend(core, [&](Catalog& catalog) {
    return catalog.AddNode(name, ip, std::move(resources), std::move(labels));
  });
}

GroupId DeclareGroup(Core& core, const GroupOptions& options, std::optional<NodeId> soft_target) {
  return Extend(core, [&](Catalog& catalog) {
    // Groups that were made again have taken ids of their own.
    catalog.declared_groups.resize(core.groups.size());
    return catalog.Add(Keep(catalog, catalog.Describe(options, soft_target)));
  });
}

WorkId DeclareWork(Core& core, const WorkOptions& options, const WorkAim& aim) {
  return Extend(core, [&](Catalog& catalog) {
    return catalog
        .declared_work[catalog.Add(Keep(catalog, catalog.Describe(options, aim)), options.function)]
        ->first;
  });
}

bool Submit(const Context& context, const Caller& caller, const Call& call) {
  const bool had_effect = Perform(context, caller, call);
  Settle(context);
  return had_effect;
}

bool HasCallsInFlight(const Core& core, ThreadId thread) {
  return std::ranges::any_of(core.flights, [&](const Flight& flight) { return flight.thread == thread; });
}

size_t EnabledCount(const Core& core) {
  const auto& [wakes, starts, others] = core.agenda;
  return wakes.size() + (starts.empty() ? others.size() + core.cache.attempts.size() : starts.size());
}

Event EnabledAt(const Core& core, size_t position) {
  return AtPosition(core, position,
                    Overloaded{[](const std::vector<Event>& events, size_t at) { return events[at]; },
                               [](const std::vector<GroupId>& groups, size_t at) {
                                 return Event{.kind = EventKind::kAttempt, .at = {.group = groups[at]}};
                               }});
}

void Apply(const Context& context, size_t position) {
  const Event event = EnabledAt(context.core, position);
  AtPosition(context.core, position, [](auto& list, size_t at) { SwapRemove(list, at); });
  Happen(context, event);
  Settle(context);
}

bool IsMoot(const Core& core, const Event& event) {
  if (event.kind == EventKind::kStart) return !CanStartFromQueue(core, event.at);
  return event.kind == EventKind::kMove && !CanMoveFromQueue(core, event.at);
}

Time NextTimer(const Core& core) { return core.timers.empty() ? kNever : core.timers.begin()->at; }

void MoveClock(const Context& context, Time to) {
  Core& core = context.core;
  core.now = to;
  HearEverything(core);
  context.Tell({NoticeKind::kClock});
  while (NextTimer(core) == core.now) {
    const Event event = core.timers.extract(core.timers.begin()).value().event;
    // A sleep races with nothing, so it needs no event of its own.
    const bool is_sleep =
        event.kind == EventKind::kTimeout && core.waits.at({event.work, event.thread}).unanswered == 0;
    is_sleep ? Happen(context, event) : core.agenda.others.push_back(event);
  }
}

bool Autoscale(const Context& context, bool may_stop, const std::vector<ShapeRequest>& requested) {
  const bool had_effect = RunAutoscaler(context, may_stop, requested);
  Settle(context);
  return had_effect;
}

}  // namespace pgsim::sim
