#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sim/input/clusters/cluster_file.h"
#include "sim/input/clusters/lookup.h"
#include "sim/input/clusters/overrides.h"

namespace pgsim::sim {

// Where the rows of live nodes come from.
enum class DumpSource : uint8_t {
  kListing,  // One of Ray's lists, which has totals only and may be cut short.
  kSnapshot,
  kUsage,  // A report of what is in use or free, without labels.
};

// One import under way: what the reader of every format consults, and adds to.
struct Import {
  const InstanceTypes& instance_types;
  Overrides overrides;
  ImportedCluster cluster;
  std::optional<bool> job_uses_train_v2;  // What a RayJob says, which comes before the nodes' variables.
  DumpSource dump_source = DumpSource::kListing;

  void Note(const SourceLocation& location, std::string text) {
    cluster.notes.push_back({location, std::move(text)});
  }
  // Withholds every verdict, unless the user has said `--set ignore=FIELD`.
  void Refuse(const SourceLocation& location, const std::string& field, const std::string& cause);

  // Checks the names of the node groups and binds the overrides to them. Call it before building any.
  absl::StatusOr<std::vector<std::string>> DeclareGroups(
      const std::vector<std::pair<std::string, SourceLocation>>& names);
};

// References give square brackets a meaning, so they become round ones.
std::string WithoutBrackets(const std::string& name);

// Fails on a variable, and names `flag` as the way to replace it. Returns whether it was one.
bool RefuseVariable(const Input& input, const std::string& flag);

// A count from the file; `flag` is the override that would replace it.
int ReadCount(const Input& input, const std::string& flag);

}  // namespace pgsim::sim
