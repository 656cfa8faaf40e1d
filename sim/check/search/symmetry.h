// What a scenario can tell apart. Things of one colour may swap places without any step, expectation or rule
// of Ray noticing, so a search needs to try only one of them.
#pragma once

#include <map>
#include <vector>

#include "sim/base/hash.h"
#include "sim/check/search/families.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

struct GroupSymmetry {
  std::vector<Digest> bundle_colours;
  bool places_are_seen = false;
  // Whether work may give back part of a bundle for other work to take.
  bool releases_matter = false;
};

struct Symmetry {
  // With `sees_everything`, all places and devices count as seen, as when end states are listed.
  Symmetry(const Program& program, bool sees_everything);

  std::vector<Digest> node_colours;
  // A node is also told apart by name, until the scenario has taken this many of its own steps.
  std::vector<int32_t> named_until;

  // Without the plan: colours tell apart the copies of one step.
  std::vector<Digest> work_colours;
  std::vector<bool> place_is_seen;  // For each plan: whether where it ran matters after its end.
  std::vector<bool> is_expected;    // For each plan: whether an expectation names it.
  std::map<PlanId, std::vector<PlanId>> idle_parents;  // Their places matter only as idle_parents.h says.
  std::vector<PlanId>
      naming_head;  // Idle parents of a driver, which tell the head apart until they are placed.
  std::vector<GroupSymmetry> groups;
  std::vector<std::vector<Digest>> rank_colours;
  std::vector<Family> families;
  std::vector<std::vector<Digest>> host_job_colours;
  std::vector<bool> host_gpus_are_seen;  // For each host: whether it matters which indexes a job is granted.

  bool places_are_seen = false;
  bool devices_are_seen = false;
  bool devices_are_alike = true;  // Only whole devices are asked for, so which ones cannot matter.
  bool times_are_seen = false;
  bool addresses_are_seen = false;  // Through ranks that something tells apart.
  bool has_restarts = false;
  bool has_joins = false;
  // No job, parent or strand kills, drains or removes what is not its own.
  bool is_calm = true;
};

// Whether the work is placed by a policy among nodes, and not by its bundle's index.
bool ChoosesAmongNodes(const WorkPlan& plan);
// Whether it is an actor without steps that takes one place of any node, and holds what it is placed by.
bool IsPlainActor(const WorkPlan& plan);
bool IsAncestor(const Program& program, WorkId ancestor, WorkId work);

}  // namespace pgsim::sim
