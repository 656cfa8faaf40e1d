#include "sim/base/fields.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/base/limits.h"
#include "sim/base/quantity.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

const char* FaultInText(const std::string& text) {
  if (std::ranges::any_of(text, [](char c) { return absl::ascii_iscntrl(c); }))
    return "a control character cannot stand in a name or a value";
  return IsUtf8(text) ? nullptr : kNotUtf8;
}

std::string Found(const Value& value) {
  switch (value.kind) {
    case Value::Kind::kNull:
      return "null";
    case Value::Kind::kText:
      return Quoted(value.text);
    case Value::Kind::kList:
      return "a list";
    case Value::Kind::kMap:
      return "a map";
    case Value::Kind::kFlag:
    case Value::Kind::kNumber:
      break;
  }
  return Shortened(value.text, kMaxNameBytes);
}

// Also one in quotes, as templates and spreadsheets write them.
std::optional<double> PlainNumber(const Value& value) {
  if (value.kind == Value::Kind::kNumber) return value.number;
  double number = 0;
  if (value.kind == Value::Kind::kText && absl::SimpleAtod(value.text, &number) && std::isfinite(number))
    return number;
  return std::nullopt;
}

void CheckWords(const Input& input, const FieldType& type) {
  if (type.form == Form::kList && type.parts.front().form == Form::kWord) {
    for (const Input& item : input.Items()) item.OneOf(type.parts.front().words);
  } else if (type.form == Form::kWord ||
             (type.form == Form::kWordOfAnyCase &&
              std::ranges::count(type.words, absl::AsciiStrToLower(input.Text())) == 0)) {
    input.OneOf(type.words);
  } else if (type.form == Form::kText && (input.is_list() || input.is_map())) {
    input.Text();
  }
}

const FieldTable* FindRecord(const FieldType& type, const std::string& name) {
  for (const FieldType& part : type.parts) {
    if (const FieldTable* found = FindRecord(part, name)) return found;
  }
  return type.name == name ? &type.fields : nullptr;
}

}  // namespace

void Input::Fail(const std::string& cause) const {
  if (ok()) reading_->status = location().Error(cause);
}

void Input::FailType(const std::string& what) const {
  Fail(absl::StrCat("expected ", what, ", found ", Found(*value_)));
}

void Input::CountGeneratedSteps(int64_t steps) const {
  reading_->generated_steps += steps;
  if (reading_->generated_steps > kMaxGeneratedSteps)
    Fail(absl::StrCat("the frameworks make more than the limit of ", kMaxGeneratedSteps, " steps"));
}

void Input::FailAtKey(size_t position, const std::string& cause) const {
  const Value::Key& key = value_->keys[position];
  if (ok())
    reading_->status =
        SourceLocation{reading_->file, key.line, key.column, Entry(position).path_}.Error(cause);
}

// Only YAML can write such a number, and its versions disagree on it.
void Input::RefuseOctal() const {
  const std::string& text = value_->text;
  const size_t first = text.find_first_not_of("+-");
  if (value_->kind == Value::Kind::kNumber && first != text.npos && text[first] == '0' &&
      std::abs(value_->number) >= 8 && text.find_first_of(".eE") == text.npos) {
    Fail("some YAML readers take a leading zero for octal; leave it out");
  }
}

void Input::RefuseLongName(const std::string& name) const {
  if (name.size() > kMaxNameBytes)
    Fail(absl::StrCat("a name is longer than the limit of ", kMaxNameBytes, " bytes"));
}

std::string Input::Text() const {
  if (is_null() || !value_->is_scalar()) FailType("a string");
  if (const char* fault = FaultInText(value_->text)) Fail(fault);
  return value_->text;
}

std::string Input::OneOf(const std::vector<std::string>& words) const {
  std::string word = Text();
  if (std::find(words.begin(), words.end(), word) == words.end()) {
    Fail(absl::StrCat(Quoted(word), " is not one of ", ListOf(words, 30, "or"), DidYouMean(word, words)));
  }
  return word;
}

bool Input::Flag() const {
  const std::string word = absl::AsciiStrToLower(value_->text);
  if (word != "true" && word != "false") FailType("true or false");
  return word == "true";
}

