// Whole runs on large clusters, and with long queues.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "pgsim/pgsim.h"
#include "sim/input/documents/json.h"
#include "sim/input/scenarios/read_scenario.h"
#include "sim/scenario/compile.h"
#include "sim/scenario/interpreter/advance.h"

namespace pgsim::sim {
namespace {

std::string ScenarioOnTenTypes(int64_t nodes, const std::vector<std::string>& steps) {
  std::vector<std::string> types;
  for (int type = 0; type < 10; ++type) {
    types.push_back(absl::StrCat(R"({"name": "t)", type, R"(", "count": )", nodes / 10,
                                 R"(, "resources": {"CPU": )", 64 + 16 * type, R"(, "GPU": 8, "memory": ")",
                                 512 + 128 * type, R"(GiB"}})"));
  }
  return absl::StrCat(R"({"nodes": [)", absl::StrJoin(types, ",\n"), R"(], "steps": [)",
                      absl::StrJoin(steps, ",\n"), "]}");
}

// 100,000 nodes and 1,000,000 bundles of 8 shapes, with an actor in each that takes all of it.
std::string MillionBundles(int64_t group_size, const char* bundle_index) {
  struct Shape {
    double cpus;
    double gpus;
    int64_t gibibytes;
  };
  constexpr Shape kBundles[] = {{1, 0, 0},    {4, 0, 16}, {16, 0, 64}, {0, 1, 0},
                                {2, 0.5, 16}, {8, 1, 0},  {12, 1, 96}, {4, 1, 32}};
  constexpr const char* kOrder[] = {"PACK", "SPREAD", "STRICT_SPREAD", "STRICT_PACK"};
  const int64_t strategies = group_size <= 4 ? 4 : group_size <= 1000 ? 3 : 2;
  std::vector<std::string> steps;
  for (int64_t group = 0; group < 1'000'000 / group_size; ++group) {
    const Shape& shape = kBundles[group % 8];
    const int64_t bytes = shape.gibibytes << 30;
    steps.push_back(absl::StrCat(R"({"op":"placement_group","name":"g)", group, R"(","strategy":")",
                                 kOrder[group / 8 % strategies], R"(","bundles":[{"count":)", group_size,
                                 R"(,"resources":{"CPU":)", shape.cpus, R"(,"GPU":)", shape.gpus,
                                 R"(,"memory":)", bytes, "}}]}"));
    steps.push_back(absl::StrCat(R"({"op":"actor","name":"a)", group, R"(","num_cpus":)", shape.cpus,
                                 R"(,"num_gpus":)", shape.gpus, R"(,"memory":)", bytes,
                                 R"(,"placement_group":"g)", group, R"(",)", bundle_index, "}"));
  }
  return ScenarioOnTenTypes(100'000, steps);
}

void RunAsTheCommandDoes(benchmark::State& state, const std::string& text) {
  const std::vector<Source> sources = {{"bench.json", text}};
  while (state.KeepRunning()) {
    for (const Result& result : Answer(Question::kRun, sources, {.threads = 1})) {
      if (result.status != Status::kPassed) state.SkipWithError(("did not pass " + result.error).c_str());
    }
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  // Of the whole process, so it means something only for a benchmark that is run alone.
  state.counters["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

void MillionIndexedActors(benchmark::State& state) {
  RunAsTheCommandDoes(state, MillionBundles(state.range(0), R"("bundle_index":"each")"));
}

void MillionActorsInAnyBundle(benchmark::State& state) {
  RunAsTheCommandDoes(state,
                      MillionBundles(state.range(0), absl::StrCat(R"("count":)", state.range(0)).c_str()));
}

void MillionTasks(benchmark::State& state, const char* strategy) {
  const std::string tasks =
      absl::StrCat(R"({"op": "task", "name": "t", "count": 1000000, "num_cpus": 8, "duration": 1,)",
                   R"("scheduling_strategy": ")", strategy, R"("})");
  RunAsTheCommandDoes(state, ScenarioOnTenTypes(100'000, {tasks}));
}

BENCHMARK(MillionIndexedActors)->Arg(10)->Arg(100)->Arg(1'000'000)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(MillionActorsInAnyBundle)->Arg(100)->Arg(1'000'000)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(MillionTasks, DEFAULT, "DEFAULT")->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(MillionTasks, SPREAD, "SPREAD")->Iterations(1)->Unit(benchmark::kSecond);

// 1,000 nodes are full, and 10,000 groups of so many kinds wait. Each step after that frees one node.
std::shared_ptr<const Program> LongQueue(int64_t kinds, int departures) {
  std::vector<std::string> steps;
  for (int node = 0; node < 1000; ++node)
    steps.push_back(
        absl::StrCat(R"({"op": "placement_group", "name": "old)", node, R"(", "bundles": [{"GPU": 8}]})"));
  for (int group = 0; group < 10'000; ++group) {
    const int64_t kind = group % kinds;
    steps.push_back(absl::StrCat(R"({"op": "placement_group", "name": "new)", group,
                                 R"(", "bundles": [{"count": )", 1 << (kind % 4),
                                 R"(, "resources": {"GPU": )", 1 << (kind / 4 % 2), R"(, "memory": )",
                                 1'000'000'000 + 1'000'000 * kind, "}}]}"));
  }
  for (int node = 0; node < departures; ++node)
    steps.push_back(absl::StrCat(R"({"op": "remove_placement_group", "name": "old)", node, R"("})"));
  const std::string text = ScenarioOnTenTypes(1000, steps);
  return Compile(ReadScenario("bench.json", ParseJson("bench.json", text).value(), {}).value()).value();
}

class RetryCounter final : public Observer {
 public:
  void OnNotice(const World& /*world*/, const Notice& notice) override {
    removed += notice.kind == NoticeKind::kGroupRemoved ? 1 : 0;
    if (removed == 0) return;
    failed += notice.kind == NoticeKind::kGroupFailed ? 1 : 0;
    placed += notice.kind == NoticeKind::kGroupPlaced ? 1 : 0;
  }

  double removed = 0;
  double failed = 0;
  double placed = 0;
};

// An iteration removes one group, and lasts until the queue has come to rest.
void WaitingGroups(benchmark::State& state, bool retries_all) {
  const auto program = LongQueue(state.range(0), static_cast<int>(state.max_iterations) + 1);
  World world(*program);
  if (retries_all) world.cache.most_retried_blindly = INT32_MAX;
  SeededChooser chooser(1);
  RetryCounter counter;
  const auto run_to_next_removal = [&] {
    for (const double before = counter.removed;
         counter.removed == before && Advance(world, chooser, counter);) {
    }
  };
  run_to_next_removal();
  while (state.KeepRunning()) run_to_next_removal();
  state.counters["failed_retries"] = {counter.failed, benchmark::Counter::kAvgIterations};
  state.counters["placed"] = {counter.placed, benchmark::Counter::kAvgIterations};
}

BENCHMARK_CAPTURE(WaitingGroups, fast, false)
    ->Arg(8)
    ->Arg(10'000)
    ->Iterations(200)
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(WaitingGroups, retry_all, true)
    ->Arg(8)
    ->Arg(10'000)
    ->Iterations(200)
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace pgsim::sim
