// What the page shows of one scenario, as JSON.
#pragma once

#include <string>

#include "sim/output/check_report.h"
#include "sim/output/run_report.h"

namespace pgsim::sim {

// A scenario that came from no file, as one that the page's reader can save.
struct SavedScenario {
  std::string file;  // Empty if it needs no saving.
  std::string text;  // Empty if it cannot be saved.
  std::string replay_prefix;
};

std::string PageData(const RunReport& report, const SavedScenario& saved);
std::string PageData(const CheckReport& report, const SavedScenario& saved);

}  // namespace pgsim::sim
