#include "sim/input/scenarios/job_words.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "sim/base/limits.h"
#include "sim/base/source_location.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/documents/json.h"

namespace pgsim::sim {
namespace {

Value TextValue(const std::string& text) { return {.kind = Value::Kind::kText, .text = text}; }

// Positions inside one word would only mislead.
void ForgetPositions(Value& value) {
  value.line = 0;
  for (Value::Key& key : value.keys) key.line = 0;
  for (Value& item : value.items) ForgetPositions(item);
}

Value& EntryOf(Value& map, const std::string& key) {
  if (const Value* found = map.Find(key)) return map.items[found - map.items.data()];
  map.keys.push_back({key});
  return map.items.emplace_back();
}

absl::Status Assign(Value& step, const std::string& word) {
  const size_t equals = word.find('=');
  if (equals == std::string::npos || equals == 0)
    return SourceLocation{kJobSource}.Error(Quoted(word) + " is not SETTING=VALUE; files go before --job");
  const std::string key = word.substr(0, equals);
  const std::string text = word.substr(equals + 1);
  absl::Status repeated = SourceLocation{.file = kJobSource, .path = key}.Error("this is set twice");
  const std::vector<std::string> parts = absl::StrSplit(key, absl::MaxSplits('.', kMaxNesting));
  Value* at = &step;
  for (const std::string& part : parts) {
    if (at->kind == Value::Kind::kNull) at->kind = Value::Kind::kMap;
    if (at->kind != Value::Kind::kMap) return repeated;
    at = &EntryOf(*at, part);
  }
  if (at->kind != Value::Kind::kNull) return repeated;
  const absl::StatusOr<Value> parsed = ParseJson(kJobSource, text);
  if (!parsed.ok() && (text.starts_with('{') || text.starts_with('['))) return parsed.status();
  *at = parsed.value_or(TextValue(text));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Value> ParseJobWords(const std::vector<std::string>& words) {
  Value step{.kind = Value::Kind::kMap};
  if (words.front().starts_with('{')) {
    PGSIM_ASSIGN_OR_RETURN(step, ParseJson(kJobSource, words.front()));
  } else {
    EntryOf(step, "op") = TextValue(words.front());
  }
  for (size_t word = 1; word < words.size(); ++word) PGSIM_RETURN_IF_ERROR(Assign(step, words[word]));
  const Value op = EntryOf(step, "op");
  if (step.Find("name") == nullptr) EntryOf(step, "name") = op;
  ForgetPositions(step);
  return step;
}

}  // namespace pgsim::sim
