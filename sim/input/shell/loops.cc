#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "sim/input/shell/shell.h"

namespace pgsim::sim {
namespace {

// File names and `{a,b}`, which are not expanded.
bool StandsForSeveral(const ShellNode& word) {
  return word.kind != "string" && word.kind != "raw_string" && word.kind != "expansion" &&
         (word.text.find_first_of("*?") != word.text.npos ||
          (word.kind == "concatenation" && absl::StrContains(std::string(word.text), ',') &&
           std::ranges::count(word.children, "{", &ShellNode::text) > 0));
}

}  // namespace

// Whether the loop goes on.
bool Shell::RunRound(const ShellNode& loop) {
  if (const ShellNode* body = loop.Child("body")) Run(*body);
  const bool breaks = state_.flow == ShellFlow::kBreak;
  if (breaks || state_.flow == ShellFlow::kContinue) state_.flow = ShellFlow::kOn;
  return !breaks && IsRunning() && Spend(4 + state_.scope.variables.size() / 8, loop);
}

// After any number of rounds, whatever a round can change is unknown. A later round may change what the first
// did not, so this repeats until nothing more is.
void Shell::RunUnknownRounds(const ShellNode& loop, const std::string& gaps) {
  const bool may_repeat = std::exchange(may_repeat_, true);
  const size_t calls = state_.calls.size();
  const ShellWord unknown{gaps, &loop};
  for (bool has_changed = true; has_changed && IsRunning();) {
    const ShellScope before = state_.scope;
    state_.calls.resize(calls);
    RunRound(loop);
    if (state_.scope.arguments != before.arguments) state_.scope.arguments = {unknown};
    for (auto& [name, variable] : state_.scope.variables) {
      const auto old = before.variables.find(name);
      if (old == before.variables.end() || old->second != variable) variable.items = {{"0", unknown}};
    }
    has_changed = state_.scope.variables != before.variables;
  }
  // The round that left the script may never come.
  if (state_.flow == ShellFlow::kExit && !Holds({true, gaps, &loop, gaps + "leaves"})) {
    state_.flow = ShellFlow::kOn;
    state_.gave_up = nullptr;
  }
  may_repeat_ = may_repeat;
}

ShellOutcome Shell::RunFor(const ShellNode& node) {
  const ShellNode* variable = node.Child("variable");
  if (variable == nullptr) return {};
  ShellWords values = node.Child("in") == nullptr ? ValuesOf("@", "", node) : ShellWords();
  for (const ShellNode& child : node.children) {
    if (child.field != "value") continue;
    StandsForSeveral(child) ? values.push_back({UnknownFrom(child), &child}) : AddWords(child, values);
  }
  for (const ShellWord& value : values) {
    if (!HasUnknown(value.text) && HasUnset(value.text) && WithoutGaps(value.text).empty()) continue;
    SetVariable(std::string(variable->text), value);
    if (HasUnknown(value.text)) {
      RunUnknownRounds(node, GapsOf(value.text));
    } else if (!RunRound(node)) {
      break;
    }
  }
  return {};
}

ShellOutcome Shell::RunWhile(const ShellNode& node) {
  const bool is_counting = node.kind == "c_style_for_statement";
  const auto part = [&](std::string_view field) {
    const auto first = std::ranges::find(node.children, field, &ShellNode::field);
    return Nodes(first, std::find_if(first, node.children.end(), [&](const ShellNode& child) {
                   return child.field != field && child.kind != ",";
                 }));
  };
  const auto compute = [&](std::string_view field) {
    const Nodes nodes = part(field);
    return nodes.empty() ? "1" : Compute(JoinedSpan(SpanOf(nodes), nodes, true), node);
  };
  if (is_counting) compute("initializer");
  while (IsRunning()) {
    const ShellOutcome test = is_counting ? IsNotZero(compute("condition"), node) : RunAll(part("condition"));
    const ShellScope before = state_.scope;
    const size_t guesses = choices_made_;
    if (HasUnknown(test.gaps)) {
      // The counter may have any value.
      if (const ShellNode* start = node.Child("initializer");
          start != nullptr && start->Child("name") != nullptr)
        SetVariable(std::string(start->Child("name")->text), {test.gaps, &node});
      RunUnknownRounds(node, test.gaps);
      break;
    }
    if (test.succeeds == (node.Child("until") != nullptr) || !RunRound(node)) break;
    if (is_counting) compute("update");
    // A loop that polls goes on until something outside ends it.
    if (state_.scope == before || (choices_made_ != guesses && !is_counting)) {
      RunUnknownRounds(node, UnknownFrom(node));
      break;
    }
  }
  return {};
}

}  // namespace pgsim::sim
