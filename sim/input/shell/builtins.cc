// The shell's own commands, and the few small tools whose output follows from their words.
#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "sim/input/shell/shell.h"

namespace pgsim::sim {
namespace {

constexpr int kLongestSequence = 10'000;

std::optional<std::string> SequenceOf(const std::vector<std::string>& operands) {
  std::vector<int> numbers(operands.size());
  for (size_t at = 0; at < operands.size(); ++at) {
    if (!absl::SimpleAtoi(operands[at], &numbers[at])) return std::nullopt;
  }
  if (numbers.empty() || numbers.size() > 3) return std::nullopt;
  const int64_t first = numbers.size() > 1 ? numbers.front() : 1;
  const int64_t step = numbers.size() == 3 ? numbers[1] : 1;
  if (step <= 0 || (numbers.back() - first) / step > kLongestSequence) return std::nullopt;
  std::string lines;
  for (int64_t number = first; number <= numbers.back(); number += step)
    absl::StrAppend(&lines, number, "\n");
  return lines;
}

// For `head -1` and `head -n 1`.
std::optional<std::string> FirstLines(const std::vector<std::string>& operands, const std::string& input) {
  if (operands.empty() || operands.size() > 2 || (operands.size() == 2 && operands[0] != "-n"))
    return std::nullopt;
  const std::string& last = operands.back();
  size_t count = 0;
  if (!absl::SimpleAtoi(last.substr(std::min(last.find_first_not_of("-n"), last.size())), &count))
    return std::nullopt;
  size_t end = 0;
  for (; count > 0 && end < input.size(); --count)
    end = std::min(input.find('\n', end), input.size() - 1) + 1;
  return input.substr(0, end);
}

}  // namespace

void Shell::Print(const std::string& text) {
  if (output_ != nullptr) *output_ += text;
}

// Empty if it is not known.
std::string Shell::PathOf(const std::string& written) const {
  const std::string path = WithoutGaps(written);
  if (HasUnknown(written) || (state_.scope.folder.empty() && !path.starts_with('/'))) return "";
  return (std::filesystem::path(state_.scope.folder) / path).lexically_normal().string();
}

// Empty for any other command, and where the words do not tell.
std::optional<std::string> Shell::OutputOf(const ShellWords& words, const ShellNode& node) {
  const std::string& name = words.front().text;
  std::span<const ShellWord> rest = std::span(words).subspan(1);
  if (name == "echo") {
    const bool ends_line = rest.empty() || rest.front().text != "-n";
    return JoinWords(rest.subspan(ends_line ? 0 : 1)) + (ends_line ? "\n" : "");
  }
  if (name == "cat" && rest.empty()) return input_;
  if (name == "expr" && rest.size() > 2 && rest[1].text != ":") return Compute(JoinWords(rest), node) + "\n";
  if (HasUnknown(JoinWords(rest))) return std::nullopt;
  std::vector<std::string> operands;
  for (const ShellWord& word : rest) operands.push_back(WithoutGaps(word.text));
  if (name == "seq") return SequenceOf(operands);
  if (name == "head" && input_ && !HasUnknown(*input_)) return FirstLines(operands, *input_);
  std::erase_if(operands, [](const std::string& operand) { return operand.starts_with('-'); });
  if (name == "pwd") operands = {"."};
  if (operands.size() != 1) return std::nullopt;
  const std::filesystem::path path = operands.front();
  if (name == "dirname") return (path.has_parent_path() ? path.parent_path().string() : ".") + "\n";
  if (name == "basename") return path.filename().string() + "\n";
  if ((name != "pwd" && name != "realpath" && name != "readlink") || PathOf(path).empty())
    return std::nullopt;
  std::error_code error;
  const std::string whole = std::filesystem::absolute(PathOf(path), error).lexically_normal().string();
  return whole.substr(0, std::max<size_t>(1, whole.find_last_not_of('/') + 1)) + "\n";
}

void Shell::Read(const ShellWords& words, const ShellNode& node) {
  std::vector<std::string> names;
  bool takes_all = false;
  bool is_plain = words.front().text == "read" && Find("IFS") == nullptr;
  for (size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at].text;
    const bool has_value = word.starts_with('-') && word.find_last_of("dnNptuO") == word.size() - 1;
    if (!word.starts_with('-')) names.push_back(word);
    if (has_value && words.front().text == "read" && ++at < words.size())
      takes_all |= word.ends_with('d') && words[at].text.empty();
    is_plain &= !word.starts_with('-') || word.find_first_not_of("-rd") == word.npos;
  }
  for (const std::string& name : names) {
    Change(name).items.clear();
    if (!is_plain || names.size() > 1 || !input_) {
      SetVariable(name, {UnknownFrom(node), &node});
      continue;
    }
    const std::string text = input_->substr(0, takes_all ? input_->npos : input_->find('\n'));
    SetVariable(name, {std::string(absl::StripAsciiWhitespace(text)), &node});
  }
}

