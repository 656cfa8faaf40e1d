// What the web page knows of one scenario, as JSON. Only the page's own scripts read it.
#pragma once

#include <string>

#include "sim/output/check_report.h"
#include "sim/output/run_report.h"

namespace pgsim::sim {

std::string PageData(const RunReport& report);
std::string PageData(const CheckReport& report);

}  // namespace pgsim::sim
