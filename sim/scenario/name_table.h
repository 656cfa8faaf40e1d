#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/base/status.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

// Each copy of a job or parent with a `count` is a scope. Scope 0 is the scenario.
using ScopeId = int32_t;

// The names of groups, work, ranks and host jobs.
class NameTable {
 public:
  struct Symbol {
    Subject whole;  // A group, or the first of the copies or ranks.
    int32_t size = 1;
    ScopeId scope = 0;
    ScopeId first_inner_scope = kNone;  // Of copy 0, if the copies are scopes.
  };

  // Opens the scopes of a step's copies, one after the other; what is declared until `CloseScope` is inside.
  ScopeId OpenScope(ScopeId outer, std::string prefix);
  void CloseScope(ScopeId scope) { scopes_[scope].end = static_cast<ScopeId>(scopes_.size()); }
  ScopeId next_scope() const { return static_cast<ScopeId>(scopes_.size()); }
  std::string FullName(ScopeId scope, const std::string& name) const { return scopes_[scope].prefix + name; }

  absl::Status Declare(const std::string& name, const Step& step, const Symbol& symbol);
  // The step that declares what `ref` names; null if none does.
  const Step* DeclarationOf(const Ref& ref) const;

  absl::StatusOr<Selection> Resolve(const Ref& ref, ScopeId scope) const;

 private:
  struct Scope {
    ScopeId outer = kNone;
    ScopeId end = INT32_MAX;  // Scopes are numbered depth first, so those inside lie before this one.
    std::string prefix;
  };
  struct Declaration {
    const Step* step = nullptr;
    std::vector<Symbol> symbols;  // In ascending order of scope.
  };

  absl::Status Collect(const Ref& ref, const std::string& text, ScopeId scope, bool look_outward,
                       Selection& selection) const;
  absl::Status RefuseDashClash(const std::string& name, const Step& step, const Symbol& symbol) const;
  absl::Status Unknown(const Ref& ref, const std::string& name) const;

  std::vector<Scope> scopes_ = {Scope{}};
  std::map<std::string, Declaration> declarations_;
};

}  // namespace pgsim::sim
