// Works out which commands a shell script would run, and with which words. Nothing is ever run.
// docs/job-files.md says what is resolved.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/source_location.h"

namespace pgsim::sim {

struct ScriptWord {
  std::string text;  // `...` stands for each part that only a run could tell.
  // Empty if the text is certain. Otherwise it completes "this comes from": `$N, which is not set`.
  std::string doubt;
  bool is_absent = false;  // Nothing but unset variables, so that the shell would drop it.
  SourceLocation location;
};

using ScriptVariables = std::map<std::string, ScriptWord>;

// A command that is not the shell's own, or `wait`.
struct ScriptCommand {
  std::vector<ScriptWord> words;  // Never empty.
  // Those before `bash -c` or `bash FILE`, such as `srun -N1`, if it stands inside that.
  std::vector<ScriptWord> wrapper;
  ScriptVariables environment;
  bool is_background = false;
  bool may_repeat = false;  // It is in a loop of unknown length.
  std::string folder;       // The working directory; empty if it is not known.
  std::string process;      // In the background, the number that `$!` then has.
};

// One way in which the script can go.
struct ScriptPath {
  std::vector<ScriptCommand> commands;
  // The tests that only a run could tell, each as `TEST (line N)`, and how they came out here.
  std::map<std::string, bool> guesses;
};

struct KnownResult {
  std::string output;
  bool succeeds = true;
};

using ScriptWords = std::vector<ScriptWord>;

struct ScriptSetting {
  SourceLocation origin;  // As for ParseShell.
  bool is_file = true;    // Otherwise it has no folder of its own.
  std::vector<std::string> arguments;
  // The variables that it starts with.
  std::function<std::optional<std::string>(const std::string& name)> variable;
  std::vector<std::string> unknown_prefixes;  // Of variables that are set where it runs, to values not known.
  // For `source` and scripts that it calls: the only files that there are, by their names without folders.
  // Unset, it runs on this machine.
  std::optional<std::map<std::string, std::string>> files;
  // Which commands to report. A path without any that `is_goal` accepts is dropped.
  std::function<bool(const ScriptWords&)> is_wanted;
  std::function<bool(const ScriptWords&)> is_goal;
  // For commands whose result the caller knows.
  std::function<std::optional<KnownResult>(const ScriptWords&)> result_of;
};

struct ScriptReading {
  std::vector<ScriptPath> paths;           // Empty if it reaches no goal.
  std::optional<SourceLocation> gives_up;  // Where it exits with an error, if that is why.
  std::set<std::string> inherited;         // The variables that it took from `variable`.
  bool has_read_arguments = false;
};

absl::StatusOr<ScriptReading> ReadScript(const std::string& text, const ScriptSetting& setting);

// By its extension, its first line or Slurm's directives.
bool IsShellScript(const std::string& file, const std::string& text);

// `ray` for `/usr/bin/ray`.
std::string ProgramName(const ScriptWord& word);

bool HasWord(const ScriptWords& words, const std::string& text);

// The word at `at` as `NAME=VALUE`, or else as a name whose value is the next word.
std::pair<std::string, ScriptWord> NameAndValueAt(const ScriptWords& words, size_t at);

// A test on which two paths part, for a message.
std::string PartingOf(const ScriptPath& one, const ScriptPath& other);

}  // namespace pgsim::sim
