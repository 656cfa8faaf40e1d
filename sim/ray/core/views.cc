#include "sim/ray/core/views.h"

#include <algorithm>
#include <map>

namespace pgsim::sim {
namespace {

// A packing policy sees the truth.
bool HasOldViews(const Core& core) { return !core.catalog->is_settled && core.catalog->policy == nullptr; }

bool HasHeard(const Context& context, WorkId work = kNone) {
  return ChoosePosition(context.chooser, ChoiceKind::kHasHeard, work, 2) == 0;
}

ThreadId& UnheardFor(Core& core, const Party& party) {
  return party.work != kNone ? core.work[party.work].unheard_for : core.groups[party.group].unheard_for;
}

std::map<NodeId, OldView> NewsFor(Core& core, ThreadId thread) {
  erase_if(core.cache.unheard, [&](const Party& party) { return UnheardFor(core, party) == kNone; });
  std::map<NodeId, OldView> news;
  for (const Party& party : core.cache.unheard) {
    if (UnheardFor(core, party) != thread) continue;
    if (party.work != kNone) {
      const Work& work = core.work[party.work];
      if (!work.HoldsCharges() || work.blocked > 0) continue;
      for (const Charge& charge : work.charges) news[work.node].push_back({work.node, charge.share, party});
      continue;
    }
    for (const Bundle& bundle : core.groups[party.group].bundles) {
      for (const Stock& stock : bundle.stock) {
        const auto& [resource, device, amount] = stock.reserved;
        news[bundle.node].push_back({bundle.node, {resource, device, -amount}, party});
      }
    }
  }
  return news;
}

}  // namespace

void NoteUnheard(Core& core, ThreadId thread, const Party& party) {
  if (!HasOldViews(core)) return;
  UnheardFor(core, party) = thread;
  core.cache.unheard.insert(party);
}

void NoteFreshGroup(Core& core, GroupId id) {
  if (core.catalog->is_settled || core.cluster.node_count() == 1) return;
  Cache& cache = core.cache;
  if (!std::exchange(core.groups[id].is_fresh, true)) cache.fresh_groups.push_back(id);
  for (const Bundle& bundle : core.groups[id].bundles) {
    if (bundle.node == kNone || cache.is_fresh_node[bundle.node]) continue;
    cache.is_fresh_node[bundle.node] = true;
    cache.fresh_nodes.push_back(bundle.node);
  }
}

void HearEverything(Core& core) {
  Cache& cache = core.cache;
  for (const Party& party : std::exchange(cache.unheard, {})) UnheardFor(core, party) = kNone;
  for (const GroupId id : cache.fresh_groups) core.groups[id].is_fresh = false;
  for (const NodeId node : cache.fresh_nodes) cache.is_fresh_node[node] = false;
  cache.fresh_groups.clear();
  cache.fresh_nodes.clear();
}

OldView ChooseViewOfGcs(const Context& context, ThreadId thread, GroupId group) {
  if (context.core.cache.unheard.empty()) return {};
  const std::map<NodeId, OldView> news = NewsFor(context.core, thread);
  std::vector<NodeId> open;
  for (const auto& [node, changes] : news) open.push_back(node);
  // Nodes are picked in ascending order, so that each set of them comes up once.
  OldView view;
  while (!open.empty() && !HasHeard(context)) {
    const NodeId node = ChooseAmong(context.chooser, ChoiceKind::kUnheardNode, group, open);
    open.erase(open.begin(), std::ranges::upper_bound(open, node));
    view.insert(view.end(), news.at(node).begin(), news.at(node).end());
  }
  for (const auto& [node, changes] : news) {
    for (const Misreading& wrong : changes) UnheardFor(context.core, wrong.cause) = kNone;
  }
  for (const Misreading& wrong : view) UnheardFor(context.core, wrong.cause) = thread;
  return view;
}

OldView ChooseViewOfRaylet(const Context& context, WorkId work) {
  const Core& core = context.core;
  const NodeId own = core.NodeOfCaller(core.work[work].owner);
  const bool has_news = std::ssize(core.cache.fresh_nodes) > (core.cache.is_fresh_node[own] ? 1 : 0);
  if (!has_news || !HasOldViews(core) || HasHeard(context, work)) return {};
  std::vector<NodeId> nodes = core.cache.fresh_nodes;
  std::erase(nodes, own);
  const NodeId node = ChooseAmong(context.chooser, ChoiceKind::kStaleNode, work, nodes);
  OldView view;
  for (const GroupId id : core.cache.fresh_groups) {
    for (const int32_t bundle : core.groups[id].PlacedOn(node)) {
      for (const Stock& stock : core.groups[id].bundles[bundle].stock)
        view.push_back({node, stock.reserved, {.group = id}});
    }
  }
  return view;
}

}  // namespace pgsim::sim
