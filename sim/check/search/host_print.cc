#include "sim/check/search/host_print.h"

#include <algorithm>
#include <numeric>

#include "sim/check/search/field_hash.h"
#include "sim/scenario/hosts/allocator.h"

namespace pgsim::sim {
namespace {

enum class Tie : uint8_t { kOwns, kTested, kTook, kHasInHand };

bool TreatsGpusAlike(const HostSetup& setup) {
  return setup.allocator != nullptr && setup.allocator->is_prolog() && setup.shuffles &&
         setup.has_nvidia_smi && setup.unwritable_locks.empty();
}

// Scripts keep their ids wherever they run host jobs.
constexpr auto kOwnNames = [](ThreadId id) { return id; };

Digest OwnStateOf(const Host& host, const HostJob& job) {
  // Its GPUs are ties, and of the shared file only its age matters, to a job that locks it.
  const bool minds_file = job.holds_lock || job.phase == Phase::kLock;
  return FieldHash(kOwnNames)
      .AddAllBut(job, job.tested, job.taken, job.in_hand, job.opened_file)
      .Add(minds_file ? host.file - job.opened_file : kNone)
      .Finish();
}

// Visits every GPU that a job has to do with, and how.
template <typename Visitor>
void ForEachTie(const Host& host, bool old_grants_are_seen, const Visitor& visit) {
  for (const Ownership& entry : host.owners) visit(entry.owner, entry.gpu, DigestOf(Tie::kOwns));
  for (HostJobId id{0}; id < std::ssize(host.jobs); ++id) {
    const HostJob& job = host.jobs[id];
    for (const int32_t gpu : job.tested) visit(id, gpu, DigestOf(Tie::kTested));
    for (const int32_t gpu : job.in_hand) visit(id, gpu, DigestOf(Tie::kHasInHand));
    for (size_t position = 0; position < job.taken.size() && (job.IsAlive() || old_grants_are_seen);
         ++position)
      visit(id, job.taken[position], DigestOf(Tie::kTook, old_grants_are_seen ? position : 0));
  }
}

}  // namespace

HostPrint::HostPrint(const World& world, const Symmetry& symmetry, HostId id) {
  const HostPlan& plan = world.program->hosts[id];
  const Host& host = world.hosts[id];
  const bool names_gpus = symmetry.host_gpus_are_seen[id] || !TreatsGpusAlike(plan.spec->setup);
  const bool old_grants_are_seen = symmetry.host_gpus_are_seen[id] || !plan.nodes.empty();
  for (int32_t gpu = 0; gpu < plan.spec->setup.gpus; ++gpu)
    gpus_.push_back(DigestOf(names_gpus ? gpu : kNone));
  for (HostJobId job{0}; job < std::ssize(host.jobs); ++job)
    jobs_.push_back(
        OwnStateOf(host, host.jobs[job]).Add(plan.first_copy[job]).Add(symmetry.host_job_colours[id][job]));
  for (const Turn& turn : world.turns) {
    if (turn.kind == TurnKind::kMember && turn.subject.host() == id)
      jobs_[turn.subject.index].Insert(DigestOf(turn.script));
  }
  // Deeds only explain.
  whole_ = FieldHash(kOwnNames)
               .AddAllBut(host, host.jobs, host.owners, host.file, host.last_deed, host.trespasses)
               .Finish();
  ForEachTie(host, old_grants_are_seen, [&](HostJobId job, int32_t gpu, const Digest& tie) {
    jobs_[job].Insert(DigestOf(tie, gpus_[gpu]));
  });

  // Jobs are numbered anew in the order of their digests. Any numbering is sound; a good one merges more.
  std::vector<HostJobId> order(jobs_.size());
  std::iota(order.begin(), order.end(), HostJobId());
  std::stable_sort(order.begin(), order.end(), [&](HostJobId a, HostJobId b) { return jobs_[a] < jobs_[b]; });
  std::vector<int32_t> numbers(order.size());
  for (int32_t number = 0; number < std::ssize(order); ++number) {
    numbers[order[number]] = number;
    whole_.Add(jobs_[order[number]]);
  }
  ForEachTie(host, old_grants_are_seen, [&](HostJobId job, int32_t gpu, const Digest& tie) {
    gpus_[gpu].Insert(DigestOf(tie, numbers[job]));
  });
  for (const Digest& gpu : gpus_) whole_.Insert(gpu);
}

}  // namespace pgsim::sim
