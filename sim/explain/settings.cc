#include "sim/explain/settings.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "sim/base/quantity.h"
#include "sim/base/words.h"
#include "sim/explain/step_tree.h"
#include "sim/input/jobs/known_settings.h"
#include "sim/scenario/named_parts.h"
#include "sim/scenario/written_step.h"

namespace pgsim::sim {
namespace {

bool BeginsWithPart(std::string_view path, std::string_view part) {
  return path.starts_with(part) &&
         (path.size() == part.size() || path[part.size()] == '.' || path[part.size()] == '[');
}

std::string_view After(std::string_view path, size_t length) {
  path.remove_prefix(length);
  return path.starts_with('.') ? path.substr(1) : path;
}

// The deepest value on the path, and the rest of the path. Each dot may stand in a key, or part two maps.
template <typename SomeValue>
std::pair<SomeValue*, std::string_view> Descend(SomeValue& from, std::string_view path) {
  std::pair<SomeValue*, std::string_view> deepest{&from, path};
  if (size_t item = 0;
      path.starts_with('[') && absl::SimpleAtoi(std::string(path.substr(1, path.find(']') - 1)), &item))
    return item < from.items.size() ? Descend(from.items[item], After(path, path.find(']') + 1)) : deepest;
  for (size_t entry = 0; entry < from.keys.size(); ++entry) {
    if (!BeginsWithPart(path, from.keys[entry].text)) continue;
    const auto found = Descend(from.items[entry], After(path, from.keys[entry].text.size()));
    if (found.second.size() < deepest.second.size()) deepest = found;
  }
  return deepest;
}

// Returns the path and the value of the outermost thing that is new.
std::pair<std::string, const Value*> Assign(Value& settings, const std::string& path, const Value& value) {
  auto [at, rest] = Descend(settings, path);
  const size_t known = path.size() - rest.size();
  const std::string outermost = path.substr(0, rest.empty() ? path.size() : path.find('.', known));
  const Value* added = rest.empty() ? at : nullptr;
  while (!rest.empty()) {
    if (at->kind != Value::Kind::kMap) *at = {.kind = Value::Kind::kMap};
    at->keys.push_back({std::string(rest.substr(0, rest.find('.')))});
    rest = After(rest, at->keys.back().text.size());
    at = &at->items.emplace_back();
    if (added == nullptr) added = at;
  }
  *at = value;
  return {outermost, added};
}

// How the user gives settings.
enum class Dialect : uint8_t { kDocument, kWords, kHydra, kDottedFlags, kDashedFlags };

Dialect DialectOf(const Step& step, const std::string& op) {
  if (step.location.path.starts_with("steps[")) return Dialect::kDocument;
  // `--job verl nnodes=2` has no place at all, and a command line after `--job` has a column.
  if (step.location.line == 0 && step.location.column == 0) return Dialect::kWords;
  return op == "verl"       ? Dialect::kHydra
         : op == "openrlhf" ? Dialect::kDottedFlags
         : op == "vllm"     ? Dialect::kDashedFlags
                            : Dialect::kDocument;
}

bool IsVariable(const std::string& name) { return name == absl::AsciiStrToUpper(name); }

bool IsFlag(Dialect dialect, const std::string& name) {
  return (dialect == Dialect::kDottedFlags || dialect == Dialect::kDashedFlags) && !IsVariable(name);
}

std::string Spelled(Dialect dialect, const std::string& name) {
  // Hydra raises at an override that verl's configuration lacks, unless it is marked as new.
  if (dialect == Dialect::kHydra && absl::StrContains(name, '.') && !KnownSettings::Of("verl")->Has(name))
    return "+" + name;
  if (!IsFlag(dialect, name)) return name;
  return "--" + (dialect == Dialect::kDashedFlags ? absl::StrReplaceAll(name, {{"_", "-"}}) : name);
}

std::string FlowYaml(const Value& value) {
  if (value.is_scalar()) return value.kind == Value::Kind::kNull ? "null" : value.text;
  std::vector<std::string> parts;
  parts.reserve(value.items.size());
  for (size_t at = 0; at < value.items.size(); ++at)
    parts.push_back((value.keys.empty() ? "" : value.keys[at].text + ": ") + FlowYaml(value.items[at]));
  const bool is_map = value.kind == Value::Kind::kMap;
  return absl::StrCat(is_map ? "{" : "[", absl::StrJoin(parts, ", "), is_map ? "}" : "]");
}

std::string Shown(Dialect dialect, const Value& value) {
  return value.is_scalar() || dialect == Dialect::kDocument ? FlowYaml(value) : "'" + JsonOf(value) + "'";
}

bool IsTrue(const Value* value) { return value != nullptr && absl::EqualsIgnoreCase(value->text, "true"); }

// As far as both make the same things.
void KeepWhatIsSetAside(const std::vector<Step>& before, std::vector<Step>& after) {
  for (size_t at = 0; at < std::min(before.size(), after.size()); ++at) {
    if (before[at].action.index() != after[at].action.index() ||
        NameOfStep(before[at]) != NameOfStep(after[at]))
      return;
    after[at].excused = before[at].excused;
    const auto* expect = std::get_if<ExpectStep>(&before[at].action);
    if (expect != nullptr && expect->assertions.empty()) after[at].action = *expect;
    if (const std::vector<Step>* nested = NestedSteps(before[at]))
      KeepWhatIsSetAside(*nested, *NestedSteps(after[at]));
  }
}

}  // namespace

std::optional<double> NumberIn(const Value* value) {
  if (value != nullptr && value->kind == Value::Kind::kNumber) return value->number;
  if (value == nullptr || value->kind != Value::Kind::kText) return std::nullopt;
  const absl::StatusOr<double> parsed = ParseQuantity(value->text);
  return parsed.ok() ? std::optional(*parsed) : std::nullopt;
}

const Field* Settings::FieldOf(const std::string& name) const {
  const Field* longest = nullptr;
  for (const Field& field : *step_.written->fields) {
    if (BeginsWithPart(name, field.name()) &&
        (longest == nullptr || field.name().size() > longest->name().size()))
      longest = &field;
  }
  return longest;
}

bool Settings::Knows(const std::string& name) const { return FieldOf(name) != nullptr; }

std::string Settings::AsWritten(const std::string& name) const {
  const Field* field = FieldOf(name);
  if (field == nullptr) return name;
  for (const std::string& spelling : field->spellings) {
    if (Descend(step_.written->value, spelling).second.empty())
      return spelling + name.substr(field->name().size());
  }
  // A command must spell a new setting as its own release does.
  const KnownSettings* known = is_from_a_command() ? KnownSettings::Of(op()) : nullptr;
  const FrameworkVersion version = std::get<FrameworkStep>(step_.action).version.value_or(FrameworkVersion());
  const std::string& release = version.asked.empty() ? version.number : version.asked;
  for (const std::string& spelling : field->spellings) {
    if (known != nullptr && known->HasIn(spelling, release))
      return spelling + name.substr(field->name().size());
  }
  return name;
}

const Value* Settings::Given(const std::string& name) const {
  const std::string path = AsWritten(name);
  const auto [value, rest] = Descend(step_.written->value, path);
  return rest.empty() && value->kind != Value::Kind::kNull ? value : nullptr;
}

const Value* Settings::Find(const std::string& name) const {
  const Value* given = Given(name);
  return given != nullptr ? given : DefaultOf(name);
}

const Value* Settings::DefaultOf(const std::string& name) const {
  const Field* field = FieldOf(name);
  return field != nullptr && field->name() == name && !field->fallback.text.empty() ? &field->fallback
                                                                                    : nullptr;
}

bool Settings::is_from_a_command() const {
  const Dialect dialect = DialectOf(step_, op());
  return dialect != Dialect::kDocument && dialect != Dialect::kWords;
}

bool Settings::Makes(const std::string& part) const {
  bool found = false;
  ForEachStep(*NestedSteps(step_),
              [&](const Step& step) { found |= NameOfStep(step).starts_with(name() + "." + part); });
  return found;
}

bool Settings::IsOn(const std::string& name) const { return IsTrue(Find(name)); }

std::string Settings::Describe(const Assignments& assignments, const Scenario& scenario) const {
  const Dialect dialect = DialectOf(step_, op());
  std::vector<std::string> set;
  std::vector<std::string> before;
  std::vector<std::string> clauses;
  int line = 0;
  const std::string& first = assignments.front().name;
  const std::string deployment =
      first.starts_with("deployments[") ? first.substr(0, first.find('.') + 1) : "";
  for (const auto& [setting, value] : assignments) {
    const std::string spelled = Spelled(dialect, AsWritten(setting).substr(deployment.size()));
    const Value* old = Find(setting);
    if (line == 0 && old != nullptr) line = old->line;
    const bool is_switch = IsFlag(dialect, setting) && value.kind == Value::Kind::kFlag;
    if (value.kind == Value::Kind::kNull || is_switch) {
      clauses.push_back((IsTrue(&value) ? "add " : "drop ") + spelled);
      continue;
    }
    const char* between = IsFlag(dialect, setting) ? " " : dialect == Dialect::kDocument ? ": " : "=";
    set.push_back(absl::StrCat(spelled, between, Shown(dialect, value)));
    // `auto` stands for a flag that the command leaves out.
    if (old != nullptr && old->is_scalar() && old->text != "auto" && value.kind != Value::Kind::kFlag)
      before.push_back(old->text);
  }
  if (!set.empty()) {
    const bool tells_old = before.size() == set.size() && set.size() <= 2;
    clauses.insert(clauses.begin(), absl::StrCat("set ", ListOf(set, set.size()),
                                                 tells_old ? " instead of " + ListOf(before) : ""));
  }
  std::string text = absl::StrJoin(clauses, ", and ");
  int frameworks = 0;
  ForEachStep(scenario.steps,
              [&](const Step& step) { frameworks += std::holds_alternative<FrameworkStep>(step.action); });
  if (const Value* own_name = deployment.empty() ? nullptr : Given(deployment + "name")) {
    text += " for " + own_name->text;
    if (line == 0) line = own_name->line;
  } else if (frameworks > 1) {
    text += " for " + name();
  }
  // All that Hydra can override lies in some section.
  if (dialect == Dialect::kHydra && !absl::StrContains(first, '.'))
    return text + " in the code that makes verl's resource pool";
  if (line == 0) line = step_.location.line;
  const std::string& file = step_.location.file;
  // A command line has no lines to speak of.
  if (line == 0 || file.starts_with("--")) return text;
  return absl::StrCat(text, " at ", Printable(file.substr(file.rfind('/') + 1)), ":", line);
}

void Settings::Change(const Assignments& assignments, Draft& draft) const {
  Assignments real;
  for (const Assignment& one : assignments) {
    const Value* old = Find(one.name);
    const bool stays = one.value.kind == Value::Kind::kNull ? Given(one.name) == nullptr
                       : one.value.kind == Value::Kind::kFlag
                           ? IsTrue(old) == IsTrue(&one.value)
                           : old != nullptr && FlowYaml(*old) == FlowYaml(one.value);
    if (!stays) real.push_back(one);
  }
  if (real.empty()) return draft.Spoil();
  Value changed = step_.written->value;
  for (const auto& [name, value] : real) {
    const auto [path, added] = Assign(changed, AsWritten(name), value);
    draft.Record(step_.location, path, JsonOf(*added));
  }
  absl::StatusOr<Step> again = step_.written->read_again(changed, nullptr);
  if (!again.ok()) return draft.Spoil();
  draft.Say(Describe(real, draft.scenario()));
  Step& step = draft.StepFor(&step_);
  step.action = std::move(again->action);
  step.written = std::move(again->written);
  FollowNamedParts(draft.scenario());
}

void ExpandFrameworksAgain(Draft& draft) {
  std::shared_ptr<const Scenario> around;
  ForEachStep(draft.scenario().steps, [&](Step& step) {
    auto* framework = std::get_if<FrameworkStep>(&step.action);
    if (framework == nullptr || !framework->needs_draft || step.written == nullptr) return;
    if (around == nullptr) around = std::make_shared<const Scenario>(draft.scenario());
    absl::StatusOr<Step> again = step.written->read_again(step.written->value, around);
    if (!again.ok()) return draft.Spoil();
    KeepWhatIsSetAside(framework->steps, *NestedSteps(*again));
    step.action = std::move(again->action);
  });
  if (around != nullptr) FollowNamedParts(draft.scenario());
}

}  // namespace pgsim::sim
