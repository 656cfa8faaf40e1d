#include "sim/output/host_files.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/output/layout.h"
#include "sim/scenario/interpreter/device_ids.h"

namespace pgsim::sim {
namespace {

struct HostLine {
  std::string name;
  std::vector<int> gpus;
};

// In the order of their grants.
std::vector<WorkId> GpuHolders(const World& world, bool only_running) {
  const Program& program = *world.program;
  std::vector<WorkId> holders;
  const bool has_loops = HasLoops(program);
  for (WorkId id{0}; id < program.work_count(); ++id) {
    const Work& work = world.work[id];
    const bool counts = !has_loops || program.PlanOf(id).is_optional;
    if (counts && !GpuIdsOf(work).empty() &&
        (only_running ? work.state == WorkState::kRunning : world.cluster.IsUp(work.node)))
      holders.push_back(id);
  }
  const auto key = [&](WorkId id) { return std::tie(world.work[id].started_at, world.work[id].ticket); };
  std::sort(holders.begin(), holders.end(), [&](WorkId a, WorkId b) { return key(a) < key(b); });
  return holders;
}

std::string AddressOf(const Program& program, NodeId node) {
  const NodeInfo& info = program.topology.nodes[node];
  const HostId host = program.TenancyOf(node).host;
  return !info.ip.empty() ? info.ip : host != kNone ? program.hosts[host].spec->name : info.name;
}

// Some shells' `echo` reads backslashes even in quotes.
std::string PrintCommand(const std::string& line) {
  const std::string quoted = ShellQuoted(line);
  return quoted == line ? "echo " + line : "printf '%s\\n' " + quoted;
}

}  // namespace

absl::StatusOr<HostFiles> HostFilesOf(const World& world) {
  const Program& program = *world.program;
  HostFiles files;
  std::vector<WorkId> holders = GpuHolders(world, true);
  if (holders.empty()) {
    holders = GpuHolders(world, false);
    const char* who = HasLoops(program) ? "no loop" : "nothing";
    files.notes.emplace_back(
        holders.empty()
            ? absl::StrCat(who, " held a GPU on a node that is still up, so the host files are empty")
            : absl::StrCat(who, " holds a GPU at the end, so the host files list those held before"));
  }
  std::vector<HostLine> lines;
  std::map<std::string, size_t> line_of;
  for (const WorkId holder : holders) {
    const Work& work = world.work[holder];
    const auto [entry, added] = line_of.try_emplace(AddressOf(program, work.node), lines.size());
    std::vector<int>& gpus = (added ? lines.emplace_back(HostLine{entry->first}) : lines[entry->second]).gpus;
    for (const std::string& id : DeviceIdsOf(world, work, kGpu)) {
      const std::optional<int> index = IndexOf(id);
      if (!index)
        return program.node_specs[work.node]->location.Error(
            absl::StrCat(kHostListFile, " takes only indexes of GPUs, and this node lists ", Quoted(id)));
      if (std::find(gpus.begin(), gpus.end(), *index) == gpus.end()) gpus.push_back(*index);
    }
  }
  for (const HostLine& line : lines) {
    absl::StrAppend(&files.list, line.name, ":[", absl::StrJoin(line.gpus, ", "), "]\n");
    absl::StrAppend(&files.script, PrintCommand(absl::StrCat(line.name, ":", line.gpus.size())), "\n");
    if (line.name.find(':') != std::string::npos)
      files.notes.push_back("Horovod raises at the host " + Quoted(line.name) + ", because of its colon");
  }
  return files;
}

}  // namespace pgsim::sim
