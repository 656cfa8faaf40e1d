#include "sim/output/page/html.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/base/embedded.h"
#include "sim/output/json_writer.h"

namespace pgsim::sim {

// The files of web/, by name.
std::span<const EmbeddedFile> WebFiles();

namespace {

std::string Joined(std::string_view extension) {
  std::string text;
  for (const EmbeddedFile& file : WebFiles()) {
    if (file.name.ends_with(extension)) text += file.content;
  }
  return text;
}

// The modules become one, which needs no imports.
std::string WithoutImports(std::string script) {
  for (size_t at = 0; (at = script.find("\nimport ", at)) != std::string::npos;)
    script.erase(at, script.find(';', at) + 1 - at);
  return script;
}

// JSON has `<` only inside strings. Without it, no name can end the element or open a comment.
std::string DataElement(const std::string& id, std::string_view json) {
  return absl::StrCat(R"(<script type="application/json" id=")", id, "\">",
                      absl::StrReplaceAll(std::string(json), {{"<", "\\u003c"}}), "</script>\n");
}

std::string IndexOf(const std::vector<PageEntry>& entries, const std::string& footer) {
  JsonWriter json;
  json.Map([&] {
    json.Field("footer", footer).Maps("entries", entries, [&](const PageEntry& entry) {
      json.Field("source", entry.source).Field("name", entry.name).Field("verdict", entry.verdict);
      json.Field("exit_code", entry.exit_code).Field("message", entry.message).Field("notes", entry.notes);
    });
  });
  return std::move(json).Finish();
}

}  // namespace

std::string Html(const std::vector<PageEntry>& entries, const std::string& footer) {
  // Each scenario has an element of its own, so that the browser parses only the one on show.
  std::string data = DataElement("index", IndexOf(entries, footer));
  for (size_t at = 0; at < entries.size(); ++at) {
    if (!entries[at].data.empty()) data += DataElement(absl::StrCat("scenario-", at), entries[at].data);
  }
  return absl::StrReplaceAll(
      Joined(".html"),
      {{"<!-- style -->", absl::StrCat("<style>\n", Joined(".css"), "</style>")},
       {"<!-- data -->", data},
       {"<!-- script -->",
        absl::StrCat("<script type=\"module\">\n", WithoutImports(Joined(".js")), "start();\n</script>")}});
}

}  // namespace pgsim::sim
