// Lists, branches and subshells.
#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/characters.h"
#include "sim/base/limits.h"
#include "sim/input/shell/shell.h"

namespace pgsim::sim {
namespace {

// Statements run, and each 64 bytes expanded, over all paths. Real scripts need a few thousand.
constexpr int64_t kMostShellWork = 200'000;

// The children between the two keywords, or up to the end.
std::span<const ShellNode> Between(const ShellNode& node, std::string_view first, std::string_view last) {
  const auto from = std::ranges::find(node.children, first, &ShellNode::kind);
  return {from, std::ranges::find(from, node.children.end(), last, &ShellNode::kind)};
}

bool IsOtherBranch(const ShellNode& node) { return node.kind == "elif_clause" || node.kind == "else_clause"; }

}  // namespace

std::string_view SpanOf(std::span<const ShellNode> nodes) {
  if (nodes.empty()) return {};
  return {nodes.front().text.begin(), nodes.back().text.end()};
}

void Shell::Fail(const ShellNode& at, const std::string& cause) {
  if (session_.fault.ok()) session_.fault = at.location().Error(cause);
}

bool Shell::Spend(size_t work, const ShellNode& at) {
  session_.work += static_cast<int64_t>(work);
  if (session_.work > kMostShellWork) Fail(at, "the script does too much here to be followed");
  return session_.fault.ok();
}

std::string Shell::UnknownFrom(const ShellNode& node) {
  const std::string text = WithoutGaps(node.text.substr(0, node.text.find('\n')));
  return session_.gaps.Unknown(absl::StrCat("`", Shortened(text, 60), "` (", node.location().Line(),
                                            "), which only a run could tell"));
}

const ShellNode* Shell::Parse(const std::string& text, const ShellNode& at, const std::string& file) {
  std::unique_ptr<ShellSyntax>& syntax = session_.parsed[{&at, text}];
  if (syntax == nullptr && Spend(100 + text.size() / 8, at)) {
    auto parsed = ParseShell(file.empty() ? at.location() : SourceLocation{file}, text);
    session_.fault = parsed.status();
    if (parsed.ok()) syntax = *std::move(parsed);
  }
  return syntax == nullptr ? nullptr : &syntax->root;
}

bool Shell::Holds(const ShellOutcome& outcome) {
  if (outcome.gaps.empty()) return outcome.succeeds;
  if (const auto known = state_.guesses.find(outcome.question); known != state_.guesses.end())
    return known->second.holds == outcome.succeeds;
  const bool is_unknown = HasUnknown(outcome.gaps);
  session_.has_tested_unset |= !is_unknown;
  if (!is_unknown && state_.second_thoughts >= session_.most_second_thoughts) return outcome.succeeds;
  if (choices_made_ == choices_.size()) choices_.push_back(false);
  const bool is_turned = choices_[choices_made_++];
  state_.second_thoughts += !is_unknown && is_turned ? 1 : 0;
  state_.guesses[outcome.question] = {!is_turned, outcome.source};
  return outcome.succeeds != is_turned;
}

ShellOutcome Shell::Run(const ShellNode& node, bool is_background) {
  if (!IsRunning() || !Spend(1, node)) return last_;
  if (++depth_ > kMaxNesting)
    Fail(node, absl::StrCat("calls are nested deeper than the limit of ", kMaxNesting));
  if (is_background) {
    const bool before = std::exchange(is_background_, true);
    const size_t first = state_.calls.size();
    RunApart({&node, 1});
    is_background_ = before;
    // Any number will do that tells this process from others with calls of interest.
    const std::string process = absl::StrCat(first == state_.calls.size() ? 1 : first + 2);
    for (ShellCall& call : std::span(state_.calls).subspan(first)) call.process = process;
    SetVariable("!", {process, &node});
    last_ = {};
  } else {
    last_ = RunKind(node);
  }
  --depth_;
  return last_;
}

ShellOutcome Shell::RunKind(const ShellNode& node) {
  const std::string_view kind = node.kind;
  const auto faulty = std::ranges::find_if(node.children, &ShellNode::is_faulty);
  const bool is_arithmetic = node.Child("((") != nullptr;
  if (node.is_faulty || (faulty != node.children.end() && !is_arithmetic && kind != "test_command")) {
    Fail(node.is_faulty ? node : *faulty, "this cannot be read as shell; look for an open quote or bracket");
    return {};
  }
  if (kind == "command") return RunCommand(node);
  if (kind == "redirected_statement") return RunRedirected(node);
  if (kind == "list") return RunList(node);
  if (kind == "pipeline") return RunPipeline(node);
  if (kind == "if_statement" || kind == "elif_clause") return RunIf(node);
  if (kind == "case_statement") return RunCase(node);
  if (kind == "for_statement") return RunFor(node);
  if (kind == "while_statement" || kind == "c_style_for_statement") return RunWhile(node);
  if (is_arithmetic) return IsNotZero(ComputeInside(node), node);
  if (kind == "test_command") return Test(node);
  if (kind == "subshell") return RunApart(node.children);
  if (kind == "negated_command") {
    ShellOutcome outcome = RunAll(node.children);
    outcome.succeeds = !outcome.succeeds;
    return outcome;
  }
  if (kind == "variable_assignment") {
    last_ = {};
    Assign(node);
    return last_;
  }
  if (kind == "declaration_command" || kind == "unset_command") {
    Declare(node);
  } else if (kind == "function_definition") {
    if (const ShellNode* name = node.Child("name"))
      state_.scope.functions[std::string(name->text)] = node.Child("body");
  } else {
    return RunAll(node.children);
  }
  return {};
}

ShellOutcome Shell::RunAll(Nodes nodes) {
  ShellOutcome outcome;
  for (size_t at = 0; at < nodes.size() && IsRunning(); ++at) {
    if (!nodes[at].is_token) outcome = Run(nodes[at], at + 1 < nodes.size() && nodes[at + 1].kind == "&");
  }
  return outcome;
}

ShellOutcome Shell::RunIf(const ShellNode& node) {
  const Nodes branches = Between(node, "then", "fi");
  const auto other = std::ranges::find_if(branches, IsOtherBranch);
  if (Holds(RunAll(Between(node, node.children.front().kind, "then"))))
    return RunAll({branches.begin(), other});
  for (const ShellNode& branch : Nodes(other, branches.end())) {
    if (branch.kind == "else_clause") return RunAll(branch.children);
    if (Holds(RunAll(Between(branch, "elif", "then")))) return RunAll(Between(branch, "then", ""));
  }
  return {};
}

ShellOutcome Shell::RunCase(const ShellNode& node) {
  const ShellNode* value = node.Child("value");
  const std::string subject = value == nullptr ? "" : Joined(*value);
  ShellOutcome outcome;
  bool falls_in = false;
  for (const ShellNode& item : node.children) {
    if (item.kind != "case_item") continue;
    const auto body = std::ranges::find(item.children, ")", &ShellNode::kind);
    for (auto from = item.children.begin(); from != body && !falls_in;) {
      const auto to = std::find_if(from, body, [](const ShellNode& part) { return part.is_token; });
      falls_in = from != to && Holds(Matches(subject, Pattern({from, to}), node));
      from = to == body ? to : to + 1;
    }
    if (!falls_in) continue;
    outcome = RunAll({body, item.children.end()});
    falls_in = item.Child(";&") != nullptr;
    if (!falls_in && item.Child(";;&") == nullptr) break;
  }
  return outcome;
}

ShellOutcome Shell::RunList(const ShellNode& node) {
  // The grammar puts the redirections of a list's last command around the whole list.
  std::vector<const ShellNode*> redirects = std::exchange(redirects_, {});
  const bool first_succeeds = Holds(Run(node.children.front()));
  if (first_succeeds != (node.Child("&&") != nullptr)) return {first_succeeds};
  redirects_ = std::move(redirects);
  return Run(node.children.back());
}

ShellOutcome Shell::RunPipeline(const ShellNode& node) {
  std::vector<const ShellNode*> redirects = std::exchange(redirects_, {});
  std::string* const output = output_;
  const std::optional<std::string> input = input_;
  ShellOutcome outcome;
  for (const ShellNode& stage : node.children) {
    if (stage.is_token) continue;
    std::string piped;
    const bool is_last = &stage == &node.children.back();
    output_ = is_last ? output : &piped;
    if (is_last) redirects_.swap(redirects);
    outcome = RunApart({&stage, 1});
    input_ = std::move(piped);
  }
  output_ = output;
  input_ = input;
  return outcome;
}

ShellOutcome Shell::RunRedirected(const ShellNode& node) {
  const ShellNode* body = node.Child("body");
  if (body == nullptr) {
    Print(UnknownFrom(node));
    return {};
  }
  std::vector<const ShellNode*> own;
  for (const ShellNode& child : node.children) {
    if (child.kind.ends_with("_redirect")) own.push_back(&child);
  }
  const bool reaches_a_command = body->kind == "command" || body->kind == "list" || body->kind == "pipeline";
  const std::optional<std::string> input = input_;
  if (reaches_a_command) redirects_.insert(redirects_.begin(), own.begin(), own.end());
  if (!reaches_a_command) input_ = UnknownFrom(node);
  // Where a whole block is redirected, what it prints is not followed.
  if (!reaches_a_command) Print(UnknownFrom(node));
  ShellOutcome outcome = Run(*body);
  redirects_.clear();
  input_ = input;
  // What follows `<<EOF` on its line, the grammar puts inside the here-document.
  for (const ShellNode* redirect : own) {
    const ShellNode* rest = redirect->kind == "heredoc_redirect" ? redirect->Child("right") : nullptr;
    if (rest != nullptr && Holds(outcome) == (redirect->Child("&&") != nullptr)) outcome = Run(*rest);
  }
  return outcome;
}

ShellOutcome Shell::RunApart(Nodes nodes) {
  if (!IsRunning()) return last_;
  ShellScope scope = state_.scope;
  const ShellNode* gave_up = state_.gave_up;
  Saved* const locals = std::exchange(locals_, nullptr);
  if (!nodes.empty()) Spend(scope.variables.size() / 8, nodes.front());
  ShellOutcome outcome = RunAll(nodes);
  locals_ = locals;
  state_.scope = std::move(scope);
  state_.flow = ShellFlow::kOn;
  state_.gave_up = gave_up;
  return outcome;
}

ShellOutcome Shell::RunText(const std::string& text, const ShellNode& at) {
  const ShellNode* root = Parse(text, at);
  return root == nullptr ? ShellOutcome() : Run(*root);
}

}  // namespace pgsim::sim
