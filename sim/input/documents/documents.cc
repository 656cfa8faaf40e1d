#include "sim/input/documents/documents.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "sim/base/source_location.h"
#include "sim/input/documents/json.h"
#include "sim/input/documents/yaml.h"

namespace pgsim::sim {
namespace {

// With a comment, or with a bracket and no bare key after it.
bool StartsLikeJson(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == text.npos || std::string_view("{[/").find(text[first]) == text.npos) return false;
  const size_t inner = text.find_first_not_of("{[ \t\r\n", first);
  return inner == text.npos || !(absl::ascii_isalpha(text[inner]) || text[inner] == '#');
}

}  // namespace

Syntax SyntaxOf(const std::string& file) {
  if (file.ends_with(".json") || file.ends_with(".jsonl")) return Syntax::kJson;
  return file.ends_with(".yaml") || file.ends_with(".yml") ? Syntax::kYaml : Syntax::kUnnamed;
}

std::vector<absl::StatusOr<Value>> ParseDocuments(const std::string& file, std::string_view text) {
  const Syntax syntax = SyntaxOf(file);
  if (syntax == Syntax::kJson) return ParseJsonDocuments(file, text);
  if (StartsLikeJson(text) && text.find("\n---") == text.npos) {
    // yaml-cpp would misread JSON's comments, and its one document to a line.
    std::vector<absl::StatusOr<Value>> documents = ParseJsonDocuments(file, text);
    const bool is_json = std::ranges::any_of(documents, [](const auto& one) { return one.ok(); });
    if (is_json || syntax == Syntax::kUnnamed) return documents;
  }
  std::vector<absl::StatusOr<Value>> documents = ParseOwnYaml(file, text);
  if (documents.empty()) documents.emplace_back(SourceLocation{file}.Error("there is nothing in it"));
  return documents;
}

}  // namespace pgsim::sim
