#include "sim/input/clusters/ray_environment.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/input/clusters/shell.h"
#include "sim/input/documents/json.h"
#include "sim/scenario/open_names.h"

namespace pgsim::sim {
namespace {

constexpr const char* kVisibleGpusVariable = "CUDA_VISIBLE_DEVICES";

// Ray takes each from `--system-config`, and from a variable of the same name after `RAY_`.
constexpr const char* kSchedulerSettings[] = {
    "scheduler_spread_threshold", "scheduler_top_k_fraction",           "scheduler_top_k_absolute",
    "scheduler_avoid_gpu_nodes",  "predefined_unit_instance_resources", "custom_unit_instance_resources"};

constexpr std::pair<const char*, const char*> kLabelVariables[] = {
    {"RAY_NODE_MARKET_TYPE", "ray.io/market-type"},
    {"RAY_NODE_REGION", "ray.io/availability-region"},
    {"RAY_NODE_ZONE", "ray.io/availability-zone"}};

// The entries of a variable that holds a JSON map; none if it is absent, or refused.
Value JsonMapIn(const StartVariables& variables, const std::string& name, Import& import) {
  const auto found = variables.find(name);
  if (found == variables.end() || found->second.value == "") return {};
  absl::StatusOr<Value> json = ParseJson("", found->second.value.value_or(""));
  if (json.ok() && json->kind == Value::Kind::kMap) return *std::move(json);
  import.Refuse(
      found->second.location, name,
      name + (found->second.value ? " is not a JSON map, so Ray does not start"
                                  : " changes what the node has, and only the node knows its value"));
  return {};
}

void ApplyVisibleGpus(const StartVariable& list, GroupBuilder& builder) {
  NodeGroup& group = builder.group();
  if (!list.value) return;
  group.environment[kVisibleGpusVariable] = *list.value;
  const int visible = VisibleGpusOf(group).value_or(0);
  const double passed = QuantityIn(group.resources, "GPU");
  if (passed <= visible || builder.overrides().resources.contains("GPU")) return;
  group.environment.clear();
  builder.import().Refuse(list.location, kVisibleGpusVariable,
                          absl::StrCat("Ray does not start ", Quoted(group.name), ": its GPU total is ",
                                       Decimal(passed), ", but ", kVisibleGpusVariable, " lists ", visible));
}

}  // namespace

std::optional<std::string> IfLiteral(const std::string& text) {
  return VariableIn(text).empty() && !absl::StrContains(text, '`') ? std::optional(text) : std::nullopt;
}

void AddContainerVariables(const MaybeInput& env, StartVariables& variables) {
  if (!env || !env->is_list()) return;
  for (const Input& entry : env->Items()) {
    const Value* name = entry.value().Find("name");
    const MaybeInput value = entry.Find("value");
    if (name == nullptr) continue;
    variables[name->text] = {
        entry.Find("valueFrom") ? std::nullopt : IfLiteral(value ? value->value().text : ""),
        entry.location()};
  }
}

void AddScriptVariables(const std::string& script, const SourceLocation& location,
                        StartVariables& variables) {
  for (const ShellCommand& command : ShellCommands(script)) {
    for (const std::string& word : command) {
      // Docker's `--env=NAME=VALUE` is an assignment too.
      const size_t start = word.starts_with("--env=") ? word.find('=') + 1 : 0;
      const size_t equals = word.find('=', start);
      if (equals != word.npos)
        variables[word.substr(start, equals - start)] = {IfLiteral(word.substr(equals + 1)), location};
    }
  }
}

void ApplyOverrideVariables(const StartVariables& variables, GroupBuilder& builder) {
  const std::string of_resources = "RAY_OVERRIDE_RESOURCES";
  const Value resources = JsonMapIn(variables, of_resources, builder.import());
  for (size_t entry = 0; entry < resources.keys.size(); ++entry) {
    const std::string& name = resources.keys[entry].text;
    const double amount = resources.items[entry].number;
    if (resources.items[entry].kind != Value::Kind::kNumber || name.empty() || amount < 0 ||
        amount > kMaxQuantity || amount != std::floor(amount)) {
      builder.import().Refuse(variables.at(of_resources).location, of_resources,
                              "Ray needs a whole number for " + Quoted(name) + " in " + of_resources);
    } else if (!builder.overrides().resources.contains(name)) {
      builder.group().resources[name] = amount;
    }
  }
  const std::string of_labels = "RAY_OVERRIDE_LABELS";
  const Value labels = JsonMapIn(variables, of_labels, builder.import());
  for (size_t entry = 0; entry < labels.keys.size(); ++entry) {
    const std::string& key = labels.keys[entry].text;
    if (!builder.overrides().labels.contains(key)) builder.group().labels.erase(key);
    builder.OfferLabel(key, labels.items[entry].text, variables.at(of_labels).location);
  }
}

void ApplyVariables(const StartVariables& variables, GroupBuilder& builder) {
  RefuseSchedulerVariables(variables, builder.import());
  if (const auto list = variables.find(kVisibleGpusVariable); list != variables.end())
    ApplyVisibleGpus(list->second, builder);
  if (!UsesTrainV2(variables, builder.import()).value_or(true))
    builder.group().environment[kTrainV2Variable] = "0";
  for (const char* name : kServeSchedulingVariables) {
    const auto found = variables.find(name);
    if (found != variables.end() && (!found->second.value || IsSwitchedOn(found->second)))
      builder.group().environment[name] = "1";
  }
  for (const auto& [name, label] : kLabelVariables) {
    const auto found = variables.find(name);
    if (found == variables.end() || found->second.value == "" || builder.group().labels.contains(label))
      continue;
    if (const std::optional<std::string>& value = found->second.value) {
      builder.OfferLabel(label, *value, found->second.location);
    } else {
      builder.LeaveOpen(absl::StrCat(kOpenLabelPrefix, label));
    }
  }
}

void RefuseSchedulerVariables(const StartVariables& variables, Import& import) {
  std::vector<std::string> names = {"AUTOSCALER_CONSERVE_GPU_NODES"};
  for (const char* setting : kSchedulerSettings) names.push_back(absl::StrCat("RAY_", setting));
  for (const std::string& name : names) {
    if (const auto found = variables.find(name); found != variables.end())
      import.Refuse(found->second.location, name,
                    name + " changes how Ray chooses nodes, which is not modelled");
  }
}

void RefuseSystemConfig(const std::string& json, const SourceLocation& location, Import& import) {
  for (const std::string setting : kSchedulerSettings) {
    if (absl::StrContains(json, setting))
      import.Refuse(location, setting, setting + " changes how Ray chooses nodes, which is not modelled");
  }
}

void RefuseAutoscalerV1(const SourceLocation& location, const std::string& field, Import& import) {
  const std::vector<NodeGroup>& groups = import.cluster.groups;
  const bool can_change =
      std::ranges::any_of(groups, [](const NodeGroup& group) { return group.min_count < group.max_count; });
  if (!can_change || !import.overrides.autoscaling().value_or(import.cluster.autoscaling)) return;
  import.Refuse(location, field,
                field +
                    " selects autoscaler v1, which ignores labels and chooses nodes by other rules; only v2 "
                    "is modelled");
}

bool IsSwitchedOn(const StartVariable& variable) {
  const std::string value = absl::AsciiStrToLower(variable.value.value_or(""));
  return value == "1" || value == "true";
}

std::optional<bool> UsesTrainV2(const StartVariables& variables, Import& import) {
  const auto found = variables.find(kTrainV2Variable);
  if (found == variables.end()) return std::nullopt;
  if (found->second.value) return IsSwitchedOn(found->second);
  import.Refuse(
      found->second.location, kTrainV2Variable,
      absl::StrCat(kTrainV2Variable, " chooses the version of Train, and only the node knows its value"));
  return std::nullopt;
}

void SettleTrainVersion(Import& import) {
  std::set<bool> choices;
  for (NodeGroup& group : import.cluster.groups) {
    if (import.job_uses_train_v2) group.environment.erase(kTrainV2Variable);
    choices.insert(group.environment.contains(kTrainV2Variable));
  }
  if (!import.job_uses_train_v2.value_or(true) && !import.cluster.groups.empty())
    import.cluster.groups.front().environment[kTrainV2Variable] = "0";
  if (import.cluster.entrypoint && choices.size() > 1) {
    import.Refuse(import.cluster.entrypoint->location, kTrainV2Variable,
                  absl::StrCat("the driver may run in any group, and they differ in ", kTrainV2Variable));
  }
}

std::optional<int> VisibleGpusOf(const NodeGroup& group) {
  const auto found = group.environment.find(kVisibleGpusVariable);
  if (found == group.environment.end()) return std::nullopt;
  const std::string& list = found->second;
  return list.empty() || list == "NoDevFiles" ? 0 : static_cast<int>(std::ranges::count(list, ',')) + 1;
}

}  // namespace pgsim::sim
