// Text with gaps. A gap is a mark inside the text, so that it survives joining, splitting and `eval`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/input/shell/script.h"

namespace pgsim::sim {

// Bytes that make up the marks, and so cannot be in a script.
inline constexpr std::string_view kGapBytes = "\x01\x02\x03";

class Gaps {
 public:
  // Stands for any text. `cause` is as for ScriptWord::doubt.
  std::string Unknown(const std::string& cause);
  // Stands for no text, as in the shell, though the user may have meant to set the variable.
  std::string Unset(const std::string& cause);

  // The cause of its first gap, where an unknown one comes first; empty if it has none.
  std::string CauseIn(std::string_view text) const;
  ScriptWord Shown(std::string_view text, SourceLocation location) const;

 private:
  std::string Mark(char opener, const std::string& cause);

  std::vector<std::string> causes_;
};

bool HasUnknown(std::string_view text);
bool HasUnset(std::string_view text);
std::string WithoutGaps(std::string_view text);
// Only its marks, which a result that was computed from it inherits.
std::string GapsOf(std::string_view text);

}  // namespace pgsim::sim
