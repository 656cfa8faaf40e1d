// What tests/data/rules cannot state: the columns of the rank table, reasons, and bad settings.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "sim/scenario/frameworks/framework.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

// One step named `j`, on `nodes` equal nodes.
std::string JobOn(int nodes, int gpus, const std::string& op, const std::string& settings = "") {
  return absl::StrCat(R"({"nodes": [{"name": "w", "count": )", nodes, R"(, "resources": {"CPU": 64, "GPU": )",
                      gpus, R"(}}], "steps": [{"name": "j", "op": ")", op, "\"", settings.empty() ? "" : ", ",
                      settings, "}]}");
}

std::vector<std::string> RankColumn(const std::string& scenario, const std::string& column) {
  const Value run = JsonOf(Ask(Question::kRun, scenario));
  std::vector<std::string> cells;
  for (const Value& rank : At(run, "ranks").items) {
    if (At(rank, "name").text.starts_with("j.rank[")) cells.push_back(At(rank, column).text);
  }
  return cells;
}

TEST(RankTable, TrainSharesDevicesSortedAsText) {
  for (const char* version : {"1", "2"}) {
    EXPECT_EQ(RankColumn(JobOn(1, 12, "train",
                               absl::StrCat(R"("num_workers": 11, "use_gpu": true, "version": )", version)),
                         "visible_devices"),
              std::vector<std::string>(11, "0,1,10,2,3,4,5,6,7,8,9"));
  }
}

TEST(RankTable, TrainWithoutSharingShowsEachWorkerItsOwn) {
  EXPECT_THAT(RankColumn(JobOn(1, 4, "train",
                               R"("num_workers": 2, "use_gpu": true, "share_cuda_visible_devices": false)"),
                         "visible_devices"),
              testing::ElementsAre("0", "1"));
}

TEST(RankTable, VllmSharesDevicesSortedAsNumbers) {
  EXPECT_EQ(RankColumn(JobOn(1, 12, "vllm", R"("pipeline_parallel_size": 11)"), "visible_devices"),
            std::vector<std::string>(11, "0,1,2,3,4,5,6,7,8,9,10"));
}

TEST(RankTable, VllmCountsLocalRanksOnEachNode) {
  EXPECT_THAT(RankColumn(JobOn(2, 2, "vllm", R"("tensor_parallel_size": 2, "pipeline_parallel_size": 2)"),
                         "local_rank"),
              testing::ElementsAre("0", "1", "0", "1"));
}

TEST(Vllm, VerdictNamesTheVersionThatIsModelled) {
  const Result older = Ask(Question::kCheck, JobOn(1, 8, "vllm", R"("version": "v0.10.2")"));
  EXPECT_THAT(older.text, testing::HasSubstr("; vLLM 0.10.2)"));
  EXPECT_THAT(older.json, testing::HasSubstr(R"([{"step":"j","framework":"vLLM","version":"0.10.2"}])"));
  EXPECT_THAT(Ask(Question::kRun, JobOn(1, 8, "vllm", R"("version": "0.8.5.post1")")).text,
              testing::HasSubstr("vLLM 0.10.0, the nearest to 0.8.5.post1 that is modelled"));
}

TEST(Vllm, WithoutRayIsNotJudgedBesideOtherGpuWork) {
  const std::string scenario = R"({"nodes": [{"name": "a", "resources": {"CPU": 4, "GPU": 8}}], "steps": [
      {"op": "vllm", "name": "j", "distributed_executor_backend": "mp"},
      {"op": "actor", "name": "other", "num_gpus": 1}]})";
  EXPECT_THAT(Ask(Question::kCheck, scenario).error, testing::HasSubstr("whether other gets the same ones"));
}

TEST(RankTable, VerlCountsLocalRanksInEachGroupEvenOnOneNode) {
  const std::string scenario = JobOn(1, 4, "verl", R"("nnodes": 2, "n_gpus_per_node": 2)");
  EXPECT_THAT(RankColumn(scenario, "local_rank"), testing::ElementsAre("0", "1", "0", "1"));
  EXPECT_THAT(RankColumn(scenario, "visible_devices"), testing::ElementsAre("0", "1", "2", "3"));
}

