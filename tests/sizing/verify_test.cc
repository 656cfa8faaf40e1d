#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "sim/sizing/solver/fit.h"
#include "tests/sizing/builders.h"

namespace pgsim::fit {
namespace {

std::string FlawIn(const Problem& problem, const std::vector<Assignment>& placement) {
  return std::string(CheckPlacement(problem, placement).message());
}

std::string RefusalOf(const Problem& problem) { return std::string(Solve(problem).status().message()); }

TEST(FitCheck, JudgesNodesRulesAndLabels) {
  Problem problem = Cluster(3, {Cpu(2)});
  problem.node_sets = {{0, 1}};
  AddGroup(problem, Rule::kSameNode, 2, {Cpu(1)}, 0);
  AddGroup(problem, Rule::kDistinctNodes, 2, {Cpu(1)});
  EXPECT_EQ(FlawIn(problem, {{0}, {0}, {1}, {2}}), "");
  EXPECT_EQ(FlawIn(problem, {{0}}), "1 assignments for 4 bundles");
  EXPECT_EQ(FlawIn(problem, {{0}, {0}, {1}, {3}}), "bundle 3 is on an unknown node");
  EXPECT_EQ(FlawIn(problem, {{2}, {2}, {0}, {1}}), "bundle 0 is on a node that its labels exclude");
  EXPECT_EQ(FlawIn(problem, {{0}, {1}, {1}, {2}}), "bundle 1 is apart from its group");
  EXPECT_EQ(FlawIn(problem, {{0}, {0}, {1}, {1}}), "bundle 3 shares a node with another of its group");
  EXPECT_EQ(FlawIn(problem, {{0}, {0}, {0}, {1}}), "bundle 2 overfills its node");
}

TEST(FitCheck, JudgesDevices) {
  Problem problem = Cluster(1, {Gpu(3)});
  AddGroup(problem, Rule::kAny, 1, {Gpu(1.5)});
  const auto flaw = [&](const std::vector<DeviceShare>& shares) { return FlawIn(problem, {{0, shares}}); };
  EXPECT_EQ(flaw({{1, 2, kUnit}, {1, 0, 5000}}), "");
  EXPECT_EQ(flaw({{1, 0, kUnit}, {1, 0, 5000}}), "bundle 0 overfills a device");
  EXPECT_EQ(flaw({{1, 3, kUnit}, {1, 0, 5000}}), "bundle 0 overfills a device");
  EXPECT_EQ(flaw({{1, 0, 7500}, {1, 1, 7500}}), "bundle 0 has a fraction that spans devices");
  EXPECT_EQ(flaw({{1, 0, kUnit}}), "bundle 0 does not hold the devices that it asked for");
  EXPECT_EQ(flaw({{1, 0, kUnit}, {1, 1, 5000}, {0, 0, 1}}),
            "bundle 0 holds a device that it did not ask for");
}

TEST(FitValidate, NamesWhatIsMalformed) {
  EXPECT_EQ(RefusalOf(Cluster(1, {Cpu(-1)})), "node 0 has a negative amount");
  EXPECT_EQ(RefusalOf(Cluster(1, {Gpu(1.5)})), "node 0 has a fractional number of devices");
  EXPECT_EQ(RefusalOf(Cluster(1, {Cpu(1), Cpu(2)})), "node 0 lists a resource twice");
  EXPECT_EQ(RefusalOf(Cluster(1, {{7, 1}})), "node 0 has an unknown resource");
  Problem problem = Cluster(2, {});
  AddGroup(problem, Rule::kAny, 1, {}, 0);
  EXPECT_EQ(RefusalOf(problem), "bundle 0 has an unknown node set");
  problem.node_sets = {{1, 0}};
  EXPECT_EQ(RefusalOf(problem), "node set 0 is not ascending");
  problem.nodes[1].devices = {{0, {kUnit}}};
  EXPECT_EQ(RefusalOf(problem), "node 1 lists devices of a pooled resource");
}

}  // namespace
}  // namespace pgsim::fit
