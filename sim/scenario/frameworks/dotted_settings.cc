#include "sim/scenario/frameworks/dotted_settings.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {

std::vector<std::string> DottedSettings::Keys(std::span<const Spelling> spellings) {
  std::set<std::string> keys;
  for (const Spelling& spelling : spellings) {
    keys.insert({spelling.path, spelling.path.substr(0, spelling.path.find('.'))});
    keys.insert(spelling.aliases.begin(), spelling.aliases.end());
  }
  return {keys.begin(), keys.end()};
}

DottedSettings::DottedSettings(const Fields& step, std::span<const Spelling> spellings) {
  for (const std::string& key : Keys(spellings)) {
    if (const std::optional<Input> value = step[key]) Read(key, *value, spellings);
  }
}

void DottedSettings::Read(const std::string& key, const Input& value, std::span<const Spelling> spellings) {
  std::vector<std::string> paths;
  for (const Spelling& spelling : spellings) {
    paths.push_back(spelling.path);
    if (key != spelling.path && std::count(spelling.aliases.begin(), spelling.aliases.end(), key) == 0)
      continue;
    if (!value.is_null() && !values_.emplace(spelling.path, value).second)
      value.Fail(absl::StrCat(Quoted(spelling.path), " is given twice, in different spellings"));
    return;
  }
  if (std::none_of(paths.begin(), paths.end(),
                   [&](const std::string& path) { return path.starts_with(key + "."); })) {
    const std::string hint = DidYouMean(key, paths);
    return value.Fail(absl::StrCat("unknown setting ", Quoted(key),
                                   hint.empty() ? "; the settings are " + ListOf(paths, 40) : hint));
  }
  if (value.is_null()) return;
  for (const auto& [inner, entry] : value.Entries()) Read(absl::StrCat(key, ".", inner), entry, spellings);
}

std::optional<Input> DottedSettings::operator[](const std::string& path) const {
  const auto found = values_.find(path);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

bool DottedSettings::FlagOr(const std::string& path, bool fallback) const {
  return values_.contains(path) ? values_.at(path).Flag() : fallback;
}

int DottedSettings::IntegerOr(const std::string& path, int fallback, int least, int most) const {
  return values_.contains(path) ? values_.at(path).Integer(least, most) : fallback;
}

}  // namespace pgsim::sim
