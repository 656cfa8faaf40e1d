#include "sim/output/host_report.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/check/judge/devices.h"
#include "sim/check/judge/facts.h"
#include "sim/scenario/hosts/allocator.h"

namespace pgsim::sim {
namespace {

// `GPU 0,1 (a) and GPU 2 (b)`.
std::string OwnersText(const HostPlan& plan, const std::vector<Ownership>& entries) {
  std::vector<std::string> parts;
  std::vector<int32_t> gpus;
  for (size_t at = 0; at < entries.size(); ++at) {
    gpus.push_back(entries[at].gpu);
    if (at + 1 == entries.size() || entries[at + 1].owner != entries[at].owner)
      parts.push_back(
          absl::StrCat(GpusText(std::exchange(gpus, {})), " (", plan.tenants[entries[at].owner].name, ")"));
  }
  return ListOf(parts, 12);
}

std::string AlsoInside(const HostPlan& plan, const Host& host, HostJobId id) {
  for (HostJobId other{0}; other < std::ssize(host.jobs); ++other) {
    if (other != id && host.jobs[other].holds_lock)
      return absl::StrCat(", while ", plan.tenants[other].name,
                          " holds the lock of another version of the file,");
  }
  return "";
}

std::string DeedText(const HostPlan& plan, const Host& host) {
  const Deed& deed = host.last_deed;
  const std::string gpus = GpusText(deed.gpus);
  const std::string touched = OwnersText(plan, deed.touched);
  switch (deed.kind) {
    case DeedKind::kOpened:
      return "opens the record";
    case DeedKind::kLocked:
      return "locks the folder of lock files";
    case DeedKind::kFoundFree:
      return deed.touched.empty() ? "finds no lock on " + gpus
                                  : "finds that the owner of " + touched + " is gone";
    case DeedKind::kFoundLocked:
      return "finds a lock on " + touched;
    case DeedKind::kWrote:
      return "writes the lock of " + gpus +
             (deed.touched.empty() ? "" : ", over that of " + plan.tenants[deed.touched[0].owner].name);
    case DeedKind::kFailedToWrite:
      return "cannot write the lock of " + gpus;
    case DeedKind::kReadRecord:
      return absl::StrCat("locks the record", AlsoInside(plan, host, deed.job), " and finds ", gpus, " free");
    case DeedKind::kReclaimed:
      return absl::StrCat("reclaims ", gpus, ": it replaces the record with a copy that lacks ", touched);
    case DeedKind::kRecorded:
      return "records " + gpus;
    case DeedKind::kFoundOwn:
      return "cleans up, and takes for its own the locks of " + touched;
    case DeedKind::kDeleted:
    case DeedKind::kNothing:
      break;
  }
  return deed.touched.empty() ? "finds its locks gone" : "deletes the locks of " + touched;
}

std::string ChangeText(const HostJob& job) {
  if (job.state == HostJobState::kRefused)
    return absl::StrCat("is refused with exit code ", job.exit_code.value_or(0));
  if (job.state == HostJobState::kRunning)
    return job.sets_variable ? "runs with " + GpusText(job.taken) : "runs with no variable set";
  return job.state == HostJobState::kCrashed ? "crashes" : "ends";
}

std::optional<std::string> AllocatorName(const HostSetup& setup) {
  return setup.allocator == nullptr ? std::nullopt : TextOrNull(setup.allocator->name());
}

}  // namespace

std::string DescribeHostEvent(const World& world, const TraceEvent& traced) {
  const HostPlan& plan = world.program->hosts[traced.subject.owner];
  const Host& host = world.hosts[traced.subject.owner];
  return plan.tenants[traced.subject.index].name + " " +
         (traced.kind == TraceKind::kHostDeed ? DeedText(plan, host)
                                              : ChangeText(host.jobs[traced.subject.index]));
}

bool IsHostNews(const World& world, const TraceEvent& traced) {
  if (traced.kind != TraceKind::kHostDeed) return traced.kind == TraceKind::kHostJobChanged;
  const Deed& deed = world.hosts[traced.subject.owner].last_deed;
  if (deed.kind == DeedKind::kRecorded) return false;  // The grant follows in the same step.
  return deed.kind != DeedKind::kOpened && deed.kind != DeedKind::kFoundOwn;
}

std::string HostJobTable(const World& world, const Style& style) {
  Table table(style, {"HOST JOB", "ID", "STATE", "HOST", "EXIT", "GRANT"});
  for (HostId host{0}; host < std::ssize(world.hosts); ++host) {
    const HostPlan& plan = world.program->hosts[host];
    for (const Subject& subject : JobsOn(*world.program, host)) {
      const HostJob& job = HostJobOf(world, subject);
      if (job.state == HostJobState::kNotSubmitted) continue;
      const std::optional<int> code = ExitCodeOf(job);
      const std::string grant = !job.sets_variable  ? "unset"
                                : job.taken.empty() ? "none"
                                                    : absl::StrJoin(job.taken, ",");
      table.Add({plan.tenants[subject.index].name, plan.tenants[subject.index].id.value_or(""),
                 StateOf(world, subject), plan.spec->name, code ? std::to_string(*code) : "",
                 job.WasGranted() ? grant : ""});
    }
  }
  return table.Render();
}

std::string HostTable(const World& world, const Style& style) {
  Table table(style, {"HOST", "GPUS", "ALLOCATOR", "RAY NODES", "OWNERS"});
  for (HostId host{0}; host < std::ssize(world.hosts); ++host) {
    const HostPlan& plan = world.program->hosts[host];
    const HostSetup& setup = plan.spec->setup;
    std::vector<std::string> nodes;
    for (const NodeId node : plan.nodes) {
      if (world.cluster.IsUp(node))
        nodes.push_back(absl::StrCat(world.program->NodeName(node), " (",
                                     DeviceList(world, DevicesOf(world, {SubjectKind::kNode, kNone, node})),
                                     ")"));
    }
    table.Add({plan.spec->name, std::to_string(setup.gpus),
               AllocatorName(setup).value_or("") + (setup.is_corrected ? ", corrected" : ""), ListOf(nodes),
               OwnersText(plan, world.hosts[host].owners)});
  }
  return table.Render();
}

void WriteHosts(const World& world, JsonWriter& json) {
  const Environments environments(world);
  HostId host{0};
  json.Maps("hosts", world.program->hosts, [&](const HostPlan& plan) {
    const HostSetup& setup = plan.spec->setup;
    json.Field("name", plan.spec->name).Field("gpus", setup.gpus).Field("allocator", AllocatorName(setup));
    json.Field("corrected", setup.is_corrected);
    json.Maps("owners", world.hosts[host].owners, [&](const Ownership& entry) {
      json.Field("gpu", entry.gpu).Field("owner", plan.tenants[entry.owner].label());
    });
    json.Maps("jobs", JobsOn(*world.program, host++), [&](const Subject& job) {
      json.Field("name", plan.tenants[job.index].name)
          .Field("id", plan.tenants[job.index].id)
          .Field("state", StateOf(world, job));
      json.Field("exit_code", ExitCodeOf(HostJobOf(world, job))).Field("gpu_ids", GpuIdsOf(world, job));
      json.Field("visible_devices", environments.Of(job).Find(kCudaVariable));
    });
  });
}

}  // namespace pgsim::sim
