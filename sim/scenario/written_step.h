// A step as it stood in the user's file, so that a fix can move it or change its settings.
#pragma once

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "sim/base/fields.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

struct WrittenStep {
  Value value;
  const FieldTable* fields = nullptr;  // Of its op.
  // Only for a framework: reads a changed `value` as the original was read, or as if it stood in `draft`.
  std::function<absl::StatusOr<Step>(const Value& changed, std::shared_ptr<const Scenario> draft)> read_again;
};

}  // namespace pgsim::sim
