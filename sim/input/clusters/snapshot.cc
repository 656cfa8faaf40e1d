#include "sim/input/clusters/snapshot.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "sim/input/clusters/group_dump.h"
#include "sim/input/clusters/live_work.h"
#include "sim/input/clusters/node_dump.h"
#include "sim/input/clusters/ray_release.h"

namespace pgsim::sim {
namespace {

constexpr int kSnapshotVersion = 1;

void NoteWhatSnapshotsAssume(const Input& snapshot, Import& import) {
  const auto any_holder = [&](const auto& is_such) {
    return std::ranges::any_of(import.cluster.work,
                               [&](const LiveWork& work) { return !work.node.empty() && is_such(work); });
  };
  import.Note(snapshot.location(), absl::StrCat("this is the cluster as it stood, so no node is added",
                                                any_holder([](const LiveWork& work) { return work.is_task; })
                                                    ? " and no running task ends"
                                                    : ""));
  if (std::ranges::any_of(ItemsOf(Child(snapshot, "nodes")),
                          [](const Input& node) { return !Child(node, "resources_available"); }))
    import.Note(snapshot.location(),
                "Ray did not report what is free on every node, so only listed work holds room there");
  if (any_holder([](const LiveWork& work) { return work.name.starts_with("unlisted-on-"); })) {
    import.Note(snapshot.location(),
                "unlisted-on-NODE holds what is in use by nothing that Ray lists, such as a worker that is "
                "still installing its runtime_env");
  }
}

}  // namespace

absl::Status ReadSnapshot(const Input& snapshot, Import& import) {
  const MaybeInput version = RequiredChild(snapshot, "pgsim_snapshot");
  if (version && version->Integer(1, INT32_MAX) != kSnapshotVersion)
    return version->location().Error("this snapshot needs a newer pgsim");
  const MaybeInput nodes = RequiredChild(snapshot, "nodes");
  const MaybeInput groups = RequiredChild(snapshot, "placement_groups");
  if (!nodes || !groups) return snapshot.location().Error("this snapshot is not whole");
  import.dump_source = DumpSource::kSnapshot;
  ReadRelease(Child(snapshot, "ray_version"), "", import);
  for (const Input& gap : ItemsOf(Child(snapshot, "incomplete")))
    import.Refuse(gap.location(), "incomplete", gap.Text());
  PGSIM_RETURN_IF_ERROR(ReadNodeDump(*nodes, import));
  PGSIM_RETURN_IF_ERROR(ReadPlacementGroupDumps({*groups}, import));
  ReadLiveWork(snapshot, import);
  AddUnlistedHolders(*nodes, "unlisted-on-", import);
  NoteWhatSnapshotsAssume(snapshot, import);
  return absl::OkStatus();
}

}  // namespace pgsim::sim
