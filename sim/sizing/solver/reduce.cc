// Groups equal bundles into items and equal nodes into types.
#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "sim/sizing/solver/bin.h"
#include "sim/sizing/solver/model.h"

namespace pgsim::fit {
namespace {

// What tells items apart.
struct Shape {
  std::vector<Use> uses;
  std::vector<Pieces> pieces;
  std::vector<int> node_sets;
  bool oversized = false;  // A sum beyond 64 bits, which no node has.

  friend auto operator<=>(const Shape&, const Shape&) = default;
};

// All that the bundles want of one resource.
struct RowDemand {
  Wide total = 0;
  int64_t divisor = 0;
  bool has_pieces = false;
};

class Reducer {
 public:
  Reducer(const Problem& problem, Effort& effort)
      : problem_(problem), effort_(effort), demands_(problem.resources.size()) {
    model_.default_capacity.resize(problem.resources.size());
  }

  Model Run(std::span<const int> bundles) {
    effort_.Spend(kStepsPerEntry * (std::ssize(bundles) + std::ssize(problem_.nodes)));
    SumDemands(bundles);
    MakeItems(bundles);
    MakeTypes();
    FindHosts();
    RankItems();
    return std::move(model_);
  }

 private:
  static constexpr int64_t kStepsPerEntry = 10;

  void SumDemands(std::span<const int> bundles) {
    for (const int bundle : bundles) {
      for (const auto& [resource, value] : problem_.bundles[bundle].amounts) {
        RowDemand& demand = demands_[resource];
        demand.total += value;
        if (demand.divisor == 0 || value % demand.divisor != 0)
          demand.divisor = std::gcd(demand.divisor, value);
        demand.has_pieces |= IsPerDevice(resource) && value % kUnit != 0;
      }
    }
  }

  bool IsPerDevice(int resource) const { return problem_.resources[resource] == ResourceKind::kPerDevice; }

  Shape ShapeOf(std::span<const int> bundles) const {
    Shape shape;
    for (const int index : bundles) {
      const BundleToPlace& bundle = problem_.bundles[index];
      if (bundle.node_set != kAnyNode) shape.node_sets.push_back(bundle.node_set);
      for (const ResourceAmount& amount : bundle.amounts) {
        if (amount.value > 0) AddAmount(amount, shape);
      }
    }
    std::sort(shape.uses.begin(), shape.uses.end());
    std::sort(shape.pieces.begin(), shape.pieces.end());
    std::sort(shape.node_sets.begin(), shape.node_sets.end());
    shape.node_sets.erase(std::unique(shape.node_sets.begin(), shape.node_sets.end()), shape.node_sets.end());
    return shape;
  }

  void AddAmount(const ResourceAmount& amount, Shape& shape) const {
    const int row = amount.resource;
    auto use = std::find_if(shape.uses.begin(), shape.uses.end(), [&](const Use& u) { return u.row == row; });
    if (use == shape.uses.end()) use = shape.uses.insert(use, {row, 0});
    const int64_t value = amount.value / demands_[row].divisor;
    if (use->value > std::numeric_limits<int64_t>::max() - value) {
      shape.oversized = true;
      return;
    }
    use->value += value;
    if (!demands_[row].has_pieces) return;
    if (amount.value >= kUnit) shape.pieces.push_back({row, kUnit, amount.value / kUnit});
    if (amount.value % kUnit != 0) shape.pieces.push_back({row, amount.value % kUnit, 1});
  }

  void AddCopy(Shape shape, std::vector<int> bundles) {
    const auto [entry, is_new] = item_of_shape_.try_emplace(std::move(shape), model_.items.size());
    if (is_new) {
      Item& item = model_.items.emplace_back();
      item.uses = entry->first.uses;
      item.pieces = entry->first.pieces;
      shapes_.push_back(&entry->first);
    }
    model_.items[entry->second].copies.push_back(std::move(bundles));
  }

