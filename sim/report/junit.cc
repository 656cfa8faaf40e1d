#include "sim/report/junit.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/base/characters.h"
#include "sim/report/xml_text.h"

namespace pgsim::sim {

namespace {

// Tools print these reports to terminals too.
std::string XmlText(const std::string& text) { return XmlEscaped(PrintableLines(text, false)); }

}  // namespace

std::string JunitXml(const std::string& suite, const std::vector<JunitCase>& cases) {
  const auto count = [&](JunitCase::Status status) {
    return std::count_if(cases.begin(), cases.end(), [&](const JunitCase& c) { return c.status == status; });
  };
  const std::string totals =
      absl::StrCat("name=\"", XmlText(suite), "\" tests=\"", cases.size(), "\" failures=\"",
                   count(JunitCase::Status::kFailed), "\" errors=\"", count(JunitCase::Status::kError), "\"");
  std::string xml = absl::StrCat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ", totals,
                                 ">\n  <testsuite ", totals, ">\n");
  for (const JunitCase& test : cases) {
    absl::StrAppend(&xml, "    <testcase classname=\"", XmlText(test.file), "\" name=\"", XmlText(test.name),
                    "\">");
    if (test.status == JunitCase::Status::kPassed) {
      absl::StrAppend(&xml, "<system-out>", XmlText(test.details), "</system-out>");
    } else {
      const char* element = test.status == JunitCase::Status::kFailed ? "failure" : "error";
      absl::StrAppend(&xml, "<", element, " message=\"", XmlText(test.message), "\">", XmlText(test.details),
                      "</", element, ">");
    }
    xml += "</testcase>\n";
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace pgsim::sim