double Input::Quantity() const {
  RefuseOctal();
  double quantity = value_->number;
  if (value_->kind == Value::Kind::kText) {
    const absl::StatusOr<double> parsed = ParseQuantity(value_->text);
    if (!parsed.ok()) Fail(std::string(parsed.status().message()));
    quantity = parsed.value_or(0);
  } else if (value_->kind != Value::Kind::kNumber) {
    FailType("an amount, such as 4 or \"16GiB\"");
  }
  if (std::abs(quantity) <= kMaxQuantity) return quantity;
  Fail(absl::StrCat(Found(*value_), " is beyond Ray's limit of 10^14"));
  return 0;
}

double Input::Seconds() const {
  RefuseOctal();
  const double seconds = PlainNumber(*value_).value_or(-1);
  if (seconds >= 0 && seconds <= kMaxSeconds) return seconds;
  FailType(absl::StrCat("a number of seconds from 0 to ", Decimal(kMaxSeconds)));
  return 0;
}

int Input::Integer(int64_t least, int64_t most) const {
  RefuseOctal();
  const double number = PlainNumber(*value_).value_or(0.5);
  if (value_->kind == Value::Kind::kText && value_->text.ends_with(".000") && number >= 1 && number < 1000)
    Fail(absl::StrCat(Found(*value_), " is ambiguous; write ", number, " or ", number, "000"));
  if (number == std::floor(number) && number >= static_cast<double>(least) &&
      number <= static_cast<double>(most)) {
    return static_cast<int>(number);
  }
  FailType(least == INT32_MIN ? "a whole number" : absl::StrCat("a whole number from ", least, " to ", most));
  // The bounds may come from a field that was itself bad, and so may cross.
  return static_cast<int>(std::max(least, std::min<int64_t>(0, most)));
}

std::vector<Input> Input::Items() const {
  if (!is_list()) {
    FailType("a list");
    return {};
  }
  std::vector<Input> items;
  items.reserve(value_->items.size());
  for (const Value& item : value_->items)
    items.emplace_back(item, *reading_, PathToItem(path_, items.size()));
  return items;
}

std::vector<Input> Input::OneOrMore() const {
  if (!is_list()) return {*this};
  if (value_->items.empty()) Fail("the list is empty");
  return Items();
}

Input Input::Entry(size_t position) const {
  return {value_->items[position], *reading_, PathToEntry(path_, value_->keys[position].text)};
}

std::vector<std::pair<std::string, Input>> Input::Entries() const {
  if (!is_map()) FailType("a map");
  std::vector<std::pair<std::string, Input>> entries;
  for (size_t position = 0; position < value_->keys.size(); ++position) {
    if (const char* fault = FaultInText(value_->keys[position].text)) FailAtKey(position, fault);
    entries.emplace_back(value_->keys[position].text, Entry(position));
  }
  return entries;
}

std::optional<Input> Input::Find(const std::string& key) const {
  const Value* found = value_->Find(key);
  if (found == nullptr || found->kind == Value::Kind::kNull) return std::nullopt;
  return Entry(found - value_->items.data());
}

std::map<std::string, double> Input::Quantities() const {
  std::map<std::string, double> quantities;
  for (const auto& [name, amount] : Entries()) {
    if (name.empty()) amount.Fail("a resource needs a name");
    amount.RefuseLongName(name);
    if (!amount.is_null()) quantities[name] = amount.Quantity();
  }
  return quantities;
}

std::map<std::string, std::string> Input::Texts() const {
  std::map<std::string, std::string> texts;
  for (const auto& [key, text] : Entries()) {
    if (!text.is_null()) texts[key] = text.Text();
  }
  return texts;
}

FieldType Words(std::vector<std::string> words, Form form) {
  FieldType type(form);
  type.words = std::move(words);
  return type;
}

FieldType AnyOf(std::vector<FieldType> alternatives) {
  FieldType type(Form::kAnyOf);
  type.parts = std::move(alternatives);
  return type;
}

FieldType Many(FieldType item) {
  FieldType type(Form::kList);
  type.parts = {std::move(item)};
  return type;
}

FieldType MapOf(FieldType item, FieldTable well_known) {
  FieldType type(Form::kMap);
  type.parts = {std::move(item)};
  type.fields = std::move(well_known);
  return type;
}

