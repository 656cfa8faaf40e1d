#include "sim/explain/holders.h"

#include <algorithm>
#include <deque>
#include <set>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/ray/core/ledger.h"
#include "sim/ray/core/placing.h"
#include "sim/ray/core/routing.h"

namespace pgsim::sim {
namespace {

// Each trial copies the state, and each link of a cycle reads it.
int64_t TrialsFor(const World& world) {
  return std::clamp<int64_t>(2'000'000 / world.program->size(), 4, 400);
}

bool StillHolds(const Work& work, const Charge& charge) {
  return work.state == WorkState::kRunning && !(work.blocked > 0 && charge.share.resource == kCpu);
}

bool IsFeasibleFor(const World& world, WorkId work, NodeId node) {
  const std::vector<FilterId>& filters = world.program->PlanOf(work).filters;
  const WorkPlan& plan = world.program->PlanOf(work);
  if (plan.HasHardAffinity() && node != world.work[work].target) return false;
  return std::any_of(filters.begin(), filters.end(),
                     [&](FilterId filter) { return ViewOf(world, work, node, filter).has_value(); });
}

// Whether the party asks for the resource, and could go to the node.
bool Wants(const World& world, const Party& waiting, NodeId node, ResourceId resource) {
  if (waiting.work != kNone)
    return AmountIn(world.program->PlanOf(waiting.work).held, resource) > 0 &&
           IsFeasibleFor(world, waiting.work, node);
  const std::vector<BundleShape>& shapes = world.GroupPlanOf(waiting.group).request.shapes;
  return world.cluster.IsUsable(node) &&
         std::any_of(shapes.begin(), shapes.end(), [&](const BundleShape& shape) {
           return AmountIn(shape.demand, resource) > 0 &&
                  world.cluster.IsFeasible(node, shape.demand, shape.filter);
         });
}

bool WouldStartWithout(const World& world, const Party& waiting, std::span<const Party> removed) {
  World freed = world;
  freed.leases.clear();
  for (const Party& party : removed) {
    if (party.work != kNone) RefundWork(freed, party.work);
    for (const int32_t index :
         party.group != kNone ? world.groups[party.group].placed : std::vector<int32_t>()) {
      ReturnBundle(freed.cluster, world.groups[party.group].bundles[index]);
      CountBundle(freed, party.group, index, false);
    }
  }
  if (waiting.work != kNone) {
    for (NodeId node{0}; node < world.cluster.node_count(); ++node) {
      if (IsFeasibleFor(freed, waiting.work, node) && HasRoomFor(freed, waiting.work, node)) return true;
    }
    return false;
  }
  FirstChooser chooser;
  const Placement placement = PlaceByPolicy(freed, waiting.group, chooser);
  return placement.attempt.status == AttemptStatus::kPlaced &&
         ReserveBundles(freed.cluster, world.GroupPlanOf(waiting.group).request, placement,
                        freed.groups[waiting.group].bundles) == kNone;
}

class RemovalFinder {
 public:
  RemovalFinder(const World& world, const Party& waiting, const std::vector<Party>& holders)
      : world_(world), waiting_(waiting), holders_(holders), trials_(TrialsFor(world)) {}

  // Returns whether no smaller set would do.
  bool Find(std::vector<Party>& chosen) {
    for (size_t size = 1; size <= holders_.size() && trials_ > 0; ++size) {
      if (Extend(chosen, 0, size)) return true;
    }
    // Too many sets to try: take the holders node by node until it starts, then drop those not needed.
    trials_ = TrialsFor(world_);
    for (size_t size = 1; chosen.size() < holders_.size() && (chosen.empty() || !Works(chosen)); size *= 2) {
      chosen.assign(holders_.begin(),
                    holders_.begin() + static_cast<ptrdiff_t>(std::min(size, holders_.size())));
    }
    if (!Works(chosen)) chosen.clear();
    for (size_t at = chosen.size(); at-- > 0 && trials_ > 0;) {
      std::vector<Party> fewer = chosen;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(at));
      if (Works(fewer)) chosen = fewer;
    }
    return false;
  }

