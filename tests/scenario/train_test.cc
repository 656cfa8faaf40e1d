// Against what Ray Train was seen to do.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

std::string NodesOfObservation(const Value& observation) {
  std::vector<std::string> nodes;
  for (const Value& node : At(observation, "cluster").items) {
    nodes.push_back(absl::StrCat(R"({"name": )", ToJson(At(node, "name")),
                                 R"(, "ip": "127.0.0.1", "resources": )", ToJson(At(node, "resources")),
                                 "}"));
  }
  return absl::StrCat(R"("nodes": [)", absl::StrJoin(nodes, ","), "]");
}

std::vector<Quantities> BundlesOf(const Program& program) {
  const GroupPlan& group = program.groups.at(0);
  std::vector<Quantities> bundles;
  bundles.reserve(group.request.shape_of.size());
  for (const int32_t shape : group.request.shape_of) bundles.push_back(group.written[shape]);
  return bundles;
}

std::vector<Quantities> BundlesIn(const Value& list) {
  std::vector<Quantities> bundles;
  for (const Value& bundle : list.items) {
    Quantities& quantities = bundles.emplace_back();
    for (size_t i = 0; i < bundle.keys.size(); ++i) quantities[bundle.keys[i].text] = bundle.items[i].number;
  }
  return bundles;
}

// The scenario of one observation, and whether what Ray did is among its outcomes.
void ExpectAmongOutcomes(const Value& observation, const std::string& settings, const Value& bundles,
                         const std::string& expectations) {
  const std::string text =
      absl::StrCat("{", NodesOfObservation(observation), R"(, "steps": [{"op": "train", "name": "j", )",
                   settings, "}, ", expectations, "]}");
  const auto program = CompileText(text);
  EXPECT_EQ(BundlesOf(*program), BundlesIn(bundles)) << text;
  EXPECT_THAT(VerdictOf(*program), testing::AnyOf("always", "sometimes")) << text;
}

std::string ExpectNodes(const std::string& of, const Value& nodes) {
  return absl::StrCat(R"({"op": "expect", "of": ")", of, R"(", "nodes": )", ToJson(nodes), "}");
}

TEST(Train, BundlesAndNodesAgreeWithTheColocationRuns) {
  const Value observation = LoadJson("tests/data/ray-train/colocation.json");
  ASSERT_EQ(At(observation, "cases").items.size(), 27);
  for (const Value& one : At(observation, "cases").items) {
    std::vector<std::string> settings = {R"("version": 1)"};
    for (const char* key : {"trainer_resources", "resources_per_worker", "use_gpu", "num_workers"}) {
      settings.push_back(absl::StrCat("\"", key, "\": ", ToJson(At(one, key))));
    }
    for (const Value& seen : At(one, "observed").items) {
      ExpectAmongOutcomes(observation, absl::StrJoin(settings, ","), At(one, "bundles"),
                          absl::StrCat(ExpectNodes("j.pg", At(seen, "bundle_nodes")), ",",
                                       ExpectNodes("j.rank", At(seen, "rank_nodes")),
                                       R"(, {"op": "expect", "of": "j.trainer", "node": )",
                                       ToJson(At(seen, "trainer_node")), "}"));
    }
  }
}

TEST(Train, RanksAgreeWithTheRunsOfBothVersions) {
  const Value observation = LoadJson("tests/data/ray-train/ranks.json");
  for (const Value& one : At(observation, "cases").items) {
    const std::string config = ToJson(At(one, "scaling_config"));
    const std::string settings =
        absl::StrCat(config.substr(1, config.size() - 2), R"(, "version": )", ToJson(At(one, "train")));
    std::string expectations =
        absl::StrCat(ExpectNodes("j.pg", At(one, "bundle_nodes")), R"(, {"op": "expect", "of": ")",
                     At(one, "train").text == "v1" ? "j.trainer" : "j.controller", R"(", "node": )",
                     ToJson(At(one, "trainer_or_controller_node")), "}");
    for (const Value& rank : At(one, "ranks").items) {
      absl::StrAppend(&expectations, R"(, {"op": "expect", "of": "j.rank[)", At(rank, "world").text,
                      R"(]", "node": )", ToJson(At(rank, "node")), R"(, "gpu_ids": )",
                      ToJson(At(rank, "gpu_ids")), "}");
    }
    ExpectAmongOutcomes(observation, settings, At(one, "bundles"), expectations);

    const std::string text =
        absl::StrCat("{", NodesOfObservation(observation), R"(, "steps": [{"op": "train", "name": "j", )",
                     settings, "}, ", expectations, "]}");
    const Value passing = JsonOf(Ask(Question::kCheck, text));
    const Value run = JsonOf(Ask(Question::kRun, text, {.replay = At(passing, "passing.token").text}));
    for (const Value& seen : At(one, "ranks").items) {
      const Value& rank = At(run, "ranks." + At(seen, "world").text);
      EXPECT_EQ(At(rank, "local_rank").number, At(seen, "local").number) << text;
      EXPECT_EQ(At(rank, "node_rank").number, At(seen, "node_rank").number) << text;
      EXPECT_EQ(At(rank, "visible_devices").text, At(seen, "CUDA_VISIBLE_DEVICES").text) << text;
    }
  }
}

}  // namespace
}  // namespace pgsim::sim
