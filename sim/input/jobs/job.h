#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/value.h"
#include "sim/input/clusters/cluster_file.h"

namespace pgsim::sim {

// How a job's script starts the head of Ray.
struct OwnHead {
  Quantities stated;        // By the flags of `ray start`.
  Quantities listed;        // The numbers of devices that variables such as CUDA_VISIBLE_DEVICES leave it.
  bool is_implied = false;  // By `ray.init()`, which starts a head only where none is running.
  SourceLocation location;
};

// One step of a scenario that was not written as one.
struct Job {
  std::string file;  // Whose lines the step's positions count.
  Value step;        // Without a name, it is named after its op.
  // `NAME=VALUE` for each setting that was read from a job file and bears on placement. Unset for a job that
  // the user gave as a step.
  std::optional<std::vector<std::string>> used;
  std::optional<OwnHead> head;
};

// Jobs that run side by side, in the order of their start.
using Stage = std::vector<Job>;

struct JobFile {
  std::vector<Stage> stages;  // One after another, so each gets a verdict of its own. Never empty.
  bool has_cluster = false;   // Whether the same file describes the nodes.
  std::optional<Entrypoint> entrypoint;
  std::map<std::string, std::string> variables;  // Those of pgsim's environment that changed a used setting.
  std::vector<std::string> notes;
};

// What a job file leaves to the place where it runs.
struct JobSurroundings {
  std::vector<std::string> arguments;  // Of a script.
  bool has_npus = false;
  std::string cluster_name;  // Picks one of several objects in a manifest.
};

// The entry of a map, which is added if it is missing.
Value& EntryOf(Value& map, const std::string& key);
Value TextValue(const std::string& text);
// Gives the value and all that is in it one place.
void PlaceAt(Value& value, const SourceLocation& location);

}  // namespace pgsim::sim
