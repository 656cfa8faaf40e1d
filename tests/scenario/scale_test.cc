// What makes large runs quick must change no result.
#include <gmock/gmock.h>

#include <tuple>

#include "absl/strings/str_cat.h"
#include "sim/check/judge/audit.h"
#include "sim/ray/core/placing.h"
#include "tests/support/random_scenario.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

class Diary final : public Observer {
 public:
  void OnNotice(const World& world, const Notice& notice) override {
    entries.emplace_back(notice.kind, notice.group, notice.work,
                         notice.kind == NoticeKind::kGroupPlaced ? world.groups[notice.group].Nodes()
                                                                 : std::vector{notice.node});
    failures += notice.kind == NoticeKind::kGroupFailed ? 1 : 0;
  }

  std::vector<std::tuple<NoticeKind, GroupId, WorkId, std::vector<NodeId>>> entries;
  int failures = 0;
};

Diary DiaryOf(const Program& program, Indexing indexing, uint64_t seed = 1) {
  World world(program);
  world.cluster.indexes().set_indexing(indexing);
  SeededChooser chooser(seed);
  Diary diary;
  while (Advance(world, chooser, diary)) {
  }
  return diary;
}

TEST(Indexes, ChangeNoRandomRun) {
  ForRandomScenarios(200, {.nodes = 14, .steps = 16, .expectations = 0}, [](const std::string& text) {
    const auto program = CompileText(text);
    const bool agree =
        DiaryOf(*program, Indexing::kAlways).entries == DiaryOf(*program, Indexing::kNever).entries;
    return agree ? "" : "the runs differ";
  });
}

TEST(Indexes, ChangeNoRunThatFillsALargerCluster) {
  const auto program = CompileText(R"({
    "nodes": [{"name": "c", "count": 30, "resources": {"CPU": 4}, "labels": {"zone": "a"}},
              {"name": "g", "count": 30, "resources": {"CPU": 6, "GPU": 2}, "labels": {"zone": "b"}}],
    "steps": [
      {"op": "placement_group", "name": "pg", "strategy": "SPREAD", "bundles": [{"count": 90, "resources": {"CPU": 1}}]},
      {"op": "concurrent", "steps": [
        {"op": "task", "name": "inside", "count": 120, "placement_group": "pg", "duration": 3},
        {"op": "task", "name": "plain", "count": 100, "duration": 2},
        {"op": "task", "name": "gpu", "count": 70, "num_gpus": 1, "duration": 5},
        {"op": "task", "name": "spread", "count": 100, "scheduling_strategy": "SPREAD", "duration": 4},
        {"op": "task", "name": "soft", "count": 60, "scheduling_strategy": {"soft": {"zone": "b"}}, "duration": 1},
        {"op": "actor", "name": "bare", "count": 20, "max_restarts": 1},
        {"op": "actor", "name": "free", "count": 20, "num_cpus": 0}]},
      {"op": "kill_node", "name": "g-3"},
      {"op": "advance", "seconds": 2},
      {"op": "drain_node", "name": "c-7"},
      {"op": "add_node", "name": "late", "resources": {"CPU": 8}},
      {"op": "actor", "name": "more", "count": 20}]})");
  EXPECT_EQ(DiaryOf(*program, Indexing::kWhenItPays).entries, DiaryOf(*program, Indexing::kNever).entries);
}

// Empty if every retry that is due and not on the agenda would only fail, and leave its group as it is.
std::string WronglySkipped(const World& world, int& skipped) {
  if (!world.agenda.starts.empty() || !world.queue.spinning.empty()) return "";
  const std::vector<GroupId>& listed = world.cache.attempts;
  for (const GroupId id : world.queue.backed_off) {
    const GroupPlan& plan = world.GroupPlanOf(id);
    const bool is_due = world.groups[id].tried_at_version != world.queue.version;
    if (std::count(listed.begin(), listed.end(), id) > 0) {
      if (!is_due) return plan.name + " is tried twice";
      continue;
    }
    for (uint64_t seed = 1; is_due && seed <= 4; ++seed, ++skipped) {
      SeededChooser chooser(seed);
      const Placement placement = PlaceByPolicy(world, id, chooser);
      Cluster cluster = world.cluster;
      std::vector<Bundle> bundles = world.groups[id].bundles;
      const AttemptStatus status = placement.attempt.status;
      if (status == AttemptStatus::kInfeasible) return plan.name + " would be parked";
      if (status == AttemptStatus::kPlaced &&
          ReserveBundles(cluster, plan.request, placement, bundles) == kNone)
        return plan.name + " would be placed";
    }
  }
  return "";
}

