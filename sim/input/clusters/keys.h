// Keys that a reader would pass over, although their writer meant them to shape the cluster.
#pragma once

#include <string>
#include <vector>

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

struct KnownKeys {
  std::vector<std::string> shaping;    // Those that bear on placement.
  std::vector<std::string> harmless;   // The map's other keys; all of them if it is closed.
  std::vector<std::string> misplaced;  // They bear on placement, but only in another map.
  bool is_closed = false;              // Whether the real reader knows no further key.
};

// A near miss of a shaping key is an error. A misplaced key, or an unknown one in a closed map, is refused.
void CheckKeys(const MaybeInput& map, const KnownKeys& known, Import& import);

// The name of the first character in `text` that shows as a space or as nothing, but is neither; or nothing.
std::string InvisibleCharacterIn(const std::string& text);

// No key at any depth may hold such a character.
absl::Status CheckKeysAreVisible(const Input& input);

}  // namespace pgsim::sim
