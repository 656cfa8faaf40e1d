// How the cluster differs from the frame before.
#pragma once

#include <optional>
#include <vector>

#include "sim/base/hash.h"
#include "sim/output/json_writer.h"
#include "sim/scenario/interpreter/advance.h"

namespace pgsim::sim {

// Writes a record of each node, group, bundle and piece of work that has changed since the last call. It
// compares states rather than trust happenings, so the picture cannot drift from the engine.
class ChangeWriter {
 public:
  // Keeps the engine's last word on why something waits.
  void Hear(const Notice& notice);
  // The fields `nodes`, `groups`, `bundles`, `work` and `ranks`.
  void Write(const World& world, JsonWriter& json);

 private:
  struct Shown {
    Digest digest;
    std::optional<Notice> obstacle;
  };

  void WriteNodes(const World& world, JsonWriter& json);
  void WriteGroups(const World& world, JsonWriter& json);
  void WriteBundles(const World& world, JsonWriter& json);
  void WriteWork(const World& world, JsonWriter& json);
  void WriteRanks(const World& world, JsonWriter& json);

  std::vector<Digest> nodes_;
  std::vector<Shown> groups_;
  std::vector<std::vector<Digest>> bundles_;
  std::vector<Shown> work_;
  std::vector<Digest> rankings_;
};

}  // namespace pgsim::sim
