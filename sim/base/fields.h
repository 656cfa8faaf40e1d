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

// A map whose keys are all known.
class Fields {
 public:
  Fields(Input input, const std::vector<std::string>& known);

  const Input& input() const { return input_; }
  std::optional<Input> operator[](const std::string& key) const { return input_.Find(key); }
  Input Required(const std::string& key) const;
  // For a field with two spellings, of which at most one may be used.
  std::optional<Input> Either(const std::string& key, const std::string& other) const;

  std::string TextOr(const std::string& key, const std::string& fallback) const;
  bool FlagOr(const std::string& key, bool fallback) const;
  int IntegerOr(const std::string& key, int fallback, int64_t least, int64_t most) const;
  std::optional<double> QuantityIfSet(const std::string& key) const;
  // The field `name`, which references must be able to spell.
  std::string Name() const;

 private:
  Input input_;
};

}  // namespace pgsim::sim
