#include "sim/output/page/host_changes.h"

#include <iterator>
#include <utility>

#include "sim/check/judge/devices.h"
#include "sim/check/judge/facts.h"

namespace pgsim::sim {
namespace {

// Its jobs, and the Ray nodes that run on it outside of any job.
void WriteHostUsers(const World& world, HostId host, JsonWriter& json) {
  const Program& program = *world.program;
  std::vector<Subject> users = JobsOn(program, host);
  for (const NodeId node : program.hosts[host].nodes) {
    if (program.TenancyOf(node).job == kNone) users.push_back({SubjectKind::kNode, kNone, node});
  }
  for (int32_t id = 0; id < std::ssize(users); ++id) {
    const std::vector<Device> devices = DevicesOf(world, users[id], true);
    if (devices.empty()) continue;
    json.Map([&] {
      json.Field("id", id).Field("name", program.NameOf(users[id])).Key("gpus").List([&] {
        for (const Device& device : devices) json.Put(device.id);
      });
    });
  }
}

std::string HostRecord(const World& world, HostId host) {
  const HostPlan& plan = world.program->hosts[host];
  JsonWriter json;
  json.Map([&] {
    json.Field("id", host).Field("name", plan.spec->name).Field("gpus", plan.spec->setup.gpus);
    json.Key("users").List([&] { WriteHostUsers(world, host, json); });
    json.Maps("locks", world.hosts[host].owners, [&](const Ownership& lock) {
      json.Field("gpu", lock.gpu).Field("owner", plan.tenants[lock.owner].name);
    });
  });
  return std::move(json).Finish();
}

}  // namespace

void HostChangeWriter::Write(const World& world, JsonWriter& json) {
  shown_.resize(world.hosts.size());
  json.Key("hosts").List([&] {
    for (HostId host{0}; host < std::ssize(shown_); ++host) {
      std::string record = HostRecord(world, host);
      if (record == shown_[host]) continue;
      json.Raw(record);
      shown_[host] = std::move(record);
    }
  });
}

}  // namespace pgsim::sim
