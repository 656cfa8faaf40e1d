#include "sim/output/xml_text.h"

#include "absl/strings/str_replace.h"
#include "sim/base/characters.h"

namespace pgsim::sim {

std::string XmlEscaped(const std::string& text) {
  return absl::StrReplaceAll(PrintableLines(text, false), {{"&", "&amp;"},
                                                           {"<", "&lt;"},
                                                           {">", "&gt;"},
                                                           {"\"", "&quot;"},
                                                           {"\xef\xbf\xbe", "?"},
                                                           {"\xef\xbf\xbf", "?"}});
}

}  // namespace pgsim::sim
