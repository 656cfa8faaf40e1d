// Simple commands: functions, sourced files, inner shells, and programs, which are only noted.
#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/shell/shell.h"

namespace pgsim::sim {
namespace {

std::string BaseName(const std::string& path) { return path.substr(path.rfind('/') + 1); }

bool IsAnyOf(const std::string& word, std::initializer_list<std::string_view> known) {
  return std::ranges::find(known, word) != known.end();
}

// These put tools on the path, and set none of a job's sizes.
bool SetsUpTools(const std::string& file) {
  return IsAnyOf(BaseName(file),
                 {"activate", "conda.sh", "mamba.sh", ".bashrc", "bashrc", ".bash_profile", ".profile",
                  "profile", "modules.sh", "lmod.sh", "set_env.sh", "setvars.sh"});
}

bool HooksTools(std::string_view command) {
  return std::ranges::any_of(std::array{"conda ", "mamba ", "pyenv ", "ssh-agent", "direnv hook"},
                             [&](const char* tool) { return command.find(tool) != command.npos; });
}

// Steps of setting up, which a script does not use as tests.
bool IsTakenToSucceed(const ScriptWords& words) {
  if (IsAnyOf(ProgramName(words.front()), {"cp", "mv", "rm", "ln", "chmod", "touch", "ulimit"})) return true;
  return std::ranges::any_of(std::span(words).first(std::min<size_t>(words.size(), 4)).subspan(1),
                             [](const ScriptWord& word) {
                               return IsAnyOf(word.text, {"install", "activate", "load", "stop", "sync"});
                             });
}

bool RedirectsOutput(const ShellNode& redirect) {
  const ShellNode* descriptor = redirect.Child("descriptor");
  return redirect.kind == "file_redirect" && redirect.Child("<") == nullptr &&
         (descriptor == nullptr || descriptor->text == "1");
}

}  // namespace

std::string JoinWords(std::span<const ShellWord> words) {
  return absl::StrJoin(words, " ", [](std::string* text, const ShellWord& word) { *text += word.text; });
}

ScriptWords Shell::Shown(const ShellWords& words) const {
  ScriptWords shown;
  for (const ShellWord& word : words) shown.push_back(session_.gaps.Shown(word.text, {}));
  return shown;
}

ShellOutcome Shell::RunCommand(const ShellNode& node) {
  std::vector<const ShellNode*> redirects = std::exchange(redirects_, {});
  ShellWords words;
  for (const ShellNode& child : node.children) {
    if (child.kind.ends_with("_redirect")) redirects.push_back(&child);
    if (child.field == "name" || child.field == "argument") AddWords(child, words);
  }
  std::string* const output = output_;
  const std::optional<std::string> input = input_;
  for (const ShellNode* redirect : redirects) {
    // The grammar takes the words after a redirection for further targets.
    int targets = 0;
    for (const ShellNode& part : redirect->children) {
      if (part.field == "argument" || (part.field == "destination" && ++targets > 1)) AddWords(part, words);
    }
    const ShellNode* start = redirect->Child("heredoc_start");
    if (const ShellNode* body = redirect->Child("heredoc_body"); body != nullptr && start != nullptr) {
      const bool is_literal = start->text.find_first_of("'\"\\") != start->text.npos;
      input_ = is_literal ? std::string(body->text) : JoinedSpan(body->text, body->children, true);
    } else if (redirect->kind == "herestring_redirect") {
      input_ = Joined(redirect->children.back()) + "\n";
    } else if (redirect->Child("<") != nullptr) {
      input_ = UnknownFrom(*redirect);
    }
  }
  if (std::ranges::any_of(redirects, [](const ShellNode* one) { return RedirectsOutput(*one); }))
    output_ = nullptr;
  Saved saved;
  for (const ShellNode& child : node.children) {
    const ShellNode* name = child.kind == "variable_assignment" ? child.Child("name") : nullptr;
    if (name == nullptr) continue;
    Save(std::string(name->text), saved);
    Assign(child);
    Change(std::string(name->text)).is_exported = true;
  }
  ShellOutcome outcome = Dispatch(std::move(words), node);
  Restore(saved);
  output_ = output;
  input_ = input;
  return outcome;
}

ShellOutcome Shell::Dispatch(ShellWords words, const ShellNode& node) {
  const auto is_prefix = [&](const ShellWord& word) {
    const std::string text = WithoutGaps(word.text);
    return (text.empty() && !HasUnknown(word.text)) || IsAnyOf(text, {"exec", "time", "builtin"});
  };
  const bool replaces_shell = words.size() > 1 && words.front().text == "exec";
  words.erase(words.begin(), std::ranges::find_if_not(words, is_prefix));
  if (words.empty() || !IsRunning()) return {};
  const std::string name = WithoutGaps(words.front().text);
  if (const auto function = state_.scope.functions.find(name);
      function != state_.scope.functions.end() && function->second != nullptr)
    return CallFunction(*function->second, words);
  if (name == "source" || name == ".") return Source(words, node);
  if (name == "eval") {
    const std::string text = JoinWords(std::span(words).subspan(1));
    const bool is_unreadable = HasUnknown(text.substr(0, 1));
    if (is_unreadable && !HooksTools(node.text)) ForgetVariables(UnknownFrom(node));
    return RunText(text, node);
  }
  if (std::optional<ShellOutcome> outcome = Builtin(words, node)) return *std::move(outcome);
  const std::optional<ShellOutcome> inner = CallShell(words, node);
  ShellOutcome outcome = inner ? *inner : CallProgram(words, node);
  if (replaces_shell) state_.flow = ShellFlow::kExit;
  return outcome;
}

ShellOutcome Shell::CallFunction(const ShellNode& body, const ShellWords& words) {
  Saved locals;
  Saved* const outer_locals = std::exchange(locals_, &locals);
  ShellWords arguments = std::exchange(state_.scope.arguments, ShellWords(words.begin() + 1, words.end()));
  ShellOutcome outcome = Run(body);
  if (state_.flow == ShellFlow::kReturn) state_.flow = ShellFlow::kOn;
  state_.scope.arguments = std::move(arguments);
  Restore(locals);
  locals_ = outer_locals;
  return outcome;
}

const ShellNode* Shell::ParseFile(const std::string& path, const ShellNode& at) {
  if (const auto& files = session_.setting.files) {
    const auto file = files->find(BaseName(path));
    const bool is_text = file != files->end() && file->second.find_first_of(kGapBytes) == std::string::npos;
    return is_text ? Parse(file->second, at) : nullptr;
  }
  if (HasUnknown(path)) return nullptr;
  // A script is often started from its own folder, and checked from another.
  const std::filesystem::path beside = std::filesystem::path(*at.file).parent_path() / WithoutGaps(path);
  for (const std::string& file : {PathOf(path), beside.lexically_normal().string()}) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(file, error)) continue;
    const absl::StatusOr<std::string> bytes = ReadFile(file);
    const absl::StatusOr<std::string> text = bytes.ok() ? DecodeText(file, *bytes) : bytes;
    if (!text.ok() || text->find_first_of(kGapBytes) != text->npos) return nullptr;
    return Parse(*text, at, file);
  }
  return nullptr;
}

