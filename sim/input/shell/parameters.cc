// `$NAME`, and `${NAME}` with its operators.
#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "sim/input/shell/shell.h"

namespace pgsim::sim {
namespace {

// Matching every substring is cubic.
constexpr size_t kLongestMatchedText = 512;

bool FitsPattern(const std::string& text, const std::string& pattern) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

// For `#`, `##`, `%` and `%%`.
std::string Trimmed(const std::string& text, std::string_view sign, const std::string& pattern) {
  for (size_t step = 0; step <= text.size(); ++step) {
    const size_t length = sign.size() == 1 ? step : text.size() - step;
    if (sign[0] == '#' && FitsPattern(text.substr(0, length), pattern)) return text.substr(length);
    if (sign[0] == '%' && FitsPattern(text.substr(text.size() - length), pattern))
      return text.substr(0, text.size() - length);
  }
  return text;
}

// For `/` and `//`.
std::string Replaced(const std::string& text, bool is_global, const std::string& pattern,
                     const std::string& by) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    size_t length = text.size() - at;
    while (length > 0 && !FitsPattern(text.substr(at, length), pattern)) --length;
    result += length > 0 ? by : text.substr(at, 1);
    at += std::max<size_t>(length, 1);
    if (length > 0 && !is_global) return result + text.substr(at);
  }
  return result;
}

}  // namespace

// For `:OFFSET` and `:OFFSET:LENGTH`.
ShellWords Shell::Slice(ShellWords values, bool is_list, const ShellNode& node, Nodes operation) {
  const auto second = std::find_if(operation.begin() + 1, operation.end(),
                                   [](const ShellNode& part) { return part.kind == ":"; });
  const auto number = [&](Nodes nodes, int64_t& result) {
    const std::string digits = Compute(JoinedSpan(SpanOf(nodes), nodes, true), node);
    return !HasUnknown(digits) && absl::SimpleAtoi(WithoutGaps(digits), &result);
  };
  const std::string joined = JoinWords(values);
  const std::string text = WithoutGaps(joined);
  const int64_t size = is_list ? std::ssize(values) : std::ssize(text);
  int64_t first = 0;
  int64_t length = size;
  if ((!is_list && HasUnknown(joined)) || !number({operation.begin() + 1, second}, first) ||
      (second != operation.end() && !number({second + 1, operation.end()}, length)))
    return {{UnknownFrom(node), &node}};
  first = std::clamp<int64_t>(first < 0 ? size + first : first, 0, size);
  const int64_t last = std::clamp(length < 0 ? size + length : first + std::min(length, size), first, size);
  if (is_list) return {values.begin() + first, values.begin() + last};
  return {{text.substr(first, last - first) + GapsOf(joined), &node}};
}

// The operators that change each value's text.
ShellWords Shell::Operate(ShellWords values, const ShellNode& node, Nodes operation) {
  const std::string_view sign = operation.front().kind;
  const auto slash = std::find_if(operation.begin() + 1, operation.end(),
                                  [](const ShellNode& part) { return part.kind == "/"; });
  const std::string pattern = Pattern({operation.begin() + 1, slash});
  const Nodes rest = slash == operation.end() ? Nodes() : Nodes(slash + 1, operation.end());
  const std::string by = JoinedSpan(SpanOf(rest), rest, false);
  // The grammar ends a pattern at an escaped slash.
  if (node.text.find("\\/") != node.text.npos) return {{UnknownFrom(node), &node}};
  for (ShellWord& value : values) {
    const std::string gaps = GapsOf(value.text + pattern);
    const std::string text = WithoutGaps(value.text);
    const bool can_match =
        !HasUnknown(gaps) && text.size() <= kLongestMatchedText && Spend(text.size(), node);
    if (can_match && sign.find_first_not_of("#%") == sign.npos) {
      value.text = Trimmed(text, sign, WithoutGaps(pattern)) + gaps;
    } else if (can_match && (sign == "/" || sign == "//")) {
      value.text = Replaced(text, sign == "//", WithoutGaps(pattern), by) + gaps;
    } else if (pattern.empty() && (sign == ",," || sign == "^^")) {
      sign == ",," ? absl::AsciiStrToLower(&value.text) : absl::AsciiStrToUpper(&value.text);
    } else {
      value.text = HasUnknown(gaps) ? gaps : UnknownFrom(node);
    }
  }
  return values;
}

