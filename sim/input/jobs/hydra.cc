// Hydra's command line, as verl takes it, and the user's own files of configuration.
#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/jobs/launch.h"

namespace pgsim::sim {
namespace {

constexpr int kDeepestDefaults = 8;

class HydraReader {
 public:
  HydraReader(const ScriptCommand& command, const KnownSettings& known) : command_(command), known_(known) {}

  absl::StatusOr<GivenSettings> Read(std::span<const ScriptWord> words) && {
    GivenSettings overrides;
    std::optional<ScriptWord> name;
    for (size_t at = 0; at < words.size(); ++at) {
      const ScriptWord& word = words[at];
      const std::pair<std::string, std::string> parts = absl::StrSplit(word.text, absl::MaxSplits('=', 1));
      const auto& [key, text] = parts;
      if (word.text.empty() || key == "-m" || key == "--multirun" || key == "-r" || key == "--run") continue;
      if (!word.doubt.empty() && absl::StrContains(key, "...")) return UnresolvedWord(word);
      ScriptWord value{text, word.doubt, false, word.location};
      if (!key.starts_with('-')) {
        PGSIM_RETURN_IF_ERROR(AddOverride(word.text, value, overrides));
        continue;
      }
      if (key == word.text && at + 1 < words.size()) value = words[++at];
      if (key == "--config-name" || key == "-cn") {
        name = value;
      } else if (key == "--config-path" || key == "-cp" || key == "--config-dir" || key == "-cd") {
        folder_ = value;
      } else {
        return word.location.Error(
            absl::StrCat("verl takes settings as NAME=VALUE, and has no flag ", Quoted(key)));
      }
    }
    if (!name && !IsVerlsFolder()) name = ScriptWord{"ppo_trainer", "", false, folder_.location};
    if (name) PGSIM_RETURN_IF_ERROR(AddConfiguration(*name, 0));
    settings_.insert(settings_.end(), overrides.begin(), overrides.end());
    return std::move(settings_);
  }

 private:
  // A relative path starts at the module's own folder.
  bool IsVerlsFolder() const {
    const std::string path(absl::StripSuffix(absl::StripPrefix(folder_.text, "./"), "/"));
    return path.empty() || path == "config" ||
           (absl::StrContains(path, "verl/") && path.ends_with("/trainer/config"));
  }

  absl::Status AddOverride(const std::string& written, const ScriptWord& value,
                           GivenSettings& overrides) const {
    const size_t start = std::min(written.find_first_not_of("+~"), written.size());
    const std::string name = written.substr(start, written.find('=') - start);
    if (name.starts_with("hydra.") || name.starts_with("hydra/")) return absl::OkStatus();
    if (written.starts_with('~')) {
      if (known_.BearingOf(name) == Bearing::kNone) return absl::OkStatus();
      return value.location.Error(name + " bears on placement, and this deletes it");
    }
    if (!absl::StrContains(written, '='))
      return value.location.Error(Quoted(written) + " is not NAME=VALUE, so Hydra stops here");
    overrides.push_back({name, value, ValueOfWord(value.text), start > 0});
    return absl::OkStatus();
  }

  absl::Status AddConfiguration(const ScriptWord& name, int depth) {
    const std::string stem(absl::StripSuffix(absl::StripPrefix(name.text, "/"), ".yaml"));
    if (!name.doubt.empty()) return UnresolvedWord(name);
    const bool is_verls = known_.Has("--config-name." + stem);
    const ScriptWord path{absl::StrCat(folder_.text, folder_.text.empty() ? "" : "/", stem, ".yaml"),
                          folder_.doubt, false, name.location};
    const absl::StatusOr<Value> file = ReadSettingsFile(path, command_);
    if (is_verls && (IsVerlsFolder() || (depth > 0 && !file.ok()))) {
      // These differ from the others in their engine alone.
      if (absl::StrContains(stem, "megatron")) Add("model_engine", TextValue("megatron"), name);
      return absl::OkStatus();
    }
    PGSIM_RETURN_IF_ERROR(file.status());
    if (depth == kDeepestDefaults)
      return name.location.Error("the defaults of " + Quoted(stem) + " go round in a circle");
    const Value* defaults = file->Find("defaults");
    bool is_added = false;
    const auto add_own = [&] {
      for (size_t entry = 0; !is_added && entry < file->keys.size(); ++entry) {
        const std::string& key = file->keys[entry].text;
        if (key != "defaults" && key != "hydra") Add(key, file->items[entry], name);
      }
      is_added = true;
    };
    for (const Value& item : defaults == nullptr ? std::vector<Value>() : defaults->items) {
      if (item.text == "_self_") {
        add_own();
      } else if (item.is_scalar()) {
        PGSIM_RETURN_IF_ERROR(AddConfiguration({item.text, "", false, name.location}, depth + 1));
      } else if (!item.keys.empty()) {
        const std::string group(
            absl::StripPrefix(absl::StripPrefix(item.keys.front().text, "override "), "/"));
        if (!known_.Has(group) && !group.starts_with("hydra"))
          return name.location.Error(
              absl::StrCat(path.text, " has the group ", Quoted(group), ", which pgsim does not read"));
        Add(group, item.items.front(), name);
      }
    }
    add_own();
    return absl::OkStatus();
  }

  void Add(const std::string& key, const Value& value, const ScriptWord& cause) {
    settings_.push_back({key, {value.text, "", false, cause.location}, value, true});
  }

  const ScriptCommand& command_;
  const KnownSettings& known_;
  ScriptWord folder_;
  GivenSettings settings_;
};

}  // namespace

absl::StatusOr<GivenSettings> ReadHydraOverrides(std::span<const ScriptWord> words,
                                                 const ScriptCommand& command, const KnownSettings& known) {
  return HydraReader(command, known).Read(words);
}

}  // namespace pgsim::sim
