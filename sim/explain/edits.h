// Small changes to a scenario that might cure a diagnosis. None is shown until a search has confirmed it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/base/value.h"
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
  // The change turned out to be impossible.
  void Spoil() { is_spoiled_ = true; }
  bool is_spoiled() const { return is_spoiled_; }
  Fix Finish(std::string kind) &&;

 private:
  const Scenario& original_;
  Scenario scenario_;
  Fix fix_;
  bool is_spoiled_ = false;
};

// What a change to the job takes from the user. The cheaper ones come first, and hardware after them all.
enum class Price : uint8_t { kNothing, kLessForEach, kSmallerJob, kAnotherJob };

// Ray gives a node 1 of these, however large it is.
inline bool OnlyMarksANode(const std::string& resource) {
  return resource.starts_with("node:") || resource.starts_with("accelerator_type:");
}

// With fewer GPUs a job does less, and with less of the rest it may not.
inline Price PriceOfLess(const std::string& resource) {
  return IsDeviceResource(resource) ? Price::kSmallerJob : Price::kLessForEach;
}

// One change in `sizes` sizes, of which size 0 is the smallest.
struct Edit {
  std::string kind;
  int sizes = 1;
  std::function<void(Draft& draft, int size)> apply;
  Price price = Price::kNothing;
  std::string topic = {};       // One fix is shown for each kind and topic.
  bool is_last_resort = false;  // Only if nothing before it in its list works.
};

// In the order in which they are worth trying.
void AddGroupEdits(const World& world, GroupId group, const Diagnosis& diagnosis, std::vector<Edit>& edits);
void AddWorkEdits(const World& world, WorkId work, const Diagnosis& diagnosis, std::vector<Edit>& edits);
void AddAssertionEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits);
void AddSharingEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits);
void AddClusterEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits);
// Other options for `ray start` on the same machines.
void AddStartupEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits);
// Other settings for a framework's step.
void AddSettingEdits(const World& world, const Step& framework, const Diagnosis& diagnosis,
                     std::vector<Edit>& edits);
// The same for what one of Ray's libraries asked for in a Python program.
void AddLibraryEdits(const World& world, const Party& party, std::vector<Edit>& edits);
// Takes out of a program's recording what would only keep a fix from being confirmed.
void DropLibraryChores(const World& world, const Diagnosis& diagnosis, Draft& draft);
// Starts what is stuck ahead of its holders, or removes a group that they no longer use.
void AddStartEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits);
void AddEditsToKeepAway(const World& world, const Party& holder, const Diagnosis& diagnosis,
                        std::vector<Edit>& edits);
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
// Gives an index to all the group's work that has none.
void AddSeatingEdit(const Program& program, const GroupPlan& group, std::vector<Edit>& edits);
// Gives all the subjects of the assertion the selectors that it calls for.
void AddLabelEdits(const World& world, const BrokenAssertion& broken, std::vector<Edit>& edits);
// Those of live nodes that could hold the demand, the one with the most room first.
std::vector<std::string> ValuesOfLabel(const World& world, const std::string& label, const Demand& demand);
// Selectors of one label that might keep a holder with this demand out of the way.
std::vector<Labels> SelectorsAwayFrom(const World& world, const Diagnosis& diagnosis, const Demand& demand);
Edit JoinGroupEdit(const WorkPlan& plan, const GroupPlan& group, int index);
Edit PinWorkEdit(const Program& program, const WorkPlan& plan, NodeId node);
Edit SpreadEdit(const WorkPlan& plan);
// Round amounts below `quantity` but above 0, in descending order.
std::vector<double> LowerAmounts(const std::string& resource, double quantity);
// Also none of a CPU, and a share of a GPU where a whole one was asked for.
std::vector<double> LesserAmounts(const std::string& resource, double quantity);
// From the largest below `number` down to 1.
std::vector<int> ProperDivisors(int number);
Quantities LargestAmounts(const std::vector<BundleSpec>& bundles);
void KeepFirstBundles(GroupStep& group, int count);
void RecordBundles(Draft& draft, const GroupPlan& plan);
// Sets what the work asks for of one resource.
void SetAsked(Draft& draft, const WorkPlan& plan, const std::string& resource, double quantity);
// `2 CPUs`, `40 GiB of memory`, `X 3`.
std::string Quantify(const std::string& resource, double quantity);
Step WaitFor(const std::vector<std::string>& names, const SourceLocation& location);

Value ValueOfText(const std::string& text);
Value ValueOfNumber(double number);
Value ValueOfFlag(bool flag);
// Sets an entry of a map. Null takes it out.
void Put(Value& map, const std::string& key, Value value);

std::string JsonOf(const Value& value);
std::string JsonOf(const Labels& selector);
std::string JsonOf(const std::vector<Labels>& selectors);
std::string JsonOfWait(const std::vector<std::string>& names);
std::string JsonOf(const Quantities& quantities);
std::string JsonOf(const std::vector<BundleSpec>& bundles);

}  // namespace pgsim::sim
