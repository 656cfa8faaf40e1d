// Whether a request finds room beside the things that may be holding some.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "sim/check/proof/fleet.h"
#include "sim/check/proof/idle_cluster.h"
#include "sim/check/proof/room.h"

namespace pgsim::sim {

// What a thing may hold while the cluster is at rest.
enum class Grip : uint8_t { kAll, kAllButCpu, kNothing };

using Grips = IdVector<ThingId, Grip>;
using TypeSet = std::vector<bool>;

// The node of an affinity, if it is the same in every run.
NodeId FixedTargetOf(const Program& program, const WorkPlan& plan);
// The types of node that have the labels and the totals for the thing, or for some bundle of it.
TypeSet TypesFor(const Outline& outline, ThingId thing);
bool Overlap(const TypeSet& a, const TypeSet& b);

// The holders of one moment, added up by kind.
class Claims {
 public:
  Claims(const Outline& outline, const Fleet& fleet, const Grips& grips, IdleCluster& idle);

  // Whether it cannot be waiting at rest. Work in a group is taken to have its group.
  bool HasRoomFor(ThingId thing);
  // Likewise, where what is made after `wait` holds nothing while it waits. That takes a look at every thing,
  // so only the first few calls are answered.
  bool HasRoomBeforeLaterThings(ThingId thing, Point wait);

 private:
  using Kind = std::pair<Demand, TypeSet>;
  using Counts = std::map<Kind, int64_t>;
  struct Tally {
    int64_t count = 0;
    bool may_overdraw = false;  // A task that wakes takes its CPU back whether or not it is free.
  };

  Demand HeldBy(const WorkPlan& plan) const;
  std::vector<std::pair<Kind, int64_t>> KindsOf(ThingId thing) const;
  Counts MadeAfter(Point wait) const;
  std::vector<Holding> RivalsOf(ThingId thing, const Demand& asked, Counts absent) const;
  std::vector<Bins> NodesOf(const TypeSet& types, const std::vector<int64_t>& counts) const;
  bool IsHeldBackByItsClass(const WorkPlan& plan) const;
  std::vector<Bins> NodesDealt(const WorkPlan& plan) const;
  int64_t PlacesBesideDealtWork(ThingId thing, const Demand& place, const TypeSet& types,
                                bool one_each) const;
  bool EachNodeHasRoom(const WorkPlan& plan, Counts absent) const;
  bool NodesHaveRoom(const WorkPlan& plan, const Counts& absent = {}) const;
  bool NodesHaveRoom(const GroupPlan& group, const Counts& absent = {}) const;
  bool BundlesHaveRoom(const WorkPlan& plan) const;

  const Outline& outline_;
  const Program& program_;
  const Fleet& fleet_;
  const Grips& grips_;
  IdleCluster& idle_;
  std::map<Kind, Tally> tallies_;
  std::vector<const WorkPlan*> dealt_;           // That may be holding CPUs.
  std::map<int32_t, int64_t> holders_by_class_;  // For every class that asks nodes for CPUs.
  std::map<std::tuple<int32_t, bool, Grip>, bool> work_answers_;
  std::map<Grip, std::map<const GroupRequest*, bool, RequestLess>> group_answers_;
  // By the wait that shows a start, which the groups of one pool share.
  std::map<std::pair<ScriptId, int32_t>, Counts> made_after_;
};

}  // namespace pgsim::sim
