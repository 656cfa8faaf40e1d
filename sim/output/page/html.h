#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pgsim::sim {

struct PageEntry {
  std::string source;
  std::string name;
  std::string verdict;
  int exit_code = 0;
  std::string message;  // An error, or a report in plain text: shown where there is no `data`.
  std::vector<std::string> notes;
  std::string_view data;  // From PageData.
};

// One web page with its style, scripts and data inside.
std::string Html(const std::vector<PageEntry>& entries, const std::string& footer);

}  // namespace pgsim::sim
