// The setting `version`, which selects a release of a framework.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "sim/base/fields.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// `0.10` is {0, 10, 0}.
using VersionNumber = std::array<int, 3>;

// The releases of a framework that are modelled.
struct VersionRange {
  const char* framework;
  const char* oldest;
  const char* newest;  // The default.
};

struct ChosenVersion {
  VersionNumber number;
  FrameworkVersion named;  // For Framework::version.
};

// Takes `0.10`, `v0.10.2` and `0.8.5.post1`. A release outside the range is modelled as the nearest within.
ChosenVersion ChooseVersion(const std::optional<Input>& given, const VersionRange& range);

}  // namespace pgsim::sim
