// What the core tells its clients as it happens. It never reads any of this back.
#pragma once

#include <vector>

#include "sim/ray/core/state.h"

namespace pgsim::sim {

enum class NoticeKind : uint8_t {
  kClock,
  kEnding,    // The group or work is about to end or be removed, and with it what it owns.
  kOvertook,  // A call about the group or work took effect too early for `passed`, as `lag` says.

  kGroupRejected,
  kGroupPlaced,
  kGroupFailed,
  kGroupRefused,  // By the devices of `node`.
  kGroupInfeasible,
  kGroupBlocked,
  kGroupHeldUnseen,
  kGroupLostBundles,  // On `node`.
  kGroupRemoved,

  kWorkRejected,
  kWorkQueued,  // On `node`, if any is feasible.
  kWorkStarted,
  kWorkBlocked,
  kWorkWoke,
  kWorkLost,  // For these two, `node` is set if it was running.
  kWorkEnded,
  kWaitOver,  // For `thread`.

  kScaledUp,
  kNodeLaunched,
  kNodeIdledOut,
  kNodeJoined,
  kNodeDraining,
  kNodeRefusedDrain,
  kNodeDied,
};

// Nodes that the autoscaler started together, and what it then had room for.
struct ScaleUp {
  Time at = 0;
  std::vector<NodeId> nodes;
  std::vector<GroupId> groups;
  std::vector<WorkId> work;
};

// How an earlier call was not yet through when a later one took effect.
enum class Lag : uint8_t {
  kInFlight,        // Its work had not arrived.
  kUnfinished,      // Its tasks, which take no time, had not ended. Only a client knows that.
  kUnheard,         // The GCS did not know what its work held.
  kStillHeld,       // What it ended still held its room, or was believed to.
  kFreshElsewhere,  // The caller's raylet did not know of its bundles on some node.
};

struct Notice {
  NoticeKind kind = NoticeKind::kClock;
  GroupId group = kNone;
  WorkId work = kNone;
  NodeId node = kNone;
  ThreadId thread = kNone;
  WaitEnd wait_end = WaitEnd::kNotYet;
  int32_t bundle = kNone;  // At which an attempt stuck.
  Party passed;
  Lag lag = Lag::kInFlight;
  // These last only for the call.
  const Attempt* attempt = nullptr;
  const Rejection* rejection = nullptr;
  const ScaleUp* scale_up = nullptr;
};

// It may read the core, but must put off its own calls until the core's has returned.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void OnNotice(const Notice& /*notice*/) {}
};

// Why the core refused what it did, and what else explains a run afterwards.
class History final : public Listener {
 public:
  struct OfGroup {
    Attempt
        last_failure;  // If it is kPlaced, a node refused its `stuck_bundle`, or the room was held unseen.
    Rejection rejection;
    bool was_rescheduled = false;
  };

  void OnNotice(const Notice& notice) override;

  OfGroup Of(GroupId group) const { return groups_.contains(group) ? groups_.at(group) : OfGroup(); }
  const std::vector<Notice>& overtakings() const { return overtakings_; }  // The first few.
  const std::vector<ScaleUp>& scale_ups() const { return scale_ups_; }

 private:
  absl::btree_map<GroupId, OfGroup> groups_;
  std::vector<Notice> overtakings_;
  std::vector<ScaleUp> scale_ups_;
};

}  // namespace pgsim::sim
