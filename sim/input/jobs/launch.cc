#include "sim/input/jobs/launch.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/keys.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/documents/yaml.h"

namespace pgsim::sim {
namespace {

// The modules that start a job on Ray, and not the tools beside them.
std::string OpOfModule(const std::string& module) {
  const std::string last = module.substr(module.rfind('.') + 1);
  if (module == "openrlhf.cli.train_ppo_ray") return "openrlhf";
  if (module.starts_with("vllm.entrypoints.") && last == "api_server") return "vllm";
  const bool is_trainer = last.starts_with("main_") || last.ends_with("_main") || last.ends_with("_ray");
  return module.starts_with("verl.") && is_trainer && last != "main_eval" ? "verl" : "";
}

std::string ModuleOfPath(const std::string& path) {
  if (!path.ends_with(".py")) return "";
  const std::string dotted = "." + absl::StrReplaceAll(path.substr(0, path.size() - 3), {{"/", "."}});
  for (const char* package : {".verl.", ".openrlhf.", ".vllm."}) {
    if (const size_t start = dotted.rfind(package); start != dotted.npos) return dotted.substr(start + 1);
  }
  return "";
}

absl::Status RefuseSpoiltWords(std::span<const ScriptWord> words) {
  for (const ScriptWord& word : words) {
    std::string found = InvisibleCharacterIn(word.text);
    if (word.text.starts_with("\u2013") || word.text.starts_with("\u2014")) found = "a typographic dash";
    if (!found.empty())
      return word.location.Error(absl::StrCat(Quoted(word.text), " holds ", found, "; retype it"));
  }
  return absl::OkStatus();
}

// A map stands for its entries, unless the model takes it whole.
void AddFlattened(GivenSetting setting, const KnownSettings& known, GivenSettings& flat) {
  if (setting.value.kind != Value::Kind::kMap || known.FieldOf(setting.name) != nullptr)
    return flat.push_back(std::move(setting));
  for (size_t entry = 0; entry < setting.value.keys.size(); ++entry) {
    const Value& item = setting.value.items[entry];
    ScriptWord word{item.is_scalar() ? item.text : "...", setting.word.doubt, false, setting.word.location};
    AddFlattened(
        {setting.name + "." + setting.value.keys[entry].text, std::move(word), item, true, setting.flag},
        known, flat);
  }
}

// OmegaConf's `${other.setting}`, where that is given too.
absl::Status Interpolate(GivenSetting& setting, const GivenSettings& all) {
  for (size_t steps = 0; absl::StrContains(setting.word.text, "${"); ++steps) {
    const auto source = std::find_if(all.rbegin(), all.rend(), [&](const GivenSetting& other) {
      return setting.word.text == "${" + other.name + "}";
    });
    if (source == all.rend() || steps > all.size()) {
      return setting.word.location.Error(absl::StrCat(setting.name,
                                                      " bears on placement, and pgsim cannot resolve ",
                                                      Quoted(setting.word.text), "; give the value itself"));
    }
    setting.word = {source->word.text, source->word.doubt, false, setting.word.location};
    setting.value = source->value;
  }
  return absl::OkStatus();
}

// Whether the model needs it. Fails at one that is misspelt, unresolved or not modelled.
absl::StatusOr<bool> IsUsed(GivenSetting& setting, const GivenSettings& all, const KnownSettings& known) {
  const std::string& name = setting.name;
  const SourceLocation& place = setting.place_of_name();
  if (!setting.is_added && !known.Has(name)) {
    return place.Error(
        absl::StrCat(known.framework().op, " has no setting ", Quoted(name), known.HintFor(name)));
  }
  // The model's short spellings mean nothing to the framework.
  const bool is_real = known.Has(name) || absl::StrContains(name, '.') || absl::AsciiStrToUpper(name) == name;
  const Bearing bearing = is_real ? known.BearingOf(name) : Bearing::kNone;
  if (bearing == Bearing::kUnmodelled && setting.word.text == "null") return false;
  if (bearing == Bearing::kUnmodelled)
    return place.Error(name + " bears on placement, but pgsim does not model it; run the job as a program");
  if (bearing == Bearing::kNone && (setting.word.doubt.empty() || !known.HoldsModelled(name))) return false;
  if (bearing == Bearing::kModelled && known.FieldOf(name) == nullptr) return true;
  PGSIM_RETURN_IF_ERROR(Interpolate(setting, all));
  // Of an address or a path, it only matters that there is one.
  const bool is_given = setting.word.text.find_first_not_of('.') != std::string::npos;
  if (is_given && (name.ends_with("_url") || name.ends_with("_path"))) setting.word.doubt.clear();
  if (setting.word.doubt.empty()) return true;
  return setting.word.location.Error(
      absl::StrCat(name, " bears on placement, but its value comes from ", setting.word.doubt));
}

// One that lies inside a map of the model goes there. Returns whether it is worth listing.
bool AddToStep(const GivenSetting& setting, const SourceLocation& place, const KnownSettings& known,
               Value& step) {
  const std::string& name = setting.name;
  const size_t end = known.ModelledPartOf(name);
  Value* at = &step;
  std::vector<std::string> keys = {name.substr(0, end)};
  if (end < name.size()) {
    for (const absl::string_view key :
         absl::StrSplit(name.substr(end + 1), absl::MaxSplits('.', kMaxNesting)))
      keys.emplace_back(key);
  }
  for (const std::string& key : keys) {
    at->kind = Value::Kind::kMap;
    const size_t size = at->keys.size();
    Value& entry = EntryOf(*at, key);
    if (at->keys.size() > size) at->keys.back() = {key, place.line, place.column};
    if (at->keys.size() > size) PlaceAt(entry, place);
    at = &entry;
  }
  // Only the model knows whether it needs this entry, and then it fails at the text.
  *at = setting.word.doubt.empty() ? setting.value : TextValue("what comes from " + setting.word.doubt);
  PlaceAt(*at, place);
  return keys.size() == 1 || at->kind == Value::Kind::kNumber;
}

void AddVariables(const ScriptCommand& command, const KnownSettings& known, GivenSettings& settings) {
  for (const auto& [name, word] : command.environment) {
    if (absl::AsciiStrToUpper(name) != name || known.BearingOf(name) == Bearing::kNone || word.text.empty())
      continue;
    settings.push_back({name, word, ValueOfWord(word.text), true});
    if (word.location.line == 0) settings.back().word.location = command.words.front().location;
  }
}

absl::Status ChooseOlderVersion(const GivenSettings& settings, const KnownSettings& known, Job& job,
                                std::vector<std::string>& notes) {
  std::vector<std::string> names;
  for (const GivenSetting& setting : settings) {
    if (!setting.is_added) names.push_back(setting.name);
  }
  if (const auto clash = known.ClashAmong(names)) {
    const auto newer = std::ranges::find(settings, clash->second, &GivenSetting::name);
    return newer->place_of_name().Error(absl::StrCat("no release of ", known.framework().op, " has both ",
                                                     clash->first, " and the newer ", clash->second));
  }
  const auto older = known.OlderReleaseFor(names);
  if (!older || known.FieldOf("version") == nullptr) return absl::OkStatus();
  EntryOf(job.step, "version") = TextValue(older->first);
  notes.push_back(absl::StrCat(job.file, ": taken as a job for ", known.framework().op, " ", older->first,
                               ", since the newest release has no setting ", older->second));
  return absl::OkStatus();
}

}  // namespace

std::optional<Launch> FindLaunch(const ScriptWords& words) {
  const auto is = [](std::string_view text) {
    return [text](const ScriptWord& word) { return word.text == text; };
  };
  if (std::ranges::any_of(words, is("--help"))) return std::nullopt;
  bool has_python = false;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string program = ProgramName(words[at]);
    const std::string next = at + 1 < words.size() ? words[at + 1].text : "";
    if (program == "vllm" && next == "serve") return Launch{"vllm", "", at + 2};
    const bool is_named = words[at].text == "-m";
    const std::string module = is_named ? next : has_python ? ModuleOfPath(words[at].text) : "";
    if (const std::string op = OpOfModule(module); !op.empty())
      return Launch{op, module, at + (is_named ? 2 : 1)};
    has_python |= program.starts_with("python");
  }
  return std::nullopt;
}

