#include "sim/scenario/session/session.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/ray/core/scaling.h"
#include "sim/scenario/cluster_plan.h"
#include "sim/scenario/plans.h"
#include "sim/scenario/unknowns.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostKeptStates = 2;
// Each call weighs all that are in flight, and no real caller gets further ahead than this.
constexpr size_t kMostFlights = 64;

bool IsNews(NoticeKind kind) {
  for (const NoticeKind wanted :
       {NoticeKind::kGroupPlaced, NoticeKind::kGroupLostBundles, NoticeKind::kGroupRemoved,
        NoticeKind::kWorkRejected, NoticeKind::kWorkStarted, NoticeKind::kWorkLost, NoticeKind::kWorkEnded,
        NoticeKind::kWaitOver, NoticeKind::kNodeJoined, NoticeKind::kNodeDied}) {
    if (kind == wanted) return true;
  }
  return false;
}

// The most nodes that what waits could need.
int64_t WaitingRequests(const World& world) {
  int64_t count = 0;
  for (const auto& [key, queue] : world.leases) count += key.group == kNone ? queue.size : 0;
  for (const Group& group : world.groups) count += IsWaiting(group) ? std::ssize(group.bundles) : 0;
  return count;
}

// LocalityAwareLeasePolicy::GetBestNodeIdForLease.
NodeId NodeWithMost(const std::map<NodeId, int64_t>& bytes, WorkId work, Chooser& chooser) {
  int64_t most = 0;
  for (const auto& [node, count] : bytes) most = std::max(most, count);
  std::vector<NodeId> nodes;
  for (const auto& [node, count] : bytes) {
    if (count == most) nodes.push_back(node);
  }
  return nodes.empty() ? kNone : ChooseAmong(chooser, ChoiceKind::kDecidingNode, work, nodes);
}

}  // namespace

Session::Session(Scenario cluster, const SessionSettings& settings, Chooser& chooser,
                 SessionObserver& observer)
    : settings_(settings), chooser_(chooser), observer_(observer), nodes_(program_, settings.address_seed) {
  program_.topology.resources = ResourceTable(*NearestRelease(cluster.ray));
  program_.topology.hybrid = settings.hybrid;
  program_.scenario = std::make_shared<const Scenario>(std::move(cluster));
  program_.scripts.push_back({});
}

absl::Status Session::Start() {
  PGSIM_RETURN_IF_ERROR(nodes_.DeclareFirst());
  world_ = std::make_unique<World>(program_);
  for (const Step& step : program_.scenario->steps) PGSIM_RETURN_IF_ERROR(TakeOwnStep(step));
  return absl::OkStatus();
}

absl::Status Session::TakeOwnStep(const Step& step) {
  const auto key = -1 - static_cast<CallKey>(parties_.size());
  if (std::holds_alternative<GroupStep>(step.action)) return CreateGroup(kRootScript, step, key).status();
  const auto& work = std::get<WorkStep>(step.action);
  if (work.is_entrypoint) program_.entrypoint = program_.work_count();
  GroupId group = kNone;
  for (GroupId id{0}; work.group && id < std::ssize(program_.groups); ++id) {
    if (program_.groups[id].name == work.group->text) group = id;
  }
  if (!work.count) return SubmitWork(kRootScript, step, key, group, {}).status();
  Step single = step;
  std::get<WorkStep>(single.action).count.reset();
  const Step& kept = Keep(std::move(single));
  for (int copy = 0; copy < *work.count; ++copy)
    PGSIM_RETURN_IF_ERROR(SubmitWork(kRootScript, kept, key - copy, group, {}).status());
  return absl::OkStatus();
}

const World& Session::WorldWhereItWaited(const Party& party) const {
  const auto kept =
      std::ranges::find_if(before_giving_up_, [&](const World& world) { return IsWaiting(world, party); });
  return IsWaiting(*world_, party) || kept == before_giving_up_.end() ? *world_ : *kept;
}

CallKey Session::KeyOf(const Party& party) const {
  return party.work != kNone ? work_keys_[party.work] : group_keys_[party.group];
}

Party Session::PartyOf(CallKey key) const {
  const auto found = parties_.find(key);
  return found == parties_.end() ? Party() : found->second;
}

ScriptId Session::OpenThread(WorkId owner) {
  const ScriptId id = program_.scripts.next_id();
  program_.scripts.push_back({.owner = owner, .may_block = true});
  if (owner == kNone) return id;
  std::vector<ScriptId>& bodies = program_.plans[program_.declaration_of[owner]].bodies;
  if (bodies.empty()) bodies.push_back(id);
  return id;
}

void Session::Grow() {
  const std::optional<Topology> before = nodes_.Refresh();
  const auto grow = [&](World& world) {
    if (before) world.cluster.Retype(*before);
    world.Grow();
  };
  grow(*world_);
  std::ranges::for_each(before_giving_up_, grow);
}

std::string Session::NumberedName(const std::string& name) {
  NameUse& use = names_[name];
  if (use.count == 1 && use.first != nullptr) *use.first = name + "[0]";
  return use.count++ == 0 ? name : absl::StrCat(name, "[", use.count - 1, "]");
}

absl::StatusOr<NodeId> Session::AddNode(NodeSpec spec) {
  PGSIM_ASSIGN_OR_RETURN(const NodeId node, nodes_.Declare(std::move(spec)));
  Grow();
  Submit(kRootScript, call::JoinNode{node});
  return node;
}

