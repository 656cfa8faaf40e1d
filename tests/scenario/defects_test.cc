#include <gmock/gmock.h>

#include "sim/input/documents/text_file.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

struct KnownDefect {
  const char* file;
  const char* rule;
  size_t most_lines;
};

TEST(DeviceDefects, CheckFindsEachAsAShortRunAndMendsIt) {
  for (const auto& [file, rule, most_lines] : {KnownDefect{"sometimes/prolog_race", "check-then-write", 6},
                                               {"sometimes/prolog_id_substring", "id-substring", 11},
                                               {"never/flink_first_indexes", "uncoordinated", 2},
                                               {"never/flink_reclaim_1_erases_11", "index-suffix", 12},
                                               {"sometimes/flink_reclaim_voids_lock", "voided-lock", 8},
                                               {"never/two_raylets_on_one_host", "overlapping-lists", 0}}) {
    SCOPED_TRACE(file);
    const Value result = JsonOf(Ask(
        Question::kCheck, Must(ReadFile(ProjectPath(std::string("scenarios/devices/") + file + ".json")))));
    ASSERT_EQ(At(result, "diagnoses").items.size(), 1);
    EXPECT_EQ(At(result, "diagnoses.0.code").text, "shared-device");
    EXPECT_EQ(At(result, "diagnoses.0.rule").text, rule);
    EXPECT_EQ(At(result, "diagnoses.0.fixes").items.size(), 1);
    EXPECT_LE(At(result, "failing.choices").items.size(), most_lines);
  }
}

TEST(DeviceJson, HasIdsVariablesAndHosts) {
  const Value result = JsonOf(Ask(Question::kRun, R"({
    "ray": "2.54",
    "hosts": [{"name": "h", "gpus": 3, "allocator": "flink_coordinated", "owners": {"0": "9"}}],
    "nodes": [{"name": "head", "resources": {"CPU": 1}, "env": {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1"}}],
    "steps": [{"op": "actor", "name": "idle"},
              {"op": "start_host_job", "name": "a", "id": "42", "host": "h", "gpus": 1},
              {"op": "add_node", "name": "n", "host_job": "a", "vendor": "intel", "resources": {"CPU": 1}},
              {"op": "actor", "name": "w", "num_gpus": 1}]})"));
  EXPECT_EQ(ToJson(At(result, "work.0.visible_devices")), "null");
  EXPECT_EQ(ToJson(At(result, "work.1.gpu_ids")), "[0]");
  EXPECT_EQ(ToJson(At(result, "work.1.device_ids")), R"(["1"])");
  EXPECT_EQ(At(result, "work.1.visible_variable").text, "ONEAPI_DEVICE_SELECTOR");
  EXPECT_EQ(At(result, "work.1.visible_devices").text, "level_zero:1");
  EXPECT_EQ(ToJson(At(result, "hosts.0.owners")), R"([{"gpu":0,"owner":"9"},{"gpu":1,"owner":"42"}])");
  EXPECT_EQ(
      ToJson(At(result, "hosts.0.jobs")),
      R"([{"name":"a","id":"42","state":"RUNNING","exit_code":0,"gpu_ids":[1],"visible_devices":"1"}])");
}

Result HostFilesAfter(const std::string& steps) {
  return Ask(Question::kRun,
             R"({"nodes": [{"name": "a", "resources": {"CPU": 4, "GPU": 3}}], "steps": [)" + steps + "]}",
             {.host_files = true});
}

TEST(HostFiles, ListOnlyTheLoopsGpusEvenOnceItHasEnded) {
  const Result result = HostFilesAfter(
      R"({"op": "actor", "name": "w", "num_gpus": 1}, {"op": "occupy_gpus", "name": "loop", "duration": 5})");
  EXPECT_EQ(result.files.at(0).content, "a:[1, 2]\n");
  EXPECT_THAT(result.notes, testing::Contains(testing::HasSubstr("held before")));
}

TEST(HostFiles, AreEmptyWithANoteIfNothingHeldAGpu) {
  const Result result = HostFilesAfter(R"({"op": "actor", "name": "w"})");
  EXPECT_EQ(result.files.at(1).content, "");
  EXPECT_THAT(result.notes, testing::Contains(testing::HasSubstr("are empty")));
}

}  // namespace
}  // namespace pgsim::sim
