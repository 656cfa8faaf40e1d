#pragma once

#include <string>

#include "sim/explain/diagnosis.h"
#include "sim/output/json_writer.h"
#include "sim/output/layout.h"

namespace pgsim::sim {

std::string DiagnosisText(const Explanation& explanation, const Style& style);
std::string WarningText(const Explanation& explanation, const Style& style);

// The fields `diagnoses` and `warnings`.
void WriteExplanation(const World& world, const Explanation& explanation, JsonWriter& json);

}  // namespace pgsim::sim
