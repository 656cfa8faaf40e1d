#include "sim/input/documents/json.h"

#include <algorithm>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/source_location.h"
#include "sim/base/words.h"
#include "sim/input/documents/line_counter.h"
#include "sim/input/documents/text_file.h"

namespace pgsim::sim {
namespace {

// The next position that holds neither white space, a comment, nor one of `also`.
size_t SkipBlank(std::string_view text, size_t at, std::string_view also = "") {
  while (at < text.size()) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("//")) {
      at = std::min(text.find('\n', at), text.size());
    } else if (const size_t end = rest.starts_with("/*") ? rest.find("*/", 2) : rest.npos; end != rest.npos) {
      at += end + 2;
    } else if (std::string_view(" \t\r\n").find(rest[0]) != rest.npos || also.find(rest[0]) != rest.npos) {
      ++at;
    } else {
      break;
    }
  }
  return at;
}

// Spaces take their place, so that positions stay true.
std::string WithoutTrailingCommas(std::string_view text) {
  std::string result(text);
  size_t comma = text.npos;
  char last = '[';
  for (size_t at = SkipBlank(text, 0); at < text.size(); at = SkipBlank(text, at + 1)) {
    const char c = text[at];
    if (c == '/') break;  // No whole comment, so the parser stops here.
    if ((c == ']' || c == '}') && comma != text.npos) result[comma] = ' ';
    comma = c == ',' && last != '[' && last != '{' ? at : text.npos;
    last = c;
    if (c != '"') continue;
    for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
  }
  return result;
}

// What is wrong with text that starts where the parser gave up, if people or programs often write that.
const char* FamiliarFault(std::string_view rest) {
  const auto starts_with_any = [&](std::initializer_list<std::string_view> words) {
    return std::any_of(words.begin(), words.end(), [&](auto word) { return rest.starts_with(word); });
  };
  const bool digit_follows = rest.size() > 1 && absl::ascii_isdigit(rest[1]);
  if (starts_with_any({"NaN", "nan", "Infinity", "-Infinity", "inf", "-inf"}))
    return "NaN and infinity are not amounts; write a finite number";
  if (starts_with_any({"None", "True", "False"}))
    return "Python's None, True and False are null, true and false";
  if (starts_with_any({"\xe2\x80\x9c", "\xe2\x80\x9d", "\xe2\x80\x9e"}))
    return "this is a curly quote, as a word processor writes; use \"";
  if (rest.starts_with("\xc2\xa0")) return "this is a no-break space; use a plain one";
  if (rest.starts_with('#')) return "a comment starts with //; for YAML, name the file .yaml";
  if (digit_follows && starts_with_any({".", "+"}))
    return "a number starts with a digit or a minus, as in 0.5";
  return nullptr;
}

