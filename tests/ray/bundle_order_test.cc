#include "sim/ray/placement/bundle_order.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

namespace pgsim::sim {
namespace {

std::vector<int32_t> Indices(int count) {
  std::vector<int32_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::vector<int32_t> OrderOfEqualBundles(int count) {
  std::vector<int32_t> order = Indices(count);
  SortAsLibstdcxx(order, [](int32_t, int32_t) { return false; });
  return order;
}

TEST(BundleOrder, UpToSixteenEqualBundlesKeepTheirOrder) { EXPECT_EQ(OrderOfEqualBundles(16), Indices(16)); }

TEST(BundleOrder, FromSeventeenTheyArePermutedAsRayPlacedThem) {
  EXPECT_THAT(OrderOfEqualBundles(17),
              testing::ElementsAre(8, 16, 15, 14, 13, 12, 11, 10, 9, 0, 7, 6, 5, 4, 3, 2, 1));
  EXPECT_THAT(OrderOfEqualBundles(20),
              testing::ElementsAre(10, 19, 18, 17, 16, 15, 14, 13, 12, 11, 0, 9, 8, 7, 6, 5, 4, 3, 2, 1));
}

TEST(BundleOrder, CustomResourcesHashAsRayComparedThem) {
  EXPECT_EQ(ResourceNameHash("worker"), -7939567533391001571);
  EXPECT_EQ(ResourceNameHash("Y"), -7270215416734249113);
  EXPECT_EQ(ResourceNameHash("X"), -6403369633541735702);
  EXPECT_EQ(ResourceNameHash("Z"), 110878012593281357);
  EXPECT_EQ(ResourceNameHash("B"), 4199750530058918380);
  EXPECT_EQ(ResourceNameHash("custom"), 5359796410528087890);
  EXPECT_EQ(ResourceNameHash("accelerator_type:T4"), 6521035848220692713);
  EXPECT_EQ(ResourceNameHash("A"), 6919333181322027406);
  EXPECT_EQ(ResourceNameHash("accelerator_type:A100"), 9174959937451734511);
}

#ifdef __GLIBCXX__
TEST(BundleOrder, AgreesWithLibstdcxxItself) {
  for (int size = 1; size < 400; size += 3) {
    const auto before = [&](int32_t a, int32_t b) {
      return Scramble(a + size) % (1 + size % 7) < Scramble(b + size) % (1 + size % 7);
    };
    std::vector<int32_t> ours = Indices(size);
    std::vector<int32_t> theirs = ours;
    SortAsLibstdcxx(ours, before);
    std::sort(theirs.begin(), theirs.end(), before);
    EXPECT_EQ(ours, theirs) << size;
    const std::string name = std::string(size % 30, 'n') + "\xc3\xa9";
    EXPECT_EQ(ResourceNameHash(name), static_cast<int64_t>(std::hash<std::string>()(name)));
  }
}
#endif

}  // namespace
}  // namespace pgsim::sim
