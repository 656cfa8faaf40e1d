#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace pgsim::sim {

// The path itself, or for a folder the files below it that have one of the extensions, sorted.
absl::StatusOr<std::vector<std::string>> ListFiles(const std::string& path,
                                                   const std::vector<std::string>& extensions);

// `-` is standard input.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// UTF-8 without a byte-order mark, from that or from the UTF-16 that PowerShell writes.
absl::StatusOr<std::string> DecodeText(const std::string& file, std::string bytes);

}  // namespace pgsim::sim
