// Access to files that other programs define, where most fields are none of our business. A field that is
// read must have the right type and stand only once.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/fields.h"

namespace pgsim::sim {

using MaybeInput = std::optional<Input>;

// Empty if `map` is, or if the key is absent or null.
MaybeInput Child(const MaybeInput& map, const std::string& key);
MaybeInput Descend(MaybeInput map, const std::vector<std::string>& keys);
// Fails if the key is absent.
MaybeInput RequiredChild(const MaybeInput& map, const std::string& key);

// Without the null ones.
std::vector<std::pair<std::string, Input>> EntriesOf(const MaybeInput& map);
std::vector<Input> ItemsOf(const MaybeInput& list);
std::string TextOf(const MaybeInput& text);
SourceLocation LocationOf(const MaybeInput& input);
// Also `yes`, `no`, `on` and `off`, as Kubernetes and Ray read them. False if absent.
bool IsTrue(const MaybeInput& flag);

// A command given as one text or as a list of them, with `separator` after each.
std::string JoinedText(const MaybeInput& texts, char separator);

// The first `${NAME}`, `$NAME`, `$(NAME)` or `{{ name }}` in the text, or nothing.
std::string VariableIn(const std::string& text);

// The amount, if it is there and is one. Never fails.
std::optional<double> AmountIfReadable(const MaybeInput& amount);

// As Kubernetes rounds a quantity, whose arithmetic is exact.
double RoundedUp(double amount);

// Parses YAML that is part of this program, and gives all of it the position of `at`.
Value BuiltInYaml(const std::string& text, const Value& at);
void Relocate(Value& value, int line, int column);

}  // namespace pgsim::sim
