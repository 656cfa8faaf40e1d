#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/check/search/check.h"
#include "sim/output/run_report.h"

namespace pgsim::sim {

struct CheckReport {
  const Program* program = nullptr;
  CheckResult result;
  std::optional<RunReport> passing;
  std::optional<RunReport> failing;
  std::vector<RunReport> outcomes;
  // For `sometimes`: the choices without which the failing run could pass. Unset if they were not found.
  std::optional<std::vector<std::string>> needed_choices;
  bool needs_each_choice = true;

  // The run whose diagnoses and warnings are shown; null if no run passed or failed.
  const RunReport* explained() const { return failing ? &*failing : passing ? &*passing : nullptr; }
};

// The first line of the text, which needs only the result.
std::string CheckHeadline(const CheckReport& report, const Style& style);
std::string CheckText(const CheckReport& report, const Style& style);
std::string CheckJson(const CheckReport& report);
// The fields of that JSON that are about no single run.
void WriteCheckFields(const CheckReport& report, JsonWriter& json);

// Those that the text shows unless it is full.
std::vector<std::string> KeyAssumptionsOf(const CheckReport& report);
// A brief report leaves these out, for its caller to print once.
std::string AssumptionText(const std::vector<std::string>& assumptions, const Style& style);

}  // namespace pgsim::sim
