#include "sim/sizing/solver/coin.h"

#include <coin/Cbc_C_Interface.h>
#include <coin/Clp_C_Interface.h>
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <string>

#include "absl/strings/str_cat.h"

// clang-format off
#define PGSIM_COIN_FUNCTIONS(X)                                                                          \
  X(Clp_newModel) X(Clp_deleteModel) X(Clp_setLogLevel) X(Clp_scaling) X(Clp_loadProblem)                \
  X(Clp_addColumns) X(Clp_chgRowLower) X(Clp_chgRowUpper) X(Clp_setMaximumIterations) X(Clp_primal)      \
  X(Clp_status) X(Clp_numberIterations) X(Clp_objectiveValue) X(Clp_getColSolution) X(Clp_getRowPrice)   \
  X(Cbc_newModel) X(Cbc_deleteModel) X(Cbc_loadProblem) X(Cbc_setInteger) X(Cbc_setLogLevel)             \
  X(Cbc_setParameter) X(Cbc_solve) X(Cbc_bestSolution) X(Cbc_isProvenInfeasible) X(Cbc_getNodeCount)
// clang-format on

namespace pgsim::fit {

const char* const kCbcLibrary = PGSIM_CBC_SONAME;

struct CoinApi {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define PGSIM_DECLARE(name) decltype(&::name) name = nullptr;
  PGSIM_COIN_FUNCTIONS(PGSIM_DECLARE)
#undef PGSIM_DECLARE
};

namespace {

// The cost of the solvers' work in steps.
constexpr int64_t kStepsPerSimplexCall = 4000;
constexpr int64_t kStepsPerCbcNode = 20'000;
constexpr int64_t kStepsPerCoefficientAndNode = 10;
constexpr int64_t kNodesWorthOfRoot = 100;

absl::Status CannotLoadCoin(const char* what) {
  return absl::FailedPreconditionError(absl::StrCat("this problem needs the CBC solver, but ", what,
                                                    " could not be loaded (Debian package: coinor-libcbc3)"));
}

absl::StatusOr<CoinApi> LoadCoin() {
  void* library = dlopen(kCbcLibrary, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return CannotLoadCoin(kCbcLibrary);
  CoinApi api;
#define PGSIM_RESOLVE(name)                                               \
  api.name = reinterpret_cast<decltype(api.name)>(dlsym(library, #name)); \
  if (api.name == nullptr) return CannotLoadCoin(#name);
  PGSIM_COIN_FUNCTIONS(PGSIM_RESOLVE)
#undef PGSIM_RESOLVE
  return api;
}

const absl::StatusOr<CoinApi>& Coin() {
  static const absl::StatusOr<CoinApi> kApi = LoadCoin();
  return kApi;
}

void ConfigureCbc(const CoinApi& api, void* model, int64_t nodes, const Effort& effort) {
  api.Cbc_setLogLevel(model, 0);
  api.Cbc_setParameter(model, "log", "0");
  api.Cbc_setParameter(model, "slog", "0");
  api.Cbc_setParameter(model, "maxNodes", absl::StrCat(nodes).c_str());
  api.Cbc_setParameter(model, "maxSolutions", "1");
  // Its searches within a node ignore the limit on nodes.
  api.Cbc_setParameter(model, "depthMiniBab", "-999");
  // A refutation should rest on the model as built, not on a floating-point rewrite of it.
  api.Cbc_setParameter(model, "preprocess", "off");
  if (const std::optional<double> seconds = effort.seconds_left()) {
    api.Cbc_setParameter(model, "timeMode", "elapsed");
    api.Cbc_setParameter(model, "seconds", absl::StrCat(*seconds).c_str());
  }
}

}  // namespace

void Columns::Start(double cost, double upper_bound) {
  costs.push_back(cost);
  upper_bounds.push_back(upper_bound);
  starts.push_back(static_cast<int>(rows.size()));
}

void Columns::Set(int row, double coefficient) {
  rows.push_back(row);
  coefficients.push_back(coefficient);
  ++starts.back();
}

int RowBounds::Add(double lower_bound, double upper_bound) {
  lower.push_back(lower_bound);
  upper.push_back(upper_bound);
  return size() - 1;
}

LinearProgram::LinearProgram(const CoinApi& api, int rows, int columns)
    : api_(&api), model_(api.Clp_newModel(), api.Clp_deleteModel), rows_(rows), columns_(columns) {}

absl::StatusOr<LinearProgram> LinearProgram::Create(const RowBounds& rows, const Columns& columns) {
  const absl::StatusOr<CoinApi>& api = Coin();
  if (!api.ok()) return api.status();
  LinearProgram program(*api, rows.size(), columns.size());
  api->Clp_setLogLevel(program.model_.get(), 0);
  api->Clp_scaling(program.model_.get(), 0);
  api->Clp_loadProblem(program.model_.get(), columns.size(), rows.size(), columns.starts.data(),
                       columns.rows.data(), columns.coefficients.data(), nullptr, columns.upper_bounds.data(),
                       columns.costs.data(), rows.lower.data(), rows.upper.data());
  return program;
}

void LinearProgram::AddColumns(const Columns& columns) {
  api_->Clp_addColumns(model_.get(), columns.size(), nullptr, columns.upper_bounds.data(),
                       columns.costs.data(), columns.starts.data(), columns.rows.data(),
                       columns.coefficients.data());
  columns_ += columns.size();
}

void LinearProgram::SetRowBounds(const RowBounds& rows) {
  api_->Clp_chgRowLower(model_.get(), rows.lower.data());
  api_->Clp_chgRowUpper(model_.get(), rows.upper.data());
}

bool LinearProgram::Optimize(Effort& effort) {
  const int64_t steps_per_pivot = 100 + 3 * rows_ + columns_;
  if (!effort.Spend(kStepsPerSimplexCall + 10 * steps_per_pivot)) return false;
  const int64_t pivots =
      std::min<int64_t>(effort.steps_left() / steps_per_pivot, std::numeric_limits<int>::max());
  api_->Clp_setMaximumIterations(model_.get(), static_cast<int>(pivots));
  api_->Clp_primal(model_.get(), 0);
  return effort.Spend(api_->Clp_numberIterations(model_.get()) * steps_per_pivot) &&
         api_->Clp_status(model_.get()) == 0;
}

double LinearProgram::objective() const { return api_->Clp_objectiveValue(model_.get()); }

std::span<const double> LinearProgram::values() const {
  return {api_->Clp_getColSolution(model_.get()), static_cast<size_t>(columns_)};
}

std::span<const double> LinearProgram::duals() const {
  return {api_->Clp_getRowPrice(model_.get()), static_cast<size_t>(rows_)};
}

absl::StatusOr<IntegerSolution> SolveIntegers(const RowBounds& rows, const Columns& columns, Effort& effort) {
  // One call takes at most half of what is left, so that the search can still go on.
  const int64_t steps_per_node = kStepsPerCbcNode + kStepsPerCoefficientAndNode * std::ssize(columns.rows);
  const int64_t nodes =
      std::min<int64_t>(effort.solver_nodes(), effort.steps_left() / 2 / steps_per_node - kNodesWorthOfRoot);
  if (nodes <= 0) return IntegerSolution{};
  const absl::StatusOr<CoinApi>& api = Coin();
  if (!api.ok()) return api.status();

  // CBC's driver keeps its state in globals.
  static std::mutex cbc_in_use;
  const std::lock_guard lock(cbc_in_use);
  const std::unique_ptr<void, void (*)(void*)> model(api->Cbc_newModel(), api->Cbc_deleteModel);
  api->Cbc_loadProblem(model.get(), columns.size(), rows.size(), columns.starts.data(), columns.rows.data(),
                       columns.coefficients.data(), nullptr, columns.upper_bounds.data(),
                       columns.costs.data(), rows.lower.data(), rows.upper.data());
  for (int column = 0; column < columns.size(); ++column) api->Cbc_setInteger(model.get(), column);
  ConfigureCbc(*api, model.get(), nodes, effort);
  api->Cbc_solve(model.get());
  const bool in_time =
      effort.Spend((api->Cbc_getNodeCount(model.get()) + kNodesWorthOfRoot) * steps_per_node);

  IntegerSolution solution;
  if (const double* values = api->Cbc_bestSolution(model.get())) {
    solution.verdict = FitOutcome::kFits;
    for (int column = 0; column < columns.size(); ++column)
      solution.values.push_back(std::llround(values[column]));
  } else if (in_time && api->Cbc_isProvenInfeasible(model.get()) != 0) {
    solution.verdict = FitOutcome::kDoesNotFit;
  }
  return solution;
}

}  // namespace pgsim::fit
