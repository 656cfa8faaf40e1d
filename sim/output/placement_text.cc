#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/check/judge/devices.h"
#include "sim/check/judge/facts.h"
#include "sim/output/host_report.h"
#include "sim/output/placement_report.h"
#include "sim/scenario/interpreter/occupy_gpus.h"

namespace pgsim::sim {
namespace {

// Up to this many bundles get a row each; more are gathered by node and shape.
constexpr int32_t kListedBundles = 8;

std::string NodeCell(const World& world, NodeId node) {
  return node == kNone ? "-" : world.program->NodeName(node);
}

std::string IpCell(const World& world, NodeId node) {
  return node == kNone ? "" : world.program->topology.nodes[node].ip;
}

std::string GpuCell(std::vector<int> ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return RangesOf(ids);
}

// Nothing while the clock has not moved.
std::string TimeCell(const World& world, std::optional<Time> time) {
  if (world.now == 0) return "";
  return time && *time != kNever ? Decimal(ToSeconds(*time)) + " s" : "-";
}

void AddGroupRows(const World& world, GroupId id, Table& table) {
  const Group& group = world.groups[id];
  const GroupPlan& plan = world.GroupPlanOf(id);
  std::map<std::pair<NodeId, int32_t>, size_t> row_of;
  std::vector<std::vector<int>> rows;
  for (int32_t bundle = 0; bundle < plan.request.size(); ++bundle) {
    const std::pair key{group.bundles[bundle].node,
                        plan.request.size() > kListedBundles ? plan.request.shape_of[bundle] : bundle};
    if (row_of.try_emplace(key, rows.size()).second) rows.emplace_back();
    rows[row_of[key]].push_back(bundle);
  }
  const Timing timing = TimingOf(group);
  std::vector<std::string> cells = {GroupName(world, id),
                                    NameOf(group.state),
                                    Printable(plan.spec().StrategyText()),
                                    "",
                                    "",
                                    "",
                                    "",
                                    TimeCell(world, timing.started_at),
                                    TimeCell(world, timing.Waited(world.now))};
  if (rows.empty()) table.Add(cells);
  for (const std::vector<int>& bundles : rows) {
    std::vector<int> gpus;
    for (const int bundle : bundles) {
      for (const int gpu : GpuIdsOf(group.bundles[bundle])) gpus.push_back(gpu);
    }
    cells[3] = RangesOf(bundles);
    cells[4] = FormatQuantities(plan.written[plan.request.shape_of[bundles[0]]]);
    cells[5] = NodeCell(world, group.bundles[bundles[0]].node);
    cells[6] = GpuCell(gpus);
    table.Add(std::exchange(cells, std::vector<std::string>(cells.size())));
  }
}

std::string GroupTable(const World& world, const Style& style) {
  Table table(style,
              {"GROUP", "STATE", "STRATEGY", "BUNDLE", "RESOURCES", "NODE", "GPUS", "STARTED", "WAITED"});
  for (GroupId id{0}; id < std::ssize(world.groups); ++id) {
    if (world.groups[id].state == GroupState::kNotSubmitted) continue;
    table.is_full() ? table.Skip(1) : AddGroupRows(world, id, table);
  }
  return table.Render();
}

std::string BundleCell(const World& world, WorkId id) {
  const Work& work = world.work[id];
  if (work.group == kNone) return "";
  const std::vector<int> bundles = BundlesOf(world, id);
  return absl::StrCat(world.GroupPlanOf(work.group).name, "[", bundles.empty() ? "any" : RangesOf(bundles),
                      "]");
}

std::string HoldsCell(const World& world, WorkId id) {
  const Demand& held = world.program->PlanOf(id).held;
  // Ray's markers are the whole story for work that asks for nothing, and noise otherwise.
  const Quantities holdings =
      held.empty() ? HoldingsOf(world, id) : ToQuantities(world.program->topology.resources, held);
  return holdings.empty() || world.work[id].node == kNone ? "" : FormatQuantities(holdings);
}

// Nothing where it would only repeat the GPUS column.
std::string VisibleCell(const World& world, const Environments& environments, WorkId id) {
  const NodeId node = world.work[id].node;
  if (node == kNone || HasPlainDevices(world, node)) return "";
  const VisibleList list = environments.VisibleTo(id);
  return list.value ? list.variable + "=" + *list.value : list.variable + " unset";
}

std::string NoteCell(const World& world, WorkId id) {
  const Work& work = world.work[id];
  if (work.state == WorkState::kPending && world.program->PlanOf(id).is_optional)
    return "the loop's next request, after " + CountOf(TimeoutsOf(world, id), "timeout");
  if (work.state == WorkState::kDead) return Describe(work.cause);
  if (work.losses > 0) return absl::StrCat("retried: ", Describe(work.cause));
  return work.blocked > 0 ? "blocked" : "";
}

std::string WorkTable(const World& world, const Style& style) {
  std::vector<bool> is_ranked(world.work.size());
  for (const std::vector<Rank>& ranks : world.rankings) {
    for (const Rank& rank : ranks) is_ranked[rank.work] = true;
  }
  Table table(style,
              {"WORK", "STATE", "BUNDLE", "NODE", "IP", "GPUS", "VISIBLE", "STARTED", "WAITED", "HOLDS", ""});
  const Environments environments(world);
  for (WorkId id{0}; id < std::ssize(world.work); ++id) {
    const Work& work = world.work[id];
    if (work.state == WorkState::kNotSubmitted || is_ranked[id]) continue;
    if (table.is_full()) {
      table.Skip(1);
      continue;
    }
    const Timing timing = TimingOf(work);
    table.Add({world.program->WorkName(id), NameOf(work.state), BundleCell(world, id),
               NodeCell(world, work.node), IpCell(world, work.node), GpuCell(GpuIdsOf(work)),
               VisibleCell(world, environments, id), TimeCell(world, timing.started_at),
               TimeCell(world, timing.Waited(world.now)), HoldsCell(world, id), NoteCell(world, id)});
  }
  return table.Render();
}

std::string RankTable(const World& world, const Style& style) {
  Table table(style,
              {"RANK", "STATE", "LOCAL", "BUNDLE", "NODE", "IP", "GPUS", "VISIBLE", "STARTED", "WAITED", ""});
  const Environments environments(world);
  for (int32_t ranking = 0; ranking < std::ssize(world.rankings); ++ranking) {
    for (int32_t position = 0; position < std::ssize(world.rankings[ranking]); ++position) {
      const Rank& rank = world.rankings[ranking][position];
      const Work& work = world.work[rank.work];
      const Timing timing = TimingOf(work);
      table.Add({world.program->NameOf({SubjectKind::kRank, ranking, position}), NameOf(work.state),
                 std::to_string(rank.local_rank), BundleCell(world, rank.work), NodeCell(world, work.node),
                 IpCell(world, work.node), GpuCell(GpuIdsOf(work)),
                 HasPlainDevices(world, work.node) ? environments.VisibleTo(rank.work).value.value_or("")
                                                   : VisibleCell(world, environments, rank.work),
                 TimeCell(world, timing.started_at), TimeCell(world, timing.Waited(world.now)),
                 NoteCell(world, rank.work)});
    }
  }
  return table.Render();
}

std::string UseCell(const World& world, NodeId node) {
  const Topology& topology = world.program->topology;
  std::vector<std::string> parts;
  for (const Need& total : topology.TypeOf(node).totals()) {
    const std::string& name = topology.resources.name(total.resource);
    const Amount used = total.amount - world.cluster.Free(node, total.resource);
    parts.push_back(absl::StrCat(name, " ", FormatQuantity(name, ToDouble(used)), " of ",
                                 FormatQuantity(name, ToDouble(total.amount))));
  }
  return absl::StrJoin(parts, ", ");
}

std::string NodeTable(const World& world, const Style& style) {
  std::vector<NodeId> joined;
  for (NodeId node{0}; node < world.cluster.node_count(); ++node) {
    if (world.cluster.state(node) != NodeState::kNotJoined) joined.push_back(node);
  }
  // A scenario that is only about hosts has a head that it never named.
  if (joined.size() == 1 && world.program->topology.TypeOf(kHead).totals().empty() && !world.hosts.empty())
    return "";
  const bool is_small = style.full || std::ssize(joined) <= kListedBundles;
  Table table(style, {"NODE", "IP", "STATE", "IN USE"});
  for (const std::vector<NodeId>& alike : GatherAlike(world, joined, is_small)) {
    const NodeId node = alike.front();
    table.Add({NameNodes(*world.program, alike), alike.size() == 1 ? IpCell(world, node) : "",
               world.cluster.IsUsable(node) ? "" : NameOf(world.cluster.state(node)), UseCell(world, node)});
  }
  return table.Render();
}

}  // namespace

std::string PlacementTables(const World& world, const Style& style) {
  std::string text;
  for (const auto table : {GroupTable, WorkTable, RankTable, NodeTable, HostJobTable, HostTable}) {
    if (const std::string rows = table(world, style); !rows.empty()) absl::StrAppend(&text, "\n", rows);
  }
  return text;
}

std::string PlacementSummary(const World& world) {
  constexpr size_t kMostParts = 12;
  std::vector<std::string> parts;
  for (GroupId id{0}; id < std::ssize(world.groups) && parts.size() <= kMostParts; ++id) {
    const Group& group = world.groups[id];
    std::vector<std::string> nodes;
    for (const Bundle& bundle : group.bundles) nodes.push_back(NodeCell(world, bundle.node));
    parts.push_back(
        GroupName(world, id) + " " +
        (group.state == GroupState::kCreated ? "on " + ListOf(nodes, kListedBundles) : NameOf(group.state)));
  }
  for (WorkId id{0}; id < std::ssize(world.work) && parts.size() <= kMostParts; ++id) {
    const Work& work = world.work[id];
    const std::string gpus = GpuCell(GpuIdsOf(work));
    const bool ran = work.state == WorkState::kRunning || work.state == WorkState::kFinished;
    parts.push_back(world.program->WorkName(id) + " " +
                    (ran ? "on " + NodeCell(world, work.node) + (gpus.empty() ? "" : " GPU " + gpus)
                         : NameOf(work.state)));
  }
  for (HostId host{0}; host < std::ssize(world.hosts); ++host) {
    for (const Subject& job : JobsOn(*world.program, host)) {
      const std::string gpus = absl::StrJoin(HostJobOf(world, job).taken, ",");
      if (parts.size() <= kMostParts)
        parts.push_back(world.program->NameOf(job) + " " +
                        (gpus.empty() ? StateOf(world, job) : "with GPU " + gpus));
    }
  }
  if (parts.size() > kMostParts) parts.back() = "...";
  return absl::StrJoin(parts, "; ");
}

}  // namespace pgsim::sim
