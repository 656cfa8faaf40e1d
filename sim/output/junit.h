#pragma once

#include <string>
#include <vector>

namespace pgsim::sim {

struct JunitCase {
  enum class Status : uint8_t { kPassed, kFailed, kError };

  std::string file;
  std::string name;
  Status status = Status::kPassed;
  std::string message;
  std::string details;
};

// One suite. It has no times, so that equal input gives equal bytes.
std::string JunitXml(const std::string& suite, const std::vector<JunitCase>& cases);

}  // namespace pgsim::sim