void Shell::Set(const ShellWords& words) {
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    const std::string& text = word->text;
    if (text == "--" || (!text.starts_with('-') && !text.starts_with('+')))
      return state_.scope.arguments.assign(word + (text == "--" ? 1 : 0), words.end());
    const bool names_option = text.ends_with('o') && word + 1 != words.end();
    if (absl::StrContains(text, 'a') || (names_option && word[1].text == "allexport"))
      state_.scope.exports_all = text.starts_with('-');
    if (names_option) ++word;
  }
}

// Empty for any other command.
std::optional<ShellOutcome> Shell::Builtin(const ShellWords& words, const ShellNode& node) {
  const std::string& name = words.front().text;
  const std::string operand = words.size() > 1 ? words.back().text : "";
  const std::string gap = UnknownFrom(node);
  if (const std::optional<std::string> output = OutputOf(words, node)) {
    Print(*output);
  } else if (name == "false") {
    return ShellOutcome{false};
  } else if (name == "test" || name == "[") {
    return TestWords({words.begin() + 1, words.end() - (name == "[" && words.size() > 1 ? 1 : 0)}, false,
                     node);
  } else if (name == "exit" || name == "return") {
    state_.flow = name == "exit" ? ShellFlow::kExit : ShellFlow::kReturn;
    if (name == "exit" && operand != "0") state_.gave_up = &node;
    if (HasUnknown(operand)) return ShellOutcome{true, gap, &node, gap};
    return operand.empty() ? last_ : ShellOutcome{operand == "0"};
  } else if (name == "break" || name == "continue") {
    if (!operand.empty() && operand != "1") Fail(node, "leaving several loops at once is not followed");
    state_.flow = name == "break" ? ShellFlow::kBreak : ShellFlow::kContinue;
  } else if (name == "shift") {
    size_t count = 1;
    ShellWords& arguments = state_.scope.arguments;
    if (!operand.empty() && !absl::SimpleAtoi(WithoutGaps(operand), &count)) {
      arguments = {{gap, &node}};
    } else if (count <= arguments.size()) {
      arguments.erase(arguments.begin(), arguments.begin() + static_cast<std::ptrdiff_t>(count));
    }
  } else if (name == "getopts") {
    if (!state_.scope.arguments.empty())
      Fail(node, "arguments that getopts reads are not followed; set variables instead");
    SetVariable("OPTIND", {"1", &node});
    return ShellOutcome{false};
  } else if (name == "read" || name == "mapfile" || name == "readarray") {
    Read(words, node);
    return ShellOutcome{true, gap, &node, gap};
  } else if (name == "printf") {
    words.size() > 2 && words[1].text == "-v" ? SetVariable(words[2].text, {gap, &node}) : Print(gap);
  } else if (name == "let") {
    for (const ShellWord& word : std::span(words).subspan(1)) Compute(word.text, node);
  } else if (name == "set") {
    Set(words);
  } else if (name == "cd" || name == "pushd" || name == "popd") {
    state_.scope.folder = operand.empty() || operand == "-" ? "" : PathOf(operand);
  } else if (name == "wait") {
    // Later commands no longer run beside those in the background.
    state_.calls.push_back({.words = words});
  } else if (name != "true" && name != ":" && name != "trap" && name != "mkdir" && name != "sleep") {
    return std::nullopt;
  }
  return ShellOutcome();
}

}  // namespace pgsim::sim
