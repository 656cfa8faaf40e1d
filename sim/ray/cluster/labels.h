#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace pgsim::sim {

inline constexpr const char* kNodeIdLabel = "ray.io/node-id";
inline constexpr const char* kGpuModelLabel = "ray.io/accelerator-type";

using Labels = std::map<std::string, std::string>;

// One entry of a selector: `v`, `!v`, `in(a,b)` or `!in(a,b)`.
struct LabelConstraint {
  std::string key;
  std::vector<std::string> values;  // Empty for `exists()`.
  bool negated = false;

  // A node without the key passes the negated forms only.
  bool Matches(const Labels& labels) const;
  std::string Text() const;
};

// All must hold.
using Selector = std::vector<LabelConstraint>;

// Fails, with the cause, where Ray's syntax check would. Only NodeLabelSchedulingStrategy `takes_exists`.
absl::StatusOr<Selector> ParseSelector(const Labels& written, bool takes_exists = false);

// Why Ray would not start a node with this label, if so.
std::optional<std::string> LabelFault(const std::string& key, const std::string& value);

}  // namespace pgsim::sim
