// `run` and `check` under policies other than Ray's.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "sim/lab/compare/comparison.h"
#include "sim/lab/policies/registry.h"
#include "sim/scenario/compile.h"
#include "tests/support/random_scenario.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

using testing::HasSubstr;

std::shared_ptr<const Program> CompileUnder(const std::string& policy, const std::string& text) {
  Scenario scenario = *CompileText(text)->scenario;
  UsePolicy(policy, scenario);
  return Must(Compile(std::move(scenario)));
}

bool Contradict(const Seen& a, const Seen& b) {
  const auto misses = [](const Seen& proof, const Seen& other) {
    return proof.is_complete && ((other.held && !proof.held) || (other.broke && !proof.broke));
  };
  return misses(a, b) || misses(b, a);
}

// Each scenario with a group goes to the next policy.
void ForScenariosUnderPolicies(int cases, const ScenarioSize& size,
                               const std::function<std::string(const Program&)>& property) {
  std::vector<std::string> policies = PolicyNames();
  std::erase(policies, kRayPolicy);
  ForRandomScenarios(cases, size, [&](const std::string& text) -> std::string {
    const std::string& policy = policies[Digest().AddText(text).low % policies.size()];
    const auto program = CompileUnder(policy, text);
    const std::string fault = program->groups.empty() ? "" : property(*program);
    return fault.empty() ? "" : absl::StrCat(fault, " under ", policy);
  });
}

TEST(OtherPolicies, GiveTheSameVerdictsInTheReducedSearchAsInTheNaiveOne) {
  int decided = 0;
  ForScenariosUnderPolicies(200, {.nodes = 3, .steps = 4}, [&](const Program& program) {
    const CheckResult naive = Must(Check(program, {.budget = 400, .reduce = false}));
    const CheckResult reduced = Must(Check(program, {.budget = 400}));
    decided += naive.verdict != Verdict::kUnknown ? 1 : 0;
    bool differ = Contradict(naive.scenario, reduced.scenario);
    for (size_t i = 0; i < naive.expectations.size(); ++i)
      differ = differ || Contradict(naive.expectations[i], reduced.expectations[i]);
    for (uint64_t seed = 1; seed <= 3; ++seed) {
      const RunVerdict verdict = RunWithSeed(program, seed).verdict;
      const Seen sampled{.held = verdict == RunVerdict::kPass, .broke = verdict == RunVerdict::kFail};
      differ = differ || Contradict(sampled, reduced.scenario);
    }
    return differ ? "the searches differ" : "";
  });
  EXPECT_GT(decided, 45);
}

// Every run is audited: groups are whole, strict strategies and selectors hold, and no device is overdrawn.
TEST(OtherPolicies, PassTheAuditAndRunAlikeWithCachedScores) {
  ForScenariosUnderPolicies(200, {.nodes = 6, .steps = 14}, [](const Program& program) {
    const auto places_under = [&](Indexing indexing) {
      RunResult run{RunState(program)};
      run.state.world.cluster.indexes().set_indexing(indexing);
      SeededChooser chooser(1);
      if (const absl::Status status = RunToEnd(run, chooser, nullptr); !status.ok())
        throw std::runtime_error(MessageOf(status));
      std::vector<std::vector<NodeId>> places;
      for (const Group& group : run.state.world.groups) places.push_back(group.Nodes());
      return places;
    };
    return places_under(Indexing::kAlways) == places_under(Indexing::kNever) ? "" : "the runs differ";
  });
}

constexpr const char* kFragmenting = R"({
  "nodes": [{"name": "n", "count": 2, "resources": {"CPU": 8, "GPU": 4}}],
  "steps": [{"op": "placement_group", "name": "a", "bundles": [{"GPU": 1}]},
            {"op": "placement_group", "name": "b", "bundles": [{"GPU": 1}]},
            {"op": "placement_group", "name": "whole", "bundles": [{"GPU": 4}]}]})";

TEST(OtherPolicies, ChangeTheVerdictAndSaySo) {
  EXPECT_EQ(Ask(Question::kCheck, kFragmenting).verdict, "never");
  EXPECT_EQ(Ask(Question::kCheck, kFragmenting, {.policy = "ray"}).verdict, "never");
  EXPECT_EQ(Ask(Question::kCheck, kFragmenting, {.policy = "random"}).verdict, "sometimes");
  const Result packed = Ask(Question::kCheck, kFragmenting, {.policy = "best-fit"});
  EXPECT_EQ(packed.verdict, "always");
  EXPECT_THAT(packed.assumptions, testing::Contains(HasSubstr("best-fit")));
}

TEST(OtherPolicies, RefuseAnUnknownNameWithTheList) {
  const Result result = Ask(Question::kRun, kFragmenting, {.policy = "bestfit"});
  EXPECT_EQ(result.status, Status::kBadInput);
  for (const std::string& name : PolicyNames()) EXPECT_THAT(result.error, HasSubstr(name));
}

TEST(OtherPolicies, AreBlamedForTheirOwnMisses) {
  const Result result = Ask(Question::kRun, R"({
    "nodes": [{"name": "a", "resources": {"GPU": 4}}, {"name": "b", "resources": {"GPU": 1, "CPU": 1}},
              {"name": "c", "resources": {"CPU": 64, "GPU": 8}, "labels": {"kept": "yes"}}],
    "steps": [{"op": "placement_group", "name": "pg", "strategy": "STRICT_SPREAD", "bundles": [{"GPU": 1}, {"CPU": 1}],
               "bundle_label_selector": [{"kept": "!yes"}, {"kept": "!yes"}]}]})",
                            {.policy = "best-fit"});
  EXPECT_THAT(result.text, HasSubstr("fits now, but the policy best-fit"));
  EXPECT_THAT(result.text, HasSubstr("policy best-fit; seed 1"));
}

}  // namespace
}  // namespace pgsim::sim
