// Settings that a framework names by a path, such as `trainer.nnodes`.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/base/fields.h"

namespace pgsim::sim {

struct Spelling {
  std::string path;
  std::vector<std::string> aliases;
};

// A path may be written as nested maps, as one key with dots, or as one of its aliases.
class DottedSettings {
 public:
  // The keys under which these settings can stand in a step.
  static std::vector<std::string> Keys(std::span<const Spelling> spellings);

  DottedSettings(const Fields& step, std::span<const Spelling> spellings);

  std::optional<Input> operator[](const std::string& path) const;
  bool FlagOr(const std::string& path, bool fallback) const;
  int IntegerOr(const std::string& path, int fallback, int least, int most) const;

 private:
  void Read(const std::string& key, const Input& value, std::span<const Spelling> spellings);

  std::map<std::string, Input> values_;
};

}  // namespace pgsim::sim
