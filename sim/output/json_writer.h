#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/base/value.h"
#include "sim/ray/cluster/resources.h"

namespace pgsim::sim {

inline std::optional<std::string> TextOrNull(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

// Hands nlohmann_json one row at a time, since a tree of a million bundles would take gigabytes. A row is
// a run of values within one `Map` or `List`. The result is one line.
class JsonWriter {
 public:
  JsonWriter();
  ~JsonWriter();

  JsonWriter& Key(std::string_view key);
  // A value that is already JSON.
  JsonWriter& Raw(std::string_view token);

  JsonWriter& Put(std::string_view text);
  JsonWriter& Put(const char* text) { return Put(std::string_view(text)); }
  JsonWriter& Put(const std::string& text) { return Put(std::string_view(text)); }
  JsonWriter& Put(bool flag);
  JsonWriter& Put(int number) { return Put(int64_t{number}); }
  template <typename Kind>
  JsonWriter& Put(Id<Kind> id) {
    return Put(int64_t{id});
  }
  JsonWriter& Put(int64_t number);
  JsonWriter& Put(uint64_t number);
  JsonWriter& Put(double number);
  JsonWriter& Put(std::nullopt_t nothing);
  JsonWriter& Put(const std::vector<int>& numbers);
  JsonWriter& Put(const std::vector<std::string>& texts);
  JsonWriter& Put(const Quantities& quantities);
  JsonWriter& Put(const Value& value);
  template <typename T>
  JsonWriter& Put(const std::optional<T>& maybe) {
    return maybe ? Put(*maybe) : Put(std::nullopt);
  }
  template <typename T>
  JsonWriter& Put(const std::vector<T>& items) {
    return List([&] {
      for (const T& item : items) Put(item);
    });
  }

  template <typename T>
  JsonWriter& Field(std::string_view key, const T& value) {
    return Key(key).Put(value);
  }
  template <typename Body>
  JsonWriter& Map(const Body& body) {
    return Nest("{", body, '}');
  }
  template <typename Body>
  JsonWriter& List(const Body& body) {
    return Nest("[", body, ']');
  }
  // A field that holds one map for each item.
  template <typename Items, typename Body>
  JsonWriter& Maps(std::string_view key, const Items& items, const Body& body) {
    return Key(key).List([&] {
      for (const auto& item : items) Map([&] { body(item); });
    });
  }

  std::string Finish() && {
    WriteRow();
    return std::move(text_) + "\n";
  }

 private:
  using Json = nlohmann::ordered_json;

  JsonWriter& Add(Json value);
  JsonWriter& PutNumber(const Value& number);
  void Append(std::string_view part);
  void WriteRow();

  template <typename Body>
  JsonWriter& Nest(std::string_view open, const Body& body, char close) {
    Raw(open);
    body();
    WriteRow();
    text_ += close;
    return *this;
  }

  std::string text_;
  std::unique_ptr<Json> row_;
  std::optional<std::string> key_;  // Of the next value.
};

}  // namespace pgsim::sim
