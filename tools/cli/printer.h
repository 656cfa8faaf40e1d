#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"
#include "tools/cli/terminal.h"

namespace pgsim::cli {

// Files to write beside the results; an empty path for none.
struct Destinations {
  std::string page;
  std::string host_directory;
};

// Results go to standard output, and all else to standard error.
class Printer {
 public:
  // `format` is text, json or junit. It sets the options that the format needs.
  Printer(std::string command, std::string format, Destinations destinations, Options& options);

  // Shows on a terminal that work goes on. Not for a Python program, whose own output goes there.
  void ShowLife();
  // False once standard output has failed.
  bool Print(const Result& result, Progress progress);
  // Returns the exit code.
  int Finish();

 private:
  void Write(const std::string& text);
  void WriteHostFiles(const Result& result, Progress progress);
  void WritePage();
  void NoteVerdict(const std::string& line, size_t position);
  void WriteVerdictIfNext();
  void UpdateTicker();

  std::string command_;
  std::string format_;
  Destinations destinations_;
  const Options& options_;
  Status status_ = Status::kPassed;
  bool is_written_ = true;
  std::vector<Result> results_;
  std::set<std::string> notes_;

  std::mutex mutex_;                        // Verdicts come from other threads.
  std::map<size_t, std::string> verdicts_;  // First lines, by position, that came before their results.
  std::string written_ahead_;               // Of the next result.
  Progress progress_;
  bool shows_life_ = false;
  Ticker ticker_;
};

}  // namespace pgsim::cli
