// Which devices a process really holds, and which it sees.
#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

struct Device {
  int32_t machine = kNone;
  ResourceId resource = kNone;
  std::string id;

  friend auto operator<=>(const Device&, const Device&) = default;
};

// In ascending order. Work keeps what it last held; a host job or a node has devices only while it runs.
std::vector<Device> DevicesOf(const World& world, const Subject& subject, bool gpus_only = false);

// `GPU 0,1`, `TPU 2 and GPU 0`, or `no device`.
std::string DeviceList(const World& world, const std::vector<Device>& devices);
// `GPU 0,1`, or `no GPU`.
std::string GpusText(const std::vector<int>& ids);
// Its host's name or its address; empty where a node has its machine to itself.
std::string SharedMachineName(const World& world, NodeId node);
// Whether its workers see just their NVIDIA GPUs, under the node's own numbers.
bool HasPlainDevices(const World& world, NodeId node);

struct ProcessEnvironment {
  Environment variables;
  std::set<std::string> unordered;  // Lists that Ray wrote from a Python set.

  std::optional<std::string> Find(const std::string& variable) const;
  bool Has(const std::string& variable, const std::optional<std::string>& value) const;
};

// What a node's own vendor goes by.
struct VisibleList {
  std::string variable;
  std::optional<std::string> value;
  std::optional<DeviceIds> ids;
};

// For work that has, or had, a node.
class Environments {
 public:
  explicit Environments(const World& world);

  ProcessEnvironment Of(WorkId work) const;
  // The subject is such work, its rank, or a host job.
  ProcessEnvironment Of(const Subject& subject) const;
  VisibleList VisibleTo(WorkId work) const;
  // Null unless a framework has written this variable.
  const Sharing* SharingOf(WorkId work, const std::string& variable) const;
  // The id that the rank opens as device number `local_rank`; unset if it sees too few.
  std::optional<std::string> OpenedByLocalRank(const Subject& rank) const;

 private:
  ProcessEnvironment WrittenBy(std::span<const Vendor* const> managers, WorkId work) const;

  const World& world_;
  std::map<std::pair<int32_t, NodeId>, Environment> shared_;  // By ranking and node.
  std::map<WorkId, int32_t> ranking_of_;
};

}  // namespace pgsim::sim
