#include "sim/input/scenarios/matrix.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "sim/base/fields.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

struct Parameter {
  std::string name;
  Input values;
  size_t current = 0;
  bool used = false;

  const Value& value() const { return values.value().items[current]; }
};

using Parameters = std::vector<Parameter>;

// In values, as the limit counts them. Real numbers cannot overflow.
double WeightOf(const std::string& text) { return static_cast<double>(text.size()) / 128; }

double WeightOf(const Value& value) {
  double weight = 1 + WeightOf(value.text);
  for (const Value::Key& key : value.keys) weight += WeightOf(key.text);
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
  Substituter(Parameters& parameters, Reading& reading) : reading_(reading) {
    for (Parameter& parameter : parameters) parameters_[parameter.name] = &parameter;
  }

  // Finds what each `${...}` stands for, and returns the mean weight that they add to a case.
  double Resolve(const Input& input) {
    double weight = 0;
    const Value& value = input.value();
    for (size_t item = 0; item < value.items.size() && input.ok(); ++item) {
      if (IsDescription(value, item)) continue;
      const std::string path = input.location().path;
      weight += Resolve({value.items[item], reading_,
                         input.is_map() ? PathToEntry(path, value.keys[item].text) : PathToItem(path, item)});
    }
    const std::string& text = value.text;
    for (size_t open = text.find("${"); open != text.npos && input.ok(); open = text.find("${", open)) {
      const size_t close = text.find('}', open);
      if (close == text.npos) {
        input.Fail(Quoted(text.substr(open)) + " has no closing brace");
        break;
      }
      const Reference& reference = Look(text.substr(open + 2, close - open - 2), input);
      if (!reference.is_always_text && (open > 0 || close + 1 < text.size()))
        input.Fail("only a string, number or flag can stand inside a string");
      weight += reference.mean_weight;
      open = close;
    }
    return weight;
  }

  // For the parameters' current values, in a copy of what was resolved.
  void Apply(Value& value) const {
    for (size_t item = 0; item < value.items.size(); ++item) {
      if (!IsDescription(value, item)) Apply(value.items[item]);
    }
    const std::string& text = value.text;
    std::string result;
    size_t done = 0;
    for (size_t open = text.find("${"); open != text.npos; open = text.find("${", done)) {
      const size_t close = text.find('}', open);
      const Reference& reference = references_.at(text.substr(open + 2, close - open - 2));
      const Value* found = reference.values[reference.parameter->current];
      if (open == 0 && close + 1 == text.size()) {
        value = found == nullptr ? Value{.line = value.line, .column = value.column} : *found;
        return;
      }
      absl::StrAppend(&result, text.substr(done, open - done), found->text);
      done = close + 1;
    }
    if (done > 0) value.text = result + text.substr(done);
  }

 private:
  struct Reference {
    const Parameter* parameter = nullptr;
    std::vector<const Value*> values;  // For each of the parameter's; null where that lacks the field.
    double mean_weight = 0;
    bool is_always_text = true;
  };

  static bool IsDescription(const Value& parent, size_t item) {
    return !parent.keys.empty() && parent.keys[item].text == "description";
  }

  // `shape.gpu`. A field that only some of the parameter's values have is null in the others.
  const Reference& Look(const std::string& written, const Input& at) {
    const auto [entry, is_new] = references_.try_emplace(written);
    Reference& reference = entry->second;
    if (!is_new) return reference;
    const std::vector<std::string> parts = absl::StrSplit(written, absl::MaxSplits('.', 1));
    const auto parameter = parameters_.find(parts[0]);
    if (parameter == parameters_.end()) {
      std::vector<std::string> names;
      for (const auto& [name, known] : parameters_) names.push_back(name);
      at.Fail(absl::StrCat("the matrix has no parameter ", Quoted(parts[0]), DidYouMean(parts[0], names)));
      return reference;
    }
    parameter->second->used = true;
    reference.parameter = parameter->second;
    const std::vector<Value>& all = reference.parameter->values.value().items;
    for (const Value& value : all) {
      const Value* found = reference.values.emplace_back(parts.size() == 1 ? &value : value.Find(parts[1]));
      reference.mean_weight += (found == nullptr ? 1 : WeightOf(*found)) / static_cast<double>(all.size());
      if (found == nullptr || !found->is_scalar() || found->kind == Value::Kind::kNull)
        reference.is_always_text = false;
    }
    if (std::count(reference.values.begin(), reference.values.end(), nullptr) == std::ssize(all))
      at.Fail(absl::StrCat("no value of ", Quoted(parts[0]), " has a field ", Quoted(parts[1])));
    return reference;
  }

  std::map<std::string, Parameter*> parameters_;
  std::map<std::string, Reference> references_;
  Reading& reading_;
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

Parameters ReadParameters(const Input& matrix) {
  Parameters parameters;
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
bool NextCombination(Parameters& parameters) {
  for (size_t position = parameters.size(); position-- > 0;) {
    Parameter& parameter = parameters[position];
    if (++parameter.current < parameter.values.value().items.size()) return true;
    parameter.current = 0;
  }
  return false;
}

}  // namespace

absl::StatusOr<std::vector<Value>> MatrixExpander::Expand(Value document, const std::string& default_name) {
  Reading reading{file_};
  if (document.kind != Value::Kind::kMap)
    Input(document, reading).FailType("a scenario, with \"nodes\" and \"steps\"");
  const std::optional<Value> matrix = Extract(document, "matrix");
  Parameters parameters;
  if (matrix) parameters = ReadParameters(Input(*matrix, reading, "matrix"));
  if (!reading.status.ok()) return reading.status;

  std::vector<Value> cases;
  if (!matrix || parameters.empty()) {
    Rename(cases.emplace_back(std::move(document)), default_name, "");
    return cases;
  }
  Substituter substituter(parameters, reading);
  double weight = WeightOf(document) + substituter.Resolve(Input(document, reading));
  double case_count = 1;
  for (const Parameter& parameter : parameters) {
    if (!parameter.used)
      parameter.values.Fail(absl::StrCat("nothing uses this parameter; write \"${", parameter.name, "}\""));
    weight += WeightOf(parameter.name);  // It is in each case's name.
    case_count *= static_cast<double>(parameter.values.value().items.size());
  }
  if (values_made_ + weight * case_count > kMaxMatrixValues) {
    Input(*matrix, reading, "matrix")
        .Fail(absl::StrCat("the cases in this file are too large in all, beyond the limit of ",
                           kMaxMatrixValues, " values; split it"));
  }
  if (!reading.status.ok()) return reading.status;
  values_made_ += weight * case_count;
  do {
    std::vector<std::string> settings;
    settings.reserve(parameters.size());
    for (const Parameter& parameter : parameters)
      settings.push_back(parameter.name + "=" + ShownValue(parameter));
    substituter.Apply(cases.emplace_back(document));
    Rename(cases.back(), default_name, "[" + absl::StrJoin(settings, ",") + "]");
  } while (NextCombination(parameters));
  return cases;
}

}  // namespace pgsim::sim
