// The whole interface of Ray's model. It does no I/O, and leaves everything arbitrary to the chooser.
//
// A client declares things, submits calls, and in between applies events until none is enabled. Only then
// should it move the clock. It learns what became of its calls from notices.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "sim/ray/core/context.h"

namespace pgsim::sim {

// These may be called at any moment. Nothing happens until the thing is named in a call.
NodeId DeclareNode(Core& core, const std::string& name, const std::string& ip, Quantities resources,
                   Labels labels = {});
GroupId DeclareGroup(Core& core, const GroupOptions& options,
                     std::optional<NodeId> soft_target = std::nullopt);
// Returns the first copy.
WorkId DeclareWork(Core& core, const WorkOptions& options, const WorkAim& aim = {});

namespace call {

// A group that has been made before is made again, under a new id. Other calls then mean the latest.
struct CreateGroup {
  GroupId group;
  const Rejection* raises = nullptr;  // What the caller's own checks raise instead.
  bool seen_waiting = false;          // A live cluster has no room for it as things stand.
  // The nodes that kChosenAddress stands for: in every bundle, or only in the first.
  std::vector<NodeId> pins = {};
};
// As a live cluster has it: each bundle's node, or kNone if it is lost. The nodes must have room.
struct RestoreGroup {
  GroupId group;
  std::vector<NodeId> nodes;
  bool seen_waiting = false;
};
struct RemoveGroup {
  GroupId group;
};

// Work that has ended starts afresh. Work that has not is left alone, as with `get_if_exists`.
struct SubmitWork {
  WorkId work;
  // Of an affinity that names no node in its declaration. For a task with the default strategy, the node that
  // has most of its arguments.
  NodeId target = kNone;
  bool raises = false;  // The caller's own checks raise instead.
};
// Gives up on pending work and asks anew, at the back of the queue.
struct AskAnew {
  WorkId work;
  int32_t abandoned = 0;
};
// A running actor is ready, so that waits for it return.
struct Answer {
  WorkId actor;
};
// Running work ends by itself: within this call, or as an event after so long.
struct Finish {
  WorkId work;
  std::optional<Time> after = std::nullopt;
};
// A running task raised, and `retry_exceptions` covers that. It has no effect once no retry is left.
struct Retry {
  WorkId task;
};
struct Kill {
  WorkId work;
  bool may_restart = false;
  Cause cause = Cause::kKilled;
};

// Blocks the caller's thread until `needed` of the targets have answered, or all if that is unset.
// With no targets it sleeps until the timeout. It has no effect if it would return at once.
struct Block {
  std::vector<WaitTarget> targets;
  std::optional<int32_t> needed = std::nullopt;
  std::optional<Time> timeout = std::nullopt;
  bool ends_at_error = true;  // As `ray.get` does, and `ray.wait` does not.
};

struct Unblock {};
// As Block, for objects, of which only the client knows. The wait lasts until it says that they have come.
struct AwaitObjects {};
struct ObjectsArrived {};
// Nobody makes a call for a moment, so every view catches up. Moving the clock does the same.
struct Pause {};

struct JoinNode {
  NodeId node;
};
struct KillNode {
  NodeId node;
};
struct DrainNode {
  NodeId node;
  bool only_if_idle = false;
};
// The first driver, and jobs that start from now on, run on this node.
struct MoveDriver {
  NodeId node;
};

}  // namespace call

using Call = std::variant<call::CreateGroup, call::RestoreGroup, call::RemoveGroup, call::SubmitWork,
                          call::AskAnew, call::Answer, call::Finish, call::Retry, call::Kill, call::Block,
                          call::Unblock, call::AwaitObjects, call::ObjectsArrived, call::Pause,
                          call::JoinNode, call::KillNode, call::DrainNode, call::MoveDriver>;

// Returns false if the call found nothing to act on.
bool Submit(const Context& context, const Caller& caller, const Call& call);

// Until this is false, a caller must not end, or its work would never be asked for.
bool HasCallsInFlight(const Core& core, ThreadId thread);

// The events that may happen now, in any order.
size_t EnabledCount(const Core& core);
Event EnabledAt(const Core& core, size_t position);
void Apply(const Context& context, size_t position);
// Whether an event has been overtaken, so that applying it would change nothing.
bool IsMoot(const Core& core, const Event& event);
// While a node hands out what it has freed, no call can come in between.
inline bool TakesCalls(const Core& core) { return core.agenda.starts.empty(); }

// kNever if there is none.
Time NextTimer(const Core& core);
// Up to the next timer at most.
void MoveClock(const Context& context, Time to);
// One round of the autoscaler. Returns whether it did anything. Unless `may_stop`, idle nodes stay. It keeps
// the cluster large enough for `requested`, the bundles of the latest `request_resources`.
bool Autoscale(const Context& context, bool may_stop, const std::vector<ShapeRequest>& requested = {});

}  // namespace pgsim::sim
