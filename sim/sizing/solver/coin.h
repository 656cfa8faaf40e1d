// CBC and Clp, through their C interfaces. They and the libraries that they need take milliseconds to load,
// so they are loaded at first use and not when the program starts.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/sizing/solver/effort.h"
#include "sim/sizing/solver/fit.h"

namespace pgsim::fit {

extern const char* const kCbcLibrary;  // The name to load it by.
inline constexpr double kUnbounded = std::numeric_limits<double>::max();

// Non-negative variables, each with its coefficients in the rows.
struct Columns {
  // Adds a variable, to which the next calls of Set refer.
  void Start(double cost, double upper_bound);
  void Set(int row, double coefficient);
  int size() const { return static_cast<int>(costs.size()); }

  std::vector<double> costs;
  std::vector<double> upper_bounds;
  std::vector<int> starts = {0};
  std::vector<int> rows;
  std::vector<double> coefficients;
};

struct RowBounds {
  // Returns the new row's index.
  int Add(double lower_bound, double upper_bound);
  int size() const { return static_cast<int>(lower.size()); }

  std::vector<double> lower;
  std::vector<double> upper;
};

struct CoinApi;

// A minimisation that keeps its basis as columns are added and bounds change.
class LinearProgram {
 public:
  static absl::StatusOr<LinearProgram> Create(const RowBounds& rows, const Columns& columns);

  void AddColumns(const Columns& columns);
  void SetRowBounds(const RowBounds& rows);
  // False if no optimum was reached within the budget.
  bool Optimize(Effort& effort);

  double objective() const;
  std::span<const double> values() const;
  std::span<const double> duals() const;

 private:
  LinearProgram(const CoinApi& api, int rows, int columns);

  const CoinApi* api_;
  std::unique_ptr<void, void (*)(void*)> model_;
  int rows_;
  int columns_;
};

struct IntegerSolution {
  FitOutcome verdict = FitOutcome::kUndecided;
  std::vector<int64_t> values{};  // By column, if it fits.
};

// Looks for any integer point within the bounds. Calls from several threads take turns.
absl::StatusOr<IntegerSolution> SolveIntegers(const RowBounds& rows, const Columns& columns, Effort& effort);

}  // namespace pgsim::fit
