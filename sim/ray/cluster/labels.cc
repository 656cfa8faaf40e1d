#include "sim/ray/cluster/labels.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

constexpr const char* kWordRule =
    "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";

bool IsLabelWord(absl::string_view word) {
  return !word.empty() && word.size() <= 63 && absl::ascii_isalnum(word.front()) &&
         absl::ascii_isalnum(word.back()) && std::all_of(word.begin(), word.end(), [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
         });
}

bool IsLabelKey(absl::string_view key) {
  const size_t slash = key.rfind('/');
  if (slash == absl::string_view::npos) return IsLabelWord(key);
  const absl::string_view prefix = key.substr(0, slash);
  const std::vector<absl::string_view> parts = absl::StrSplit(prefix, '.');
  return prefix.size() <= 253 && IsLabelWord(key.substr(slash + 1)) &&
         (prefix.empty() || IsLabelWord(prefix) || std::all_of(parts.begin(), parts.end(), IsLabelWord));
}

std::optional<LabelConstraint> ParseConstraint(const std::string& key, const std::string& written,
                                               bool takes_exists) {
  LabelConstraint constraint{.key = key};
  absl::string_view text = written;
  constraint.negated = absl::ConsumePrefix(&text, "!");
  if (takes_exists && text == "exists()") return constraint;
  const bool is_in = absl::ConsumePrefix(&text, "in(");
  if (!is_in && !absl::ConsumePrefix(&text, "(")) {
    // A node's id is its name here, which need not look like a label.
    if (!written.empty() && !IsLabelWord(text) && key != kNodeIdLabel) return std::nullopt;
    constraint.values = {std::string(text)};
    return constraint;
  }
  if (!absl::ConsumeSuffix(&text, ")")) return std::nullopt;
  for (absl::string_view value : absl::StrSplit(text, ',')) {
    if (!constraint.values.empty()) absl::ConsumePrefix(&value, " ");
    if (!IsLabelWord(value) && key != kNodeIdLabel) return std::nullopt;
    constraint.values.emplace_back(value);
  }
  // Ray accepts `(a,b)` without `in`, and then compares it as plain text.
  if (!is_in) constraint.values = {absl::StrCat("(", text, ")")};
  return constraint;
}

}  // namespace

bool LabelConstraint::Matches(const Labels& labels) const {
  const auto label = labels.find(key);
  const bool listed =
      label != labels.end() && (values.empty() || std::ranges::find(values, label->second) != values.end());
  return listed != negated;
}

std::string LabelConstraint::Text() const {
  const std::string list = values.empty()       ? "exists()"
                           : values.size() == 1 ? values[0]
                                                : "in(" + absl::StrJoin(values, ",") + ")";
  return absl::StrCat(key, "=", negated ? "!" : "", list);
}

absl::StatusOr<Selector> ParseSelector(const Labels& written, bool takes_exists) {
  Selector selector;
  for (const auto& [key, text] : written) {
    if (!IsLabelKey(key)) {
      return absl::InvalidArgumentError(
          absl::StrCat("invalid label selector key ", Quoted(key), ": use ", kWordRule));
    }
    std::optional<LabelConstraint> constraint = ParseConstraint(key, text, takes_exists);
    if (!constraint) {
      return absl::InvalidArgumentError(absl::StrCat("invalid label selector value ", Quoted(text),
                                                     ": the forms are v, !v, in(a,b) and !in(a,b)"));
    }
    selector.push_back(*std::move(constraint));
  }
  return selector;
}

std::optional<std::string> LabelFault(const std::string& key, const std::string& value) {
  if (key == kNodeIdLabel) return "Ray sets this label itself; here its value is the node's name";
  if (!IsLabelKey(key)) return absl::StrCat("Ray takes a label key of ", kWordRule, ", after any prefix/");
  if (!value.empty() && !IsLabelWord(value)) return absl::StrCat("Ray takes a label value of ", kWordRule);
  return std::nullopt;
}

}  // namespace pgsim::sim
