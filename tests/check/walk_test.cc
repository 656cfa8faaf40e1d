#include "sim/check/search/walk.h"

#include <gtest/gtest.h>

#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

class EndCounter final : public Visitor {
 public:
  bool IsWorthContinuing(const RunState& /*state*/, int32_t /*depth*/) override { return true; }
  void OnEnd(const RunState& /*state*/, const std::vector<Pick>& /*picks*/, int32_t /*depth*/) override {
    ++ends;
  }

  int64_t ends = 0;
};

TEST(Walker, LosesNothingByStopping) {
  const auto program = CompileText(R"({"nodes": [{"name": "n", "count": 2, "resources": {"CPU": 1}}],
    "steps": [{"op": "task", "name": "t", "count": 3, "duration": 1}]})");
  const auto states_and_ends = [&](int64_t states_at_a_time) {
    EndCounter counter;
    Walker walker(*program, nullptr, counter);
    int64_t states = 0;
    for (bool is_over = false; !is_over;) {
      Allowance allowance{states_at_a_time};
      is_over = Must(walker.Continue(allowance));
      states += states_at_a_time - allowance.states;
    }
    return std::pair(states, counter.ends);
  };
  EXPECT_GT(states_and_ends(1'000'000).second, 10);
  EXPECT_EQ(states_and_ends(1), states_and_ends(1'000'000));
}

}  // namespace
}  // namespace pgsim::sim
