#include "sim/base/place.h"

#include "absl/strings/str_cat.h"

namespace pgsim::sim {

std::string Place::Position() const { return line == 0 ? file : absl::StrCat(file, ":", line, ":", column); }

std::string Place::Line() const { return line == 0 ? file : absl::StrCat("line ", line); }

absl::Status Place::Error(const std::string& cause) const {
  return absl::InvalidArgumentError(absl::StrCat(Position(), ": ", path, path.empty() ? "" : ": ", cause));
}

}  // namespace pgsim::sim
