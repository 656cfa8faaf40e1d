#include "sim/check/proof/room.h"

#include <algorithm>

#include "sim/base/limits.h"

namespace pgsim::sim {
namespace {

// More than any program can ask for, and small enough for products.
constexpr int64_t kPlentyOfPlaces = kMaxWork + kMaxBundles + 1;

int64_t Clamped(AmountSum count) { return static_cast<int64_t>(std::min<AmountSum>(count, INT64_MAX / 8)); }

int64_t PlacesSpoiledBy(const Demand& held, const Need& need) {
  const Amount amount = AmountIn(held, need.resource);
  return amount == 0 ? 0 : std::min(kPlentyOfPlaces, (amount - 1) / need.amount + 1);
}

int64_t PlacesOn(const Bins& nodes, const Demand& demand, bool one_each) {
  return std::min(PlacesIn(*nodes.totals, demand), one_each ? 1 : kPlentyOfPlaces);
}

// A node may have more of the resource than its places use, and the holders must use that up first. This lets
// them spend their total where it spoils most, even in fractions.
int64_t MostSpoiledThrough(const Need& need, std::span<const Bins> nodes, const Demand& demand, bool one_each,
                           std::span<const Holding> holdings) {
  struct Offer {
    AmountSum cost;
    int64_t places = 0;
    int64_t count = 0;
  };
  AmountSum left = 0;
  AmountSum by_holder = 0;
  for (const Holding& holding : holdings) {
    left += AmountSum(AmountIn(holding.demand, need.resource)) * holding.count;
    by_holder += AmountSum(PlacesSpoiledBy(holding.demand, need)) * holding.count;
  }
  std::vector<Offer> offers;
  for (const Bins& bins : nodes) {
    const int64_t places = PlacesOn(bins, demand, one_each);
    const Amount first = AmountIn(*bins.totals, need.resource) - places * need.amount + 1;
    if (places == 0 || first > left) continue;
    if (first <= need.amount) {
      offers.push_back({first, 1, bins.count});
      offers.push_back({need.amount, 1, bins.count * (places - 1)});
    } else {
      offers.push_back({first + (places - 1) * need.amount, places, bins.count});
    }
  }
  std::ranges::sort(offers,
                    [](const Offer& a, const Offer& b) { return a.cost * b.places < b.cost * a.places; });
  AmountSum spoiled = 0;
  for (const Offer& offer : offers) {
    const AmountSum spent = std::min(left, offer.cost * offer.count);
    spoiled += spent * offer.places / offer.cost;
    left -= spent;
  }
  return Clamped(std::min(spoiled, by_holder));
}

bool AreMultiples(std::span<const Holding> holdings, const Need& unit) {
  return std::ranges::all_of(
      holdings, [&](const Holding& one) { return AmountIn(one.demand, unit.resource) % unit.amount == 0; });
}

bool MayRefuse(const Need& need, std::span<const Bins> bins, std::span<const Holding> pieces,
               std::span<const Holding> holdings) {
  const auto total = [&](const Bins& some) { return AmountIn(*some.totals, need.resource); };
  if (std::ranges::all_of(bins, [&](const Bins& some) { return total(some) <= kUnit; })) return false;
  if (std::ranges::any_of(bins,
                          [&](const Bins& some) { return total(some) > kUnit && total(some) % kUnit != 0; }))
    return true;
  const Need whole{need.resource, kUnit};
  if (need.amount >= kUnit) return !AreMultiples(pieces, whole) || !AreMultiples(holdings, whole);
  int64_t count = 0;
  for (const Holding& piece : pieces) {
    const Amount amount = AmountIn(piece.demand, need.resource);
    if (amount != 0 && amount != need.amount) return true;
    count += amount == 0 ? 0 : piece.count;
  }
  return !(count == 1 && AreMultiples(holdings, whole)) &&
         !(kUnit % need.amount == 0 && AreMultiples(holdings, need));
}

}  // namespace

bool ShareAResource(const Demand& a, const Demand& b) {
  return std::ranges::any_of(a, [&](const Need& need) { return AmountIn(b, need.resource) > 0; });
}

// NOLINTNEXTLINE(bugprone-easily-swappable-parameters): totals come first throughout this file.
int64_t PlacesIn(const Demand& totals, const Demand& demand) {
  int64_t places = kPlentyOfPlaces;
  for (const Need& need : demand) places = std::min(places, AmountIn(totals, need.resource) / need.amount);
  return places;
}

int64_t TruePlacesIn(const ResourceTable& resources, const Demand& totals, const Demand& demand) {
  int64_t places = PlacesIn(totals, demand);
  for (const Need& need : demand) {
    if (resources.is_device(need.resource) && need.amount < kUnit)
      places =
          std::min(places, (AmountIn(totals, need.resource) + kUnit - 1) / kUnit * (kUnit / need.amount));
  }
  return places;
}

int64_t MostSpoiled(const Demand& demand, std::span<const Holding> holdings) {
  AmountSum spoiled = 0;
  for (const Holding& holding : holdings) {
    int64_t each = 0;
    for (const Need& need : demand) each = std::max(each, PlacesSpoiledBy(holding.demand, need));
    spoiled += AmountSum(each) * holding.count;
  }
  return Clamped(spoiled);
}

bool Outlasts(const Need& ample, const Need& scarce, std::span<const Bins> nodes,
              std::span<const Holding> holdings) {
  AmountSum unrelated = 0;
  for (const Holding& holding : holdings) {
    if (AmountIn(holding.demand, scarce.resource) == 0)
      unrelated += AmountSum(AmountIn(holding.demand, ample.resource)) * holding.count;
  }
  return std::ranges::all_of(nodes, [&](const Bins& some) {
    const AmountSum left = AmountIn(*some.totals, ample.resource) - unrelated;
    const auto is_within = [&](Amount of_ample, Amount of_scarce) {
      return of_scarce == 0 ||
             AmountSum(of_ample) * AmountIn(*some.totals, scarce.resource) <= left * of_scarce;
    };
    return left >= 0 && is_within(ample.amount, scarce.amount) &&
           std::ranges::all_of(holdings, [&](const Holding& holding) {
             return is_within(AmountIn(holding.demand, ample.resource),
                              AmountIn(holding.demand, scarce.resource));
           });
  });
}

int64_t FewestPlacesLeft(std::span<const Bins> nodes, const Demand& demand, bool one_each,
                         std::span<const Holding> holdings) {
  if (demand.size() == 2) {
    for (const size_t scarce : {0, 1}) {
      if (Outlasts(demand[1 - scarce], demand[scarce], nodes, holdings))
        return FewestPlacesLeft(nodes, {demand[scarce]}, one_each, holdings);
    }
  }
  int64_t places = 0;
  int64_t most_on_one = 0;
  for (const Bins& bins : nodes) {
    places += PlacesOn(bins, demand, one_each) * bins.count;
    most_on_one = std::max(most_on_one, PlacesOn(bins, demand, one_each));
  }
  // Holders that are rounded up to whole places leave each node's surplus to the others.
  const auto spoiled_if_rounding = [&](const auto& is_rounded) {
    AmountSum spoiled = 0;
    std::vector<Holding> others;
    for (const Holding& holding : holdings) {
      const Holding one{holding.demand, 1};
      if (is_rounded(holding)) {
        spoiled += AmountSum(std::min(most_on_one, MostSpoiled(demand, {&one, 1}))) * holding.count;
      } else {
        others.push_back(holding);
      }
    }
    for (const Need& need : demand) spoiled += MostSpoiledThrough(need, nodes, demand, one_each, others);
    return Clamped(spoiled);
  };
  int64_t spoiled = std::min(spoiled_if_rounding([](const Holding&) { return true; }),
                             spoiled_if_rounding([](const Holding&) { return false; }));
  for (const Need& need : demand) {
    spoiled = std::min(spoiled, spoiled_if_rounding([&](const Holding& holding) {
                         return AmountIn(holding.demand, need.resource) > 0;
                       }));
  }
  return places - spoiled;
}

bool DevicesMayRefuse(const ResourceTable& resources, std::span<const Bins> bins,
                      std::span<const Holding> pieces, std::span<const Holding> holdings) {
  for (const Holding& piece : pieces) {
    for (const Need& need : piece.demand) {
      if (resources.is_device(need.resource) && MayRefuse(need, bins, pieces, holdings)) return true;
    }
  }
  return false;
}

bool BundlesMayRefuse(std::span<const Bins> bundles, const Demand& demand,
                      std::span<const Holding> holdings) {
  return std::ranges::any_of(demand, [&](const Need& need) {
    int64_t stocked = 0;
    bool is_each_enough = true;
    AmountSum scraps = 0;
    for (const Bins& some : bundles) {
      const Amount total = AmountIn(*some.totals, need.resource);
      stocked += total > 0 ? some.count : 0;
      is_each_enough &= total == 0 || total >= need.amount;
      scraps += AmountSum(total % need.amount) * some.count;
    }
    const bool is_untouched = std::ranges::none_of(
        holdings, [&](const Holding& holding) { return AmountIn(holding.demand, need.resource) > 0; });
    return stocked > 1 && !(is_untouched && is_each_enough) &&
           !(scraps < need.amount && AreMultiples(holdings, need));
  });
}

}  // namespace pgsim::sim
