// Verdicts that need no search. docs/checking.md has the argument for each rule.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/check/judge/run.h"

namespace pgsim::sim {

struct Proof {
  std::optional<bool> passes;  // Set if every run does, or none.
  std::string reason;          // For that, as a sentence that a user can check.
  bool all_starts = false;     // In every run, whatever else fails.
  // For each `expect` step, what it comes to in every run, if that is known.
  std::vector<std::optional<Mark>> marks;
};

// `sample` is any finished run of the program.
Proof Prove(const Program& program, const RunState& sample);

}  // namespace pgsim::sim
