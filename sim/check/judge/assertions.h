#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// The subjects that show an assertion to be false.
struct Breach {
  std::vector<Subject> witnesses;
  const Bound* bound = nullptr;
};

std::optional<Breach> FindBreach(const World& world, const Assertion& assertion, bool was_put_off = false);

// Whether it is too early to judge these assertions, because something that they name has yet to start.
// `was_put_off` says that it has been too early before.
bool IsPremature(const World& world, const std::vector<Assertion>& assertions, bool was_put_off);

// What happened instead, in words.
std::string DescribeBreach(const World& world, const Assertion& assertion, const Breach& breach);

// What an `expect` step says, in words.
std::string DescribeExpectation(const Step& step);

}  // namespace pgsim::sim
