// Finds the clusters and the dumps in parsed files, by their content.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/base/fields.h"
#include "sim/input/clusters/cluster_file.h"

namespace pgsim::sim {

enum class ClusterFormat : uint8_t {
  kKubeRay,
  kHelm,
  kLauncher,
  kSkyPilot,
  kAnyscale,
  kNodeDump,
  kSnapshot,
  kRayStatus,
  kFreeMap,
  kOwn
};

struct FoundCluster {
  ClusterFormat format;
  Input input;  // For KubeRay, the map that holds `headGroupSpec`.
  Input owner;  // The Kubernetes object around it, or else the same.
  std::string kind;
  std::string name_space;
  std::string name;
};

// A RayJob that runs on a cluster described elsewhere.
struct GuestJob {
  std::string cluster;
  Input spec;
};

struct Survey {
  std::vector<FoundCluster> clusters;
  std::vector<GuestJob> guest_jobs;
  std::vector<Input> placement_group_dumps;
  // Why something that might have been a cluster, or a dump, gave none.
  std::vector<ImportNote> dead_ends;
};

// Adds what one file holds. It is an error if that is nothing at all.
absl::Status SurveyFile(const std::vector<Value>& documents, Reading& reading, Survey& survey);

// The only cluster, or the one that `name` picks. There must be at least one.
absl::StatusOr<FoundCluster> ChooseCluster(const std::vector<FoundCluster>& clusters,
                                           const std::string& name);

}  // namespace pgsim::sim