ShellOutcome Shell::RunFile(const ShellNode& root, const std::string& file) {
  std::string script = std::exchange(script_, file);
  ShellOutcome outcome = Run(root);
  script_ = std::move(script);
  if (state_.flow == ShellFlow::kReturn) state_.flow = ShellFlow::kOn;
  return outcome;
}

void Shell::ForgetVariables(const std::string& gap) {
  state_.scope.variables.clear();
  state_.scope.any_variable = gap;
}

ShellOutcome Shell::Source(const ShellWords& words, const ShellNode& node) {
  if (words.size() < 2 || SetsUpTools(WithoutGaps(words[1].text))) return {};
  const ShellNode* root = ParseFile(words[1].text, node);
  if (root == nullptr) {
    ForgetVariables(
        session_.gaps.Unknown(absl::StrCat(Quoted(Shown(words)[1].text), " (", node.location().Line(),
                                           "), which may set any variable and cannot be read")));
    return {};
  }
  if (words.size() == 2) return RunFile(*root, *root->file);
  ShellWords arguments = std::exchange(state_.scope.arguments, ShellWords(words.begin() + 2, words.end()));
  ShellOutcome outcome = RunFile(*root, *root->file);
  state_.scope.arguments = std::move(arguments);
  return outcome;
}

// `bash -c TEXT`, `bash FILE` or `./FILE.sh`, perhaps behind `srun` or the like. Empty for other commands.
std::optional<ShellOutcome> Shell::CallShell(const ShellWords& words, const ShellNode& node) {
  const auto is_shell = [](const ShellWord& word) { return IsAnyOf(BaseName(word.text), {"bash", "sh"}); };
  const bool is_direct = words.front().text.ends_with(".sh");
  const auto shell = is_direct ? words.begin() : std::ranges::find_if(words, is_shell);
  if (shell == words.end()) return std::nullopt;
  auto operand = is_direct ? shell : shell + 1;
  bool is_text = false;
  for (; operand != words.end() && operand->text.starts_with('-'); ++operand)
    is_text |= !operand->text.starts_with("--") && absl::StrContains(operand->text, 'c');
  const ShellNode* root = nullptr;
  if (operand != words.end()) {
    root = is_text ? Parse(operand->text, operand->source == nullptr ? node : *operand->source)
                   : ParseFile(operand->text, node);
  } else if (input_) {
    root = Parse(*input_, node);
  }
  if (root == nullptr) return std::nullopt;

  const ShellScope outer = state_.scope;
  const ShellWords outer_wrapper = wrapper_;
  std::erase_if(state_.scope.variables, [](const auto& entry) { return !entry.second.is_exported; });
  for (const ShellWord& word : std::span(words.begin(), shell)) {
    wrapper_.push_back(word);
    // As `env` and `docker run -e` take them.
    const size_t equals = word.text.find('=');
    if (equals == word.text.npos || word.text.starts_with('-')) continue;
    SetVariable(word.text.substr(0, equals), {word.text.substr(equals + 1), word.source});
    Change(word.text.substr(0, equals)).is_exported = true;
  }
  const auto skipped = std::min<std::ptrdiff_t>(is_text ? 2 : 1, words.end() - operand);
  state_.scope.arguments.assign(operand + skipped, words.end());
  std::string script = std::exchange(script_, is_text ? script_ : *root->file);
  ShellOutcome outcome = RunApart({root, 1});
  script_ = std::move(script);
  wrapper_ = outer_wrapper;
  state_.scope = outer;
  return outcome;
}

ShellOutcome Shell::CallProgram(const ShellWords& words, const ShellNode& node) {
  const ScriptSetting& setting = session_.setting;
  const ScriptWords shown = Shown(words);
  if (const std::optional<KnownResult> known = setting.result_of ? setting.result_of(shown) : std::nullopt) {
    Print(known->output);
    return {known->succeeds};
  }
  const std::string gap = UnknownFrom(node);
  Print(gap);
  const bool succeeds = setting.is_goal(shown) || IsTakenToSucceed(shown);
  ShellOutcome outcome = succeeds ? ShellOutcome() : ShellOutcome{true, gap, &node, JoinWords(words) + gap};
  if (!setting.is_wanted(shown)) return outcome;
  ShellCall call{words, wrapper_, {}, is_background_, may_repeat_, state_.scope.folder};
  for (const auto& [name, variable] : state_.scope.variables) {
    if (variable.is_exported && !variable.items.empty())
      call.environment[name] = variable.items.front().second;
  }
  Spend(words.size(), node);
  state_.calls.push_back(std::move(call));
  return outcome;
}

}  // namespace pgsim::sim
