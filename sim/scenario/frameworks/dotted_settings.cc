#include "sim/scenario/frameworks/dotted_settings.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

bool IsInsideAMap(const std::string& key, const FieldTable& settings) {
  return std::ranges::any_of(settings, [&](const Field& setting) {
    return setting.type.form == Form::kMap && (key + ".").starts_with(setting.name() + ".");
  });
}

}  // namespace

std::optional<Input> FindDotted(const Input& map, const std::string& path) {
  for (size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1)) {
    const std::optional<Input> outer = map.Find(path.substr(0, dot));
    if (std::optional<Input> found = outer ? FindDotted(*outer, path.substr(dot + 1)) : std::nullopt)
      return found;
  }
  return map.Find(path);
}

DottedSettings::DottedSettings(const Fields& step, const FieldTable& settings) : step_(step) {
  std::vector<std::string> keys = KeysOf(settings);
  std::ranges::sort(keys);
  for (const std::string& key : keys) {
    if (const std::optional<Input> value = step[key]) Read(key, *value, settings);
  }
  for (const auto& [key, value] : step.input().Entries()) {
    if (!std::ranges::binary_search(keys, key) && IsInsideAMap(key, settings)) Read(key, value, settings);
  }
}

void DottedSettings::Read(const std::string& key, const Input& value, const FieldTable& settings) {
  if (IsInsideAMap(key, settings)) {
    if (value.is_null()) return;
    // The setting itself must be a map, and what it holds may be.
    if (!value.is_map() && std::ranges::count(settings, key, &Field::name) == 0) {
      leaves_.emplace_back(key, value);
      return;
    }
    for (const auto& [inner, entry] : value.Entries()) Read(absl::StrCat(key, ".", inner), entry, settings);
    return;
  }
  std::vector<std::string> paths;
  for (const Field& setting : settings) {
    paths.insert(paths.end(), setting.spellings.begin(), setting.spellings.end());
    if (std::ranges::count(setting.spellings, key) == 0) continue;
    if (!value.is_null() && !values_.emplace(setting.name(), value).second)
      value.Fail(absl::StrCat(Quoted(setting.name()), " is given twice, in different spellings"));
    return;
  }
  if (std::none_of(paths.begin(), paths.end(),
                   [&](const std::string& path) { return path.starts_with(key + "."); })) {
    const std::string hint = DidYouMean(key, paths);
    return value.Fail(absl::StrCat("unknown setting ", Quoted(key),
                                   hint.empty() ? "; the settings are " + ListOf(paths, 40) : hint));
  }
  if (value.is_null()) return;
  for (const auto& [inner, entry] : value.Entries()) Read(absl::StrCat(key, ".", inner), entry, settings);
}

std::vector<std::pair<std::string, Input>> DottedSettings::Within(const std::string& path) const {
  std::vector<std::pair<std::string, Input>> found;
  for (const auto& [key, value] : leaves_) {
    if (key.starts_with(path + ".")) found.emplace_back(key.substr(path.size() + 1), value);
  }
  return found;
}

void DottedSettings::CheckTypes(const FieldTable& settings) const {
  for (const Field& setting : settings) {
    const std::optional<Input> given = (*this)[setting.name()];
    if (!given) continue;
    const Form form = setting.type.form;
    if (form == Form::kText) given->Text();
    if (form == Form::kFlag) given->Flag();
    if (form == Form::kCount || form == Form::kPositive)
      given->Integer(form == Form::kCount ? 0 : 1, INT32_MAX);
  }
}

std::optional<Input> DottedSettings::operator[](const std::string& path) const {
  const auto found = values_.find(path);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace pgsim::sim
