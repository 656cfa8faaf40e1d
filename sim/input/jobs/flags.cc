// A command line of Python's argparse, as OpenRLHF and vLLM take it.
#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/jobs/launch.h"

namespace pgsim::sim {
namespace {

bool IsFlagWord(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && !absl::ascii_isdigit(word[1]) && word[1] != '.';
}

struct FlagName {
  std::string name;
  bool is_negated = false;
  bool has_joined_value = false;  // As `-O3` has.
};

absl::StatusOr<FlagName> NameOfFlag(const ScriptWord& word, const KnownSettings& known) {
  const bool is_vllm = std::string_view(known.framework().op) == "vllm";
  std::string flag = word.text.substr(0, word.text.find('='));
  // vLLM's `--x.key` sets one key of a map.
  const std::string key = is_vllm ? flag.substr(std::min(flag.find('.'), flag.size())) : "";
  flag.resize(flag.size() - key.size());
  if (!flag.starts_with("--")) {
    if (const std::string name = known.ForShortFlag(flag); !name.empty()) return FlagName{name + key};
    if (is_vllm && flag.starts_with("-O")) return FlagName{"compilation_config", false, flag.size() > 2};
    return word.location.Error(absl::StrCat(known.framework().op, " has no flag ", Quoted(flag)));
  }
  const std::string name = is_vllm ? absl::StrReplaceAll(flag.substr(2), {{"-", "_"}}) : flag.substr(2);
  if (known.Has(name)) return FlagName{name + key};
  if (is_vllm && name.starts_with("no_") && known.Has(name.substr(3))) return FlagName{name.substr(3), true};
  // Any start of a flag will do, if only one flag starts so.
  std::vector<std::string> names = known.Names();
  const std::string hint = known.HintFor(name);
  std::erase_if(names, [&](const std::string& whole) { return !whole.starts_with(name); });
  if (names.size() == 1) return FlagName{names.front() + key};
  return word.location.Error(absl::StrCat(known.framework().op, " has no flag ", Quoted(flag),
                                          is_vllm ? absl::StrReplaceAll(hint, {{"_", "-"}}) : hint));
}

// vLLM's `--config FILE`, whose settings the command line overrides.
absl::Status AddConfigurationFile(const ScriptWord& path, const ScriptCommand& command,
                                  const KnownSettings& known, GivenSettings& settings) {
  PGSIM_ASSIGN_OR_RETURN(const Value file, ReadSettingsFile(path, command));
  for (size_t entry = 0; entry < file.keys.size(); ++entry) {
    const Value& value = file.items[entry];
    const SourceLocation place{path.text, value.line, value.column};
    PGSIM_ASSIGN_OR_RETURN(const FlagName flag,
                           NameOfFlag({"--" + file.keys[entry].text, "", false, place}, known));
    settings.insert(settings.begin(), {flag.name, {value.text, "", false, place}, value});
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<GivenSettings> ReadFlags(std::span<const ScriptWord> words, const ScriptCommand& command,
                                        const KnownSettings& known) {
  GivenSettings settings;
  bool awaits_model = std::string_view(known.framework().op) == "vllm";
  bool takes_more = false;
  for (size_t at = 0; at < words.size(); ++at) {
    const ScriptWord& word = words[at];
    const bool is_unknown =
        !word.doubt.empty() && absl::StrContains(word.text.substr(0, word.text.find('=')), "...");
    if (!IsFlagWord(word.text)) {
      if (std::exchange(awaits_model, false) || word.is_absent) continue;
      if (is_unknown && word.text == "...") return UnresolvedWord(word);
      if (takes_more || word.text.empty()) continue;
      return word.location.Error(Quoted(word.text) + " belongs to no flag");
    }
    if (is_unknown) return UnresolvedWord(word);
    PGSIM_ASSIGN_OR_RETURN(const FlagName flag, NameOfFlag(word, known));
    const Field* field = known.FieldOf(flag.name);
    const bool is_switch =
        flag.is_negated || flag.has_joined_value || (field != nullptr && field->type.form == Form::kFlag);
    ScriptWord value{flag.is_negated ? "false" : "true", "", false, word.location};
    if (const size_t equals = word.text.find('='); equals != word.text.npos) {
      value = {word.text.substr(equals + 1), word.doubt, false, word.location};
    } else if (!is_switch && at + 1 < words.size() && !IsFlagWord(words[at + 1].text)) {
      value = words[++at];
    } else if (!is_switch && field != nullptr) {
      return word.location.Error(word.text + " needs a value");
    }
    takes_more = field == nullptr;
    if (flag.name == "config") PGSIM_RETURN_IF_ERROR(AddConfigurationFile(value, command, known, settings));
    settings.push_back({flag.name, value, ValueOfWord(value.text), !known.Has(flag.name), word.location});
  }
  return settings;
}

}  // namespace pgsim::sim