void Shell::ExpandParameter(const ShellNode& node, bool is_quoted, Pieces& pieces) {
  const bool has_braces = node.kind == "expansion";
  Nodes parts =
      Nodes(node.children)
          .subspan(1, std::max<size_t>(node.children.size(), has_braces ? 2 : 1) - (has_braces ? 2 : 1));
  const bool is_length = parts.size() == 2 && parts.front().kind == "#";
  if (is_length) parts = parts.subspan(1);
  if (parts.empty() || (parts.front().is_token && parts.size() > 1) || parts.front().is_faulty ||
      node.children.back().is_faulty || (parts.size() > 1 && !parts[1].is_token))
    return pieces.Add(UnknownFrom(node), true);
  const ShellNode* inner = parts.front().Child("name");
  std::string name(inner == nullptr ? parts.front().text : inner->text);
  const std::string key = inner == nullptr ? "0" : KeyOf(parts.front());
  // `$1x` is `${1}x`.
  const std::string tail =
      !has_braces && name.size() > 1 && absl::ascii_isdigit(name[0]) ? name.substr(1) : "";
  name.resize(name.size() - tail.size());
  const bool is_list = name == "@" || name == "*" || key == "@" || key == "*";
  ShellWords values = ValuesOf(name, key, node);
  const std::string joined = JoinWords(values);
  const Nodes operation = parts.subspan(1);
  const std::string_view sign = operation.empty() ? "" : operation.front().kind;
  if (is_length) {
    if (HasUnknown(joined)) return pieces.Add(GapsOf(joined), true);
    return pieces.Add(absl::StrCat(is_list ? values.size() : WithoutGaps(joined).size()), true);
  }
  const bool is_argument = absl::ascii_isdigit(name[0]);
  const std::string unset =
      absl::StrCat("$", name, is_argument ? "; give it after --" : ", which is not set");
  if (sign.find_first_of("-=+?") != sign.npos) {
    const bool is_empty = values.empty() || (sign[0] == ':' && WithoutGaps(joined).empty());
    if (is_empty && HasUnknown(joined)) return pieces.Add(GapsOf(joined), true);
    const std::string_view word(operation.front().text.end(), node.text.end() - 1);
    if (is_empty && (sign.back() == '=' || sign.back() == '?')) {
      // The shell stops at `?` until the user has set it.
      values = {{sign.back() == '?' ? session_.gaps.Unknown(unset) : JoinedSpan(word, operation, is_quoted),
                 &node}};
      if (!is_argument) SetVariable(name, values.front());
    } else if (is_empty != (sign.back() == '+')) {
      return ExpandSpan(word, operation, is_quoted, pieces);
    } else if (sign.back() == '+') {
      return;
    }
  } else if (values.empty() && !is_list) {
    values = {{session_.gaps.Unset(unset), &node}};
  } else if (sign == ":") {
    if (name == "@" || name == "*") values.insert(values.begin(), {"", &node});
    values = Slice(std::move(values), is_list, node, operation);
  } else if (!sign.empty()) {
    values = Operate(std::move(values), node, operation);
  }
  if (is_quoted && (name == "*" || key == "*")) {
    pieces.Add(Find("IFS") == nullptr ? JoinWords(values) : UnknownFrom(node), true);
  } else if (is_list) {
    pieces.AddEach(values, is_quoted);
  } else {
    pieces.Add(JoinWords(values) + tail, is_quoted);
  }
  Spend(joined.size() / 64, node);
}

}  // namespace pgsim::sim
