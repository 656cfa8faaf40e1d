#include "sim/output/line_plot.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>

#include "absl/strings/str_cat.h"
#include "sim/base/characters.h"
#include "sim/base/words.h"
#include "sim/output/xml_text.h"

namespace pgsim::sim {
namespace {

// In pixels.
constexpr double kPlotLeft = 72;
constexpr double kPlotRight = 652;
constexpr double kPlotTop = 52;
constexpr double kPlotBottom = 432;
constexpr double kPlotHeight = 492;
constexpr double kLegendLeft = kPlotRight + 20;
constexpr double kLegendSample = 36;
constexpr double kLegendRow = 22;
constexpr double kLetterWidth = 8;  // Generous, since the viewer chooses the font.

constexpr size_t kMostTitleBytes = 76;
constexpr size_t kMostLegendBytes = 32;
constexpr size_t kMostMarkedPoints = 24;

// From Okabe and Ito's palette for colour-blind readers, with a darker colour in place of its yellow.
constexpr const char* kSeriesColours[] = {"#000000", "#0072b2", "#d55e00", "#009e73",
                                          "#cc79a7", "#e69f00", "#56b4e9", "#7b3294"};
constexpr const char* kSeriesDashes[] = {"none", "9 3", "3 3", "12 3 3 3", "6 5"};

std::string Pixels(double value) { return Decimal(std::round(value * 10) / 10); }

// Ticks at multiples of 1, 2 or 5 times a power of ten, and the pixels between which they lie.
class PlotAxis {
 public:
  PlotAxis(double low, double high, double from, double to) : from_(from), to_(to) {
    if (low > high) low = high = 0;
    if (high - low <= 1e-9 * std::max(1.0, std::abs(high))) high = low + std::max(1.0, std::abs(low) / 10);
    const double least_step = (high - low) / 8;
    exponent_ = static_cast<int>(std::floor(std::log10(least_step)));
    for (const int digit : {1, 2, 5, 10}) {
      digit_ = digit;
      if (Value(1) >= least_step) break;
    }
    first_ = std::floor(low / Value(1) + 1e-9);
    steps_ = static_cast<int>(std::ceil(high / Value(1) - 1e-9) - first_);
  }

  int steps() const { return steps_; }
  double Tick(int index) const { return Value(first_ + index); }
  double Position(double value) const {
    return from_ + (to_ - from_) * (value - Tick(0)) / (Tick(steps_) - Tick(0));
  }

 private:
  // Dividing gives 0.3 where multiplying by 0.1 would not.
  double Value(double multiple) const {
    const double power = std::pow(10.0, std::abs(exponent_));
    return exponent_ < 0 ? multiple * digit_ / power : multiple * digit_ * power;
  }

  double from_;
  double to_;
  int exponent_ = 0;
  int digit_ = 1;
  double first_ = 0;
  int steps_ = 1;
};

bool IsDrawable(const PlotPoint& point) { return std::isfinite(point.x) && std::isfinite(point.y); }

PlotAxis AxisOf(const LinePlot& plot, double PlotPoint::* coordinate, double from, double to) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const PlotSeries& series : plot.series) {
    for (const PlotPoint& point : series.points) {
      if (!IsDrawable(point)) continue;
      low = std::min(low, point.*coordinate);
      high = std::max(high, point.*coordinate);
    }
  }
  return {low, high, from, to};
}

std::string SvgLine(double x1, double y1, double x2, double y2, const std::string& stroke) {
  return absl::StrCat("<line x1=\"", Pixels(x1), "\" y1=\"", Pixels(y1), "\" x2=\"", Pixels(x2), "\" y2=\"",
                      Pixels(y2), "\" ", stroke, "/>\n");
}

std::string SvgText(double x, double y, const std::string& text, const std::string& attributes) {
  return absl::StrCat("<text x=\"", Pixels(x), "\" y=\"", Pixels(y), "\" ", attributes, ">", XmlEscaped(text),
                      "</text>\n");
}