 private:
  bool Works(const std::vector<Party>& removed) {
    --trials_;
    return WouldStartWithout(world_, waiting_, removed);
  }

  bool Extend(std::vector<Party>& chosen, size_t from, size_t size) {
    if (chosen.size() == size) return Works(chosen);
    for (size_t next = from; next + size - chosen.size() <= holders_.size() && trials_ > 0; ++next) {
      chosen.push_back(holders_[next]);
      if (Extend(chosen, next + 1, size)) return true;
      chosen.pop_back();
    }
    return false;
  }

  const World& world_;
  const Party& waiting_;
  const std::vector<Party>& holders_;
  int64_t trials_;
};

struct Dependency {
  Party on;
  const char* how;
};

void AddAwaited(const World& world, WorkId owner, std::vector<Dependency>& dependencies) {
  for (const auto& [target, waiter] : world.awaited) {
    if (waiter.caller == owner) dependencies.push_back({PartyOf(world, target), "waits for"});
  }
}

// What must move before the party can start, or give back what it holds.
std::vector<Dependency> DependenciesOf(const World& world, const Party& party, bool with_siblings) {
  const Program& program = *world.program;
  std::vector<Dependency> dependencies;
  if (IsWaiting(world, party)) {
    const GroupId group = party.work != kNone ? world.work[party.work].group : kNone;
    if (group != kNone && IsWaiting(world.groups[group]))
      dependencies.push_back({{.group = group}, "waits for"});
    for (const Party& holder : HoldersAgainst(world, party)) {
      const bool is_sibling = world.MakerOf(holder) != kNone && world.MakerOf(holder) == world.MakerOf(party);
      // Only a job frees what it made by getting on; any other maker that asks for too much just has a
      // shortage.
      if (!is_sibling || (with_siblings && program.PlanOf(world.MakerOf(holder)).kind == WorkKind::kJob))
        dependencies.push_back({holder, "needs what is held by"});
    }
  } else if (party.group != kNone) {
    for (WorkId work{0}; work < program.work_count(); ++work) {
      const bool is_parent =
          !program.PlanOf(work).bodies.empty() && world.work[work].state == WorkState::kRunning;
      if (is_parent && world.work[work].group == party.group)
        dependencies.push_back({{.work = work}, "is kept for"});
    }
    const WorkId maker = world.MakerOf(party);
    if (maker != kNone) dependencies.push_back({{.work = maker}, "is kept by"});
  } else if (world.work[party.work].state == WorkState::kRunning) {
    AddAwaited(world, party.work, dependencies);
    const WorkId owner = program.OwnerOf(party.work);
    if (dependencies.empty() && owner != kNone) dependencies.push_back({{.work = owner}, "is kept by"});
  }
  return dependencies;
}

std::vector<std::string> ShortestCycle(const World& world, const Party& start, bool with_siblings,
                                       std::vector<Party>& members) {
  std::map<Party, Dependency> reached_from;
  std::deque<Party> frontier = {start};
  for (int64_t links = TrialsFor(world) * 4; !frontier.empty() && !reached_from.contains(start) && links > 0;
       --links) {
    for (const Dependency& next : DependenciesOf(world, frontier.front(), with_siblings)) {
      if (reached_from.try_emplace(next.on, Dependency{frontier.front(), next.how}).second)
        frontier.push_back(next.on);
    }
    frontier.pop_front();
  }
  std::vector<std::string> cycle;
  for (Party at = start; reached_from.contains(start) && (cycle.empty() || at != start);
       at = reached_from.at(at).on) {
    const Dependency& link = reached_from.at(at);
    cycle.insert(cycle.begin(), absl::StrCat(NameOf(world, link.on), " ", link.how, " ", NameOf(world, at)));
    if (at != start) members.insert(members.begin(), at);
  }
  return cycle;
}

std::string NamesOf(const World& world, const std::vector<Party>& parties) {
  std::vector<std::string> names;
  names.reserve(parties.size());
  for (const Party& party : parties) names.push_back(NameOf(world, party));
  return ListOf(names);
}

}  // namespace

