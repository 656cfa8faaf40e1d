#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/explain/causes.h"
#include "sim/explain/holders.h"
#include "sim/explain/obstacles.h"
#include "sim/ray/cluster/domains.h"
#include "sim/ray/core/retry_filter.h"
#include "sim/sizing/fit_problem.h"

namespace pgsim::sim {
namespace {

class GroupDoctor {
 public:
  GroupDoctor(const World& world, GroupId id)
      : world_(world),
        topology_(world.program->topology),
        group_(world.groups[id]),
        plan_(world.GroupPlanOf(id)),
        request_(plan_.request),
        history_(world.history.Of(id)),
        skipped_(SkippedFailure(world, world.history, id)),
        failure_(skipped_ ? *skipped_ : history_.last_failure),
        diagnosis_{.party = {.group = id}, .subject = GroupName(world, id), .state = NameOf(group_.state)} {
    for (int32_t bundle = 0; bundle < request_.size(); ++bundle) {
      if (group_.bundles[bundle].node == kNone) unplaced_.push_back(bundle);
    }
  }

  absl::StatusOr<Diagnosis> Run() && {
    if (!request_.domain_label.empty() && IsWaiting(group_)) ListDomains();
    if (Rejected() || PinnedNodeLacksRoom() || HeldUnseen() || NoNodeHasTheLabel() || SomeBundleHasNoNode() ||
        DevicesRefused())
      return std::move(diagnosis_);
    PGSIM_ASSIGN_OR_RETURN(const bool conflicts, ConflictsOnEmptyCluster());
    if (conflicts || QueueBlocked()) return std::move(diagnosis_);
    PGSIM_ASSIGN_OR_RETURN(const bool missed, HeuristicMissed());
    if (!missed) HeldByOthers();
    return std::move(diagnosis_);
  }

 private:
  // `8 x {GPU 1} and {CPU 2}`.
  std::string Shapes(const std::vector<int>& bundles) const {
    std::map<int32_t, int> counts;
    for (const int bundle : bundles) ++counts[request_.shape_of[bundle]];
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [shape, count] : counts)
      parts.push_back((count > 1 ? absl::StrCat(count, " x ") : "") + FormatQuantities(plan_.written[shape]) +
                      SelectorText(topology_, request_.shapes[shape].filter));
    return ListOf(parts, 4);
  }

  std::string Whole() const {
    return absl::StrCat(NameOf(request_.strategy), " ", Shapes(unplaced_),
                        group_.state == GroupState::kRescheduling ? ", which it lost," : "");
  }

  NodeRequest RequestOf(const std::vector<int>& bundles) const {
    NodeRequest sum;
    for (const int bundle : bundles) {
      for (const Need& need : request_.bundle(bundle).demand) AddTo(sum.demand, need);
      if (sum.filters.empty() || sum.filters.back() != request_.bundle(bundle).filter)
        sum.filters.push_back(request_.bundle(bundle).filter);
    }
    return sum;
  }

  // What one node is asked for when the group gets stuck.
  NodeRequest StuckRequest() const {
    if (request_.strategy == Strategy::kStrictPack) return RequestOf(unplaced_);
    const int32_t stuck = failure_.stuck_bundle;
    return RequestOf({stuck != kNone ? stuck : unplaced_.front()});
  }

  std::string Needs() const {
    const std::string& label = request_.domain_label;
    return label.empty() ? NeedsOfNodes()
                         : absl::StrCat(NeedsOfNodes(),
                                        group_.placed.empty() ? " within one " : " within its own ", label);
  }

  std::string NeedsOfNodes() const {
    const char* where = request_.strategy == Strategy::kStrictPack     ? " on one node"
                        : request_.strategy == Strategy::kStrictSpread ? " over "
                                                                       : " in all";
    return absl::StrCat(
        Whole(), " needs ", DemandText(topology_, RequestOf(unplaced_).demand), where,
        request_.strategy == Strategy::kStrictSpread ? CountOf(std::ssize(unplaced_), "node") : "");
  }

