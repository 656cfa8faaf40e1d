#include "sim/sizing/cheapest.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace pgsim::sim {
namespace {

using Counts = std::vector<int>;

constexpr int64_t kMostListed = 2'000'000;
// Sums of doubles must not rule out an exact fit, or count an equal price as lower.
constexpr double kSlack = 1e-9;

class CheapestFinder {
 public:
  CheapestFinder(const std::vector<Offer>& offers, const Quantities& totals, int64_t budget,
                 const ClusterTest& test)
      : offers_(offers), totals_(totals), budget_(budget), test_(test) {}

  absl::StatusOr<SizedCluster> Run() {
    Counts most;
    for (const Offer& offer : offers_) most.push_back(offer.most);
    Shrink(most);
    for (size_t only = 0; only < offers_.size(); ++only) {
      Counts counts;
      for (size_t type = 0; type < offers_.size(); ++type)
        counts.push_back(type == only ? most[type] : offers_[type].least);
      Shrink(counts);
    }
    best_.is_proven = TryAllCheaper();
    PGSIM_RETURN_IF_ERROR(status_);
    return best_;
  }

 private:
  double CostOf(const Counts& counts) const {
    double cost = 0;
    for (size_t type = 0; type < counts.size(); ++type) cost += counts[type] * offers_[type].price;
    return cost;
  }

  bool IsCheaper(double cost) const { return !best_.counts || cost < best_.cost * (1 - kSlack); }

  bool HasTotals(const Counts& counts) const {
    return std::all_of(totals_.begin(), totals_.end(), [&](const auto& total) {
      double offered = 0;
      for (size_t type = 0; type < counts.size(); ++type) {
        const auto amount = offers_[type].resources.find(total.first);
        if (amount != offers_[type].resources.end()) offered += counts[type] * amount->second;
      }
      return offered >= total.second * (1 - kSlack);
    });
  }

  std::optional<bool> Test(const Counts& counts) {
    if (!HasTotals(counts)) return false;
    if (const auto known = results_.find(counts); known != results_.end()) return known->second;
    if (budget_-- <= 0 || !status_.ok()) return std::nullopt;
    const absl::StatusOr<std::optional<bool>> works = test_(counts);
    status_.Update(works.status());
    if (works.value_or(std::nullopt) == true && IsCheaper(CostOf(counts))) best_ = {counts, CostOf(counts)};
    return results_[counts] = works.value_or(std::nullopt);
  }

  void Shrink(Counts counts) {
    if (Test(counts) != true) return;
    std::vector<size_t> dearest_first(offers_.size());
    std::iota(dearest_first.begin(), dearest_first.end(), 0);
    std::stable_sort(dearest_first.begin(), dearest_first.end(),
                     [&](size_t a, size_t b) { return offers_[a].price > offers_[b].price; });
    for (const size_t type : dearest_first) {
      for (int low = offers_[type].least; low < counts[type];) {
        Counts fewer = counts;
        fewer[type] = std::midpoint(low, counts[type]);
        if (Test(fewer) == true) {
          counts = fewer;
        } else {
          low = fewer[type] + 1;
        }
      }
    }
    // It may be no cheaper, where a type is free, and still smaller.
    if (CostOf(counts) <= best_.cost) best_ = {counts, CostOf(counts)};
  }

  // The types before `type` are decided, and the rest stand at their least.
  bool ListCheaper(Counts& counts, size_t type, std::vector<Counts>& list) {
    if (type == counts.size()) {
      if (HasTotals(counts)) list.push_back(counts);
      return ++listed_ < kMostListed;
    }
    Counts richest = counts;
    for (size_t later = type; later < counts.size(); ++later) richest[later] = offers_[later].most;
    bool is_complete = true;
    for (; counts[type] <= offers_[type].most && IsCheaper(CostOf(counts)) && is_complete; ++counts[type]) {
      richest[type] = counts[type];
      is_complete = HasTotals(richest) ? ListCheaper(counts, type + 1, list) : ++listed_ < kMostListed;
    }
    counts[type] = offers_[type].least;
    return is_complete;
  }

  bool TryAllCheaper() {
    Counts counts;
    for (const Offer& offer : offers_) counts.push_back(offer.least);
    std::vector<Counts> list;
    bool is_proven = ListCheaper(counts, 0, list);
    const auto rank = [&](const Counts& c) {
      return std::pair{CostOf(c), std::accumulate(c.begin(), c.end(), int64_t{0})};
    };
    std::stable_sort(list.begin(), list.end(),
                     [&](const Counts& a, const Counts& b) { return rank(a) < rank(b); });
    for (const Counts& candidate : list) {
      if (!IsCheaper(CostOf(candidate))) break;
      is_proven = Test(candidate).has_value() && is_proven;
    }
    return is_proven;
  }

  const std::vector<Offer>& offers_;
  const Quantities& totals_;
  int64_t budget_;
  const ClusterTest& test_;
  std::map<Counts, std::optional<bool>> results_;
  SizedCluster best_;
  int64_t listed_ = 0;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<SizedCluster> FindCheapest(const std::vector<Offer>& offers, const Quantities& totals,
                                          int64_t budget, const ClusterTest& test) {
  return CheapestFinder(offers, totals, budget, test).Run();
}

}  // namespace pgsim::sim