std::map<Party, Amount> HoldersOn(const World& world, NodeId node, ResourceId resource) {
  std::map<Party, Amount> holders;
  for (GroupId id{0}; id < std::ssize(world.groups); ++id) {
    for (const int32_t bundle : world.groups[id].PlacedOn(node)) {
      const Amount amount = AmountIn(world.GroupPlanOf(id).request.bundle(bundle).demand, resource);
      if (amount > 0) holders[{.group = id}] += amount;
    }
  }
  for (WorkId id{0}; id < std::ssize(world.work); ++id) {
    const Work& work = world.work[id];
    if (work.node != node || work.group != kNone) continue;
    for (const Charge& charge : work.charges) {
      if (charge.share.resource == resource && StillHolds(work, charge))
        holders[{.work = id}] += charge.share.amount;
    }
  }
  return holders;
}

std::vector<Party> HoldersAgainst(const World& world, const Party& waiting) {
  const GroupId pool = waiting.work != kNone ? world.work[waiting.work].group : kNone;
  const int32_t index =
      waiting.work != kNone ? world.program->PlanOf(waiting.work).BundleOf(waiting.work) : kAnyBundle;
  std::set<std::pair<NodeId, Party>> found;
  for (WorkId id{0}; id < std::ssize(world.work); ++id) {
    const Work& work = world.work[id];
    const auto is_in_the_way = [&](const Charge& charge) {
      return StillHolds(work, charge) && (index == kAnyBundle || charge.bundle == index) &&
             Wants(world, waiting, work.node, charge.share.resource);
    };
    if (work.group == pool && std::any_of(work.charges.begin(), work.charges.end(), is_in_the_way))
      found.insert({work.node, {.work = id}});
  }
  for (GroupId id{0}; pool == kNone && id < std::ssize(world.groups); ++id) {
    const Group& group = world.groups[id];
    const auto first = std::find_if(group.placed.begin(), group.placed.end(), [&](int32_t placed) {
      const Bundle& bundle = group.bundles[placed];
      return std::any_of(bundle.stock.begin(), bundle.stock.end(), [&](const Stock& s) {
        return Wants(world, waiting, bundle.node, s.reserved.resource);
      });
    });
    if (id != waiting.group && first != group.placed.end())
      found.insert({group.bundles[*first].node, {.group = id}});
  }
  std::vector<Party> holders;
  holders.reserve(found.size());
  for (const auto& [node, party] : found) holders.push_back(party);
  return holders;
}

Party PartyOf(const World& world, const WaitTarget& target) {
  return target.kind == Awaited::kWork ? target.party : Party{.group = world.LatestOf(target.party.group)};
}

std::vector<std::string> FindCycle(const World& world, const Party& start, std::vector<Party>& members) {
  // Two jobs that each hold half also each wait for themselves, which is not the story.
  std::vector<std::string> cycle = ShortestCycle(world, start, false, members);
  return cycle.empty() ? ShortestCycle(world, start, true, members) : cycle;
}

void BlameHolders(const World& world, Diagnosis& diagnosis) {
  diagnosis.cycle = FindCycle(world, diagnosis.party, diagnosis.culprits);
  if (!diagnosis.cycle.empty()) {
    diagnosis.code = Code::kDeadlock;
    diagnosis.notes.emplace_back("cycle", absl::StrJoin(diagnosis.cycle, "; "));
    return;
  }
  diagnosis.code = Code::kHeldByOthers;
  diagnosis.culprits = HoldersAgainst(world, diagnosis.party);
  const bool is_fewest = RemovalFinder(world, diagnosis.party, diagnosis.culprits).Find(diagnosis.to_remove);
  if (diagnosis.to_remove.empty()) return;
  diagnosis.notes.emplace_back("remove", absl::StrCat(NamesOf(world, diagnosis.to_remove), " to make room",
                                                      is_fewest ? "" : "; fewer might do"));
}

}  // namespace pgsim::sim
