#include "sim/report/json_writer.h"

#include "absl/strings/str_cat.h"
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

JsonWriter& JsonWriter::Put(std::string_view text) {
  Raw("\"");
  for (const char c : ValidUtf8(text)) {
    if (static_cast<unsigned char>(c) < ' ') {
      absl::StrAppend(&text_, "\\u", absl::Hex(c, absl::kZeroPad4));
      continue;
    }
    if (c == '"' || c == '\\') text_ += '\\';
    text_ += c;
  }
  text_ += '"';
  return *this;
}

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
