// From a written word to the words that a command gets: quotes, substitutions and splitting.
#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/input/shell/shell.h"

namespace pgsim::sim {
namespace {

bool IsSubstitution(const ShellNode& node) {
  return node.kind.ends_with("expansion") || node.kind == "command_substitution";
}

// Inside quotes, the grammar counts the spaces before a `$` to it.
std::string_view OwnText(const ShellNode& node) {
  return node.text.substr(IsSubstitution(node) ? std::min(node.text.find_first_of("$`"), node.text.size())
                                               : 0);
}

}  // namespace

void Shell::Pieces::Add(std::string_view text, bool is_quoted) {
  const auto open = [&] {
    if (!std::exchange(is_open, true)) words.push_back({"", source});
  };
  if (is_quoted) open();
  for (const char c : text) {
    if (!is_quoted && splits && separators.find(c) != separators.npos) {
      is_open = false;
      continue;
    }
    open();
    if (is_quoted && is_pattern && std::string_view("*?[\\").find(c) != text.npos) words.back().text += '\\';
    words.back().text += c;
  }
}

void Shell::Pieces::AddEach(const ShellWords& values, bool is_quoted) {
  const ShellNode* const written = source;
  for (const ShellWord& value : values) {
    if (&value != &values.front() && splits) is_open = false;
    if (&value != &values.front() && !splits) Add(" ", true);
    source = value.source;
    Add(value.text, is_quoted);
  }
  source = written;
}

void Shell::AddWords(const ShellNode& node, ShellWords& words) {
  const ShellVariable* separators = Find("IFS");
  const bool is_changed = separators != nullptr && !separators->items.empty();
  Pieces pieces{&node, is_changed ? WithoutGaps(separators->items.front().second.text) : " \t\n", true};
  Expand(node, false, pieces);
  words.insert(words.end(), pieces.words.begin(), pieces.words.end());
}

std::string Shell::Joined(const ShellNode& node) {
  Pieces pieces{&node};
  Expand(node, false, pieces);
  return pieces.Text();
}

std::string Shell::JoinedSpan(std::string_view span, Nodes nodes, bool is_quoted) {
  Pieces pieces;
  ExpandSpan(span, nodes, is_quoted, pieces);
  return pieces.Text();
}

std::string Shell::Pattern(Nodes nodes) {
  Pieces pieces{.is_pattern = true};
  ExpandSpan(SpanOf(nodes), nodes, false, pieces);
  return pieces.Text();
}

// What lies between the nodes is literal text.
void Shell::ExpandSpan(std::string_view span, Nodes nodes, bool is_quoted, Pieces& pieces) {
  const auto add_literal = [&](std::string_view text) {
    for (size_t at = 0; at < text.size(); ++at) {
      const bool escapes = text[at] == '\\' && at + 1 < text.size() &&
                           (!is_quoted || std::string_view("$`\"\\\n").find(text[at + 1]) != text.npos);
      if (escapes && text[++at] == '\n') continue;
      const bool is_space = text[at] == ' ' || text[at] == '\t' || text[at] == '\n';
      // Only what is substituted is split at separators other than spaces.
      const bool stays_whole = !is_space && pieces.splits;
      pieces.Add(text.substr(at, 1), is_quoted || escapes || stays_whole);
    }
  };
  for (const ShellNode& node : nodes) {
    const std::string_view own = OwnText(node);
    if (node.is_token || own.data() < span.data() || own.data() + own.size() > span.data() + span.size())
      continue;
    add_literal({span.begin(), own.begin()});
    Expand(node, is_quoted, pieces);
    span = {own.end(), span.end()};
  }
  add_literal(span);
}

std::string Shell::Substitute(const ShellNode& node) {
  std::string output;
  std::string* const outer = std::exchange(output_, &output);
  std::vector<const ShellNode*> redirects = std::exchange(redirects_, {});
  const auto is_beyond_us = [](const ShellNode& child) {
    return child.is_faulty || child.kind == "file_redirect";
  };
  if (std::ranges::any_of(node.children, is_beyond_us)) {
    Print(UnknownFrom(node));
  } else {
    last_ = RunApart(node.children);
  }
  redirects_ = std::move(redirects);
  output_ = outer;
  // The whole substitution tells the user more than the last command in it.
  if (HasUnknown(output) && node.Child("redirected_statement") == nullptr) return UnknownFrom(node);
  output.erase(output.find_last_not_of('\n') + 1);
  return output;
}

void Shell::Expand(const ShellNode& node, bool is_quoted, Pieces& pieces) {
  const std::string_view kind = node.kind;
  const std::string_view text = node.text;
  if (!Spend(pieces.words.empty() ? 0 : (pieces.words.size() + pieces.words.back().text.size()) / 256, node))
    return;
  if (kind == "raw_string" && !is_quoted && text.size() > 1) {
    pieces.Add(text.substr(1, text.size() - 2), true);
  } else if (kind == "ansi_c_string" && text.size() > 2) {
    pieces.Add(
        absl::StrReplaceAll(std::string(text.substr(2, text.size() - 3)), {{"\\n", "\n"}, {"\\t", "\t"}}),
        true);
  } else if (kind == "string" && text.size() > 1) {
    if (node.children.back().is_faulty) Fail(node, "this quote is never closed");
    // "$@" is no word at all if there are no arguments.
    if (text.find('@') == text.npos) pieces.Add("", true);
    ExpandSpan(text.substr(1, text.size() - 2), node.children, true, pieces);
  } else if (kind == "simple_expansion" || kind == "expansion") {
    ExpandParameter(node, is_quoted, pieces);
  } else if (const ShellNode* inner = node.Child("subshell");
             inner != nullptr && text.starts_with("$((") && text.ends_with("))")) {
    // Inside `${}`, the grammar takes arithmetic for a command.
    pieces.Add(Compute(JoinedSpan(text.substr(3, text.size() - 5), inner->children, true), node), true);
  } else if (kind == "command_substitution") {
    pieces.Add(Substitute(node), is_quoted);
  } else if (kind == "arithmetic_expansion") {
    pieces.Add(ComputeInside(node), true);
  } else if (kind == "brace_expression" && pieces.splits && !pieces.is_open && node.children.size() == 5) {
    const ShellWords range = {
        {"seq"}, {std::string(node.children[1].text)}, {std::string(node.children[3].text)}};
    pieces.Add(OutputOf(range, node).value_or(UnknownFrom(node)), false);
  } else if (kind == "process_substitution" || kind == "brace_expression" ||
             ((kind == "regex" || kind == "extglob_pattern") && text.find_first_of("$`\"'(") != text.npos)) {
    pieces.Add(UnknownFrom(node), true);
  } else if (kind == "word" && text.starts_with("~/") && !pieces.is_open && !is_quoted) {
    const ShellWords home = ValuesOf("HOME", "0", node);
    pieces.Add(
        absl::StrCat(home.empty() ? UnknownFrom(node) : home.front().text, std::string(text.substr(1))),
        true);
  } else {
    ExpandSpan(text, node.children, is_quoted, pieces);
  }
}

}  // namespace pgsim::sim
