#pragma once

#include <string>
#include <vector>

namespace pgsim::sim {

struct JunitCase {
  enum class Status : uint8_t { kPassed, kFailed, kError };

  std::string file;
  std::string name;
  Status status = Status::kPassed;
  std::string type;  // The verdict.
  std::string message;
  std::string details;
  double seconds = 0;
};

// The verdict, the cause and the first fix of a text report, in one line.
std::string GistOf(const std::string& report);

// One suite, whose time is the sum of its cases'.
std::string JunitXml(const std::string& suite, const std::vector<JunitCase>& cases);

}  // namespace pgsim::sim
