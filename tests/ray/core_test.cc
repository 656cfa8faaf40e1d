// The core as any client sees it, with no scenario.
#include <gmock/gmock.h>

#include "sim/ray/core/calls.h"
#include "sim/ray/core/dispatch.h"

namespace pgsim::sim {
namespace {

class CoreCalls : public testing::Test, public Listener {
 protected:
  void OnNotice(const Notice& notice) override {
    history.OnNotice(notice);
    if (notice.kind == NoticeKind::kWaitOver) wait_ends.push_back(notice.wait_end);
  }

  bool Make(const Call& call, WorkId caller = kNone) {
    const bool had_effect = Submit(context, {caller}, call);
    Rest();
    return had_effect;
  }
  void Rest() {
    while (EnabledCount(core) > 0) Apply(context, 0);
  }
  void PassTime() {
    MoveClock(context, NextTimer(core));
    Rest();
  }

  NodeId Join(const std::string& name, const Quantities& resources, const Labels& labels = {}) {
    const NodeId node = DeclareNode(core, name, "10.0.0." + name, resources, labels);
    Make(call::JoinNode{node});
    return node;
  }
  WorkId Start(const WorkOptions& options, WorkId caller = kNone, GroupId group = kNone) {
    const WorkId work =
        DeclareWork(core, options, {caller == kNone ? nullptr : &core.DeclarationOf(caller), group});
    Make(call::SubmitWork{work}, caller);
    return work;
  }
  GroupId Create(const GroupOptions& options, WorkId caller = kNone) {
    const GroupId group = DeclareGroup(core, options);
    Make(call::CreateGroup{group}, caller);
    return group;
  }
  WorkState StateOf(WorkId work) const { return core.work[work].state; }
  static WaitTarget EndOf(WorkId work) { return {Awaited::kWork, {.work = work}}; }

