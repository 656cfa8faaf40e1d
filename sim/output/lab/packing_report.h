// Rows as text, CSV and JSON. Headings come with the grid's first row and widths follow from the whole grid,
// so the outputs of its shards concatenate.
#pragma once

#include <string>
#include <vector>

#include "sim/lab/packing/grid.h"

namespace pgsim::sim {

std::string PackingText(const PackingGrid& grid, const PackingRow& row);
std::string PackingCsv(const PackingRow& row);
std::string PackingJson(const PackingRow& row);

struct NamedCurve {
  std::string name;
  std::vector<double> allocation;  // For each whole percent of load.
};

// An SVG file. It starts some way before the last curve leaves the diagonal, so that the ends stand apart.
std::string PackingPlot(const std::string& title, const std::vector<NamedCurve>& curves);

}  // namespace pgsim::sim