TEST(EveryFramework, StartsWithItsDefaultsAndGivesAReasonForAllItSubmits) {
  for (const Framework& framework : Frameworks()) {
    // OpenRLHF has no default for its engines, and fails without any.
    const bool needs_engines = std::string(framework.op) == "openrlhf";
    const auto program = CompileText(needs_engines ? JobOn(5, 8, framework.op, R"("vllm.num_engines": 8)")
                                                   : JobOn(4, 8, framework.op));
    EXPECT_EQ(VerdictOf(*program), "always") << framework.op;
    EXPECT_FALSE(program->plans.empty()) << framework.op;
    for (const GroupPlan& group : program->groups) EXPECT_NE(group.step->description, "") << group.name;
    for (const WorkPlan& plan : program->plans) EXPECT_NE(plan.step->description, "") << plan.name;
  }
}

TEST(EveryFramework, NamesWhatIsWrongWithItsSettings) {
  const struct {
    const char* op;
    const char* settings;
    const char* error;
  } cases[] = {
      {"verl", R"("trainer": {"nnode": 2})", "did you mean \"trainer.nnodes\""},
      {"verl", R"("trainer": 2)", "expected a map"},
      {"verl", R"("nnodes": 2, "trainer": {"nnodes": 2})", "given twice"},
      {"verl", R"("nnodes": 0)", "a whole number from 1"},
      {"verl", R"("nnodes": 10000, "n_gpus_per_node": 256)", "more than the limit"},
      {"verl", R"("worker_groups": ["actor", "actor"])", "listed twice"},
      {"verl", R"("worker_groups": [])", "the list is empty"},
      {"openrlhf", R"("train": {"colocate_all": "yes"})", "true or false"},
      {"openrlhf", R"("vllm": {"num_engines": 10000, "tensor_parallel_size": 256})", "more than the limit"},
      {"vllm", R"("VLLM_RAY_PER_WORKER_GPUS": 2)", "from 0.0001 to 1"},
      {"tune", R"("resources_per_trial": {"cpu": 1, "CPU": 2})", "both upper and lower case"},
      {"tune", R"("resources_per_trial": {"cpu": 1}, "bundles": [{"CPU": 1}])", "give one of them"},
      {"tune", R"("children": {"gpus": 1})", "unknown field"},
      {"serve", R"("deployments": [{"name": "a", "deployment_actors": [{}]}])", "does not model"},
      {"serve", R"("deployments": [{"name": "a"}], "num_replicas": 2)", "give this in each of them"},
      {"serve", R"("autoscaling_config": {"max_replica": 2})", "max_replicas"},
      {"train", R"("num_workers": [1, 2, 3])", "[min, max]"},
      {"train", R"("use_tpu": true)", "does not model"},
      {"ray_data", R"("num_cpus": 1)", "Ray Data has no built-in model, and runs as a program: pgsim check"},
      {"NeMo-RL", R"("num_cpus": 1)", "NeMo-RL has no built-in model"},
      {"vllm", R"("nnodes": 2)", "does not model"},
      {"vllm", R"("version": "latest")", "names no release of vLLM"},
      {"vllm", R"("data_parallel_size": 2, "data_parallel_size_local": 1, "data_parallel_backend": "mp")",
       "started by hand"},
      {"serve", R"("engine_kwargs": {"data_parallel_rank": 1})", "does not model"},
      {"verl", R"("ray_kwargs": {"ray_init.num_cpus": 2})", "does not model"},
      {"verl", R"("reward_model.reward_manager": "remote")", "does not model"},
      {"verl", R"("module": "verl.trainer.main_ppo_sync", "version": "0.9.1")", "only verl 0.8"},
      {"verl", R"("distillation.enabled": true, "version": "0.7.1")", "only from verl 0.8.0"},
      {"tune", R"("reuse_actors": true)", "does not model"},
      {"train", R"("num_workers": 200001)", "more than the limit"},
      {"tune", R"("num_samples": 1000, "children": {"count": 201})", "more than the limit"},
      {"serve", R"("num_replicas": 1000, "children": {"count": 201})", "more than the limit"},
      {"serve", R"("accelerator_type": "L4")", "only Serve LLM"},
      {"serve", R"("engine_kwargs": {}, "placement_group_bundles": [{"GPU": 1}])",
       "use placement_group_config"},
  };
  for (const auto& [op, settings, error] : cases)
    EXPECT_THAT(Ask(Question::kRun, JobOn(1, 8, op, settings)).error, testing::HasSubstr(error)) << settings;
}

}  // namespace
}  // namespace pgsim::sim
