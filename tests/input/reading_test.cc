#include <gmock/gmock.h>

#include "absl/strings/str_replace.h"
#include "sim/input/documents/json.h"
#include "sim/input/documents/text_file.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

TEST(BadInput, GetsAnErrorThatNamesItsPlaceAndCause) {
  const std::string file = "tests/data/bad_input.jsonl";
  for (absl::StatusOr<Value>& line : ParseJsonDocuments(file, Must(ReadFile(ProjectPath(file))))) {
    const Value one = Must(std::move(line));
    std::string errors;
    for (const Result& result : Answer(Question::kRun, {{"t.json", At(one, "text").text}}))
      errors += result.error;
    EXPECT_THAT(errors, testing::HasSubstr(At(one, "error").text)) << At(one, "name").text;
  }
}

TEST(FilesAsPeopleSaveThem, GiveTheSameResult) {
  const std::string clean =
      "{\"nodes\": [{\"name\": \"a\", \"resources\": {\"CPU\": 2}}],\n// one task\n\"steps\": [{\"op\": "
      "\"task\", \"name\": \"t\"}]}\n";
  std::string utf16 = "\xff\xfe";
  for (const char c : clean) utf16 += {c, '\0'};
  const std::string expected = Ask(Question::kRun, clean).json;
  ASSERT_THAT(expected, testing::HasSubstr("\"pass\""));
  for (const std::string& variant :
       {"\xef\xbb\xbf" + clean, "\xef\xbb\xbf\xef\xbb\xbf" + clean, "```json\n" + clean + "```\n", utf16,
        absl::StrReplaceAll(clean, {{"\n", "\r\n"}}), absl::StrReplaceAll(clean, {{"\n", "\r"}}),
        absl::StrReplaceAll(clean, {{"}]", "},]"}}), absl::StrReplaceAll(clean, {{"2", "\"2\""}}),
        absl::StrReplaceAll(clean, {{"2", "\"2000m\""}})}) {
    EXPECT_EQ(Ask(Question::kRun, variant).json, expected) << variant;
  }
}

std::string DecodedOrError(const std::string& bytes) {
  const absl::StatusOr<std::string> text = DecodeText("t", bytes);
  return text.ok() ? *text : std::string(text.status().message());
}

TEST(Bytes, AreWhatTheirMarkDeclares) {
  using namespace std::string_literals;
  for (const std::string& bytes :
       {"é👩\r\n"s, "\xff\xfe\xe9\0\x3d\xd8\x69\xdc\n\0"s, "\xfe\xff\0\xe9\xd8\x3d\xdc\x69\0\n"s,
        "\xff\xfe\0\0\xe9\0\0\0\x69\xf4\x01\0\n\0\0\0"s})
    EXPECT_EQ(DecodedOrError(bytes), "é👩\n");
}

TEST(Bytes, ThatAreNoTextAreRefusedAtTheirPlace) {
  using namespace std::string_literals;
  for (const std::string& broken : {"\xff\xfe\n\0x\0\x3d\xd8x\0"s, "\xff\xfe\n\0x\0x"s})
    EXPECT_THAT(DecodedOrError(broken), testing::StartsWith("t:2:2: the byte-order mark says UTF-16"));
  EXPECT_THAT(DecodedOrError("{\0}\0"s),
              testing::MatchesRegex("t:1:2: .*UTF-16 without a byte-order mark.*"));
}

TEST(Bytes, InACommentNeedNotBeUtf8) {
  const std::string scenario =
      R"({"nodes": [{"name": "a", "resources": {}}], "steps": [{"op": "job", "name": "j"}]})";
  EXPECT_EQ(Answer(Question::kRun, {{"t.json", "// gr\xf6sse\n" + scenario}}).at(0).verdict, "pass");
  EXPECT_EQ(Answer(Question::kRun, {{"t.yaml", "# gr\xf6sse\n" + scenario}}).at(0).verdict, "pass");
}

TEST(JsonLines, ABadLineLeavesTheOthersWhole) {
  const std::string good =
      R"({"nodes": [{"name": "a", "resources": {}}], "steps": [{"op": "actor", "name": "w", "num_cpus": 0}]})";
  const std::vector<Result> results =
      Answer(Question::kRun, {{"t.jsonl", good + "\n{\"nodes\": 3}\n" + good}});
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(results[0].verdict, "pass");
  EXPECT_THAT(results[1].error, testing::StartsWith("t.jsonl:2:11: nodes: expected a list"));
  EXPECT_EQ(results[2].name, "t:3");
}

}  // namespace
}  // namespace pgsim::sim
