// Exact fit against CBC alone, and its side of fit_peers.py. All times are CPU times.
#include <benchmark/benchmark.h>
#include <coin/Cbc_C_Interface.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "sim/sizing/solver/coin.h"
#include "sim/sizing/solver/fit.h"
#include "tests/sizing/builders.h"
#include "tests/sizing/instances.h"
#include "tests/sizing/random_problem.h"

namespace pgsim::fit {
namespace {

struct PlainModel {
  RowBounds rows;
  Columns columns;
};

// Memory is in GiB, which keeps the coefficients within what a floating-point solver handles well.
double InSolverUnits(const ResourceAmount& amount) {
  return static_cast<double>(amount.value) / kUnit / (amount.resource == Bytes(0).resource ? 1 << 30 : 1);
}

int64_t CopiesOn(const std::vector<ResourceAmount>& free, int64_t limit,
                 const std::vector<ResourceAmount>& shape) {
  for (const ResourceAmount& need : shape) {
    const auto has = std::find_if(free.begin(), free.end(),
                                  [&](const ResourceAmount& a) { return a.resource == need.resource; });
    if (need.value > 0) limit = std::min(limit, has == free.end() ? 0 : has->value / need.value);
  }
  return limit;
}

using Multiset = std::map<std::vector<ResourceAmount>, int64_t>;

void AddPackColumns(const Problem& problem, const Multiset& shapes, PlainModel& model) {
  for (const Node& node : problem.nodes) {
    std::map<int, int> capacity_row;
    for (const ResourceAmount& free : node.free)
      capacity_row[free.resource] = model.rows.Add(-kUnbounded, InSolverUnits(free));
    int demand_row = -1;
    for (const auto& [shape, count] : shapes) {
      ++demand_row;
      const int64_t most = CopiesOn(node.free, count, shape);
      if (most == 0) continue;
      model.columns.Start(0, static_cast<double>(most));
      model.columns.Set(demand_row, 1);
      for (const ResourceAmount& need : shape) {
        if (need.value > 0) model.columns.Set(capacity_row.at(need.resource), InSolverUnits(need));
      }
    }
  }
}

void AddSpreadColumns(const Problem& problem, const Multiset& shapes, PlainModel& model) {
  Multiset nodes;
  for (const Node& node : problem.nodes) ++nodes[node.free];
  for (const auto& [free, equal_nodes] : nodes) {
    const int node_row = model.rows.Add(-kUnbounded, static_cast<double>(equal_nodes));
    int demand_row = -1;
    for (const auto& [shape, count] : shapes) {
      ++demand_row;
      if (CopiesOn(free, 1, shape) == 0) continue;
      model.columns.Start(0, static_cast<double>(std::min(count, equal_nodes)));
      model.columns.Set(demand_row, 1);
      model.columns.Set(node_row, 1);
    }
  }
}

// The model under "Labels" in tests/data/feasibility/SOURCE.md.
PlainModel PlainModelOf(const Problem& problem) {
  Multiset shapes;
  for (const BundleToPlace& bundle : problem.bundles) ++shapes[bundle.amounts];
  PlainModel model;
  for (const auto& [shape, count] : shapes)
    model.rows.Add(static_cast<double>(count), static_cast<double>(count));
  (problem.groups[0] == Rule::kAny ? AddPackColumns : AddSpreadColumns)(problem, shapes, model);
  return model;
}

// With CBC's default settings, not the library's, and a cap of 5 CPU seconds.
FitOutcome SolveWithCbcAlone(void* library, const Problem& problem) {
#define PGSIM_CBC(name) reinterpret_cast<decltype(&Cbc_##name)>(dlsym(library, "Cbc_" #name))
  const auto [rows, columns] = PlainModelOf(problem);
  void* model = PGSIM_CBC(newModel)();
  PGSIM_CBC(loadProblem)(model, columns.size(), rows.size(), columns.starts.data(), columns.rows.data(),
                         columns.coefficients.data(), nullptr, columns.upper_bounds.data(),
                         columns.costs.data(), rows.lower.data(), rows.upper.data());
  const auto set_integer = PGSIM_CBC(setInteger);
  for (int column = 0; column < columns.size(); ++column) set_integer(model, column);
  PGSIM_CBC(setLogLevel)(model, 0);
  PGSIM_CBC(setParameter)(model, "seconds", "5");
  PGSIM_CBC(solve)(model);
  FitOutcome verdict =
      PGSIM_CBC(isProvenInfeasible)(model) != 0 ? FitOutcome::kDoesNotFit : FitOutcome::kUndecided;
  if (PGSIM_CBC(bestSolution)(model) != nullptr) verdict = FitOutcome::kFits;
  PGSIM_CBC(deleteModel)(model);
  return verdict;
#undef PGSIM_CBC
}

struct Timings {
  std::vector<FitOutcome> verdicts;
  std::vector<double> milliseconds;  // Ascending.

