// Copies of a job or parent that nothing tells apart, and the renaming that makes them comparable.
#pragma once

#include <vector>

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// The ids that copy 0 makes. Each later copy's follow directly.
struct IdBlock {
  int32_t first = 0;
  int32_t size = 0;

  int32_t CopyOf(int32_t id, int32_t copies) const {
    return id >= first && id < first + size * copies ? (id - first) / size : kNone;
  }
};

struct Family {
  WorkId first_copy = kNone;
  int32_t copies = 0;
  IdBlock work;
  IdBlock groups;
  IdBlock scripts;
  IdBlock rankings;
  IdBlock expectations;
};

// Only the outermost: a family inside a family is left alone.
std::vector<Family> FindFamilies(const Program& program);

// Renames each family's copies in the order of their progress, so that states in which they have swapped
// roles get the same names. Any renaming of copies is sound; a good one merges more states.
class Renaming {
 public:
  Renaming(const World& world, const std::vector<Family>& families);

  int32_t Work(WorkId id) const;
  int32_t Group(GroupId id) const { return Rename(id, &Family::groups); }
  int32_t Script(ScriptId id) const { return Rename(id, &Family::scripts); }
  int32_t Ranking(int32_t id) const { return Rename(id, &Family::rankings); }
  int32_t Expectation(int32_t id) const { return Rename(id, &Family::expectations); }

  // Whether it is a copy in a family and has yet to be submitted, so that any such copy may stand for it.
  bool IsUntouchedCopy(const World& world, WorkId id) const;

 private:
  int32_t Rename(int32_t id, IdBlock Family::* block) const;

  const std::vector<Family>& families_;
  std::vector<std::vector<int32_t>> new_copy_;  // For each family and copy.
};

}  // namespace pgsim::sim
