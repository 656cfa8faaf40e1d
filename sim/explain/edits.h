// Small changes to a scenario that might cure a diagnosis. None is shown until a search has confirmed it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/explain/diagnosis.h"

namespace pgsim::sim {

inline constexpr double kGibibyte = 1 << 30;

// A copy of the scenario, being changed.
class Draft {
 public:
  explicit Draft(const Scenario& original);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  Scenario& scenario() { return scenario_; }
  // The copy of one of the original's steps.
  Step& StepFor(const Step* original);
  GroupStep& GroupFor(const GroupPlan& plan) { return std::get<GroupStep>(StepFor(plan.step).action); }
  WorkStep& WorkFor(const WorkPlan& plan) { return std::get<WorkStep>(StepFor(plan.step).action); }

  // Says what was done, in words and as a path with its new JSON value.
  void Say(const std::string& text) { fix_.text += text; }
  void Record(const SourceLocation& location, const std::string& field, std::string value,
              bool inserts = false);
  void Prevent(size_t overtaking) { fix_.overtaking = overtaking; }
  Fix Finish(std::string kind) &&;

 private:
  const Scenario& original_;
  Scenario scenario_;
  Fix fix_;
};

// One change in `sizes` sizes, of which size 0 is the smallest.
struct Edit {
  std::string kind;
  int sizes = 1;
  std::function<void(Draft& draft, int size)> apply;
};

// In the order in which they are worth trying.
void AddGroupEdits(const World& world, GroupId group, const Diagnosis& diagnosis, std::vector<Edit>& edits);
void AddWorkEdits(const World& world, WorkId work, const Diagnosis& diagnosis, std::vector<Edit>& edits);
void AddAssertionEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits);
void AddSharingEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits);
void AddClusterEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits);
// Other settings of the framework that made the step.
void AddAlternatives(const Program& program, const Step& step, std::vector<Edit>& edits);
// Makes the job or parent that gave up on the party wait for it.
void AddWaitEdit(const World& world, const Party& party, std::vector<Edit>& edits);

// Shared by those.
Edit StrategyEdit(const GroupPlan& plan, Strategy strategy);
// Keeps the group within one value of the label.
Edit TopologyEdit(const GroupPlan& plan, const std::string& label);
// Ties the bundles that have a node in `nodes` to it.
Edit PinEdit(const Program& program, const GroupPlan& plan, std::vector<NodeId> nodes);
Edit IndexEdit(const WorkPlan& plan, int index);
// `likely` indices come first.
void AddIndexEdits(const Program& program, const WorkPlan& plan, const std::vector<int>& likely,
                   std::vector<Edit>& edits);
Edit JoinGroupEdit(const WorkPlan& plan, const GroupPlan& group, int index);
Edit PinWorkEdit(const Program& program, const WorkPlan& plan, NodeId node);
Edit SpreadEdit(const WorkPlan& plan);
// Round amounts below `quantity`, in descending order.
std::vector<double> LowerAmounts(const std::string& resource, double quantity);
void RecordBundles(Draft& draft, const GroupPlan& plan);
// Sets what the work asks for of one resource.
void SetAsked(Draft& draft, const WorkPlan& plan, const std::string& resource, double quantity);
// `2 CPUs`, `40 GiB of memory`, `X 3`.
std::string Quantify(const std::string& resource, double quantity);
std::string JsonOf(const Quantities& quantities);
std::string JsonOf(const std::vector<BundleSpec>& bundles);

}  // namespace pgsim::sim
