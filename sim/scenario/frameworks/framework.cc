#include "sim/scenario/frameworks/framework.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/scenario/frameworks/dotted_settings.h"

namespace pgsim::sim {
std::string Numbered(const std::string& part, int index) { return absl::StrCat(part, "-", index); }

std::vector<int> FirstIndices(int count) {
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

Recipe::Recipe(const Fields& settings, const Bugs& bugs, Surroundings surroundings)
    : settings_(&settings),
      bugs_(bugs),
      name_(settings.Name()),
      location_(settings.input().location()),
      has_invariants_(settings.Get("invariants").Flag()),
      surroundings_(std::move(surroundings)) {}

bool Recipe::HasRay(int minor) const {
  const std::pair<std::string, std::string> parts = absl::StrSplit(surroundings_.ray, '.');
  std::pair<int, int> version;
  return absl::SimpleAtoi(parts.first, &version.first) && absl::SimpleAtoi(parts.second, &version.second) &&
         version >= std::pair(2, minor);
}

Recipe Recipe::Part(const std::string& part, const Fields& settings) const {
  Recipe inner = *this;
  inner.settings_ = &settings;
  inner.name_ = NameOf(part);
  inner.location_ = settings.input().location();
  return inner;
}

Step Recipe::Make(decltype(Step::action) action, std::string reason) const {
  return {.action = std::move(action),
          .location = location_,
          .description = std::move(reason),
          .generated = true};
}

WorkStep Recipe::Actor(const std::string& part, const Quantities& shape, const std::string& group) const {
  WorkStep actor{{.kind = WorkKind::kActor, .name = NameOf(part), .num_cpus = 0}};
  if (!group.empty()) actor.group = RefTo(group);
  for (const auto& [resource, quantity] : shape) {
    if (resource == "CPU") {
      actor.num_cpus = quantity;
    } else if (resource == "GPU") {
      actor.num_gpus = quantity;
    } else if (resource == "memory") {
      actor.memory = quantity;
    } else {
      actor.resources[resource] = quantity;
    }
  }
  return actor;
}

std::vector<Ref> Recipe::AddWorkers(std::vector<Step>& steps, WorkStep worker,
                                    const std::vector<int>& bundles, int group_size,
                                    const std::string& reason) const {
  const std::string name = worker.name;
  if (std::ssize(bundles) == group_size) {
    worker.each_bundle = true;
    AddAndWait(steps, std::move(worker), reason);
    return {{name, location_}};
  }
  std::vector<Ref> workers;
  for (const int bundle : bundles) {
    worker.name = Numbered(name, static_cast<int>(workers.size()));
    worker.bundle_index = bundle;
    workers.push_back({worker.name, location_});
    AddAndWait(steps, worker, reason);
  }
  return workers;
}

void Recipe::AddSideBySide(std::vector<Step>& steps, std::vector<std::vector<Step>> lists) const {
  std::erase_if(lists, [](const std::vector<Step>& list) { return list.empty(); });
  if (lists.size() == 1) std::ranges::move(lists.front(), std::back_inserter(steps));
  if (lists.size() <= 1) return;
  ConcurrentStep strands;
  for (std::vector<Step>& list : lists)
    strands.steps.push_back(Make(FrameworkStep{.steps = std::move(list)}));
  steps.push_back(Make(std::move(strands)));
}

void Recipe::AddRanks(std::vector<Step>& steps, RankStep ranks, bool is_main) const {
  steps.push_back(Make(ranks));
  if (!is_main || ranks.name == NameOf("rank")) return;
  ranks.name = NameOf("rank");
  steps.push_back(Make(std::move(ranks)));
}

void Recipe::AddInvariant(std::vector<Step>& steps, AssertionKind kind, const std::vector<std::string>& parts,
                          const std::string& reason, int number) const {
  if (!has_invariants_) return;
  AssertionSpec assertion{.kind = kind,
                          .location = location_,
                          .number = number,
                          .allows_forced_splits = kind == AssertionKind::kSameNodeBlocks};
  for (const std::string& part : parts) assertion.subjects.push_back(RefTo(part));
  steps.push_back(Make(ExpectStep{{std::move(assertion)}, true}, reason));
}

void Recipe::AddTensorGroups(std::vector<Step>& steps, const std::vector<std::string>& ranks, int size,
                             const std::string& setting) const {
  if (size == 1) return;
  AddInvariant(steps, AssertionKind::kSameNodeBlocks, ranks,
               absl::StrCat("every tensor-parallel group (", setting, " ", size,
                            ") is on one node, or on as few as it can be"),
               size);
}

void Recipe::AddColocation(std::vector<Step>& steps, const std::vector<Members>& parts,
                           const std::string& reason) const {
  for (int index = 0;; ++index) {
    std::vector<std::string> sharers;
    for (const Members& members : parts) {
      if (index < members.size) sharers.push_back(absl::StrCat(members.part, "[", index, "]"));
    }
    if (sharers.size() < 2) return;
    AddInvariant(steps, AssertionKind::kSameGpu, sharers, reason);
  }
}

std::vector<Step> Recipe::ForDuration(std::vector<Step> steps) const {
  if (!duration()) return steps;
  std::vector<Step> outer;
  AddAndWait(outer, JobStep(NameOf("driver"), std::move(steps), duration()),
             "the driver, which ends after duration");
  return outer;
}

std::vector<Step> Recipe::Refuse(Rejection rejection, std::vector<Step> steps) const {
  WorkStep driver = JobStep(NameOf("driver"), std::move(steps));
  driver.rejection = std::move(rejection);
  return {Make(std::move(driver), "the driver, which raises at these settings")};
}

bool Recipe::AllowsWorkers(int64_t workers) const {
  if (workers <= kMaxFrameworkWorkers) return true;
  settings().input().Fail(
      absl::StrCat(workers, " workers are more than the limit of ", kMaxFrameworkWorkers));
  return false;
}

std::optional<double> Recipe::duration() const {
  const std::optional<Input> field = settings()["duration"];
  return field ? std::optional(field->Seconds()) : std::nullopt;
}

void RefuseUnmodelled(const Input& settings, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (const std::optional<Input> value = FindDotted(settings, path))
      value->Fail(absl::StrCat(path, " is a real setting, but pgsim does not model it"));
  }
}

std::vector<Framework> Frameworks() {
  return {TrainFramework(), TuneFramework(),     ServeFramework(), VllmFramework(),
          VerlFramework(),  OpenRlhfFramework(), OccupyFramework()};
}

}  // namespace pgsim::sim
