// Which expectations a fix must keep: all that the user wrote, except those that only record the hang.
#pragma once

#include <set>
#include <vector>

#include "sim/explain/edits.h"

namespace pgsim::sim {

// The assertions that describe what is stuck in this run, and so cannot hold once it is cured.
std::set<const AssertionSpec*> AssertionsThatRecordAHang(const World& end);

// The assertions about what these steps make.
std::set<const AssertionSpec*> AssertionsAbout(const Program& program, const std::set<const Step*>& steps);

void DropAssertions(const Program& program, const std::set<const AssertionSpec*>& assertions, Draft& draft);

}  // namespace pgsim::sim
