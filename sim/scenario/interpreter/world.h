// Ray's model together with the scenario that drives it: everything that changes during a run. It is plain
// data, so a search can copy it and branch.
#pragma once

#include <variant>
#include <vector>

#include "sim/ray/core/calls.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

enum class ScriptState : uint8_t {
  kIdle,
  kRunnable,
  kBusy,      // The members or strands of its last step are under way.
  kWaiting,   // In a `wait`.
  kSleeping,  // In an `advance`.
  kSettling,  // Its next step comes after its calls have arrived, and the instant tasks among them have
              // ended.
};

struct Script {
  ScriptState state = ScriptState::kIdle;
  int32_t next = 0;
  int32_t outstanding = 0;  // Members or strands.
  int32_t instants = 0;
};

enum class TurnKind : uint8_t {
  kStep,      // The script takes its next step.
  kMember,    // Its current step acts on the subject.
  kHostStep,  // The allocator's script of the subject, a host job, takes a step.
  kRequest,   // The loop of the subject, an actor, asks for it, or asks anew.
};

// What the scenario may do now, beside Ray's own events.
struct Turn {
  TurnKind kind = TurnKind::kStep;
  ScriptId script = kNone;
  Subject subject;
};

struct Rank {
  WorkId work = kNone;
  int32_t local_rank = 0;
  int32_t node_rank = 0;
};

// The request that a loop of `occupy_gpus` waits for.
struct LoopRequest {
  WorkId work = kNone;
  Time since = 0;
};

// The nodes that a framework has chosen for a group that it has yet to ask for.
struct PlannedPins {
  GroupId group = kNone;
  std::vector<NodeId> nodes;
};

enum class LossPhase : uint8_t { kWatching, kDue, kOver, kOverEarly };

// All that decides what the scenario does next. A search hashes every field.
struct ScenarioState {
  bool started = false;
  bool reached_horizon = false;
  Time root_wakes_at = kNever;
  IdVector<ScriptId, Script> scripts;
  std::vector<Turn> turns;
  std::vector<std::vector<Rank>> rankings;
  Order<NodeId> addresses{ChoiceKind::kAddressOrder};
  std::vector<Host> hosts;
  std::vector<LoopRequest> loop_requests;
  std::vector<PlannedPins> planned_pins;
  int32_t loss_moment = kNone;  // In Program::loss_moments, until the node is lost.
  LossPhase loss_phase = LossPhase::kWatching;
};

using Occurrence = std::variant<Event, Turn>;

struct World : Core, ScenarioState {
  explicit World(const Program& source);

  const Program* program;
  // For explanations. Nothing that happens depends on it, and a search keeps none.
  History history;
  bool keeps_history = true;

  // What may happen next, in any order.
  size_t occurrence_count() const { return EnabledCount(*this) + (TakesCalls(*this) ? turns.size() : 0); }
  // The position of a turn in `turns`, or kNone for one of Ray's events.
  int64_t TurnAt(size_t position) const;
  size_t EventAt(size_t position) const;
  Occurrence OccurrenceAt(size_t position) const;

  const GroupPlan& GroupPlanOf(GroupId group) const {
    return static_cast<const GroupPlan&>(DeclarationOf(group));
  }
  // The job or parent that makes it; kNone for the scenario itself.
  WorkId MakerOf(const Party& party) const {
    return party.work != kNone ? program->OwnerOf(party.work)
                               : program->scripts[GroupPlanOf(party.group).script].owner;
  }
  // The instruction that a busy, waiting or sleeping script is in.
  const Instruction& CurrentInstruction(ScriptId script) const {
    return program->scripts[script].instructions[scripts[script].next - 1];
  }
};

}  // namespace pgsim::sim
