// The parts of a scenario file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/fields.h"
#include "sim/input/scenarios/read_scenario.h"

namespace pgsim::sim {

Step ReadStep(const Input& input, const ReadOptions& options);
std::vector<Step> ReadSteps(const Input& input, const ReadOptions& options);

std::vector<std::string> NodeFields();
NodeSpec ReadNode(const Fields& fields, const InstanceTypes& instance_types);
// An entry of `nodes`, which may also have limits.
NodeSpec ReadNodeGroup(const Input& input, const InstanceTypes& instance_types);
// A machine has at least the memory that bundles are known to hold on it, whatever the safe estimate.
void RaiseMemoryToPlacedBundles(Scenario& scenario);

void ReadNodeDevices(const Fields& fields, NodeSpec& node);
// Those that decide which devices a process sees. One without a value is unset.
std::map<std::string, std::optional<std::string>> ReadVariables(const Input& input);

std::vector<HostSpec> ReadHosts(const Input& input);
// Gives a node on a host, if it has neither a total nor a list, all the host's GPUs.
void DetectHostGpus(Scenario& scenario);
std::vector<std::string> HostJobFields();
StartHostJobStep ReadHostJob(const Fields& fields);

std::vector<std::string> WorkFields(WorkKind kind);
WorkStep ReadWork(WorkKind kind, const Fields& fields, const ReadOptions& options);

std::vector<std::string> ExpectFields();
ExpectStep ReadExpect(const Fields& fields);

std::string ReadDescription(const Fields& fields);
Ref ReadRef(const Input& input);
std::vector<Ref> ReadRefs(const Input& input);
std::vector<std::optional<Ref>> ReadOptionalRefs(const Input& input);

}  // namespace pgsim::sim