  // Where the bundles would fit now, if anywhere.
  absl::Status FindPlacement() {
    FitProblem problem(world_.cluster);
    problem.AddGroup(request_, group_.Nodes());
    PGSIM_ASSIGN_OR_RETURN(const FitProblem::Answer answer, problem.Solve(kQuickFit));
    if (answer.fits == true) {
      diagnosis_.placement = answer.nodes.front();
      diagnosis_.notes.emplace_back("fits as", PlacementText(*world_.program, diagnosis_.placement));
    }
    is_undecided_ = !answer.fits.has_value();
    return absl::OkStatus();
  }

  void ListDomains() {
    constexpr size_t kMostListed = 4;
    const std::string& label = request_.domain_label;
    const Demand needed = RequestOf(unplaced_).demand;
    std::vector<std::string> parts;
    for (const auto& [value, nodes] : DomainsFor(world_.cluster, label, group_.Nodes())) {
      Demand free;
      for (const NodeId node : nodes) {
        for (const Need& need : needed)
          AddTo(free, {need.resource, std::max<Amount>(0, world_.cluster.Free(node, need.resource))});
      }
      parts.push_back(absl::StrCat(value, " has ", free.empty() ? "nothing" : DemandText(topology_, free),
                                   " free on ", CountOf(std::ssize(nodes), "node")));
    }
    diagnosis_.notes.emplace_back(
        label, parts.empty() ? "no node that it may use has this label" : ListOf(parts, kMostListed));
    if (!group_.placed.empty())
      diagnosis_.notes.emplace_back("stays", "while any bundle survives, the group keeps its " + label);
    if (!world_.program->pools.empty())
      diagnosis_.notes.emplace_back("autoscaler", "it does not know that the bundles must share a " + label);
  }

  bool NoNodeHasTheLabel() {
    const std::string& label = request_.domain_label;
    std::set<std::string> keys;
    for (const NodeType& type : topology_.types) {
      for (const auto& [key, value] : type.labels()) keys.insert(key);
    }
    if (label.empty() || keys.contains(label)) return false;
    diagnosis_.code = Code::kNeverFits;
    diagnosis_.resource = label;
    diagnosis_.similar = Similar(label, {keys.begin(), keys.end()});
    diagnosis_.summary = absl::StrCat("no node has the label ", Quoted(label), " of its topology_strategy",
                                      DidYouMean(label, {keys.begin(), keys.end()}));
    diagnosis_.notes.clear();
    return true;
  }

  bool Rejected() {
    if (group_.state != GroupState::kRejected) return false;
    const Rejection& rejection = history_.rejection;
    diagnosis_.code = Code::kRejected;
    diagnosis_.rule = rejection.rule;
    diagnosis_.summary = rejection.cause;
    const std::optional<Precondition>& test = plan_.spec().precondition;
    if (plan_.rejection) return true;
    if (test) ExplainShortage(*test);
    if (const std::optional<DataParallelLayout>& layout = plan_.spec().layout)
      ListWhatIsFree(world_, topology_.resources.Find(layout->resource), kNone, diagnosis_);
    return true;
  }

  void ExplainShortage(const Precondition& test) {
    ListWhatIsFree(world_, topology_.resources.Find(test.resource),
                   test.on_callers_node ? world_.NodeOfCaller(world_.MakerOf(diagnosis_.party)) : kNone,
                   diagnosis_);
    if (test.on_callers_node) return;
    const ResourceId resource = topology_.resources.Find(test.resource);
    double free = 0;
    double total = 0;
    for (NodeId node{0}; node < world_.cluster.node_count(); ++node) {
      if (!world_.cluster.IsUp(node)) continue;
      free += ToDouble(world_.cluster.Free(node, resource));
      total += ToDouble(world_.cluster.Total(node, resource));
    }
    absl::StrAppend(
        &diagnosis_.summary,
        free == total ? ": it has " : ": " + AmountText(topology_, resource, ToAmount(free)) + " of ",
        AmountText(topology_, resource, ToAmount(total)));
    if (!world_.program->pools.empty())
      diagnosis_.notes.emplace_back("autoscaler", "nodes that it could add do not count");
  }

