// Every op and field of the scenario format. The reader, the JSON Schema and the reference tables follow
// this.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/base/fields.h"
#include "sim/input/scenarios/read_scenario.h"

namespace pgsim::sim {

using StepBody = decltype(Step::action);

struct OpRow {
  std::string name;
  std::string meaning;
  FieldTable fields;
  std::function<StepBody(const Fields&, const ReadOptions&)> read;
  std::vector<std::string> unmodelled = {};  // Options that Ray or the framework has.
};

struct AssertionRow {
  AssertionKind kind;
  Field field;
};

const FieldTable& ScenarioFields();
const std::vector<OpRow>& Ops();
const std::vector<AssertionRow>& AssertionRows();

}  // namespace pgsim::sim
