#include "sim/clusters/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sim/base/limits.h"
#include "sim/base/place.h"
#include "sim/base/status.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

constexpr int64_t kMaxCopiedBytes = int64_t{64} << 20;
// Stand-ins for a variable's braces while yaml-cpp reads. YAML forbids both characters.
constexpr char kHiddenOpen = '\x01';
constexpr char kHiddenClose = '\x02';

void HideVariableBraces(std::string& text) {
  for (size_t open = text.find('{'); open != text.npos; open = text.find('{', open + 1)) {
    const size_t width = text[open + 1] == '{' ? 2 : 1;
    if (width == 1 && (open == 0 || text[open - 1] != '$')) continue;
    const size_t close = text.find_first_of("{}\n", open + width);
    if (close == text.npos || text.compare(close, width, "}}", width) != 0) continue;
    text.replace(open, width, width, kHiddenOpen);
    text.replace(close, width, width, kHiddenClose);
  }
}

std::string WithBraces(std::string text) {
  std::replace(text.begin(), text.end(), kHiddenOpen, '{');
  std::replace(text.begin(), text.end(), kHiddenClose, '}');
  return text;
}

// Refuses what yaml-cpp would misread without complaint.
absl::Status CheckYamlCharacters(const std::string& file, const std::string& text) {
  Place place{file};
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++place.line;
    const size_t indent = std::min(line.find_first_not_of(' '), line.size());
    if (line.substr(indent, 2) == "\xc2\xa0") {
      place.column = static_cast<int>(indent) + 1;
      return place.Error("not YAML: this line is indented with a no-break space; use plain spaces");
    }
    const auto* control =
        std::find_if(line.begin(), line.end(), [](char c) { return static_cast<unsigned char>(c) <= 4; });
    if (control != line.end()) {
      place.column = static_cast<int>(control - line.begin()) + 1;
      return place.Error("not YAML: a control character; is this a text file?");
    }
  }
  return absl::OkStatus();
}

Value PlainScalar(const std::string& text) {
  if (text == "true" || text == "True" || text == "TRUE") return {.kind = Value::Kind::kFlag, .text = text};
  if (text == "false" || text == "False" || text == "FALSE")
    return {.kind = Value::Kind::kFlag, .text = text};
  double number = 0;
  // Python's and Go's readers both take 1_000 for a number.
  const bool is_number = !text.starts_with('_') && text.find_first_not_of("0123456789_+-.eE") == text.npos &&
                         absl::SimpleAtod(absl::StrReplaceAll(text, {{"_", ""}}), &number) &&
                         std::isfinite(number);
  if (is_number) return {.kind = Value::Kind::kNumber, .text = text, .number = number};
  return {.kind = Value::Kind::kText, .text = text};
}

// yaml-cpp's parser can be stopped only by an exception, which never leaves this file.
struct YamlRefusal {
  absl::Status status;
};

class YamlBuilder final : public YAML::EventHandler {
 public:
  YamlBuilder(const std::string& file, RepeatedKeys repeated) : file_(file), repeated_(repeated) {}

