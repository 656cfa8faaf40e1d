// Whole checks, from text to verdict, beside a single run of the same scenario. One thread.
#include <benchmark/benchmark.h>

#include "pgsim/pgsim.h"

namespace pgsim {
namespace {

Source IndexedActors() {
  return {"indexed", R"({
    "nodes": [{"name": "gpu", "count": 128, "resources": {"CPU": 64, "GPU": 8}}],
    "steps": [
      {"op": "placement_group", "name": "pg", "bundles": [{"count": 1024, "resources": {"GPU": 1}}]},
      {"op": "actor", "name": "w", "num_cpus": 0, "num_gpus": 1, "placement_group": "pg", "bundle_index": "each"},
      {"op": "expect", "distinct_gpus": "w[*]"}]})"};
}

Source ColocateTrainer() { return {PGSIM_SOURCE_DIR "/scenarios/colocate_trainer.json"}; }

Source TrainJob(int nodes) {
  return {"train", R"({"nodes": [{"name": "gpu", "count": )" + std::to_string(nodes) +
                       R"(, "resources": {"CPU": 64, "GPU": 8}}],
    "steps": [
      {"op": "train", "name": "j", "version": 1, "use_gpu": true, "num_workers": )" +
                       std::to_string(8 * nodes) + R"(},
      {"op": "expect", "same_node": ["j.trainer", "j.rank[0]"]}]})"};
}

void Decide(benchmark::State& state, Question question, const Source& source) {
  while (state.KeepRunning()) {
    for (const Result& result : Answer(question, {source}, {.threads = 1})) {
      if (result.status != Status::kPassed) state.SkipWithError("not decided as passing");
    }
  }
}

void Check(benchmark::State& state, const Source& source) { Decide(state, Question::kCheck, source); }
void OneRun(benchmark::State& state, const Source& source) { Decide(state, Question::kRun, source); }

BENCHMARK_CAPTURE(Check, indexed_1024, IndexedActors())->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(OneRun, indexed_1024, IndexedActors())->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Check, colocate_trainer, ColocateTrainer())->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(OneRun, colocate_trainer, ColocateTrainer())->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Check, train_v1_64, TrainJob(8))->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(OneRun, train_v1_64, TrainJob(8))->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Check, train_v1_256, TrainJob(32))->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(OneRun, train_v1_256, TrainJob(32))->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace pgsim
