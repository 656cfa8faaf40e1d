#pragma once

#include <map>

#include "sim/base/hash.h"
#include "sim/base/status.h"
#include "sim/scenario/node_table.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

// Turns a call to Ray into what it asks of the scheduler.
class Planner {
 public:
  Planner(Program& program, const NodeTable& nodes) : program_(program), nodes_(nodes) {}

  absl::StatusOr<GroupPlan> PlanGroup(const Step& step, ScriptId script);
  // `named_group` is the group that the step names, if any.
  absl::StatusOr<WorkPlan> PlanWork(const Step& step, ScriptId script, GroupId named_group);

 private:
  FilterId InternFilter(const Labels& written, const Labels& more = {});
  WorkId LifetimeOwner(ScriptId script) const;
  absl::Status PlanStartingNodes(GroupPlan& plan) const;
  void InheritGroup(const WorkStep& spec, GroupId named_group, WorkPlan& plan) const;
  absl::Status PlanScheduling(const WorkStep& spec, WorkPlan& plan);
  int32_t ClassOf(const WorkPlan& plan);

  Program& program_;
  const NodeTable& nodes_;
  std::map<std::pair<Labels, Labels>, FilterId> filters_;
  std::map<Digest, int32_t> classes_;
};

}  // namespace pgsim::sim
