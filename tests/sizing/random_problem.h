// Seeded problems at the edge of feasibility, of the same kind as those in tests/data/feasibility.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include "sim/sizing/solver/fit.h"

namespace pgsim::fit {

class EdgeGenerator {
 public:
  explicit EdgeGenerator(uint64_t seed) : random_(seed) {}

  // Random bundles on the shortest prefix of a random node sequence that holds them, or on one node fewer,
  // where simple bounds do not show that one node fewer is too few.
  Problem Next() {
    while (true) {
      Problem problem{.resources = {ResourceKind::kPooled, ResourceKind::kPerDevice, ResourceKind::kPooled},
                      .groups = {Between(0, 4) == 0 ? Rule::kDistinctNodes : Rule::kAny}};
      AddBundles(problem);
      if (CutAtTheEdge(NodeSequence(8 * problem.bundles.size()), problem)) return problem;
    }
  }

 private:
  struct Machine {
    int64_t cpus;
    int64_t gpus;
    int64_t gibibytes;
  };

  static constexpr std::array<Machine, 12> kMachines = {{{8, 1, 32},
                                                         {16, 1, 64},
                                                         {64, 2, 256},
                                                         {32, 4, 244},
                                                         {48, 4, 192},
                                                         {96, 4, 384},
                                                         {64, 8, 488},
                                                         {96, 8, 1152},
                                                         {192, 8, 2048},
                                                         {16, 0, 128},
                                                         {48, 0, 384},
                                                         {36, 0, 72}}};
  static constexpr int64_t kQuarterGibibyte = (int64_t{1} << 28) * kUnit;

  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }

  // Stops at a prefix that Solve leaves undecided, so that hard cases are not filtered out.
  bool CutAtTheEdge(const std::vector<Node>& nodes, Problem& problem) {
    int64_t too_few = 0;
    int64_t enough = std::ssize(nodes);
    Stage refuted_by = Stage::kBounds;
    while (too_few + 1 < enough) {
      const int64_t count = (too_few + enough) / 2;
      problem.nodes.assign(nodes.begin(), nodes.begin() + count);
      const Answer answer = Solve(problem).value();
      if (answer.verdict == FitOutcome::kUndecided) return true;
      (answer.verdict == FitOutcome::kFits ? enough : too_few) = count;
      if (answer.verdict == FitOutcome::kDoesNotFit) refuted_by = answer.stage;
    }
    problem.nodes.assign(nodes.begin(), nodes.begin() + Between(too_few, enough));
    return refuted_by != Stage::kBounds;
  }

  std::vector<ResourceAmount> Shape() {
    const int64_t gpus = std::array{0, 0, 1, 1, 1, 2, 2, 3, 4, 8}[Between(0, 9)];
    const int64_t scale = gpus == 0 ? 2 : gpus;
    const int64_t quarters = Between(0, 5) == 0 ? 0 : Between(4, 256 * scale);
    return {{0, Between(2, 24 * scale) * kUnit / 2}, {1, gpus * kUnit}, {2, quarters * kQuarterGibibyte}};
  }

  void AddBundles(Problem& problem) {
    const bool all_differ = Between(0, 7) == 0;
    const int64_t count = all_differ ? Between(12, 64) : Between(4, int64_t{8} << Between(0, 6));
    std::vector<std::vector<ResourceAmount>> shapes(all_differ ? count : Between(2, 8));
    for (std::vector<ResourceAmount>& shape : shapes) shape = Shape();
    for (int64_t i = 0; i < count; ++i)
      problem.bundles.push_back({0, shapes[all_differ ? i : Between(0, std::ssize(shapes) - 1)]});
  }

  Node PartlyUsed(const Machine& machine) {
    return {{{0, Between(machine.cpus / 2, 2 * machine.cpus) * kUnit / 2},
             {1, Between(machine.gpus / 4, machine.gpus) * kUnit},
             {2, Between(machine.gibibytes, 4 * machine.gibibytes) * kQuarterGibibyte}}};
  }

  std::vector<Node> NodeSequence(size_t count) {
    std::vector<Node> kinds;
    for (int64_t machines = Between(2, 6); machines > 0; --machines) {
      // The first is large enough for any bundle.
      const Machine& machine = kMachines[kinds.empty() ? Between(7, 8) : Between(0, kMachines.size() - 1)];
      const Node idle{{{0, machine.cpus * kUnit},
                       {1, machine.gpus * kUnit},
                       {2, 4 * machine.gibibytes * kQuarterGibibyte}}};
      kinds.insert(kinds.end(), Between(2, 10), idle);
      for (int64_t used = Between(0, 16); used > 0; --used) kinds.push_back(PartlyUsed(machine));
    }
    std::vector<Node> nodes(count);
    for (Node& node : nodes) node = kinds[Between(0, std::ssize(kinds) - 1)];
    return nodes;
  }

  std::mt19937_64 random_;
};

}  // namespace pgsim::fit
