// The environment variables that change what a Ray node has, or how Ray schedules.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "sim/input/clusters/group_builder.h"

namespace pgsim::sim {

struct StartVariable {
  std::optional<std::string> value;  // Unset if only the running node knows it.
  SourceLocation location;
};

using StartVariables = std::map<std::string, StartVariable>;

// Unset if a shell or a template has yet to expand it.
std::optional<std::string> IfLiteral(const std::string& text);

// Adds a container's `env`.
void AddContainerVariables(const MaybeInput& env, StartVariables& variables);
// Adds what a shell script, found at `place`, assigns.
void AddScriptVariables(const std::string& script, const SourceLocation& location, StartVariables& variables);

// RAY_OVERRIDE_RESOURCES and RAY_OVERRIDE_LABELS, which come before the flags of `ray start`.
void ApplyOverrideVariables(const StartVariables& variables, GroupBuilder& builder);
// The rest. Call it once all that is passed to Ray has been offered, and before what Ray detects.
void ApplyVariables(const StartVariables& variables, GroupBuilder& builder);

// These refuse what makes the scheduler or the autoscaler other than the one that pgsim models.
void RefuseSchedulerVariables(const StartVariables& variables, Import& import);
void RefuseSystemConfig(const std::string& json, const SourceLocation& location, Import& import);
void RefuseAutoscalerV1(const SourceLocation& location, const std::string& field, Import& import);

inline constexpr const char* kAutoscalerV2Variable = "RAY_enable_autoscaler_v2";
inline constexpr std::array kServeSchedulingVariables = {"RAY_SERVE_USE_PACK_SCHEDULING_STRATEGY",
                                                         "RAY_SERVE_USE_COMPACT_SCHEDULING_STRATEGY"};
bool IsSwitchedOn(const StartVariable& variable);

// Whether the variables switch Train v2 on or off, if they do either.
std::optional<bool> UsesTrainV2(const StartVariables& variables, Import& import);
// Leaves on the head what holds for the driver. Call it once the groups and the jobs have been read.
void SettleTrainVersion(Import& import);

// How many GPUs its CUDA_VISIBLE_DEVICES lists, if it has that.
std::optional<int> VisibleGpusOf(const NodeGroup& group);

}  // namespace pgsim::sim
