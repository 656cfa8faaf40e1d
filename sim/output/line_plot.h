// A line chart as one SVG file that needs no script, style sheet or font from outside.
#pragma once

#include <string>
#include <vector>

namespace pgsim::sim {

struct PlotPoint {
  double x = 0;
  double y = 0;
};

struct PlotSeries {
  std::string name;
  std::vector<PlotPoint> points;  // Joined in this order. Those that are not finite are left out.
  bool is_guide = false;          // A thin grey line to measure the others by, such as an upper bound.
};

struct LinePlot {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<PlotSeries> series;
};

// Each axis spans the points, out to round numbers. Series differ in both colour and dashes.
std::string PlotSvg(const LinePlot& plot);

}  // namespace pgsim::sim
