// Short ways to a comparison through the public API.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "pgsim/compare.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {

inline constexpr const char* kTwoSmallNodes = "cpu_milli,memory_mib,gpu\n8000,0,2\n8000,0,2\n";
inline constexpr const char* kGangHeader =
    "name,creation_time,duration,bundles,strategy,cpu_milli,memory_mib,num_gpu,gpu_milli\n";

// Ray puts a and b on different nodes, so c waits for a, and d for c. Any packing policy starts all at once.
inline constexpr const char* kFourGangs =
    "a,0,100,1,PACK,1000,0,1,1000\n"
    "b,10,100,1,PACK,1000,0,1,1000\n"
    "c,20,50,2,STRICT_PACK,1000,0,1,1000\n"
    "d,120,10,3,PACK,1000,0,1,1000\n";

inline CompareOptions Replaying(const std::string& table, const std::string& nodes = kTwoSmallNodes) {
  return {
      .policies = {"best-fit"}, .seeds = 2, .tasks = Source{"t.csv", table}, .nodes = Source{"n.csv", nodes}};
}

inline CompareResult CompareGangs(const std::string& rows) {
  return Compare({}, {}, Replaying(kGangHeader + rows));
}

inline CompareResult CompareScenario(const std::string& text, int seeds = 2) {
  return Compare({{"t.json", text}}, {}, {.policies = {"best-fit"}, .seeds = seeds});
}

inline Value JsonOfComparison(const CompareResult& comparison) {
  if (!comparison.errors.empty()) throw std::runtime_error(comparison.errors.front());
  return JsonOf({.status = comparison.status, .json = comparison.json});
}

// The means of Ray's runs, or of another policy's, as JSON writes them.
inline std::string FiguresIn(const CompareResult& comparison, const std::vector<std::string>& names,
                             const std::string& policy = "0") {
  const Value json = JsonOfComparison(comparison);
  const std::string prefix = "policies." + policy + ".";
  std::string figures;
  for (const std::string& name : names)
    figures.append(figures.empty() ? "" : " ").append(ToJson(At(json, prefix + name)));
  return figures;
}

}  // namespace pgsim::sim
