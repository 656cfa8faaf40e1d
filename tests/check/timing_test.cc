#include <gtest/gtest.h>

#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

TEST(Waiting, EndsWithWhatNeverStarted) {
  const Value result = JsonOf(Ask(Question::kRun, R"({"nodes": [{"name": "a", "resources": {}}], "steps": [
    {"op": "actor", "name": "killed", "num_cpus": 1}, {"op": "actor", "name": "stuck", "num_cpus": 1},
    {"op": "kill_actor", "name": "killed"}, {"op": "advance", "seconds": 9}]})"));
  EXPECT_EQ(ToJson(At(result, "work.0.waited")), "null");
  EXPECT_EQ(At(result, "work.1.waited").number, 9);
}

}  // namespace
}  // namespace pgsim::sim
