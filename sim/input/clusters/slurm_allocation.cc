#include "sim/input/clusters/slurm_allocation.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/gpu_model.h"
#include "sim/input/clusters/keys.h"

namespace pgsim::sim {
namespace {

constexpr int kMostSlurmCount = 100'000;

const std::map<std::string, std::string>& SizingOptions() {
  static const std::map<std::string, std::string> kShortForms = {
      {"nodes", "-N"},       {"ntasks", "-n"},        {"cpus-per-task", "-c"},
      {"gpus", "-G"},        {"nodelist", "-w"},      {"exclude", "-x"},
      {"constraint", "-C"},  {"ntasks-per-node", ""}, {"tasks-per-node", ""},
      {"gpus-per-node", ""}, {"gpus-per-task", ""},   {"cpus-per-gpu", ""},
      {"gres", ""}};
  return kShortForms;
}

absl::Status RefuseNearMiss(const ScriptWord& word) {
  std::string found = InvisibleCharacterIn(word.text);
  if (word.text.starts_with("\u2013") || word.text.starts_with("\u2014")) found = "a typographic dash";
  if (!found.empty())
    return word.location.Error(absl::StrCat(Quoted(word.text), " holds ", found, "; retype it"));
  if (word.text == "hetjob" || word.text == "packjob")
    return word.location.Error("a heterogeneous job is not read; describe its nodes with --nodes");
  const std::string name = word.text.starts_with("--") ? word.text.substr(2, word.text.find('=') - 2) : "";
  if (name.empty() || SizingOptions().contains(name) || name == "ntasks-per-core") return absl::OkStatus();
  for (const auto& [known, short_form] : SizingOptions()) {
    if (EditDistance(absl::StrReplaceAll(name, {{"_", "-"}}), known) <= 1)
      return word.location.Error(
          absl::StrCat("sbatch has no option --", name, "; did you mean --", known, "?"));
  }
  return absl::OkStatus();
}

// Slurm reads these lines only up to the first command.
absl::StatusOr<ScriptWords> DirectiveWords(const std::string& file, const std::string& text) {
  ScriptWords words;
  SourceLocation place{file};
  bool has_command = false;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++place.line;
    const absl::string_view content = absl::StripAsciiWhitespace(line);
    has_command |= !content.empty() && content[0] != '#';
    if (!absl::StartsWith(line, "#SBATCH")) continue;
    ScriptWords own;
    for (const absl::string_view word :
         absl::StrSplit(line.substr(7), absl::ByAnyChar(" \t"), absl::SkipEmpty())) {
      if (word[0] == '#') break;
      place.column = static_cast<int>(word.data() - line.data()) + 1;
      own.push_back({absl::StrReplaceAll(word, {{"\"", ""}, {"'", ""}}), "", false, place});
      PGSIM_RETURN_IF_ERROR(RefuseNearMiss(own.back()));
    }
    SlurmOptions late;
    if (has_command) AddSlurmOptions(own, late);
    if (!late.empty())
      return own.front().location.Error("Slurm ignores this line, since a command stands above it");
    words.insert(words.end(), own.begin(), own.end());
  }
  return words;
}

// `4`, `a100:4`, or for `--gres` a list such as `gpu:a100:4,nvme:1`. Leaves the count in the option.
void TakeGpuModel(const std::string& name, SlurmOptions& options, SlurmAllocation& allocation) {
  const auto option = options.find(name);
  if (option == options.end()) return;
  std::string& text = option->second.text;
  std::vector<std::string> entries = absl::StrSplit(text, ',');
  if (name == "gres")
    std::erase_if(entries,
                  [](const std::string& entry) { return entry != "gpu" && !entry.starts_with("gpu:"); });
  if (entries.empty()) options.erase(option);
  if (entries.size() != 1) return;
  const std::string& entry = entries.front();
  if (const std::string model = GpuModelIn(absl::StrReplaceAll(entry, {{":", "-"}})); !model.empty())
    allocation.gpu_model = model;
  text = entry.substr(entry.rfind(':') + 1);
  if (name == "gres" && (text.empty() || absl::ascii_isalpha(text[0]))) text = "1";
}

}  // namespace

void AddSlurmOptions(std::span<const ScriptWord> words, SlurmOptions& options) {
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& text = words[at].text;
    for (const auto& [name, short_form] : SizingOptions()) {
      const bool is_short = !short_form.empty() && text.starts_with(short_form);
      if (!is_short && text.substr(0, text.find('=')) != "--" + name) continue;
      const size_t value = is_short ? 2 : name.size() + 3;
      if (value < text.size())
        options[name] = {text.substr(value), words[at].doubt, false, words[at].location};
      if (value >= text.size() && at + 1 < words.size()) options[name] = words[at + 1];
    }
  }
}