  void MakeItems(std::span<const int> bundles) {
    std::map<int, std::vector<int>> strict_groups;
    for (const int& bundle : bundles) {
      const int group = problem_.bundles[bundle].group;
      if (problem_.groups[group] == Rule::kAny) {
        AddCopy(ShapeOf({&bundle, 1}), {bundle});
      } else {
        strict_groups[group].push_back(bundle);
      }
    }
    std::map<std::pair<Shape, size_t>, std::vector<std::span<const int>>> uniform_spreads;
    for (const auto& [group, members] : strict_groups) {
      if (problem_.groups[group] == Rule::kSameNode || members.size() == 1) {
        AddCopy(ShapeOf(members), members);
      } else if (AllAlike(members)) {
        uniform_spreads[{ShapeOf({members.data(), 1}), members.size()}].emplace_back(members);
      } else {
        AddSpreadGroups({members});
      }
    }
    for (const auto& [key, groups] : uniform_spreads) AddSpreadGroups(groups);
  }

  bool AllAlike(std::span<const int> bundles) const {
    const BundleToPlace& first = problem_.bundles[bundles[0]];
    return std::all_of(bundles.begin(), bundles.end(), [&](int index) {
      return problem_.bundles[index].amounts == first.amounts &&
             problem_.bundles[index].node_set == first.node_set;
    });
  }

  // k equal groups of equal bundles share a row of capacity k. The copies take turns between the groups, so
  // the k or fewer consecutive ones that a node gets belong to different groups.
  void AddSpreadGroups(const std::vector<std::span<const int>>& groups) {
    const int row = static_cast<int>(model_.default_capacity.size());
    model_.default_capacity.push_back(std::ssize(groups));
    for (size_t i = 0; i < groups[0].size(); ++i) {
      for (const std::span<const int> members : groups) {
        Shape shape = ShapeOf(members.subspan(i, 1));
        shape.uses.push_back({row, 1});
        AddCopy(std::move(shape), {members[i]});
      }
    }
  }

  // Numbers the nodes so that two are equal only if they belong to the same node sets.
  std::vector<int> LabelClasses() const {
    std::vector<int> classes(problem_.nodes.size());
    std::vector<bool> done(problem_.node_sets.size());
    int next = 1;
    for (const Shape* shape : shapes_) {
      for (const int set : shape->node_sets) {
        if (done[set]) continue;
        done[set] = true;
        std::map<int, int> split;
        for (const int node : problem_.node_sets[set]) {
          const auto [entry, is_new] = split.try_emplace(classes[node], next);
          if (is_new) ++next;
          classes[node] = entry->second;
        }
      }
    }
    return classes;
  }

  // Drops what no bundle can use, which makes more nodes equal.
  void AddCapacity(int row, int64_t free, NodeKind& type) const {
    const RowDemand& demand = demands_[row];
    if (demand.total == 0 || free < demand.divisor) return;
    type.capacity.push_back({row, static_cast<int64_t>(std::min<Wide>(free, demand.total)) / demand.divisor});
  }

  void AddDevices(int row, std::vector<int64_t> free, NodeKind& type) const {
    if (!demands_[row].has_pieces) {
      AddCapacity(row, kUnit * std::count(free.begin(), free.end(), kUnit), type);
      return;
    }
    for (int64_t& amount : free) {
      if (amount < kUnit) amount -= amount % std::gcd(demands_[row].divisor, kUnit);
    }
    std::erase(free, 0);
    std::sort(free.begin(), free.end(), std::greater());
    AddCapacity(row, std::accumulate(free.begin(), free.end(), int64_t{0}), type);
    type.devices.push_back({row, std::move(free)});
  }

  void Describe(const Node& node, NodeKind& type) const {
    type.capacity.clear();
    type.devices.clear();
    for (const auto& [row, free] : node.free) {
      if (demands_[row].has_pieces) {
        AddDevices(row, std::vector<int64_t>(free / kUnit, kUnit), type);
      } else {
        AddCapacity(row, free, type);
      }
    }
    for (const Devices& devices : node.devices) AddDevices(devices.resource, devices.free, type);
    std::sort(type.capacity.begin(), type.capacity.end());
  }

  void MakeTypes() {
    const std::vector<int> label_classes = LabelClasses();
    std::map<std::vector<int64_t>, int> type_of_key;
    std::vector<int64_t> key;
    NodeKind type;
    for (int node = 0; node < std::ssize(problem_.nodes); ++node) {
      Describe(problem_.nodes[node], type);
      key.assign({label_classes[node], std::ssize(type.capacity)});
      for (const Use& use : type.capacity) key.insert(key.end(), {use.row, use.value});
      for (const Devices& devices : type.devices) {
        key.insert(key.end(), {devices.resource, std::ssize(devices.free)});
        key.insert(key.end(), devices.free.begin(), devices.free.end());
      }
      const auto [entry, is_new] = type_of_key.try_emplace(key, model_.types.size());
      if (is_new) model_.types.push_back(type);
      model_.types[entry->second].nodes.push_back(node);
      type_of_node_.push_back(entry->second);
    }
  }

