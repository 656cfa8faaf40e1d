#include "sim/input/clusters/overrides.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/base/fields.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/ray/cluster/bundles.h"

namespace pgsim::sim {
namespace {

// One setting's value, read with the same checks and messages as a field of a file.
class SettingValue {
 public:
  SettingValue(const std::string& key, const std::string& text)
      : value_{.kind = Value::Kind::kText, .text = text}, reading_{absl::StrCat("--set ", key, "=", text)} {}

  Input input() { return {value_, reading_}; }
  const absl::Status& status() const { return reading_.status; }

 private:
  Value value_;
  Reading reading_;
};

// The field that `word` stands for, if it is too close to one to be meant as a custom resource.
std::string FieldMeantBy(const std::string& word) {
  if (IsDeviceResource(word) || word == "CPU" || word == "memory") return "";
  const std::map<std::string, std::string> synonyms = {{"numcpus", "CPU"},
                                                       {"numgpus", "GPU"},
                                                       {"mem", "memory"},
                                                       {"ram", "memory"},
                                                       {"replicas", "count"},
                                                       {"nodes", "count"},
                                                       {"minreplicas", "min"},
                                                       {"maxreplicas", "max"},
                                                       {"minworkers", "min"},
                                                       {"maxworkers", "max"},
                                                       {"mincount", "min"},
                                                       {"maxcount", "max"},
                                                       {"minimum", "min"},
                                                       {"maximum", "max"},
                                                       {"numofhosts", "nodes_per_replica"},
                                                       {"idletimeoutseconds", "idle_timeout"},
                                                       {"labels", "labels.KEY"},
                                                       {"resources", "resources.NAME"},
                                                       {"acceleratortype", "accelerator_type:MODEL"}};
  const auto synonym =
      synonyms.find(absl::StrReplaceAll(absl::AsciiStrToLower(word), {{"_", ""}, {"-", ""}}));
  if (synonym != synonyms.end()) return synonym->second;
  const std::vector<std::string> fields = {
      "CPU",          "GPU",       "memory", "count",         "min",     "max", "nodes_per_replica",
      "idle_timeout", "boot_time", "price",  "instance_type", "strategy"};
  for (const std::string& field : Similar(word, fields)) {
    if (std::abs(std::ssize(field) - std::ssize(word)) <= 1) return field;
  }
  return "";
}

void SetResource(const std::string& name, const Input& value, GroupOverrides& group) {
  const double amount = value.Quantity();
  if (name.empty()) value.Fail("a resource needs a name");
  if (name.ends_with('*')) value.Fail("name one resource in place of the *");
  if (amount < 0) value.Fail("an amount cannot be negative");
  if (IsDeviceResource(name) && amount != std::floor(amount))
    value.Fail("a node has a whole number of devices");
  group.resources[name] = IsMemoryResource(name) ? std::round(amount) : amount;
}

std::string UnknownName(const std::string& noun, const std::string& name,
                        const std::vector<std::string>& names) {
  const std::string hint = DidYouMean(name, names);
  const std::string choices = names.empty() ? "; the files have none" : "; there is " + ListOf(names, 12);
  return absl::StrCat("no ", noun, " is named ", Quoted(name), hint.empty() ? choices : hint);
}

}  // namespace

void SetGroupField(const std::string& field, const Input& value, GroupOverrides& group) {
  if (field == "count") {
    group.count = value.Integer(0, kMaxNodes);
  } else if (field == "min") {
    group.min = value.Integer(0, kMaxNodes);
  } else if (field == "max") {
    group.max = value.Integer(0, INT32_MAX);
  } else if (field == "nodes_per_replica") {
    group.nodes_per_replica = value.Integer(1, kMaxNodes);
  } else if (field == "idle_timeout") {
    group.idle_timeout = value.Seconds();
  } else if (field == "boot_time") {
    group.boot_time = value.Seconds();
  } else if (field == "price") {
    group.price = value.Quantity();
    if (group.price < 0) value.Fail("a price cannot be negative");
  } else if (field == "instance_type") {
    group.instance_type = value.Text();
  } else if (field.starts_with("labels.")) {
    const std::string key = field.substr(field.find('.') + 1);
    if (const std::optional<std::string> fault = LabelFault(key, value.Text())) value.Fail(*fault);
    group.labels[key] = value.Text();
  } else if (field.starts_with("resources.")) {
    SetResource(field.substr(field.find('.') + 1), value, group);
  } else if (const std::string meant = FieldMeantBy(field); !meant.empty()) {
    value.Fail(absl::StrCat("unknown field ", Quoted(field), "; did you mean ", Quoted(meant),
                            "? For a custom resource of that name, write resources.", field));
  } else {
    SetResource(field, value, group);
  }
}

absl::StatusOr<Overrides> Overrides::Parse(const std::vector<std::string>& settings) {
  Overrides overrides;
  for (const absl::string_view text : settings) {
    const size_t equals = text.find('=');
    if (equals == text.npos) {
      return SourceLocation{absl::StrCat("--set ", text)}.Error(
          "write GROUP.FIELD=VALUE, such as workers.memory=64GiB");
    }
    PGSIM_RETURN_IF_ERROR(overrides.Add({std::string(absl::StripAsciiWhitespace(text.substr(0, equals))),
                                         std::string(absl::StripAsciiWhitespace(text.substr(equals + 1)))}));
  }
  return overrides;
}

absl::Status Overrides::Add(const Setting& setting) {
  SettingValue value(setting.key, setting.value);
  if (setting.key == "max_workers") {
    max_workers_ = value.input().Integer(0, INT32_MAX);
  } else if (setting.key == "autoscaling") {
    autoscaling_ = value.input().Flag();
  } else if (setting.key == "ignore") {
    ignored_.insert(setting.value);
  } else if (setting.key.ends_with(".strategy")) {
    strategies_[setting.key.substr(0, setting.key.rfind('.'))] = value.input().OneOf(StrategyNames());
  } else if (absl::StrContains(setting.key, '.')) {
    unbound_.push_back(setting);
  } else {
    value.input().Fail("write GROUP.FIELD=VALUE, such as workers.memory=64GiB" +
                       DidYouMean(setting.key, {"max_workers", "autoscaling", "ignore"}));
  }
  return value.status();
}

absl::Status Overrides::BindGroups(const std::vector<std::string>& names) {
  for (const Setting& setting : unbound_) {
    SettingValue value(setting.key, setting.value);
    std::string group;
    for (const std::string& name : names) {
      if (setting.key.starts_with(name + ".") && name.size() > group.size()) group = name;
    }
    if (group.empty()) {
      value.input().Fail(UnknownName("group of nodes", setting.key.substr(0, setting.key.rfind('.')), names));
    } else {
      SetGroupField(setting.key.substr(group.size() + 1), value.input(), groups_[group]);
    }
    PGSIM_RETURN_IF_ERROR(value.status());
  }
  unbound_.clear();
  return absl::OkStatus();
}

absl::Status Overrides::BindPlacementGroups(const std::vector<std::string>& names) {
  for (const auto& [name, strategy] : strategies_) {
    if (std::find(names.begin(), names.end(), name) != names.end()) continue;
    return SourceLocation{SetFlag(name, "strategy", strategy)}.Error(
        UnknownName("placement group", name, names));
  }
  return absl::OkStatus();
}

GroupOverrides Overrides::OfGroup(const std::string& name) const {
  const auto found = groups_.find(name);
  return found == groups_.end() ? GroupOverrides() : found->second;
}

std::optional<std::string> Overrides::StrategyOf(const std::string& placement_group) const {
  const auto found = strategies_.find(placement_group);
  return found == strategies_.end() ? std::nullopt : std::optional(found->second);
}

std::string SetFlag(const std::string& name, const std::string& field, const std::string& value) {
  const std::string setting = absl::StrCat(name, name.empty() ? "" : ".", field, "=", value);
  const bool needs_quotes = setting.find_first_of(" $(){}<>*?&|;#\"") != setting.npos;
  return needs_quotes ? absl::StrCat("--set '", setting, "'") : "--set " + setting;
}

}  // namespace pgsim::sim
