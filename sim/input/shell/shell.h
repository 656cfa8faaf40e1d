// The part of bash that launch scripts use, over text with gaps. script.h is the folder's interface.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/input/shell/gaps.h"
#include "sim/input/shell/script.h"
#include "sim/input/shell/syntax_tree.h"

namespace pgsim::sim {

struct ShellWord {
  std::string text;
  const ShellNode* source = nullptr;  // Where it was written, which for an array's item is in the array.

  bool operator==(const ShellWord&) const = default;
};

using ShellWords = std::vector<ShellWord>;

// A plain variable is an array with the key `0`.
struct ShellVariable {
  std::vector<std::pair<std::string, ShellWord>> items;
  bool is_exported = false;
  bool is_map = false;
  bool is_integer = false;

  bool operator==(const ShellVariable&) const = default;
};

struct ShellCall {
  ShellWords words;
  ShellWords wrapper;
  std::map<std::string, ShellWord> environment;
  bool is_background = false;
  bool may_repeat = false;
  std::string folder;
  std::string process;

  bool operator==(const ShellCall&) const = default;
};

// What a subshell copies, and then forgets.
struct ShellScope {
  std::map<std::string, ShellVariable> variables;
  std::map<std::string, const ShellNode*> functions;
  ShellWords arguments;
  std::string folder;
  std::string any_variable;  // A gap, once something unreadable may have set any variable.
  bool exports_all = false;

  bool operator==(const ShellScope&) const = default;
};

// Whether a command succeeded. If its gaps leave that open, it is guessed only where something asks.
struct ShellOutcome {
  bool succeeds = true;
  std::string gaps;
  const ShellNode* source = nullptr;
  std::string question;  // Equal questions get equal guesses.
};

enum class ShellFlow : uint8_t { kOn, kContinue, kBreak, kReturn, kExit };

struct ShellGuess {
  bool holds = false;
  const ShellNode* source = nullptr;

  bool operator==(const ShellGuess&) const = default;
};

struct ShellState {
  ShellScope scope;
  std::vector<ShellCall> calls;
  ShellFlow flow = ShellFlow::kOn;
  const ShellNode* gave_up = nullptr;
  int second_thoughts = 0;  // Tests of unset variables that were taken the other way than the shell would.
  std::map<std::string, ShellGuess> guesses;
};

// What all paths of one reading share.
struct ShellSession {
  const ScriptSetting& setting;
  ScriptReading reading;
  absl::Status fault;
  Gaps gaps;
  int most_second_thoughts = 0;
  bool has_tested_unset = false;
  int64_t work = 0;
  std::map<std::string, ShellVariable> inherited;
  std::map<std::pair<const ShellNode*, std::string>, std::unique_ptr<ShellSyntax>> parsed;
};

// Takes one state through one statement. `choices` answers its guesses in order, and grows where it ends.
class Shell {
 public:
  Shell(ShellSession& session, ShellState& state, std::vector<bool>& choices)
      : session_(session), state_(state), choices_(choices) {}

  // statements.cc
  ShellOutcome Run(const ShellNode& node, bool is_background = false);

 private:
  struct Pieces;
  using Nodes = std::span<const ShellNode>;
  using Saved = std::vector<std::pair<std::string, std::optional<ShellVariable>>>;

  // statements.cc
  ShellOutcome RunKind(const ShellNode& node);
  ShellOutcome RunAll(Nodes nodes);
  ShellOutcome RunIf(const ShellNode& node);
  ShellOutcome RunCase(const ShellNode& node);
  ShellOutcome RunList(const ShellNode& node);
  ShellOutcome RunPipeline(const ShellNode& node);
  ShellOutcome RunRedirected(const ShellNode& node);
  ShellOutcome RunApart(Nodes nodes);
  ShellOutcome RunText(const std::string& text, const ShellNode& at);
  bool Holds(const ShellOutcome& outcome);
  bool IsRunning() const { return state_.flow == ShellFlow::kOn && session_.fault.ok(); }
  bool Spend(size_t work, const ShellNode& at);
  void Fail(const ShellNode& at, const std::string& cause);
  std::string UnknownFrom(const ShellNode& node);
  const ShellNode* Parse(const std::string& text, const ShellNode& at, const std::string& file = "");

  // loops.cc
  ShellOutcome RunFor(const ShellNode& node);
  ShellOutcome RunWhile(const ShellNode& node);
  bool RunRound(const ShellNode& loop);
  void RunUnknownRounds(const ShellNode& loop, const std::string& gaps);

