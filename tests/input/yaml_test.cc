#include "sim/input/documents/yaml.h"

#include "tests/input/importing.h"

namespace pgsim::sim::cluster_tests {
namespace {

Value OnlyYamlDocument(const std::string& text) { return ParseYamlDocuments("f", text).value().at(0); }
std::string YamlError(const std::string& text) { return MessageOf(ParseYamlDocuments("f", text).status()); }

TEST(YamlReader, TypesScalarsAndKeepsPositions) {
  const Value map =
      OnlyYamlDocument("a: 1_000\nb:\n  - '2'\n  - True\n  - yes\n  - 1.2.3\nc:\nd: {e: ${X}}\n");
  EXPECT_EQ(map.Find("a")->number, 1000);
  std::vector<Value::Kind> kinds;
  for (const Value& item : map.Find("b")->items) kinds.push_back(item.kind);
  EXPECT_THAT(kinds,
              ElementsAre(Value::Kind::kText, Value::Kind::kFlag, Value::Kind::kText, Value::Kind::kText));
  EXPECT_EQ(map.Find("b")->items[1].line, 4);
  EXPECT_EQ(map.Find("b")->items[1].column, 5);
  EXPECT_EQ(map.Find("c")->kind, Value::Kind::kNull);
  EXPECT_EQ(map.Find("c")->line, 7);
  EXPECT_EQ(map.Find("d")->Find("e")->text, "${X}");
}

TEST(YamlReader, MergesWithOwnKeysFirst) {
  const Value map =
      *OnlyYamlDocument("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}").Find("c");
  ASSERT_EQ(map.keys.size(), 3);
  EXPECT_EQ(map.Find("x")->number, 3);
  EXPECT_EQ(map.Find("y")->number, 1);
  EXPECT_EQ(map.Find("z")->number, 2);
}

TEST(YamlReader, DropsEmptyDocuments) {
  EXPECT_EQ(ParseYamlDocuments("f", "---\n---\na: 1\n...\n---\nb: 2\n---").value().size(), 2);
}

TEST(YamlReader, NamesTheFault) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a: &x [*x]", "inside its own anchor"},
      {"a: *x", "f:1:4: not YAML"},
      {"a: {<<: 1}", "<< takes a map"},
      {"[a]: 1", "a key cannot be a list"},
      {"a: \"x\nb: 1\n", "never closed"},
      {"a:\n\tb: 1", "not tabs"},
      {"a:\n\xc2\xa0 b: 1", "no-break space"},
      {"a: @X@", "placeholder"},
      {"a: 1\nb:\xc2\xa0x\nc: 2", "f:2:3: not YAML: a no-break space"},
      {"limits: {cpu:4}", "a colon needs a space"},
      {"limits: {cpu: 0,5}", "a comma ends an entry"},
      {",", "unexpected character"},
      {std::string("a: \0", 4), "control character"}};
  for (const auto& [text, expected] : cases) EXPECT_THAT(YamlError(text), HasSubstr(expected));
}

TEST(YamlReader, LimitsNestingAndExpansion) {
  EXPECT_THAT(YamlError(std::string(1000, '[') + std::string(1000, ']')), HasSubstr("nested deeper"));
  std::string deep = "a0: &a0 x\n";
  std::string wide = "a0: &a0 " + std::string(10000, 'x') + "\n";
  for (int level = 1; level < 250; ++level) {
    absl::StrAppend(&deep, "a", level, ": &a", level, " [*a", level - 1, "]\n");
    absl::StrAppend(&wide, "a", level, ": &a", level, " [*a", level - 1, ", *a", level - 1, "]\n");
  }
  EXPECT_THAT(YamlError(deep), HasSubstr("nested deeper"));
  EXPECT_THAT(YamlError(wide), HasSubstr("aliases expand beyond"));
}

}  // namespace
}  // namespace pgsim::sim::cluster_tests
