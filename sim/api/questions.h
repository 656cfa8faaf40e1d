#pragma once

#include "pgsim/pgsim.h"
#include "sim/api/cases.h"

namespace pgsim::sim {

// `is_one_of_many` makes the text of a passing result a single line.
Result AnswerCase(Question question, Case one, const Options& options, bool is_one_of_many);

}  // namespace pgsim::sim
