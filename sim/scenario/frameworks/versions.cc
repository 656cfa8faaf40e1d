#include "sim/scenario/frameworks/versions.h"

#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

// What follows the numbers, such as `rc1` or `+cu128`, tells no placement apart.
std::optional<VersionNumber> ParseVersionNumber(absl::string_view text) {
  const std::vector<absl::string_view> parts =
      absl::StrSplit(text.substr(0, text.find_first_not_of("0123456789.")), '.');
  VersionNumber number{};
  for (size_t index = 0; index < number.size(); ++index) {
    const bool is_given = index < parts.size() && !parts[index].empty();
    if (is_given ? !absl::SimpleAtoi(parts[index], &number.at(index)) : index < 2) return std::nullopt;
  }
  return number;
}

}  // namespace

ChosenVersion ChooseVersion(const std::optional<Input>& given, const VersionRange& range) {
  const std::string text(absl::StripPrefix(given ? given->Text() : range.newest, "v"));
  const VersionNumber oldest = ParseVersionNumber(range.oldest).value_or(VersionNumber{});
  const VersionNumber newest = ParseVersionNumber(range.newest).value_or(VersionNumber{});
  const std::optional<VersionNumber> asked = ParseVersionNumber(text);
  if (!asked && given) {
    given->Fail(absl::StrCat(Quoted(given->Text()), " names no release of ", range.framework, ", as ",
                             Quoted(range.newest), " does"));
  }
  if (!asked || *asked > newest) return {newest, {range.framework, range.newest, text}};
  if (*asked < oldest) return {oldest, {range.framework, range.oldest, text}};
  return {*asked, {range.framework, text}};
}

}  // namespace pgsim::sim
