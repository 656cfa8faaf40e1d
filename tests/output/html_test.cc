#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "pgsim/pgsim.h"
#include "sim/input/documents/json.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string PageFor(Question question, const std::vector<Source>& sources, int threads = 1) {
  return HtmlReport(Answer(question, sources, {.threads = threads, .page = true}));
}

// As a browser finds it: up to the first end tag.
Value DataInPage(const std::string& page, const std::string& id) {
  const size_t start = page.find('>', page.find("id=\"" + id + "\"")) + 1;
  return Must(ParseJson(id, page.substr(start, page.find("</script", start) - start)));
}

TEST(Page, NamesCannotLeaveTheirData) {
  const std::string name = "</script><!-- script --><img src=x>&amp;";
  const std::string text = R"({"name": ")" + name + R"(", "nodes": [{"name": ")" + name +
                           R"(", "resources": {}}], "steps": [{"op": "actor", "name": "w", "num_cpus": 0}]})";
  const std::string page = PageFor(Question::kRun, {{"<u>.json", text}});
  EXPECT_THAT(page, Not(HasSubstr("<img")));
  EXPECT_THAT(page, Not(HasSubstr("<u>")));
  EXPECT_EQ(At(DataInPage(page, "index"), "entries.0.name").text, name);
  EXPECT_EQ(At(DataInPage(page, "scenario-0"), "runs.0.nodes.0.name").text, name);
}

TEST(Page, SometimesHasBothRunsAndBadInputItsMessage) {
  const std::string page =
      PageFor(Question::kCheck,
              {{"bad.json", "{}"}, {ProjectPath("scenarios/stuck/sometimes/two_jobs_each_hold_half.json")}});
  const Value index = DataInPage(page, "index");
  EXPECT_EQ(At(index, "entries.0.verdict").text, "bad input");
  EXPECT_THAT(At(index, "entries.0.message").text, HasSubstr("bad.json:1:1: "));
  const Value scenario = DataInPage(page, "scenario-1");
  EXPECT_EQ(At(scenario, "runs.0.verdict").text, "pass");
  EXPECT_EQ(At(scenario, "runs.1.verdict").text, "fail");
  EXPECT_EQ(At(scenario, "runs.1.diagnoses.0.code").text, "deadlock");
}

TEST(Page, HoldsAScenarioThatCameFromNoFile) {
  const std::string text = R"({"nodes": [{"name": "n", "resources": {"CPU": 1}}],
                               "steps": [{"op": "actor", "name": "w", "num_cpus": 2}]})";
  const Value data = DataInPage(PageFor(Question::kCheck, {{"-", text}}), "scenario-0");
  EXPECT_EQ(At(data, "saved.replay_prefix").text, "pgsim run scenario.json --replay");
  const Source saved{"scenario.json", At(data, "saved.text").text};
  EXPECT_EQ(Answer(Question::kRun, {saved}, {.replay = At(data, "runs.0.token").text}).at(0).verdict, "fail");
  const std::string of_file = PageFor(Question::kRun, {{ProjectPath("scenarios/zero_resource.json")}});
  EXPECT_EQ(DataInPage(of_file, "scenario-0").Find("saved"), nullptr);
}

TEST(Page, RefersToNothingOutsideItself) {
  const std::string page = HtmlReport({});
  EXPECT_THAT(page, HasSubstr("export function start()"));
  EXPECT_THAT(page, HasSubstr("--group-0:"));
  for (const char* reference : {"://", "src=", "href=", "url(", "import "})
    EXPECT_THAT(page, Not(HasSubstr(reference)));
}

TEST(Page, IsTheSameOnAnyNumberOfThreads) {
  const std::vector<Source> sources = {{ProjectPath("scenarios/frameworks")}};
  EXPECT_TRUE(PageFor(Question::kRun, sources, 1) == PageFor(Question::kRun, sources, 3));
}

}  // namespace
}  // namespace pgsim::sim
