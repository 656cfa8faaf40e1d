// Values that a reader makes of text which is no JSON or YAML.
#pragma once

#include <string>

#include "sim/base/value.h"

namespace pgsim::sim {

Value MadeText(std::string text, int line);
Value MadeNumber(double number, int line);
Value MadeMap(int line);
Value MadeList(int line);

// Replaces an entry of that key, and returns the new one.
Value& SetEntry(Value& map, const std::string& key, Value item);

}  // namespace pgsim::sim
