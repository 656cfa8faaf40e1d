#pragma once

#include <set>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"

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

  // False once standard output has failed.
  bool Print(const Result& result, Progress progress);
  // Returns the exit code.
  int Finish();

 private:
  void Write(const std::string& text);
  void WriteHostFiles(const Result& result, Progress progress);
  void WritePage();

  std::string command_;
  std::string format_;
  Destinations destinations_;
  const Options& options_;
  Status status_ = Status::kPassed;
  bool is_written_ = true;
  std::vector<Result> results_;
  std::set<std::string> notes_;
};

}  // namespace pgsim::cli
