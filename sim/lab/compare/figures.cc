#include "sim/lab/compare/figures.h"

#include <algorithm>
#include <cmath>

namespace pgsim::sim {

void LoadCurve::Add(LoadPoint sample) {
  const double load = std::min<double>(sample.load, kHighestLoad);
  Band& band = bands_[static_cast<size_t>(load / kBandWidth)];
  band = {{band.sum.load + load, band.sum.allocation + sample.allocation}, band.samples + 1};
}

void LoadCurve::Add(const LoadCurve& other) {
  for (size_t i = 0; i < bands_.size(); ++i) {
    bands_[i].sum.load += other.bands_[i].sum.load;
    bands_[i].sum.allocation += other.bands_[i].sum.allocation;
    bands_[i].samples += other.bands_[i].samples;
  }
}

std::vector<LoadPoint> LoadCurve::Points() const {
  std::vector<LoadPoint> points;
  for (const Band& band : bands_) {
    if (band.samples > 0)
      points.push_back({band.sum.load / band.samples, band.sum.allocation / band.samples});
  }
  return points;
}

std::optional<Estimate> EstimateOf(const std::vector<Figures>& runs, Figure figure) {
  // Welford's method, which leaves the mean of equal values exact.
  double count = 0;
  double mean = 0;
  double squares = 0;
  for (const Figures& run : runs) {
    const std::optional<double>& value = run.*figure;
    if (!value) continue;
    const double step = *value - mean;
    mean += step / ++count;
    squares += step * (*value - mean);
  }
  if (count == 0) return std::nullopt;
  return Estimate{mean, count > 1 ? std::sqrt(squares / (count - 1) / count) : 0};
}

Figures MeansOf(const std::vector<Figures>& runs) {
  Figures means;
  for (const auto& [name, figure] : kFigureNames) {
    if (const std::optional<Estimate> estimate = EstimateOf(runs, figure)) means.*figure = estimate->mean;
  }
  return means;
}

}  // namespace pgsim::sim