TEST(RetryFilter, SkipsOnlyRetriesThatWouldFail) {
  int skipped = 0;
  ForRandomScenarios(250, {.nodes = 4, .steps = 24, .expectations = 0}, [&](const std::string& text) {
    const auto program = CompileText(text);
    World world(*program);
    world.cache.most_retried_blindly = 0;
    SeededChooser chooser(1);
    Observer nobody;
    std::string fault;
    while (fault.empty() && Advance(world, chooser, nobody)) fault = WronglySkipped(world, skipped);
    return fault;
  });
  EXPECT_GT(skipped, 500);
}

// Each job holds a group for a second.
std::string JobsInAQueue(int count, const std::string& bundles) {
  return absl::StrCat(R"({"op": "job", "name": "j", "count": )", count, R"(, "steps": [
    {"op": "placement_group", "name": "pg", "bundles": )",
                      bundles, R"(}, {"op": "wait", "for": "pg"}, {"op": "advance", "seconds": 1}]})");
}

TEST(RetryFilter, TriesAWaitingGroupOnceMoreWhenItsTurnComes) {
  const auto program =
      CompileText(R"({"nodes": [{"name": "n", "count": 2, "resources": {"GPU": 2}}], "steps": [)" +
                  JobsInAQueue(200, R"([{"GPU": 1}, {"GPU": 1}])") + "]}");
  EXPECT_EQ(DiaryOf(*program, Indexing::kWhenItPays).failures, 198);
  EXPECT_EQ(RunWithSeed(*program).verdict, RunVerdict::kPass);
}

// Ray sends the GPU bundle to `b`, which alone has a CPU, until `b` has less free than `a`.
std::string CrowdThatNeedsLessRoom(const std::string& last_steps) {
  std::string steps;
  for (int group = 0; group < 40; ++group) {
    absl::StrAppend(&steps, R"({"op": "placement_group", "name": "g)", group,
                    R"(", "strategy": "STRICT_SPREAD", "bundles": [{"GPU": 1}, {"CPU": 1}]},)");
  }
  return R"({"nodes": [{"name": "a", "resources": {"GPU": 2}}, {"name": "b", "resources": {"GPU": 3, "CPU": 1, "X": 1}}],
             "steps": [)" +
         steps + last_steps + "]}";
}

TEST(RetryFilter, IsRetriedWhenRoomIsTakenAway) {
  const auto program = CompileText(CrowdThatNeedsLessRoom(
      R"({"op": "actor", "name": "hog", "num_cpus": 0, "num_gpus": 2, "resources": {"X": 1}})"));
  const std::vector<Group> groups = RunWithSeed(*program).state.world.groups;
  EXPECT_EQ(std::count_if(groups.begin(), groups.end(),
                          [](const Group& g) { return g.state == GroupState::kCreated; }),
            1);
}

TEST(RetryFilter, IsDiagnosedByHowItWouldFailNow) {
  // At first the group finds no node at all. Later it fits, and Ray's order misses that.
  std::string text = CrowdThatNeedsLessRoom(R"({"op": "remove_placement_group", "name": "hog"})");
  const std::string steps = R"("steps": [)";
  text.insert(text.find(steps) + steps.size(),
              R"({"op": "placement_group", "name": "hog", "bundles": [{"GPU": 3}, {"GPU": 2}]},)");
  const Value diagnoses = At(JsonOf(Ask(Question::kRun, text, {.fixes = false})), "diagnoses");
  ASSERT_FALSE(diagnoses.items.empty());
  for (const Value& diagnosis : diagnoses.items) {
    EXPECT_THAT(ToJson(diagnosis), testing::HasSubstr("which leaves no room for bundle 1"));
  }
}

}  // namespace
}  // namespace pgsim::sim
