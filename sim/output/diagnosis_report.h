#pragma once

#include <string>
#include <vector>

#include "sim/explain/diagnosis.h"
#include "sim/output/failures.h"
#include "sim/output/json_writer.h"
#include "sim/output/layout.h"

namespace pgsim::sim {

// With the headline, the first cause and its fixes take no more lines than this, unless the style is full.
inline constexpr size_t kLinesOfAnswer = 15;

// What is stuck or broken, why, and what fixes it. `lines_above` counts those that the report has already.
std::string DiagnosisText(const Explanation& explanation, const std::vector<Failure>& failures,
                          const Style& style, size_t lines_above = 1);
std::string WarningText(const Explanation& explanation, const Style& style);

// The field `problems`: what the text says, for the page to lay out.
void WriteProblems(const Explanation& explanation, const std::vector<Failure>& failures, JsonWriter& json);
// The fields `diagnoses` and `warnings`.
void WriteExplanation(const World& world, const Explanation& explanation, JsonWriter& json);

}  // namespace pgsim::sim
