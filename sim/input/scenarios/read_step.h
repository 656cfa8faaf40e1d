// The parts of a scenario file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/input/scenarios/ops.h"
#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {

Step ReadStep(const Input& input, const ReadOptions& options);
std::vector<Step> ReadSteps(const Input& input, const ReadOptions& options);

NodeSpec ReadNode(const Fields& fields, const ReadOptions& options);
// An entry of `nodes`, which may also have limits.
NodeSpec ReadNodeGroup(const Fields& fields, const ReadOptions& options);
// A machine has at least the memory that bundles are known to hold on it, whatever the safe estimate.
void RaiseMemoryToPlacedBundles(Scenario& scenario);

void ReadNodeDevices(const Fields& fields, const Release& release, NodeSpec& node);
// Those that decide which devices a process sees. One without a value is unset.
std::map<std::string, std::optional<std::string>> ReadVariables(const Fields& known);

std::vector<HostSpec> ReadHosts(const Input& input, const FieldTable& table);
// Gives a node on a host, if it has neither a total nor a list, all the host's GPUs.
void DetectHostGpus(Scenario& scenario);

StepBody ReadGroup(const Fields& fields, const ReadOptions& options);
StepBody ReadKill(const Fields& fields, const ReadOptions& options);
StepBody ReadAddNode(const Fields& fields, const ReadOptions& options);
StepBody ReadDrain(const Fields& fields, const ReadOptions& options);
StepBody ReadHostJob(const Fields& fields, const ReadOptions& options);
StepBody ReadWait(const Fields& fields, const ReadOptions& options);
StepBody ReadConcurrent(const Fields& fields, const ReadOptions& options);
StepBody ReadAdvance(const Fields& fields, const ReadOptions& options);
StepBody ReadExpect(const Fields& fields, const ReadOptions& options);
StepBody ReadWork(WorkKind kind, const Fields& fields, const ReadOptions& options);
StepBody ReadFramework(const Framework& framework, const Fields& fields, const ReadOptions& options);

std::string ReadDescription(const Fields& fields);
Ref ReadRef(const Input& input);
std::vector<Ref> ReadRefs(const Input& input);
std::vector<std::optional<Ref>> ReadOptionalRefs(const Input& input);

}  // namespace pgsim::sim
