#pragma once

#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "sim/ray/cluster/chooser.h"

namespace pgsim::sim {

// An order that Ray fixes once, by random ids or hashes, and then keeps. It is decided only as far as
// decisions need it, and never contradicts what it has answered.
template <typename Element>
class Order {
 public:
  // An element that once came first, and all that is known to come after it.
  struct Fact {
    Element element = kNone;
    absl::InlinedVector<uint64_t, 2> later;

    bool Precedes(Element other) const;
  };

  explicit Order(ChoiceKind kind, GroupId subject = kNone, int32_t detail = kNone)
      : kind_(kind), subject_(subject), detail_(detail) {}

  // Moves the first `count` of `elements`, in order, to its front.
  void SortFront(std::span<Element> elements, size_t count, Chooser& chooser);
  // The one that would stand at `position` if `elements` were sorted. Reorders them.
  Element Nth(std::span<Element> elements, size_t position, Chooser& chooser);

  // What a chooser with this seed sorts elements by.
  uint64_t DrawnKey(uint64_t seed, Element element) const;

  // Lets the element take any place again.
  void Forget(Element element);

  int32_t detail() const { return detail_; }
  // Closed under transitivity.
  const std::vector<Fact>& facts() const { return facts_; }

 private:
  uint64_t Salt(uint64_t seed) const;
  auto DrawnLess(uint64_t seed) const;
  Element DecideFirst(std::span<const Element> elements, Chooser& chooser);
  void Learn(Element first, std::span<const Element> elements);

  ChoiceKind kind_;
  int32_t subject_;
  int32_t detail_;
  std::vector<Fact> facts_;
};

}  // namespace pgsim::sim
