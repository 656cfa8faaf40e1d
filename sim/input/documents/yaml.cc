#include "sim/input/documents/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/base/limits.h"
#include "sim/base/source_location.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/documents/yaml_text.h"

namespace pgsim::sim {
namespace {

enum class WrittenFor : uint8_t { kPgsim, kAnotherProgram };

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

// What anchors and aliases have copied in a whole file.
struct CopyAccount {
  int64_t bytes = 0;
  int64_t aliases = 0;

  int64_t limit() const { return kMaxAliasBytes + kBytesPerAlias * std::min(aliases, kMaxCreditedAliases); }
};

class YamlBuilder final : public YAML::EventHandler {
 public:
  YamlBuilder(YamlText& text, WrittenFor audience, CopyAccount copied)
      : text_(text), is_strict_(audience == WrittenFor::kPgsim), copied_(copied) {}

  std::vector<Value> TakeDocuments() { return std::move(documents_); }
  CopyAccount copied() const { return copied_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp would yield empty documents for ever.
    if (mark.pos == document_start_) Refuse(At(mark, {}), "not YAML: unexpected character");
    document_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const int key_start = std::exchange(scalar_start_, mark.pos);
    if (open_.empty() || !open_.back().has_key) return Add(At(mark, {}), anchor);
    // The mark of an empty value is that of whatever follows it.
    const Value::Key& key = open_.back().value.keys.back();
    const Value null{.line = key.line, .column = key.column};
    if (open_.back().is_flow && !text_.HasColon(key_start, mark.pos)) CheckLoneKey(key.text, null);
    Add(null, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const bool is_text = tag == "!" || tag == "tag:yaml.org,2002:str";
    Value value = At(mark, is_text ? Value{.kind = Value::Kind::kText, .text = text} : PlainScalar(text));
    value.text = YamlText::WithBraces(std::move(value.text));
    scalar_start_ = mark.pos;
    CheckTag(tag, value);
    if (is_strict_ && !is_text && text == "None")
      Refuse(value, "Python's None is null in YAML; for the word itself, write \"None\"");
    if (is_strict_ && !IsUtf8(text)) Refuse(value, kNotUtf8);
    Add(std::move(value), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Refuse(At(mark, {}), "an alias stands inside its own anchor");
    scalar_start_ = mark.pos;
    ++copied_.aliases;
    ChargeCopy(found->second, std::ssize(open_), At(mark, {}));
    Add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    Open(At(mark, {.kind = Value::Kind::kList}), tag, anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    Open(At(mark, {.kind = Value::Kind::kMap}), tag, anchor, style);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Container {
    Value value;
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool is_flow = false;
    bool has_key = false;  // The last key still waits for its value.
    std::set<std::string> keys;
    std::vector<Value> merged;
  };

  Value At(const YAML::Mark& mark, Value value) {
    text_.position().MoveTo(mark.pos);
    value.line = text_.position().line();
    value.column = text_.position().column();
    return value;
  }

  [[noreturn]] void Refuse(const Value& at, const std::string& cause) const {
    std::string path;
    for (const Container& container : open_) {
      if (container.value.kind == Value::Kind::kList) path = PathToItem(path, container.value.items.size());
      if (container.has_key) path = PathToEntry(path, container.value.keys.back().text);
    }
    throw YamlRefusal{SourceLocation{text_.file(), at.line, at.column, path}.Error(cause)};
  }

  // Ray's selectors `!A100` and `!in(a,b)` look like tags.
  void CheckTag(const std::string& tag, const Value& at) const {
    if (!is_strict_ || tag.size() <= 1 || tag.starts_with("tag:yaml.org,2002:")) return;
    Refuse(at,
           absl::StrCat("YAML takes ", Quoted(tag), " for a tag; a value that starts with ! needs quotes"));
  }

  // `{CPU:1}` and `{CPU: 0,5}` are valid YAML, in which `CPU:1` and `5` are keys without a value.
  void CheckLoneKey(const std::string& key, const Value& at) const {
    // SkyPilot means `accelerators: {A100:8, H100:8}` as a set.
    const Container* outer = open_.size() > 1 ? &open_[open_.size() - 2] : nullptr;
    if (!is_strict_ && outer != nullptr && outer->has_key && outer->value.keys.back().text == "accelerators")
      return;
    if (absl::StrContains(key, ':') && (is_strict_ || absl::ascii_isdigit(key.back())))
      Refuse(at, absl::StrCat(Quoted(key), " has no value; a colon needs a space after it"));
    if (!is_strict_ && (open_.back().value.items.empty() || !absl::ascii_isdigit(key[0]))) return;
    Refuse(at, absl::StrCat(Quoted(key),
                            " has no value; inside { } a comma ends an entry, so write 1.5 or "
                            "1500, and quote text that has one"));
  }

  void CheckDepth(int64_t depth, const Value& at) const {
    if (depth >= kMaxNesting) Refuse(at, absl::StrCat("nested deeper than the limit of ", kMaxNesting));
  }

  void ChargeCopy(const Value& value, int64_t depth, const Value& at) {
    copied_.bytes += static_cast<int64_t>(sizeof(Value) + value.text.size());
    for (const Value::Key& key : value.keys)
      copied_.bytes += static_cast<int64_t>(sizeof(key) + key.text.size());
    if (copied_.bytes > copied_.limit()) {
      Refuse(at, absl::StrCat("aliases expand beyond the limit of ", copied_.limit() >> 20, " MiB"));
    }
    if (!value.is_scalar()) CheckDepth(depth, at);
    for (const Value& item : value.items) ChargeCopy(item, depth + 1, at);
  }

  void Open(Value value, const std::string& tag, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    CheckTag(tag, value);
    CheckDepth(std::ssize(open_), value);
    open_.push_back({std::move(value), anchor, style == YAML::EmitterStyle::Flow});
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
    if (!key.is_scalar()) Refuse(key, "a key cannot be a list or a map");
    const std::string text = key.kind == Value::Kind::kNull ? "null" : key.text;
    map.value.keys.push_back({text, key.line, key.column});
    map.has_key = true;
    if (!map.keys.insert(text).second && text != "<<" && is_strict_) {
      Refuse(key, absl::StrCat("the key ", Quoted(text), " is repeated"));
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
      if (source.kind != Value::Kind::kMap) Refuse(source, "<< takes a map or a list of maps");
      map.merged.push_back(std::move(source));
    }
  }

  YamlText& text_;
  bool is_strict_;
  CopyAccount copied_;
  std::vector<Value> documents_;
  std::vector<Container> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  int scalar_start_ = 0;
  int document_start_ = -1;
};

// Adds to `copied` only what it keeps.
absl::StatusOr<std::vector<Value>> ParseYaml(YamlText text, WrittenFor audience, CopyAccount& copied) {
  PGSIM_RETURN_IF_ERROR(text.Prepare());
  std::istringstream stream(text.prepared());
  YamlBuilder builder(text, audience, copied);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YamlRefusal& refusal) {
    return refusal.status;
  } catch (const YAML::Exception& error) {
    return text.SyntaxError(std::max(error.mark.pos, 0), error.msg);
  }
  copied = builder.copied();
  return builder.TakeDocuments();
}

// Where the next document starts. No scalar may hold such a line.
size_t NextDocumentMarker(std::string_view text, size_t from) {
  for (size_t at = text.find("\n---", from); at != text.npos; at = text.find("\n---", at + 1)) {
    if (at + 4 == text.size() || absl::ascii_isspace(text[at + 4])) return at + 1;
  }
  return text.size();
}

}  // namespace

absl::StatusOr<std::vector<Value>> ParseYamlDocuments(const std::string& file, std::string_view text) {
  CopyAccount copied;
  return ParseYaml({file, text, 1}, WrittenFor::kAnotherProgram, copied);
}

std::vector<absl::StatusOr<Value>> ParseOwnYaml(const std::string& file, std::string_view text) {
  std::vector<absl::StatusOr<Value>> documents;
  CopyAccount copied;
  int line = 1;
  for (size_t start = 0; start < text.size();) {
    const auto part = text.substr(start, NextDocumentMarker(text, start) - start);
    absl::StatusOr<std::vector<Value>> parsed = ParseYaml({file, part, line}, WrittenFor::kPgsim, copied);
    if (parsed.ok()) {
      std::move(parsed->begin(), parsed->end(), std::back_inserter(documents));
    } else {
      documents.emplace_back(parsed.status());
    }
    line += static_cast<int>(std::count(part.begin(), part.end(), '\n'));
    start += part.size();
  }
  return documents;
}

}  // namespace pgsim::sim
