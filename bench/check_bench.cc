// Whole checks, from text to verdict, beside a single run of the same scenario. One thread.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <fstream>
#include <nlohmann/json.hpp>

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

void ScaleUp(nlohmann::ordered_json& items, int times) {
  for (nlohmann::ordered_json& item : items) {
    if (item.value("op", "") == "concurrent") ScaleUp(item["steps"], times);
    if (item.value("op", "") == "placement_group" && item.value("strategy", "") != "STRICT_PACK")
      ScaleUp(item["bundles"], times);
    for (const auto& [key, value] : item.items()) {
      if (key.ends_with("count") || key.ends_with("nodes") || key == "num_samples" || key == "num_replicas" ||
          key == "num_workers" || key == "vllm_num_engines")
        value = value.get<int>() * times;
    }
  }
}

// Each description begins with the right verdict. The memory is the peak of the process so far.
void Ordinary(benchmark::State& state, Question question, const nlohmann::ordered_json& job) {
  const Source source{"job", job.dump()};
  while (state.KeepRunning()) {
    const Result result = Answer(question, {source}, {.threads = 1}).at(0);
    if (question == Question::kCheck &&
        !job["description"].get<std::string>().starts_with(result.verdict + ":"))
      state.SkipWithError("wrong verdict");
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

bool RegisterOrdinaryJobs() {
  for (const int times : {1, 10}) {
    std::ifstream file(PGSIM_SOURCE_DIR "/tests/data/ordinary_jobs.jsonl");
    for (std::string line; std::getline(file, line);) {
      auto job = nlohmann::ordered_json::parse(line);
      const std::string name = job["name"];
      ScaleUp(job["steps"], times);
      // A trap is set by its cluster.
      if (!name.starts_with("trap")) ScaleUp(job["nodes"], times);
      for (const auto& [word, question] : {std::pair{"check", Question::kCheck}, {"run", Question::kRun}}) {
        const std::string title = "Ordinary/x" + std::to_string(times) + "/" + name + "/" + word;
        benchmark::RegisterBenchmark(title.c_str(), Ordinary, question, job)->Unit(benchmark::kMillisecond);
      }
    }
  }
  return true;
}

const bool kHasOrdinaryJobs = RegisterOrdinaryJobs();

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
