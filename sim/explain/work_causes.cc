#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/explain/causes.h"
#include "sim/explain/holders.h"
#include "sim/explain/obstacles.h"
#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/routing.h"

namespace pgsim::sim {
namespace {

class WorkDoctor {
 public:
  WorkDoctor(const World& world, WorkId id)
      : world_(world),
        program_(*world.program),
        id_(id),
        work_(world.work[id]),
        plan_(program_.PlanOf(id)),
        index_(plan_.BundleOf(id)),
        group_(work_.group == kNone ? nullptr : &world.groups[work_.group]),
        diagnosis_{.party = {.work = id}, .subject = program_.WorkName(id), .state = NameOf(work_.state)} {}

  Diagnosis Run() && {
    if (!(Rejected() || Died() || Refused(WhyWaiting(world_, id_)) || WrongBundle())) HeldByOthers();
    return std::move(diagnosis_);
  }

 private:
  bool Conclude(Code code, std::string summary) {
    diagnosis_.code = code;
    diagnosis_.summary = std::move(summary);
    return true;
  }

  std::string Asks() const {
    std::string text = program_.topology.Describe(plan_.placement);
    text += SelectorText(program_.topology, plan_.filters.front());
    if (!plan_.spec().num_cpus && AmountIn(plan_.placement, kCpu) > 0) text += " (the CPU by default)";
    if (group_ == nullptr) return text;
    return absl::StrCat(
        text, " in ",
        index_ == kAnyBundle ? "any bundle of " + GroupName(world_, work_.group) : BundleName(index_));
  }

  std::string BundleName(int32_t index) const {
    return absl::StrCat(GroupName(world_, work_.group), "[", index, "]");
  }

  void NoteGone(NodeId node) {
    diagnosis_.obstacles.push_back({.nodes = {node},
                                    .name = program_.NodeName(node),
                                    .text = absl::StrCat("is ", NameOf(world_.cluster.state(node)))});
  }

  bool Rejected() {
    if (work_.state != WorkState::kRejected) return false;
    const std::optional<OwnDevices>& own = plan_.spec().callers_devices;
    const Rejection rejection = plan_.rejection.value_or(
        own ? own->rejection : Rejection{"group-rejected", "its group was rejected"});
    diagnosis_.rule = rejection.rule;
    const bool by_default =
        rejection.rule == "fits-no-bundle" && !plan_.spec().num_cpus && AmountIn(plan_.held, kCpu) > 0;
    return Conclude(Code::kRejected,
                    rejection.cause + (by_default ? "; it asks for the CPU by default" : ""));
  }

  bool Died() {
    if (work_.state != WorkState::kDead || work_.cause == Cause::kUnschedulable) return false;
    if (work_.cause == Cause::kOwnerDied) {
      const WorkId owner = program_.OwnerOf(id_);
      diagnosis_.culprits = {{.work = owner}};
      return Conclude(Code::kTargetGone, "it died with its owner, " + program_.WorkName(owner));
    }
    if (work_.node != kNone && !world_.cluster.IsUp(work_.node)) NoteGone(work_.node);
    return Conclude(Code::kTargetGone,
                    absl::StrCat(Describe(work_.cause), ", and ",
                                 plan_.kind == WorkKind::kTask ? "max_retries " : "max_restarts ",
                                 plan_.retries, " allows no further try"));
  }

  bool GroupGone() {
    if (group_ == nullptr || !group_->placed.empty()) return false;
    diagnosis_.culprits = {{.group = work_.group}};
    return Conclude(
        Code::kTargetGone,
        absl::StrCat("its group ", GroupName(world_, work_.group), " is ", NameOf(group_->state),
                     "; Ray lets ", work_.losses > 0 ? "the retry" : "it", " wait for ever, with no error"));
  }

  bool TargetUnusable() {
    std::vector<NodeId> targets;
    if (plan_.HasHardAffinity()) targets.push_back(work_.target);
    if (group_ != nullptr)
      targets = index_ == kAnyBundle ? group_->Nodes() : std::vector{group_->bundles[index_].node};
    if (targets.empty() || std::any_of(targets.begin(), targets.end(),
                                       [&](NodeId n) { return n != kNone && world_.cluster.IsUsable(n); }))
      return false;
    if (targets.front() == kNone)
      return Conclude(Code::kTargetGone, "it is tied to a node that is not in the cluster");
    NoteGone(targets.front());
    return Conclude(Code::kTargetGone,
                    absl::StrCat("it needs ", Asks(), ", on a node that takes no new work"));
  }

  bool HasNoNode() {
    if (group_ == nullptr) return HasNoPlainNode();
    const std::vector<int> large_enough = BundlesWhere([&](int32_t bundle) { return Covers(bundle); });
    if (ProspectOf(world_, id_) != Prospect::kNoNode || (index_ != kAnyBundle && !Covers(index_)))
      return false;
    diagnosis_.bundles = large_enough;
    const Selector& selector = program_.topology.filters[plan_.filters.front()].selector;
    if (selector.empty())
      return Conclude(
          Code::kTargetGone,
          "it needs " + Asks() + ", and the bundles large enough are on nodes that take no new work");
    diagnosis_.resource = selector.front().Text();
    return Conclude(Code::kNeverFits, "it needs " + Asks() + ", and the bundle's node has other labels");
  }

