#include "sim/explain/candidates.h"

#include <algorithm>
#include <set>

#include "sim/check/judge/facts.h"
#include "sim/explain/overtaking.h"
#include "sim/explain/step_tree.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostCulprits = 3;

const World* WorldToEdit(const World& end, const Diagnosis& diagnosis) {
  return diagnosis.broken != nullptr ? &end : &*diagnosis.world;
}

// One for each step, since an edit changes all its copies.
std::vector<Party> PartiesToEdit(const World& world, const Diagnosis& diagnosis) {
  std::vector<Party> culprits = diagnosis.to_remove;
  culprits.insert(culprits.end(), diagnosis.culprits.begin(), diagnosis.culprits.end());
  std::vector<Party> parties;
  std::set<const Step*> seen = {diagnosis.step};
  for (const Party& party : culprits) {
    if (parties.size() < kMostCulprits && seen.insert(&StepOf(world, {party.group, party.work})).second)
      parties.push_back(party);
  }
  // Work that took a bundle by luck is the one to tie down.
  if (diagnosis.party != Party())
    parties.insert(diagnosis.code == Code::kWrongBundle ? parties.end() : parties.begin(), diagnosis.party);
  return parties;
}

// Those that made what is stuck, its holders, or what an expectation found in the wrong place.
std::vector<const Step*> FrameworksToEdit(const World& world, const Diagnosis& diagnosis,
                                          const std::vector<Party>& parties) {
  std::vector<const Step*> steps = {diagnosis.step};
  for (const Party& party : parties) steps.push_back(&StepOf(world, {party.group, party.work}));
  for (const Subject& witness :
       diagnosis.broken != nullptr ? diagnosis.broken->breach.witnesses : std::vector<Subject>()) {
    if (const WorkId work = WorkOf(*diagnosis.broken->world, witness); work != kNone)
      steps.push_back(world.program->PlanOf(work).step);
    if (witness.kind == SubjectKind::kBundle) steps.push_back(world.program->groups[witness.group()].step);
    if (steps.size() > kMostCulprits) break;
  }
  std::vector<const Step*> frameworks;
  for (const Step* step : steps) {
    const Step* framework = FrameworkThatMade(*world.program->scenario, step);
    if (framework != nullptr && std::ranges::count(frameworks, framework) == 0)
      frameworks.push_back(framework);
  }
  return frameworks;
}

}  // namespace

std::vector<Edit> EditsOfTheJob(const World& end, const Diagnosis& diagnosis) {
  const World& world = *WorldToEdit(end, diagnosis);
  std::vector<Edit> edits;
  AddOrderEdits(end, diagnosis.overtakings, edits);
  if (diagnosis.party != Party() && WasLeftWaiting(end, diagnosis.party))
    AddWaitEdit(world, diagnosis.party, edits);
  if (diagnosis.code == Code::kEndedFirst) return edits;
  if (diagnosis.broken != nullptr) {
    (diagnosis.code == Code::kSharedDevice ? AddSharingEdits : AddAssertionEdits)(*diagnosis.broken->world,
                                                                                  diagnosis, edits);
  }
  if (diagnosis.code == Code::kSharedDevice) return edits;
  const bool is_crowded_out = diagnosis.party != Party() && diagnosis.code != Code::kTargetGone;
  // Within a group, an index is a surer cure than an order.
  const bool is_in_a_group = diagnosis.party.work != kNone && world.work[diagnosis.party.work].group != kNone;
  if (is_crowded_out && !is_in_a_group) AddStartEdits(world, diagnosis, edits);
  const std::vector<Party> parties = PartiesToEdit(world, diagnosis);
  for (const Step* framework : FrameworksToEdit(world, diagnosis, parties))
    AddSettingEdits(world, *framework, diagnosis, edits);
  for (const Party& party : parties) {
    const size_t first = edits.size();
    if (party.group != kNone) AddGroupEdits(world, party.group, diagnosis, edits);
    if (party.work != kNone) AddWorkEdits(world, party.work, diagnosis, edits);
    AddLibraryEdits(world, party, edits);
    if (party == diagnosis.party) continue;
    if (is_crowded_out) AddEditsToKeepAway(world, party, diagnosis, edits);
    // To take less from the holder is another choice than to ask for less.
    for (Edit& edit : std::span(edits).subspan(first))
      edit.topic += edit.price == Price::kNothing ? "" : " holder";
  }
  if (is_crowded_out && is_in_a_group) AddStartEdits(world, diagnosis, edits);
  if (diagnosis.code != Code::kTargetGone) AddStartupEdits(world, diagnosis, edits);
  std::ranges::stable_sort(edits, {}, &Edit::price);
  return edits;
}

std::vector<Edit> EditsOfTheCluster(const World& end, const Diagnosis& diagnosis) {
  const bool is_the_jobs_own = (diagnosis.code == Code::kRejected && diagnosis.rule != "framework") ||
                               diagnosis.code == Code::kWrongBundle || diagnosis.code == Code::kSharedDevice;
  std::vector<Edit> edits;
  if (!is_the_jobs_own) AddClusterEdits(*WorldToEdit(end, diagnosis), diagnosis, edits);
  return edits;
}

}  // namespace pgsim::sim