absl::StatusOr<std::optional<int>> SlurmCount(const SlurmOptions& options, const std::string& name) {
  const auto option = options.find(name);
  if (option == options.end()) return std::nullopt;
  const ScriptWord& word = option->second;
  if (!word.doubt.empty()) return word.location.Error(absl::StrCat("--", name, " comes from ", word.doubt));
  const std::pair<std::string, std::string> range = absl::StrSplit(word.text, absl::MaxSplits('-', 1));
  int count = 0;
  if (absl::SimpleAtoi(range.first, &count) && count <= kMostSlurmCount &&
      (range.second.empty() || range.second == range.first))
    return count;
  return word.location.Error(
      absl::StrCat("--", name, " must be one whole number here, not ", Quoted(word.text)));
}

absl::StatusOr<std::optional<int>> GpusOfStep(std::span<const ScriptWord> words, int nodes) {
  SlurmOptions options;
  AddSlurmOptions(words, options);
  SlurmAllocation unused;
  for (const std::string name : {"gpus-per-node", "gres", "gpus-per-task", "gpus"}) {
    TakeGpuModel(name, options, unused);
    if (options.contains(name) && (name != "gpus" || nodes == 1)) return SlurmCount(options, name);
  }
  return std::nullopt;
}

void SlurmAllocation::Describe(ScriptSetting& setting) const {
  setting.unknown_prefixes.emplace_back("SLURM");
  setting.variable = [known = variables](const std::string& name) {
    const auto found = known.find(name);
    return found == known.end() ? std::nullopt : std::optional(found->second);
  };
  setting.result_of = [count = nodes](const ScriptWords& words) -> std::optional<KnownResult> {
    if (words.size() < 3 || words[0].text != "scontrol" || !words[2].text.starts_with("hostname"))
      return std::nullopt;
    KnownResult hosts;
    for (int node = 0; node < count; ++node) absl::StrAppend(&hosts.output, "node", node, "\n");
    return hosts;
  };
}

absl::StatusOr<std::optional<SlurmAllocation>> ReadSlurmAllocation(const std::string& file,
                                                                   const std::string& text) {
  PGSIM_ASSIGN_OR_RETURN(const ScriptWords words, DirectiveWords(file, text));
  if (words.empty()) return std::nullopt;
  SlurmAllocation allocation{.location = words.front().location};
  SlurmOptions options;
  AddSlurmOptions(words, options);
  for (const auto& [name, word] : options) {
    const std::string variable = "SLURM_" + absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}}));
    if (absl::StrContains(name, "pus") || name.starts_with("ntasks"))
      allocation.variables[variable] = word.text;
  }
  if (options.contains("constraint") && !absl::StrContains(options["constraint"].text, '|'))
    allocation.gpu_model = GpuModelIn(options["constraint"].text);
  for (const char* name : {"gres", "gpus", "gpus-per-node", "gpus-per-task"})
    TakeGpuModel(name, options, allocation);
  std::map<std::string, int> counts;
  for (const auto& [name, word] : options) {
    if (name == "nodelist" || name == "exclude" || name == "constraint") continue;
    PGSIM_ASSIGN_OR_RETURN(const std::optional<int> count, SlurmCount(options, name));
    counts[name == "tasks-per-node" ? "ntasks-per-node" : name] = count.value_or(0);
  }
  const auto count_of = [&](const char* name, int fallback) {
    return counts.contains(name) ? counts[name] : fallback;
  };
  const int per_node = std::max(1, count_of("ntasks-per-node", count_of("ntasks", 1)));
  allocation.nodes = std::max(1, count_of("nodes", (count_of("ntasks", 1) + per_node - 1) / per_node));
  const int64_t tasks = count_of("ntasks-per-node", std::max(1, count_of("ntasks", 1) / allocation.nodes));
  const auto bounded = [](int64_t count) {
    return static_cast<int>(std::min<int64_t>(count, kMostSlurmCount));
  };
  if (counts.contains("gpus-per-task")) allocation.gpus = bounded(counts["gpus-per-task"] * tasks);
  // Slurm may deal a total out unevenly.
  if (counts.contains("gpus") && allocation.nodes == 1) allocation.gpus = counts["gpus"];
  if (counts.contains("gres") || counts.contains("gpus-per-node"))
    allocation.gpus = count_of("gpus-per-node", count_of("gres", 0));
  if (counts.contains("cpus-per-task")) allocation.cpus = bounded(counts["cpus-per-task"] * tasks);
  if (counts.contains("cpus-per-gpu"))
    allocation.cpus = bounded(int64_t{counts["cpus-per-gpu"]} * allocation.gpus.value_or(0));
  for (const char* name : {"SLURM_NNODES", "SLURM_JOB_NUM_NODES"})
    allocation.variables[name] = absl::StrCat(allocation.nodes);
  if (allocation.gpus) allocation.variables["SLURM_GPUS_ON_NODE"] = absl::StrCat(*allocation.gpus);
  const bool is_exclusive = HasWord(words, "--exclusive");
  if (allocation.cpus && !is_exclusive)
    allocation.variables["SLURM_CPUS_ON_NODE"] = absl::StrCat(*allocation.cpus);
  return allocation;
}

}  // namespace pgsim::sim
