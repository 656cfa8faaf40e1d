// `[ ]`, `[[ ]]` and `test`. The grammar does not know their precedence, so they are read as rows of words.
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/input/shell/shell.h"

namespace pgsim::sim {
namespace {

void AddLeaves(const ShellNode& node, std::vector<const ShellNode*>& leaves) {
  const bool is_structure = node.kind.ends_with("_expression") || node.kind == "test_command" ||
                            node.kind == "redirected_statement" || node.kind == "command" || node.is_faulty;
  if (!is_structure || node.kind == "brace_expression" || node.children.empty())
    return leaves.push_back(&node);
  for (const ShellNode& child : node.children) AddLeaves(child, leaves);
}

}  // namespace

ShellOutcome Shell::Matches(const std::string& text, const std::string& pattern, const ShellNode& at) {
  if (pattern == "*") return {};
  const bool fits = fnmatch(WithoutGaps(pattern).c_str(), WithoutGaps(text).c_str(), 0) == 0;
  const std::string gaps = GapsOf(text + pattern);
  return {fits || HasUnknown(gaps), gaps, &at, absl::StrCat(text, " matches ", pattern)};
}

ShellOutcome Shell::Test(const ShellNode& node) {
  std::vector<const ShellNode*> leaves;
  AddLeaves(node, leaves);
  const bool takes_patterns = node.text.starts_with("[[");
  ShellWords words;
  for (size_t at = 1; at + 1 < leaves.size(); ++at) {
    const ShellNode& leaf = *leaves[at];
    const bool is_sign = leaf.is_token || leaf.kind == "test_operator";
    const bool touches =
        at > 1 && leaves[at - 1]->text.end() == leaf.text.begin() && !is_sign && !leaves[at - 1]->is_token;
    if (!touches) words.push_back({"", &leaf});
    const std::string sign = words.size() > 1 ? words[words.size() - 2].text : "";
    const bool is_pattern = takes_patterns && (sign == "==" || sign == "=" || sign == "!=");
    words.back().text += is_sign ? std::string(leaf.text) : is_pattern ? Pattern({&leaf, 1}) : Joined(leaf);
  }
  return TestWords(words, takes_patterns, node);
}

ShellOutcome Shell::TestWords(const ShellWords& words, bool takes_patterns, const ShellNode& at) {
  if (!Spend(words.size(), at)) return {};
  for (const std::string_view sign : {takes_patterns ? "||" : "-o", takes_patterns ? "&&" : "-a"}) {
    int depth = 0;
    for (auto word = words.begin(); word != words.end(); ++word) {
      depth += word->text == "(" ? 1 : word->text == ")" ? -1 : 0;
      if (depth != 0 || word->text != sign || word == words.begin()) continue;
      const bool left = Holds(TestWords({words.begin(), word}, takes_patterns, at));
      if (left == (sign == "||" || sign == "-o")) return {left};
      return TestWords({word + 1, words.end()}, takes_patterns, at);
    }
  }
  if (words.size() > 1 && words.front().text == "!") {
    ShellOutcome outcome = TestWords({words.begin() + 1, words.end()}, takes_patterns, at);
    outcome.succeeds = !outcome.succeeds;
    return outcome;
  }
  if (words.size() > 2 && words.front().text == "(" && words.back().text == ")")
    return TestWords({words.begin() + 1, words.end() - 1}, takes_patterns, at);
  return TestOne(words, takes_patterns, at);
}

// An optional file of settings comes with its script, or not at all.
bool Shell::IsMissingBesideScript(const std::string& path, const ShellNode& at) const {
  namespace fs = std::filesystem;
  const fs::path file = PathOf(path);
  std::error_code error;
  return session_.setting.is_file && !session_.setting.files &&
         (file.extension() == ".sh" || path.ends_with(".env")) &&
         fs::equivalent(fs::absolute(file, error).parent_path(), fs::absolute(*at.file, error).parent_path(),
                        error) &&
         !fs::exists(file, error);
}

ShellOutcome Shell::TestOne(std::span<const ShellWord> words, bool takes_patterns, const ShellNode& at) {
  static const std::map<std::string, std::string> kComparisons = {
      {"-eq", "=="}, {"-ne", "!="}, {"-lt", "<"}, {"-le", "<="}, {"-gt", ">"}, {"-ge", ">="}};
  if (words.empty()) return {false};
  const std::string sign = words.size() > 1 ? words[words.size() - 2].text : "-n";
  const std::string& left = words.front().text;
  const std::string& right = words.back().text;
  if (words.size() <= 2 && (sign == "-n" || sign == "-z")) {
    if (!WithoutGaps(right).empty()) return {sign == "-n"};
    return {sign == "-z", GapsOf(right), &at, right + " is empty"};
  }
  if (words.size() == 2 && sign == "-v")
    return {!ValuesOf(right, "0", at).empty(), state_.scope.any_variable, &at, right};
  if (words.size() == 3 && (sign == "=" || sign == "==" || sign == "!=")) {
    const std::string gaps = GapsOf(left + right);
    const bool is_equal = WithoutGaps(left) == WithoutGaps(right) || HasUnknown(gaps);
    ShellOutcome outcome =
        takes_patterns ? Matches(left, right, at) : ShellOutcome{is_equal, gaps, &at, left + " is " + right};
    outcome.succeeds ^= sign == "!=";
    return outcome;
  }
  if (const auto comparison = kComparisons.find(sign);
      words.size() == 3 && comparison != kComparisons.end()) {
    // `[` fails at what is no number, where `[[` takes nothing for 0.
    if (const std::string gaps = GapsOf(left + right);
        !takes_patterns && (WithoutGaps(left).empty() || WithoutGaps(right).empty()))
      return {false, gaps, &at, JoinWords(words)};
    return IsNotZero(Compute(absl::StrCat(Compute(left, at), comparison->second, Compute(right, at)), at),
                     at);
  }
  if (words.size() == 2 && (sign == "-f" || sign == "-e" || sign == "-r") && IsMissingBesideScript(right, at))
    return {false};
  // Files and regular expressions. The job runs on other machines than this one.
  return {true, UnknownFrom(at), &at, JoinWords(words)};
}

}  // namespace pgsim::sim
