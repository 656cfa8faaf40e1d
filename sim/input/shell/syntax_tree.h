// The syntax of a shell script, as tree-sitter's grammar of bash names its parts.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/source_location.h"

namespace pgsim::sim {

struct ShellNode {
  std::string_view kind;
  std::string_view field;  // Its role in its parent; may be empty.
  std::string_view text;
  bool is_token = false;  // A keyword or an operator, whose kind is its text.
  bool is_faulty = false;
  const std::string* file = nullptr;
  int line = 0;
  int column = 0;
  std::vector<ShellNode> children;  // Without comments.

  SourceLocation location() const { return {*file, line, column}; }
  // The first child in this role or of this kind, or null.
  const ShellNode* Child(std::string_view role_or_kind) const;
};

// What the nodes point into.
struct ShellSyntax {
  std::string file;
  std::string text;
  ShellNode root;
};

// If `origin` has a column, the text stood inside something else there, and every node gets that place.
absl::StatusOr<std::unique_ptr<ShellSyntax>> ParseShell(const SourceLocation& origin, std::string text);

}  // namespace pgsim::sim
