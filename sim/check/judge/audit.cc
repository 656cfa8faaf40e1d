#include "sim/check/judge/audit.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/base/status.h"

namespace pgsim::sim {
namespace {

template <typename... Parts>
absl::Status Violation(const Parts&... parts) {
  return absl::InternalError(absl::StrCat("the audit found a bug in pgsim: ", parts...));
}

// What is taken from one pool or device, and how much of that waking tasks took without asking.
struct Account {
  Amount used = 0;
  Amount reclaimed = 0;

  bool Balances(Amount total, Amount free) const { return free == total - used && used - reclaimed <= total; }
};

class Auditor {
 public:
  explicit Auditor(const World& world)
      : world_(world), program_(*world.program), topology_(program_.topology) {
    const NodeId last = topology_.node_count() - 1;
    node_accounts_.resize(topology_.nodes[last].row + topology_.TypeOf(last).idle_row().size());
    size_t stocks = 0;
    for (const Group& group : world.groups) {
      first_bundle_.push_back(first_stock_.size());
      for (const Bundle& bundle : group.bundles) {
        sorted_nodes_.push_back(bundle.node);
        first_stock_.push_back(stocks);
        stocks += bundle.stock.size();
      }
      std::sort(sorted_nodes_.end() - std::ssize(group.bundles), sorted_nodes_.end());
    }
    stock_accounts_.resize(stocks);
  }

  absl::Status Run() {
    for (WorkId work{0}; work < program_.work_count(); ++work) {
      if (world_.work[work].HoldsCharges()) PGSIM_RETURN_IF_ERROR(AuditWork(work));
    }
    for (GroupId group{0}; group < std::ssize(world_.groups); ++group)
      PGSIM_RETURN_IF_ERROR(AuditGroup(group));
    for (NodeId node{0}; node < topology_.node_count(); ++node) PGSIM_RETURN_IF_ERROR(AuditNode(node));
    return absl::OkStatus();
  }

 private:
  bool Satisfies(NodeId node, FilterId filter) const {
    const Selector& selector = topology_.filters[filter].selector;
    return std::all_of(selector.begin(), selector.end(), [&](const LabelConstraint& constraint) {
      const std::string* value = topology_.Label(node, constraint.key);
      const auto& values = constraint.values;
      return (value != nullptr && (values.empty() || std::count(values.begin(), values.end(), *value) > 0)) !=
             constraint.negated;
    });
  }

  // Whether the shares are exactly the demand, with at most one part of a device for each resource.
  template <typename Items, typename ShareOf>
  bool AddUpTo(const Items& items, const Demand& demand, const ShareOf& share_of) const {
    size_t counted = 0;
    for (const Need& need : demand) {
      Amount sum = 0;
      int parts = 0;
      for (const auto& item : items) {
        const Share& share = share_of(item);
        if (share.resource != need.resource) continue;
        if ((share.device != kNone) != topology_.resources.is_device(share.resource)) return false;
        sum += share.amount;
        parts += share.device != kNone && share.amount != kUnit ? 1 : 0;
        ++counted;
      }
      if (sum != need.amount || parts > 1) return false;
    }
    return counted == items.size();
  }

  bool BookOnNode(NodeId node, const Share& share, bool reclaimed) {
    const NodeType& type = topology_.TypeOf(node);
    const int32_t slot = type.SlotOf(share.resource);
    if (slot == kNone || share.device * kUnit >= type.Total(share.resource)) return false;
    Account* row = &node_accounts_[topology_.nodes[node].row];
    row[slot].used += share.amount;
    if (reclaimed) row[slot].reclaimed += share.amount;
    if (share.device != kNone) row[type.first_device_slot(slot) + share.device].used += share.amount;
    return true;
  }

  Account& StockAccount(GroupId group, int32_t bundle, size_t position) {
    return stock_accounts_[first_stock_[first_bundle_[group] + bundle] + position];
  }

  bool BookInBundle(const Work& work, const Charge& charge, bool reclaimed) {
    if (work.group == kNone) return false;
    const Bundle& bundle = world_.groups[work.group].bundles[charge.bundle];
    for (size_t position = 0; position < bundle.stock.size() && bundle.node == work.node; ++position) {
      const Share& reserved = bundle.stock[position].reserved;
      if (reserved.resource != charge.share.resource || reserved.device != charge.share.device) continue;
      Account& account = StockAccount(work.group, charge.bundle, position);
      account.used += charge.share.amount;
      if (reclaimed) account.reclaimed += charge.share.amount;
      return true;
    }
    return false;
  }

  bool IsWithItsBundle(WorkId id) const {
    const Work& work = world_.work[id];
    const int32_t index = program_.PlanOf(id).BundleOf(id);
    const Group& group = world_.groups[work.group];
    if (!group.HoldsBundles()) return false;
    const auto nodes = sorted_nodes_.begin() + static_cast<ptrdiff_t>(first_bundle_[work.group]);
    if (index == kAnyBundle) return std::binary_search(nodes, nodes + std::ssize(group.bundles), work.node);
    return group.bundles[index].node == work.node &&
           std::all_of(work.charges.begin(), work.charges.end(),
                       [&](const Charge& c) { return c.bundle == index; });
  }

