#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace pgsim::sim {

// The path itself, or for a folder the files below it that have one of the extensions, sorted.
// Finding none is an error.
absl::StatusOr<std::vector<std::string>> ListFiles(const std::string& path,
                                                   const std::vector<std::string>& extensions);

// `-` is standard input.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// UTF-8 without a byte-order mark, from that or from the UTF-16 that PowerShell writes. A code fence
// around the whole is dropped.
absl::StatusOr<std::string> DecodeText(const std::string& file, std::string bytes);

// With the line ends of Windows and of old Macs made plain.
std::string WithLineFeeds(std::string_view text);

// The cause to give for text in another encoding.
inline constexpr const char* kNotUtf8 = "this text is not UTF-8; save the file as UTF-8";

}  // namespace pgsim::sim
