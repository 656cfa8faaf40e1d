// Hashes every field of a struct, except those that are named to be erased. So a field that someone adds and
// forgets is hashed as it stands, which can cost a search time but never makes it merge what differs.
#pragma once

#include <optional>
#include <ranges>
#include <type_traits>

#include "sim/base/hash.h"
#include "sim/base/reflect.h"
#include "sim/ray/cluster/ids.h"

namespace pgsim::sim {

// `names(id)` gives what stands for an id. It must also tell that thing apart from its equals, since a swap
// would no longer go unnoticed.
template <typename Names>
class FieldHash {
 public:
  explicit FieldHash(Names& names, const Digest& start = {}) : names_(names), digest_(start) {}

  template <typename T, typename... Erased>
  [[gnu::always_inline]] FieldHash& AddAllBut(const T& object, const Erased&... erased) {
    VisitFields(object, [&]<typename... Fields>(const Fields&... fields) __attribute__((always_inline)) {
      // If all fields of a type are erased, nobody need know how to hash it.
      (AddUnless<(kCountOf<Fields, Erased...> < kCountOf<Fields, Fields...>)>(fields, erased...), ...);
    });
    return *this;
  }

  template <typename... Values>
  FieldHash& Add(const Values&... values) {
    (AddOne(values), ...);
    return *this;
  }

  Digest Finish() { return digest_.Add(codes_); }

 private:
  template <typename T, typename... Types>
  static constexpr int kCountOf = (0 + ... + (std::is_same_v<T, Types> ? 1 : 0));

  template <bool kMayBeKept, typename T, typename... Erased>
  [[gnu::always_inline]] void AddUnless(const T& field, const Erased&... erased) {
    if constexpr (kMayBeKept) {
      if (((!std::is_same_v<T, Erased> || static_cast<const void*>(&field) != &erased) && ...)) AddOne(field);
    }
  }

  template <typename T>
  void AddOne(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      AddNumber(static_cast<int64_t>(value));
    } else if constexpr (std::is_convertible_v<T, int32_t>) {
      AddNumber(value == kNone ? kNone : names_(value));
    } else if constexpr (std::ranges::range<T>) {
      for (const auto& item : value) AddOne(item);
      AddNumber(std::ssize(value));
    } else if constexpr (requires { value.has_value(); }) {
      if (value) AddOne(*value);
      AddNumber(value ? 1 : 0);
    } else if constexpr (requires { value.second; }) {
      Add(value.first, value.second);
    } else {
      AddAllBut(value);
    }
  }

  // Hashing is most of a search's time, so the commonest values take three bits of a shared word.
  [[gnu::always_inline]] void AddNumber(int64_t value) {
    constexpr uint64_t kForNever = 6;
    constexpr uint64_t kForOthers = 7;
    const uint64_t small = static_cast<uint64_t>(value) + 1;
    const uint64_t code = small < kForNever ? small : value == kNever ? kForNever : kForOthers;
    if (codes_ >> 61U != 0) digest_.Add(std::exchange(codes_, 1));
    if (code == kForOthers) digest_.Add(value);
    codes_ = codes_ << 3U | code;
  }

  Names& names_;
  Digest digest_;
  uint64_t codes_ = 1;
};

}  // namespace pgsim::sim
