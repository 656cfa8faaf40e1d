#pragma once

#include <set>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"

namespace pgsim::cli {

// Results go to standard output, and all else to standard error.
class Printer {
 public:
  // `format` is text, json or junit. It sets the options that the format needs.
  Printer(std::string command, std::string format, Options& options);

  // False once standard output has failed.
  bool Print(const Result& result, Progress progress);
  // Returns the exit code.
  int Finish();

 private:
  void Write(const std::string& text);
  void ShowProgress(const std::string& text) const;

  std::string command_;
  std::string format_;
  const Options& options_;
  bool shows_progress_;
  Status status_ = Status::kPassed;
  int write_error_ = 0;
  std::vector<Result> results_;
  std::set<std::string> notes_;
};

}  // namespace pgsim::cli
