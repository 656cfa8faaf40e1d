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

// A name or a label takes a number as it was written, so `2.50` and `007` must stay what they are.
JsonWriter& JsonWriter::PutNumber(const Value& number) {
  const std::string& text = number.text;
  const bool is_decimal = !text.empty() && text.find_first_not_of("0123456789.") == text.npos &&
                          text.front() != '.' && text.back() != '.';
  if (!is_decimal) return Put(number.number);
  return text.size() > 1 && text[0] == '0' && text[1] != '.' ? Put(text) : Raw(text);
}

JsonWriter& JsonWriter::Put(const Value& value) {
  switch (value.kind) {
    case Value::Kind::kNull:
      return Put(std::nullopt);
    case Value::Kind::kFlag:
      return value.text == "true" || value.text == "false" ? Raw(value.text) : Put(value.text);
    case Value::Kind::kNumber:
      return PutNumber(value);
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
