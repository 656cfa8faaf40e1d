#include "sim/report/json_writer.h"

#include "sim/base/words.h"

namespace pgsim::sim {

JsonWriter& JsonWriter::Raw(std::string_view token) {
  if (std::exchange(needs_comma_, true)) text_ += ',';
  text_ += token;
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view key) {
  Put(key);
  text_ += ':';
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::Put(std::string_view text) { return Raw(JsonText(text)); }

JsonWriter& JsonWriter::Put(double number) { return Raw(Decimal(number)); }

JsonWriter& JsonWriter::Put(const Quantities& quantities) {
  return Map([&] {
    for (const auto& [name, quantity] : quantities) Field(name, quantity);
  });
}

JsonWriter& JsonWriter::Put(const Value& value) {
  switch (value.kind) {
    case Value::Kind::kNull:
      return Put(std::nullopt);
    case Value::Kind::kFlag:
      return Raw(value.text);
    case Value::Kind::kNumber:
      return Put(value.number);
    case Value::Kind::kText:
      return Put(value.text);
    case Value::Kind::kList:
      return Put(value.items);
    case Value::Kind::kMap:
      break;
  }
  return Map([&] {
    for (size_t entry = 0; entry < value.keys.size(); ++entry)
      Field(value.keys[entry].text, value.items[entry]);
  });
}

}  // namespace pgsim::sim
