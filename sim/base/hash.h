// Hashes that are the same on every run and machine, unlike Abseil's.
#pragma once

#include <compare>
#include <cstdint>
#include <string_view>
#include <utility>

namespace pgsim::sim {

// The SplitMix64 finaliser: a bijection that spreads every bit.
constexpr uint64_t Scramble(uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

// SplitMix64 itself.
class Draws {
 public:
  explicit Draws(uint64_t state) : state_(state) {}

  uint64_t Next() { return Scramble(state_ += 0x9e3779b97f4a7c15U); }
  uint64_t Below(uint64_t count) { return Next() % count; }

 private:
  uint64_t state_;
};

// 128 bits, because a search takes equal digests for equal states and a collision would be a false proof.
struct Digest {
  uint64_t low = 0;
  uint64_t high = 0;

  // Appends to a sequence.
  template <typename Integer>
  Digest& Add(Integer value) {
    const auto word = static_cast<uint64_t>(value);
    const uint64_t mixed = Scramble(low + word + 0x9e3779b97f4a7c15U);
    low = mixed + high;
    high = Scramble((high ^ word) + 0xd1b54a32d192ed03U) ^ (mixed >> 1U);
    return *this;
  }
  Digest& Add(const Digest& other) { return Add(other.low).Add(other.high); }
  Digest& AddText(std::string_view text) {
    for (const char c : text) Add(static_cast<unsigned char>(c));
    return Add(text.size());
  }

  // Adds to a multiset: the order of insertion leaves no trace.
  void Insert(Digest member) {
    member.Add(1);
    low += member.low;
    high += member.high;
  }

  friend auto operator<=>(const Digest&, const Digest&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Digest& digest) {
    return H::combine(std::move(state), digest.low);
  }
};

template <typename... Parts>
Digest DigestOf(const Parts&... parts) {
  Digest digest;
  (digest.Add(parts), ...);
  return digest;
}

}  // namespace pgsim::sim
