#include <gtest/gtest.h>

#include <map>

#include "absl/strings/str_cat.h"
#include "tests/support/random_scenario.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

// Whether `full` saw something that `proof` says cannot happen.
bool Refutes(const Seen& full, const Seen& proof) {
  return proof.is_complete && ((full.held && !proof.held) || (full.broke && !proof.broke));
}

std::string Disagreement(const CheckResult& a, const CheckResult& b) {
  if (Refutes(a.scenario, b.scenario) || Refutes(b.scenario, a.scenario))
    return absl::StrCat(NameOf(a.verdict), " against ", NameOf(b.verdict));
  for (size_t i = 0; i < a.expectations.size(); ++i) {
    if (Refutes(a.expectations[i], b.expectations[i]) || Refutes(b.expectations[i], a.expectations[i])) {
      return absl::StrCat("expectation ", i, ": ", NameOf(a.expectations[i].verdict()), " against ",
                          NameOf(b.expectations[i].verdict()));
    }
  }
  return "";
}

void ExpectTheVerdictsOfTheNaiveSearch(int cases, const ScenarioSize& size, int64_t budget = 1000) {
  int decided = 0;
  int open = 0;
  ForRandomScenarios(cases, size, [&](const std::string& text) {
    const auto program = CompileText(text);
    const CheckResult naive = Must(Check(*program, {.budget = budget, .reduce = false}));
    decided += naive.verdict != Verdict::kUnknown ? 1 : 0;
    for (const Seen& seen : naive.expectations) open += seen.verdict() == Verdict::kSometimes ? 1 : 0;
    return Disagreement(Must(Check(*program, {.budget = budget, .prove = false})), naive);
  });
  EXPECT_GT(decided, cases / 2);
  EXPECT_GT(open, 10);
}

TEST(ReducedSearch, GivesTheSameVerdictsAsTheNaiveOne) {
  ExpectTheVerdictsOfTheNaiveSearch(400, {.nodes = 3, .steps = 4});
}

TEST(ReducedSearch, GivesTheSameVerdictsOnHostsAndDevices) {
  ExpectTheVerdictsOfTheNaiveSearch(150, {.nodes = 2, .steps = 3, .has_devices = true});
}

// The reduction for the last equal actors, with cases that meet its conditions or just miss one.
TEST(ReducedSearch, GivesTheSameVerdictsOnTheLastActors) {
  Draws draws(1);
  const auto any = [&](const std::vector<std::string>& texts) { return texts[draws.Next() % texts.size()]; };
  std::map<Verdict, int> verdicts;
  for (int round = 0; round < 400 * SettingOr("PGSIM_PROPERTY_FACTOR", 1); ++round) {
    const std::vector<std::string> requests = {R"("num_cpus": 1)", R"("num_cpus": 2)", R"("num_cpus": 3)",
                                               R"("num_gpus": 1)", R"("num_gpus": 0.6)"};
    const std::string where = any({"", R"(, "placement_group": "pg")"});
    const std::string request = any(requests) + where;
    const std::string text = absl::StrCat(
        R"({"nodes": [{"name": "a", "resources": {"CPU": 5, "GPU": 2}}, {"name": "b", "resources": {"CPU": 6, "GPU": 2}}], "steps": [
        {"op": "placement_group", "name": "pg", "strategy": "SPREAD", "bundles": [)",
        any({R"({"CPU": 1})", R"({"CPU": 2, "GPU": 1})"}), ",",
        any({R"({"CPU": 2, "GPU": 1})", R"({"CPU": 1}, {"CPU": 3})"}),
        R"(]}, {"op": "actor", "name": "old", )", any(requests), any({"", where}), "},",
        any({"", R"({"op": "wait", "for": "old"},)",
             R"({"op": "wait", "for": "old"}, {"op": "kill_actor", "name": "old"},)"}),
        R"({"op": "actor", "name": "x", "count": )", any({"1", "2"}), ",", request,
        R"(}, {"op": "actor", "name": "y", )", any({request, any(requests) + where}), "}]}");
    const auto program = CompileText(text);
    const CheckResult reduced = Must(Check(*program, {.prove = false}));
    ++verdicts[reduced.verdict];
    // Even a naive search that does not finish refutes a proof by one run.
    ASSERT_EQ(Disagreement(reduced, Must(Check(*program, {.budget = 600, .reduce = false}))), "") << text;
  }
  for (const Verdict verdict : {Verdict::kAlways, Verdict::kSometimes, Verdict::kNever})
    EXPECT_GT(verdicts[verdict], 10);
}

// `tools/test --all` runs it.
TEST(ReducedSearch, DISABLED_GivesTheSameVerdictsOnLargerScenarios) {
  ExpectTheVerdictsOfTheNaiveSearch(150, {.nodes = 4, .steps = 8}, 20000);
}

void ExpectNoRefutationBySeededRuns(int cases, const ScenarioSize& size) {
  ForRandomScenarios(cases, size, [](const std::string& text) {
    const auto program = CompileText(text);
    CheckResult sampled{.expectations = std::vector<Seen>(program->expect_steps.size())};
    for (uint64_t seed = 1; seed <= 20; ++seed) {
      const RunResult run = RunWithSeed(*program, seed);
      (run.verdict == RunVerdict::kPass ? sampled.scenario.held : sampled.scenario.broke) = true;
      const std::vector<Mark> marks = MarksBySource(run.state);
      for (size_t i = 0; i < marks.size(); ++i) {
        sampled.expectations[i].held |= marks[i] == Mark::kHeld;
        sampled.expectations[i].broke |= marks[i] == Mark::kBroken;
      }
    }
    return Disagreement(Must(Check(*program, {.budget = 1000})), sampled);
  });
}

TEST(ReducedSearch, IsNeverRefutedByASeededRun) {
  ExpectNoRefutationBySeededRuns(200, {.nodes = 4, .steps = 7});
}

TEST(ReducedSearch, IsNeverRefutedOnHostsAndDevices) {
  ExpectNoRefutationBySeededRuns(80, {.nodes = 3, .steps = 6, .has_devices = true});
}

TEST(ReducedSearch, ItsWitnessesReplay) {
  ForRandomScenarios(150, {.nodes = 4, .steps = 5}, [](const std::string& text) -> std::string {
    const auto program = CompileText(text);
    const CheckResult result = Must(Check(*program, {.budget = 300}));
    for (const auto& [route, verdict] :
         {std::pair{result.passing, RunVerdict::kPass}, {result.failing, RunVerdict::kFail}}) {
      if (!route) continue;
      const Route parsed = Must(ParseToken(TokenOf(*program, *route)));
      RouteChooser chooser(parsed);
      if (Must(RunOnce(*program, chooser)).verdict != verdict || chooser.went_astray())
        return absl::StrCat("no replay of ", NameOf(verdict));
    }
    return "";
  });
}

}  // namespace
}  // namespace pgsim::sim
