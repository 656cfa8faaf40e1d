#include "sim/input/jobs/known_settings.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "sim/base/embedded.h"
#include "sim/base/words.h"

namespace pgsim::sim {

std::span<const EmbeddedFile> SettingsFiles();

constexpr size_t kMostSlips = 3;

const KnownSettings* KnownSettings::Of(const std::string& op) {
  const auto is_its_file = [](const std::string& name) {
    return [name](const EmbeddedFile& file) { return file.name == name + ".txt"; };
  };
  // Reading the lists takes longer than a small run, so other ops do without.
  if (std::ranges::none_of(SettingsFiles(), is_its_file(op))) return nullptr;
  static const std::map<std::string, KnownSettings> kLists = [&] {
    std::map<std::string, KnownSettings> lists;
    for (const Framework& framework : Frameworks()) {
      const std::span<const EmbeddedFile> files = SettingsFiles();
      if (const auto file = std::ranges::find_if(files, is_its_file(framework.op)); file != files.end())
        lists.try_emplace(framework.op, framework, file->content);
    }
    return lists;
  }();
  return &kLists.at(op);
}

KnownSettings::KnownSettings(Framework framework, std::string_view listing)
    : framework_(std::move(framework)) {
  std::vector<std::string> above;
  const absl::string_view text(listing.data(), listing.size());
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    const std::vector<std::string> words = absl::StrSplit(line, ' ', absl::SkipEmpty());
    if (words.front() == "#") continue;
    if (releases_.empty()) {
      releases_.assign(words.begin() + 1, words.end());
      continue;
    }
    above.resize(line.find_first_not_of(' '));
    const std::string name = above.empty() ? words.front() : above.back() + "." + words.front();
    Span span = above.empty() ? Span{0, releases_.size() - 1} : spans_.at(above.back());
    for (size_t at = 1; at < words.size(); ++at) {
      if (words[at].starts_with('-')) {
        short_flags_[words[at]] = name;
        continue;
      }
      size_t& end = words[at] == "from" ? span.first : span.last;
      end = std::ranges::find(releases_, words.at(++at)) - releases_.begin();
    }
    spans_[name] = span;
    above.push_back(name);
  }
}

std::vector<std::string> KnownSettings::Names() const {
  std::vector<std::string> names;
  for (const auto& [name, span] : spans_) names.push_back(name);
  return names;
}

std::string KnownSettings::HintFor(const std::string& name) const {
  std::vector<std::string> names = Names();
  // Long names that share their start are all near one another.
  std::erase_if(names, [&](const std::string& other) {
    return name.size() > other.size() + kMostSlips || EditDistance(name, other) > kMostSlips;
  });
  return DidYouMean(name, names);
}

std::string KnownSettings::ForShortFlag(const std::string& flag) const {
  const auto found = short_flags_.find(flag);
  return found == short_flags_.end() ? "" : found->second;
}

const Field* KnownSettings::FieldOf(const std::string& name) const {
  const auto field = std::ranges::find_if(
      framework_.settings, [&](const Field& row) { return std::ranges::count(row.spellings, name) > 0; });
  return field == framework_.settings.end() ? nullptr : &*field;
}

bool KnownSettings::HoldsModelled(const std::string& name) const {
  return std::ranges::any_of(framework_.settings,
                             [&](const Field& field) { return field.name().starts_with(name + "."); });
}

size_t KnownSettings::ModelledPartOf(const std::string& name) const {
  for (size_t end = name.size(); end != name.npos && end > 0; end = name.rfind('.', end - 1)) {
    if (FieldOf(name.substr(0, end)) != nullptr) return end;
  }
  return 0;
}

Bearing KnownSettings::BearingOf(const std::string& name) const {
  if (ModelledPartOf(name) > 0) return Bearing::kModelled;
  const auto covers = [&](const std::string& path) { return name == path || name.starts_with(path + "."); };
  return std::ranges::any_of(framework_.unmodelled, covers) ? Bearing::kUnmodelled : Bearing::kNone;
}

bool KnownSettings::HasIn(const std::string& name, const std::string& release) const {
  const size_t at = std::ranges::find(releases_.begin(), releases_.end() - 1, release) - releases_.begin();
  const auto span = spans_.find(name);
  return span != spans_.end() && span->second.first <= at && at <= span->second.last;
}

std::optional<std::pair<std::string, std::string>> KnownSettings::ClashAmong(
    const std::vector<std::string>& names) const {
  for (const std::string& older : names) {
    if (!Has(older) || spans_.at(older).last + 1 == releases_.size()) continue;
    for (const std::string& newer : names) {
      if (Has(newer) && spans_.at(older).last < spans_.at(newer).first &&
          (BearingOf(older) != Bearing::kNone || BearingOf(newer) != Bearing::kNone))
        return std::pair(older, newer);
    }
  }
  return std::nullopt;
}

std::optional<std::pair<std::string, std::string>> KnownSettings::OlderReleaseFor(
    const std::vector<std::string>& names) const {
  Span common{0, releases_.size() - 1};
  std::string dropped;
  for (const std::string& name : names) {
    const auto span = spans_.find(name);
    if (span == spans_.end()) continue;
    if (span->second.last < common.last) dropped = name;
    common = {std::max(common.first, span->second.first), std::min(common.last, span->second.last)};
  }
  if (dropped.empty() || common.first > common.last) return std::nullopt;
  return std::pair(releases_[common.last], dropped);
}

}  // namespace pgsim::sim
