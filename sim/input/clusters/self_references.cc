#include "sim/input/clusters/self_references.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace pgsim::sim {
namespace {

// The maps and lists around a value, from the document inwards.
using Ancestors = std::vector<const Value*>;

// Null unless the reference leads to a scalar. `around` becomes that of the scalar.
const Value* ReferredTo(const std::string& reference, Ancestors& around) {
  const size_t dots = reference.find_first_not_of('.');
  if (dots == reference.npos || dots > around.size() || !absl::StrContains(reference, '.')) return nullptr;
  around.resize(dots == 0 ? 1 : around.size() - dots + 1);
  const std::string path = absl::StrReplaceAll(reference.substr(dots), {{"[", "."}, {"]", ""}});
  for (const absl::string_view key : absl::StrSplit(path, '.')) {
    const Value& outer = *around.back();
    size_t index = 0;
    const bool is_item =
        outer.kind == Value::Kind::kList && absl::SimpleAtoi(key, &index) && index < outer.items.size();
    const Value* inner = is_item ? &outer.items[index] : outer.Find(std::string(key));
    if (inner == nullptr) return nullptr;
    around.push_back(inner);
  }
  const Value* found = around.back();
  around.pop_back();
  return found->is_scalar() ? found : nullptr;
}

// Only a value that is nothing but a reference is followed, so no text can grow.
void ResolveScalar(Value& value, Ancestors around) {
  constexpr int kLongestChain = 16;  // A cycle stays as it is.
  const Value* next = &value;
  for (int step = 0; step < kLongestChain && next != nullptr; ++step) {
    if (!next->text.starts_with("${") || next->text.find('}') != next->text.size() - 1) {
      if (next == &value) return;
      value = {.kind = next->kind,
               .text = next->text,
               .number = next->number,
               .line = value.line,
               .column = value.column};
      return;
    }
    next = ReferredTo(next->text.substr(2, next->text.size() - 3), around);
  }
}

void ResolveBelow(Value& value, Ancestors& around) {
  around.push_back(&value);
  for (Value& item : value.items) {
    if (!item.is_scalar()) ResolveBelow(item, around);
    if (item.text.starts_with("${")) ResolveScalar(item, around);
  }
  around.pop_back();
}

}  // namespace

void ResolveSelfReferences(Value& document) {
  Ancestors around;
  ResolveBelow(document, around);
}

}  // namespace pgsim::sim
