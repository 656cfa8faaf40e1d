#include "sim/explain/removal.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/str_cat.h"
#include "sim/explain/holders.h"
#include "sim/explain/step_tree.h"
#include "sim/scenario/interpreter/driver.h"

namespace pgsim::sim {
namespace {

// Divided by the size of the scenario, the sets to try; for each, Ray's model runs on.
constexpr int64_t kRemovalEffort = 20'000;
constexpr int64_t kMostRemovalTrials = 300;

bool IsDeniedRoom(const World& world, const Party& party) {
  if (IsWaiting(world, party)) return true;
  if (party.group == kNone) return world.work[party.work].left_waiting;
  return world.groups[party.group].left_waiting || world.groups[party.group].state == GroupState::kRejected;
}

class RemovalFinder {
 public:
  RemovalFinder(const Diagnosis& diagnosis, bool plays_on, int64_t trials)
      : world_(*diagnosis.world), plays_on_(plays_on), trials_(trials), wanting_{diagnosis.party} {
    // Tasks take turns, so room for one is room for all.
    std::ranges::copy_if(diagnosis.sharers, std::back_inserter(wanting_), [&](const Party& party) {
      return plays_on || party.work == kNone || world_.program->PlanOf(party.work).kind != WorkKind::kTask;
    });
    // To take room from one part of a job for another gains nothing.
    std::set<const Step*> own;
    for (const Party& party : wanting_) own.insert(&StepOf(world_, {party.group, party.work}));
    if (const Step* framework = FrameworkThatMade(*world_.program->scenario, diagnosis.step))
      ForEachStep(*NestedSteps(*framework), [&](const Step& step) { own.insert(&step); });
    std::ranges::copy_if(diagnosis.culprits, std::back_inserter(holders_), [&](const Party& holder) {
      return !own.contains(&StepOf(world_, {holder.group, holder.work}));
    });
    if (plays_on) AddLaterRequests();
  }

  // Returns whether no smaller set would do.
  bool Find(std::vector<Party>& chosen) {
    if (holders_.empty() || !Works(holders_)) return false;
    const int64_t kept = trials_ / 2;
    for (size_t size = 1; size <= holders_.size() && trials_ > kept; ++size) {
      if (Extend(chosen, 0, size, kept)) return true;
    }
    // Too many sets to try: take the holders node by node until it starts, then drop those not needed.
    size_t too_few = 0;
    for (size_t enough = holders_.size(); enough - too_few > 1;) {
      const size_t middle = std::midpoint(too_few, enough);
      (Works(std::span(holders_).first(middle)) ? enough : too_few) = middle;
    }
    chosen.assign(holders_.begin(), holders_.begin() + static_cast<ptrdiff_t>(too_few) + 1);
    trials_ = kept;
    for (size_t at = too_few; at-- > 0 && trials_ > 0;) {
      std::vector<Party> fewer = chosen;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(at));
      if (Works(fewer)) chosen = std::move(fewer);
    }
    return chosen.size() == 1;
  }

 private:
  void AddLaterRequests() {
    for (GroupId id{0}; id < std::ssize(world_.groups); ++id) {
      if (world_.groups[id].submitted_at == kNever) wanting_.push_back({.group = id});
    }
    for (WorkId id{0}; id < std::ssize(world_.work); ++id) {
      if (world_.work[id].state == WorkState::kNotSubmitted && !world_.program->PlanOf(id).is_optional)
        wanting_.push_back({.work = id});
    }
  }

  bool Works(std::span<const Party> removed) {
    --trials_;
    World freed = world_;
    // Nobody goes on, and a program lists waits there that the core knows nothing of.
    if (!plays_on_) freed.awaited.clear();
    FirstChooser chooser;
    Observer nobody;
    Listener unheard;
    const Context ray{freed, chooser, unheard};
    Driver driver(freed, chooser, nobody);
    for (const Party& party : removed) {
      const Call call = party.work != kNone ? Call(call::Kill{party.work})
                                            : Call(call::RemoveGroup{freed.groups[party.group].origin});
      plays_on_ ? driver.Submit(kRootScript, call) : Submit(ray, {}, call);
    }
    for (bool goes_on = true; goes_on;) {
      goes_on = plays_on_ ? Advance(freed, chooser, nobody) : EnabledCount(freed) > 0;
      if (goes_on && !plays_on_) Apply(ray, 0);
    }
    return std::ranges::none_of(wanting_, [&](const Party& party) { return IsDeniedRoom(freed, party); });
  }

  bool Extend(std::vector<Party>& chosen, size_t from, size_t size, int64_t kept) {
    if (chosen.size() == size) return Works(chosen);
    for (size_t next = from; next + size - chosen.size() <= holders_.size() && trials_ > kept; ++next) {
      chosen.push_back(holders_[next]);
      if (Extend(chosen, next + 1, size, kept)) return true;
      chosen.pop_back();
    }
    return false;
  }

  const World& world_;
  bool plays_on_;
  int64_t trials_;
  std::vector<Party> wanting_;
  std::vector<Party> holders_;
};

}  // namespace

void NameWhatToRemove(std::span<Diagnosis> diagnoses, const World* end) {
  const int64_t askers = std::ranges::count(diagnoses, true, &Diagnosis::waits_for_holders);
  for (Diagnosis& diagnosis : diagnoses) {
    if (!diagnosis.waits_for_holders) continue;
    const int64_t trials = std::clamp<int64_t>(kRemovalEffort / askers / diagnosis.world->program->size(), 4,
                                               kMostRemovalTrials);
    const bool is_fewest = RemovalFinder(diagnosis, diagnosis.world == end, trials).Find(diagnosis.to_remove);
    if (diagnosis.to_remove.empty()) continue;
    diagnosis.notes.emplace_back("remove",
                                 absl::StrCat(NamesOf(*diagnosis.world, diagnosis.to_remove), " to make room",
                                              is_fewest ? "" : "; fewer might do"));
  }
}

}  // namespace pgsim::sim
