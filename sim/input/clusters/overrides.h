// What `--set` says, read before the files so that it can stand in for what they leave unreadable.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/fields.h"
#include "sim/ray/cluster/labels.h"
#include "sim/ray/cluster/resources.h"

namespace pgsim::sim {

struct GroupOverrides {
  Quantities resources;
  Labels labels;
  std::optional<int> count;
  std::optional<int> min;
  std::optional<int> max;
  std::optional<int> nodes_per_replica;
  std::optional<double> idle_timeout;
  std::optional<double> boot_time;
  std::optional<double> price;
  std::optional<std::string> instance_type;
};

// Reads the `FIELD=VALUE` of a setting.
void SetGroupField(const std::string& field, const Input& value, GroupOverrides& group);

class Overrides {
 public:
  static absl::StatusOr<Overrides> Parse(const std::vector<std::string>& settings);

  // Names and fields may both hold dots, so a setting can be split only once the names are known.
  absl::Status BindGroups(const std::vector<std::string>& names);
  absl::Status BindPlacementGroups(const std::vector<std::string>& names);

  GroupOverrides OfGroup(const std::string& name) const;
  std::optional<std::string> StrategyOf(const std::string& placement_group) const;
  std::optional<int> max_workers() const { return max_workers_; }
  std::optional<bool> autoscaling() const { return autoscaling_; }
  bool changes_nodes() const { return !groups_.empty(); }
  // Whether the user wants a verdict without this field of the file.
  bool Ignores(const std::string& field) const { return ignored_.contains(field); }

 private:
  struct Setting {
    std::string key;
    std::string value;
  };

  absl::Status Add(const Setting& setting);

  std::vector<Setting> unbound_;
  std::map<std::string, GroupOverrides> groups_;
  std::map<std::string, std::string> strategies_;
  std::optional<int> max_workers_;
  std::optional<bool> autoscaling_;
  std::set<std::string> ignored_;
};

// `--set NAME.FIELD=VALUE`, quoted if a shell would need it.
std::string SetFlag(const std::string& name, const std::string& field, const std::string& value);

}  // namespace pgsim::sim