  bool HasNoPlainNode() {
    const NodeRequest request{plan_.placement, {plan_.filters.front()}};
    const bool has_fallback =
        std::any_of(plan_.filters.begin() + 1, plan_.filters.end(), [&](FilterId filter) {
          Diagnosis unused;
          return !ExplainNoFeasibleNode(world_, {plan_.placement, {filter}}, unused);
        });
    if (!has_fallback && ExplainNoFeasibleNode(world_, request, diagnosis_)) {
      return Conclude(
          diagnosis_.code,
          absl::StrCat("no ", diagnosis_.code == Code::kTargetGone ? "live " : "", "node can hold ", Asks()));
    }
    if (!plan_.HasHardAffinity() || work_.target == kNone ||
        request.IsFeasibleOn(world_.cluster, work_.target))
      return false;
    ListObstacles(world_, {plan_.placement, {plan_.filters.front()}, work_.target}, diagnosis_);
    return Conclude(Code::kNeverFits, absl::StrCat("it is tied to ", program_.NodeName(work_.target),
                                                   ", which cannot hold ", Asks()));
  }

  bool Covers(int32_t bundle, const Demand& demand) const {
    const Demand& has = world_.GroupPlanOf(work_.group).request.bundle(bundle).demand;
    return std::all_of(demand.begin(), demand.end(),
                       [&](const Need& need) { return AmountIn(has, need.resource) >= need.amount; });
  }
  bool Covers(int32_t bundle) const { return Covers(bundle, plan_.placement); }

  bool HasRoomIn(int32_t bundle) const {
    return Covers(bundle) && std::all_of(plan_.held.begin(), plan_.held.end(), [&](const Need& need) {
             return BundleHasRoom(world_, group_->bundles[bundle], need);
           });
  }

  template <typename Predicate>
  std::vector<int> BundlesWhere(const Predicate& holds) const {
    std::vector<int> bundles;
    std::copy_if(group_->placed.begin(), group_->placed.end(), std::back_inserter(bundles), holds);
    std::sort(bundles.begin(), bundles.end());
    return bundles;
  }

  // False where only holders are in the way.
  bool Refused(const Refusal& refusal) {
    switch (refusal.reason) {
      case Refusal::kNoUsableNode:
        return GroupGone() || TargetUnusable() || HasNoNode();
      case Refusal::kSplitOverDevices:
        return DevicesFragmented(refusal.need);
      case Refusal::kSplitOverBundles:
        return RoomIsMissed("the sum over that node's bundles looks enough, though no one bundle is");
      case Refusal::kOverFairShare:
        diagnosis_.is_a_sequel = true;
        return RoomIsMissed("its kind of task already runs more than its fair share there");
      case Refusal::kBusy:
        return plan_.policy == WorkPolicy::kAffinity &&
               RoomIsMissed("soft affinity waits for a busy node unless _spill_on_unavailable is set");
      case Refusal::kBehindOthers:
      case Refusal::kNo:
        break;
    }
    return false;
  }

  bool DevicesFragmented(const Need& need) {
    const NodeId node = work_.queued_at;
    const auto free = FreeFor(world_, id_, node, need.resource);
    diagnosis_.obstacles.push_back(DeviceObstacle(world_, node, need, {free.data(), free.size()}));
    diagnosis_.resource = diagnosis_.obstacles.back().resource;
    diagnosis_.culprits = HoldersAgainst(world_, diagnosis_.party);
    FindRoom();
    return Conclude(Code::kFragmentedDevices, absl::StrCat("Ray sees only totals, and leaves ", Asks(),
                                                           " queued on ", program_.NodeName(node)));
  }

  bool FindRoom() {
    for (NodeId node{0}; node < world_.cluster.node_count() && !plan_.HasHardAffinity(); ++node) {
      if (!LooksAvailable(world_, id_, node) || !HasRoomFor(world_, id_, node)) continue;
      diagnosis_.placement = {node};
      diagnosis_.notes.emplace_back("fits on", program_.NodeName(node));
      return true;
    }
    return false;
  }

  bool RoomIsMissed(const char* why) {
    if (!FindRoom()) return false;
    return Conclude(Code::kHeuristicMiss, absl::StrCat("it needs ", Asks(), " and stays queued on ",
                                                       program_.NodeName(work_.queued_at), ": ", why));
  }

