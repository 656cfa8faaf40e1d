// Short ways from scenario text to results. They throw on bad input, which fails the test with the message.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"
#include "sim/base/value.h"
#include "sim/check/judge/run.h"
#include "sim/check/search/check.h"

namespace pgsim::sim {

// A verdict under test must not depend on the machine's speed, which sanitizers cut many times.
inline constexpr double kAmpleSeconds = 300;

template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(MessageOf(result.status()));
  return *std::move(result);
}

std::string ProjectPath(const std::string& relative);
Value LoadJson(const std::string& relative);

std::shared_ptr<const Program> CompileText(const std::string& text, const Bugs& bugs = {});
std::vector<std::shared_ptr<const Program>> CompileFile(const std::string& relative, const Bugs& bugs = {});

RunResult RunWithSeed(const Program& program, uint64_t seed = 1);
std::string VerdictOf(const Program& program);

// Through the public API, with both text and JSON, for a file named t.json that holds one scenario.
Result Ask(Question question, const std::string& text, Options options = {});
Value JsonOf(const Result& result);
std::string ToJson(const Value& value);
// The value at a path such as "work.0.node".
const Value& At(const Value& value, const std::string& path);

}  // namespace pgsim::sim
