// The answers of `fit` and `size`.
#pragma once

#include <string>

#include "sim/output/layout.h"
#include "sim/sizing/fit_scenario.h"
#include "sim/sizing/size.h"

namespace pgsim::sim {

// `fits`, `does not fit` or `unknown`.
const char* FitVerdict(const ScenarioFit& fit);
std::string FitText(const World& world, const ScenarioFit& fit, const Style& style);
std::string FitJson(const World& world, const ScenarioFit& fit);

// `found`, `none` or `unknown`.
const char* SizeVerdict(const SizeResult& size);
std::string SizeText(const Scenario& scenario, const SizeResult& size, const Style& style);
std::string SizeJson(const Scenario& scenario, const SizeResult& size);

}  // namespace pgsim::sim
