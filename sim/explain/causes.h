// One diagnosis for each kind of thing that can go wrong.
#pragma once

#include <optional>

#include "sim/explain/diagnosis.h"

namespace pgsim::sim {

absl::StatusOr<Diagnosis> DiagnoseGroup(const World& world, GroupId group);
Diagnosis DiagnoseWork(const World& world, WorkId work);
// The group whose own diagnosis covers this work: one that is rejected, or has yet to place its bundle.
GroupId GroupToBlame(const World& world, WorkId id);
Diagnosis DiagnoseWait(const World& world, ScriptId script);

// For what a job or parent gave up on. Unless it was stuck fast at that moment, the end itself is the cause.
bool IsStuckFast(const World& world, const Party& party);
Diagnosis DiagnoseEarlyEnd(const World& world, const Party& party);
std::string HowItWasGivenUp(const World& world, const Party& party);

// Empty where the assertion is not about places, or fails only because something has none.
std::optional<Diagnosis> DiagnoseAssertion(const BrokenAssertion& broken);
// For two things that hold one device although no node gave it to both; otherwise empty.
std::optional<Diagnosis> DiagnoseSharing(const BrokenAssertion& broken);
// Why a process sees the devices that it does.
std::string WhyItSees(const World& world, const Subject& subject);

// Where the autoscaler has a part in it, says so, and changes the code.
void ConsiderAutoscaler(const World& world, Diagnosis& diagnosis);
// For what waited for new nodes, and got them.
std::vector<Diagnosis> DiagnoseScaleUps(const World& world);

}  // namespace pgsim::sim
