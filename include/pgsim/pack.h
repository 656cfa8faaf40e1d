// The packing benchmark, as `pgsim pack` runs it; docs/packing.md describes it. The rules of pgsim.h hold
// here too.
//
//   for (const pgsim::PackResult& result :
//        pgsim::Pack({.nodes = {"nodes.csv"}, .tasks = {{"tasks.csv"}}, .policies = {"fgd", "lookahead"}})) {
//     std::cout << result.text << result.error;
//   }
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"

namespace pgsim {

struct PackOptions {
  Source nodes{};
  std::vector<Source> tasks{};          // One trace each.
  std::vector<std::string> policies{};  // From Policies(); all of them if empty.
  uint64_t seed = 1;                    // The first.
  int64_t seeds = 10;
  bool per_seed = false;  // A result for each seed, instead of their mean.
  // Make only the part `shard` of the results, counted from 1.
  int64_t shard = 1;
  int64_t shards = 1;
  int threads = 0;  // 0: one for each core. Results do not depend on it.
};

// One policy on one trace.
struct PackResult {
  Status status = Status::kBadInput;  // kPassed unless there is an error.
  std::string error;
  std::vector<std::string> notes;  // What the user should know about how the input was taken.

  std::string trace;
  std::string policy;
  uint64_t seed = 0;  // The first.
  // For each whole percent of load up to 130, the mean percentage of the GPUs that is allocated.
  std::vector<double> allocation;

  // Whole lines. The first result of the first shard brings the headings.
  std::string text;
  std::string csv;
  std::string json;
};

// Calls `receive` on the calling thread, in the order of traces, then policies, then seeds. Return false from
// it to stop early. If any input is bad, nothing is run and the results are the errors.
void Pack(const PackOptions& options, const std::function<bool(const PackResult&, Progress)>& receive);

std::vector<PackResult> Pack(const PackOptions& options);

// Allocation against load, as an SVG file.
std::string PackPlot(const std::vector<PackResult>& results);

// The names that `pack`, `compare` and Options::policy take.
std::vector<std::string> Policies();

}  // namespace pgsim
