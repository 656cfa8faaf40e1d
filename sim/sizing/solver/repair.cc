// Local search: refill one node at a time, as valuably as possible, from its own items and the missing ones.
// Items that stay missing grow in value until they push out others, which may then find room elsewhere.
#include <algorithm>
#include <utility>
#include <vector>

#include "sim/sizing/solver/knapsack.h"
#include "sim/sizing/solver/random.h"
#include "sim/sizing/solver/stages.h"

namespace pgsim::fit {
namespace {

class Repairer {
 public:
  Repairer(const Model& model, Effort& effort, Packing& packing)
      : model_(model),
        effort_(effort),
        packing_(packing),
        knapsack_(model, effort),
        held_(model.items.size()) {
    for (const Item& item : model.items) worth_.push_back(item.size);
    for (int type = 0; type < std::ssize(model.types); ++type) {
      if (packing.idle[type] > 0) packing.loads.push_back({type, {}, std::exchange(packing.idle[type], 0)});
    }
  }

  bool Run(int64_t steps) {
    const int64_t stop_at = effort_.spent() + steps;
    while (!packing_.complete()) {
      Revalue();
      const size_t loads = packing_.loads.size();
      const size_t start = random_.Next() % loads;
      for (size_t i = 0; i < loads; ++i) {
        if (effort_.exhausted() || effort_.spent() > stop_at) return packing_.complete();
        if (Refill((start + i) % loads) && packing_.complete()) return true;
      }
    }
    return true;
  }

 private:
  static constexpr int64_t kStepsPerRefill = 2000;
  static constexpr double kGrowth = 0.2;
  static constexpr double kLeastWorth = 1e-6;

  void Revalue() {
    effort_.Spend(std::ssize(worth_));
    for (size_t item = 0; item < worth_.size(); ++item) {
      if (packing_.missing[item] > 0) worth_[item] *= 1 + kGrowth * random_.Fraction();
    }
    const double greatest = *std::max_element(worth_.begin(), worth_.end());
    for (double& worth : worth_) worth = std::max(worth / greatest, kLeastWorth);
  }

  // Improves one node of a load, if it can.
  bool Refill(size_t index) {
    const Load& load = packing_.loads[index];
    const std::vector<int>& items = model_.types[load.type].items;
    effort_.Spend(2 + std::ssize(items) / 4);
    for (const Copies& copies : load.pattern) held_[copies.item] = copies.count;
    offers_.clear();
    int64_t value_held = 0;
    bool any_missing = false;
    for (const int item : items) {
      const int64_t held = std::exchange(held_[item], 0);
      if (held + packing_.missing[item] == 0) continue;
      const auto value = static_cast<int64_t>(worth_[item] * kMaxValue);
      offers_.push_back({item, held + packing_.missing[item], value});
      value_held += held * value;
      any_missing |= packing_.missing[item] > 0;
    }
    if (!any_missing) return false;
    Pattern better = knapsack_.Solve(load.type, value_held, offers_, kStepsPerRefill).pattern;
    if (better.empty()) return false;
    Replace(index, std::move(better));
    return true;
  }

  void Replace(size_t index, Pattern pattern) {
    Load& load = packing_.loads[index];
    for (const Copies& copies : load.pattern) packing_.missing[copies.item] += copies.count;
    for (const Copies& copies : pattern) packing_.missing[copies.item] -= copies.count;
    if (load.nodes == 1) {
      load.pattern = std::move(pattern);
    } else {
      --load.nodes;
      packing_.loads.push_back({load.type, std::move(pattern), 1});
    }
  }

  const Model& model_;
  Effort& effort_;
  Packing& packing_;
  Knapsack knapsack_;
  std::vector<double> worth_;  // By item, up to 1.
  std::vector<int64_t> held_;  // By item. Zero between refills.
  std::vector<KnapsackItem> offers_;
  Random random_;
};

}  // namespace

bool Repair(const Model& model, int64_t steps, Effort& effort, Packing& packing) {
  return Repairer(model, effort, packing).Run(steps);
}

}  // namespace pgsim::fit