  bool HeldUnseen() {
    if (group_.queueing != Queueing::kHeldUnseen) return false;
    diagnosis_.code = Code::kHeldUnseen;
    diagnosis_.summary = absl::StrCat(
        "the live cluster reports it as ", diagnosis_.state, ", although the dump leaves room for ", Whole(),
        "; a dump omits tasks and actors outside groups, and something that it omits holds that room");
    diagnosis_.placement = failure_.nodes;
    diagnosis_.notes.emplace_back("would fit as", PlacementText(*world_.program, diagnosis_.placement));
    diagnosis_.notes.emplace_back("to find it",
                                  "list what runs on those nodes with ray list actors and ray list tasks");
    return true;
  }

  // The exact solver knows nothing of addresses that were chosen at the call.
  bool PinnedNodeLacksRoom() {
    const int32_t stuck = failure_.stuck_bundle;
    if (stuck == kNone || stuck >= std::ssize(group_.pins) || failure_.status == AttemptStatus::kPlaced)
      return false;
    const NodeId node = group_.pins[stuck];
    for (const int bundle : unplaced_) {
      if (bundle < std::ssize(group_.pins) && group_.pins[bundle] == node)
        diagnosis_.bundles.push_back(bundle);
    }
    NodeRequest request = RequestOf(diagnosis_.bundles);
    request.only_node = node;
    const auto address =
        std::ranges::find(request.demand, topology_.resources.Find(kChosenAddress), &Need::resource);
    if (address != request.demand.end()) request.demand.erase(address);
    diagnosis_.summary = absl::StrCat("it is pinned to ", topology_.nodes[node].name, ", and needs ",
                                      DemandText(topology_, request.demand), " there");
    if (ExplainNoFeasibleNode(world_, request, diagnosis_)) return true;
    ListObstacles(world_, request, diagnosis_);
    BlameHolders(world_, diagnosis_);
    return true;
  }

  bool SomeBundleHasNoNode() {
    std::vector<bool> seen(request_.shapes.size());
    for (const int first : unplaced_) {
      const int32_t shape = request_.shape_of[first];
      if (seen[shape]) continue;
      seen[shape] = true;
      if (!ExplainNoFeasibleNode(world_, RequestOf({first}), diagnosis_)) continue;
      std::copy_if(unplaced_.begin(), unplaced_.end(), std::back_inserter(diagnosis_.bundles),
                   [&](int bundle) { return request_.shape_of[bundle] == shape; });
      diagnosis_.summary =
          absl::StrCat("no ", diagnosis_.code == Code::kTargetGone ? "live " : "", "node can hold ",
                       BundlesNoun(diagnosis_.bundles), ", ", Shapes({first}));
      NoteWhetherTheRestFit();
      return true;
    }
    return false;
  }

  void NoteWhetherTheRestFit() {
    const auto others = std::ssize(unplaced_) - std::ssize(diagnosis_.bundles);
    if (others == 0 || request_.strategy == Strategy::kStrictSpread) return;
    std::vector<NodeId> placed = group_.Nodes();
    for (const int bundle : diagnosis_.bundles) placed[bundle] = kHead;
    FitProblem problem(world_.cluster);
    problem.AddGroup(request_, placed);
    if (problem.Solve(kQuickFit).value_or(FitProblem::Answer()).fits == true) {
      diagnosis_.notes.emplace_back("the rest", others == 1
                                                    ? "the other bundle fits"
                                                    : absl::StrCat("the other ", others, " bundles fit"));
    }
  }