  double total() const { return std::accumulate(milliseconds.begin(), milliseconds.end(), 0.0); }
};

Timings TimeEach(const std::vector<Instance>& instances,
                 const std::function<FitOutcome(const Problem&)>& solve) {
  Timings timings;
  for (const Instance& instance : instances) {
    const std::clock_t start = std::clock();
    timings.verdicts.push_back(solve(instance.problem));
    timings.milliseconds.push_back(1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  std::sort(timings.milliseconds.begin(), timings.milliseconds.end());
  return timings;
}

FitOutcome SolveWithLibrary(const Problem& problem) { return Solve(problem).value().verdict; }

void ReportTimes(const Timings& timings, const std::string& prefix, benchmark::State& state) {
  state.counters[prefix + "total_ms"] = timings.total();
  state.counters[prefix + "median_ms"] = timings.milliseconds[timings.milliseconds.size() / 2];
  state.counters[prefix + "worst_ms"] = timings.milliseconds.back();
  state.counters[prefix + "undecided"] = static_cast<double>(
      std::count(timings.verdicts.begin(), timings.verdicts.end(), FitOutcome::kUndecided));
}

double CountWrong(const Timings& timings, const std::vector<Instance>& instances) {
  int wrong = 0;
  for (size_t i = 0; i < instances.size(); ++i) {
    if (timings.verdicts[i] == (instances[i].fits ? FitOutcome::kDoesNotFit : FitOutcome::kFits)) ++wrong;
  }
  return wrong;
}

void FitAgainstCbcAlone(benchmark::State& state) {
  const std::vector<Instance> instances = StoredInstances();
  void* library = dlopen(kCbcLibrary, RTLD_LAZY);
  if (library == nullptr || instances.empty()) {
    state.SkipWithError("needs CBC and tests/data/feasibility");
    return;
  }
  for ([[maybe_unused]] const auto iteration : state) {
    const Timings ours = TimeEach(instances, SolveWithLibrary);
    const Timings cbc =
        TimeEach(instances, [&](const Problem& problem) { return SolveWithCbcAlone(library, problem); });
    ReportTimes(ours, "", state);
    ReportTimes(cbc, "cbc_", state);
    state.counters["wrong"] = CountWrong(ours, instances);
    state.counters["cbc_wrong"] = CountWrong(cbc, instances);
    state.counters["speedup"] = cbc.total() / ours.total();
  }
}
BENCHMARK(FitAgainstCbcAlone)->Iterations(1)->Unit(benchmark::kSecond);

void FitGenerated(benchmark::State& state) {
  std::vector<Instance> instances(state.range(0));
  for (size_t seed = 0; seed < instances.size(); ++seed) instances[seed].problem = EdgeGenerator(seed).Next();
  for ([[maybe_unused]] const auto iteration : state)
    ReportTimes(TimeEach(instances, SolveWithLibrary), "", state);
}
BENCHMARK(FitGenerated)->Arg(1000)->Iterations(1)->Unit(benchmark::kSecond);

void FitListed(benchmark::State& state, const Problem& problem) {
  FitOutcome verdict = FitOutcome::kUndecided;
  for ([[maybe_unused]] const auto iteration : state) verdict = SolveWithLibrary(problem);
  state.SetLabel(verdict == FitOutcome::kFits         ? "fits"
                 : verdict == FitOutcome::kDoesNotFit ? "does not fit"
                                                      : "undecided");
}

// One benchmark for each line of the file that PGSIM_FIT_INSTANCES names.
bool RegisterListed() {
  const char* path = std::getenv("PGSIM_FIT_INSTANCES");  // NOLINT(concurrency-mt-unsafe): before main.
  if (path == nullptr) return false;
  for (const Instance& instance : ReadInstances(path)) {
    benchmark::RegisterBenchmark(("FitListed/" + instance.id).c_str(), FitListed, instance.problem)
        ->Iterations(1)
        ->Unit(benchmark::kSecond);
  }
  return true;
}
[[maybe_unused]] const bool kHasListed = RegisterListed();

void FitLargeCluster(benchmark::State& state) {
  Problem problem = Cluster(100'000, {Cpu(96), Gpu(8), Bytes(int64_t{1} << 40)});
  AddGroup(problem, Rule::kDistinctNodes, 50'000, {Cpu(8), Gpu(4)});
  AddGroup(problem, Rule::kAny, 50'000, {Cpu(1), Gpu(0.5), Bytes(1 << 30)});
  for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(Solve(problem).value());
}
BENCHMARK(FitLargeCluster)->Unit(benchmark::kMillisecond);

void FitConflictOfEqualBundles(benchmark::State& state) {
  Problem problem = Cluster(100, {Cpu(64), Gpu(8)});
  AddGroup(problem, Rule::kAny, 1000, {Cpu(1), Gpu(1)});
  for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(FindConflict(problem).value());
}
BENCHMARK(FitConflictOfEqualBundles)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace pgsim::fit
