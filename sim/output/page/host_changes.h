// How the hosts differ from the frame before.
#pragma once

#include <string>
#include <vector>

#include "sim/output/json_writer.h"
#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

class HostChangeWriter {
 public:
  // The field `hosts`: for each that has changed, who uses its GPUs and whose locks are on them.
  void Write(const World& world, JsonWriter& json);

 private:
  std::vector<std::string> shown_;
};

}  // namespace pgsim::sim
