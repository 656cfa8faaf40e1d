#include "sim/input/shell/syntax_tree.h"

#include <tree_sitter/api.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/base/limits.h"

extern "C" const TSLanguage*
tree_sitter_bash();  // NOLINT(readability-identifier-naming): the grammar's name.

namespace pgsim::sim {
namespace {

// `NAME=<your path>` in a template is no shell, but plainly a value that is not known. Backticks make it one.
void QuotePlaceholders(std::string& text) {
  for (size_t at = text.find("=<"); at != text.npos; at = text.find("=<", at + 1)) {
    const size_t end = text.find_first_of(">\n\"'()`<", at + 2);
    const size_t line = text.rfind('\n', at) + 1;
    if (end == text.npos || text[end] != '>' || text.find_first_of("\"'#", line) < at) continue;
    text[at + 1] = text[end] = '`';
  }
}

// The shell joins `a\<newline>b` into one word, where the grammar sees two. Moving the break behind the word
// keeps every line's number.
void JoinBrokenWords(std::string& text) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("._-=/").find(c) != std::string_view::npos;
  };
  for (size_t at = text.find("\\\n", 1); at != text.npos; at = text.find("\\\n", at + 1)) {
    const size_t line = text.rfind('\n', at) + 1;
    if (!is_plain(text[at - 1]) || text.find('#', line) < at) continue;
    size_t end = at + 2;
    while (end < text.size() && is_plain(text[end])) ++end;
    std::rotate(text.data() + at, text.data() + at + 2, text.data() + end);
    at = end - 2;
  }
}

// False if it is nested too deeply.
bool CopyNode(TSTreeCursor& cursor, const ShellSyntax& syntax, const SourceLocation& origin, int depth,
              ShellNode& copy) {
  const TSNode node = ts_tree_cursor_current_node(&cursor);
  const char* field = ts_tree_cursor_current_field_name(&cursor);
  const TSPoint point = ts_node_start_point(node);
  const uint32_t start = ts_node_start_byte(node);
  copy = {.kind = ts_node_type(node),
          .field = field == nullptr ? "" : field,
          .text = std::string_view(syntax.text).substr(start, ts_node_end_byte(node) - start),
          .is_token = !ts_node_is_named(node),
          .is_faulty = ts_node_is_error(node) || ts_node_is_missing(node),
          .file = &syntax.file,
          .line = origin.column > 0 ? origin.line : static_cast<int>(point.row) + 1,
          .column = origin.column > 0 ? origin.column : static_cast<int>(point.column) + 1};
  if (!ts_tree_cursor_goto_first_child(&cursor)) return true;
  do {
    ShellNode child;
    if (depth == kMaxNesting || !CopyNode(cursor, syntax, origin, depth + 1, child)) return false;
    if (child.kind != "comment") copy.children.push_back(std::move(child));
  } while (ts_tree_cursor_goto_next_sibling(&cursor));
  return ts_tree_cursor_goto_parent(&cursor);
}

}  // namespace

const ShellNode* ShellNode::Child(std::string_view role_or_kind) const {
  const auto found = std::ranges::find_if(children, [&](const ShellNode& child) {
    return child.field == role_or_kind || child.kind == role_or_kind;
  });
  return found == children.end() ? nullptr : &*found;
}

absl::StatusOr<std::unique_ptr<ShellSyntax>> ParseShell(const SourceLocation& origin, std::string text) {
  // The shell lets a last line end in a backslash.
  text += "\n\n";
  QuotePlaceholders(text);
  JoinBrokenWords(text);
  // The grammar takes this for a command in two subshells.
  absl::StrReplaceAll({{"$(((", "$(( ("}}, &text);
  auto syntax = std::make_unique<ShellSyntax>(ShellSyntax{origin.file, std::move(text)});
  const std::unique_ptr<TSParser, decltype(&ts_parser_delete)> parser(ts_parser_new(), ts_parser_delete);
  ts_parser_set_language(parser.get(), tree_sitter_bash());
  const std::unique_ptr<TSTree, decltype(&ts_tree_delete)> tree(
      ts_parser_parse_string(parser.get(), nullptr, syntax->text.data(), syntax->text.size()),
      ts_tree_delete);
  TSTreeCursor cursor = ts_tree_cursor_new(ts_tree_root_node(tree.get()));
  const bool is_whole = CopyNode(cursor, *syntax, origin, 0, syntax->root);
  ts_tree_cursor_delete(&cursor);
  if (!is_whole) return origin.Error(absl::StrCat("this is nested deeper than the limit of ", kMaxNesting));
  return syntax;
}

}  // namespace pgsim::sim
