#pragma once

#include <cstddef>
#include <string>

#include "absl/status/status.h"

namespace pgsim::sim {

// Where something stands in a user's file.
struct SourceLocation {
  std::string file;
  int line = 0;  // From 1; 0 if it was not read from text.
  int column = 0;
  std::string path;  // Such as `steps[2].bundles[0]`.

  // `file:line:column`, as editors read it.
  std::string Position() const;
  // `line 7`, or the source itself if it has no lines.
  std::string Line() const;
  absl::Status Error(const std::string& cause) const;
};

// A path one level further down. Every value has one, so none is allowed to grow long.
std::string PathToEntry(const std::string& path, const std::string& key);
std::string PathToItem(const std::string& path, size_t position);

}  // namespace pgsim::sim
