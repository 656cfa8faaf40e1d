#include "sim/ray/cluster/order.h"

#include <algorithm>

namespace pgsim::sim {
namespace {

using Bits = absl::InlinedVector<uint64_t, 2>;

uint64_t MaskOf(int32_t element) { return uint64_t{1} << (static_cast<uint32_t>(element) % 64); }

bool HasBit(const Bits& bits, int32_t element) {
  return element / 64 < std::ssize(bits) && (bits[element / 64] & MaskOf(element)) != 0;
}

void SetBit(Bits& bits, int32_t element) {
  if (element / 64 >= std::ssize(bits)) bits.resize(element / 64 + 1);
  bits[element / 64] |= MaskOf(element);
}

void UniteBits(Bits& bits, const Bits& more) {
  if (bits.size() < more.size()) bits.resize(more.size());
  for (size_t word = 0; word < more.size(); ++word) bits[word] |= more[word];
}

Bits BitsOf(std::span<const int32_t> elements) {
  Bits bits;
  for (const int32_t element : elements) SetBit(bits, element);
  return bits;
}

// All that is known to come after one of `elements`.
Bits KnownLater(const std::vector<Order::Fact>& facts, const Bits& elements) {
  Bits later;
  for (const Order::Fact& fact : facts) {
    if (HasBit(elements, fact.element)) UniteBits(later, fact.later);
  }
  return later;
}

}  // namespace

bool Order::Fact::Precedes(int32_t other) const { return HasBit(later, other); }

uint64_t Order::Salt(uint64_t seed) const { return DigestOf(seed, kind_, subject_, detail_).low; }

uint64_t Order::DrawnKey(uint64_t seed, int32_t element) const { return Scramble(Salt(seed) + element); }

auto Order::DrawnLess(uint64_t seed) const {
  return [salt = Salt(seed)](int32_t a, int32_t b) { return Scramble(salt + a) < Scramble(salt + b); };
}

void Order::SortFront(std::span<int32_t> elements, size_t count, Chooser& chooser) {
  if (const std::optional<uint64_t> seed = chooser.order_seed()) {
    std::partial_sort(elements.begin(), elements.begin() + static_cast<ptrdiff_t>(count), elements.end(),
                      DrawnLess(*seed));
    return;
  }
  for (size_t done = 0; done < count; ++done) {
    const std::span<int32_t> rest = elements.subspan(done);
    const auto first = std::find(rest.begin(), rest.end(), DecideFirst(rest, chooser));
    std::rotate(rest.begin(), first, first + 1);
  }
}

int32_t Order::Nth(std::span<int32_t> elements, size_t position, Chooser& chooser) {
  if (chooser.forgets_orders()) return ChooseAmong(chooser, kind_, subject_, elements, detail_);
  if (const std::optional<uint64_t> seed = chooser.order_seed()) {
    std::nth_element(elements.begin(), elements.begin() + static_cast<ptrdiff_t>(position), elements.end(),
                     DrawnLess(*seed));
  } else {
    SortFront(elements, position + 1, chooser);
  }
  return elements[position];
}

int32_t Order::DecideFirst(std::span<const int32_t> elements, Chooser& chooser) {
  if (elements.size() == 1) return elements[0];
  const Bits beaten = KnownLater(facts_, BitsOf(elements));
  std::vector<int32_t> open;
  for (const int32_t element : elements) {
    if (!HasBit(beaten, element)) open.push_back(element);
  }
  const int32_t first = ChooseAmong(chooser, kind_, subject_, open, detail_);
  if (open.size() > 1) Learn(first, open);
  return first;
}

void Order::Learn(int32_t first, std::span<const int32_t> elements) {
  Bits later = BitsOf(elements);
  UniteBits(later, KnownLater(facts_, later));
  later[first / 64] &= ~MaskOf(first);
  bool known = false;
  for (Fact& fact : facts_) {
    known = known || fact.element == first;
    if (fact.element == first || fact.Precedes(first)) UniteBits(fact.later, later);
  }
  if (!known) facts_.push_back({first, std::move(later)});
}

void Order::Forget(int32_t element) {
  std::erase_if(facts_, [&](const Fact& fact) { return fact.element == element; });
  for (Fact& fact : facts_) {
    if (fact.Precedes(element)) fact.later[element / 64] &= ~MaskOf(element);
  }
}

}  // namespace pgsim::sim