  Catalog nothing;
  Core core{nothing};
  FirstChooser chooser;
  Context context{core, chooser, *this};
  History history;
  std::vector<WaitEnd> wait_ends;
};

TEST_F(CoreCalls, NodesResourcesAndSelectorsAppearDuringARun) {
  Join("1", {{"CPU", 2}});
  const WorkId picky = Start({.num_cpus = 1, .resources = {{"disk", 1}}, .selector = {{"zone", "b"}}});
  const GroupId group = Create({.bundles = {{{{"disk", 1}}}}});
  EXPECT_EQ(WhyWaiting(core, picky).reason, Refusal::kNoUsableNode);
  EXPECT_EQ(history.Of(group).last_failure.status, AttemptStatus::kInfeasible);

  const NodeId wrong_zone = Join("2", {{"CPU", 1}, {"disk", 2}}, {{"zone", "a"}});
  EXPECT_THAT(core.groups[group].Nodes(), testing::ElementsAre(wrong_zone));
  EXPECT_EQ(StateOf(picky), WorkState::kPending);
  const NodeId right_zone = Join("3", {{"CPU", 1}, {"disk", 1}}, {{"zone", "b"}});
  EXPECT_EQ(core.work[picky].node, right_zone);
}

TEST_F(CoreCalls, ACopyGoesOnByItself) {
  Join("1", {{"CPU", 1}});
  const Core before = core;
  Start({.resources = {{"disk", 1}}});
  Join("2", {{"CPU", 1}});
  EXPECT_EQ(before.catalog->work_count(), 0);
  EXPECT_EQ(before.cluster.node_count(), 1);
}

TEST_F(CoreCalls, AJobTakesWhatItOwnsWithItButNothingDetached) {
  const NodeId node = Join("1", {{"CPU", 8}});
  const WorkId job = Start({.kind = WorkKind::kJob});
  const WorkId parent = Start({.kind = WorkKind::kActor, .num_cpus = 1}, job);
  const GroupId group = Create({.bundles = {{{{"CPU", 2}}}}}, parent);
  const WorkId child = Start({.num_cpus = 1}, parent, group);
  const WorkId detached = Start({.kind = WorkKind::kActor, .num_cpus = 1, .lifetime = "detached"}, parent);
  EXPECT_EQ(core.cluster.Free(node, kCpu), 4 * kUnit);

  Make(call::Finish{job});
  EXPECT_EQ(StateOf(child), WorkState::kDead);
  EXPECT_EQ(core.groups[group].state, GroupState::kRemoved);
  EXPECT_EQ(StateOf(detached), WorkState::kRunning);
  EXPECT_EQ(core.cluster.Free(node, kCpu), 7 * kUnit);
}

TEST_F(CoreCalls, ARestartRemovesTheGroupsOfADetachedActorOnly) {
  Join("1", {{"CPU", 8}});
  const WorkId job = Start({.kind = WorkKind::kJob});
  const WorkId owned = Start({.kind = WorkKind::kActor, .retries = 1}, job);
  const WorkId detached = Start({.kind = WorkKind::kActor, .retries = 1, .lifetime = "detached"}, job);
  const GroupId stays = Create({.bundles = {{{{"CPU", 2}}}}}, owned);
  const GroupId goes = Create({.bundles = {{{{"CPU", 2}}}}}, detached);
  Make(call::Kill{owned, true});
  Make(call::Kill{detached, true});
  EXPECT_EQ(StateOf(detached), WorkState::kRunning);
  EXPECT_EQ(core.groups[stays].state, GroupState::kCreated);
  EXPECT_EQ(core.groups[goes].state, GroupState::kRemoved);
}

TEST_F(CoreCalls, ATaskStaysWithItsArgumentsForAsLongAsItFitsThere) {
  const NodeId idle = Join("1", {{"CPU", 4}});
  const NodeId holder = Join("2", {{"CPU", 4}});
  std::vector<NodeId> nodes;
  for (int i = 0; i < 5; ++i) {
    const WorkId task = DeclareWork(core, {.num_cpus = 1}, {});
    Make(call::SubmitWork{task, holder});
    nodes.push_back(core.work[task].node);
  }
  EXPECT_THAT(nodes, testing::ElementsAre(holder, holder, holder, holder, idle));
}

TEST_F(CoreCalls, AnActorRestartsElsewhereAsOftenAsItMay) {
  Join("1", {{"CPU", 0}});
  const NodeId first = Join("2", {{"CPU", 1}});
  const WorkId actor = Start({.kind = WorkKind::kActor, .num_cpus = 1, .retries = 1});
  const NodeId second = Join("3", {{"CPU", 1}});
  Make(call::KillNode{first});
  EXPECT_EQ(core.work[actor].node, second);
  Make(call::KillNode{second});
  EXPECT_EQ(StateOf(actor), WorkState::kDead);
  EXPECT_EQ(core.work[actor].cause, Cause::kNodeDied);
}

TEST_F(CoreCalls, AWaitEndsWithAnyTwoOfThreeOrAtItsTimeout) {
  Join("1", {{"CPU", 3}});
  std::vector<WaitTarget> tasks;
  for (const double seconds : {30, 10, 20}) {
    tasks.push_back(EndOf(Start({})));
    Make(call::Finish{tasks.back().party.work, ToTime(seconds)});
  }
  EXPECT_TRUE(Make(call::Block{tasks, 2, ToTime(25)}));
  while (wait_ends.empty()) PassTime();
  EXPECT_EQ(core.now, ToTime(20));
  EXPECT_FALSE(Make(call::Block{tasks, 2}));
  EXPECT_TRUE(Make(call::Block{tasks, 3, ToTime(7)}));
  PassTime();
  EXPECT_EQ(core.now, ToTime(27));
  EXPECT_THAT(wait_ends, testing::ElementsAre(WaitEnd::kAnswered, WaitEnd::kTimedOut));
}

TEST_F(CoreCalls, ABlockedTaskLendsItsCpuToItsChild) {
  Join("1", {{"CPU", 1}});
  const WorkId parent = Start({});
  const WorkId child = Start({}, parent);
  EXPECT_EQ(WhyWaiting(core, child).reason, Refusal::kBusy);
  Make(call::Block{{EndOf(child)}}, parent);
  EXPECT_EQ(StateOf(child), WorkState::kRunning);
  Make(call::Kill{child});
  EXPECT_THAT(wait_ends, testing::ElementsAre(WaitEnd::kRaised));
}

TEST_F(CoreCalls, AGroupOvertakesAnActorOnlyIfItsCallerGoesOn) {
  Join("1", {{"CPU", 2}});
  for (const bool goes_on : {false, true}) {
    const WorkId actor = DeclareWork(core, {.kind = WorkKind::kActor, .num_cpus = 2});
    Submit(context, {.goes_on = goes_on}, call::SubmitWork{actor});
    EXPECT_EQ(HasCallsInFlight(core, ThreadId(0)), goes_on);
    const GroupId group = Create({.bundles = {{{{"CPU", 2}}}}});
    EXPECT_EQ(core.groups[group].state, goes_on ? GroupState::kCreated : GroupState::kPending);
    EXPECT_EQ(std::ssize(history.overtakings()), goes_on ? 1 : 0);
    Make(call::RemoveGroup{group});
    Make(call::Kill{actor});
  }
}

TEST_F(CoreCalls, ARefusalSaysWhatStoodInTheWay) {
  Join("1", {{"CPU", 8}, {"GPU", 2}});
  const WorkOptions share{.kind = WorkKind::kActor, .num_gpus = 0.6};
  Start(share);
  Start(share);
  const Refusal refusal = WhyWaiting(core, Start(share));
  EXPECT_EQ(refusal.reason, Refusal::kSplitOverDevices);
  EXPECT_EQ(refusal.need.resource, kGpu);
  EXPECT_EQ(history.Of(Create({.bundles = {{{{"CPU", 1}}}}, .strategy = "pack"})).rejection.rule, "strategy");
}

}  // namespace
}  // namespace pgsim::sim
