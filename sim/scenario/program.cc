#include "sim/scenario/program.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace pgsim::sim {

std::vector<Subject> Flatten(const Selection& selection) {
  std::vector<Subject> subjects;
  for (const SubjectRange& range : selection) {
    for (int32_t offset = 0; offset < range.count; ++offset) {
      subjects.push_back({range.first.kind, range.first.owner, range.first.index + offset});
    }
  }
  return subjects;
}

Tenancy Program::TenancyOf(NodeId node) const {
  const auto found = tenancies.find(node);
  return found == tenancies.end() ? Tenancy() : found->second;
}

int32_t Program::MachineOf(NodeId node) const {
  const HostId host = TenancyOf(node).host;
  if (host != kNone) return host;
  return static_cast<int32_t>(hosts.size()) + (machine_mates.empty() ? node : machine_mates[node]);
}

bool Program::IsInsideWorker(ScriptId script) const {
  for (WorkId owner = scripts[script].owner; owner != kNone; owner = OwnerOf(owner)) {
    if (PlanOf(owner).kind != WorkKind::kJob) return true;
  }
  return false;
}

std::string Program::WorkName(WorkId work) const {
  const WorkPlan& plan = PlanOf(work);
  return plan.numbered ? absl::StrCat(plan.name, "[", work - plan.first, "]") : plan.name;
}

std::string Program::NameOf(const Subject& subject) const {
  switch (subject.kind) {
    case SubjectKind::kGroup:
      return groups[subject.index].name;
    case SubjectKind::kBundle:
      return absl::StrCat(groups[subject.owner].name, "[", subject.index, "]");
    case SubjectKind::kWork:
      return WorkName(subject.work());
    case SubjectKind::kRank:
      return absl::StrCat(rankings[subject.owner].name, "[", subject.index, "]");
    case SubjectKind::kHostJob:
      return hosts[subject.owner].tenants[subject.index].name;
    case SubjectKind::kNode:
      break;
  }
  return NodeName(subject.node());
}

bool HasRacingCalls(const Program& program) {
  return std::any_of(program.scripts.begin(), program.scripts.end(), [](const ScriptPlan& script) {
    return std::any_of(script.instructions.begin(), script.instructions.end(),
                       [](const Instruction& step) { return step.goes_on; });
  });
}

bool HasLoops(const Program& program) {
  return std::any_of(program.plans.begin(), program.plans.end(),
                     [](const WorkPlan& plan) { return plan.is_optional; });
}

Time ToTime(double seconds) { return std::llround(seconds * kSecond); }

double ToSeconds(Time time) { return static_cast<double>(time) / kSecond; }

}  // namespace pgsim::sim
