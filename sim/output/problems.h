// What went wrong in a run, in the order and the words in which the text report and the page tell it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/explain/diagnosis.h"
#include "sim/output/failures.h"

namespace pgsim::sim {

// A diagnosis, a broken expectation, or one that explains the other.
struct Problem {
  struct Row {
    // Where lines are short, the last of these go first.
    enum class Worth : uint8_t { kKey, kCause, kDetail, kAside };

    Worth worth = Worth::kCause;
    std::string label;
    std::string text;
  };
  struct Cure {
    std::string text;
    std::string checked;  // `(checked: always starts)`.
  };

  std::string heading;
  std::string aside;  // Beside the heading.
  std::string summary;
  std::vector<Row> rows;
  std::vector<Cure> fixes;
  bool is_fault = true;  // Otherwise the scenario expects it, or it is a wait for new nodes.
};

// Faults come first, led by one that has a fix. Unless `is_full`, those that repeat another join it.
std::vector<Problem> ProblemsOf(const Explanation& explanation, const std::vector<Failure>& failures,
                                bool is_full);

}  // namespace pgsim::sim
