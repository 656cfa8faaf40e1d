#include "sim/base/characters.h"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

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
  namespace utf = boost::locale::utf;
  const char* next = text.data();
  const uint32_t code = utf::utf_traits<char>::decode(next, text.data() + text.size());
  const Character character = utf::is_valid_codepoint(code)
                                  ? Character{text.substr(0, next - text.data()), code}
                                  : Character{text.substr(0, 1), static_cast<unsigned char>(text[0]), false};
  text.remove_prefix(character.bytes.size());
  return character;
}

bool StartsWithColourCode(std::string_view text) {
  if (!text.starts_with("\x1b[")) return false;
  const size_t end = text.find_first_not_of("0123456789;", 2);
  return end != text.npos && text[end] == 'm';
}

std::string WithEscapes(std::string_view text, bool keeps_lines, bool keeps_colour) {
  std::string shown;
  while (!text.empty()) {
    const bool stays = (keeps_lines && text.front() == '\n') || (keeps_colour && StartsWithColourCode(text));
    const Character character = TakeCharacter(text);
    if (stays || (character.is_valid && !character.is_control())) {
      shown += character.bytes;
    } else if (character.bytes.size() == 1) {
      absl::StrAppend(&shown, "\\x", absl::Hex(character.code, absl::kZeroPad2));
    } else {
      absl::StrAppend(&shown, "\\u", absl::Hex(character.code, absl::kZeroPad4));
    }
  }
  return shown;
}

}  // namespace

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    if (!TakeCharacter(text).is_valid) return false;
  }
  return true;
}

std::string ValidUtf8(std::string_view text) {
  if (IsUtf8(text)) return std::string(text);
  std::string valid;
  while (!text.empty()) {
    const Character character = TakeCharacter(text);
    valid += character.is_valid ? character.bytes : "?";
  }
  return valid;
}

std::string Printable(std::string_view text) { return WithEscapes(text, false, false); }

std::string PrintableLines(std::string_view text, bool colour) { return WithEscapes(text, true, colour); }

std::string PrintableJson(std::string json) {
  if (std::ranges::all_of(json, [](unsigned char byte) { return byte < 0x7f; })) return json;
  return Printable(absl::StrReplaceAll(json, {{"\x7f", "\\u007f"}}));
}

std::string JsonText(std::string_view text) { return PrintableJson(nlohmann::json(ValidUtf8(text)).dump()); }

std::string Shortened(std::string_view text, size_t most) {
  if (text.size() <= most) return std::string(text);
  size_t head = most / 2;
  size_t tail = text.size() - most / 2;
  while (head > 0 && ContinuesCharacter(text[head])) --head;
  while (tail < text.size() && ContinuesCharacter(text[tail])) ++tail;
  return std::string(text.substr(0, head)).append("...").append(text.substr(tail));
}

bool ContinuesCharacter(char byte) { return boost::locale::utf::utf_traits<char>::is_trail(byte); }

}  // namespace pgsim::sim
