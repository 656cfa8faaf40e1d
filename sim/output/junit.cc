#include "sim/output/junit.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "sim/base/characters.h"
#include "sim/output/xml_text.h"

namespace pgsim::sim {
namespace {

std::string TimeAttribute(double seconds) { return absl::StrFormat(" time=\"%.3f\"", seconds); }

}  // namespace

std::string GistOf(const std::string& report) {
  // The headline, and the first problem's heading with the two lines under it.
  constexpr size_t kLeadingLines = 4;
  std::vector<std::string> parts;
  const std::string plain = PrintableLines(report, false);
  for (const absl::string_view line : absl::StrSplit(plain, '\n', absl::SkipWhitespace())) {
    std::string part(absl::StripAsciiWhitespace(line));
    const bool is_fix = part.starts_with("fix  ");
    if (part.starts_with("replay: ") || part.starts_with("failing run: ") || part == "Assuming:") break;
    if (const size_t gap = part.find("  "); gap != std::string::npos) part.insert(gap, ":");
    absl::RemoveExtraAsciiWhitespace(&part);
    if (is_fix || parts.size() < kLeadingLines) parts.push_back(std::move(part));
    if (is_fix) break;
  }
  return absl::StrJoin(parts, " | ");
}

std::string JunitXml(const std::string& suite, const std::vector<JunitCase>& cases) {
  const auto count = [&](JunitCase::Status status) {
    return std::count_if(cases.begin(), cases.end(), [&](const JunitCase& c) { return c.status == status; });
  };
  double seconds = 0;
  for (const JunitCase& test : cases) seconds += test.seconds;
  const std::string totals = absl::StrCat("name=\"", XmlEscaped(suite), "\" tests=\"", cases.size(),
                                          "\" failures=\"", count(JunitCase::Status::kFailed), "\" errors=\"",
                                          count(JunitCase::Status::kError), "\"", TimeAttribute(seconds));
  std::string xml = absl::StrCat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ", totals,
                                 ">\n  <testsuite ", totals, ">\n");
  for (const JunitCase& test : cases) {
    absl::StrAppend(&xml, "    <testcase classname=\"", XmlEscaped(test.file), "\" name=\"",
                    XmlEscaped(test.name), "\"", TimeAttribute(test.seconds), ">");
    if (test.status == JunitCase::Status::kPassed) {
      absl::StrAppend(&xml, "<system-out>", XmlEscaped(test.details), "</system-out>");
    } else {
      const char* element = test.status == JunitCase::Status::kFailed ? "failure" : "error";
      absl::StrAppend(&xml, "<", element, " message=\"", XmlEscaped(test.message), "\"",
                      test.type.empty() ? "" : " type=\"" + XmlEscaped(test.type) + "\"", ">",
                      XmlEscaped(test.details), "</", element, ">");
    }
    xml += "</testcase>\n";
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace pgsim::sim
