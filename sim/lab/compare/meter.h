// Takes the figures of one run by watching the engine.
#pragma once

#include <vector>

#include "sim/lab/compare/figures.h"
#include "sim/scenario/interpreter/advance.h"

namespace pgsim::sim {

// GPUs at one moment, in Amount's units. They are doubles because a group may ask for more than 64 bits hold.
struct GpuLevels {
  double total = 0;
  double held = 0;
  double awaited = 0;
  double stranded = 0;
};

class Meter final : public Observer {
 public:
  // Means over time stop at `period_end`, or with the run.
  explicit Meter(const Program& program, Time period_end = kNever);

  void OnNotice(const World& world, const Notice& notice) override;
  void OnRest(const World& world) override;

  // Once the run is over.
  Figures Finish(const World& world);
  const LoadCurve& curve() const { return curve_; }
  // The plans of the groups that were asked for and never placed, in ascending order.
  std::vector<GroupId> NeverPlaced(const World& world) const;
  int64_t failed_attempts() const { return failed_attempts_; }
  // As of the last rest.
  const GpuLevels& levels() const { return levels_; }

 private:
  enum class Stage : uint8_t { kUnseen, kAskedFor, kPlaced };

  struct NodeGpus {
    Amount total = 0;
    Amount held = 0;
  };

  struct Waiter {
    GroupId group = kNone;
    double gpus = 0;  // Of its unplaced bundles.
  };

  void NoteGroup(const World& world, const Notice& notice);
  void NotePlacement(const World& world, GroupId id);
  void BeginWaiting(const World& world, GroupId id);
  void CountChangedNodes(const Cluster& cluster);
  void CountWaiters(const World& world);
  void PassTimeTo(Time now);

  Time period_end_;
  Time counted_until_ = 0;
  GpuLevels levels_;
  GpuLevels integrals_;
  LoadCurve curve_;
  bool has_new_request_ = false;

  std::vector<NodeGpus> nodes_;
  std::vector<NodeId> changed_nodes_;  // So that a rest costs no pass over the cluster.
  std::vector<Stage> stages_;
  std::vector<Waiter> waiters_;  // The longest waiting first.

  int64_t asked_for_ = 0;
  int64_t failed_attempts_ = 0;
  std::vector<Time> waits_;
  int64_t gangs_ = 0;
  int64_t nodes_of_gangs_ = 0;
};

}  // namespace pgsim::sim
