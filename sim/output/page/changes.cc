#include "sim/output/page/changes.h"

#include <iterator>
#include <utility>

#include "sim/check/judge/ending.h"
#include "sim/check/judge/facts.h"
#include "sim/output/narration.h"
#include "sim/scenario/interpreter/device_ids.h"

namespace pgsim::sim {
namespace {

// What has yet to appear has the empty digest, so it costs no record.
bool Renew(Digest& shown, const Digest& current) { return std::exchange(shown, current) != current; }

void AddShare(Digest& digest, const Share& share) {
  digest.Add(share.resource).Add(share.device).Add(share.amount);
}

void WriteShare(const Share& share, JsonWriter& json) {
  json.List([&] { json.Put(share.resource).Put(share.device).Put(ToDouble(share.amount)); });
}

void AddObstacle(Digest& digest, const std::optional<Notice>& obstacle) {
  if (obstacle) digest.Add(obstacle->kind).Add(obstacle->node).Add(obstacle->bundle);
}

// For each of its pools: the ids that its machine has for the devices, if the node was given a list.
void WriteListedIds(const World& world, NodeId node, JsonWriter& json) {
  const Environment environment = EnvironmentOfNode(world, node);
  if (environment.empty()) return;
  const Topology& topology = world.program->topology;
  const Vendor& vendor = *world.program->node_specs[node]->vendor;
  json.Key("ids").List([&] {
    for (const Need& total : topology.TypeOf(node).totals()) {
      const std::string& resource = topology.resources.name(total.resource);
      const bool has_vendor = DefaultVendorOf(resource) != nullptr;
      json.Put(has_vendor ? ListedIds(*ManagerOf(&vendor, resource), environment) : std::nullopt);
    }
  });
}

}  // namespace

void ChangeWriter::Hear(const Notice& notice) {
  if (notice.kind == NoticeKind::kWorkQueued || notice.kind == NoticeKind::kWorkLost) {
    if (notice.work >= std::ssize(work_)) work_.resize(notice.work + 1);
    work_[notice.work].obstacle = notice;
  }
  if (notice.attempt == nullptr && notice.kind != NoticeKind::kGroupBlocked &&
      notice.kind != NoticeKind::kGroupLostBundles)
    return;
  if (notice.group >= std::ssize(groups_)) groups_.resize(notice.group + 1);
  groups_[notice.group].obstacle = notice;
}

void ChangeWriter::Write(const World& world, JsonWriter& json) {
  nodes_.resize(world.cluster.node_count());
  work_.resize(world.work.size());
  rankings_.resize(world.rankings.size());
  groups_.resize(world.groups.size());
  bundles_.resize(world.groups.size());
  json.Key("nodes").List([&] { WriteNodes(world, json); });
  json.Key("groups").List([&] { WriteGroups(world, json); });
  json.Key("bundles").List([&] { WriteBundles(world, json); });
  json.Key("work").List([&] { WriteWork(world, json); });
  json.Key("ranks").List([&] { WriteRanks(world, json); });
}

void ChangeWriter::WriteNodes(const World& world, JsonWriter& json) {
  const Cluster& cluster = world.cluster;
  for (NodeId node{0}; node < cluster.node_count(); ++node) {
    const Demand& totals = cluster.topology().TypeOf(node).totals();
    const bool is_booting = !world.scaled.empty() && world.scaled[node].is_booting;
    Digest digest;
    if (is_booting || cluster.state(node) != NodeState::kNotJoined) {
      digest.Add(cluster.state(node)).Add(is_booting);
      for (const Need& total : totals) digest.Add(cluster.Free(node, total.resource));
    }
    if (!Renew(nodes_[node], digest)) continue;
    json.Map([&] {
      json.Field("id", node).Field("state", is_booting ? "BOOTING" : NameOf(cluster.state(node)));
      json.Key("used").List([&] {
        for (const Need& total : totals)
          json.Put(cluster.IsUp(node) ? ToDouble(total.amount - cluster.Free(node, total.resource)) : 0);
      });
      WriteListedIds(world, node, json);
    });
  }
}

void ChangeWriter::WriteGroups(const World& world, JsonWriter& json) {
  for (GroupId id{0}; id < std::ssize(world.groups); ++id) {
    const Group& group = world.groups[id];
    if (group.state == GroupState::kNotSubmitted) continue;
    Shown& shown = groups_[id];
    if (!IsWaiting(group)) shown.obstacle.reset();
    Digest digest = DigestOf(group.state);
    AddObstacle(digest, shown.obstacle);
    if (!Renew(shown.digest, digest)) continue;
    json.Map([&] {
      json.Field("id", id).Field("state", NameOf(group.state));
      if (shown.obstacle) json.Field("why", DescribeNotice(world, *shown.obstacle));
    });
  }
}

void ChangeWriter::WriteBundles(const World& world, JsonWriter& json) {
  for (GroupId id{0}; id < std::ssize(world.groups); ++id) {
    const Group& group = world.groups[id];
    bundles_[id].resize(group.bundles.size());
    for (int32_t index = 0; index < std::ssize(group.bundles); ++index) {
      const Bundle& bundle = group.bundles[index];
      const NodeId node = group.HoldsBundles() ? bundle.node : kNone;
      Digest digest;
      if (node != kNone) {
        digest.Add(node);
        for (const Stock& stock : bundle.stock) AddShare(digest, stock.reserved);
      }
      if (!Renew(bundles_[id][index], digest)) continue;
      json.Map([&] {
        json.Field("group", id).Field("index", index).Field("node", node);
        if (node == kNone) return;
        json.Key("shares").List([&] {
          for (const Stock& stock : bundle.stock) WriteShare(stock.reserved, json);
        });
      });
    }
  }
}

void ChangeWriter::WriteWork(const World& world, JsonWriter& json) {
  for (WorkId id{0}; id < std::ssize(world.work); ++id) {
    const Work& work = world.work[id];
    if (work.state == WorkState::kNotSubmitted) continue;
    Shown& shown = work_[id];
    if (work.state != WorkState::kPending) shown.obstacle.reset();
    Digest digest = DigestOf(work.state, work.node, work.group, work.cause, work.blocked > 0);
    AddObstacle(digest, shown.obstacle);
    for (const Charge& charge : work.charges) AddShare(digest.Add(charge.bundle), charge.share);
    if (!Renew(shown.digest, digest)) continue;
    json.Map([&] {
      json.Field("id", id).Field("state", NameOf(work.state)).Field("group", work.group);
      json.Field("node", work.state == WorkState::kPending ? kNone : work.node);
      json.Field("bundles", BundlesOf(world, id));
      json.Key("devices").List([&] {
        for (const Charge& charge : work.charges) {
          if (charge.share.device != kNone) WriteShare(charge.share, json);
        }
      });
      if (shown.obstacle) json.Field("why", DescribeNotice(world, *shown.obstacle));
      if (work.state == WorkState::kDead) json.Field("why", Describe(work.cause));
      if (work.blocked > 0) json.Field("blocked", true);
    });
  }
}

void ChangeWriter::WriteRanks(const World& world, JsonWriter& json) {
  for (int32_t ranking = 0; ranking < std::ssize(world.rankings); ++ranking) {
    Digest digest;
    for (const Rank& rank : world.rankings[ranking]) digest.Add(rank.work).Add(rank.local_rank);
    if (!Renew(rankings_[ranking], digest)) continue;
    json.Map([&] {
      json.Field("id", ranking).Field("name", world.program->rankings[ranking].name);
      json.Key("ranks").List([&] {
        for (const Rank& rank : world.rankings[ranking])
          json.List([&] { json.Put(rank.work).Put(rank.local_rank); });
      });
    });
  }
}

}  // namespace pgsim::sim