  bool DevicesRefused() {
    const Attempt& attempt = failure_;
    const bool is_current = skipped_ || group_.tried_at_version == world_.queue.version;
    if (attempt.status != AttemptStatus::kPlaced || !is_current) return false;
    const NodeId node = attempt.nodes[attempt.stuck_bundle];
    Cluster partial = world_.cluster;
    for (const int bundle : unplaced_) {
      if (attempt.nodes[bundle] == node) diagnosis_.bundles.push_back(bundle);
      Shares shares;
      if (attempt.nodes[bundle] != node || bundle >= attempt.stuck_bundle ||
          !partial.Pick(node, request_.bundle(bundle).demand, shares))
        continue;
      for (const Share& share : shares) partial.Take(node, share);
    }
    for (const Need& need : request_.bundle(attempt.stuck_bundle).demand) {
      if (Shares shares; partial.Pick(node, {need}, shares)) continue;
      diagnosis_.obstacles.push_back(
          DeviceObstacle(world_, node, need, partial.FreeByDevice(node, need.resource)));
      diagnosis_.obstacles.back().text += absl::StrCat(" to bundle ", attempt.stuck_bundle);
      diagnosis_.resource = topology_.resources.name(need.resource);
    }
    diagnosis_.code = Code::kFragmentedDevices;
    diagnosis_.summary = absl::StrCat("Ray sees only totals, and keeps sending ", Shapes(diagnosis_.bundles),
                                      " to ", topology_.nodes[node].name, ", which refuses");
    FindPlacement().IgnoreError();
    if (OnEmptyCluster(false).Solve(kQuickFit).value_or(FitProblem::Answer()).fits == false) {
      diagnosis_.notes.emplace_back("no fit", "no scheduler could place it, even on the empty cluster");
    }
    return true;
  }

  // With nothing on the nodes but the group's own surviving bundles.
  FitProblem OnEmptyCluster(bool with_lost_nodes) const {
    Cluster empty = Emptied(world_.cluster);
    for (const int32_t bundle : group_.placed) {
      for (const Stock& stock : group_.bundles[bundle].stock)
        empty.Take(group_.bundles[bundle].node, stock.reserved);
    }
    for (const NodeId node : with_lost_nodes ? LostNodes() : std::vector<NodeId>())
      empty.SetState(node, NodeState::kAlive);
    FitProblem problem(empty);
    problem.AddGroup(request_, group_.Nodes());
    return problem;
  }

  std::vector<NodeId> LostNodes() const {
    std::vector<NodeId> lost;
    for (NodeId node{0}; node < world_.cluster.node_count(); ++node) {
      const NodeState state = world_.cluster.state(node);
      const auto suits = [&](const BundleShape& shape) {
        return world_.cluster.IsFeasible(node, shape.demand, shape.filter);
      };
      if ((state == NodeState::kDead || state == NodeState::kDraining) &&
          std::any_of(request_.shapes.begin(), request_.shapes.end(), suits))
        lost.push_back(node);
    }
    return lost;
  }

