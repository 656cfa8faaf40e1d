#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace pgsim::sim {

struct ScenarioSize {
  int nodes = 3;
  int steps = 5;
  int expectations = 4;
  bool has_devices = false;  // Lists, a host with jobs, and loops, in place of some other steps.
};

// Turns bytes into a valid scenario with every kind of step. Fewer or smaller bytes give a simpler one, which
// lets RapidCheck shrink a failure.
std::string RandomScenario(const std::vector<uint8_t>& bytes, const ScenarioSize& size);

// The number in an environment variable.
int SettingOr(const char* variable, int fallback);

// Runs `property` on seeded random scenarios. It returns what is wrong, or nothing. PGSIM_PROPERTY_SEED and
// PGSIM_PROPERTY_FACTOR give other and more cases.
void ForRandomScenarios(int cases, const ScenarioSize& size,
                        const std::function<std::string(const std::string&)>& property);

}  // namespace pgsim::sim
