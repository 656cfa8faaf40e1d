// States that the search takes for one must have one future.
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "sim/check/search/brancher.h"
#include "sim/check/search/fingerprint.h"
#include "tests/support/random_scenario.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

// All that can be said of a state without naming a node, a copy or a device.
std::string Outline(const World& world) {
  std::multiset<std::string> parts;
  for (WorkId id{0}; id < world.work.next_id(); ++id) {
    const Work& work = world.work[id];
    parts.insert(absl::StrCat(world.program->PlanOf(id).spec().name, " ", NameOf(work.state)));
  }
  for (GroupId id{0}; id < world.groups.next_id(); ++id)
    parts.insert(absl::StrCat(world.GroupPlanOf(id).spec().name, " ", NameOf(world.groups[id].state)));
  for (NodeId node{0}; node < world.cluster.node_count(); ++node) {
    if (world.cluster.IsUp(node))
      parts.insert(absl::StrCat(NameOf(world.cluster.state(node)), " ", world.cluster.Free(node, kCpu), " ",
                                world.cluster.Free(node, kGpu)));
  }
  return absl::StrCat(world.now, " ", absl::StrJoin(parts, ", "));
}

// Walks every run with no reduction, and compares the states that have equal fingerprints.
class FutureComparer {
 public:
  explicit FutureComparer(const Program& program) : symmetry_(program, false) { Explore(RunState(program)); }

  std::string fault;
  int merges = 0;

 private:
  struct Future {
    std::set<std::string> next_rests;
    std::set<RunVerdict> verdicts;

    bool operator==(const Future&) const = default;
  };

  // Empty once the walk has grown too long.
  std::optional<Future> Explore(const RunState& state) {
    Future future;
    Brancher brancher(nullptr);
    do {
      if (--steps_left_ < 0) return std::nullopt;
      RunState next = state;
      brancher.Begin(next.world);
      std::optional<Future> later =
          Judge(next).Advance(brancher) ? Explore(next) : Future{.verdicts = {VerdictOf(next)}};
      if (!later) return std::nullopt;
      if (next.world.occurrence_count() == 0) later->next_rests = {Outline(next.world)};
      future.next_rests.merge(later->next_rests);
      future.verdicts.merge(later->verdicts);
    } while (brancher.Next());
    // A state at rest is its own next rest, which one with only idle events ahead has yet to reach.
    Future own = future;
    if (state.world.occurrence_count() == 0) own.next_rests = {Outline(state.world)};
    const auto [seen, is_new] = futures_.try_emplace(Fingerprint(state.world, symmetry_).OfState(state), own);
    merges += is_new ? 0 : 1;
    if (seen->second != own) fault = "two futures follow from " + Outline(state.world);
    return future;
  }

  Symmetry symmetry_;
  int steps_left_ = 1000;
  absl::flat_hash_map<Digest, Future> futures_;
};

TEST(MergedStates, HaveEqualSuccessors) {
  int merges = 0;
  ForRandomScenarios(200, {.nodes = 3, .steps = 5}, [&](const std::string& text) {
    const FutureComparer comparer(*CompileText(text));
    merges += comparer.merges;
    return comparer.fault;
  });
  EXPECT_GT(merges, 5000);
}

struct Sample {
  int32_t kept = 0;
  int32_t erased = 0;
  std::vector<std::optional<Time>> added_later;
  NodeId node = kNone;
};

TEST(FieldHash, HashesWhateverIsNotErasedAndNamesEachId) {
  std::vector<int32_t> named;
  auto names = [&](NodeId node) { return named.emplace_back(node); };
  const auto digest = [&](const Sample& sample) {
    return FieldHash(names).AddAllBut(sample, sample.erased).Finish();
  };
  EXPECT_EQ(digest({.erased = 1}), digest({}));
  EXPECT_NE(digest({.kept = 1}), digest({}));
  EXPECT_NE(digest({.added_later = {7}}), digest({.added_later = {8}}));
  EXPECT_NE(digest({.added_later = {std::nullopt}}), digest({}));
  EXPECT_NE(digest({.node = NodeId(3)}), digest({}));
  EXPECT_EQ(named, std::vector{3});
}

}  // namespace
}  // namespace pgsim::sim
