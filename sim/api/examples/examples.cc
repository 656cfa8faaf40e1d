#include "sim/api/examples/examples.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/base/embedded.h"
#include "sim/base/words.h"
#include "sim/input/scenarios/read_scenario.h"

namespace pgsim::sim {

std::span<const EmbeddedFile> ExampleFiles();

namespace {

std::string NameOfExample(const EmbeddedFile& file) {
  return std::string(file.name.substr(0, file.name.rfind('.')));
}

// A cluster file or a script has no field for a description, and opens with a comment instead.
std::string DescriptionOf(const EmbeddedFile& file) {
  for (const auto& document : ReadDocuments(std::string(file.name), std::string(file.content))) {
    if (const Value* description = document.ok() ? document->Find("description") : nullptr)
      return description->text;
  }
  constexpr std::string_view kComment = "# ";
  const std::string_view text =
      file.content.substr(file.content.starts_with("#!") ? file.content.find('\n') + 1 : 0);
  const std::string_view line = text.substr(0, text.find('\n'));
  return std::string(line.starts_with(kComment) ? line.substr(kComment.size()) : "");
}

}  // namespace

std::string ExampleList() {
  std::vector<std::pair<std::string, std::string>> rows;
  size_t width = 0;
  for (const EmbeddedFile& file : ExampleFiles())
    width = std::max(width, rows.emplace_back(NameOfExample(file), DescriptionOf(file)).first.size());
  // The basic ones are in no folder, and go first.
  std::stable_partition(rows.begin(), rows.end(),
                        [](const auto& row) { return row.first.find('/') == std::string::npos; });
  std::string list;
  for (const auto& [name, description] : rows)
    absl::StrAppend(&list, name, std::string(width + 2 - name.size(), ' '), description, "\n");
  return list;
}

absl::StatusOr<std::string_view> ExampleText(const std::string& name) {
  std::vector<std::string> spellings;
  std::vector<std::string> matches;
  std::string_view text;
  for (const EmbeddedFile& file : ExampleFiles()) {
    const std::string listed = NameOfExample(file);
    if (name == listed || name == file.name) return file.content;
    const std::string folder = "/scenarios/";
    if ((folder + listed).ends_with("/" + name) || (folder + std::string(file.name)).ends_with("/" + name)) {
      matches.emplace_back(file.name);
      text = file.content;
    }
    spellings.push_back(name.find('/') == std::string::npos ? listed.substr(listed.rfind('/') + 1) : listed);
  }
  if (matches.size() == 1) return text;
  if (!matches.empty())
    return absl::InvalidArgumentError(absl::StrCat(Quoted(name), " could be ", ListOf(matches, 6, "or")));
  const std::string hint = DidYouMean(name, spellings);
  return absl::InvalidArgumentError(absl::StrCat("no example is named ", Quoted(name),
                                                 hint.empty() ? "; `pgsim example` lists them" : hint));
}

}  // namespace pgsim::sim
