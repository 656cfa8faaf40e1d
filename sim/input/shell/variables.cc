#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "sim/input/shell/shell.h"

namespace pgsim::sim {
namespace {

void SetItem(ShellVariable& variable, const std::string& key, ShellWord value, bool appends) {
  const auto item = std::ranges::find(variable.items, key, &std::pair<std::string, ShellWord>::first);
  if (item == variable.items.end()) return variable.items.push_back({key, std::move(value)});
  if (appends) value.text.insert(0, item->second.text);
  item->second = std::move(value);
}

std::string NextKey(const ShellVariable& variable) {
  int64_t last = -1;
  if (!variable.items.empty() && !absl::SimpleAtoi(variable.items.back().first, &last))
    last = std::ssize(variable.items);
  return absl::StrCat(last + 1);
}

// The shell itself gives these a value.
bool IsSetByTheShell(const std::string& name) {
  for (const char* known :
       {"$", "!", "-", "_", "RANDOM", "SECONDS", "LINENO", "HOSTNAME", "UID", "EUID", "PPID", "OSTYPE"}) {
    if (name == known) return true;
  }
  return name.starts_with("BASH") || name == "PIPESTATUS";
}

}  // namespace

const ShellVariable* Shell::Find(const std::string& name) {
  if (const auto own = state_.scope.variables.find(name); own != state_.scope.variables.end())
    return &own->second;
  if (const auto known = session_.inherited.find(name); known != session_.inherited.end())
    return &known->second;
  const std::optional<std::string> value =
      session_.setting.variable ? session_.setting.variable(name) : std::nullopt;
  if (!value || name == "IFS") return nullptr;
  return &(session_.inherited[name] = {{{"0", {*value}}}, true});
}

ShellVariable& Shell::Change(const std::string& name) {
  if (const auto own = state_.scope.variables.find(name); own != state_.scope.variables.end())
    return own->second;
  const ShellVariable* inherited = Find(name);
  return state_.scope.variables[name] = inherited == nullptr ? ShellVariable() : *inherited;
}

void Shell::SetVariable(const std::string& name, ShellWord value) {
  ShellVariable& variable = Change(name);
  variable.is_exported |= state_.scope.exports_all;
  SetItem(variable, "0", std::move(value), false);
}

std::string Shell::KeyOf(const ShellNode& subscript) {
  const ShellNode* name = subscript.Child("name");
  const ShellNode* index = subscript.Child("index");
  if (name == nullptr || index == nullptr) return UnknownFrom(subscript);
  if (index->text == "@" || index->text == "*") return std::string(index->text);
  const ShellVariable* variable = Find(std::string(name->text));
  const bool is_map = variable != nullptr && variable->is_map;
  const std::string key =
      is_map ? Joined(*index) : Compute(JoinedSpan(index->text, {index, 1}, true), subscript);
  return HasUnknown(key) ? key : WithoutGaps(key);
}

void Shell::AssignArray(ShellVariable& variable, const ShellNode& array) {
  for (const ShellNode& item : array.children) {
    if (item.is_faulty) Fail(item, "this cannot be read as shell; look for an open quote or bracket");
    if (item.is_token) continue;
    if (item.text.starts_with('[') && item.text.find("]=") != item.text.npos) {
      const std::string text = Joined(item);
      const size_t end = text.find("]=");
      SetItem(variable, text.substr(1, end - 1), {text.substr(std::min(end, text.size() - 2) + 2), &item},
              false);
      continue;
    }
    ShellWords words;
    AddWords(item, words);
    for (ShellWord& word : words) variable.items.emplace_back(NextKey(variable), std::move(word));
  }
}

void Shell::Assign(const ShellNode& assignment) {
  const ShellNode* target = assignment.Child("name");
  const ShellNode* value = assignment.Child("value");
  const ShellNode* inner = target != nullptr && target->kind == "subscript" ? target->Child("name") : target;
  if (inner == nullptr) return;
  const std::string name(inner->text);
  const bool appends = assignment.Child("+=") != nullptr;
  // What a file that could not be read has set is still there after `+=`.
  if (appends && !state_.scope.any_variable.empty() && !state_.scope.variables.contains(name))
    SetVariable(name, {state_.scope.any_variable, &assignment});
  if (value != nullptr && value->kind == "array") {
    const ShellVariable* old = Find(name);
    ShellVariable variable = old == nullptr ? ShellVariable() : *old;
    if (!appends) variable.items.clear();
    AssignArray(variable, *value);
    Change(name) = std::move(variable);
    return;
  }
  const std::string key = target == inner ? "0" : KeyOf(*target);
  ShellWord word{value == nullptr ? "" : Joined(*value), &assignment};
  ShellVariable& variable = Change(name);
  variable.is_exported |= state_.scope.exports_all;
  if (HasUnknown(key)) {
    variable.items = {{"0", {GapsOf(key), &assignment}}};
  } else if (variable.is_integer) {
    const std::string old =
        appends && !variable.items.empty() ? variable.items.front().second.text + "+" : "";
    SetVariable(name, {Compute(old + word.text, assignment), &assignment});
  } else {
    SetItem(variable, key, std::move(word), appends);
  }
}

// `export`, `local`, `declare`, `readonly` and `unset`.
void Shell::Declare(const ShellNode& node) {
  const std::string_view keyword = node.children.front().kind;
  std::string flags;
  for (const ShellNode& child : std::span(node.children).subspan(1)) {
    const ShellNode* assigned = child.kind == "variable_assignment" ? child.Child("name") : nullptr;
    ShellWords words;
    assigned == nullptr ? AddWords(child, words) : words.push_back({std::string(assigned->text)});
    for (const ShellWord& word : words) {
      const std::string name = word.text.substr(0, word.text.find_first_of("=["));
      if (name.starts_with('-')) flags += name;
      if (name.starts_with('-') || absl::StrContains(flags, 'f')) continue;
      if (HasUnknown(name)) {
        // Scripts unset lists of the variables of MPI and Slurm, but `export $(cat .env)` may set any.
        if (keyword != "unset") ForgetVariables(GapsOf(name));
        continue;
      }
      const bool is_local = keyword == "local" || (keyword == "declare" && !absl::StrContains(flags, 'g'));
      if (is_local && locals_ != nullptr) Save(name, *locals_);
      if (keyword == "unset" || (keyword == "local" && assigned == nullptr)) Change(name) = {};
      if (absl::StrContains(flags, 'A')) Change(name).is_map = true;
      if (absl::StrContains(flags, 'i')) Change(name).is_integer = true;
      if (assigned != nullptr) Assign(child);
      if (word.text.size() > name.size() && word.text[name.size()] == '=')
        SetVariable(name, {word.text.substr(name.size() + 1), &child});
      if (keyword == "export" || absl::StrContains(flags, 'x')) Change(name).is_exported = true;
      if (keyword != "export" && absl::StrContains(flags, 'n')) SetVariable(name, {UnknownFrom(node), &node});
    }
  }
}

void Shell::Save(const std::string& name, Saved& saved) {
  const auto own = state_.scope.variables.find(name);
  saved.emplace_back(name, own == state_.scope.variables.end() ? std::nullopt : std::optional(own->second));
}

void Shell::Restore(const Saved& saved) {
  for (auto entry = saved.rbegin(); entry != saved.rend(); ++entry) {
    state_.scope.variables.erase(entry->first);
    if (const std::optional<ShellVariable>& old = entry->second) state_.scope.variables[entry->first] = *old;
  }
}

ShellWords Shell::ValuesOf(const std::string& name, const std::string& key, const ShellNode& at) {
  const ShellScope& scope = state_.scope;
  const ScriptSetting& setting = session_.setting;
  const auto one = [&](std::string text) { return ShellWords{{std::move(text), &at}}; };
  session_.reading.has_read_arguments |=
      name == "@" || name == "*" || (absl::ascii_isdigit(name[0]) && name != "0");
  if (name == "@" || name == "*") return scope.arguments;
  if (name == "#") {
    const std::string gaps = scope.arguments.empty() ? session_.gaps.Unset("arguments; give them after --")
                                                     : GapsOf(JoinWords(scope.arguments));
    return one(absl::StrCat(scope.arguments.size(), gaps));
  }
  if (name == "?") return one(HasUnknown(last_.gaps) ? last_.gaps : last_.succeeds ? "0" : "1");
  if (name == "0" || name == "BASH_SOURCE")
    return one(!script_.empty() ? script_ : setting.is_file ? setting.origin.file : UnknownFrom(at));
  if (size_t position = 0; absl::SimpleAtoi(name, &position))
    return position > 0 && position <= scope.arguments.size() ? one(scope.arguments[position - 1].text)
                                                              : ShellWords();
  if (name == "PWD")
    return one(std::string(absl::StripAsciiWhitespace(OutputOf({{"pwd"}}, at).value_or(UnknownFrom(at)))));
  if (!scope.any_variable.empty() && !scope.variables.contains(name)) return one(scope.any_variable);
  const ShellVariable* variable = Find(name);
  if (variable == nullptr) {
    const bool is_set_elsewhere = std::ranges::any_of(
        setting.unknown_prefixes, [&](const std::string& prefix) { return name.starts_with(prefix); });
    return IsSetByTheShell(name) || is_set_elsewhere ? one(UnknownFrom(at)) : ShellWords();
  }
  if (HasUnknown(key)) return one(GapsOf(key));
  ShellWords values;
  for (const auto& [its_key, value] : variable->items) {
    const bool is_asked_for = its_key == key || (key == "-1" && &value == &variable->items.back().second);
    const bool may_be_several =
        HasUnknown(value.text) && WithoutGaps(value.text).empty() && !variable->is_map;
    if (key == "@" || key == "*") {
      values.push_back(value);
    } else if (is_asked_for || may_be_several) {
      return one(value.text);
    }
  }
  return values;
}

}  // namespace pgsim::sim
