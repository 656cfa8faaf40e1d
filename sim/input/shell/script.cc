#include "sim/input/shell/script.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/base/characters.h"
#include "sim/base/status.h"
#include "sim/input/shell/shell.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostStates = 512;
constexpr int kMostSecondThoughts = 3;

// Equal states go on as one, which remembers only the guesses that both made.
void AddState(ShellState state, std::vector<ShellState>& states) {
  const auto same = std::ranges::find_if(states, [&](const ShellState& other) {
    return other.flow == state.flow && other.gave_up == state.gave_up && other.calls == state.calls &&
           other.scope == state.scope;
  });
  if (same == states.end()) return states.push_back(std::move(state));
  same->second_thoughts = std::min(same->second_thoughts, state.second_thoughts);
  std::erase_if(same->guesses, [&](const auto& guess) {
    const auto found = state.guesses.find(guess.first);
    return found == state.guesses.end() || found->second.holds != guess.second.holds;
  });
}

// Tries every answer to each guess that the statement makes.
void AddSuccessors(ShellSession& session, const ShellState& state, const ShellNode& statement,
                   bool is_background, std::vector<ShellState>& successors) {
  std::vector<bool> choices;
  while (session.fault.ok()) {
    ShellState next = state;
    session.work += std::ssize(successors) / 16;
    Shell(session, next, choices).Run(statement, is_background);
    AddState(std::move(next), successors);
    if (successors.size() > kMostStates) {
      session.fault = statement.location().Error(absl::StrCat(
          "by here, the script can go more than ", kMostStates, " ways that only a run could tell apart"));
    }
    while (!choices.empty() && choices.back()) choices.pop_back();
    if (choices.empty()) return;
    choices.back() = true;
  }
}

std::vector<ShellState> FinalStates(ShellSession& session, const ShellNode& root) {
  std::vector<ShellState> states(1);
  states.front().scope.folder = session.setting.files ? "" : ".";
  for (const std::string& argument : session.setting.arguments)
    states.front().scope.arguments.push_back({argument});
  const std::vector<ShellNode>& statements = root.children;
  for (size_t at = 0; at < statements.size(); ++at) {
    if (statements[at].is_token) continue;
    const bool is_background = at + 1 < statements.size() && statements[at + 1].kind == "&";
    for (const ShellState& state : std::exchange(states, {}))
      AddSuccessors(session, state, statements[at], is_background, states);
  }
  return states;
}

ScriptPath PathOf(const ShellState& state, const ShellSession& session) {
  const auto shown = [&](const ShellWord& word) {
    return session.gaps.Shown(word.text, word.source == nullptr ? SourceLocation{session.setting.origin.file}
                                                                : word.source->location());
  };
  ScriptPath path;
  for (const ShellCall& call : state.calls) {
    ScriptCommand& command = path.commands.emplace_back(ScriptCommand{.is_background = call.is_background,
                                                                      .may_repeat = call.may_repeat,
                                                                      .folder = call.folder,
                                                                      .process = call.process});
    for (const ShellWord& word : call.words) command.words.push_back(shown(word));
    for (const ShellWord& word : call.wrapper) command.wrapper.push_back(shown(word));
    for (const auto& [name, value] : call.environment) command.environment[name] = shown(value);
  }
  for (const auto& [question, guess] : state.guesses) {
    const std::string_view test = guess.source->text.substr(0, guess.source->text.find('\n'));
    path.guesses[absl::StrCat("`", Shortened(test, 60), "` (", guess.source->location().Line(), ")")] =
        guess.holds;
  }
  return path;
}

}  // namespace

absl::StatusOr<ScriptReading> ReadScript(const std::string& text, const ScriptSetting& setting) {
  if (text.find_first_of(kGapBytes) != text.npos)
    return setting.origin.Error("this holds control characters, so it is no shell script");
  PGSIM_ASSIGN_OR_RETURN(const auto syntax, ParseShell(setting.origin, text));
  if (syntax->root.is_faulty) return syntax->root.location().Error("this cannot be read as a shell script");
  ShellSession session{setting};
  ScriptReading& reading = session.reading;
  // A script may refuse to start without a variable that has no bearing, such as the path of a model.
  for (; reading.paths.empty() && session.most_second_thoughts <= kMostSecondThoughts;
       ++session.most_second_thoughts) {
    for (const ShellState& state : FinalStates(session, syntax->root)) {
      ScriptPath path = PathOf(state, session);
      if (state.gave_up != nullptr && !reading.gives_up) reading.gives_up = state.gave_up->location();
      if (std::ranges::any_of(path.commands, setting.is_goal, &ScriptCommand::words))
        reading.paths.push_back(std::move(path));
    }
    PGSIM_RETURN_IF_ERROR(session.fault);
    if (!session.has_tested_unset) break;
  }
  for (const auto& [name, variable] : session.inherited) reading.inherited.insert(name);
  return std::move(reading);
}

bool IsShellScript(const std::string& file, const std::string& text) {
  const std::string extension = std::filesystem::path(file).extension().string();
  for (const char* known : {".sh", ".bash", ".slurm", ".sbatch"}) {
    if (absl::EqualsIgnoreCase(extension, known)) return true;
  }
  const std::string first_line = text.substr(0, text.find('\n'));
  const bool is_data = extension.starts_with(".json") || extension == ".yaml" || extension == ".yml";
  return !is_data && ((first_line.starts_with("#!") && absl::StrContains(first_line, "sh")) ||
                      first_line.starts_with("#SBATCH"));
}

std::string ProgramName(const ScriptWord& word) { return word.text.substr(word.text.rfind('/') + 1); }

bool HasWord(const ScriptWords& words, const std::string& text) {
  return std::ranges::count(words, text, &ScriptWord::text) > 0;
}

std::pair<std::string, ScriptWord> NameAndValueAt(const ScriptWords& words, size_t at) {
  const ScriptWord& word = words[at];
  const std::pair<std::string, std::string> parts = absl::StrSplit(word.text, absl::MaxSplits('=', 1));
  if (parts.first == word.text && at + 1 < words.size()) return {parts.first, words[at + 1]};
  return {parts.first, {parts.second, word.doubt, false, word.location}};
}

std::string PartingOf(const ScriptPath& one, const ScriptPath& other) {
  for (const auto& [test, holds] : one.guesses) {
    if (const auto found = other.guesses.find(test); found != other.guesses.end() && found->second != holds)
      return test;
  }
  return "a test in the script";
}

}  // namespace pgsim::sim
