#include <gmock/gmock.h>

#include <set>

#include "sim/check/search/brancher.h"
#include "sim/ray/cluster/amount.h"
#include "sim/ray/cluster/device_shares.h"
#include "sim/ray/cluster/labels.h"
#include "sim/ray/cluster/order.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

TEST(Amount, TruncatesAsRayDoes) {
  EXPECT_EQ(ToAmount(0.33337), 3333);
  EXPECT_EQ(ToAmount(0.57), 5699);
  EXPECT_EQ(ToAmount(0.0003), 2);
  EXPECT_EQ(ToAmount(1000.5), 10'005'000);
  EXPECT_EQ(ToAmount(1e14), 1'000'000'000'000'000'000);
}

TEST(Amount, LosesOneMoreUnitBetweenProcesses) {
  EXPECT_EQ(ToAmount(0.57005), 5699);
  EXPECT_EQ(ToAmount(0.00035), 2);
}

std::vector<int> DevicesFor(Amount amount, const std::vector<Amount>& free) {
  Shares shares;
  if (!PickDevices(kGpu, amount, free, shares)) return {};
  std::vector<int> devices;
  for (const Share& share : shares) devices.push_back(share.device);
  return devices;
}

TEST(Devices, WholeAmountsTakeTheLowestUntouchedOnes) {
  EXPECT_THAT(DevicesFor(2 * kUnit, {5000, kUnit, 0, kUnit, kUnit}), testing::ElementsAre(1, 3));
}

TEST(Devices, FractionsTakeTheTightestFitAndNeverSpan) {
  EXPECT_THAT(DevicesFor(3000, {kUnit, 5000, 4000, 4000, 2000}), testing::ElementsAre(2));
  EXPECT_THAT(DevicesFor(6000, {4000, 4000}), testing::IsEmpty());
  EXPECT_THAT(DevicesFor(15000, {kUnit, kUnit, 7000}), testing::ElementsAre(0, 2));
}

TEST(Labels, ANodeWithoutTheKeyPassesOnlyNegatedForms) {
  const auto matches = [](const std::string& written, const Labels& labels) {
    return Must(ParseSelector({{"zone", written}}))[0].Matches(labels);
  };
  EXPECT_TRUE(matches("in(a, b)", {{"zone", "b"}}));
  EXPECT_FALSE(matches("!in(a,b)", {{"zone", "b"}}));
  EXPECT_FALSE(matches("a", {}));
  EXPECT_TRUE(matches("!a", {}));
  EXPECT_TRUE(matches("!in(a,b)", {}));
  EXPECT_FALSE(ParseSelector({{"zone", "in(a,"}}).ok());
}

TEST(Order, DecidedPieceByPieceItGivesEveryPermutationOnceAndNeverContradictsItself) {
  std::set<std::vector<int32_t>> permutations;
  size_t plays = 0;
  const auto program = CompileText(R"({"nodes": [{"name": "a", "resources": {}}]})");
  const World unused(*program);
  Brancher brancher(nullptr);
  do {
    brancher.Begin(unused);
    Order<int32_t> order(ChoiceKind::kNodeOrder);
    std::vector<int32_t> low = {0, 1, 70};
    std::vector<int32_t> high = {1, 70, 130};
    const int32_t first_low = order.Nth(low, 0, brancher);
    const int32_t second_high = order.Nth(high, 1, brancher);
    std::vector<int32_t> all = {0, 1, 70, 130};
    order.SortFront(all, all.size(), brancher);
    permutations.insert(all);
    ++plays;
    EXPECT_EQ(first_low, all[all[0] == 130 ? 1 : 0]);
    std::erase(all, 0);
    EXPECT_EQ(second_high, all[1]);
  } while (brancher.Next());
  EXPECT_EQ(permutations.size(), 24);
  EXPECT_EQ(plays, 24);
}

}  // namespace
}  // namespace pgsim::sim