  std::vector<Value> TakeDocuments() { return std::move(documents_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp would yield empty documents for ever.
    if (mark.pos == document_start_) Refuse(mark.line + 1, mark.column + 1, "not YAML: unexpected character");
    document_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Value null = At(mark, {});
    // The mark of an empty value is that of whatever follows it.
    if (!open_.empty() && open_.back().has_key) {
      null.line = open_.back().value.keys.back().line;
      null.column = open_.back().value.keys.back().column;
    }
    Add(std::move(null), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const bool is_text = tag == "!" || tag == "tag:yaml.org,2002:str";
    Value value = is_text ? Value{.kind = Value::Kind::kText, .text = text} : PlainScalar(text);
    value.text = WithBraces(std::move(value.text));
    Add(At(mark, std::move(value)), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      Refuse(mark.line + 1, mark.column + 1, "an alias stands inside its own anchor");
    ChargeCopy(found->second, std::ssize(open_), At(mark, {}));
    Add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(At(mark, {.kind = Value::Kind::kList}), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(At(mark, {.kind = Value::Kind::kMap}), anchor);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Container {
    Value value;
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool has_key = false;  // The last key still waits for its value.
    std::set<std::string> keys;
    std::vector<Value> merged;
  };

  static Value At(const YAML::Mark& mark, Value value) {
    value.line = mark.line + 1;
    value.column = mark.column + 1;
    return value;
  }

  [[noreturn]] void Refuse(int line, int column, const std::string& cause) const {
    std::string path;
    for (const Container& container : open_) {
      if (container.value.kind == Value::Kind::kList)
        absl::StrAppend(&path, "[", container.value.items.size(), "]");
      if (container.has_key)
        absl::StrAppend(&path, path.empty() ? "" : ".", container.value.keys.back().text);
    }
    constexpr size_t kLongestPath = 120;
    throw YamlRefusal{Place{file_, line, column, path.substr(0, kLongestPath)}.Error(cause)};
  }

  void CheckDepth(int64_t depth, const Value& at) const {
    if (depth >= kMaxNesting)
      Refuse(at.line, at.column, absl::StrCat("nested deeper than the limit of ", kMaxNesting));
  }

  void ChargeCopy(const Value& value, int64_t depth, const Value& at) {
    copied_bytes_ += static_cast<int64_t>(sizeof(Value) + value.text.size());
    for (const Value::Key& key : value.keys)
      copied_bytes_ += static_cast<int64_t>(sizeof(key) + key.text.size());
    if (copied_bytes_ > kMaxCopiedBytes) {
      Refuse(at.line, at.column,
             absl::StrCat("aliases expand beyond the limit of ", kMaxCopiedBytes >> 20, " MiB"));
    }
    if (!value.is_scalar()) CheckDepth(depth, at);
    for (const Value& item : value.items) ChargeCopy(item, depth + 1, at);
  }

  void Open(Value value, YAML::anchor_t anchor) {
    CheckDepth(std::ssize(open_), value);
    open_.push_back({.value = std::move(value), .anchor = anchor});
  }

  // A map's own keys win over merged ones, and an earlier merged map over a later one.
  void Close() {
    Container closed = std::move(open_.back());
    open_.pop_back();
    for (Value& source : closed.merged) {
      std::set<std::string> taken;
      for (size_t entry = 0; entry < source.keys.size(); ++entry) {
        if (closed.keys.contains(source.keys[entry].text)) continue;
        taken.insert(source.keys[entry].text);
        closed.value.keys.push_back(std::move(source.keys[entry]));
        closed.value.items.push_back(std::move(source.items[entry]));
      }
      closed.keys.merge(taken);
    }
    Add(std::move(closed.value), closed.anchor);
  }

  void Add(Value value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      ChargeCopy(value, 0, value);
      anchors_[anchor] = value;
    }
    if (open_.empty()) {
      if (value.kind != Value::Kind::kNull) documents_.push_back(std::move(value));
      return;
    }
    Container& parent = open_.back();
    if (parent.value.kind == Value::Kind::kMap && !parent.has_key) return AddKey(value, parent);
    if (parent.has_key && parent.value.keys.back().text == "<<") {
      AddMerged(std::move(value), parent);
      parent.value.keys.pop_back();
    } else {
      parent.value.items.push_back(std::move(value));
    }
    parent.has_key = false;
  }

  void AddKey(const Value& key, Container& map) const {
    if (!key.is_scalar()) Refuse(key.line, key.column, "a key cannot be a list or a map");
    const std::string text = key.kind == Value::Kind::kNull ? "null" : key.text;
    map.value.keys.push_back({text, key.line, key.column});
    map.has_key = true;
    if (!map.keys.insert(text).second && text != "<<" && repeated_ == RepeatedKeys::kRefuse) {
      Refuse(key.line, key.column, absl::StrCat("the key ", Quoted(text), " is repeated"));
    }
  }

  void AddMerged(Value value, Container& map) const {
    std::vector<Value> sources;
    if (value.kind == Value::Kind::kList) {
      sources = std::move(value.items);
    } else {
      sources.push_back(std::move(value));
    }
    for (Value& source : sources) {
      if (source.kind != Value::Kind::kMap)
        Refuse(source.line, source.column, "<< takes a map or a list of maps");
      map.merged.push_back(std::move(source));
    }
  }

  const std::string& file_;
  RepeatedKeys repeated_;
  std::vector<Value> documents_;
  std::vector<Container> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  int64_t copied_bytes_ = 0;
  int document_start_ = -1;
};

absl::Status YamlSyntaxError(const std::string& file, const std::string& text, const YAML::Exception& error) {
  Place place{file, std::max(error.mark.line + 1, 1), std::max(error.mark.column + 1, 1)};
  std::string cause = error.msg;
  if (cause == YAML::ErrorMsg::DOC_IN_SCALAR) cause = "a quote above is never closed";
  if (cause == YAML::ErrorMsg::END_OF_MAP || cause == YAML::ErrorMsg::END_OF_SEQ ||
      cause == YAML::ErrorMsg::MAP_VALUE) {
    cause += "; check the indentation and the quotes here and just above";
  }
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const size_t indent = std::min(line.find_first_not_of(' '), line.size());
    ++number;
    // The parser notices this only on a later line.
    if (const size_t colon = line.find(":\xc2\xa0"); colon != line.npos && line.find('#') > colon) {
      return Place{file, number, static_cast<int>(colon) + 2}.Error(
          "not YAML: a no-break space follows the colon");
    }
    if (number != place.line) continue;
    if (line.substr(indent, 1) == "\t") cause = "indent with spaces, not tabs";
    const size_t column = std::min<size_t>(place.column - 1, line.size());
    if (line.substr(column).find_first_of("@%`") == 0) {
      cause = absl::StrCat("a value cannot start with ", line.substr(column, 1),
                           "; quote it, or fill in the placeholder");
    }
  }
  return place.Error("not YAML: " + ValidUtf8(cause));
}

}  // namespace

absl::StatusOr<std::vector<Value>> ParseYamlDocuments(const std::string& file, std::string_view text,
                                                      RepeatedKeys repeated) {
  std::string prepared = absl::StrReplaceAll({text.data(), text.size()}, {{"\r\n", "\n"}, {"\r", "\n"}});
  PGSIM_RETURN_IF_ERROR(CheckYamlCharacters(file, prepared));
  HideVariableBraces(prepared);
  // yaml-cpp lets a quote that is never closed swallow the rest of the text, but not a document marker.
  std::istringstream stream(prepared + (prepared.ends_with('\n') ? "---\n" : "\n---\n"));
  YamlBuilder builder(file, repeated);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YamlRefusal& refusal) {
    return refusal.status;
  } catch (const YAML::Exception& error) {
    return YamlSyntaxError(file, prepared, error);
  }
  return builder.TakeDocuments();
}

}  // namespace pgsim::sim
