// pgsim: a simulator of Ray's placement-group scheduler. With compare.h and pack.h, this header is the whole
// public API.
//
// Scenarios go in as text and results come out as text and JSON, exactly as on the command line; docs/
// describes both. Every function is thread-safe, prints nothing and keeps no state. Bad input is a Result,
// not an exception.
//
//   for (const pgsim::Result& result : pgsim::Answer(pgsim::Question::kCheck, {{.name = "job.json"}})) {
//     if (result.status != pgsim::Status::kPassed) std::cerr << result.text << result.error;
//   }
//
// Later releases may add fields at the end of these structs, so initialise them by name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace pgsim {

enum class Question : uint8_t {
  kRun,     // What happens in one run?
  kCheck,   // What happens in every run that Ray allows?
  kFit,     // Could any scheduler place all the groups?
  kSize,    // Which is the cheapest cluster on which it always passes?
  kExpand,  // Which groups and actors does it submit?
  kImport,  // What is in these cluster files? The sources are cluster files, not scenarios.
};

struct Source {
  // A file, a folder or "-" for standard input. With `text`, only the name that messages use.
  std::string name;
  std::optional<std::string> text{};
};

struct Options {
  // Which forms of each result to make.
  bool text = true;
  bool json = false;
  bool colour = false;
  bool full = false;  // Every row, choice and assumption, and details for passing scenarios too.
  bool fixes = true;  // Search for changes that cure each diagnosis.
  int threads = 0;    // 0: one for each core. Results do not depend on it.

  // Cluster files, which take the place of each scenario's nodes. With these, the sources may be empty.
  std::vector<Source> cluster{};
  std::vector<std::string> overrides{};  // `GROUP.FIELD=VALUE`.
  std::string cluster_name{};            // Where the files hold several.
  std::vector<Source> instance_types{};  // CSV tables that extend the built-in one.
  // One more step for each scenario: an op and `SETTING=VALUE` words, or one word of JSON.
  std::vector<std::string> job{};

  std::string only{};               // Take just the scenarios of this name.
  std::vector<std::string> bugs{};  // From HistoricalBugs().
  bool kill_each_node = false;
  int copies = 0;  // 0: the scenario as written.

  // For kRun.
  uint64_t seed = 1;
  std::string replay{};  // A token from an earlier result; it takes the place of the seed.
  bool trace = false;

  // For each scenario: states to visit for kCheck, clusters to try for kSize.
  std::optional<int64_t> budget{};
  // Seconds for each scenario, with the search for fixes; 10 if unset, though a search with a `budget` then
  // has no limit. Results may differ between runs if it is reached, and then say so.
  std::optional<double> timeout{};
  bool outcomes = false;  // For kCheck.

  // For kRun and kCheck.
  std::string policy{};  // What places the bundles; Ray's own method if empty.
  bool page = false;     // Make Result::page.

  bool host_files = false;  // For kRun: make Result::files.

  // The release of Ray to model, such as "2.54", in place of the one that a scenario or cluster file names.
  std::string ray{};

  // For a Ray program, which is a source that ends in ".py", or a module. It runs in a Python process of its
  // own, whose output goes to standard error. For kCheck, `budget` counts its runs.
  std::string module{};
  std::vector<std::string> arguments{};
  std::vector<std::string>
      stubs{};  // Packages that need not be installed, and at whose GPU calls workers stop.
  std::vector<std::string> isolated{};  // Installed packages that each worker imports anew.
  std::vector<std::string> allowed{};   // Of "network", "subprocess", "writes" and "address".
  std::string scratch{};                // An empty folder for what it writes.
  std::optional<double> horizon{};      // In simulated seconds.
  std::vector<std::string> launcher{};  // The command that starts that process; `pgsim-python` if empty.

  // Gets the first line of a failing scenario's Result::text before its fixes are sought, and the scenario's
  // position from 0. It may be called from several threads at once.
  std::function<void(const std::string& line, size_t position)> on_verdict{};

  // Further jobs, each like `job`. They start in this order, after it.
  std::vector<std::vector<std::string>> jobs{};
  // Groups of nodes, such as "2x8gpu,96cpu", in place of a cluster file.
  std::vector<std::string> nodes{};
};

struct OutputFile {
  std::string name;
  std::string content;
  bool executable = false;
};

// The values are the command's exit codes.
enum class Status : uint8_t {
  kPassed = 0,
  kFailed = 1,
  kBadInput = 2,
  kUndecided = 3,
  kInternalError = 4,  // pgsim itself failed: a bug, or no memory left.
};

struct Result {
  std::string source;  // The file's name.
  std::string name;    // The scenario's; empty if it could not be read.
  Status status = Status::kBadInput;
  std::string verdict;  // As in the JSON.
  std::string text;     // Whole lines.
  std::string json;     // One line.
  std::string error;    // For kBadInput, `file:line:column: path: cause`; also set for kInternalError.
  std::vector<std::string> assumptions;
  std::vector<std::string> notes;              // What the user should know about how the input was taken.
  std::string page;                            // Its part of an HtmlReport. The form is not fixed.
  std::vector<OutputFile> files;               // Horovod's host files, for the GPUs that are held at the end.
  double seconds = 0;                          // How long the answer took.
  std::vector<std::string> key_assumptions{};  // Those of `assumptions` that bear on this verdict.
};

struct Progress {
  size_t done = 0;
  size_t total = 0;
};

// Calls `receive` on the calling thread, with one result for each scenario, in the order of the input, as
// soon as it is ready. Return false from it to stop early. A bad scenario does not stop the rest.
void Answer(Question question, const std::vector<Source>& sources, const Options& options,
            const std::function<bool(const Result&, Progress)>& receive);

std::vector<Result> Answer(Question question, const std::vector<Source>& sources,
                           const Options& options = {});

// Bad input outranks a failure, and a failure outranks an undecided result.
Status Worst(Status a, Status b);

// For results made with `text`: a count of verdicts and what they assume, or a JUnit XML report.
std::string Summary(const std::vector<Result>& results, const Options& options = {});
std::string JunitReport(const std::string& suite, const std::vector<Result>& results);
// For results made with `page`: one web page that needs no other file.
std::string HtmlReport(const std::vector<Result>& results);

std::vector<std::string> HistoricalBugs();
std::string Version();
std::string ModelledRayVersion();

}  // namespace pgsim
