#include "sim/input/clusters/lookup.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/quantity.h"
#include "sim/base/words.h"
#include "sim/input/documents/yaml.h"

namespace pgsim::sim {
namespace {

bool HasKind(const Input& input, Value::Kind kind, const std::string& expected) {
  if (input.value().kind == kind) return true;
  // People write [], {} and "" alike for "nothing here".
  if (input.value().items.empty() && input.value().text.empty() && !input.is_null()) return false;
  const std::string variable = VariableIn(input.value().text);
  if (variable.empty()) input.FailType(expected);
  input.Fail(absl::StrCat("expected ", expected, ", found the variable ", variable, "; expand it first"));
  return false;
}

bool IsSameScalar(const Value& a, const Value& b) {
  return a.is_scalar() && b.is_scalar() && a.text == b.text;
}

void RefuseRepeat(const Input& map, const std::string& key) {
  const Value& value = map.value();
  const Value* first = value.Find(key);
  for (size_t entry = 0; entry < value.keys.size(); ++entry) {
    const Value& item = value.items[entry];
    if (value.keys[entry].text != key || &item == first) continue;
    if (IsSameScalar(item, *first)) continue;
    map.Entries()[entry].second.Fail(absl::StrCat("the key ", Quoted(key),
                                                  " is repeated; it is also on line ",
                                                  value.keys[first - value.items.data()].line));
    return;
  }
}

}  // namespace

MaybeInput Child(const MaybeInput& map, const std::string& key) {
  if (!map || !HasKind(*map, Value::Kind::kMap, "a map")) return std::nullopt;
  RefuseRepeat(*map, key);
  return map->Find(key);
}

MaybeInput Descend(MaybeInput map, const std::vector<std::string>& keys) {
  for (const std::string& key : keys) map = Child(map, key);
  return map;
}

MaybeInput RequiredChild(const MaybeInput& map, const std::string& key) {
  MaybeInput child = Child(map, key);
  if (map && !child) map->Fail(absl::StrCat("the field ", Quoted(key), " is missing"));
  return child;
}

std::vector<std::pair<std::string, Input>> EntriesOf(const MaybeInput& map) {
  std::vector<std::pair<std::string, Input>> entries;
  if (!map || !HasKind(*map, Value::Kind::kMap, "a map")) return entries;
  std::map<std::string, const Value*> first_of;
  for (auto& entry : map->Entries()) {
    const auto [first, is_new] = first_of.try_emplace(entry.first, &entry.second.value());
    if (!is_new) {
      if (map->ok() && !IsSameScalar(*first->second, entry.second.value())) RefuseRepeat(*map, entry.first);
    } else if (!entry.second.is_null()) {
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

std::vector<Input> ItemsOf(const MaybeInput& list) {
  if (!list || !HasKind(*list, Value::Kind::kList, "a list")) return {};
  return list->Items();
}

SourceLocation LocationOf(const MaybeInput& input) { return input ? input->location() : SourceLocation(); }

std::string TextOf(const MaybeInput& text) { return text ? text->Text() : ""; }

bool IsTrue(const MaybeInput& flag) {
  if (!flag) return false;
  const std::string word = absl::AsciiStrToLower(flag->value().text);
  if (word == "yes" || word == "on") return true;
  return word != "no" && word != "off" && flag->Flag();
}

std::string JoinedText(const MaybeInput& texts, char separator) {
  if (!texts) return "";
  std::string joined;
  for (const Input& item : texts->is_list() ? texts->Items() : std::vector{*texts}) {
    if (!item.value().items.empty()) {
      item.Fail(item.is_map() ? "YAML reads this command as a map, because of a colon and a space in it; put "
                                "the whole command in quotes, or after >-"
                              : "expected a command, found a list");
    }
    joined += item.value().text + separator;
  }
  return joined;
}

std::string VariableIn(const std::string& text) {
  const size_t start = std::min(text.find('$'), text.find("{{"));
  if (start == text.npos) return "";
  const auto through = [&](const std::string& closer) {
    const size_t end = text.find(closer, start);
    return text.substr(start, end == text.npos ? end : end + closer.size() - start);
  };
  if (text[start] == '{' || text.compare(start, 3, "${{") == 0) return through("}}");
  if (text[start + 1] == '{') return through("}");
  if (text[start + 1] == '(') return through(")");
  size_t end = start + 1;
  while (absl::ascii_isalnum(text[end]) || text[end] == '_') ++end;
  return end == start + 1 ? "" : text.substr(start, end - start);
}

std::optional<double> AmountIfReadable(const MaybeInput& amount) {
  if (!amount) return std::nullopt;
  const Value& value = amount->value();
  const double number =
      value.kind == Value::Kind::kNumber ? value.number : ParseQuantity(value.text).value_or(-1);
  if (number < 0 || number > kMaxQuantity) return std::nullopt;
  return number;
}

double RoundedUp(double amount) {
  const double nearest = std::round(amount);
  return std::abs(amount - nearest) <= nearest * 1e-15 ? nearest : std::ceil(amount);
}

Value BuiltInYaml(const std::string& text, const Value& at) {
  Value value = ParseYamlDocuments("", text).value().front();
  Relocate(value, at.line, at.column);
  return value;
}

void Relocate(Value& value, int line, int column) {
  value.line = line;
  value.column = column;
  for (Value::Key& key : value.keys) key = {std::move(key.text), line, column};
  for (Value& item : value.items) Relocate(item, line, column);
}

}  // namespace pgsim::sim
