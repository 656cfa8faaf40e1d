// One diagnosis for each kind of thing that can go wrong.
#pragma once

#include <optional>

#include "sim/diagnosis/diagnosis.h"

namespace pgsim::sim {

absl::StatusOr<Diagnosis> DiagnoseGroup(const World& world, GroupId group);
Diagnosis DiagnoseWork(const World& world, WorkId work);
Diagnosis DiagnoseWait(const World& world, ScriptId script);
// Empty where the claim is not about places, or fails only because something has none.
std::optional<Diagnosis> DiagnoseClaim(const World& world, const BrokenClaim& broken);

}  // namespace pgsim::sim