  bool WrongBundle() {
    if (group_ == nullptr || index_ == kAnyBundle) return false;
    diagnosis_.bundles =
        BundlesWhere([&](int32_t bundle) { return Covers(index_) ? HasRoomIn(bundle) : Covers(bundle); });
    std::vector<Party> intruders = HoldersAgainst(world_, diagnosis_.party);
    std::erase_if(intruders, [&](const Party& holder) {
      const WorkPlan& plan = program_.PlanOf(holder.work);
      const auto could_take_it = [&](int32_t bundle) {
        return bundle != index_ && Covers(bundle, plan.held);
      };
      return plan.BundleOf(holder.work) != kAnyBundle || BundlesWhere(could_take_it).empty();
    });
    if (diagnosis_.bundles.empty() && intruders.empty() && Covers(index_)) return false;
    ListBundles();
    if (!diagnosis_.bundles.empty())
      diagnosis_.notes.emplace_back("fits in", BundlesNoun(diagnosis_.bundles));
    if (!Covers(index_))
      return Conclude(
          Code::kWrongBundle,
          "it needs " + Asks() + ", which is too small; Ray checks only that some bundle is large enough");
    diagnosis_.culprits = intruders;
    return Conclude(Code::kWrongBundle,
                    absl::StrCat("it needs ", Asks(),
                                 intruders.empty() ? ", which is full while another has room"
                                                   : ", but " + NameOf(world_, intruders.front()) +
                                                         ", at index -1, took that room"));
  }

  // What is left in the bundles that it could use.
  void ListBundles() {
    constexpr size_t kMostBundles = 4;
    for (const int bundle : BundlesWhere(
             [&](int32_t other) { return index_ == kAnyBundle ? Covers(other) : other == index_; })) {
      if (diagnosis_.obstacles.size() == kMostBundles) break;
      const Bundle& held = group_->bundles[bundle];
      const auto* lacking =
          std::find_if(plan_.placement.begin(), plan_.placement.end(),
                       [&](const Need& need) { return !BundleHasRoom(world_, held, need); });
      if (lacking == plan_.placement.end()) continue;
      Obstacle obstacle{.nodes = {held.node},
                        .name = BundleName(bundle),
                        .resource = program_.topology.resources.name(lacking->resource)};
      for (const Stock& stock : held.stock) {
        if (stock.reserved.resource != lacking->resource) continue;
        obstacle.total += ToDouble(stock.reserved.amount);
        obstacle.free += ToDouble(stock.free);
      }
      obstacle.shortfall = std::max(0.0, ToDouble(lacking->amount - ToAmount(obstacle.free)));
      obstacle.text = absl::StrCat(obstacle.resource, " ", FormatQuantity(obstacle.resource, obstacle.free),
                                   " of ", FormatQuantity(obstacle.resource, obstacle.total), " free",
                                   UsersOf(bundle, lacking->resource));
      diagnosis_.resource = obstacle.resource;
      diagnosis_.obstacles.push_back(std::move(obstacle));
    }
  }

  std::string UsersOf(int32_t bundle, ResourceId resource) const {
    std::vector<std::string> names;
    for (WorkId other{0}; other < program_.work_count(); ++other) {
      const Work& work = world_.work[other];
      const auto takes = [&](const Charge& charge) {
        return charge.bundle == bundle && charge.share.resource == resource;
      };
      if (work.state == WorkState::kRunning && work.group == work_.group &&
          std::any_of(work.charges.begin(), work.charges.end(), takes)) {
        names.push_back(program_.WorkName(other));
      }
    }
    return names.empty() ? "" : ": held by " + ListOf(names, 3);
  }

  void HeldByOthers() {
    diagnosis_.summary = "it needs " + Asks();
    if (work_.state == WorkState::kDead)
      diagnosis_.summary += ", and Ray gave up on it when its node could not take it";
    group_ == nullptr ? ListObstacles(world_,
                                      {plan_.placement,
                                       {plan_.filters.front()},
                                       plan_.HasHardAffinity() ? work_.target : NodeId(kNone)},
                                      diagnosis_)
                      : ListBundles();
    BlameHolders(world_, diagnosis_);
  }

  const World& world_;
  const Program& program_;
  WorkId id_;
  const Work& work_;
  const WorkPlan& plan_;
  int32_t index_;
  const Group* group_;
  Diagnosis diagnosis_;
};

}  // namespace

Diagnosis DiagnoseWork(const World& world, WorkId work) { return WorkDoctor(world, work).Run(); }

Diagnosis DiagnoseWait(const World& world, ScriptId script) {
  const WorkId owner = world.program->scripts[script].owner;
  const Party target =
      PartyOf(world, std::find_if(world.awaited.begin(), world.awaited.end(), [&](const auto& entry) {
                       return entry.second.thread == script;
                     })->first);
  const char* state =
      target.work != kNone ? NameOf(world.work[target.work].state) : NameOf(world.groups[target.group].state);
  Diagnosis diagnosis{.code = Code::kTargetGone,
                      .subject = owner == kNone ? "a framework" : world.program->WorkName(owner),
                      .state = "blocked"};
  diagnosis.summary = absl::StrCat("it waits for ever for ", NameOf(world, target), ", which is ", state);
  if (owner != kNone) diagnosis.cycle = FindCycle(world, {.work = owner}, diagnosis.culprits);
  if (diagnosis.cycle.empty()) {
    diagnosis.culprits = {target};
  } else {
    diagnosis.code = Code::kDeadlock;
    diagnosis.notes.emplace_back("cycle", absl::StrJoin(diagnosis.cycle, "; "));
  }
  return diagnosis;
}

}  // namespace pgsim::sim
