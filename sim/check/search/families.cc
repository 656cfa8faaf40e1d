#include "sim/check/search/families.h"

#include <algorithm>
#include <numeric>

#include "sim/base/hash.h"

namespace pgsim::sim {
namespace {

// The block of the items, in id order, whose script is one of copy 0's.
template <typename ScriptOf>
IdBlock BlockOf(const IdBlock& scripts, int32_t count, const ScriptOf& script_of) {
  IdBlock block;
  for (int32_t id = 0; id < count; ++id) {
    if (scripts.CopyOf(script_of(id), 1) == 0 && block.size++ == 0) block.first = id;
  }
  return block;
}

// The copy that a subject is, or belongs to; kNone if it is outside the family.
int32_t CopyOfSubject(const Family& family, const Subject& subject) {
  switch (subject.kind) {
    case SubjectKind::kWork:
      return std::max(IdBlock{family.first_copy, 1}.CopyOf(subject.index, family.copies),
                      family.work.CopyOf(subject.index, family.copies));
    case SubjectKind::kGroup:
      return family.groups.CopyOf(subject.index, family.copies);
    case SubjectKind::kBundle:
      return family.groups.CopyOf(subject.owner, family.copies);
    case SubjectKind::kRank:
      return family.rankings.CopyOf(subject.owner, family.copies);
    case SubjectKind::kNode:
    case SubjectKind::kHostJob:
      break;
  }
  return kNone;
}

// A step inside a copy may name only that copy; one outside must name the same of every copy, in no order.
bool TreatsCopiesAlike(const Family& family, ScriptId script, const std::vector<Subject>& subjects,
                       bool ordered) {
  const int32_t own = family.scripts.CopyOf(script, family.copies);
  std::vector<Digest> named(family.copies);
  for (const Subject& subject : subjects) {
    const int32_t copy = CopyOfSubject(family, subject);
    if (copy == kNone || copy == own) continue;
    if (own != kNone || ordered) return false;
    const bool is_copy_itself =
        subject.kind == SubjectKind::kWork && subject.index == family.first_copy + copy;
    Subject in_first = subject;
    if (subject.kind == SubjectKind::kWork) in_first.index -= copy * (is_copy_itself ? 1 : family.work.size);
    if (subject.kind == SubjectKind::kGroup) in_first.index -= copy * family.groups.size;
    if (subject.kind == SubjectKind::kBundle) in_first.owner -= copy * family.groups.size;
    if (subject.kind == SubjectKind::kRank) in_first.owner -= copy * family.rankings.size;
    named[copy].Insert(DigestOf(in_first.kind, in_first.owner, in_first.index));
  }
  return std::count(named.begin(), named.end(), named.front()) == family.copies;
}

bool TreatsCopiesAlike(const Program& program, const Family& family, ScriptId script,
                       const Instruction& instruction) {
  std::vector<Subject> subjects = Flatten(instruction.awaited);
  for (const int32_t member : instruction.members) {
    if (instruction.op == Op::kAction) subjects.push_back(instruction.SubjectOf(member));
    if (instruction.op == Op::kSubmit && program.PlanOf(WorkId(member)).group != kNone)
      subjects.push_back({SubjectKind::kGroup, kNone, program.PlanOf(WorkId(member)).group});
  }
  // Host jobs keep their ids when copies are renamed.
  if (instruction.host != kNone && family.scripts.CopyOf(script, family.copies) != kNone) return false;
  if (instruction.op != Op::kExpect) return TreatsCopiesAlike(family, script, subjects, false);
  const std::vector<Assertion>& assertions = program.expectations[instruction.members[0]].assertions;
  return std::all_of(assertions.begin(), assertions.end(), [&](const Assertion& assertion) {
    const bool ordered = assertion.spec->kind == AssertionKind::kNodes ||
                         IsAboutBlocks(assertion.spec->kind) ||
                         assertion.spec->kind == AssertionKind::kLocalRanks;
    return TreatsCopiesAlike(family, script, Flatten(assertion.subjects), ordered);
  });
}

bool AreCopiesAlike(const Program& program, const Family& family) {
  for (ScriptId script{0}; script < std::ssize(program.scripts); ++script) {
    for (const Instruction& instruction : program.scripts[script].instructions) {
      if (!TreatsCopiesAlike(program, family, script, instruction)) return false;
    }
  }
  return true;
}

Family FamilyOf(const Program& program, const WorkPlan& plan) {
  Family family{.first_copy = plan.first,
                .copies = plan.count,
                .scripts = {plan.bodies[0], plan.bodies[1] - plan.bodies[0]}};
  const auto count = [](const auto& items) { return static_cast<int32_t>(items.size()); };
  family.work = BlockOf(family.scripts, program.work_count(),
                        [&](int32_t id) { return program.PlanOf(WorkId(id)).script; });
  family.groups =
      BlockOf(family.scripts, count(program.groups), [&](int32_t id) { return program.groups[id].script; });
  family.rankings = BlockOf(family.scripts, count(program.rankings), [&](int32_t id) {
    return program.PlanOf(program.rankings[id].workers.front()).script;
  });
  family.expectations = BlockOf(family.scripts, count(program.expectations),
                                [&](int32_t id) { return program.expectations[id].script; });
  return family;
}

Digest ProgressOf(const World& world, const Family& family, int32_t copy) {
  Digest progress =
      DigestOf(world.work[family.first_copy + copy].state, world.work[family.first_copy + copy].node);
  const auto each = [&](const IdBlock& block, const auto& visit) {
    for (int32_t offset = 0; offset < block.size; ++offset) visit(block.first + copy * block.size + offset);
  };
  each(family.scripts, [&](int32_t id) {
    progress.Add(world.scripts[ScriptId(id)].state).Add(world.scripts[ScriptId(id)].next);
  });
  each(family.groups, [&](int32_t id) {
    const Group& group = world.groups[GroupId(id)];
    progress.Add(group.state).Add(group.tried_at_version == world.queue.version);
    if (group.state != GroupState::kCreated) return;
    for (const Bundle& bundle : group.bundles) progress.Add(bundle.node);
  });
  each(family.work, [&](int32_t id) { progress.Insert(DigestOf(world.work[WorkId(id)].state)); });
  return progress;
}

}  // namespace

std::vector<Family> FindFamilies(const Program& program) {
  // Comparing copies reads every step once for each copy.
  constexpr int32_t kMostCopies = 256;
  std::vector<Family> families;
  for (const WorkPlan& plan : program.plans) {
    const bool is_inner = std::any_of(families.begin(), families.end(), [&](const Family& outer) {
      return outer.scripts.CopyOf(plan.script, outer.copies) != kNone;
    });
    if (plan.bodies.size() < 2 || plan.count > kMostCopies || plan.each_bundle || is_inner) continue;
    if (const Family family = FamilyOf(program, plan); AreCopiesAlike(program, family))
      families.push_back(family);
  }
  return families;
}

Renaming::Renaming(const World& world, const std::vector<Family>& families) : families_(families) {
  // A group made again after a restart has an id outside its copy's block.
  const bool has_extra_groups = world.groups.size() > world.program->groups.size();
  for (const Family& family : families) {
    std::vector<std::pair<Digest, int32_t>> order;
    order.reserve(family.copies);
    for (int32_t copy = 0; copy < family.copies; ++copy) {
      order.emplace_back(has_extra_groups ? Digest() : ProgressOf(world, family, copy), copy);
    }
    std::sort(order.begin(), order.end());
    std::vector<int32_t>& new_copy = new_copy_.emplace_back(family.copies);
    for (int32_t position = 0; position < family.copies; ++position)
      new_copy[order[position].second] = position;
  }
}

int32_t Renaming::Rename(int32_t id, IdBlock Family::* block) const {
  for (size_t family = 0; family < families_.size(); ++family) {
    const IdBlock& ids = families_[family].*block;
    const int32_t copy = ids.CopyOf(id, families_[family].copies);
    if (copy != kNone) return id + (new_copy_[family][copy] - copy) * ids.size;
  }
  return id;
}

int32_t Renaming::Work(WorkId id) const {
  for (size_t family = 0; family < families_.size(); ++family) {
    const int32_t copy = IdBlock{families_[family].first_copy, 1}.CopyOf(id, families_[family].copies);
    if (copy != kNone) return id + new_copy_[family][copy] - copy;
  }
  return Rename(id, &Family::work);
}

bool Renaming::IsUntouchedCopy(const World& world, WorkId id) const {
  return world.work[id].state == WorkState::kNotSubmitted &&
         std::any_of(families_.begin(), families_.end(), [&](const Family& family) {
           return IdBlock{family.first_copy, 1}.CopyOf(id, family.copies) != kNone;
         });
}

}  // namespace pgsim::sim
