#include "sim/output/page/frames.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/check/judge/facts.h"
#include "sim/input/documents/json.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

using ::testing::ElementsAre;

Value FramesOf(const Program& program, int64_t most_frames = 1000) {
  JsonWriter json;
  json.Map([&] { WriteFrames(program, {.seed = 1}, most_frames, json); });
  return Must(ParseJson("frames", std::move(json).Finish()));
}

// For each frame, one field of its changes of one kind.
std::vector<std::string> ChangesIn(const Value& frames, const std::string& kind, const std::string& field) {
  std::vector<std::string> texts;
  for (const Value& frame : At(frames, "frames").items) {
    std::string& text = texts.emplace_back();
    for (const Value& record : At(frame, kind).items)
      absl::StrAppend(&text, text.empty() ? "" : " ", At(record, field).text);
  }
  return texts;
}

// The last record of each thing, by its id or its group and index.
std::map<std::pair<int, int>, const Value*> LastRecords(const Value& frames, const std::string& kind) {
  std::map<std::pair<int, int>, const Value*> records;
  for (const Value& frame : At(frames, "frames").items) {
    for (const Value& record : At(frame, kind).items) {
      const auto number = [&](const char* key) { return static_cast<int>(At(record, key).number); };
      records[kind == "bundles" ? std::pair(number("group"), number("index")) : std::pair(number("id"), 0)] =
          &record;
    }
  }
  return records;
}

void ExpectFramesEndsAsTheRun(const Program& program, int64_t most_frames) {
  SCOPED_TRACE(program.scenario->name);
  const World world = RunWithSeed(program).state.world;
  const Value frames = FramesOf(program, most_frames);
  const auto work = LastRecords(frames, "work");
  for (WorkId id{0}; id < program.work_count(); ++id) {
    const Work& real = world.work[id];
    ASSERT_EQ(work.contains({id, 0}), real.state != WorkState::kNotSubmitted);
    if (real.state == WorkState::kNotSubmitted) continue;
    EXPECT_EQ(At(*work.at({id, 0}), "state").text, NameOf(real.state));
    EXPECT_EQ(At(*work.at({id, 0}), "node").number, real.state == WorkState::kPending ? kNone : real.node);
  }
  for (const auto& [key, record] : LastRecords(frames, "groups"))
    EXPECT_EQ(At(*record, "state").text, NameOf(world.groups[GroupId(key.first)].state));

  // What the page draws on a node's GPUs must add up to what the node has given out.
  std::vector<double> drawn(program.topology.node_count());
  const auto draw = [&](const Value& record, const std::string& shares) {
    for (const Value& share : At(record, shares).items) {
      if (share.items[0].number == kGpu) drawn[At(record, "node").number] += share.items[2].number;
    }
  };
  for (const auto& [key, record] : LastRecords(frames, "bundles")) {
    if (At(*record, "node").number != kNone) draw(*record, "shares");
  }
  for (const auto& [key, record] : work) {
    if (At(*record, "state").text == "RUNNING" && At(*record, "group").number == kNone)
      draw(*record, "devices");
  }
  for (NodeId node{0}; node < std::ssize(drawn); ++node) {
    const Amount used = world.cluster.Total(node, kGpu) - world.cluster.Free(node, kGpu);
    EXPECT_NEAR(drawn[node], world.cluster.IsUp(node) ? ToDouble(used) : 0, 1e-6);
  }
}

TEST(Frames, ChangesAddUpToTheEndOfTheRun) {
  for (const char* rules : {"devices", "faults", "recovery", "jobs", "train"}) {
    for (const auto& program : CompileFile(absl::StrCat("tests/data/rules/", rules, ".jsonl"))) {
      ExpectFramesEndsAsTheRun(*program, 1000);
      ExpectFramesEndsAsTheRun(*program, 2);
    }
  }
}

TEST(Frames, ShowsWhatAJobMakesAndFreesWithinOneStep) {
  const Value frames = FramesOf(*CompileText(R"({"nodes": [{"name": "a", "resources": {"GPU": 1}}], "steps": [
    {"op": "job", "name": "j", "steps": [
      {"op": "placement_group", "name": "pg", "bundles": [{"GPU": 1}]}, {"op": "wait", "for": "pg"}]}]})"));
  EXPECT_THAT(ChangesIn(frames, "groups", "state"), ElementsAre("", "", "CREATED", "REMOVED"));
  EXPECT_THAT(ChangesIn(frames, "bundles", "node"), ElementsAre("", "", "0", "-1"));
}

TEST(Frames, AFrameHoldsOnlyWhatHasChanged) {
  const Value frames =
      FramesOf(*CompileText(R"({"nodes": [{"name": "n", "count": 3, "resources": {"CPU": 1}}],
    "steps": [{"op": "actor", "name": "w", "num_cpus": 1, "label_selector": {"ray.io/node-id": "n-2"}},
              {"op": "expect", "of": "w", "state": "RUNNING"}, {"op": "kill_node", "name": "n-1"}]})"));
  EXPECT_THAT(ChangesIn(frames, "nodes", "id"), ElementsAre("0 1 2", "2", "", "1"));
  EXPECT_THAT(ChangesIn(frames, "work", "state"), ElementsAre("", "RUNNING", "", ""));
}

TEST(Frames, SaysWhySomethingWaitsUntilItStarts) {
  const Value frames = FramesOf(*CompileText(R"({"nodes": [{"name": "a", "resources": {"CPU": 1}}], "steps": [
    {"op": "placement_group", "name": "pg", "bundles": [{"GPU": 1}]},
    {"op": "add_node", "name": "b", "resources": {"GPU": 1}}]})"));
  EXPECT_THAT(At(frames, "frames.1.groups.0.why").text, ::testing::HasSubstr("INFEASIBLE"));
  EXPECT_EQ(ToJson(At(frames, "frames.2.groups")), R"([{"id":0,"state":"CREATED"}])");
}

TEST(Frames, ALongRunIsThinnedButKeepsItsFirstBreach) {
  std::string steps;
  for (int step = 0; step < 60; ++step) {
    absl::StrAppend(&steps, R"({"op": "actor", "name": "w)", step, R"(", "num_cpus": 1},)");
    if (step == 32) steps += R"({"op": "expect", "of": "w0", "node": "b"},)";
  }
  const Value frames = FramesOf(*CompileText(R"({"nodes": [{"name": "a", "resources": {"CPU": 64}},
    {"name": "b", "resources": {}}], "steps": [)" +
                                             steps + "]}"),
                                5);
  EXPECT_EQ(At(frames, "skips_steps").text, "true");
  EXPECT_LE(At(frames, "frames").items.size(), 7);
  std::vector<std::string> breaches;
  for (const Value& frame : At(frames, "frames").items) {
    for (const Value& broken : At(frame, "broken").items)
      breaches.push_back(At(frame, "step").text + " " + ToJson(At(broken, "nodes")));
  }
  EXPECT_THAT(breaches, ElementsAre("34 [0]"));
}

}  // namespace
}  // namespace pgsim::sim
