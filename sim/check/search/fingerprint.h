// Describes a state without the names of things that nothing tells apart.
//
// Work hangs under its bundle or its node, and a bundle under its node, which makes a forest. Two trees with
// equal digests can swap places, so one digest serves both to merge states and to spot equivalent options.
// Whatever is linked from outside its tree is pinned: its digest includes its id.
//
// Every field of the state is hashed unless an `AddAllBut` erases it, and each erasure has its reason beside
// it. An id that is hashed pins what it names.
#pragma once

#include <span>
#include <vector>

#include "sim/check/judge/run.h"
#include "sim/check/search/field_hash.h"
#include "sim/check/search/symmetry.h"

namespace pgsim::sim {

class Fingerprint {
 public:
  // At the end of a run, `is_over` drops what only the future could notice.
  Fingerprint(const World& world, const Symmetry& symmetry, bool is_over = false);

  Digest OfState(const RunState& state) const;

  const Digest& OfNode(NodeId node) const { return nodes_[node]; }
  const Digest& OfBundle(GroupId group, int32_t bundle) const {
    return bundles_[first_bundle_[group] + bundle];
  }
  // These two include all that the thing hangs under.
  Digest OfWork(WorkId id) const;
  Digest OfOccurrence(const Occurrence& occurrence) const;

  // What stands for an id in a digest.
  int32_t operator()(NodeId id);
  int32_t operator()(WorkId id);
  int32_t operator()(GroupId id) const { return renaming_.Group(id); }
  int32_t operator()(ThreadId id) const { return renaming_.Script(id); }
  int32_t operator()(ResourceId id) const { return id; }

 private:
  struct Parent {
    NodeId node = kNone;
    GroupId group = kNone;
    int32_t bundle = kNone;
  };

  Digest& BundleDigest(GroupId group, int32_t bundle) { return bundles_[first_bundle_[group] + bundle]; }
  FieldHash<Fingerprint> Hash(const Digest& start = {}) { return FieldHash(*this, start); }
  bool IsYetToBePlaced(const WorkPlan& plan) const;
  bool IsPlaceSpent(WorkId id) const;

  void AddQueuePositions();
  void AddEvent(const Event& event, Time at);
  void AddWaits();
  void AddTurns();
  void AddRanks();
  template <typename Element>
  void AddOrder(const Order<Element>& order, std::span<Digest> elements, const Digest& tag,
                const std::vector<bool>& matters);
  void AddNodeOrders();
  void AddChargeOrders(GroupId id);
  Parent ParentOf(WorkId id) const;
  void AddCharges(WorkId id, const Parent& parent);
  void AddWork(WorkId id);
  void AddGroup(GroupId id);
  void AddBundles(GroupId id, int32_t name);
  void AddNode(NodeId node);
  void AddRest();
  void PinWork();

  const World& world_;
  const Program& program_;
  const Symmetry& symmetry_;
  bool is_over_;
  Renaming renaming_;

  std::vector<Digest> work_;
  std::vector<Digest> bundles_;
  // What a bundle takes along when it is placed again.
  std::vector<Digest> luggage_;
  std::vector<size_t> first_bundle_;
  std::vector<Digest> nodes_;
  std::vector<WorkId> pinned_work_;
  Digest rest_;  // All that hangs under no node.
};

}  // namespace pgsim::sim
