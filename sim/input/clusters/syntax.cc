#include "sim/input/clusters/syntax.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "sim/base/status.h"
#include "sim/input/clusters/list_table.h"
#include "sim/input/clusters/own_text.h"
#include "sim/input/clusters/python_literal.h"
#include "sim/input/clusters/self_references.h"
#include "sim/input/clusters/usage_reports.h"
#include "sim/input/documents/documents.h"
#include "sim/input/documents/json.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/documents/yaml.h"

namespace pgsim::sim {
namespace {

using Documents = absl::StatusOr<std::vector<Value>>;

Documents OneDocument(absl::StatusOr<Value> value) {
  if (!value.ok()) return value.status();
  std::vector<Value> documents;
  documents.push_back(*std::move(value));
  return documents;
}

// The quote that opens the first string of a text that starts with brackets, or 0 if it starts otherwise.
char OpeningQuote(absl::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  constexpr size_t kLongestOpening = 1024;  // This is asked of every line.
  const size_t first = text.substr(0, kLongestOpening).find_first_not_of("[{ \t\r\n");
  if (first == 0 || first == text.npos) return 0;
  return text[first] == '"' || text[first] == '\'' ? text[first] : '\0';
}

// Blanks the prompts and log lines that a terminal shows before a dump, so that positions stay true.
void BlankPreamble(const std::string& file, std::string& text, std::vector<ImportNote>& notes) {
  if (OpeningQuote(text) != 0) return;
  const size_t key = std::min({text.find("NodeID'"), text.find("NodeID\""), text.find("node_id\""),
                               text.find("placement_group_id'"), text.find("placement_group_id\"")});
  if (key == text.npos) return;
  for (size_t line = 0; line < key; line = std::min(text.find('\n', line), key) + 1) {
    const absl::string_view rest = absl::string_view(text).substr(line);
    const size_t start =
        line + (absl::StartsWith(rest, "Out[") ? rest.substr(0, rest.find('\n')).find(':') + 1 : 0);
    if ((start == line && absl::ascii_isspace(text[line])) || OpeningQuote(rest.substr(start - line)) == 0)
      continue;
    std::replace_if(text.data(), text.data() + start, [](char c) { return c != '\n'; }, ' ');
    notes.push_back({{file, 1, 1}, "skipped the text before the dump"});
    return;
  }
}

// A line that only a template engine can read explains a syntax error better than the parser does.
absl::Status BlameTemplate(const std::string& file, const std::string& text, absl::Status error) {
  SourceLocation location{file};
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++location.line;
    const absl::string_view content = absl::StripLeadingAsciiWhitespace(line);
    if (!absl::StartsWith(content, "{{") && !absl::StartsWith(content, "{%")) continue;
    location.column = static_cast<int>(line.size() - content.size()) + 1;
    return location.Error("this is a template; render it first, for example with `helm template`");
  }
  return error;
}

Documents ParseAllJson(const std::string& file, const std::string& text) {
  std::vector<Value> documents;
  for (absl::StatusOr<Value>& document : ParseJsonDocuments(file, text)) {
    if (!document.ok()) return document.status();
    documents.push_back(*std::move(document));
  }
  return documents;
}

}  // namespace

absl::StatusOr<std::vector<Value>> ParseAnySyntax(const ClusterFile& file, std::vector<ImportNote>& notes) {
  PGSIM_ASSIGN_OR_RETURN(std::string text, DecodeText(file.name, file.bytes));
  if (absl::StripAsciiWhitespace(text) == "No resource in the cluster") {
    return OneDocument(Value{.kind = Value::Kind::kList, .line = 1, .column = 1});
  }
  if (IsRayStatus(text)) return OneDocument(ParseRayStatus(file.name, text));
  if (IsOwnText(text)) return ParseOwnText(file.name, text);
  BlankAroundFreeMap(text);
  const Syntax syntax = SyntaxOf(file.name);
  const bool is_table = IsListTable(text);
  if (!is_table) BlankPreamble(file.name, text, notes);
  const char quote = OpeningQuote(text);
  if (syntax == Syntax::kUnnamed && is_table) return OneDocument(ParseListTable(file.name, text));
  if (syntax == Syntax::kUnnamed && quote == '\'') return OneDocument(ParsePythonLiteral(file.name, text));
  if (is_table || (syntax == Syntax::kJson && quote == '\'')) {
    return SourceLocation{file.name}.Error(
        "this is a printed table or a Python literal, which is not what its extension says; name it .txt");
  }
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(text);
  if (syntax == Syntax::kJson || quote == '"' || absl::StartsWith(start, "//") ||
      absl::StartsWith(start, "/*")) {
    Documents documents = ParseAllJson(file.name, text);
    // A bare variable breaks JSON, but the YAML reader takes it for text.
    if (documents.ok() || (syntax != Syntax::kYaml && !absl::StrContains(text, ": ${"))) return documents;
  }
  Documents documents = ParseYamlDocuments(file.name, text);
  if (!documents.ok()) return BlameTemplate(file.name, text, documents.status());
  std::ranges::for_each(*documents, ResolveSelfReferences);
  return documents;
}

}  // namespace pgsim::sim
