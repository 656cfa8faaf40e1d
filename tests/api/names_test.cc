#include <gmock/gmock.h>

#include "sim/base/characters.h"
#include "sim/output/csv_writer.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

using testing::HasSubstr;
using testing::Not;

// A one-character escape sequence, a change of direction, and markup.
constexpr const char* kHostileScenario = R"({"name": "s\u009b\u202e<&\">]]>",
  "nodes": [{"name": "n\u009b", "resources": {"r\u009b": 1}}],
  "steps": [{"op": "placement_group", "name": "p\u009b", "bundles": [{"r\u009b": 2}], "description": "\u001b]0;x\u0007"},
            {"op": "actor", "name": "w\u202e", "num_cpus": 0}]})";
constexpr const char* kHostileFile = "f\x1b[2J\xff\xed\xa0\x80.json";

void ExpectOnlyText(const std::string& output) {
  for (const char* raw : {"\x1b", "\x07", "\xc2\x9b", "\xe2\x80\xae", "\xff", "\xed\xa0"})
    EXPECT_THAT(output, Not(HasSubstr(raw)));
}

TEST(Names, StayTextInEveryReport) {
  for (const Question question : {Question::kRun, Question::kCheck, Question::kFit, Question::kExpand}) {
    const std::vector<Result> results =
        Answer(question, {{kHostileFile, kHostileScenario}, {kHostileFile, R"({"\u001b\u009b": 1})"}},
               {.json = true, .full = true, .trace = true});
    EXPECT_THAT(results.at(0).text, HasSubstr(R"(s\u009b\u202e<&">]]>)"));
    EXPECT_EQ(At(JsonOf(results[0]), "name").text, "s\xc2\x9b\xe2\x80\xae<&\">]]>");
    EXPECT_THAT(results.at(1).error,
                HasSubstr(R"(f\x1b[2J\xff\xed\xa0\x80.json:1:2: \x1b\u009b: unknown field)"));
    const std::string junit = JunitReport("suite", results);
    EXPECT_THAT(junit, HasSubstr(R"(name="s\u009b\u202e&lt;&amp;&quot;&gt;]]&gt;")"));
    ExpectOnlyText(results[0].text + results[0].json + results[1].error + junit);
  }
}

TEST(Names, StayTextInCsv) {
  CsvWriter csv;
  csv.Row({"=1\x1b[2J", "a\xc2\x9b"});
  EXPECT_EQ(std::move(csv).Finish(), "'=1\\x1b[2J,a\\u009b\n");
}

TEST(Names, OfAFileNeedNotBeText) {
  const Result result =
      Answer(
          Question::kRun,
          {{kHostileFile,
            R"({"nodes": [{"name": "a", "resources": {}}], "steps": [{"op": "actor", "name": "w", "num_cpus": 0}]})"}})
          .at(0);
  EXPECT_EQ(result.verdict, "pass");
  ExpectOnlyText(result.name + result.text);
}

TEST(Characters, AreUtf8OnlyInItsOneShortestForm) {
  EXPECT_EQ(ValidUtf8("é ✅ 👩"), "é ✅ 👩");
  EXPECT_EQ(ValidUtf8("\xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82"), "?? ??? ???? ??");
}

TEST(Characters, KeepOnlyColourCodes) {
  EXPECT_EQ(PrintableLines("\x1b[1;32mpass\x1b[0m\x1b[2J\r\n", true), "\x1b[1;32mpass\x1b[0m\\x1b[2J\\x0d\n");
  EXPECT_EQ(PrintableLines("\x1b[1m", false), "\\x1b[1m");
}

TEST(Characters, AreNotCutInTwo) { EXPECT_EQ(Shortened("aéééééa", 4), "a...a"); }

TEST(InternalErrors, OutrankBadInputAndAreNotCalledThat) {
  EXPECT_EQ(Worst(Status::kBadInput, Status::kInternalError), Status::kInternalError);
  const std::vector<Result> results = {{.status = Status::kInternalError, .error = "a bug"}};
  EXPECT_THAT(Summary(results), HasSubstr("1 internal error"));
  EXPECT_THAT(JunitReport("suite", results), HasSubstr("<error message=\"a bug\">"));
}

}  // namespace
}  // namespace pgsim::sim