Value ValueOfWord(const std::string& text) {
  const bool is_nested = text.starts_with('[') || text.starts_with('{');
  // Hydra needs no space after a colon.
  const auto documents = ParseYamlDocuments(
      "", is_nested && !absl::StrContains(text, '"') ? absl::StrReplaceAll(text, {{":", ": "}}) : text);
  if (text == "null" || text == "Null" || text == "NULL") return {};
  if (!documents.ok() || documents->size() != 1) return TextValue(text);
  const Value& value = documents->front();
  const bool is_quoted = text.starts_with('"') || text.starts_with('\'');
  return is_nested || (value.is_scalar() && (is_quoted || value.text == text)) ? value : TextValue(text);
}

absl::StatusOr<std::string> FindSettingsFile(const ScriptWord& path, const ScriptCommand& command) {
  const std::string advice = ", and it may hold settings that bear on placement";
  if (!path.doubt.empty())
    return path.location.Error("the name of this file comes from " + path.doubt + advice);
  namespace fs = std::filesystem;
  std::error_code error;
  for (const fs::path& folder : {fs::path(command.folder), fs::path(path.location.file).parent_path()}) {
    std::string file = (folder / path.text).lexically_normal().string();
    if (fs::is_regular_file(file, error)) return file;
  }
  return path.location.Error(absl::StrCat("cannot find ", Quoted(path.text), " from here", advice));
}

