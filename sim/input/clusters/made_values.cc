#include "sim/input/clusters/made_values.h"

#include <utility>

#include "sim/base/words.h"

namespace pgsim::sim {

Value MadeText(std::string text, int line) {
  return {.kind = Value::Kind::kText, .text = std::move(text), .line = line, .column = 1};
}

Value MadeNumber(double number, int line) {
  return {.kind = Value::Kind::kNumber, .text = Decimal(number), .number = number, .line = line, .column = 1};
}

Value MadeMap(int line) { return {.kind = Value::Kind::kMap, .line = line, .column = 1}; }
Value MadeList(int line) { return {.kind = Value::Kind::kList, .line = line, .column = 1}; }

Value& SetEntry(Value& map, const std::string& key, Value item) {
  for (size_t entry = 0; entry < map.keys.size(); ++entry) {
    if (map.keys[entry].text == key) return map.items[entry] = std::move(item);
  }
  map.keys.push_back({key, item.line, item.column});
  return map.items.emplace_back(std::move(item));
}

}  // namespace pgsim::sim
