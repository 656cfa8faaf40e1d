// All that has been declared: nodes, resources, selectors, groups and work. Entries never change, so any
// number of runs share one catalog. A client that knows its calls in advance declares them first, which gives
// each the same id in every run.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/hash.h"
#include "sim/ray/autoscaler/planner.h"
#include "sim/ray/cluster/topology.h"
#include "sim/ray/core/options.h"
#include "sim/ray/placement/policy.h"

namespace pgsim::sim {

using DeclarationId = Id<struct DeclarationTag>;

struct GroupDeclaration {
  std::string name;
  GroupRequest request;
  std::vector<Quantities> written;  // For each shape.
  std::string ray_name;
  bool detached = false;
  std::optional<Rejection> rejection;
};

// Equal tasks, actors or jobs: the work `first`, `first + 1`, ...
struct WorkDeclaration {
  std::string name;
  WorkKind kind = WorkKind::kTask;
  WorkId first = kNone;
  int32_t count = 1;

  // The first chooses the node and the second is allocated. They differ for an actor that declares nothing.
  Demand placement;
  Demand held;

  GroupId group = kNone;
  int32_t bundle_index = kAnyBundle;
  bool each_bundle = false;
  bool captures = false;

  WorkPolicy policy = WorkPolicy::kDefault;
  NodeId target = kNone;
  Affinity affinity;
  std::vector<FilterId> filters;  // Its selector, then the fallbacks.
  FilterId preferred = kAnyNode;
  bool pinned_by_label = false;  // Its selector names node ids.

  int32_t scheduling_class = kNone;  // Work of one class waits in one lease queue.
  int32_t depth = 0;
  int32_t retries = 0;
  bool detached = false;
  std::optional<Rejection> rejection;

  int32_t BundleOf(WorkId work) const { return each_bundle ? work - first : bundle_index; }
  bool HasHardAffinity() const { return policy == WorkPolicy::kAffinity && !affinity.soft; }
  bool DiesWithOwner() const { return !detached && kind != WorkKind::kJob; }
};

// What a call names beside its options.
struct WorkAim {
  const WorkDeclaration* caller = nullptr;  // Null for the first driver.
  GroupId group = kNone;
  NodeId target = kNone;  // Of its affinity.
};

// Nodes of one type that the autoscaler may start and stop.
struct Pool {
  ScalableType type;
  std::vector<NodeId> nodes;  // All that it could come to use.
  int nodes_per_replica = 1;
  Time boot_time = 0;
  Time idle_timeout = 0;
};

// The resource that stands for a node's address: `node:10.0.0.1`, or `node:<a>` if it has no `ip`.
std::string AddressResource(const std::string& name, const std::string& ip);
inline constexpr const char* kHeadResource = "node:__internal_head__";
// Stands in a declared bundle for an address that is known only at the call. Every node has one of it.
inline constexpr const char* kChosenAddress = "node:[chosen]";

struct Catalog {
  Topology topology;
  // Address resources of nodes without an `ip`, where their order can matter.
  std::vector<ResourceId> unknown_addresses;
  std::shared_ptr<const Policy> policy;  // Null where Ray's own method places the bundles.
  std::vector<Pool> pools;               // Empty without an autoscaler.
  std::vector<int32_t> pool_of;          // For each node, with one.
  int32_t max_nodes = INT32_MAX;
  bool is_settled = false;  // Every caller pauses after each call, so no view is ever old.

  IdVector<GroupId, const GroupDeclaration*> declared_groups;
  IdVector<GroupId, std::vector<DeclarationId>> users;  // The work aimed at each.
  IdVector<DeclarationId, const WorkDeclaration*> declared_work;
  std::vector<DeclarationId> declaration_of;  // For each piece of work.

  std::map<std::pair<Labels, Labels>, FilterId> filter_ids;
  std::map<Digest, int32_t> class_ids;
  std::vector<std::shared_ptr<const void>> kept;  // Declarations that no client keeps.

  const Release& release() const { return topology.resources.release(); }
  WorkId work_count() const { return WorkId(declaration_of.size()); }
  const WorkDeclaration& DeclarationOf(WorkId work) const { return *declared_work[declaration_of[work]]; }
  const std::string& NodeName(NodeId node) const { return topology.nodes[node].name; }

  // With its address, its id as a label, and the head's resource if it is the first.
  NodeId AddNode(const std::string& name, const std::string& ip, Quantities resources, Labels labels);

  // These apply Ray's defaults and checks, and learn of new resources and selectors.
  GroupDeclaration Describe(const GroupOptions& options, std::optional<NodeId> soft_target = std::nullopt);
  WorkDeclaration Describe(const WorkOptions& options, const WorkAim& aim);
  // The declaration must outlive the catalog.
  GroupId Add(const GroupDeclaration& group);
  DeclarationId Add(WorkDeclaration& work, const std::string& function);

  FilterId InternFilter(const Labels& written, const Labels& more = {});
};

// The job or detached actor whose end removes a group that `creator` makes; kNone for the first driver.
template <typename OwnerOf>
WorkId LifetimeOwner(const Catalog& catalog, WorkId creator, const OwnerOf& owner_of) {
  if (creator != kNone && catalog.DeclarationOf(creator).detached) return creator;
  while (creator != kNone && catalog.DeclarationOf(creator).kind != WorkKind::kJob)
    creator = owner_of(creator);
  return creator;
}

}  // namespace pgsim::sim
