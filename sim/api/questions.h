#pragma once

#include "pgsim/pgsim.h"
#include "sim/api/cases.h"

namespace pgsim::sim {

// `is_one_of_many` makes the text of a passing result a single line.
// `place` counts the scenarios before this one, and all.
Result AnswerCase(Question question, Case one, const Options& options, Progress place);

}  // namespace pgsim::sim