FieldType Record(std::string name, FieldTable fields) {
  FieldType type(Form::kRecord);
  type.name = std::move(name);
  type.fields = std::move(fields);
  return type;
}

FieldType Within(FieldType type, double least, std::optional<double> most) {
  type.least = least;
  type.most = most;
  return type;
}

Field::Field(const std::string& names, FieldType its_type, std::string its_meaning, const std::string& unset)
    : spellings(absl::StrSplit(names, '|')),
      type(std::move(its_type)),
      meaning(std::move(its_meaning)),
      is_required(unset == kRequired) {
  if (!is_required && !unset.empty()) fallback = {.kind = Value::Kind::kText, .text = unset};
}

FieldTable operator+(FieldTable table, const FieldTable& more) {
  for (const Field& field : more) {
    std::erase_if(table, [&](const Field& old) { return old.name() == field.name(); });
    table.push_back(field);
  }
  return table;
}

std::vector<std::string> KeysOf(const FieldTable& table) {
  std::vector<std::string> keys;
  for (const Field& field : table) {
    const std::string section = field.name().substr(0, field.name().find('.'));
    if (section != field.name() && std::ranges::count(keys, section) == 0) keys.push_back(section);
    keys.insert(keys.end(), field.spellings.begin(), field.spellings.end());
  }
  return keys;
}

Fields::Fields(Input input, const FieldTable& table) : input_(std::move(input)), table_(&table) {
  if (!input_.is_map()) input_.FailType("a map");
  const std::vector<Value::Key>& keys = input_.value().keys;
  for (size_t position = 0; position < keys.size() && input_.ok(); ++position) {
    const std::string& key = keys[position].text;
    if (const auto field = std::ranges::find(table, key, &Field::name); field != table.end()) {
      if (const std::optional<Input> given = input_.Find(key)) CheckWords(*given, field->type);
    } else if (const std::vector<std::string> known = KeysOf(table); std::ranges::count(known, key) == 0) {
      // Dots may lead on into a map that they lead to.
      const auto holds_it = [&](const Field& row) {
        return row.type.form == Form::kMap && row.name().find('.') != std::string::npos &&
               key.starts_with(row.name() + ".");
      };
      if (std::ranges::any_of(table, holds_it)) continue;
      const std::string hint = DidYouMean(key, known);
      input_.FailAtKey(position,
                       absl::StrCat("unknown field ", Quoted(key),
                                    hint.empty() ? "; the fields here are " + ListOf(known, 40) : hint));
    }
  }
  for (const Field& field : table) {
    if (field.is_required) Get(field.name());
  }
}

Input Fields::Get(const std::string& key) const {
  if (std::optional<Input> found = input_.Find(key)) return *std::move(found);
  const auto field = std::ranges::find(*table_, key, &Field::name);
  if (field == table_->end()) throw std::logic_error("no row for the field " + key);
  if (field->fallback.text.empty()) input_.Fail(absl::StrCat("the field ", Quoted(key), " is missing"));
  return {field->fallback, *input_.reading_};
}

const FieldTable& Fields::TableOf(const std::string& name) const {
  for (const Field& field : *table_) {
    if (const FieldTable* found = FindRecord(field.type, name)) return *found;
  }
  throw std::logic_error("no record named " + name);
}

std::optional<Input> Fields::Either(const std::string& key, const std::string& other) const {
  std::optional<Input> first = input_.Find(key);
  std::optional<Input> second = input_.Find(other);
  if (first && second) second->Fail(absl::StrCat("this is the same as ", Quoted(key), "; give one of them"));
  return first ? first : second;
}

std::string Fields::TextIfSet(const std::string& key) const {
  const std::optional<Input> field = input_.Find(key);
  return field ? field->Text() : "";
}

std::optional<double> Fields::QuantityIfSet(const std::string& key) const {
  const std::optional<Input> field = input_.Find(key);
  return field ? std::optional(field->Quantity()) : std::nullopt;
}

std::string Fields::Name() const {
  const Input field = Get("name");
  std::string name = field.Text();
  if (name.empty() || name.find_first_of("[]") != std::string::npos) {
    field.Fail("a name cannot be empty or hold a square bracket");
  }
  field.RefuseLongName(name);
  return name;
}

}  // namespace pgsim::sim
