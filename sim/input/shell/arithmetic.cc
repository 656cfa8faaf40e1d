// `$(( ))`. The shell substitutes text first and reads the result, so this works on text and not on the tree.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/input/shell/shell.h"

namespace pgsim::sim {
namespace {

struct BinarySign {
  std::string_view text;
  int precedence = 0;
};

// Longer signs come before those that they start with.
constexpr std::array<BinarySign, 19> kBinarySigns = {{{"||", 1},
                                                      {"&&", 2},
                                                      {"==", 6},
                                                      {"!=", 6},
                                                      {"<=", 7},
                                                      {">=", 7},
                                                      {"<<", 8},
                                                      {">>", 8},
                                                      {"**", 11},
                                                      {"|", 3},
                                                      {"^", 4},
                                                      {"&", 5},
                                                      {"<", 7},
                                                      {">", 7},
                                                      {"+", 9},
                                                      {"-", 9},
                                                      {"*", 10},
                                                      {"/", 10},
                                                      {"%", 10}}};

// Empty where only a run could tell, and where the shell would fail.
using ShellNumber = std::optional<int64_t>;

ShellNumber Power(int64_t a, int64_t b) {
  int64_t result = 1;
  if (b < 0 || b > 63) return std::nullopt;
  for (; b > 0; --b) {
    if (__builtin_mul_overflow(result, a, &result)) return std::nullopt;
  }
  return result;
}

ShellNumber ApplySign(std::string_view sign, int64_t a, int64_t b) {
  int64_t result = 0;
  if (sign == "+") return __builtin_add_overflow(a, b, &result) ? ShellNumber() : result;
  if (sign == "-") return __builtin_sub_overflow(a, b, &result) ? ShellNumber() : result;
  if (sign == "*") return __builtin_mul_overflow(a, b, &result) ? ShellNumber() : result;
  if (sign == "**") return Power(a, b);
  if (sign == "/" || sign == "%") {
    if (b == 0 || (a == INT64_MIN && b == -1)) return std::nullopt;
    return sign == "/" ? a / b : a % b;
  }
  if (sign == "<<" || sign == ">>") return b < 0 || b > 63 ? ShellNumber() : sign == "<<" ? a << b : a >> b;
  if (sign == "|" || sign == "&" || sign == "^") return sign == "|" ? a | b : sign == "&" ? a & b : a ^ b;
  if (sign == "||" || sign == "&&") return sign == "||" ? a != 0 || b != 0 : a != 0 && b != 0;
  if (sign == "==" || sign == "!=") return (a == b) == (sign == "==");
  return (sign[0] == '<' ? a < b : a > b) || (sign.size() == 2 && a == b);
}

ShellNumber Combine(std::string_view sign, ShellNumber a, ShellNumber b) {
  return a && b ? ApplySign(sign, *a, *b) : std::nullopt;
}

class Calculator {
 public:
  using Get = std::function<ShellNumber(const std::string&)>;
  using Put = std::function<void(const std::string&, ShellNumber)>;

  Calculator(std::string_view text, Get get, Put put)
      : rest_(text), get_(std::move(get)), put_(std::move(put)) {}

  ShellNumber All() {
    ShellNumber value = Take("") && rest_.empty() ? 0 : Expression();
    while (Take(",")) value = Expression();
    return Take("") && rest_.empty() ? value : std::nullopt;
  }

 private:
  bool Take(std::string_view sign) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  std::string Word() {
    Take("");
    size_t end = 0;
    while (end < rest_.size() && (absl::ascii_isalnum(rest_[end]) || rest_[end] == '_')) ++end;
    return std::string(std::exchange(rest_, rest_.substr(end)).substr(0, end));
  }

  ShellNumber Store(const std::string& name, ShellNumber value) {
    // Whether a branch assigns is not followed.
    put_(name, branches_ > 0 ? std::nullopt : value);
    return value;
  }

