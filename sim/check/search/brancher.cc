#include "sim/check/search/brancher.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "sim/check/search/host_print.h"
#include "sim/check/search/independence.h"
#include "sim/check/search/last_actors.h"
#include "sim/check/search/saturation.h"

namespace pgsim::sim {
namespace {

// Each node as the attempt under way would leave it.
std::vector<Digest> NodesWithTentativeBundles(const World& world, const Fingerprint& print,
                                              const Choice& choice, bool picks_devices) {
  std::vector<Digest> nodes;
  nodes.reserve(world.cluster.node_count());
  for (NodeId node{0}; node < world.cluster.node_count(); ++node) nodes.push_back(print.OfNode(node));
  for (int32_t bundle = 0; bundle < std::ssize(choice.tentative); ++bundle) {
    const NodeId node = choice.tentative[bundle];
    if (node == kNone) continue;
    nodes[node].Insert(print.OfBundle(GroupId(choice.subject), bundle));
    // The digests do not show which devices a policy has picked there.
    if (picks_devices) nodes[node].Insert(DigestOf(node));
  }
  return nodes;
}

// Where any node with room may be taken, placements commute, so it is enough to try nodes that together have
// more places than will stay empty.
std::vector<uint32_t> NodesOfWhichOneMustFill(const Saturation& saturation, const Choice& choice) {
  const auto places = [&](uint32_t position) { return saturation.places[choice.option(position)]; };
  std::vector<uint32_t> positions(choice.count);
  std::iota(positions.begin(), positions.end(), 0);
  std::stable_sort(positions.begin(), positions.end(),
                   [&](uint32_t a, uint32_t b) { return places(a) < places(b); });
  size_t enough = 0;
  for (int64_t sum = 0; sum <= saturation.slack && enough < positions.size(); ++enough)
    sum += places(positions[enough]);
  positions.resize(enough);
  return positions;
}

// Then an old view changes nothing that could be noticed.
bool PlaceMeansNothing(const Program& program, const Symmetry& symmetry, WorkId work) {
  return work != kNone && program.PlanOf(work).held.empty() &&
         !symmetry.place_is_seen[program.declaration_of[work]] && !symmetry.has_restarts &&
         program.pools.empty();
}

// The first position of each digest.
std::vector<uint32_t> FirstOfEachKind(const Choice& choice, absl::FunctionRef<Digest(int32_t)> digest_of) {
  std::vector<uint32_t> positions;
  absl::flat_hash_set<Digest> seen;
  for (uint32_t position = 0; position < choice.count; ++position) {
    if (seen.insert(digest_of(choice.option(position))).second) positions.push_back(position);
  }
  return positions;
}

bool AreRemainingRanksAlike(const Symmetry& symmetry, const Choice& choice) {
  const std::vector<Digest>& colours = symmetry.rank_colours[choice.subject];
  return std::adjacent_find(colours.begin() + choice.detail, colours.end(), std::not_equal_to()) ==
         colours.end();
}

}  // namespace

void Brancher::Begin(const World& world) {
  world_ = &world;
  asked_ = 0;
  tied_group_ = kNone;
}

size_t Brancher::Choose(const Choice& choice) {
  const int32_t group = choice.kind == ChoiceKind::kBundleTie ? choice.subject : kNone;
  if (std::exchange(tied_group_, group) != group || group == kNone) print_.reset();
  if (asked_ == dials_.size()) dials_.push_back({DistinctOptions(choice)});
  const Dial& dial = dials_[asked_++];
  return dial.positions[dial.current];
}

std::vector<uint32_t> Brancher::DistinctOptions(const Choice& choice) {
  if (symmetry_ != nullptr && IsVerdictFixed(*world_, *symmetry_)) return {0};
  if (symmetry_ != nullptr && choice.kind == ChoiceKind::kHasHeard &&
      PlaceMeansNothing(*world_->program, *symmetry_, WorkId(choice.subject)))
    return {0};
  const bool is_about_place = choice.kind == ChoiceKind::kTopK || choice.kind == ChoiceKind::kNodeOrder ||
                              choice.kind == ChoiceKind::kRandomNode ||
                              choice.kind == ChoiceKind::kBundleOrder;
  if (const auto saturation =
          symmetry_ != nullptr && is_about_place ? SaturationOf(*world_, *symmetry_) : std::nullopt) {
    if (saturation->slack == 0) return {0};
    if (forgets_orders_ && choice.kind == ChoiceKind::kRandomNode)
      return NodesOfWhichOneMustFill(*saturation, choice);
  }
  if (symmetry_ == nullptr || choice.kind == ChoiceKind::kTopK || choice.kind == ChoiceKind::kResourceOrder ||
      choice.kind == ChoiceKind::kBundleDevice || choice.kind == ChoiceKind::kLossMoment ||
      choice.kind == ChoiceKind::kHasHeard || choice.kind == ChoiceKind::kLabelValue) {
    std::vector<uint32_t> positions(choice.count);
    std::iota(positions.begin(), positions.end(), 0);
    return positions;
  }
  if (choice.kind == ChoiceKind::kRankOrder && AreRemainingRanksAlike(*symmetry_, choice)) return {0};
  if (choice.kind == ChoiceKind::kAddressOrder && !symmetry_->addresses_are_seen) return {0};
  if (choice.kind == ChoiceKind::kNextEvent) {
    if (const std::optional<size_t> alone = FindIndependentEvent(*world_, *symmetry_))
      return {static_cast<uint32_t>(*alone)};
  }
  if (choice.kind == ChoiceKind::kShuffle) {
    const HostPrint host(*world_, *symmetry_, HostId(choice.subject));
    return FirstOfEachKind(choice, [&](int32_t gpu) { return host.OfGpu(gpu); });
  }
  if (!print_) print_ = std::make_shared<const Fingerprint>(*world_, *symmetry_);
  const Fingerprint& print = *print_;
  std::vector<Digest> nodes;
  if (IsAmongNodes(choice.kind)) {
    const bool picks_devices = world_->program->policy != nullptr && !symmetry_->devices_are_alike;
    nodes = NodesWithTentativeBundles(*world_, print, choice, picks_devices);
  }
  const auto digest_of = [&](int32_t option) {
    if (IsAmongNodes(choice.kind)) return nodes[option];
    if (choice.kind == ChoiceKind::kBundleOrder) return print.OfBundle(GroupId(choice.subject), option);
    return choice.kind == ChoiceKind::kNextInQueue ? print.OfWork(WorkId(option))
                                                   : print.OfOccurrence(world_->OccurrenceAt(option));
  };
  return FirstOfEachKind(choice, digest_of);
}

bool Brancher::has_branches() const {
  return std::any_of(dials_.begin(), dials_.end(),
                     [](const Dial& dial) { return dial.positions.size() > 1; });
}

void Brancher::AppendPicks(std::vector<Pick>& picks) const {
  for (const Dial& dial : dials_) picks.push_back({dial.positions[dial.current], dial.positions.size() > 1});
}

bool Brancher::Next() {
  print_.reset();
  while (!dials_.empty() && ++dials_.back().current == dials_.back().positions.size()) dials_.pop_back();
  return !dials_.empty();
}

}  // namespace pgsim::sim
