// The parts of a scenario file.
#pragma once

#include <string>
#include <vector>

#include "sim/document/input.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

std::vector<Step> ReadSteps(const Input& input, const Bugs& bugs);

std::vector<std::string> NodeFields();
NodeSpec ReadNode(const Fields& fields);

std::vector<std::string> WorkFields(WorkKind kind);
WorkStep ReadWork(WorkKind kind, const Fields& fields, const Bugs& bugs);

std::vector<std::string> ExpectFields();
ExpectStep ReadExpect(const Fields& fields);

std::string ReadDescription(const Fields& fields);
Ref ReadRef(const Input& input);
std::vector<Ref> ReadRefs(const Input& input);

}  // namespace pgsim::sim
