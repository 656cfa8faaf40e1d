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

template <typename Element>
Bits BitsOf(std::span<const Element> elements) {
  Bits bits;
  for (const int32_t element : elements) SetBit(bits, element);
  return bits;
}

// All that is known to come after one of `elements`.
template <typename Fact>
Bits KnownLater(const std::vector<Fact>& facts, const Bits& elements) {
  Bits later;
  for (const Fact& fact : facts) {
    if (HasBit(elements, fact.element)) UniteBits(later, fact.later);
  }
  return later;
}

}  // namespace

template <typename Element>
bool Order<Element>::Fact::Precedes(Element other) const {
  return HasBit(later, other);
}

template <typename Element>
uint64_t Order<Element>::Salt(uint64_t seed) const {
  return DigestOf(seed, kind_, subject_, detail_).low;
}

template <typename Element>
uint64_t Order<Element>::DrawnKey(uint64_t seed, Element element) const {
  return Scramble(Salt(seed) + element);
}

template <typename Element>
auto Order<Element>::DrawnLess(uint64_t seed) const {
  return [salt = Salt(seed)](Element a, Element b) { return Scramble(salt + a) < Scramble(salt + b); };
}

template <typename Element>
void Order<Element>::SortFront(std::span<Element> elements, size_t count, Chooser& chooser) {
  if (const std::optional<uint64_t> seed = chooser.order_seed()) {
    std::partial_sort(elements.begin(), elements.begin() + static_cast<ptrdiff_t>(count), elements.end(),
                      DrawnLess(*seed));
    return;
  }
  for (size_t done = 0; done < count; ++done) {
    const std::span<Element> rest = elements.subspan(done);
    const auto first = std::find(rest.begin(), rest.end(), DecideFirst(rest, chooser));
    std::rotate(rest.begin(), first, first + 1);
  }
}

template <typename Element>
Element Order<Element>::Nth(std::span<Element> elements, size_t position, Chooser& chooser) {
  if (chooser.forgets_orders()) return ChooseAmong(chooser, kind_, subject_, elements, detail_);
  if (const std::optional<uint64_t> seed = chooser.order_seed()) {
    std::nth_element(elements.begin(), elements.begin() + static_cast<ptrdiff_t>(position), elements.end(),
                     DrawnLess(*seed));
  } else {
    SortFront(elements, position + 1, chooser);
  }
  return elements[position];
}

template <typename Element>
Element Order<Element>::DecideFirst(std::span<const Element> elements, Chooser& chooser) {
  if (elements.size() == 1) return elements[0];
  const Bits beaten = KnownLater(facts_, BitsOf(elements));
  std::vector<Element> open;
  for (const Element element : elements) {
    if (!HasBit(beaten, element)) open.push_back(element);
  }
  const Element first = ChooseAmong(chooser, kind_, subject_, open, detail_);
  if (open.size() > 1) Learn(first, open);
  return first;
}

template <typename Element>
void Order<Element>::Learn(Element first, std::span<const Element> elements) {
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

template <typename Element>
void Order<Element>::Forget(Element element) {
  std::erase_if(facts_, [&](const Fact& fact) { return fact.element == element; });
  for (Fact& fact : facts_) {
    if (fact.Precedes(element)) fact.later[element / 64] &= ~MaskOf(element);
  }
}

template class Order<NodeId>;
template class Order<int32_t>;  // Of bundles.

}  // namespace pgsim::sim