  // commands.cc
  ShellOutcome RunCommand(const ShellNode& node);
  ShellOutcome Dispatch(ShellWords words, const ShellNode& node);
  ShellOutcome CallFunction(const ShellNode& body, const ShellWords& words);
  ShellOutcome Source(const ShellWords& words, const ShellNode& node);
  std::optional<ShellOutcome> CallShell(const ShellWords& words, const ShellNode& node);
  ShellOutcome CallProgram(const ShellWords& words, const ShellNode& node);
  ShellOutcome RunFile(const ShellNode& root, const std::string& file);
  const ShellNode* ParseFile(const std::string& path, const ShellNode& at);
  void ForgetVariables(const std::string& gap);
  ScriptWords Shown(const ShellWords& words) const;

  // builtins.cc
  std::optional<ShellOutcome> Builtin(const ShellWords& words, const ShellNode& node);
  std::optional<std::string> OutputOf(const ShellWords& words, const ShellNode& node);
  void Read(const ShellWords& words, const ShellNode& node);
  void Set(const ShellWords& words);
  std::string PathOf(const std::string& written) const;
  void Print(const std::string& text);

  // variables.cc
  const ShellVariable* Find(const std::string& name);
  ShellVariable& Change(const std::string& name);
  void SetVariable(const std::string& name, ShellWord value);
  void Assign(const ShellNode& assignment);
  void AssignArray(ShellVariable& variable, const ShellNode& array);
  void Declare(const ShellNode& node);
  void Save(const std::string& name, Saved& saved);
  void Restore(const Saved& saved);
  std::string KeyOf(const ShellNode& subscript);
  // Empty if it is unset.
  ShellWords ValuesOf(const std::string& name, const std::string& key, const ShellNode& at);

  // expansion.cc and parameters.cc
  void AddWords(const ShellNode& node, ShellWords& words);
  std::string Joined(const ShellNode& node);
  std::string Pattern(Nodes nodes);
  void Expand(const ShellNode& node, bool is_quoted, Pieces& pieces);
  void ExpandSpan(std::string_view span, Nodes nodes, bool is_quoted, Pieces& pieces);
  void ExpandParameter(const ShellNode& node, bool is_quoted, Pieces& pieces);
  std::string JoinedSpan(std::string_view span, Nodes nodes, bool is_quoted);
  ShellWords Operate(ShellWords values, const ShellNode& node, Nodes operation);
  ShellWords Slice(ShellWords values, bool is_list, const ShellNode& node, Nodes operation);
  std::string Substitute(const ShellNode& node);

  // arithmetic.cc; a result is digits, with the gaps of what it was computed from.
  std::string Compute(const std::string& expression, const ShellNode& at);
  std::string ComputeInside(const ShellNode& node);
  ShellOutcome IsNotZero(const std::string& number, const ShellNode& at);

  // conditions.cc
  ShellOutcome Test(const ShellNode& node);
  ShellOutcome TestWords(const ShellWords& words, bool takes_patterns, const ShellNode& at);
  ShellOutcome TestOne(std::span<const ShellWord> words, bool takes_patterns, const ShellNode& at);
  bool IsMissingBesideScript(const std::string& path, const ShellNode& at) const;
  ShellOutcome Matches(const std::string& text, const std::string& pattern, const ShellNode& at);

  ShellSession& session_;
  ShellState& state_;
  std::vector<bool>& choices_;
  size_t choices_made_ = 0;
  int depth_ = 0;
  bool is_background_ = false;
  bool may_repeat_ = false;
  ShellWords wrapper_;
  std::string script_;                       // The file that is being read, if it is not the first.
  std::vector<const ShellNode*> redirects_;  // Of the next command.
  std::optional<std::string> input_;
  std::string* output_ = nullptr;
  Saved* locals_ = nullptr;
  ShellOutcome last_;
};

// The words that are being made of one written word.
struct Shell::Pieces {
  const ShellNode* source = nullptr;
  std::string separators;  // None where the shell splits nothing.
  bool splits = false;
  bool is_pattern = false;  // Then what is quoted gets backslashes.
  ShellWords words;
  bool is_open = false;

  void Add(std::string_view text, bool is_quoted);
  void AddEach(const ShellWords& values, bool is_quoted);
  std::string Text() const { return words.empty() ? "" : words.front().text; }
};

// From the start of the first to the end of the last.
std::string_view SpanOf(std::span<const ShellNode> nodes);
std::string JoinWords(std::span<const ShellWord> words);

}  // namespace pgsim::sim
