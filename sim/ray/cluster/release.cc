#include "sim/ray/cluster/release.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace pgsim::sim {
namespace {

std::optional<std::pair<int, int>> MajorAndMinor(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, absl::ByAnyChar(".-"));
  std::pair<int, int> version;
  const bool is_version = parts.size() > 1 && text[parts[0].size()] == '.' &&
                          absl::SimpleAtoi(parts[0], &version.first) &&
                          absl::SimpleAtoi(parts[1], &version.second);
  return is_version ? std::optional(version) : std::nullopt;
}

}  // namespace

std::optional<std::string> ReleaseNameIn(const std::string& text) {
  const auto version = MajorAndMinor(text);
  return version ? std::optional(absl::StrCat(version->first, ".", version->second)) : std::nullopt;
}

const Release* NearestRelease(const std::string& name) {
  const std::pair<int, int> version = MajorAndMinor(name).value_or(std::pair(3, 0));
  if (version.first != 2) return version.first < 2 ? kReleases : kNewestRelease;
  return std::ranges::min_element(
      kReleases, {}, [&](const Release& release) { return std::abs(release.minor - version.second); });
}

}  // namespace pgsim::sim
