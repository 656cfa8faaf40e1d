#include "sim/scenario/interpreter/data_parallel.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

class RankLayout {
 public:
  RankLayout(Driver& driver, GroupId first, NodeId master)
      : driver_(driver),
        layout_(*driver.program.groups[first].spec().layout),
        first_(first),
        master_(master) {
    const Cluster& cluster = driver.world.cluster;
    const ResourceId device = driver.program.topology.resources.Find(layout_.resource);
    for (NodeId node{0}; node < cluster.node_count(); ++node) {
      // Ray leaves a resource out of its report when none is free.
      if (cluster.IsUp(node) && cluster.Free(node, device) > 0)
        free_[node] = cluster.Free(node, device) / kUnit;
    }
  }

  std::optional<Rejection> Plan() {
    const bool spans = layout_.packing == RankPacking::kSpan;
    const std::string fault = spans ? FaultOfSpanning() : FaultOfPacking();
    if (!fault.empty()) return Rejection{"framework", fault};
    std::vector<NodeId> others;
    for (const auto& [node, free] : free_) {
      if (node != master_ && DevicesTakenOn(node) > 0) others.push_back(node);
    }
    TakeDevicesOf(master_);
    while (planned_ < layout_.ranks && IsPinned(first_ + planned_)) {
      // vLLM walks a map that is keyed by node id.
      const NodeId node = ChooseAmong(driver_.chooser, ChoiceKind::kListedNode, first_ + planned_, others);
      std::erase(others, node);
      TakeDevicesOf(node);
    }
    int64_t spare = 0;
    for (const NodeId node : others) spare += DevicesTakenOn(node);
    if (!layout_.overshoots || spare < layout_.devices) return std::nullopt;
    for (int32_t rank = 0; rank < planned_; ++rank) TakePlannedPins(driver_.world, first_ + rank);
    return Rejection{
        "framework",
        absl::StrCat("this release of vLLM also makes groups on the nodes that it does not need, and "
                     "raises at having more than ",
                     layout_.ranks, "; from 0.23 on it does not")};
  }

 private:
  // Older releases leave the ranks beyond the master's to Ray.
  bool IsPinned(GroupId group) const {
    return driver_.program.groups[group].written.front().contains(kChosenAddress);
  }
  int64_t FreeOn(NodeId node) const { return free_.contains(node) ? free_.at(node) : 0; }
  std::string Devices(int64_t count) const { return CountOf(count, layout_.resource); }

  int64_t DevicesTakenOn(NodeId node) const {
    if (layout_.packing == RankPacking::kSpan) return FreeOn(node);
    const int64_t room = FreeOn(node) / layout_.devices;
    if (layout_.packing == RankPacking::kFill && node != master_) return room * layout_.devices;
    return room < layout_.local_ranks ? 0 : int64_t{layout_.local_ranks} * layout_.devices;
  }

  std::string MasterLacks(int64_t needed) const {
    return absl::StrCat("vLLM puts ", CountOf(layout_.local_ranks, "data-parallel rank"),
                        " (data_parallel_size_local) on the node that it runs on, ",
                        driver_.program.NodeName(master_), ", and needs ", Devices(needed),
                        " free there, not ", FreeOn(master_));
  }

  std::string FaultOfPacking() const {
    const int64_t local = int64_t{layout_.local_ranks} * layout_.devices;
    if (FreeOn(master_) < local) return MasterLacks(local);
    int64_t ranks = 0;
    for (const auto& [node, free] : free_) ranks += DevicesTakenOn(node) / layout_.devices;
    if (ranks >= layout_.ranks) return "";
    return absl::StrCat("vLLM finds room for ", ranks, " of its ", layout_.ranks,
                        " data-parallel ranks, each with ", Devices(layout_.devices), " on one node",
                        layout_.packing == RankPacking::kStrict
                            ? absl::StrCat("; a node gets data_parallel_size_local (", layout_.local_ranks,
                                           ") of them or none")
                            : "");
  }

  std::string FaultOfSpanning() const {
    const int64_t each = FreeOn(master_);
    if (each == 0) return MasterLacks(1);
    const std::string start = "with the pack strategy span, vLLM needs ";
    if (std::ranges::any_of(free_, [&](const auto& entry) { return entry.second != each; }))
      return absl::StrCat(start, "the same number of ", layout_.resource, "s free on each node that has any");
    if (layout_.devices <= each || layout_.devices % each != 0) {
      return absl::StrCat(start, "a rank to fill two or more whole nodes, but it has ",
                          Devices(layout_.devices), " and a node has ", each, " free");
    }
    const int64_t needed = int64_t{layout_.devices} * layout_.ranks;
    if (each * std::ssize(free_) >= needed) return "";
    return absl::StrCat(start, Devices(needed), " free, and there are ", each * std::ssize(free_));
  }

  void TakeDevicesOf(NodeId node) {
    for (int64_t left = DevicesTakenOn(node); left > 0 && planned_ < layout_.ranks; --left) {
      collected_.push_back(node);
      if (std::ssize(collected_) < layout_.devices) continue;
      collected_.push_back(collected_.front());  // The engine's own bundle.
      const GroupId group = first_ + planned_++;
      TakePlannedPins(driver_.world, group);  // From a caller that died before it asked.
      driver_.world.planned_pins.push_back({group, std::exchange(collected_, {})});
    }
  }

  Driver& driver_;
  const DataParallelLayout& layout_;
  GroupId first_;
  NodeId master_;
  std::map<NodeId, int64_t> free_;  // Whole devices.
  std::vector<NodeId> collected_;
  int32_t planned_ = 0;
};

}  // namespace

std::optional<Rejection> PlanDataParallelPins(Driver& driver, GroupId first, NodeId master) {
  return RankLayout(driver, first, master).Plan();
}

std::vector<NodeId> TakePlannedPins(World& world, GroupId group) {
  const auto found = std::ranges::find(world.planned_pins, group, &PlannedPins::group);
  if (found == world.planned_pins.end()) return {};
  std::vector<NodeId> nodes = std::move(found->nodes);
  world.planned_pins.erase(found);
  return nodes;
}

}  // namespace pgsim::sim
