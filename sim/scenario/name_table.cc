#include "sim/scenario/name_table.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

// `name[index].rest`, in parts.
struct RefParts {
  std::string name;
  std::optional<std::string> index;
  std::string rest;
};

std::optional<RefParts> SplitRef(const std::string& text) {
  const size_t open = text.find('[');
  if (open == std::string::npos) return RefParts{text};
  const size_t close = text.find(']', open);
  if (close == std::string::npos) return std::nullopt;
  RefParts parts{text.substr(0, open), text.substr(open + 1, close - open - 1)};
  if (close + 1 == text.size()) return parts;
  if (text[close + 1] != '.' || close + 2 == text.size()) return std::nullopt;
  parts.rest = text.substr(close + 2);
  return parts;
}

// The half-open range that an index names among `size` members.
absl::StatusOr<std::pair<int32_t, int32_t>> ParseIndex(const Ref& ref, const std::string& name,
                                                       const std::string& index, int32_t size) {
  if (index == "*") return std::pair{0, size};
  const std::vector<std::string> ends = absl::StrSplit(index, ':');
  int32_t begin = 0;
  int32_t end = size;
  const auto read = [&](const std::string& text, int32_t& value) {
    return (text.empty() && ends.size() == 2) || (absl::SimpleAtoi(text, &value) && value >= 0);
  };
  if (ends.size() > 2 || !read(ends.front(), begin) || !read(ends.back(), end)) {
    return ref.location.Error(
        absl::StrCat("cannot read [", index, "]; the forms are [2], [0:4], [4:] and [*]"));
  }
  if (begin >= size || end > size || (ends.size() == 2 && begin >= end)) {
    return ref.location.Error(
        absl::StrCat("[", index, "] is out of range: ", Quoted(name), " has ", CountOf(size, "member")));
  }
  return std::pair{begin, ends.size() == 1 ? begin + 1 : end};
}

SubjectRange MembersOf(const NameTable::Symbol& symbol, int32_t begin, int32_t end) {
  const Subject& whole = symbol.whole;
  if (whole.kind == SubjectKind::kGroup) return {{SubjectKind::kBundle, whole.index, begin}, end - begin};
  return {{whole.kind, whole.owner, whole.index + begin}, end - begin};
}

}  // namespace

ScopeId NameTable::OpenScope(ScopeId outer, std::string prefix) {
  scopes_.push_back({.outer = outer, .prefix = std::move(prefix)});
  return next_scope() - 1;
}

// `w-1` also names copy 1 of `w`, so it cannot name something else.
absl::Status NameTable::RefuseDashClash(const std::string& name, const Step& step,
                                        const Symbol& symbol) const {
  const auto clashes = [](const std::string& dashed, const std::string& base, const Step& of_base,
                          int32_t size) {
    const auto* work = std::get_if<WorkStep>(&of_base.action);
    const auto* job = std::get_if<StartHostJobStep>(&of_base.action);
    const bool has_copies = (work != nullptr && work->HasCopies()) || (job != nullptr && job->count);
    int32_t index = 0;
    return has_copies && absl::SimpleAtoi(dashed.substr(base.size() + 1), &index) && index >= 0 &&
           index < size;
  };
  const auto fault = [&](const std::string& dashed, const std::string& base) {
    return step.location.Error(
        absl::StrCat("the name ", Quoted(dashed), " is already used by a copy of ", Quoted(base)));
  };
  const auto base = declarations_.find(name.substr(0, name.rfind('-')));
  if (base != declarations_.end() && base->first != name &&
      clashes(name, base->first, *base->second.step, base->second.symbols[0].size)) {
    return fault(name, base->first);
  }
  for (auto other = declarations_.lower_bound(name + "-");
       other != declarations_.end() && other->first.starts_with(name + "-"); ++other) {
    if (clashes(other->first, name, step, symbol.size)) return fault(other->first, name);
  }
  return absl::OkStatus();
}

absl::Status NameTable::Declare(const std::string& name, const Step& step, const Symbol& symbol) {
  PGSIM_RETURN_IF_ERROR(RefuseDashClash(name, step, symbol));
  Declaration& declaration = declarations_[name];
  if (declaration.step != nullptr && declaration.step != &step) {
    return step.location.Error(absl::StrCat("the name ", Quoted(name), " is already used by ",
                                            declaration.step->location.path, " at ",
                                            declaration.step->location.Position()));
  }
  declaration.step = &step;
  declaration.symbols.push_back(symbol);
  return absl::OkStatus();
}

const Step* NameTable::DeclarationOf(const Ref& ref) const {
  const auto found = declarations_.find(ref.text.substr(0, ref.text.find('[')));
  return found == declarations_.end() ? nullptr : found->second.step;
}

absl::StatusOr<Selection> NameTable::Resolve(const Ref& ref, ScopeId scope) const {
  Selection selection;
  PGSIM_RETURN_IF_ERROR(Collect(ref, ref.text, scope, true, selection));
  return selection;
}

absl::Status NameTable::Unknown(const Ref& ref, const std::string& name) const {
  std::vector<std::string> names;
  names.reserve(declarations_.size());
  for (const auto& [known, declaration] : declarations_) names.push_back(known);
  return ref.location.Error(
      absl::StrCat("no earlier step makes anything named ", Quoted(name), DidYouMean(name, names)));
}

absl::Status NameTable::Collect(const Ref& ref, const std::string& text, ScopeId scope, bool look_outward,
                                Selection& selection) const {
  std::optional<RefParts> parts = SplitRef(text);
  if (!parts) return ref.location.Error(absl::StrCat("cannot read the reference ", Quoted(ref.text)));
  auto found = declarations_.find(parts->name);
  if (const size_t dash = parts->name.rfind('-');
      found == declarations_.end() && !parts->index && dash != std::string::npos &&
      parts->name.find_first_not_of("0123456789", dash + 1) == std::string::npos) {
    found = declarations_.find(parts->name.substr(0, dash));
    parts->index = parts->name.substr(dash + 1);
  }
  if (found == declarations_.end()) return Unknown(ref, parts->name);

  const std::vector<Symbol>& all = found->second.symbols;
  const auto from = [&](ScopeId first) {
    return std::partition_point(all.begin(), all.end(), [&](const Symbol& s) { return s.scope < first; });
  };
  while (look_outward && scope != 0 && from(scope) == from(scopes_[scope].end)) scope = scopes_[scope].outer;
  const std::span<const Symbol> symbols(from(scope), from(scopes_[scope].end));
  if (symbols.empty()) return Unknown(ref, ref.text);

  for (const Symbol& symbol : symbols) {
    if (!parts->index) {
      selection.push_back({symbol.whole, symbol.whole.kind == SubjectKind::kGroup ? 1 : symbol.size});
      continue;
    }
    PGSIM_ASSIGN_OR_RETURN(const auto range, ParseIndex(ref, found->first, *parts->index, symbol.size));
    if (parts->rest.empty()) {
      selection.push_back(MembersOf(symbol, range.first, range.second));
      continue;
    }
    if (symbol.first_inner_scope == kNone) return Unknown(ref, ref.text);
    ScopeId inner = symbol.first_inner_scope;
    for (int32_t copy = 0; copy < range.second; ++copy, inner = scopes_[inner].end) {
      if (copy >= range.first) PGSIM_RETURN_IF_ERROR(Collect(ref, parts->rest, inner, false, selection));
    }
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
