// Reads the files in which users already describe their clusters. docs/clusters.md has the rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/source_location.h"
#include "sim/base/value.h"
#include "sim/input/clusters/instance_types.h"
#include "sim/ray/cluster/labels.h"
#include "sim/ray/cluster/resources.h"

namespace pgsim::sim {

// The maximum of a group, or of a cluster, whose file sets none.
inline constexpr int kNoMaximum = INT32_MAX;

// On the head, it says which Ray Train a driver imports.
inline constexpr const char* kTrainV2Variable = "RAY_TRAIN_V2_ENABLED";

// Nodes of one shape. What the engine adds to every node (`node:<ip>`, `node:__internal_head__` and the label
// `ray.io/node-id`) is left out.
struct NodeGroup {
  std::string name;  // Unique, and free of square brackets.
  int count = 1;     // At the start; may be 0.
  // A 0 means that the file switches the resource off.
  Quantities resources;
  Labels labels;
  // What only the running node knows, named as in sim/scenario/open_names.h. It is unknown, not absent.
  std::set<std::string> open;
  // For open resources, what the file hints at (a machine type, a request). Only for suggesting an override.
  Quantities likely;
  // Of its nodes in order, where the file lists machines. One that is known only by a host name is empty.
  std::vector<std::string> addresses;
  // The variables that decide which devices Ray sees.
  std::map<std::string, std::string> environment;

  // Set only by a dump, where each group is one live node and `name` is that node's name as it stands.
  std::string node_id;
  std::string ip;

  // In nodes, not replicas, and counting the head if this is its group.
  int min_count = 1;
  int max_count = 1;
  int nodes_per_replica = 1;
  std::optional<double> idle_timeout_seconds;  // Unset in a dump.
  // No file gives these; an override may.
  std::optional<double> boot_seconds;
  std::optional<double> price;
  // What the autoscaler believes a new node has, if that is not `resources` and `labels`.
  std::optional<Quantities> autoscaler_resources;
  std::optional<Labels> autoscaler_labels;
  // Its place in the autoscaler's list of types, which breaks ties. Only a launcher's head is ever out of
  // order.
  int configuration_index = 0;

  SourceLocation location;
};

struct DumpedBundle {
  Quantities resources;
  Labels selector;   // Values of `ray.io/node-id` are node names, where the node is in the dump.
  std::string node;  // The name of the node that holds it; empty if none does.
};

// A placement group of a live cluster. Removed ones are dropped, with a note.
struct DumpedGroup {
  std::string name;  // Unique, and free of square brackets.
  std::string id;
  std::string state;             // PENDING, CREATED or RESCHEDULING.
  std::string scheduling_state;  // Ray's last word on it, such as NO_RESOURCES or INFEASIBLE; may be empty.
  std::string strategy = "PACK";
  bool has_strategy = false;                    // Otherwise the above is a guess.
  std::map<std::string, std::string> topology;  // Its `topology_strategy`.
  bool seen_waiting = false;
  bool detached = false;
  std::vector<DumpedBundle> bundles;
  SourceLocation location;
};

// Equal actors or tasks of a live cluster, which run on one node or else wait.
struct LiveWork {
  std::string name;  // Unique among work and groups, and free of square brackets.
  int count = 1;
  bool is_task = false;
  bool seen_waiting = false;  // For longer than a start takes.
  Quantities resources;
  std::string node;   // The name of the node that it runs on; empty if it waits.
  std::string group;  // The name of its placement group, if it has one.
  int bundle_index = -1;
  Labels selector;
  SourceLocation location;
};

// An assumption made in reading.
struct ImportNote {
  SourceLocation location;
  std::string text;

  // `file:line:column: path: text`.
  std::string Message() const;
};

// What the driver of a RayJob holds while it runs.
struct Entrypoint {
  double cpus = 0;
  double gpus = 0;
  Quantities resources;
  SourceLocation location;
};

// One that has a `serveConfigV2`.
struct RayService {
  std::string file;
  std::string file_text;
  Value spec;
};

struct ImportedCluster {
  std::string name;  // Empty if the file gives none.
  // The head is the first node of the first group. The rest are in the file's order, or in a dump by id.
  // Empty only if nothing but placement groups was given, whose bundles are then on no node.
  std::vector<NodeGroup> groups;
  bool autoscaling = false;
  int max_workers = kNoMaximum;  // Nodes of all groups together, without the head.
  // In order of creation, if the dump tells it.
  std::vector<DumpedGroup> placement_groups;
  std::vector<LiveWork> work;  // What runs comes before what waits.
  std::optional<Entrypoint> entrypoint;
  std::optional<RayService> service;
  std::optional<std::string> ray;  // The release that it runs, such as `2.54`.
  std::vector<ImportNote> notes;
  // What would make a verdict on this cluster misleading. Its nodes can be listed all the same.
  std::vector<ImportNote> refusals;
};

struct ClusterFile {
  std::string name;
  std::string bytes;  // As stored: UTF-8 or UTF-16.
};

struct ImportOptions {
  // Each is `GROUP.FIELD=VALUE`, as given to `--set`.
  std::vector<std::string> overrides;
  InstanceTypes instance_types;
  // Picks one of several clusters: `NAME`, `NAMESPACE/NAME` or `KIND/NAME`.
  std::string cluster_name;
};

// Recognises each file by its content. Together they describe one cluster, and perhaps its placement groups.
absl::StatusOr<ImportedCluster> ImportCluster(const std::vector<ClusterFile>& files,
                                              const ImportOptions& options = {});

// The groups of nodes that `--nodes` describes, such as `2x8gpu,96cpu`.
absl::StatusOr<ImportedCluster> DescribeCluster(const std::vector<std::string>& descriptions,
                                                const ImportOptions& options = {});

// Whether this document is what `pgsim snapshot` writes.
bool IsSnapshot(const Value& document);
absl::StatusOr<ImportedCluster> ImportSnapshot(const std::string& file, const Value& document,
                                               const ImportOptions& options);

// `--set GROUP.memory=44.8GiB`, with the likely amount, or else a placeholder, for an open resource.
std::string SuggestedOverride(const NodeGroup& group, const std::string& resource);

}  // namespace pgsim::sim