  // The types allowed by the shape's rarest resource or node set, so that pinned bundles cost no full scan.
  std::vector<int> Candidates(const Shape& shape, const std::vector<std::vector<int>>& types_with_row) const {
    const std::vector<int>* rarest = nullptr;
    for (const Use& use : shape.uses) {
      if (use.row >= std::ssize(types_with_row)) continue;
      if (rarest == nullptr || types_with_row[use.row].size() < rarest->size())
        rarest = &types_with_row[use.row];
    }
    std::vector<int> types;
    for (const int set : shape.node_sets) {
      if (problem_.node_sets[set].size() >= (rarest != nullptr ? rarest->size() : model_.types.size()))
        continue;
      for (const int node : problem_.node_sets[set]) {
        if (model_.types[type_of_node_[node]].nodes[0] == node) types.push_back(type_of_node_[node]);
      }
      return types;
    }
    if (rarest != nullptr) return *rarest;
    types.resize(model_.types.size());
    std::iota(types.begin(), types.end(), 0);
    return types;
  }

  bool Allows(const Shape& shape, int node) const {
    return !shape.oversized && std::all_of(shape.node_sets.begin(), shape.node_sets.end(), [&](int set) {
      return std::binary_search(problem_.node_sets[set].begin(), problem_.node_sets[set].end(), node);
    });
  }

  void FindHosts() {
    std::vector<std::vector<int>> types_with_row(problem_.resources.size());
    for (int type = 0; type < std::ssize(model_.types); ++type) {
      for (const Use& use : model_.types[type].capacity) types_with_row[use.row].push_back(type);
    }
    Bin bin(model_, effort_);
    for (int index = 0; index < std::ssize(model_.items); ++index) {
      Item& item = model_.items[index];
      for (const int type : Candidates(*shapes_[index], types_with_row)) {
        if (!effort_.Spend(kStepsPerEntry)) return;
        if (!Allows(*shapes_[index], model_.types[type].nodes[0])) continue;
        bin.Open(type);
        const int64_t room = bin.Room(index, item.count());
        if (room == 0) continue;
        item.slots += room * model_.types[type].count();
        item.hosts.push_back(type);
        model_.types[type].items.push_back(index);
      }
    }
  }

  // An item is large if it takes much of a scarce resource, or has few places to go.
  void RankItems() {
    std::vector<double> supply(demands_.size());
    for (const NodeKind& type : model_.types) {
      for (const Use& use : type.capacity) {
        supply[use.row] += static_cast<double>(use.value) * static_cast<double>(type.count());
      }
    }
    for (Item& item : model_.items) {
      if (item.slots == 0) continue;
      item.size = kWeightOfFewSlots / static_cast<double>(item.slots);
      for (const Use& use : item.uses) {
        if (use.row >= std::ssize(demands_)) continue;
        const RowDemand& demand = demands_[use.row];
        const double scarcity =
            static_cast<double>(demand.total) / static_cast<double>(demand.divisor) / supply[use.row];
        item.size += scarcity * scarcity * static_cast<double>(use.value) / supply[use.row];
      }
    }
    for (NodeKind& type : model_.types) {
      std::sort(type.items.begin(), type.items.end(), [&](int a, int b) {
        return std::pair(model_.items[b].size, a) < std::pair(model_.items[a].size, b);
      });
    }
  }

  static constexpr double kWeightOfFewSlots = 0.25;

  const Problem& problem_;
  Effort& effort_;
  Model model_;
  std::vector<RowDemand> demands_;  // By resource.
  std::map<Shape, int> item_of_shape_;
  std::vector<const Shape*> shapes_;  // By item.
  std::vector<int> type_of_node_;
};

}  // namespace

Model Reduce(const Problem& problem, std::span<const int> bundles, Effort& effort) {
  return Reducer(problem, effort).Run(bundles);
}

}  // namespace pgsim::fit
