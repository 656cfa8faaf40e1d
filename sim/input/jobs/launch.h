// A command that starts a framework, and the job that its settings amount to.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/input/jobs/job.h"
#include "sim/input/jobs/known_settings.h"
#include "sim/input/shell/script.h"

namespace pgsim::sim {

struct Launch {
  std::string op;
  std::string module;  // Of Python; empty for `vllm serve`.
  size_t first_argument = 0;
};

// It may stand behind `srun`, `ray job submit`, `uv run` or any other prefix.
std::optional<Launch> FindLaunch(const ScriptWords& words);

struct GivenSetting {
  std::string name;
  ScriptWord word;                     // Its value as written, and the setting's place.
  Value value;                         // Of no use if the word is in doubt.
  bool is_added = false;               // The framework takes it whether it knows the name or not.
  std::optional<SourceLocation> flag;  // Where the name stands, if it is a word of its own.

  const SourceLocation& place_of_name() const { return flag ? *flag : word.location; }
};

using GivenSettings = std::vector<GivenSetting>;

// A number, flag, list or map where the text reads as one.
Value ValueOfWord(const std::string& text);

// `path` is as the command has it.
absl::StatusOr<std::string> FindSettingsFile(const ScriptWord& path, const ScriptCommand& command);
absl::StatusOr<Value> ReadSettingsFile(const ScriptWord& path, const ScriptCommand& command);

// hydra.cc
absl::StatusOr<GivenSettings> ReadHydraOverrides(std::span<const ScriptWord> words,
                                                 const ScriptCommand& command, const KnownSettings& known);
// flags.cc
absl::StatusOr<GivenSettings> ReadFlags(std::span<const ScriptWord> words, const ScriptCommand& command,
                                        const KnownSettings& known);

// For a word of a launch that could be any setting.
absl::Status UnresolvedWord(const ScriptWord& word);

absl::StatusOr<Job> ReadLaunch(const ScriptCommand& command, const Launch& launch,
                               std::vector<std::string>& notes);

}  // namespace pgsim::sim
