// From the caller's sources to the scenarios to answer for.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"
#include "sim/api/job_options.h"
#include "sim/base/status.h"
#include "sim/base/value.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

struct Case {
  std::string file;
  absl::StatusOr<Scenario> scenario;
  Value document;                  // Kept only to answer kExpand, and for a page.
  std::vector<std::string> notes;  // About the sources as a whole; on the first case.
  JobOrigins origins;
  std::vector<Job> jobs;  // Those that `document` lacks; kept only for a page.
};

absl::Status ValidateOptions(const Options& options);
std::vector<Case> LoadCases(Question question, const std::vector<Source>& sources, const Options& options);

// What messages call a source of this name.
std::string ShownName(const std::string& file);
// Its text, or else the file's.
absl::StatusOr<std::string> BytesOf(const Source& source);

// For an exception, which is never the fault of the input.
std::string CauseOf(const std::exception& error);

// The command that loads the same case again, up to its replay token.
std::string ReplayPrefix(const std::string& file, const Options& options);

}  // namespace pgsim::sim
