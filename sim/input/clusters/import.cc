#include "sim/input/clusters/import.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/base/words.h"

namespace pgsim::sim {

void Import::Refuse(const SourceLocation& location, const std::string& field, const std::string& cause) {
  if (overrides.Ignores(field)) return Note(location, "ignored as asked: " + cause);
  cluster.refusals.push_back({location, absl::StrCat(cause, "; for a verdict that ignores this, give ",
                                                     SetFlag("", "ignore", field))});
}

absl::StatusOr<std::vector<std::string>> Import::DeclareGroups(
    const std::vector<std::pair<std::string, SourceLocation>>& names) {
  std::vector<std::string> declared;
  std::set<std::string> seen;
  for (const auto& [written, location] : names) {
    const std::string& name = declared.emplace_back(WithoutBrackets(written));
    if (name.empty()) return location.Error("a group needs a name");
    if (name.size() > kMaxNameBytes)
      return location.Error(absl::StrCat("a name is longer than the limit of ", kMaxNameBytes, " bytes"));
    if (!seen.insert(name).second) return location.Error("there is already a group named " + Quoted(name));
    if (name != written) Note(location, "this group is called " + Quoted(name) + " here");
  }
  PGSIM_RETURN_IF_ERROR(overrides.BindGroups(declared));
  return declared;
}

std::string WithoutBrackets(const std::string& name) {
  return absl::StrReplaceAll(name, {{"[", "("}, {"]", ")"}});
}

bool RefuseVariable(const Input& input, const std::string& flag) {
  const std::string variable = VariableIn(input.value().text);
  if (variable.empty()) return false;
  input.Fail(absl::StrCat("nothing has replaced the variable ", variable, "; expand it, or give ", flag));
  return true;
}

int ReadCount(const Input& input, const std::string& flag) {
  if (RefuseVariable(input, flag)) return 0;
  return input.Integer(0, INT32_MAX);
}

}  // namespace pgsim::sim
