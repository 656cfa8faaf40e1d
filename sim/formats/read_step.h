// The parts of a scenario file.
#pragma once

#include <string>
#include <vector>

#include "sim/document/input.h"
#include "sim/formats/read_scenario.h"

namespace pgsim::sim {

Step ReadStep(const Input& input, const ReadOptions& options);
std::vector<Step> ReadSteps(const Input& input, const ReadOptions& options);

std::vector<std::string> NodeFields();
NodeSpec ReadNode(const Fields& fields, const InstanceTypes& instance_types);
// An entry of `nodes`, which may also have limits.
NodeSpec ReadNodeGroup(const Input& input, const InstanceTypes& instance_types);

std::vector<std::string> WorkFields(WorkKind kind);
WorkStep ReadWork(WorkKind kind, const Fields& fields, const ReadOptions& options);

std::vector<std::string> ExpectFields();
ExpectStep ReadExpect(const Fields& fields);

std::string ReadDescription(const Fields& fields);
Ref ReadRef(const Input& input);
std::vector<Ref> ReadRefs(const Input& input);
std::vector<std::optional<Ref>> ReadOptionalRefs(const Input& input);

}  // namespace pgsim::sim
