// The audit must be able to fail.
#include "sim/check/judge/audit.h"

#include <gmock/gmock.h>

#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

class AuditOfCorruptedState : public testing::Test {
 protected:
  std::string Complaint() const { return MessageOf(Audit(world)); }

  std::shared_ptr<const Program> program = CompileText(R"({
    "nodes": [{"name": "n", "count": 2, "resources": {"CPU": 4, "GPU": 2}}],
    "steps": [
      {"op": "placement_group", "name": "pg", "strategy": "STRICT_SPREAD", "bundles": [{"CPU": 1, "GPU": 1}, {"CPU": 1, "GPU": 1}]},
      {"op": "actor", "name": "w", "num_gpus": 1, "placement_group": "pg", "bundle_index": 0}]})");
  World world = RunWithSeed(*program).state.world;
};

TEST_F(AuditOfCorruptedState, AcceptsTheTrueOne) { EXPECT_EQ(Complaint(), ""); }

TEST_F(AuditOfCorruptedState, FindsALeak) {
  world.cluster.Take(kHead, {kCpu, kNone, 1});
  EXPECT_THAT(Complaint(), testing::HasSubstr("the amounts on n-0 do not balance"));
}

TEST_F(AuditOfCorruptedState, FindsAWrongDevice) {
  world.work[WorkId(0)].charges[1].share.device = 1;
  EXPECT_THAT(Complaint(), testing::HasSubstr("w holds something that is not there"));
}

TEST_F(AuditOfCorruptedState, FindsWorkAwayFromItsBundle) {
  world.work[WorkId(0)].node = NodeId(1 - world.work[WorkId(0)].node);
  EXPECT_THAT(Complaint(), testing::HasSubstr("w runs outside its bundle"));
}

TEST_F(AuditOfCorruptedState, FindsABrokenStrictSpread) {
  world.groups[GroupId(0)].bundles[1].node = world.groups[GroupId(0)].bundles[0].node;
  EXPECT_THAT(Complaint(), testing::HasSubstr("pg breaks STRICT_SPREAD"));
}

TEST(Audit, AllowsNegativeCpuOnlyToATaskThatWoke) {
  const auto program = CompileText(R"({
    "nodes": [{"name": "n", "resources": {"CPU": 1}}], "horizon": 50,
    "steps": [
      {"op": "job", "name": "timer", "duration": 10},
      {"op": "task", "name": "parent", "duration": 100, "steps": [{"op": "wait", "for": "timer"}]},
      {"op": "actor", "name": "rival", "num_cpus": 1}]})");
  World world = RunWithSeed(*program).state.world;
  EXPECT_EQ(world.cluster.Free(kHead, kCpu), -kUnit);
  EXPECT_TRUE(Audit(world).ok());
  world.work[WorkId(1)].woke = false;
  EXPECT_FALSE(Audit(world).ok());
}

}  // namespace
}  // namespace pgsim::sim
