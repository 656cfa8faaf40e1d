#include "sim/report/xml_text.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "sim/base/words.h"

namespace pgsim::sim {

std::string XmlEscaped(const std::string& text) {
  std::string valid = ValidUtf8(text);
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

}  // namespace pgsim::sim
