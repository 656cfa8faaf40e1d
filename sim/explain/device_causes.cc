#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/check/judge/devices.h"
#include "sim/check/judge/facts.h"
#include "sim/explain/causes.h"
#include "sim/scenario/hosts/allocator.h"
#include "sim/scenario/interpreter/device_ids.h"

namespace pgsim::sim {
namespace {

struct Defect {
  std::string rule;
  std::string text;
};

Tenancy TenancyBehind(const World& world, const Subject& subject) {
  if (subject.kind == SubjectKind::kHostJob) return {subject.host(), HostJobId(subject.index)};
  return world.program->TenancyOf(NodeOf(world, subject));
}

bool HoldOtherIndexes(const World& world, const Subject& a, const Subject& b) {
  const std::vector<int> own = GpuIdsOf(world, a);
  const std::vector<int> other = GpuIdsOf(world, b);
  return !own.empty() && !other.empty() &&
         std::find_first_of(own.begin(), own.end(), other.begin(), other.end()) == own.end();
}

Defect DefectOf(const HostPlan& plan, const Deed& deed, const Ownership& lost) {
  const Tenant& doer = plan.tenants[deed.job];
  const Tenant& victim = plan.tenants[lost.owner];
  const std::string gpu = absl::StrCat("GPU ", lost.gpu);
  const bool ids_match = doer.id && victim.id && victim.id->find(*doer.id) != std::string::npos;
  if (deed.kind == DeedKind::kWrote)
    return {"check-then-write", absl::StrCat(doer.name, " found no lock on ", gpu, ", and ", victim.name,
                                             " wrote one before it wrote its own")};
  if (deed.kind == DeedKind::kRecorded)
    return {"voided-lock",
            absl::StrCat("a reclaim replaced the record with a new file, whose lock was free, so ", doer.name,
                         " and ", victim.name, " were inside at once")};
  if (deed.kind == DeedKind::kReclaimed)
    return {"index-suffix", absl::StrCat(doer.name, " reclaimed GPU ", deed.gpus.front(),
                                         " by deleting every line whose index ends in that, ", victim.name,
                                         "'s for ", gpu, " too")};
  const std::string deleted =
      absl::StrCat("the clean-up of ", doer.name, " deleted ", victim.name, "'s lock on ", gpu);
  if (!ids_match) return {"check-then-write", deleted + ", which had overwritten its own"};
  if (doer.id == victim.id)
    return {"shared-id",
            absl::StrCat(deleted, ": both have the id ", *doer.id, ", as the tasks of an array job do")};
  return {"id-substring", absl::StrCat(deleted, ", because the id ", *victim.id, " contains ", *doer.id)};
}

Defect DefectBetweenJobs(const World& world, HostId host, const std::string& id) {
  const HostPlan& plan = world.program->hosts[host];
  if (!plan.spec->setup.has_nvidia_smi)
    return {"no-nvidia-smi",
            "without nvidia-smi the prolog takes no lock and sets no variable, so every job opens the first "
            "GPUs"};
  const std::vector<Deed>& deeds = world.hosts[host].trespasses;
  for (auto deed = deeds.rbegin(); deed != deeds.rend(); ++deed) {
    for (const Ownership& lost : deed->touched) {
      if (std::to_string(lost.gpu) == id) return DefectOf(plan, *deed, lost);
    }
  }
  if (plan.spec->setup.allocator->keeps_owners())
    return {"ended-job", "the allocator gave the GPU out again after its first owner had ended"};
  return {"uncoordinated", "this allocator keeps no record: every job gets the first indexes"};
}

Defect DefectBetween(const World& world, const Tenancy& a, const Tenancy& b, const std::string& id) {
  if (a.job == kNone && b.job == kNone)
    return {"overlapping-lists",
            "Ray nodes on one machine know nothing of each other: each takes the first entries of its own "
            "list, or the first devices"};
  if (a.job == kNone || b.job == kNone)
    return {"outside-allocator",
            "the allocator knows nothing of a Ray node that was not started in one of its jobs"};
  if (a.job == b.job)
    return {"overlapping-lists", "both nodes run in one job, and each takes the first GPUs of its grant"};
  return DefectBetweenJobs(world, a.host, id);
}

}  // namespace

std::optional<Diagnosis> DiagnoseSharing(const BrokenAssertion& broken) {
  const World& world = *broken.world;
  const std::vector<Subject>& pair = broken.breach.witnesses;
  if (!ForbidsSharing(broken.assertion->spec->kind) || pair.size() != 2) return std::nullopt;
  const bool has_host_job = pair[0].kind == SubjectKind::kHostJob || pair[1].kind == SubjectKind::kHostJob;
  const Tenancy a = TenancyBehind(world, pair[0]);
  const Tenancy b = TenancyBehind(world, pair[1]);
  const bool is_one_node = !has_host_job && NodeOf(world, pair[0]) == NodeOf(world, pair[1]);
  if (has_host_job ? a.job == b.job : is_one_node && !HoldOtherIndexes(world, pair[0], pair[1]))
    return std::nullopt;
  const std::vector<Device> first = DevicesOf(world, pair[0]);
  const std::vector<Device> second = DevicesOf(world, pair[1]);
  std::vector<Device> shared;
  std::set_intersection(first.begin(), first.end(), second.begin(), second.end(), std::back_inserter(shared));
  const Defect defect =
      is_one_node ? Defect{"repeated-id", "the node's list has this id twice, so Ray counts two devices"}
                  : DefectBetween(world, a, b, shared.front().id);
  const Step* step = world.program->expect_steps[world.program->expectations[broken.expectation].source];
  return Diagnosis{.code = Code::kSharedDevice,
                   .step = step,
                   .broken = &broken,
                   .subject = DescribeExpectation(*step),
                   .summary = broken.happened,
                   .notes = {{"shared", DeviceList(world, shared)}, {"why", defect.text}},
                   .rule = defect.rule};
}

std::string WhyItSees(const World& world, const Subject& subject) {
  const WorkId work = WorkOf(world, subject);
  const NodeId node = NodeOf(world, subject);
  const Vendor& vendor = *world.program->node_specs[node]->vendor;
  const Environments environments(world);
  const VisibleList list = environments.VisibleTo(work);
  if (const Sharing* sharing = environments.SharingOf(work, list.variable)) {
    return absl::StrCat("the framework lists all the job's devices on the node, sorted as ",
                        sharing->sorts_as_text ? "text, where 10 comes before 2" : "numbers");
  }
  if (environments.Of(work).unordered.contains(list.variable))
    return absl::StrCat("Ray lists in ", list.variable,
                        " only the devices that it holds, so the first of them is number 0");
  return absl::StrCat(
      "Ray leaves ", list.variable, " as the node has it",
      EnvironmentOfNode(world, node).contains(vendor.noset()) ? ", where " + vendor.noset() + " is set" : "");
}

}  // namespace pgsim::sim
