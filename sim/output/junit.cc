#include "sim/output/junit.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/output/xml_text.h"

namespace pgsim::sim {

std::string JunitXml(const std::string& suite, const std::vector<JunitCase>& cases) {
  const auto count = [&](JunitCase::Status status) {
    return std::count_if(cases.begin(), cases.end(), [&](const JunitCase& c) { return c.status == status; });
  };
  const std::string totals =
      absl::StrCat("name=\"", XmlEscaped(suite), "\" tests=\"", cases.size(), "\" failures=\"",
                   count(JunitCase::Status::kFailed), "\" errors=\"", count(JunitCase::Status::kError), "\"");
  std::string xml = absl::StrCat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ", totals,
                                 ">\n  <testsuite ", totals, ">\n");
  for (const JunitCase& test : cases) {
    absl::StrAppend(&xml, "    <testcase classname=\"", XmlEscaped(test.file), "\" name=\"",
                    XmlEscaped(test.name), "\">");
    if (test.status == JunitCase::Status::kPassed) {
      absl::StrAppend(&xml, "<system-out>", XmlEscaped(test.details), "</system-out>");
    } else {
      const char* element = test.status == JunitCase::Status::kFailed ? "failure" : "error";
      absl::StrAppend(&xml, "<", element, " message=\"", XmlEscaped(test.message), "\">",
                      XmlEscaped(test.details), "</", element, ">");
    }
    xml += "</testcase>\n";
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace pgsim::sim