absl::StatusOr<Value> ReadSettingsFile(const ScriptWord& path, const ScriptCommand& command) {
  PGSIM_ASSIGN_OR_RETURN(const std::string file, FindSettingsFile(path, command));
  PGSIM_ASSIGN_OR_RETURN(std::string bytes, ReadFile(file));
  PGSIM_ASSIGN_OR_RETURN(const std::string text, DecodeText(file, std::move(bytes)));
  PGSIM_ASSIGN_OR_RETURN(std::vector<Value> documents, ParseYamlDocuments(file, text));
  if (documents.size() == 1 && documents.front().kind == Value::Kind::kMap)
    return std::move(documents.front());
  return SourceLocation{file}.Error("expected one map of settings");
}

absl::Status UnresolvedWord(const ScriptWord& word) {
  return word.location.Error("this could be any setting, since it comes from " + word.doubt);
}

absl::StatusOr<Job> ReadLaunch(const ScriptCommand& command, const Launch& launch,
                               std::vector<std::string>& notes) {
  const KnownSettings& known = *KnownSettings::Of(launch.op);
  const std::span<const ScriptWord> words =
      std::span(command.words).subspan(std::min(launch.first_argument, command.words.size()));
  PGSIM_RETURN_IF_ERROR(RefuseSpoiltWords(words));
  PGSIM_ASSIGN_OR_RETURN(const GivenSettings given,
                         (launch.op == "verl" ? ReadHydraOverrides : ReadFlags)(words, command, known));
  GivenSettings settings;
  AddVariables(command, known, settings);
  for (const GivenSetting& setting : given) AddFlattened(setting, known, settings);

  const SourceLocation place = command.words[launch.first_argument - 1].location;
  Job job{place.file, {.kind = Value::Kind::kMap}};
  EntryOf(job.step, "op") = TextValue(launch.op);
  if (known.FieldOf("module") != nullptr) EntryOf(job.step, "module") = TextValue(launch.module);
  // A step that names no backend is about Ray, but vLLM's own command is not.
  if (launch.op == "vllm") EntryOf(job.step, "distributed_executor_backend") = TextValue("auto");
  PGSIM_RETURN_IF_ERROR(ChooseOlderVersion(given, known, job, notes));
  PlaceAt(job.step, place);
  std::vector<std::string> used;
  for (auto setting = settings.begin(); setting != settings.end(); ++setting) {
    // The last one counts.
    if (std::find_if(setting + 1, settings.end(),
                     [&](const auto& later) { return later.name == setting->name; }) != settings.end())
      continue;
    PGSIM_ASSIGN_OR_RETURN(const bool is_used, IsUsed(*setting, settings, known));
    if (!is_used) continue;
    const SourceLocation& at = setting->word.location.file == job.file ? setting->word.location : place;
    if (AddToStep(*setting, at, known, job.step))
      used.push_back(absl::StrCat(setting->name, "=", setting->word.text));
  }
  job.used = std::move(used);
  return job;
}

}  // namespace pgsim::sim
