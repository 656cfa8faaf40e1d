#include "sim/input/scenarios/scenario_files.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/source_location.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/documents/documents.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/scenarios/matrix.h"

namespace pgsim::sim {
namespace {

std::string StemOf(const std::string& file) {
  const std::string base = file.substr(file.rfind('/') + 1);
  return Printable(base.substr(0, base.rfind('.')));
}

bool HasAny(const Value& map, const std::vector<std::string>& keys) {
  return std::any_of(keys.begin(), keys.end(), [&](const auto& key) { return map.Find(key) != nullptr; });
}

bool IsClusterDocument(const Value& document) {
  return HasAny(document, {"apiVersion", "available_node_types", "additionalWorkerGroups", "head_node",
                           "head_node_type", "num_nodes", "compute_config"}) &&
         !HasAny(document, {"nodes", "steps"});
}

bool IsOrResembles(const std::string& key, const std::string& name) {
  return key == name || !Similar(key, {name}).empty();
}

// A JSON patch has both.
bool LooksLikeStep(const Value& item) { return HasAny(item, {"op"}) && !HasAny(item, {"path"}); }

bool MayBeStep(const Value& item) {
  return std::ranges::any_of(item.keys, [](const Value::Key& key) { return IsOrResembles(key.text, "op"); });
}

bool LooksLikeNode(const Value& item) {
  return HasAny(item, {"name"}) && HasAny(item, {"resources", "instance_type"});
}

// Pipelines have `steps` too, and kind's clusters `nodes`. One misspelt field must not hide a scenario.
bool IsMeantAsScenario(const Value& document) {
  if (document.kind == Value::Kind::kList) return std::ranges::any_of(document.items, IsMeantAsScenario);
  if (HasAny(document, {"apiVersion"})) return false;
  for (size_t entry = 0; entry < document.keys.size(); ++entry) {
    const std::string& key = document.keys[entry].text;
    const std::vector<Value>& items = document.items[entry].items;
    if (IsOrResembles(key, "steps") && std::ranges::any_of(items, LooksLikeStep)) return true;
    if (IsOrResembles(key, "nodes") && std::ranges::any_of(items, LooksLikeNode)) return true;
  }
  const Value* steps = document.Find("steps");
  return steps != nullptr && HasAny(document, {"nodes", "cluster", "hosts"}) &&
         (steps->kind != Value::Kind::kList || steps->items.empty() ||
          std::ranges::any_of(steps->items, MayBeStep));
}

// For text that is not parsed, such as a Helm template or a scenario with a syntax error.
bool ReadsLikeScenario(const std::string& text) {
  const auto has_key = [&](const std::string& key) {
    for (size_t at = text.find(key); at != text.npos; at = text.find(key, at + 1)) {
      const bool starts_word = at == 0 || absl::StrContains(" \t\r\n{,\"'", text[at - 1]);
      if (starts_word && absl::StrContains(":\"'", text[at + key.size()])) return true;
    }
    return false;
  };
  if (has_key("apiVersion")) return false;
  return (has_key("steps") && has_key("op")) ||
         (has_key("nodes") && (has_key("resources") || has_key("instance_type")));
}

}  // namespace

absl::StatusOr<bool> HoldsScenario(const std::string& file) {
  PGSIM_ASSIGN_OR_RETURN(std::string bytes, ReadFile(file));
  const absl::StatusOr<std::string> text = DecodeText(file, bytes);
  if (!text.ok()) {
    // A scenario that cannot be decoded must fail, not vanish.
    std::erase(bytes, '\0');
    return ReadsLikeScenario(bytes);
  }
  // Large files of data must not slow the search of a folder.
  constexpr size_t kMostBytesAlwaysParsed = size_t{1} << 20;
  if (text->size() > kMostBytesAlwaysParsed && !ReadsLikeScenario(*text)) return false;
  bool has_fault = false;
  for (const absl::StatusOr<Value>& document : ParseDocuments(file, *text)) {
    if (document.ok() && IsMeantAsScenario(*document)) return true;
    has_fault = has_fault || !document.ok();
  }
  return has_fault && ReadsLikeScenario(*text);
}

std::vector<absl::StatusOr<Value>> ReadDocuments(const std::string& file, std::string bytes) {
  const absl::StatusOr<std::string> text = DecodeText(file, std::move(bytes));
  if (!text.ok()) return {text.status()};
  std::vector<absl::StatusOr<Value>> documents;
  std::vector<absl::StatusOr<Value>> parsed = ParseDocuments(file, *text);
  MatrixExpander matrices(file);
  const std::string stem = StemOf(file);
  for (absl::StatusOr<Value>& document : parsed) {
    if (document.ok() && IsClusterDocument(*document)) {
      document = SourceLocation{file, document->line, document->column}.Error(
          "this is a cluster file, not a scenario; give it with --cluster, or to `pgsim import`");
    }
    if (!document.ok()) {
      documents.emplace_back(document.status());
      continue;
    }
    const std::string name = parsed.size() == 1 ? stem : absl::StrCat(stem, ":", document->line);
    absl::StatusOr<std::vector<Value>> cases = matrices.Expand(*std::move(document), name);
    if (!cases.ok()) {
      documents.emplace_back(cases.status());
      continue;
    }
    for (Value& one : *cases) documents.emplace_back(std::move(one));
  }
  return documents;
}

absl::StatusOr<ScenarioFiles> ListScenarioFiles(const std::string& path) {
  PGSIM_ASSIGN_OR_RETURN(const auto files, ListFiles(path, {".json", ".jsonl", ".yaml", ".yml"}));
  ScenarioFiles found;
  std::vector<std::string> skipped;
  for (const std::string& file : files) {
    absl::StatusOr<bool> is_taken = file == path || !file.ends_with(".schema.json");
    if (file != path && SyntaxOf(file) == Syntax::kYaml) is_taken = HoldsScenario(file);
    if (is_taken.value_or(false)) {
      found.files.push_back(file);
    } else {
      const std::string name = file.substr(file.find_first_not_of('/', path.size()));
      skipped.push_back(is_taken.ok() ? name : name + " (unreadable)");
    }
  }
  if (skipped.empty()) return found;
  const std::string names = ListOf(skipped, 40);
  if (found.files.empty()) return SourceLocation{path}.Error("this folder has no scenario, only " + names);
  found.note = absl::StrCat(path, ": skipped what is no scenario: ", names);
  return found;
}

}  // namespace pgsim::sim
