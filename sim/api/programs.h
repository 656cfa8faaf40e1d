// Python programs as sources. They run in a process of their own, which docs/programs.md describes.
#pragma once

#include <vector>

#include "pgsim/pgsim.h"

namespace pgsim::sim {

bool NamesAProgram(const std::vector<Source>& sources, const Options& options);

// Never empty.
std::vector<Result> AnswerProgram(Question question, const std::vector<Source>& sources,
                                  const Options& options);

}  // namespace pgsim::sim
