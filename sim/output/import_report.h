// A cluster, and a job, as pgsim understood them.
#pragma once

#include <string>

#include "sim/base/value.h"
#include "sim/output/layout.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

std::string ImportText(const Scenario& scenario, const Style& style);
// A scenario file of its own.
std::string ImportJson(const Scenario& scenario);

// The groups and work that the steps submit, each with its reason.
std::string ExpandText(const Program& program, const Style& style);
// The document, with `submits` added if it uses a framework.
std::string ExpandJson(const Program& program, const Value& document);

}  // namespace pgsim::sim
