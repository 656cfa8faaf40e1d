// Ids that cannot be mistaken for one another.
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <utility>
#include <vector>

namespace pgsim::sim {

// No id, or no index.
struct None {
  constexpr operator int32_t() const { return -1; }  // NOLINT(google-explicit-constructor)
};
inline constexpr None kNone;

// An index into the table of one kind of thing. It reads as a number, but no number or other id becomes one
// by accident.
template <typename Kind>
class Id {
 public:
  constexpr Id() = default;
  constexpr Id(None none) : index_(none) {}  // NOLINT(google-explicit-constructor)
  constexpr explicit Id(std::integral auto index) : index_(static_cast<int32_t>(index)) {}

  constexpr operator int32_t() const { return index_; }  // NOLINT(google-explicit-constructor)
  constexpr Id operator+(std::integral auto offset) const { return Id(index_ + offset); }
  constexpr Id operator-(std::integral auto offset) const { return Id(index_ - offset); }
  constexpr Id& operator++() { return *this = *this + 1; }
  constexpr Id operator++(int) { return std::exchange(*this, *this + 1); }

  friend constexpr auto operator<=>(const Id&, const Id&) = default;
  template <typename Other>
  bool operator==(const Id<Other>&) const = delete;
  bool operator==(const Id&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, Id id) {
    return H::combine(std::move(state), id.index_);
  }

 private:
  int32_t index_ = 0;
};

// A table that only its own ids can index.
template <typename IdType, typename Item>
struct IdVector : std::vector<Item> {
  using std::vector<Item>::vector;

  Item& operator[](IdType id) { return this->data()[id]; }
  const Item& operator[](IdType id) const { return this->data()[id]; }
  IdType next_id() const { return IdType(this->size()); }
};

}  // namespace pgsim::sim
