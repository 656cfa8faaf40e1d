// Failures that only happen because one call passes another.
#pragma once

#include <string>
#include <vector>

#include "sim/explain/edits.h"

namespace pgsim::sim {

// What follows the name of the later thing: "takes effect before a, which was asked for first".
std::string DescribeOvertaking(const World& world, const Notice& notice);

// The run's overtakings, one for each pair of steps, with those that concern the diagnosis first. Empty
// unless the scenario always passes when its drivers pause.
absl::StatusOr<std::vector<Notice>> OvertakingsToBlame(const World& world, const Diagnosis& diagnosis,
                                                       const Deadline& deadline);

// Waits and pauses that keep the calls in order.
void AddOrderEdits(const World& world, const std::vector<Notice>& overtakings, std::vector<Edit>& edits);

// Keeps what the diagnosis said as the consequence.
void BlameOvertaking(const World& world, Diagnosis& diagnosis);

}  // namespace pgsim::sim
