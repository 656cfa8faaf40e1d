// The cheapest cluster for a scenario, among node types with limits and prices.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/base/deadline.h"
#include "sim/base/status.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

struct SizedCluster {
  std::optional<std::vector<int>> counts;  // For each entry of `nodes`; empty if none was found.
  double cost = 0;
  bool is_proven = false;  // That nothing cheaper works; without counts, that nothing does.
};

struct SizeResult {
  SizedCluster always;  // Under Ray's real policy.
  SizedCluster fits;    // Under any scheduler.
  // If Ray has no answer within the limits: one without them, and the limits that it goes beyond, in words.
  SizedCluster beyond;
  std::vector<std::string> limits_in_the_way;
  bool timed_out = false;
  bool has_prices = false;
  int64_t clusters_tried = 0;
};

// `budget` is the number of clusters to simulate for each of the two answers.
absl::StatusOr<SizeResult> Size(const Scenario& scenario, std::optional<int64_t> budget,
                                const Deadline& deadline = {});

}  // namespace pgsim::sim
