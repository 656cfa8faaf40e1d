// The ways in which a setting can be changed, for the lists in framework_edits.cc.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/explain/settings.h"

namespace pgsim::sim {

// Each method adds edits, unless the framework has no such setting or there is nothing to change.
class SettingOptions {
 public:
  SettingOptions(const World& world, const Step& framework, const Diagnosis& diagnosis,
                 std::vector<Edit>& edits);

  // For the settings in a nested map, such as one of several deployments.
  SettingOptions Within(const std::string& name) const;

  const Settings& settings() const { return settings_; }
  const Diagnosis& diagnosis() const { return diagnosis_; }
  bool Knows(const std::string& name) const { return settings_.Knows(prefix_ + name); }
  const Value* Given(const std::string& name) const { return settings_.Given(prefix_ + name); }
  const Value* Find(const std::string& name) const { return settings_.Find(prefix_ + name); }
  bool IsOn(const std::string& name) const { return settings_.IsOn(prefix_ + name); }
  int Count(const std::string& name, int fallback = 1) const;
  // The numbers of devices that nodes have, in descending order.
  std::vector<int> NodeWidths() const;

  // Size 0 is the smallest change. `because` ends the sentence.
  void Offer(Price price, int sizes, std::function<Assignments(int size)> changes,
             const std::string& because = "") const;
  void Offer(Price price, Assignments changes, const std::string& because = "") const;

  void Drop(const std::string& name, Price price = Price::kLessForEach) const;
  // For an accelerator type: one that the user may have meant, or none.
  void ChangeModel(const std::string& name) const;
  void Switch(const std::string& name, bool on, Price price) const;
  void Choose(const std::string& name, const std::vector<std::string>& words,
              const std::string& fallback = "") const;
  void LowerCount(const std::string& name, Price price = Price::kSmallerJob, int least = 1) const;
  // For a size that has to divide something else, as tensor parallelism does the attention heads.
  void Divide(const std::string& name) const;
  // Divides the first setting, and multiplies the second by as much.
  void Trade(const std::string& divided, const std::string& multiplied) const;
  void LowerAmount(const std::string& name, const std::string& resource, double fallback = 0) const;
  // Each entry of a map of resources.
  void LowerAmounts(const std::string& name) const;
  // Each resource in a list of bundles, and the length of the list.
  void LowerBundles(const std::string& name) const;
  // Keeps the framework to one rack or the like, or out of the way of what is stuck.
  void Select(const std::string& name, bool is_list = false) const;

 private:
  const World& world_;
  const Diagnosis& diagnosis_;
  std::vector<Edit>& edits_;
  Settings settings_;
  bool is_stuck_;  // Or else it is a holder.
  std::string prefix_;
};

}  // namespace pgsim::sim
