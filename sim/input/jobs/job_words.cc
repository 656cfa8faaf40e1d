#include "sim/input/jobs/job_words.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/base/limits.h"
#include "sim/base/source_location.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/documents/json.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/jobs/job_file.h"
#include "sim/input/jobs/known_settings.h"
#include "sim/input/jobs/launch_script.h"

namespace pgsim::sim {
namespace {

absl::Status Assign(Value& step, const std::string& word) {
  const size_t equals = word.find('=');
  if (equals == std::string::npos || equals == 0)
    return SourceLocation{kJobSource}.Error(Quoted(word) + " is not SETTING=VALUE; files go before --job");
  const std::string key = word.substr(0, equals);
  const std::string text = word.substr(equals + 1);
  absl::Status repeated = SourceLocation{.file = kJobSource, .path = key}.Error("this is set twice");
  const std::vector<std::string> parts = absl::StrSplit(key, absl::MaxSplits('.', kMaxNesting));
  Value* at = &step;
  for (const std::string& part : parts) {
    if (at->kind == Value::Kind::kNull) at->kind = Value::Kind::kMap;
    if (at->kind != Value::Kind::kMap) return repeated;
    at = &EntryOf(*at, part);
  }
  if (at->kind != Value::Kind::kNull) return repeated;
  const absl::StatusOr<Value> parsed = ParseJson(kJobSource, text);
  if (!parsed.ok() && (text.starts_with('{') || text.starts_with('['))) return parsed.status();
  *at = parsed.value_or(TextValue(text));
  return absl::OkStatus();
}

// Whether it is one of the framework's own settings, and one that the model can do without.
bool HasNoBearing(const std::string& op, const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  const bool is_pgsims =
      name == "name" || name == "duration" || name == "invariants" || name == "description";
  const KnownSettings* known = name == word || is_pgsims ? nullptr : KnownSettings::Of(op);
  if (known == nullptr || known->BearingOf(name) != Bearing::kNone || !known->Has(name)) return false;
  return std::ranges::count(KeysOf(known->framework().settings), name) == 0 && !known->HoldsModelled(name);
}

// The step's own reader knows only the settings that are modelled.
absl::Status RefuseMisspelling(const std::string& op, const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  const KnownSettings* known = absl::StrContains(name, '.') ? KnownSettings::Of(op) : nullptr;
  if (known == nullptr || known->Has(name) || known->BearingOf(name) != Bearing::kNone)
    return absl::OkStatus();
  return SourceLocation{kJobSource}.Error(
      absl::StrCat(op, " has no setting ", Quoted(name), known->HintFor(name)));
}

absl::StatusOr<JobFile> ReadStepWords(const std::vector<std::string>& words) {
  Value step{.kind = Value::Kind::kMap};
  if (words.front().starts_with('{')) {
    PGSIM_ASSIGN_OR_RETURN(step, ParseJson(kJobSource, words.front()));
  } else {
    EntryOf(step, "op") = TextValue(words.front());
  }
  const std::string op = EntryOf(step, "op").text;
  for (const std::string& word : std::span(words).subspan(1)) {
    PGSIM_RETURN_IF_ERROR(RefuseMisspelling(op, word));
    if (!HasNoBearing(op, word)) PGSIM_RETURN_IF_ERROR(Assign(step, word));
  }
  // Positions inside one word would only mislead.
  PlaceAt(step, {});
  return JobFile{.stages = {{Job{kJobSource, std::move(step)}}}};
}

absl::StatusOr<JobFile> ReadNamedFile(const std::string& file, const JobSurroundings& around) {
  PGSIM_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file));
  PGSIM_ASSIGN_OR_RETURN(std::optional<JobFile> jobs, ReadJobFile(file, bytes, around));
  if (!jobs)
    return SourceLocation{file}.Error("this is no launch script, RayJob, RayService or Serve config");
  return *std::move(jobs);
}

// Takes the place of what the file says.
absl::Status Override(const std::string& word, Job& job) {
  const std::string name = word.substr(0, word.find('='));
  Value added;
  PGSIM_RETURN_IF_ERROR(Assign(added, name == word ? word : "value" + word.substr(name.size())));
  if (HasNoBearing(job.step.Find("op")->text, word)) return absl::OkStatus();
  const KnownSettings* known = KnownSettings::Of(job.step.Find("op")->text);
  const Field* field = known == nullptr ? nullptr : known->FieldOf(name);
  std::string key = name;
  for (const std::string& spelling : field == nullptr ? std::vector<std::string>() : field->spellings) {
    if (job.step.Find(spelling) != nullptr) key = spelling;
  }
  PlaceAt(EntryOf(job.step, key) = added.items.front(), {});
  std::vector<std::string> used = job.used.value_or(std::vector<std::string>());
  std::erase_if(used, [&](const std::string& setting) { return setting.starts_with(key + "="); });
  used.push_back(word);
  job.used = std::move(used);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<JobFile> ParseJobWords(std::vector<std::string> words, const JobSurroundings& around) {
  const std::string first = words.front();
  if (first.starts_with('{') || first.find_first_of(" \t\n./") == first.npos) return ReadStepWords(words);
  std::error_code error;
  const bool is_file = std::filesystem::exists(first, error) || first.find_first_of(" \t\n") == first.npos;
  // `--job "verl nnodes=2"`.
  const std::vector<std::string> parts = absl::StrSplit(first, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
  const auto is_setting = [](const std::string& part) {
    return absl::StrContains(part, '=') && !part.starts_with('-');
  };
  if (!is_file && !parts.empty() && parts.front().find_first_of("./=") == first.npos &&
      std::all_of(parts.begin() + 1, parts.end(), is_setting)) {
    words.erase(words.begin());
    words.insert(words.begin(), parts.begin(), parts.end());
    return ReadStepWords(words);
  }
  const ScriptSetting command_line{.origin = {kJobSource, 0, 1}, .is_file = false};
  PGSIM_ASSIGN_OR_RETURN(
      JobFile file, is_file ? ReadNamedFile(first, around) : ReadLocalScript(first, command_line, around));
  if (file.stages.size() > 1)
    return SourceLocation{first}.Error(
        "this starts different jobs one after another; give it as a file, without --job");
  if (words.size() > 1 && file.stages.front().size() > 1)
    return SourceLocation{first}.Error("this starts several jobs, so settings after it would be ambiguous");
  for (const std::string& word : std::span(words).subspan(1))
    PGSIM_RETURN_IF_ERROR(Override(word, file.stages.front().front()));
  return file;
}

void NameJobs(std::vector<Job>& jobs) {
  std::set<std::string> taken;
  for (const Job& job : jobs) {
    if (const Value* name = job.step.Find("name")) taken.insert(name->text);
  }
  for (Job& job : jobs) {
    if (job.step.Find("name") != nullptr) continue;
    const std::string op = EntryOf(job.step, "op").text;
    std::string name = op;
    for (int copy = 2; !taken.insert(name).second; ++copy) name = absl::StrCat(op, copy);
    EntryOf(job.step, "name") = TextValue(name);
  }
}

}  // namespace pgsim::sim
