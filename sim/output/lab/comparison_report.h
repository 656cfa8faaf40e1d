#pragma once

#include <string>
#include <vector>

#include "sim/lab/compare/comparison.h"
#include "sim/output/layout.h"

namespace pgsim::sim {

// The first policy of a comparison is taken to be Ray's. With `style.brief`, one that shows nothing takes a
// line.
std::string ComparisonText(const PolicyComparison& comparison, const Style& style);

std::string ComparisonJson(const PolicyComparison& comparison);
// Headings, and a row for each policy of each comparison.
std::string ComparisonCsv(const std::vector<PolicyComparison>& comparisons);
std::string ComparisonSvg(const PolicyComparison& comparison);

// These keep CPU, memory, GPUs and the nodes' GPU model, which is all that a generated trace depends on.
std::string TraceAsCsv(const Trace& trace);
std::string NodesAsCsv(const std::vector<NodeSpec>& nodes);

}  // namespace pgsim::sim
