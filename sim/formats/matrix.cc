#include "sim/formats/matrix.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/document/input.h"

namespace pgsim::sim {
namespace {

// Over all cases, in values and characters, so that a large matrix of a large scenario is refused.
constexpr int64_t kMaxMatrixWeight = 20'000'000;

struct Parameter {
  std::string name;
  Input values;
  size_t current = 0;
  bool used = false;

  const Value& value() const { return values.value().items[current]; }
};

int64_t WeightOf(const Value& value) {
  int64_t weight = 4 + std::ssize(value.text) / 32;
  for (const Value& item : value.items) weight += WeightOf(item);
  return weight;
}

std::string ShownValue(const Parameter& parameter) {
  const Value& value = parameter.value();
  if (value.kind == Value::Kind::kNull) return "null";
  return value.is_scalar() ? value.text : std::to_string(parameter.current);
}

class Substituter {
 public:
  Substituter(std::vector<Parameter>& parameters, Reading& reading)
      : parameters_(parameters), reading_(reading) {}

  Value Apply(const Value& value, const std::string& path) {
    if (!Spend(4 + std::ssize(value.text) / 32, value)) return {};
    if (value.kind == Value::Kind::kText) return ApplyToText(Input(value, reading_, path));
    Value result{value.kind, value.text, value.number, {}, value.keys, value.line, value.column};
    for (size_t item = 0; item < value.items.size(); ++item) {
      const std::string key = value.keys.empty() ? "" : value.keys[item].text;
      const std::string inner = value.keys.empty() ? absl::StrCat(path, "[", item, "]")
                                                   : absl::StrCat(path, path.empty() ? "" : ".", key);
      result.items.push_back(key == "description" ? value.items[item] : Apply(value.items[item], inner));
    }
    return result;
  }

 private:
  bool Spend(int64_t weight, const Value& at) {
    weight_ += weight;
    if (weight_ > kMaxMatrixWeight)
      Input(at, reading_).Fail("the matrix makes this scenario too large in all; split it");
    return reading_.status.ok();
  }

  // `shape.gpu`. A field that only some of the parameter's values have is null in the others.
  Value Look(const std::string& reference, const Input& at) {
    const std::vector<std::string> parts = absl::StrSplit(reference, absl::MaxSplits('.', 1));
    const auto parameter = std::find_if(parameters_.begin(), parameters_.end(),
                                        [&](const Parameter& known) { return known.name == parts[0]; });
    if (parameter == parameters_.end()) {
      std::vector<std::string> names;
      names.reserve(parameters_.size());
      for (const Parameter& known : parameters_) names.push_back(known.name);
      at.Fail(absl::StrCat("the matrix has no parameter ", Quoted(parts[0]), DidYouMean(parts[0], names)));
      return {};
    }
    parameter->used = true;
    const Value* found = parts.size() == 1 ? &parameter->value() : parameter->value().Find(parts[1]);
    if (found != nullptr) return Spend(WeightOf(*found), *found) ? *found : Value();
    const std::vector<Value>& all = parameter->values.value().items;
    if (std::none_of(all.begin(), all.end(),
                     [&](const Value& other) { return other.Find(parts[1]) != nullptr; })) {
      at.Fail(absl::StrCat("no value of ", Quoted(parts[0]), " has a field ", Quoted(parts[1])));
    }
    return {.line = at.value().line, .column = at.value().column};
  }

  Value ApplyToText(const Input& at) {
    const std::string& text = at.value().text;
    Value result = at.value();
    result.text.clear();
    size_t done = 0;
    for (size_t open = text.find("${"); open != std::string::npos && at.ok(); open = text.find("${", done)) {
      const size_t close = text.find('}', open);
      if (close == std::string::npos) {
        at.Fail(Quoted(text.substr(open)) + " has no closing brace");
        break;
      }
      Value found = Look(text.substr(open + 2, close - open - 2), at);
      if (open == 0 && close + 1 == text.size()) return found;
      if (!found.is_scalar() || found.kind == Value::Kind::kNull)
        at.Fail("only a string, number or flag can stand inside a string");
      absl::StrAppend(&result.text, text.substr(done, open - done), found.text);
      done = close + 1;
    }
    result.text += text.substr(done);
    return result;
  }

  std::vector<Parameter>& parameters_;
  Reading& reading_;
  int64_t weight_ = 0;
};

std::optional<Value> Extract(Value& map, const std::string& key) {
  const Value* found = map.Find(key);
  if (found == nullptr) return std::nullopt;
  const ptrdiff_t position = found - map.items.data();
  Value value = std::move(map.items[position]);
  map.items.erase(map.items.begin() + position);
  map.keys.erase(map.keys.begin() + position);
  return value.kind == Value::Kind::kNull ? std::nullopt : std::optional(std::move(value));
}

void Rename(Value& document, const std::string& default_name, const std::string& suffix) {
  Value name = Extract(document, "name").value_or(Value{.kind = Value::Kind::kText, .text = default_name});
  if (name.is_scalar() && !suffix.empty()) {
    name.kind = Value::Kind::kText;
    name.text += suffix;
  }
  document.keys.insert(document.keys.begin(), {"name", name.line, name.column});
  document.items.insert(document.items.begin(), std::move(name));
}

std::vector<Parameter> ReadParameters(const Input& matrix) {
  std::vector<Parameter> parameters;
  int64_t cases = 1;
  for (const auto& [name, values] : matrix.Entries()) {
    if (values.Items().empty()) values.Fail("a parameter needs at least one value");
    if (!matrix.ok()) break;
    cases *= std::ssize(values.value().items);
    if (cases > kMaxMatrixCases)
      matrix.Fail(absl::StrCat("more than the limit of ", kMaxMatrixCases, " cases"));
    parameters.push_back({name, values});
  }
  return parameters;
}

// The last parameter changes fastest.
bool NextCombination(std::vector<Parameter>& parameters) {
  for (size_t position = parameters.size(); position-- > 0;) {
    Parameter& parameter = parameters[position];
    if (++parameter.current < parameter.values.value().items.size()) return true;
    parameter.current = 0;
  }
  return false;
}

}  // namespace

absl::StatusOr<std::vector<Value>> ExpandMatrix(const std::string& file, Value document,
                                                const std::string& default_name) {
  Reading reading{file};
  if (document.kind != Value::Kind::kMap)
    Input(document, reading).FailType("a scenario, with \"nodes\" and \"steps\"");
  const std::optional<Value> matrix = Extract(document, "matrix");
  std::vector<Parameter> parameters;
  if (matrix) parameters = ReadParameters(Input(*matrix, reading, "matrix"));
  if (!reading.status.ok()) return reading.status;

  std::vector<Value> cases;
  if (parameters.empty()) {
    Rename(cases.emplace_back(std::move(document)), default_name, "");
    return cases;
  }
  Substituter substituter(parameters, reading);
  do {
    std::vector<std::string> settings;
    settings.reserve(parameters.size());
    for (const Parameter& parameter : parameters)
      settings.push_back(parameter.name + "=" + ShownValue(parameter));
    Rename(cases.emplace_back(substituter.Apply(document, "")), default_name,
           "[" + absl::StrJoin(settings, ",") + "]");
  } while (reading.status.ok() && NextCombination(parameters));
  for (const Parameter& parameter : parameters) {
    if (!parameter.used)
      parameter.values.Fail(absl::StrCat("nothing uses this parameter; write \"${", parameter.name, "}\""));
  }
  if (!reading.status.ok()) return reading.status;
  return cases;
}

}  // namespace pgsim::sim
