#include "sim/report/junit.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

std::string XmlText(const std::string& text) {
  std::string valid = ValidUtf8(text);
  // XML has no way at all to write these.
  std::replace_if(
      valid.begin(), valid.end(), [](char c) { return static_cast<unsigned char>(c) < ' ' && c != '\n'; },
      '?');
  return absl::StrReplaceAll(valid, {{"&", "&amp;"},
                                     {"<", "&lt;"},
                                     {">", "&gt;"},
                                     {"\"", "&quot;"},
                                     {"\xef\xbf\xbe", "?"},
                                     {"\xef\xbf\xbf", "?"}});
}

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
