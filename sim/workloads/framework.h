// A framework turns its own settings into the plain steps that it would submit.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/document/input.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// Collects the steps of one framework job, whose parts are named `<job>.<part>`.
class Recipe {
 public:
  Recipe(const Fields& settings, const Bugs& bugs);

  const Fields& settings() const { return settings_; }
  const Bugs& bugs() const { return bugs_; }
  std::string NameOf(const std::string& part) const { return name_ + "." + part; }
  Ref RefTo(const std::string& part) const { return {NameOf(part), place_}; }

  // `reason` tells the user which setting caused the step.
  Step Make(decltype(Step::action) action, std::string reason = "") const;
  Step WaitFor(const std::string& part) const { return Make(WaitStep{{RefTo(part)}}); }
  // An actor in the group `group` that asks for exactly `shape`, and so for no CPU unless it lists one.
  WorkStep Actor(const std::string& part, const Quantities& shape, const std::string& group) const;
  // Adds one of the framework's natural invariants to `steps`, unless the user turned them off.
  void AddInvariant(std::vector<Step>& steps, ClaimKind kind, const std::vector<std::string>& parts,
                    const std::string& reason, int number = 0) const;

  // Seconds for which the job runs once started; unset, it stays.
  std::optional<double> duration() const;

 private:
  const Fields& settings_;
  const Bugs& bugs_;
  std::string name_;
  Place place_;
};

struct Framework {
  const char* op;
  std::vector<std::string> settings;
  std::vector<Step> (*steps)(const Recipe& recipe);
};

std::vector<Framework> Frameworks();

// The settings that every framework takes, beside its own.
std::vector<std::string> CommonSettings();

Framework TrainFramework();

}  // namespace pgsim::sim
