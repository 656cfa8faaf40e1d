// What a comparison measures. docs/compare.md defines each figure.
#pragma once

#include <array>
#include <optional>
#include <vector>

namespace pgsim::sim {

// Of one run, or their means. A figure is missing where there is nothing to take it from.
struct Figures {
  std::optional<double> groups;
  std::optional<double> placed;
  std::optional<double> placed_at_once;
  std::optional<double> wait_mean;
  std::optional<double> wait_p95;
  std::optional<double> wait_max;
  std::optional<double> nodes_spanned;
  std::optional<double> stranded_gpus;
  std::optional<double> allocation;
  std::optional<double> end_time;
};

using Figure = std::optional<double> Figures::*;

struct NamedFigure {
  const char* name;
  Figure figure;
};

// As JSON and CSV name them.
inline constexpr NamedFigure kFigureNames[] = {
    {"groups", &Figures::groups},
    {"placed", &Figures::placed},
    {"placed_at_once", &Figures::placed_at_once},
    {"wait_mean", &Figures::wait_mean},
    {"wait_p95", &Figures::wait_p95},
    {"wait_max", &Figures::wait_max},
    {"nodes_spanned", &Figures::nodes_spanned},
    {"stranded_gpus", &Figures::stranded_gpus},
    {"allocation", &Figures::allocation},
    {"end_time", &Figures::end_time},
};

struct LoadPoint {
  double load = 0;
  double allocation = 0;
};

// Allocation against load, both in percent, from samples that are gathered in bands of load.
class LoadCurve {
 public:
  static constexpr int kBandWidth = 5;
  // Higher loads count as this.
  static constexpr int kHighestLoad = 150;

  void Add(LoadPoint sample);
  void Add(const LoadCurve& other);
  // The mean of each band that has samples.
  std::vector<LoadPoint> Points() const;

 private:
  struct Band {
    LoadPoint sum;
    double samples = 0;
  };

  std::array<Band, kHighestLoad / kBandWidth + 1> bands_;
};

// A figure over the runs that have it.
struct Estimate {
  double mean = 0;
  double standard_error = 0;  // 0 for one run.
};

std::optional<Estimate> EstimateOf(const std::vector<Figures>& runs, Figure figure);
Figures MeansOf(const std::vector<Figures>& runs);

}  // namespace pgsim::sim