  absl::StatusOr<bool> ConflictsOnEmptyCluster() {
    PGSIM_ASSIGN_OR_RETURN(const std::optional<FitConflict> conflict,
                           OnEmptyCluster(false).FindConflict(kQuickFit));
    if (!conflict) return false;
    diagnosis_.bundles = conflict->bundles.at(0);
    diagnosis_.resource = conflict->resource;
    const std::vector<NodeId> lost = LostNodes();
    if (!lost.empty() && OnEmptyCluster(true).Solve(kQuickFit).value_or(FitProblem::Answer()).fits == true) {
      diagnosis_.code = Code::kTargetGone;
      diagnosis_.summary = Needs() + ", which the nodes that are left cannot give";
      ListGoneNodes(world_, lost, diagnosis_);
    } else {
      diagnosis_.code = Code::kDoesNotFitTogether;
      diagnosis_.summary = Needs() + ", which even the empty cluster cannot give";
      const bool is_a_part = std::ssize(diagnosis_.bundles) < request_.size();
      if (is_a_part && (request_.domain_label.empty() || !conflict->resource.empty())) {
        diagnosis_.notes.emplace_back(
            "conflict", absl::StrCat("even ", BundlesNoun(diagnosis_.bundles),
                                     " alone cannot be placed: ", Shapes(diagnosis_.bundles),
                                     conflict->is_smallest ? "" : "; a smaller set may conflict too"));
      }
      if (!conflict->limit.empty()) diagnosis_.notes.emplace_back("limit", conflict->limit);
    }
    if (request_.strategy == Strategy::kStrictSpread && !group_.placed.empty()) {
      diagnosis_.notes.emplace_back("excluded", "STRICT_SPREAD rules out the nodes of the surviving " +
                                                    PlacementText(*world_.program, group_.Nodes()));
      return true;
    }
    // Single nodes are not what stands in the way.
    if (!request_.domain_label.empty() && conflict->resource.empty()) return true;
    NodeRequest request = StuckRequest();
    request.on_empty_nodes = true;
    if (request_.strategy == Strategy::kStrictSpread) request.most_each = 1;
    ListObstacles(world_, request, diagnosis_);
    return true;
  }

  bool QueueBlocked() {
    if (world_.queue.spinning.empty() || group_.queueing == Queueing::kSpinning) return false;
    std::vector<std::string> names;
    for (const GroupId front : world_.queue.spinning) {
      diagnosis_.culprits.push_back({.group = front});
      names.push_back(GroupName(world_, front));
    }
    diagnosis_.code = Code::kQueueBlocked;
    diagnosis_.summary = absl::StrCat("Ray tries no other group while ", ListOf(names),
                                      names.size() == 1 ? " is" : " are", " RESCHEDULING and finds no room");
    FindPlacement().IgnoreError();
    return true;
  }

  absl::StatusOr<bool> HeuristicMissed() {
    PGSIM_RETURN_IF_ERROR(FindPlacement());
    if (diagnosis_.placement.empty()) return false;
    const Attempt& attempt = failure_;
    const bool is_ray = world_.program->policy == nullptr;
    const std::string& policy = world_.program->scenario->policy;
    diagnosis_.code = Code::kHeuristicMiss;
    diagnosis_.summary = absl::StrCat(Whole(), " fits now, but ", is_ray ? "Ray" : "the policy " + policy,
                                      " takes GPU bundles first, then the largest, each to the ",
                                      is_ray ? "emptiest" : "best-scoring", " node, and never goes back");
    if (attempt.stuck_bundle == kNone) return true;
    diagnosis_.bundles = {attempt.stuck_bundle};
    diagnosis_.notes.emplace_back(
        is_ray ? "Ray tries" : "it tries",
        absl::StrCat(PlacementText(*world_.program, attempt.nodes), ", which leaves no room for bundle ",
                     attempt.stuck_bundle, ", ", Shapes(diagnosis_.bundles)));
    return true;
  }

  void HeldByOthers() {
    diagnosis_.summary = Needs();
    ListObstacles(world_, StuckRequest(), diagnosis_);
    BlameHolders(world_, diagnosis_);
    if (is_undecided_)
      diagnosis_.notes.emplace_back(
          "unsure", "a quick search did not settle whether a placement exists now; try pgsim fit");
  }

  const World& world_;
  const Topology& topology_;
  const Group& group_;
  const GroupPlan& plan_;
  const GroupRequest& request_;
  const History::OfGroup history_;
  const std::optional<Attempt> skipped_;
  const Attempt& failure_;
  Diagnosis diagnosis_;
  std::vector<int> unplaced_;
  bool is_undecided_ = false;
};

}  // namespace

absl::StatusOr<Diagnosis> DiagnoseGroup(const World& world, GroupId group) {
  return GroupDoctor(world, group).Run();
}

}  // namespace pgsim::sim
