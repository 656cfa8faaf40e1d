#include <gtest/gtest.h>

#include <algorithm>

#include "sim/explain/diagnosis.h"
#include "sim/scenario/compile.h"
#include "sim/sizing/fit_scenario.h"
#include "tests/support/random_scenario.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

// The finder's proof comes from the reduced search, so this asks runs that it has not seen.
int CountWorkingFixes(int cases, const ScenarioSize& size) {
  int fixes = 0;
  ForRandomScenarios(cases, size, [&](const std::string& text) -> std::string {
    const auto program = CompileText(text);
    const RunResult run = RunWithSeed(*program);
    for (const Diagnosis& diagnosis : Must(Explain(run)).diagnoses) {
      for (const Fix& fix : diagnosis.fixes) {
        ++fixes;
        const auto fixed = Must(Compile(fix.checked));
        for (uint64_t seed = 2; seed <= 12; ++seed) {
          if (RunWithSeed(*fixed, seed).verdict != RunVerdict::kPass) return "does not work: " + fix.text;
        }
      }
    }
    return "";
  });
  return fixes;
}

TEST(Fixes, EachOneProposedWorksForEverySeed) {
  EXPECT_GT(CountWorkingFixes(120, {.nodes = 3, .steps = 4, .expectations = 1}), 30);
}

TEST(Fixes, ThoseForHostsAndDevicesDoToo) {
  EXPECT_GT(CountWorkingFixes(60, {.nodes = 2, .steps = 3, .expectations = 2, .has_devices = true}), 3);
}

TEST(Diagnoses, CoverEveryFailureAndNeverContradictFit) {
  int impossible = 0;
  ForRandomScenarios(
      1500, {.nodes = 3, .steps = 7, .expectations = 1}, [&](const std::string& text) -> std::string {
        const auto program = CompileText(text);
        const RunResult run = RunWithSeed(*program);
        const World& world = run.state.world;
        const std::vector<Diagnosis> diagnoses = Must(Explain(run, false)).diagnoses;
        if (diagnoses.empty() && !FindLooseEnds(world).empty()) return "something is stuck with no diagnosis";
        const bool has_impossible = std::any_of(diagnoses.begin(), diagnoses.end(), [&](const Diagnosis& d) {
          // Nodes may have joined since something was given up.
          return d.world == &world && d.party.group != kNone && d.state == "PENDING" &&
                 (d.code == Code::kNeverFits || d.code == Code::kDoesNotFitTogether);
        });
        impossible += has_impossible ? 1 : 0;
        return has_impossible && Must(FitAtEnd(world, {})).answer.fits != false
                   ? "it never fits, and yet fit finds a placement"
                   : "";
      });
  EXPECT_GT(impossible, 50);
}

}  // namespace
}  // namespace pgsim::sim
