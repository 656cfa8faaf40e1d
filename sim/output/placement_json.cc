#include "absl/strings/str_cat.h"
#include "sim/check/judge/devices.h"
#include "sim/check/judge/facts.h"
#include "sim/output/host_report.h"
#include "sim/output/placement_report.h"
#include "sim/scenario/interpreter/device_ids.h"

namespace pgsim::sim {
namespace {

// Of the resource `bundle`, which ties work to its group even when it asks for nothing else.
constexpr double kMarkerShare = 0.001;

std::optional<double> SecondsOrNull(std::optional<Time> time) {
  return time && *time != kNever ? std::optional(ToSeconds(*time)) : std::nullopt;
}

void WriteNode(const World& world, NodeId node, JsonWriter& json) {
  json.Field("node", node == kNone ? std::nullopt : TextOrNull(world.program->NodeName(node)));
}

void WriteTiming(const World& world, const Timing& timing, JsonWriter& json) {
  json.Field("started_at", SecondsOrNull(timing.started_at))
      .Field("waited", SecondsOrNull(timing.Waited(world.now)));
}

void WriteGroup(const World& world, GroupId id, JsonWriter& json) {
  const Group& group = world.groups[id];
  const GroupPlan& plan = world.GroupPlanOf(id);
  json.Field("name", GroupName(world, id)).Field("state", NameOf(group.state));
  json.Field("scheduling_state", SchedulingState(group)).Field("strategy", plan.spec().NodeStrategy());
  WriteTiming(world, TimingOf(group), json);
  int32_t index = 0;
  json.Maps("bundles", group.bundles, [&](const Bundle& bundle) {
    json.Field("resources", plan.written[plan.request.shape_of[index++]]);
    WriteNode(world, bundle.node, json);
    json.Field("gpu_ids", GpuIdsOf(bundle));
  });
}

void WriteDevices(const World& world, const Environments& environments, WorkId id, JsonWriter& json) {
  const Work& work = world.work[id];
  if (work.node == kNone) {
    json.Field("device_ids", DeviceIds())
        .Field("visible_variable", std::nullopt)
        .Field("visible_devices", std::nullopt);
    return;
  }
  const ResourceId resource =
      world.program->topology.resources.Find(world.program->node_specs[work.node]->vendor->resource);
  const VisibleList list = environments.VisibleTo(id);
  json.Field("device_ids", DeviceIdsOf(world, work, resource))
      .Field("visible_variable", list.variable)
      .Field("visible_devices", list.value);
}

void WriteWhere(const World& world, const Environments& environments, WorkId id, JsonWriter& json) {
  const Work& work = world.work[id];
  WriteNode(world, work.node, json);
  json.Field("ip",
             work.node == kNone ? std::nullopt : TextOrNull(world.program->topology.nodes[work.node].ip));
  json.Field("gpu_ids", GpuIdsOf(work));
  WriteDevices(world, environments, id, json);
}

void WriteWork(const World& world, const Environments& environments, WorkId id, JsonWriter& json) {
  const Work& work = world.work[id];
  const WorkPlan& plan = world.program->PlanOf(id);
  json.Field("name", world.program->WorkName(id))
      .Field("kind", NameOf(plan.kind))
      .Field("state", NameOf(work.state));
  json.Field("placement_group",
             plan.group == kNone ? std::nullopt : TextOrNull(world.program->groups[plan.group].name));
  json.Field("bundle_index", plan.BundleOf(id)).Field("bundles", BundlesOf(world, id));
  WriteWhere(world, environments, id, json);
  json.Field("holds", work.node == kNone ? Quantities() : HoldingsOf(world, id));
  WriteTiming(world, TimingOf(work), json);
  json.Field("retries", work.losses).Field("cause", TextOrNull(Describe(work.cause)));
}

void WriteRanks(const World& world, const Environments& environments, JsonWriter& json) {
  for (int32_t ranking = 0; ranking < std::ssize(world.rankings); ++ranking) {
    for (int32_t position = 0; position < std::ssize(world.rankings[ranking]); ++position) {
      const Rank& rank = world.rankings[ranking][position];
      json.Map([&] {
        json.Field("name", world.program->NameOf({SubjectKind::kRank, ranking, position}))
            .Field("rank", position);
        json.Field("local_rank", rank.local_rank)
            .Field("node_rank", rank.node_rank)
            .Field("work", world.program->WorkName(rank.work));
        WriteWhere(world, environments, rank.work, json);
        json.Field("bundles", BundlesOf(world, rank.work));
      });
    }
  }
}

void WriteNodeUse(const World& world, NodeId node, JsonWriter& json) {
  const Topology& topology = world.program->topology;
  json.Field("name", topology.nodes[node].name).Field("ip", TextOrNull(topology.nodes[node].ip));
  json.Field("state", NameOf(world.cluster.state(node)));
  json.Field("resources", ToQuantities(topology.resources, topology.TypeOf(node).totals()));
  Quantities used;
  for (const Need& total : topology.TypeOf(node).totals()) {
    used[topology.resources.name(total.resource)] =
        ToDouble(total.amount - world.cluster.Free(node, total.resource));
  }
  json.Field("used", used);
}

}  // namespace

std::optional<std::string> SchedulingState(const Group& group) {
  if (group.state == GroupState::kCreated) return "FINISHED";
  if (group.state == GroupState::kRemoved) return "REMOVED";
  if (group.queueing == Queueing::kNo) return std::nullopt;
  if (group.queueing == Queueing::kFresh) return "QUEUED";
  if (group.queueing == Queueing::kParked) return "INFEASIBLE";
  return group.queueing == Queueing::kSpinning ? "FAILED_TO_COMMIT_RESOURCES" : "NO_RESOURCES";
}

Quantities HoldingsOf(const World& world, WorkId id) {
  const WorkPlan& plan = world.program->PlanOf(id);
  Quantities plain = ToQuantities(world.program->topology.resources, plan.held);
  if (plan.group == kNone) return plain;
  plain["bundle"] = kMarkerShare;
  const std::string& group = world.program->groups[plan.group].name;
  Quantities renamed;
  for (const auto& [resource, quantity] : plain) {
    renamed[absl::StrCat(resource, "_group_", group)] = quantity;
    if (plan.BundleOf(id) != kAnyBundle)
      renamed[absl::StrCat(resource, "_group_", plan.BundleOf(id), "_", group)] = quantity;
  }
  return renamed;
}

void WritePlacement(const World& world, JsonWriter& json) {
  const auto each = [&](const char* key, auto end, const auto& write) {
    json.Key(key).List([&] {
      for (decltype(end) id; id < end; ++id) json.Map([&] { write(world, id, json); });
    });
  };
  json.Field("time", ToSeconds(world.now));
  each("groups", world.groups.next_id(), WriteGroup);
  const Environments environments(world);
  each("work", world.work.next_id(),
       [&](const World&, WorkId id, JsonWriter&) { WriteWork(world, environments, id, json); });
  json.Key("ranks").List([&] { WriteRanks(world, environments, json); });
  each("nodes", world.cluster.node_count(), WriteNodeUse);
  WriteHosts(world, json);
}

}  // namespace pgsim::sim
