// Placement policies side by side on one workload, as `pgsim compare` shows them. docs/compare.md defines the
// inputs and the figures. As in pgsim.h, this is thread-safe, prints nothing and throws nothing on bad input.
//
//   std::cout << pgsim::Compare({}, {}, {.generate = 1000}).text;
//
// Later releases may add fields at the end of these structs, so initialise them by name.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"

namespace pgsim {

struct CompareOptions {
  std::vector<std::string> policies{};  // To hold against `ray`, which always runs. All of them if empty.
  int seeds = 5;                        // Runs of each, from Options::seed upwards.
  bool plot = false;                    // Make CompareResult::svg, which takes exactly one workload.

  // In place of scenarios: a CSV trace, or this many invented groups.
  std::optional<Source> tasks{};
  std::optional<int> generate{};
  // For either of those: a CSV table in place of Options::cluster, and the offered load in percent.
  std::optional<Source> nodes{};
  std::optional<double> load{};
};

struct CompareResult {
  Status status = Status::kPassed;  // Passed unless there are errors, whichever policy does best.
  std::vector<std::string> errors;  // A bad scenario does not stop the rest.
  std::vector<std::string> notes;
  std::string text;
  std::string json;  // One line for each workload.
  std::string csv;
  std::string svg;
  std::vector<OutputFile> workload;  // A generated one, as nodes.csv and tasks.csv.
};

// Of `options`, it uses `seed`, `threads`, `colour`, `full` and those that say how scenarios and clusters are
// read. Calls `on_run`, if given, on the calling thread after each run.
CompareResult Compare(const std::vector<Source>& scenarios, const Options& options,
                      const CompareOptions& compare, const std::function<void(Progress)>& on_run = {});

}  // namespace pgsim
