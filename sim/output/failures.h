// Why a run failed.
#pragma once

#include <string>
#include <vector>

#include "sim/check/judge/run.h"
#include "sim/output/json_writer.h"

namespace pgsim::sim {

struct Failure {
  enum class Kind : uint8_t { kExpectation, kEndState };

  Kind kind = Kind::kExpectation;
  const SourceLocation* location = nullptr;
  std::string expected;
  std::string happened;
  const BrokenAssertion* broken = nullptr;  // Null unless an expectation was reached.
};

std::vector<Failure> FailuresOf(const RunResult& run);

// `does-not-start`: stable, for programs.
const char* NameOf(Failing kind);
// `does not start`: for people.
std::string Describe(Failing kind);

void WriteFailures(const std::vector<Failure>& failures, JsonWriter& json);

}  // namespace pgsim::sim