class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  TreeBuilder(const std::string& file, std::string_view text, int first_line)
      : file_(file),
        stream_(WithoutTrailingCommas(text)),
        text_(stream_.view()),

        position_(text_, first_line) {}

  absl::StatusOr<Value> Build() {
    nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json, true, true);
    if (!status_.ok()) return status_;
    return std::move(root_);
  }

  bool null() override { return Add(Value::Kind::kNull); }
  bool boolean(bool flag) override { return Add(Value::Kind::kFlag, flag ? "true" : "false"); }
  bool number_integer(number_integer_t n) override {
    return AddNumber(static_cast<double>(n), std::to_string(n));
  }
  bool number_unsigned(number_unsigned_t n) override {
    return AddNumber(static_cast<double>(n), std::to_string(n));
  }
  bool number_float(number_float_t n, const string_t& text) override { return AddNumber(n, text); }
  bool string(string_t& text) override { return Add(Value::Kind::kText, std::move(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Open(Value::Kind::kMap); }
  bool start_array(size_t /*size*/) override { return Open(Value::Kind::kList); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(string_t& key) override {
    FindToken();
    open_.back().value->keys.push_back({key, position_.line(), position_.column()});
    return open_.back().keys.insert(key).second ||
           Fail(absl::StrCat("the key ", Quoted(key), " is repeated"));
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const size_t token = SkipBlank(text_, token_end_, ",:");
    const char* familiar = FaultInNumber();
    if (familiar == nullptr && token < position) familiar = FamiliarFault(text_.substr(token));
    position_.MoveTo(familiar != nullptr ? token : std::clamp<size_t>(position, 1, text_.size() + 1) - 1);
    if (familiar != nullptr) return Fail(absl::StrCat("not JSON: ", familiar));
    std::string cause = error.what();
    const size_t detail = cause.find(" - ");
    cause.erase(0, detail != std::string::npos ? detail + 3 : cause.find("] ") + 2);
    if (const size_t read = cause.find("; last read"); read != std::string::npos) cause.erase(read);
    if (cause.ends_with("ill-formed UTF-8 byte")) return Fail(kNotUtf8);
    if (cause.starts_with("invalid literal")) {
      cause =
          "expected a value or a key: strings take double quotes, and the only bare words are true, false "
          "and null";
    }
    constexpr size_t kLongestCause = 200;
    return Fail("not JSON: " + Shortened(cause, kLongestCause));
  }

 private:
  struct Container {
    Value* value;
    absl::flat_hash_set<std::string> keys;
  };

  // For `0,5` or `010`, of which the parser has taken the first digits for a whole value.
  const char* FaultInNumber() const {
    if (token_end_ == 0 || !absl::ascii_isdigit(text_[token_end_ - 1])) return nullptr;
    const std::string next(text_.substr(token_end_, 2));
    if (absl::ascii_isdigit(next[0])) return "a number cannot start with 0";
    const bool in_map = !open_.empty() && open_.back().value->kind == Value::Kind::kMap;
    if (in_map && next[0] == ',' && absl::ascii_isdigit(next[1]))
      return "a comma in a number is ambiguous; write 1.5 or 1500";
    return nullptr;
  }

  // Locates the token just read.
  void FindToken() {
    position_.MoveTo(SkipBlank(text_, token_end_, ",:"));
    // The parser's events do not tell how far it has read.
    token_end_ = text_.size() - std::max<std::streamsize>(stream_.rdbuf()->in_avail(), 0);
  }

  bool Fail(const std::string& cause) {
    std::string path;
    for (const Container& container : open_) {
      const Value& value = *container.value;
      const bool is_innermost = &container == &open_.back();
      if (value.kind == Value::Kind::kList) {
        path = PathToItem(path, value.items.size() - (is_innermost ? 0 : 1));
      } else if (!is_innermost || value.keys.size() > value.items.size()) {
        path = PathToEntry(path, value.keys.back().text);
      }
    }
    status_ = SourceLocation{file_, position_.line(), position_.column(), path}.Error(cause);
    return false;
  }

  bool Add(Value::Kind kind, std::string text = "", double number = 0) {
    FindToken();
    Value& slot = open_.empty() ? root_ : open_.back().value->items.emplace_back();
    slot = {.kind = kind,
            .text = std::move(text),
            .number = number,
            .line = position_.line(),
            .column = position_.column()};
    return true;
  }

  bool AddNumber(double number, const std::string& text) {
    Add(Value::Kind::kNumber, text, number);
    --token_end_;  // The parser looks one character past a number.
    return true;
  }

  bool Open(Value::Kind kind) {
    Add(kind);
    if (std::ssize(open_) == kMaxNesting)
      return Fail(absl::StrCat("nested deeper than the limit of ", kMaxNesting));
    open_.push_back({open_.empty() ? &root_ : &open_.back().value->items.back(), {}});
    return true;
  }

  bool Close() {
    FindToken();
    open_.pop_back();
    return true;
  }

  const std::string& file_;
  std::istringstream stream_;
  std::string_view text_;
  size_t token_end_ = 0;
  LineCounter position_;
  Value root_;
  std::vector<Container> open_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Value> ParseJson(const std::string& file, std::string_view text, int first_line) {
  return TreeBuilder(file, text, first_line).Build();
}

std::vector<absl::StatusOr<Value>> ParseJsonDocuments(const std::string& file, std::string_view text) {
  std::vector<absl::StatusOr<Value>> documents;
  const size_t start = SkipBlank(text, 0);
  if (start == text.size()) {
    documents.emplace_back(SourceLocation{file}.Error("there is nothing in it"));
    return documents;
  }
  const size_t first_end = std::min(text.find('\n', start), text.size());
  const auto starts_with_whole_line = [&] {
    return SkipBlank(text, first_end) < text.size() &&
           ParseJson(file, text.substr(start, first_end - start)).ok();
  };
  if (text[start] == '[' || !(file.ends_with(".jsonl") || starts_with_whole_line())) {
    documents.push_back(ParseJson(file, text));
    return documents;
  }
  int line = 1;
  for (size_t at = 0; at < text.size(); ++line) {
    const std::string_view content = text.substr(at, std::min(text.find('\n', at), text.size()) - at);
    if (SkipBlank(content, 0) < content.size()) documents.push_back(ParseJson(file, content, line));
    at += content.size() + 1;
  }
  return documents;
}

}  // namespace pgsim::sim
