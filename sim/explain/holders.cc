#include "sim/explain/holders.h"

#include <algorithm>
#include <deque>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/ray/core/routing.h"

namespace pgsim::sim {
namespace {

// Each link of a cycle reads the whole state.
int64_t MostLinks(const World& world) {
  return std::clamp<int64_t>(8'000'000 / world.program->size(), 16, 1600);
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
  for (int64_t links = MostLinks(world); !frontier.empty() && !reached_from.contains(start) && links > 0;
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

}  // namespace

std::string NamesOf(const World& world, std::vector<Party> parties, size_t most) {
  const Program& program = *world.program;
  std::ranges::sort(parties);
  std::vector<std::string> names;
  std::vector<WorkId> copies;
  for (size_t at = 0; at < parties.size(); ++at) {
    if (parties[at].work == kNone) {
      names.push_back(NameOf(world, parties[at]));
      continue;
    }
    copies.push_back(parties[at].work);
    const WorkId next = at + 1 < parties.size() ? parties[at + 1].work : kNone;
    if (next == kNone || program.declaration_of[next] != program.declaration_of[copies.back()])
      names.push_back(NameCopies(program, std::exchange(copies, {})));
  }
  return ListOf(names, most);
}

std::map<Party, Amount> MostHeldOn(const World& world, const std::vector<NodeId>& nodes,
                                   ResourceId resource) {
  const std::set<NodeId> wanted(nodes.begin(), nodes.end());
  std::map<Party, Amount> holders;
  for (GroupId id{0}; id < std::ssize(world.groups); ++id) {
    std::map<NodeId, Amount> held;
    for (const int32_t bundle : world.groups[id].placed) {
      const NodeId node = world.groups[id].bundles[bundle].node;
      const Amount amount = AmountIn(world.GroupPlanOf(id).request.bundle(bundle).demand, resource);
      if (amount > 0 && wanted.contains(node))
        holders[{.group = id}] = std::max(holders[{.group = id}], held[node] += amount);
    }
  }
  for (WorkId id{0}; id < std::ssize(world.work); ++id) {
    const Work& work = world.work[id];
    if (work.group != kNone || !wanted.contains(work.node)) continue;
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
  diagnosis.waits_for_holders = true;
}

}  // namespace pgsim::sim
