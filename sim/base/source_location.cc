#include "sim/base/source_location.h"

#include "absl/strings/str_cat.h"
#include "sim/base/characters.h"

namespace pgsim::sim {
namespace {

constexpr size_t kLongestPlacePath = 240;

std::string Bounded(std::string path) {
  if (path.size() > kLongestPlacePath) path = Shortened(path, kLongestPlacePath);
  return path;
}

}  // namespace

std::string SourceLocation::Position() const {
  return line == 0 ? file : absl::StrCat(file, ":", line, ":", column);
}

std::string SourceLocation::Line() const { return line == 0 ? file : absl::StrCat("line ", line); }

absl::Status SourceLocation::Error(const std::string& cause) const {
  return absl::InvalidArgumentError(absl::StrCat(Position(), ": ", path, path.empty() ? "" : ": ", cause));
}

std::string PathToEntry(const std::string& path, const std::string& key) {
  return Bounded(absl::StrCat(path, path.empty() ? "" : ".", Shortened(key, kLongestPlacePath)));
}

std::string PathToItem(const std::string& path, size_t position) {
  return Bounded(absl::StrCat(path, "[", position, "]"));
}

}  // namespace pgsim::sim
