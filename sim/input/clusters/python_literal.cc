#include "sim/input/clusters/python_literal.h"

#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/source_location.h"
#include "sim/base/words.h"
#include "sim/input/documents/line_counter.h"

namespace pgsim::sim {
namespace {

class PythonParser {
 public:
  PythonParser(const std::string& file, std::string_view text)
      : file_(file), rest_(text), size_(text.size()), position_(text) {}

  absl::StatusOr<Value> Parse() {
    Value value = ReadValue(0);
    if (Peek() != kEnd) Fail("more text follows the value");
    if (!status_.ok()) return status_;
    return value;
  }

 private:
  static constexpr int kEnd = -1;

  void Fail(const std::string& cause) {
    if (status_.ok())
      status_ =
          SourceLocation{file_, position_.line(), position_.column()}.Error("not a Python literal: " + cause);
    rest_ = {};
  }

  char Take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    position_.MoveTo(size_ - rest_.size());
    return c;
  }

  // The next character that is not white space.
  int Peek() {
    while (!rest_.empty() && absl::ascii_isspace(rest_.front())) Take();
    return rest_.empty() ? kEnd : static_cast<unsigned char>(rest_.front());
  }

  void Expect(char wanted, const std::string& expected) {
    if (Peek() == wanted) {
      Take();
    } else {
      Fail(absl::StrCat("expected ", expected, rest_.empty() ? ", but the text ends here" : ""));
    }
  }

  Value ReadValue(int depth) {
    const int first = Peek();
    Value value{.line = position_.line(), .column = position_.column()};
    if (first == '[' || first == '{') {
      if (depth == kMaxNesting) Fail(absl::StrCat("nested deeper than the limit of ", kMaxNesting));
      if (status_.ok()) ReadContainer(depth, value);
    } else if (first == '\'' || first == '"') {
      value.kind = Value::Kind::kText;
      // pprint breaks a long string into adjacent ones.
      while (Peek() == '\'' || Peek() == '"') ReadString(value.text);
    } else {
      ReadWord(value);
    }
    return value;
  }

  void ReadContainer(int depth, Value& container) {
    const bool is_map = Take() == '{';
    const char closer = is_map ? '}' : ']';
    container.kind = is_map ? Value::Kind::kMap : Value::Kind::kList;
    while (status_.ok() && Peek() != closer) {
      if (is_map) {
        Value key = ReadValue(depth + 1);
        if (!key.is_scalar()) Fail("a key cannot be a list or a dict");
        container.keys.push_back({std::move(key.text), key.line, key.column});
        Expect(':', "a colon");
      }
      container.items.push_back(ReadValue(depth + 1));
      if (Peek() != closer) Expect(',', is_map ? "a comma or }" : "a comma or ]");
    }
    if (status_.ok()) Take();
  }

  // Escapes other than those of quotes and backslashes stay as written: only messages hold them.
  void ReadString(std::string& text) {
    const char quote = Take();
    while (!rest_.empty() && rest_.front() != '\n') {
      const char c = Take();
      if (c == quote) return;
      const bool escapes = c == '\\' && !rest_.empty() && (rest_.front() == quote || rest_.front() == '\\');
      text += escapes ? Take() : c;
    }
    Fail("a quote is never closed");
  }

  void ReadWord(Value& value) {
    size_t length = 0;
    while (length < rest_.size() && (absl::ascii_isalnum(rest_[length]) ||
                                     std::string_view("+-._").find(rest_[length]) != rest_.npos)) {
      ++length;
    }
    value.text = rest_.substr(0, length);
    if (value.text == "True" || value.text == "False") {
      value.kind = Value::Kind::kFlag;
    } else if (absl::SimpleAtod(value.text, &value.number) && std::isfinite(value.number)) {
      value.kind = Value::Kind::kNumber;
    } else if (value.text != "None") {
      return Fail(rest_.empty() ? "the text ends too early"
                                : "expected a value" + (length > 0 ? ", found " + Quoted(value.text) : ""));
    }
    while (length-- > 0) Take();
  }

  const std::string& file_;
  std::string_view rest_;
  size_t size_;
  LineCounter position_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Value> ParsePythonLiteral(const std::string& file, std::string_view text) {
  return PythonParser(file, text).Parse();
}

}  // namespace pgsim::sim
