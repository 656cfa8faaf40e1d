#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace pgsim::sim {

// The path itself, or for a folder the files below it that have one of the extensions, sorted.
// Finding none is an error.
absl::StatusOr<std::vector<std::string>> ListFiles(const std::string& path,
                                                   const std::vector<std::string>& extensions);

// `-` is standard input.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// UTF-8 with plain line feeds, from that or from what a byte-order mark declares. A code fence around the
// whole is dropped. Readers refuse bytes that are not UTF-8 where they meet them, so a comment may have some.
absl::StatusOr<std::string> DecodeText(const std::string& file, std::string bytes);

}  // namespace pgsim::sim
