#include <string>
#include <vector>

#include "pgsim/pgsim.h"
#include "sim/output/page/html.h"

namespace pgsim {

std::string HtmlReport(const std::vector<Result>& results) {
  std::vector<sim::PageEntry> entries;
  for (const Result& result : results) {
    const bool is_bad = result.status == Status::kBadInput;
    const bool has_error = !result.error.empty();
    entries.push_back({.source = result.source,
                       .name = result.name.empty() ? result.source : result.name,
                       .verdict = is_bad      ? "bad input"
                                  : has_error ? "error"
                                              : result.verdict,
                       .exit_code = static_cast<int>(result.status),
                       .message = has_error || !result.page.empty() ? result.error : result.text,
                       .notes = result.notes,
                       .data = result.page});
  }
  return sim::Html(entries, "pgsim " + Version() + ", a model of Ray");
}

}  // namespace pgsim
