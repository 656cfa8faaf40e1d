#include "sim/check/proof/proof.h"

#include <gtest/gtest.h>

#include <iostream>

#include "absl/strings/str_cat.h"
#include "sim/check/search/sampling.h"
#include "tests/support/near_proofs.h"
#include "tests/support/random_scenario.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

constexpr int64_t kNaiveStates = 150;
constexpr uint64_t kRunsAgainstAProof = 4;

struct ProofTally {
  int64_t scenarios = 0;
  int64_t always = 0;
  int64_t never = 0;
  int64_t exhausted = 0;  // Of the proofs: the naive search tried every run.
};

std::string FaultIn(const Proof& proof, const RunState& run) {
  const RunVerdict verdict = VerdictOf(run);
  if (proof.passes && verdict != (*proof.passes ? RunVerdict::kPass : RunVerdict::kFail))
    return absl::StrCat("a run ends as ", NameOf(verdict), ", though ", proof.reason);
  if (proof.all_starts && !FindBadEnds(run.world).empty()) return "a run is stuck, though " + proof.reason;
  const std::vector<Mark> marks = MarksBySource(run);
  for (size_t source = 0; source < marks.size(); ++source) {
    if (proof.marks[source].value_or(marks[source]) != marks[source])
      return absl::StrCat("expectation ", source);
  }
  return "";
}

// A naive search that does not finish has seen only runs that begin alike, so random ones are tried too.
std::string FaultInProofOf(const Program& program, ProofTally& tally, int64_t effort = 1) {
  ++tally.scenarios;
  const Proof proof = Prove(program, RunWithSeed(program).state);
  if (!proof.passes && !proof.all_starts) return "";
  tally.always += proof.passes == true ? 1 : 0;
  tally.never += proof.passes == false ? 1 : 0;
  const CheckResult naive = Must(Check(program, {.budget = kNaiveStates * effort, .reduce = false}));
  tally.exhausted += proof.passes && naive.scenario.is_complete ? 1 : 0;
  if (naive.met_horizon) return "a run meets the horizon";
  std::string fault;
  for (const std::optional<Route>& route : {naive.passing, naive.failing}) {
    if (!route) continue;
    RouteChooser chooser(*route);
    fault += FaultIn(proof, Must(RunOnce(program, chooser)).state);
  }
  for (uint64_t seed = 10;
       seed < 10 + kRunsAgainstAProof * effort && !naive.scenario.is_complete && fault.empty(); ++seed) {
    const std::optional<SampledRun> sampled =
        Must((seed % 2 == 0 ? SampleEvenly : SampleWithFavourites)(program, seed, {}));
    fault = sampled ? FaultIn(proof, sampled->run.state) : "no run";
  }
  return fault;
}

// Null if it is bad input, which a few of the drawn scenarios are.
std::shared_ptr<const Program> CompileIfValid(const std::string& text) {
  try {
    return CompileText(text);
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

// PGSIM_PROPERTY_FACTOR=400 gives each topic 100,000 scenarios.
void ExpectNoFalseProof(ProofTopic topic) {
  const int64_t wanted = int64_t{250} * SettingOr("PGSIM_PROPERTY_FACTOR", 1);
  const uint64_t first = uint64_t{1'000'000} * SettingOr("PGSIM_PROPERTY_SEED", 1);
  ProofTally tally;
  for (uint64_t seed = first; tally.scenarios < wanted; ++seed) {
    ASSERT_LT(seed - first, 2 * wanted) << "most scenarios are bad input";
    const std::string text = ScenarioNearProof(topic, seed);
    if (const auto program = CompileIfValid(text)) {
      ASSERT_EQ(FaultInProofOf(*program, tally), "") << text;
    }
  }
  std::cout << tally.scenarios << " scenarios: " << tally.always << " proved always, " << tally.never
            << " never; " << tally.exhausted << " of those exhausted by the naive search\n";
  EXPECT_GT(tally.always, wanted / 10);
  EXPECT_GT(tally.never, wanted / 20);
  EXPECT_LT(tally.always + tally.never, wanted * 9 / 10);
}

TEST(Proofs, HoldOnNodesAndDevices) { ExpectNoFalseProof(ProofTopic::kRoom); }
TEST(Proofs, HoldInsideGroups) { ExpectNoFalseProof(ProofTopic::kBundles); }
TEST(Proofs, HoldForJobsAndParents) { ExpectNoFalseProof(ProofTopic::kLifetimes); }
TEST(Proofs, HoldAsNodesComeAndGo) { ExpectNoFalseProof(ProofTopic::kNodes); }
TEST(Proofs, HoldForFrameworksAndExpectations) { ExpectNoFalseProof(ProofTopic::kInvariants); }

TEST(Proofs, HoldForEveryKindOfStep) {
  ProofTally tally;
  ForRandomScenarios(250, {.nodes = 3, .steps = 4, .expectations = 1},
                     [&](const std::string& text) { return FaultInProofOf(*CompileText(text), tally); });
  EXPECT_GT(tally.always + tally.never, 10);
}

// Each is named after a condition, and would get a false proof without it.
TEST(Proofs, AvoidEveryTrap) {
  ProofTally tally;
  for (const auto& program : CompileFile("tests/data/proof_traps.jsonl"))
    EXPECT_EQ(FaultInProofOf(*program, tally, 20), "") << program->scenario->name;
  EXPECT_GT(tally.scenarios, 80);
}

TEST(Proofs, DoNotPutASeparateTrainerWithRankZero) {
  const auto program =
      CompileText(R"({"nodes": [{"name": "n", "count": 2, "resources": {"CPU": 2, "GPU": 1}}],
    "steps": [{"op": "train", "name": "j", "use_gpu": true, "placement_strategy": "SPREAD"}]})",
                  {.train_separate_trainer_bundle = true});
  const RunResult run = RunWithSeed(*program);
  EXPECT_EQ(run.verdict, RunVerdict::kFail);
  EXPECT_EQ(FaultIn(Prove(*program, run.state), run.state), "");
}

// Each description begins with the verdict. The budget is far too small for a search of any that needs a
// proof.
TEST(Proofs, DecideOrdinaryJobs) {
  for (const char* file : {"tests/data/ordinary_jobs.jsonl", "tests/data/harder_jobs.jsonl"}) {
    for (const auto& program : CompileFile(file)) {
      const CheckResult result = Must(Check(*program, {.budget = 1500, .goal = Goal::kVerdict}));
      EXPECT_TRUE(program->scenario->description.starts_with(absl::StrCat(NameOf(result.verdict), ":")))
          << program->scenario->name << " is " << NameOf(result.verdict);
    }
  }
}

}  // namespace
}  // namespace pgsim::sim
