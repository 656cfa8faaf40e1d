#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <set>

#include "sim/input/documents/json.h"
#include "sim/input/documents/text_file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

// A file's folder names its target.
TEST(FuzzTargets, SurviveTheirSeedsAndPastFindings) {
  const std::map<std::string, void (*)(const std::string&)> targets = {
      {"json", FuzzJson}, {"yaml", FuzzYaml}, {"shell", FuzzShell}, {"csv", FuzzCsv}, {"engine", FuzzEngine}};
  int replayed = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(ProjectPath("tests/fuzz"))) {
    const auto target = targets.find(entry.path().parent_path().filename());
    if (target == targets.end()) continue;
    EXPECT_NO_THROW(target->second(Must(ReadFile(entry.path())))) << entry.path();
    ++replayed;
  }
  EXPECT_GE(replayed, 4);
}

TEST(FuzzTargets, MutateIntoManyScenariosThatTheReaderTakes) {
  const std::string first = Must(ReadFile(ProjectPath("scenarios/zero_resource.json")));
  std::set<std::string> accepted;
  for (uint32_t seed = 1; seed <= 100; ++seed) {
    const std::string mutant = MutateScenario(first, first, seed);
    if (ReadSmallScenario("f.json", Must(ParseJson("f.json", mutant)))) accepted.insert(mutant);
  }
  EXPECT_GT(accepted.size(), 25);
}

}  // namespace
}  // namespace pgsim::sim