  absl::Status AuditWork(WorkId id) {
    const Work& work = world_.work[id];
    const WorkPlan& plan = program_.PlanOf(id);
    const auto fault = [&](const char* what) { return Violation(program_.WorkName(id), " ", what); };
    if (work.node == kNone || !world_.cluster.IsUp(work.node)) return fault("runs on no live node");
    if (!AddUpTo(work.charges, plan.held,
                 [](const Charge& charge) -> const Share& { return charge.share; })) {
      return fault("does not hold what it asked for");
    }
    if (std::none_of(plan.filters.begin(), plan.filters.end(),
                     [&](FilterId f) { return Satisfies(work.node, f); })) {
      return fault("runs against its label selector");
    }
    if (work.group != kNone && !IsWithItsBundle(id)) return fault("runs outside its bundle");
    if ((work.blocked > 0 || work.woke) && plan.kind != WorkKind::kTask)
      return fault("lends its CPU, but is no task");
    for (const Charge& charge : work.charges) {
      const bool is_cpu = charge.share.resource == kCpu;
      if (is_cpu && work.blocked > 0) continue;
      const bool booked = charge.bundle == kNone ? work.group == kNone && BookOnNode(work.node, charge.share,
                                                                                     is_cpu && work.woke)
                                                 : BookInBundle(work, charge, is_cpu && work.woke);
      if (!booked) return fault("holds something that is not there");
    }
    return absl::OkStatus();
  }

  absl::Status AuditBundle(GroupId id, int32_t index) {
    const Bundle& bundle = world_.groups[id].bundles[index];
    const GroupPlan& plan = world_.GroupPlanOf(id);
    const BundleShape& shape = plan.request.bundle(index);
    const auto fault = [&](const char* what) { return Violation(plan.name, "[", index, "] ", what); };
    if (!world_.cluster.IsUp(bundle.node)) return fault("is on no live node");
    if (!Satisfies(bundle.node, shape.filter)) return fault("is placed against its label selector");
    if (!AddUpTo(bundle.stock, shape.demand,
                 [](const Stock& stock) -> const Share& { return stock.reserved; })) {
      return fault("does not hold what it asked for");
    }
    for (size_t position = 0; position < bundle.stock.size(); ++position) {
      const Stock& stock = bundle.stock[position];
      if (!BookOnNode(bundle.node, stock.reserved, false)) return fault("holds something that is not there");
      if (!StockAccount(id, index, position).Balances(stock.reserved.amount, stock.free))
        return fault("does not balance");
    }
    return absl::OkStatus();
  }

  absl::Status AuditGroup(GroupId id) {
    const Group& group = world_.groups[id];
    const GroupPlan& plan = world_.GroupPlanOf(id);
    if (group.state == GroupState::kRemoved) return absl::OkStatus();
    std::vector<NodeId> nodes;
    for (int32_t index = 0; index < std::ssize(group.bundles); ++index) {
      if (group.bundles[index].node == kNone) continue;
      nodes.push_back(group.bundles[index].node);
      PGSIM_RETURN_IF_ERROR(AuditBundle(id, index));
    }
    const bool whole = nodes.size() == group.bundles.size();
    const bool as_stated = group.state == GroupState::kRescheduling ? !whole
                           : group.state == GroupState::kCreated    ? whole
                                                                    : nodes.empty();
    if (!as_stated)
      return Violation(plan.name, " is ", NameOf(group.state), " with ", nodes.size(), " bundles placed");
    std::sort(nodes.begin(), nodes.end());
    const auto distinct = std::unique(nodes.begin(), nodes.end()) - nodes.begin();
    const Strategy strategy = plan.request.strategy;
    if ((strategy == Strategy::kStrictPack && distinct > 1) ||
        (strategy == Strategy::kStrictSpread && distinct < std::ssize(nodes))) {
      return Violation(plan.name, " breaks ", NameOf(strategy));
    }
    return absl::OkStatus();
  }

  absl::Status AuditNode(NodeId node) const {
    const std::vector<Amount>& totals = topology_.TypeOf(node).idle_row();
    const std::span<const Amount> free = world_.cluster.Row(node);
    for (size_t slot = 0; slot < totals.size(); ++slot) {
      if (!node_accounts_[topology_.nodes[node].row + slot].Balances(totals[slot], free[slot])) {
        return Violation("the amounts on ", program_.NodeName(node), " do not balance");
      }
    }
    return absl::OkStatus();
  }

  const World& world_;
  const Program& program_;
  const Topology& topology_;
  std::vector<Account> node_accounts_;
  std::vector<Account> stock_accounts_;
  std::vector<size_t> first_bundle_;
  std::vector<size_t> first_stock_;
  std::vector<NodeId> sorted_nodes_;  // Of each group's bundles, from its `first_bundle_`.
};

}  // namespace

absl::Status Audit(const World& world) { return Auditor(world).Run(); }

}  // namespace pgsim::sim
