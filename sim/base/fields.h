// Typed access to a parsed file. The first fault is remembered with its place, and later reads give defaults,
// so a reader runs straight through and looks at the status once.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/source_location.h"
#include "sim/base/value.h"

namespace pgsim::sim {

struct Reading {
  std::string file;
  absl::Status status;
  int64_t generated_steps = 0;
};

class Input {
 public:
  Input(const Value& value, Reading& reading, std::string path = "")
      : value_(&value), reading_(&reading), path_(std::move(path)) {}

  const Value& value() const { return *value_; }
  SourceLocation location() const { return {reading_->file, value_->line, value_->column, path_}; }
  bool is_null() const { return value_->kind == Value::Kind::kNull; }
  bool is_list() const { return value_->kind == Value::Kind::kList; }
  bool is_map() const { return value_->kind == Value::Kind::kMap; }
  bool ok() const { return reading_->status.ok(); }

  void Fail(const std::string& cause) const;
  // "expected <what>, found a list".
  void FailType(const std::string& what) const;

  // For steps made from this value, which the size of the file does not bound. Fails beyond their limit.
  void CountGeneratedSteps(int64_t steps) const;

  // A number or a flag is taken as it was written.
  std::string Text() const;
  std::string OneOf(const std::vector<std::string>& words) const;
  bool Flag() const;
  // With or without a unit; it may be negative.
  double Quantity() const;
  double Seconds() const;
  int Integer(int64_t least, int64_t most) const;

  std::vector<Input> Items() const;
  // One scalar counts as a list of one.
  std::vector<Input> OneOrMore() const;
  std::vector<std::pair<std::string, Input>> Entries() const;
  // Empty if this is no map, or the key is absent or null.
  std::optional<Input> Find(const std::string& key) const;

  std::map<std::string, double> Quantities() const;
  std::map<std::string, std::string> Texts() const;

 private:
  friend class Fields;

  Input Entry(size_t position) const;
  void RefuseOctal() const;
  void RefuseLongName(const std::string& name) const;
  void FailAtKey(size_t position, const std::string& cause) const;

  const Value* value_;
  Reading* reading_;
  std::string path_;
};

enum class Form : uint8_t {
  kAnything,
  kText,
  kName,
  kFlag,
  kInteger,
  kCount,     // From 0.
  kPositive,  // From 1.
  kSeconds,
  kAmount,
  kOneOrMore,  // Of texts.
  kResources,
  kBundles,
  kStep,
  kMatrix,
  kWord,
  kWordOfAnyCase,
  kRayWord,   // Ray raises at other words, which a scenario may expect.
  kLateWord,  // It is judged elsewhere, by code that can say more.
  kList,
  kMap,
  kRecord,
  kAnyOf,
};

struct Field;
using FieldTable = std::vector<Field>;

struct FieldType {
  FieldType(Form plain);  // NOLINT(google-explicit-constructor): rows name a plain form.

  Form form;
  std::vector<std::string> words;
  std::vector<FieldType> parts;  // The items of a list or a map, or the alternatives.
  std::string name;              // Of a record.
  FieldTable fields;             // All of a record's, or the well-known keys of a map.
  // For editors: bounds on a number, or the fewest entries of a map.
  std::optional<double> least;
  std::optional<double> most;
};

// Stands in a row in place of a default.
inline constexpr const char* kRequired = "(required)";

// One row of a table of fields. The meaning is Markdown.
struct Field {
  // A bar parts the name from each alias.
  Field(const std::string& names, FieldType its_type, std::string its_meaning, const std::string& unset = "");

  const std::string& name() const { return spellings.front(); }

  std::vector<std::string> spellings;
  FieldType type;
  std::string meaning;
  bool is_required;
  Value fallback;  // Null if there is no default.
};

inline FieldType::FieldType(Form plain) : form(plain) {}

FieldType Words(std::vector<std::string> words, Form form = Form::kWord);
FieldType Many(FieldType item);
FieldType MapOf(FieldType item, FieldTable well_known = {});
FieldType Record(std::string name, FieldTable fields);
FieldType AnyOf(std::vector<FieldType> alternatives);
FieldType Within(FieldType type, double least, std::optional<double> most = std::nullopt);

// The rows of both, where a row of `more` replaces one of the same name.
FieldTable operator+(FieldTable table, const FieldTable& more);
// Every spelling, and the first section of each dotted name.
std::vector<std::string> KeysOf(const FieldTable& table);

// A map whose keys, required fields and words have been checked against a table, which must outlive it.
class Fields {
 public:
  Fields(Input input, const FieldTable& table);

  const Input& input() const { return input_; }
  std::optional<Input> operator[](const std::string& key) const { return input_.Find(key); }
  // As given, or else the table's default. Fails if there is neither.
  Input Get(const std::string& key) const;
  // For a field with two spellings, of which at most one may be used.
  std::optional<Input> Either(const std::string& key, const std::string& other) const;
  // The fields of the record `name`, which is the type of one of these fields or a part of that type.
  const FieldTable& TableOf(const std::string& name) const;

  std::string TextIfSet(const std::string& key) const;
  std::optional<double> QuantityIfSet(const std::string& key) const;
  // The field `name`, which references must be able to spell.
  std::string Name() const;

 private:
  Input input_;
  const FieldTable* table_;
};

}  // namespace pgsim::sim