absl::StatusOr<GroupId> Session::CreateGroup(ScriptId thread, const Step& step, CallKey key) {
  const auto& spec = std::get<GroupStep>(step.action);
  observer_.OnCall(*world_, step.location, "create " + spec.name);
  PGSIM_ASSIGN_OR_RETURN(const GroupId id,
                         PlanGroup(step, NumberedName(spec.name), thread, nodes_.table(), program_));
  GroupPlan& plan = program_.groups.back();
  names_[spec.name].first = &plan.name;
  group_keys_.push_back(key);
  parties_[key] = {.group = id};
  Grow();
  PGSIM_RETURN_IF_ERROR(CheckOpenResources(program_, id, program_.declared_work.next_id()));
  if (plan.starts_on.empty()) {
    Submit(thread, call::CreateGroup{id, nullptr, spec.seen_waiting});
  } else {
    PGSIM_RETURN_IF_ERROR(CheckStartingNodes(program_));
    Submit(thread, call::RestoreGroup{id, plan.starts_on, spec.seen_waiting});
  }
  return id;
}

absl::StatusOr<WorkId> Session::SubmitWork(ScriptId thread, const Step& step, CallKey key, GroupId group,
                                           const std::map<NodeId, int64_t>& argument_bytes) {
  const auto& spec = std::get<WorkStep>(step.action);
  observer_.OnCall(*world_, step.location,
                   (spec.kind == WorkKind::kJob ? "connect " : "submit ") + spec.name);
  PGSIM_ASSIGN_OR_RETURN(const PlanId id,
                         PlanWork(step, NumberedName(spec.name), thread, group, nodes_.table(), program_));
  WorkPlan& plan = program_.plans.back();
  names_[spec.name].first = &plan.name;
  work_keys_.push_back(key);
  parties_[key] = {.work = plan.first};
  Grow();
  PGSIM_RETURN_IF_ERROR(CheckOpenResources(program_, program_.declared_groups.next_id(), id));
  while (world_->flights.size() >= kMostFlights)
    Apply(ChoosePosition(chooser_, ChoiceKind::kNextEvent, kNone, EnabledCount(*world_)));
  const bool follows_arguments = plan.kind == WorkKind::kTask && plan.policy == WorkPolicy::kDefault;
  Submit(thread,
         call::SubmitWork{plan.first,
                          follows_arguments ? NodeWithMost(argument_bytes, plan.first, chooser_) : kNone});
  return plan.first;
}

bool Session::Submit(ScriptId thread, const Call& call) {
  while (!TakesCalls(*world_))
    Apply(ChoosePosition(chooser_, ChoiceKind::kNextEvent, kNone, EnabledCount(*world_)));
  if (const auto* removal = std::get_if<call::RemoveGroup>(&call))
    observer_.OnCall(*world_, {}, "remove " + world_->GroupPlanOf(removal->group).spec().name);
  if (const auto* kill = std::get_if<call::Kill>(&call))
    observer_.OnCall(*world_, {}, "end " + program_.PlanOf(kill->work).spec().name);
  if (const auto* loss = std::get_if<call::KillNode>(&call))
    observer_.OnCall(*world_, {}, "lose " + program_.NodeName(loss->node));
  const bool goes_on = settings_.is_hasty && thread != kRootScript;
  return sim::Submit(context(), {program_.scripts[thread].owner, thread, goes_on}, call);
}

void Session::NoteWait(ScriptId thread, const Party& party) {
  world_->awaited.insert({{party.work != kNone ? Awaited::kWork : Awaited::kWholeGroup, party},
                          {program_.scripts[thread].owner, thread}});
}

void Session::Apply(size_t position) { sim::Apply(context(), position); }

void Session::RequestResources(std::vector<ShapeRequest> bundles) {
  requested_ = std::move(bundles);
  autoscaler_is_current_ = false;
}

absl::StatusOr<bool> Session::Autoscale() {
  if (program_.pools.empty() || autoscaler_is_current_) return false;
  int64_t wanted = WaitingRequests(*world_);
  for (const ShapeRequest& bundle : requested_) wanted += bundle.count;
  PGSIM_RETURN_IF_ERROR(nodes_.KeepSpares(*world_, wanted));
  Grow();
  autoscaler_is_current_ = true;
  return sim::Autoscale(context(), true, requested_);
}

void Session::MoveClock(Time to) {
  if (NextIdleDeadline(*world_) <= to) autoscaler_is_current_ = false;
  sim::MoveClock(context(), std::clamp(to, world_->now, NextTimer(*world_)));
}

void Session::OnNotice(const Notice& notice) {
  World& world = *world_;
  world.history.OnNotice(notice);
  observer_.OnNotice(world, notice);
  if (notice.kind != NoticeKind::kClock) autoscaler_is_current_ = false;
  const Party party{notice.group, notice.work};
  if (notice.kind == NoticeKind::kEnding && IsWaiting(world, party)) {
    const Time since =
        party.work != kNone ? world.work[party.work].submitted_at : world.groups[party.group].submitted_at;
    const bool is_kept = !before_giving_up_.empty() && before_giving_up_.front().now == world.now;
    if (world.now - since >= kSecond / 2 && !is_kept) before_giving_up_.push_front(world);
    if (before_giving_up_.size() > kMostKeptStates) before_giving_up_.pop_back();
  }
  if (notice.kind == NoticeKind::kWorkStarted && notice.work == program_.entrypoint)
    world.driver_node = notice.node;
  if (IsNews(notice.kind))
    news_.push_back({notice, notice.work == kNone ? Cause::kNone : world.work[notice.work].cause});
}

}  // namespace pgsim::sim
