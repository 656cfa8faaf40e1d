// Maximum flow from items to node types, by shortest augmenting paths.
#include <algorithm>
#include <vector>

#include "sim/sizing/solver/stages.h"

namespace pgsim::fit {
namespace {

class Matcher {
 public:
  Matcher(const Model& model, Effort& effort, std::vector<int64_t> idle)
      : model_(model), effort_(effort), idle_(std::move(idle)), held_(model.types.size()) {}

  // False if some copy is left without a node.
  bool Place(int item) {
    int64_t missing = model_.items[item].count();
    for (const int type : model_.items[item].hosts) {
      const int64_t count = std::min(missing, idle_[type]);
      if (count == 0) continue;
      Held(type, item) += count;
      idle_[type] -= count;
      missing -= count;
    }
    while (missing > 0) {
      const int type = FindPath(item);
      if (type == kUnseen) return false;
      missing -= Augment(item, type, missing);
    }
    return true;
  }

  void WriteTo(Packing& packing) const {
    for (int type = 0; type < std::ssize(held_); ++type) {
      for (const Copies& copies : held_[type]) packing.Add({type, {{copies.item, 1}}, copies.count});
    }
  }

 private:
  static constexpr int kUnseen = -1;

  int64_t& Held(int type, int item) {
    for (Copies& copies : held_[type]) {
      if (copies.item == item) return copies.count;
    }
    return held_[type].emplace_back(Copies{item, 0}).count;
  }

  // Returns a type with an idle node that a chain of moves can reach.
  int FindPath(int source) {
    entering_.assign(model_.types.size(), kUnseen);
    leaving_.assign(model_.items.size(), kUnseen);
    std::vector<int> queue = {source};
    for (size_t next = 0; next < queue.size(); ++next) {
      const int item = queue[next];
      if (!effort_.Spend(std::ssize(model_.items[item].hosts))) break;
      for (const int type : model_.items[item].hosts) {
        if (entering_[type] != kUnseen) continue;
        entering_[type] = item;
        if (idle_[type] > 0) return type;
        for (const Copies& copies : held_[type]) {
          if (copies.count == 0 || copies.item == source || leaving_[copies.item] != kUnseen) continue;
          leaving_[copies.item] = type;
          queue.push_back(copies.item);
        }
      }
    }
    return kUnseen;
  }

  int64_t Augment(int source, int last, int64_t wanted) {
    int64_t count = std::min(wanted, idle_[last]);
    for (int item = entering_[last]; item != source; item = entering_[leaving_[item]]) {
      count = std::min(count, Held(leaving_[item], item));
    }
    idle_[last] -= count;
    for (int type = last;; type = leaving_[entering_[type]]) {
      const int item = entering_[type];
      Held(type, item) += count;
      if (item == source) return count;
      Held(leaving_[item], item) -= count;
    }
  }

  const Model& model_;
  Effort& effort_;
  std::vector<int64_t> idle_;
  std::vector<std::vector<Copies>> held_;  // By type.
  std::vector<int> entering_;              // By type: the item that the path moves onto it.
  std::vector<int> leaving_;               // By item: the type that the path moves it off.
};

// Whether each item that the type can hold takes more than half of `row`.
bool EachTakesMostOf(const Model& model, const NodeKind& type, int row) {
  int64_t capacity = model.default_capacity[row];
  for (const Use& use : type.capacity) {
    if (use.row == row) capacity = use.value;
  }
  return std::all_of(type.items.begin(), type.items.end(), [&](int item) {
    const std::vector<Use>& uses = model.items[item].uses;
    return std::any_of(uses.begin(), uses.end(),
                       [&](const Use& use) { return use.row == row && use.value > capacity / 2; });
  });
}

}  // namespace

bool IsMatchingProblem(const Model& model) {
  return std::all_of(model.types.begin(), model.types.end(), [&](const NodeKind& type) {
    if (type.items.empty()) return true;
    const std::vector<Use>& uses = model.items[type.items[0]].uses;
    return std::any_of(uses.begin(), uses.end(),
                       [&](const Use& use) { return EachTakesMostOf(model, type, use.row); });
  });
}

bool Match(const Model& model, Effort& effort, Packing& packing) {
  Matcher matcher(model, effort, packing.idle);
  for (int item = 0; item < std::ssize(model.items); ++item) {
    if (!matcher.Place(item)) return false;
  }
  matcher.WriteTo(packing);
  return true;
}

}  // namespace pgsim::fit