std::string SvgAxes(const LinePlot& plot, const PlotAxis& x, const PlotAxis& y) {
  const auto stroke = [](int tick) { return tick == 0 ? R"(stroke="#555")" : R"(stroke="#e4e4e4")"; };
  const std::string centred = R"(text-anchor="middle")";
  std::string svg;
  for (int tick = x.steps(); tick >= 0; --tick) {
    const double at = x.Position(x.Tick(tick));
    absl::StrAppend(&svg, SvgLine(at, kPlotTop, at, kPlotBottom, stroke(tick)),
                    SvgText(at, kPlotBottom + 20, Decimal(x.Tick(tick)), centred));
  }
  for (int tick = y.steps(); tick >= 0; --tick) {
    const double at = y.Position(y.Tick(tick));
    absl::StrAppend(&svg, SvgLine(kPlotLeft, at, kPlotRight, at, stroke(tick)),
                    SvgText(kPlotLeft - 8, at + 4, Decimal(y.Tick(tick)), R"(text-anchor="end")"));
  }
  return absl::StrCat(
      svg, SvgText((kPlotLeft + kPlotRight) / 2, kPlotBottom + 44, plot.x_label, centred),
      SvgText(-(kPlotTop + kPlotBottom) / 2, 22, plot.y_label, centred + " transform=\"rotate(-90)\""));
}

std::string SvgSeries(const PlotSeries& series, const PlotAxis& x, const PlotAxis& y,
                      const std::string& colour, const std::string& stroke) {
  const bool is_marked = !series.is_guide && series.points.size() <= kMostMarkedPoints;
  std::string points;
  std::string marks;
  for (const PlotPoint& point : series.points) {
    if (!IsDrawable(point)) continue;
    const std::string across = Pixels(x.Position(point.x));
    const std::string down = Pixels(y.Position(point.y));
    absl::StrAppend(&points, points.empty() ? "" : " ", across, ",", down);
    if (is_marked)
      absl::StrAppend(&marks, "<circle cx=\"", across, "\" cy=\"", down, R"(" r="2.5" fill=")", colour,
                      "\"/>\n");
  }
  return absl::StrCat("<g><title>", XmlEscaped(series.name), "</title>\n<polyline points=\"", points,
                      R"(" fill="none" stroke-linejoin="round" )", stroke, "/>\n", marks, "</g>\n");
}

}  // namespace

std::string PlotSvg(const LinePlot& plot) {
  const PlotAxis x = AxisOf(plot, &PlotPoint::x, kPlotLeft, kPlotRight);
  const PlotAxis y = AxisOf(plot, &PlotPoint::y, kPlotBottom, kPlotTop);
  std::string body = SvgAxes(plot, x, y);
  size_t coloured = 0;
  double row = kPlotTop + 8;
  double legend_width = 0;
  for (const PlotSeries& series : plot.series) {
    const std::string colour =
        series.is_guide ? "#999" : kSeriesColours[coloured % std::size(kSeriesColours)];
    const std::string stroke = absl::StrCat(
        "stroke=\"", colour, "\" stroke-width=\"", series.is_guide ? 1 : 2, "\" stroke-dasharray=\"",
        series.is_guide ? "none" : kSeriesDashes[coloured++ % std::size(kSeriesDashes)], "\"");
    const std::string name = Shortened(ValidUtf8(series.name), kMostLegendBytes);
    absl::StrAppend(&body, SvgSeries(series, x, y, colour, stroke),
                    SvgLine(kLegendLeft, row, kLegendLeft + kLegendSample, row, stroke),
                    SvgText(kLegendLeft + kLegendSample + 8, row + 4, name, R"(text-anchor="start")"));
    legend_width = std::max(legend_width, kLetterWidth * static_cast<double>(name.size()));
    row += kLegendRow;
  }
  const std::string width = Pixels(kLegendLeft + kLegendSample + legend_width + 24);
  const std::string height = Pixels(std::max(kPlotHeight, row));
  return absl::StrCat(
      R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" width=")", width, "\" height=\"", height,
      "\" viewBox=\"0 0 ", width, " ", height, R"(" font-family="sans-serif" font-size="13" fill="#222">)",
      "\n<title>", XmlEscaped(plot.title), "</title>\n", R"(<rect width="100%" height="100%" fill="#fff"/>)",
      "\n", SvgText(kPlotLeft, 30, Shortened(ValidUtf8(plot.title), kMostTitleBytes), R"(font-size="16")"),
      body, "</svg>\n");
}

}  // namespace pgsim::sim
