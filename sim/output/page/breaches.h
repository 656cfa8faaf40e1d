// All that breaks an expectation, where the judge stops at the first.
#pragma once

#include <string>
#include <vector>

#include "sim/check/judge/assertions.h"

namespace pgsim::sim {

// Subjects that an assertion wants together, such as one tensor-parallel group.
struct Block {
  std::string name;
  std::vector<Subject> members;
  bool is_split = false;
};

// Empty unless it is about blocks of several, and all of its subjects have a node.
std::vector<Block> BlocksOf(const World& world, const Assertion& assertion);

// One for each split block, or else for each subject that is at fault; of very many, only the first.
std::vector<Breach> EveryBreach(const World& world, const Assertion& assertion);

}  // namespace pgsim::sim
