// A framework turns its own settings into the plain steps that it would submit.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/fields.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// Bounds on sizes in settings, so that the steps made from them stay few enough to hold.
inline constexpr int kMaxFrameworkCount = 10'000;  // Of nodes, trials, replicas or engines.
inline constexpr int kMaxFrameworkWidth = 256;     // Of GPUs in a node, or along one axis of parallelism.
inline constexpr int kMaxFrameworkWorkers = 200'000;

// What the framework itself raises.
inline Rejection FrameworkError(std::string cause) { return {"framework", std::move(cause)}; }

// `<part>-<index>`, which also names a copy of work that has a count.
std::string Numbered(const std::string& part, int index);

// 0, 1, ..., count - 1.
std::vector<int> FirstIndices(int count);

struct Members {
  std::string part;
  int size = 0;
};

// What a framework can find out about where it runs.
struct Surroundings {
  const Release* release = kNewestRelease;
  bool is_train_v2_off = false;
  // The whole scenario as it was first read. It is null until then, and unless some step needs it.
  std::shared_ptr<const Scenario> draft;
  std::string ray = kNewestRelease->name;  // As the user names it; `release` is the nearest to this.
};

// Collects the steps of one framework job, whose parts are named `<job>.<part>`.
class Recipe {
 public:
  Recipe(const Fields& settings, const Bugs& bugs, Surroundings surroundings);

  const Fields& settings() const { return *settings_; }
  const Bugs& bugs() const { return bugs_; }
  bool is_train_v2_off() const { return surroundings_.is_train_v2_off; }
  const Release& release() const { return *surroundings_.release; }
  const Scenario* draft() const { return surroundings_.draft.get(); }
  // Whether Ray is 2.`minor` or later, for what came between two modelled releases.
  bool HasRay(int minor) const;
  const std::string& name() const { return name_; }
  // For the parts `<job>.<part>.*`, which follow `settings`.
  Recipe Part(const std::string& part, const Fields& settings) const;
  std::string NameOf(const std::string& part) const { return name_ + "." + part; }
  Ref RefTo(const std::string& part) const { return {NameOf(part), location_}; }

  // `reason` tells the user which setting caused the step.
  Step Make(decltype(Step::action) action, std::string reason = "") const;
  Step WaitFor(const std::string& part) const { return Make(WaitStep{{RefTo(part)}}); }
  // An actor in the group `group` that asks for exactly `shape`, and so for no CPU unless it lists one.
  WorkStep Actor(const std::string& part, const Quantities& shape, const std::string& group) const;
  // Starts `worker` in each of these bundles of its group, which has `group_size`, and waits for them.
  // Returns the workers, of which the i-th is `<name>-<i>`.
  std::vector<Ref> AddWorkers(std::vector<Step>& steps, WorkStep worker, const std::vector<int>& bundles,
                              int group_size, const std::string& reason) const;
  // Submits the group or work, and waits until it is ready.
  template <typename Action>
  void AddAndWait(std::vector<Step>& steps, Action action, std::string reason) const {
    Ref made{action.name, location_};
    steps.push_back(Make(std::move(action), std::move(reason)));
    steps.push_back(Make(WaitStep{{std::move(made)}}));
  }
  // Adds lists of steps that run beside one another. What follows waits for them all.
  void AddSideBySide(std::vector<Step>& steps, std::vector<std::vector<Step>> lists) const;
  // The main ranking of a job is also its part `rank`, whatever else it is called.
  void AddRanks(std::vector<Step>& steps, RankStep ranks, bool is_main) const;
  // Adds one of the framework's natural invariants to `steps`, unless the user turned them off.
  void AddInvariant(std::vector<Step>& steps, AssertionKind kind, const std::vector<std::string>& parts,
                    const std::string& reason, int number = 0) const;
  // The invariant that each run of `size` ranks, which exchange tensors at every layer, is on one node,
  // or on as few as the cluster allows.
  void AddTensorGroups(std::vector<Step>& steps, const std::vector<std::string>& ranks, int size,
                       const std::string& setting) const;
  // The invariant that the i-th members of all these parts hold the same GPU, for each i below their size.
  void AddColocation(std::vector<Step>& steps, const std::vector<Members>& parts,
                     const std::string& reason) const;

  // Puts the steps in the job `driver`, which frees what they made after `duration`. Without one, as they
  // are.
  std::vector<Step> ForDuration(std::vector<Step> steps) const;
  // Puts the steps in the job `driver`, which raises before the first. Their names can still be referred to.
  std::vector<Step> Refuse(Rejection rejection, std::vector<Step> steps) const;

  // Fails the input if that is more workers than the limit.
  bool AllowsWorkers(int64_t workers) const;

  // Seconds for which the job runs once started; unset, it stays.
  std::optional<double> duration() const;

 private:
  const Fields* settings_;
  const Bugs& bugs_;
  std::string name_;
  SourceLocation location_;
  bool has_invariants_;
  Surroundings surroundings_;
};

struct Framework {
  const char* op;
  const char* meaning;
  FieldTable settings;  // Beside `name`, `duration` and `invariants`.
  std::vector<Step> (*steps)(const Recipe& recipe);
  // Settings that the framework has, and pgsim does not model.
  std::vector<std::string> unmodelled = {};
  std::vector<Alternative> (*alternatives)(const Recipe& recipe) = nullptr;
  // What the verdict names beside Ray's release. See versions.h.
  std::optional<FrameworkVersion> (*version)(const Recipe& recipe) = nullptr;
  bool needs_draft = false;
};

std::vector<Framework> Frameworks();

// Fails the input at the first of these settings, so that no near name is suggested for a real setting.
void RefuseUnmodelled(const Input& settings, const std::vector<std::string>& paths);

Framework TrainFramework();
Framework TuneFramework();
Framework ServeFramework();
Framework VllmFramework();
Framework VerlFramework();
Framework OpenRlhfFramework();
Framework OccupyFramework();

}  // namespace pgsim::sim