  ShellNumber Expression() {
    if (++depth_ > kMaxNesting) return std::nullopt;
    const std::string_view start = rest_;
    if (const std::string name = Word(); !name.empty()) {
      for (const std::string sign : {"+", "-", "*", "/", "%"}) {
        if (Take(sign + "=")) return Store(name, Combine(sign, get_(name), Expression()));
      }
      if (!Take("==") && Take("=")) return Store(name, Expression());
    }
    rest_ = start;
    const ShellNumber test = Binary(0);
    if (!Take("?")) return test;
    ++branches_;
    const ShellNumber then = Expression();
    const ShellNumber otherwise = Take(":") ? Expression() : std::nullopt;
    return !test ? std::nullopt : *test != 0 ? then : otherwise;
  }

  ShellNumber Binary(int above) {
    ShellNumber value = Operand();
    while (Take("")) {
      const auto* sign = std::ranges::find_if(
          kBinarySigns, [&](const BinarySign& one) { return rest_.starts_with(one.text); });
      if (sign == kBinarySigns.end() || sign->precedence <= above) break;
      Take(sign->text);
      branches_ += sign->precedence <= 2 ? 1 : 0;
      value = Combine(sign->text, value, Binary(sign->precedence - (sign->text == "**" ? 1 : 0)));
    }
    return value;
  }

  ShellNumber Operand() {
    if (++depth_ > kMaxNesting) return std::nullopt;
    if (Take("(")) {
      const ShellNumber value = Expression();
      return Take(")") ? value : std::nullopt;
    }
    for (const std::string sign : {"+", "-"}) {
      if (Take(sign + sign)) {
        const std::string name = Word();
        return Store(name, Combine(sign, get_(name), 1));
      }
      if (Take(sign)) return Combine(sign, 0, Operand());
    }
    if (Take("!")) return Combine("==", Operand(), 0);
    const int base = Take("10#") ? 10 : 0;
    const std::string word = Word();
    if (word.empty()) return std::nullopt;
    if (absl::ascii_isdigit(word[0])) {
      char* end = nullptr;
      const int64_t value = std::strtoll(word.c_str(), &end, base);
      return *end == '\0' && value != INT64_MAX ? ShellNumber(value) : std::nullopt;
    }
    const ShellNumber value = get_(word);
    for (const std::string sign : {"+", "-"}) {
      if (Take(sign + sign)) Store(word, Combine(sign, value, 1));
    }
    return value;
  }

  std::string_view rest_;
  Get get_;
  Put put_;
  int depth_ = 0;  // Never lowered, so it also bounds the length.
  int branches_ = 0;
};

}  // namespace

std::string Shell::Compute(const std::string& expression, const ShellNode& at) {
  std::string gaps = GapsOf(expression);
  const auto text_of = [&](ShellNumber value) {
    if (HasUnknown(gaps)) return gaps;
    if (value) return absl::StrCat(*value, gaps);
    return gaps.empty() ? UnknownFrom(at) : session_.gaps.Unknown(session_.gaps.CauseIn(gaps));
  };
  const auto get = [&](const std::string& name) -> ShellNumber {
    const ShellWords values = ValuesOf(name, "0", at);
    if (values.empty()) gaps += session_.gaps.Unset(absl::StrCat("$", name, ", which is not set"));
    // A variable's value is itself an expression.
    const std::string digits = values.empty() ? "0" : Compute(values.front().text, at);
    gaps += GapsOf(digits);
    return HasUnknown(digits) ? ShellNumber() : std::strtoll(digits.c_str(), nullptr, 10);
  };
  const auto put = [&](const std::string& name, ShellNumber value) {
    SetVariable(name, {text_of(value), &at});
  };
  if (depth_ > kMaxNesting || !Spend(1 + gaps.size() / 16, at)) return UnknownFrom(at);
  ++depth_;
  const std::string plain = WithoutGaps(expression);
  const ShellNumber value = Calculator(plain, get, put).All();
  --depth_;
  return text_of(value);
}

std::string Shell::ComputeInside(const ShellNode& node) {
  if (node.children.size() < 2) return UnknownFrom(node);
  const std::string_view inside(node.children.front().text.end(), node.children.back().text.begin());
  return Compute(JoinedSpan(inside, node.children, true), node);
}

ShellOutcome Shell::IsNotZero(const std::string& number, const ShellNode& at) {
  return {WithoutGaps(number) != "0", GapsOf(number), &at, number + std::string(at.text)};
}

}  // namespace pgsim::sim
