#include "pgsim/pack.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <tuple>

#include "tests/lab/small_trace.h"

namespace pgsim::sim::packing_tests {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

PackOptions SmallGrid() {
  return {.nodes = {"nodes", SmallNodes()},
          .tasks = {{"a/openb_pod_list_small.csv", SmallTasks()},
                    {"a longer name.csv", SmallTasks() + "1,1,1,500,\n"}},
          .policies = {"random", "gpu-clustering"},
          .seeds = 2};
}

std::string Printed(const PackOptions& options, std::string PackResult::* form) {
  std::string text;
  for (const PackResult& result : Pack(options)) text += result.*form + result.error;
  return text;
}

TEST(Pack, ShardsAndThreadsLeaveTheBytesAlone) {
  for (const auto& [form, shards, per_seed] : {std::tuple{&PackResult::text, 3, false},
                                               {&PackResult::csv, 7, false},
                                               {&PackResult::json, 3, true}}) {
    PackOptions options = SmallGrid();
    options.per_seed = per_seed;
    options.threads = 1;
    const std::string whole = Printed(options, form);
    EXPECT_THAT(whole, HasSubstr("gpu-clustering"));
    options.threads = 3;
    options.shards = shards;
    std::string joined;
    for (options.shard = 1; options.shard <= shards; ++options.shard) joined += Printed(options, form);
    EXPECT_EQ(joined, whole);
  }
}

TEST(Pack, ReportsAnExactCase) {
  const std::vector<PackResult> results =
      Pack({.nodes = {"n", "cpu_milli,memory_mib,gpu\n8000,1024,10"},
            .tasks = {{"=t.csv", "cpu_milli,memory_mib,num_gpu,gpu_milli\n1000,1,1,1000"}},
            .policies = {"fgd"},
            .seed = 7,
            .seeds = 2});
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0].status, Status::kPassed);
  EXPECT_EQ(
      results[0].csv,
      "trace,policy,seed,seeds,alloc100_mean,alloc100_sd,alloc130_mean,alloc130_sd,placed_mean,dropped_mean\n"
      "'=t,fgd,7,2,80,0,80,0,8,5\n");
  EXPECT_THAT(results[0].text, HasSubstr("=t     fgd     7-8    80.00% (sd 0.00)"));
  EXPECT_THAT(results[0].json, HasSubstr(R"("alloc_by_load":[0,0,0,0,0,0,0,0,0,0,10,)"));
  EXPECT_THAT(PackPlot(results), HasSubstr("Allocation against load: =t"));
}

TEST(Pack, MeansAndDeviationsAreThoseOfTheSeeds) {
  PackOptions options = SmallGrid();
  const PackResult both = Pack(options).at(0);
  options.per_seed = true;
  const std::vector<PackResult> each = Pack(options);
  const double first = each.at(0).allocation.at(130);
  const double second = each.at(1).allocation.at(130);
  ASSERT_NE(first, second);
  EXPECT_EQ(both.trace, "small");
  EXPECT_DOUBLE_EQ(both.allocation.at(130), (first + second) / 2);
  const std::string key = "\"alloc130_sd\":";
  EXPECT_NEAR(std::stod(both.json.substr(both.json.find(key) + key.size())),
              std::abs(first - second) / std::sqrt(2), 1e-3);
  EXPECT_THAT(each[0].json, HasSubstr(key + "null"));
}

TEST(Pack, NotesWhatCanNeverBePlaced) {
  PackOptions options = SmallGrid();
  options.tasks = {
      {"t",
       "cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,bundles\n1,1,1,1000,t4,3\n1,1,1,1000,T4 | H100,"}};
  EXPECT_THAT(Pack(options).at(0).notes,
              ElementsAre(HasSubstr("each bundle counts as a task"), "t: no node has the model H100 or t4",
                          "t: not even an idle node has room for 3 tasks"));
}

TEST(Pack, RefusesBadTablesBeforeAnyRun) {
  const std::string tasks = "name,cpu_milli,memory_mib,num_gpu,gpu_milli\n";
  const std::string nodes = "sn,cpu_milli,memory_mib,gpu\n";
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {SmallNodes(), tasks + "a,1,1,2,500", "t:2:9: gpu_milli: a task of several GPUs takes them whole"},
      {SmallNodes(), tasks + "a,1,1,0,500", "t:2:7: num_gpu: a task that shares a GPU"},
      {SmallNodes(), tasks + "a,1,1,1,0", "write 1000 for whole GPUs"},
      {SmallNodes(), tasks + "a,1,1,1,0.5", "expected a whole number"},
      {SmallNodes(), tasks + "a,1,1,1,1001", "out of range"},
      {SmallNodes(), tasks + "a,1,1,1,1000\nTotal,1,1,1,1000",
       "t:3:1: name: this looks like a row of totals"},
      {SmallNodes(), tasks + "a,1,1,0,", "t: no task asks for a GPU"},
      {SmallNodes(), "gpu_sepc," + tasks, "the column gpu_spec is missing; if \"gpu_sepc\" holds it"},
      {SmallNodes(), "GPU spc," + tasks, "if \"GPU spc\" holds it"},
      {SmallNodes(), "gpu_speed," + tasks, "there are no rows"},
      {SmallNodes(), SmallNodes(), "t:1:1: the column num_gpu is missing"},
      {nodes + "a,1,1,4096", tasks + "a,1,1,1,1", "more than the limit of 4000000"},
      {nodes + "a,1,1,0", SmallTasks(), "n: no node has a GPU"},
      {nodes + "a,1,1,1\na,1,1,1", SmallTasks(), "n:3:1: sn: \"a\" is listed twice"},
      {nodes + "a,1,1,5000", SmallTasks(), "n:2:7: gpu: \"5000\" is out of range"}};
  for (const auto& [node_text, task_text, expected] : cases) {
    const std::vector<PackResult> results =
        Pack({.nodes = {"n", node_text}, .tasks = {{"good", SmallTasks()}, {"t", task_text}}});
    ASSERT_EQ(results.size(), 1) << expected;
    EXPECT_EQ(results[0].status, Status::kBadInput);
    EXPECT_THAT(results[0].error, HasSubstr(expected));
  }
}

TEST(Pack, RefusesBadOptions) {
  const auto error_after = [](const auto& change) {
    PackOptions options = SmallGrid();
    change(options);
    return Pack(options).at(0).error;
  };
  EXPECT_THAT(error_after([](PackOptions& o) { o.seeds = 0; }), HasSubstr("give 1 to 10000"));
  EXPECT_THAT(error_after([](PackOptions& o) { o.seed = UINT64_MAX; }), HasSubstr("no room"));
  EXPECT_THAT(error_after([](PackOptions& o) { o.shard = 2; }), HasSubstr("--shard is 2/1"));
  EXPECT_THAT(error_after([](PackOptions& o) { o.policies = {"fgd", "fgd"}; }), HasSubstr("given twice"));
  EXPECT_THAT(error_after([](PackOptions& o) { o.policies = {"FGD"}; }), HasSubstr("did you mean \"fgd\""));
  EXPECT_THAT(error_after([](PackOptions& o) { o.tasks = {{"-"}, {"-"}}; }), HasSubstr("only one table"));
}

}  // namespace
}  // namespace pgsim::sim::packing_tests
