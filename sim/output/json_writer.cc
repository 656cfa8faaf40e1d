#include "sim/output/json_writer.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/base/characters.h"

namespace pgsim::sim {
namespace {

constexpr size_t kLongestRow = 16;

// Readers such as Python's tell 4 from 4.0.
nlohmann::ordered_json JsonNumber(double number) {
  if (number == std::floor(number) && std::abs(number) < 1e18) return static_cast<int64_t>(number);
  return number;
}

}  // namespace

JsonWriter::JsonWriter() : row_(std::make_unique<Json>()) {}
JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::Key(std::string_view key) {
  key_ = ValidUtf8(key);
  return *this;
}

JsonWriter& JsonWriter::Add(Json value) {
  if (key_) {
    if (row_->is_null()) *row_ = Json::object();
    auto& fields = row_->get_ref<Json::object_t&>();
    // Growing copies every field, and `operator[]` searches them all.
    fields.reserve(kLongestRow);
    fields.emplace_back(std::exchange(key_, std::nullopt).value_or(""), std::move(value));
  } else {
    row_->push_back(std::move(value));
  }
  if (row_->size() == kLongestRow) WriteRow();
  return *this;
}

void JsonWriter::Append(std::string_view part) {
  if (!text_.empty() && text_.back() != '[' && text_.back() != '{') text_ += ',';
  text_ += part;
}

void JsonWriter::WriteRow() {
  if (row_->is_null()) return;
  const std::string row = PrintableJson(std::exchange(*row_, nullptr).dump());
  Append(std::string_view(row).substr(1, row.size() - 2));
}

JsonWriter& JsonWriter::Raw(std::string_view token) {
  if (key_ || !row_->is_null()) {
    // A one-digit stand-in brings the key and the comma.
    Add(0).WriteRow();
    text_.pop_back();
    text_ += token;
  } else {
    Append(token);
  }
  return *this;
}

JsonWriter& JsonWriter::Put(std::string_view text) { return Add(ValidUtf8(text)); }
JsonWriter& JsonWriter::Put(bool flag) { return Add(flag); }
JsonWriter& JsonWriter::Put(int64_t number) { return Add(number); }
JsonWriter& JsonWriter::Put(uint64_t number) { return Add(number); }
JsonWriter& JsonWriter::Put(double number) { return Add(JsonNumber(number)); }
JsonWriter& JsonWriter::Put(std::nullopt_t /*nothing*/) { return Add(nullptr); }
JsonWriter& JsonWriter::Put(const std::vector<int>& numbers) { return Add(numbers); }

JsonWriter& JsonWriter::Put(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(ValidUtf8(text));
  return Add(std::move(list));
}

JsonWriter& JsonWriter::Put(const Quantities& quantities) {
  Json::object_t map;
  map.reserve(quantities.size());
  for (const auto& [name, quantity] : quantities) map.emplace_back(ValidUtf8(name), JsonNumber(quantity));
  return Add(std::move(map));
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
