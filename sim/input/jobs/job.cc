#include "sim/input/jobs/job.h"

namespace pgsim::sim {

Value& EntryOf(Value& map, const std::string& key) {
  if (const Value* found = map.Find(key)) return map.items[found - map.items.data()];
  map.keys.push_back({key});
  return map.items.emplace_back();
}

Value TextValue(const std::string& text) { return {.kind = Value::Kind::kText, .text = text}; }

void PlaceAt(Value& value, const SourceLocation& location) {
  value.line = location.line;
  value.column = location.column;
  for (Value::Key& key : value.keys) key = {key.text, location.line, location.column};
  for (Value& item : value.items) PlaceAt(item, location);
}

}  // namespace pgsim::sim
