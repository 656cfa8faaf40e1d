#include "sim/output/line_plot.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

namespace pgsim::sim {
namespace {

TEST(LinePlot, ScalesPointsToAxesThatEndOnRoundNumbers) {
  // Both axes run from 0 to 100: across from pixel 72 to 652, and up from 432 to 52.
  const std::string svg = PlotSvg({.series = {{"a", {{0, 3}, {50, 50}, {100, 95}}}}});
  EXPECT_THAT(svg, testing::HasSubstr(R"(points="72,420.6 362,242 652,71")"));
  EXPECT_THAT(svg, testing::HasSubstr(">80</text>"));
}

TEST(LinePlot, WritesFractionalTicksShortly) {
  EXPECT_THAT(PlotSvg({.series = {{"a", {{0, 0}, {0.7, 0.7}}}}}), testing::HasSubstr(">0.3</text>"));
}

TEST(LinePlot, EscapesEveryName) {
  const std::string name = "<b>&\"\x01";
  const std::string svg = PlotSvg({name, name, name, {{name, {{1, 1}}}}});
  EXPECT_THAT(svg, testing::Not(testing::HasSubstr("<b>")));
  EXPECT_THAT(svg, testing::HasSubstr(">&lt;b&gt;&amp;&quot;\\x01</text>"));
}

TEST(LinePlot, DrawsNoPointsOnePointAndUndefinedPoints) {
  for (const std::vector<PlotPoint>& points :
       {std::vector<PlotPoint>{}, {{5, 5}}, {{1, std::nan("")}, {2, 2}, {HUGE_VAL, 3}}}) {
    const std::string svg = PlotSvg({.series = {{"a", points}}});
    EXPECT_THAT(svg, testing::Not(testing::ContainsRegex("nan|inf")));
    EXPECT_THAT(svg, testing::EndsWith("</svg>\n"));
  }
}

}  // namespace
}  // namespace pgsim::sim
