#include "sim/base/characters.h"

#include <array>
#include <bit>
#include <cstdint>

#include "absl/strings/str_cat.h"

namespace pgsim::sim {
namespace {

struct Character {
  std::string_view bytes;
  uint32_t code = 0;  // Of the one byte, if it is not valid.
  bool is_valid = true;

  bool is_control() const {
    const bool sets_direction = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 || sets_direction;
  }
};

Character TakeCharacter(std::string_view& text) {
  constexpr std::array<uint32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  Character character{text.substr(0, 1), lead, lead < 0x80};
  if (const size_t length = std::countl_one(lead); length >= 2 && length <= 4) {
    uint32_t code = lead & (0x7fU >> length);
    size_t read = 1;
    for (; read < length && read < text.size() && ContinuesCharacter(text[read]); ++read)
      code = code * 64 + (static_cast<unsigned char>(text[read]) & 0x3fU);
    const bool is_surrogate = code >= 0xd800 && code < 0xe000;
    if (read == length && code >= kLeastOfLength[length] && code <= 0x10ffff && !is_surrogate)
      character = {text.substr(0, length), code};
  }
  text.remove_prefix(character.bytes.size());
  return character;
}

void AppendPrintable(const Character& character, std::string& shown) {
  if (character.is_valid && !character.is_control()) {
    shown += character.bytes;
  } else if (character.bytes.size() == 1) {
    absl::StrAppend(&shown, "\\x", absl::Hex(character.code, absl::kZeroPad2));
  } else {
    absl::StrAppend(&shown, "\\u", absl::Hex(character.code, absl::kZeroPad4));
  }
}

bool StartsWithColourCode(std::string_view text) {
  if (!text.starts_with("\x1b[")) return false;
  const size_t end = text.find_first_not_of("0123456789;", 2);
  return end != text.npos && text[end] == 'm';
}

}  // namespace

std::string ValidUtf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const Character character = TakeCharacter(text);
    valid += character.is_valid ? character.bytes : "?";
  }
  return valid;
}

std::string Printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) AppendPrintable(TakeCharacter(text), shown);
  return shown;
}

std::string PrintableLines(std::string_view text, bool colour) {
  std::string shown;
  while (!text.empty()) {
    const bool stays = text.front() == '\n' || (colour && StartsWithColourCode(text));
    const Character character = TakeCharacter(text);
    if (stays) {
      shown += character.bytes;
    } else {
      AppendPrintable(character, shown);
    }
  }
  return shown;
}

std::string JsonText(std::string_view text) {
  std::string json = "\"";
  while (!text.empty()) {
    const Character character = TakeCharacter(text);
    if (!character.is_valid) {
      json += '?';
    } else if (character.is_control()) {
      absl::StrAppend(&json, "\\u", absl::Hex(character.code, absl::kZeroPad4));
    } else {
      if (character.code == '"' || character.code == '\\') json += '\\';
      json += character.bytes;
    }
  }
  json += '"';
  return json;
}

std::string Shortened(std::string_view text, size_t most) {
  if (text.size() <= most) return std::string(text);
  size_t head = most / 2;
  size_t tail = text.size() - most / 2;
  while (head > 0 && ContinuesCharacter(text[head])) --head;
  while (tail < text.size() && ContinuesCharacter(text[tail])) ++tail;
  return std::string(text.substr(0, head)).append("...").append(text.substr(tail));
}

}  // namespace pgsim::sim
