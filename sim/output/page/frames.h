// A run as a list of frames, each of which holds only what has changed.
#pragma once

#include <memory>
#include <string>

#include <cstdint>

#include "sim/check/judge/replay.h"
#include "sim/output/json_writer.h"
#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// Each frame reads the whole state, so a large program gets fewer.
int64_t MostFramesFor(const Program& program);

// The fields `frames` and `skips_steps`, and what frames refer to by position: `resources`, `types`,
// `nodes`, `groups`, `plans` and `declaration_of`. The route must be one that has run to its end before.
void WriteFrames(const Program& program, const Route& route, int64_t most_frames, JsonWriter& json);

// The same fields, for a run that is watched as it happens.
class LiveFrames {
 public:
  LiveFrames();
  ~LiveFrames();

  void OnNotice(const World& world, const Notice& notice);
  void BeginStep(const World& world, const std::string& title);
  void Write(const World& world, JsonWriter& json);

 private:
  struct Recording;
  std::unique_ptr<Recording> recording_;
};

}  // namespace pgsim::sim
