// Hosts, their jobs, and the nodes that share a machine.
#pragma once

#include <map>
#include <string>

#include "sim/base/status.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

class HostPlanner {
 public:
  explicit HostPlanner(Program& program) : program_(program) {}

  absl::Status DeclareHosts();
  // `name` is the step's name in full. Returns its jobs.
  absl::StatusOr<SubjectRange> AddJobs(const StartHostJobStep& spec, const std::string& name,
                                       const SourceLocation& location);
  // `job` is what the node's `host_job` names. Returns how many GPUs the node finds there.
  absl::StatusOr<int> PutInJob(NodeId node, const NodeSpec& spec, const Selection& job);
  // Call it once the topology is built, and the scenario's own expectations are listed.
  absl::Status Finish();

 private:
  absl::StatusOr<HostId> Resolve(const Ref& host) const;
  absl::Status PlaceNodes();
  absl::Status FindMachineMates();
  void Watch(HostPlan& host, Selection subjects, const std::string& who);

  Program& program_;
  std::map<std::string, HostId> by_name_;
};

}  // namespace pgsim::sim
