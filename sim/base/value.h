#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pgsim::sim {

// A parsed file, in which every part remembers where it stood.
struct Value {
  enum class Kind : uint8_t { kNull, kFlag, kNumber, kText, kList, kMap };
  struct Key {
    std::string text;
    int line = 0;
    int column = 0;
  };

  Kind kind = Kind::kNull;
  std::string text;  // Of any scalar, as written.
  double number = 0;
  std::vector<Value> items;  // Of a list or a map.
  std::vector<Key> keys;     // Of a map, one for each item.
  int line = 0;
  int column = 0;

  bool is_scalar() const { return kind != Kind::kList && kind != Kind::kMap; }
  // Null if this is no map, or has no such key.
  const Value* Find(const std::string& key) const {
    for (size_t entry = 0; entry < keys.size(); ++entry) {
      if (keys[entry].text == key) return &items[entry];
    }
    return nullptr;
  }
};

}  // namespace pgsim::sim
