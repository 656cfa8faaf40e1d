// Settings that a framework names by a path, such as `trainer.nnodes`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/fields.h"

namespace pgsim::sim {

// Each dot may stand in a key, or part two nested maps.
std::optional<Input> FindDotted(const Input& map, const std::string& path);

// A path may be written as nested maps, as one key with dots, or as one of its aliases.
class DottedSettings {
 public:
  DottedSettings(const Fields& step, const FieldTable& settings);

  std::optional<Input> operator[](const std::string& path) const;
  // As given, or else the default.
  Input Get(const std::string& path) const {
    return values_.contains(path) ? values_.at(path) : step_.Get(path);
  }
  // All that is given within a setting that is a map, by the rest of its path and in the order of the text.
  std::vector<std::pair<std::string, Input>> Within(const std::string& path) const;
  // Fails at a value of the wrong type among those that the job did not need.
  void CheckTypes(const FieldTable& settings) const;

 private:
  void Read(const std::string& key, const Input& value, const FieldTable& settings);

  const Fields& step_;
  std::map<std::string, Input> values_;
  std::vector<std::pair<std::string, Input>> leaves_;  // Of settings that are maps.
};

}  // namespace pgsim::sim
