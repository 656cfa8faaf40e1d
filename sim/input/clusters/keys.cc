#include "sim/input/clusters/keys.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/base/status.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

bool IsAmong(const std::string& key, const std::vector<std::string>& keys) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

std::string BareLetters(const std::string& key) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(key), {{"_", ""}, {"-", ""}, {" ", ""}});
}

// Stricter than a suggestion: `workerGroupSpec` is a slip, but `headService` is not one for `head`.
std::string KeyMeantBy(const std::string& key, const std::vector<std::string>& keys) {
  for (const std::string& known : keys) {
    if (BareLetters(known) == BareLetters(key)) return known;
  }
  for (const std::string& known : Similar(key, keys)) {
    if (std::abs(std::ssize(known) - std::ssize(key)) <= 2) return known;
  }
  return "";
}

bool IsInvisible(uint32_t code) {
  return code == 0xa0 || code == 0xad || code == 0x34f || code == 0x61c || code == 0x1680 || code == 0x180e ||
         (code >= 0x2000 && code <= 0x200f) || (code >= 0x2028 && code <= 0x202f) ||
         (code >= 0x205f && code <= 0x206f) || code == 0x2800 || code == 0x3000 || code == 0x3164 ||
         (code >= 0xfe00 && code <= 0xfe0f) || code == 0xfeff || (code >= 0x7f && code <= 0x9f);
}

}  // namespace

void CheckKeys(const MaybeInput& map, const KnownKeys& known, Import& import) {
  if (!map || !map->is_map()) return;
  for (const auto& [key, value] : map->Entries()) {
    if (IsAmong(key, known.shaping) || IsAmong(key, known.harmless)) continue;
    const bool is_empty = value.is_null() || (value.value().items.empty() && value.value().text.empty());
    const std::string unknown = "unknown field " + Quoted(key);
    if (IsAmong(key, known.misplaced)) {
      if (!is_empty)
        import.Refuse(value.location(), key, Quoted(key) + " has no effect at this place in the file");
    } else if (const std::string meant = KeyMeantBy(key, known.shaping); !meant.empty()) {
      const std::string cause = absl::StrCat(unknown, "; did you mean ", Quoted(meant), "?");
      if (import.overrides.Ignores(key)) {
        import.Refuse(value.location(), key, cause);
      } else {
        value.Fail(absl::StrCat(cause, " If not, give ", SetFlag("", "ignore", key)));
      }
    } else if (known.is_closed && !is_empty) {
      import.Refuse(value.location(), key, unknown + ", which may bear on placement");
    }
  }
}

std::string InvisibleCharacterIn(const std::string& text) {
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    uint32_t code = lead < 0x80 ? lead : lead & (lead < 0xe0 ? 0x1fU : 0x0fU);
    for (; lead >= 0x80 && at < text.size() && ContinuesCharacter(text[at]); ++at)
      code = (code << 6U) | (static_cast<unsigned char>(text[at]) & 0x3fU);
    if (lead >= 0xf0 || !IsInvisible(code)) continue;
    return absl::StrCat(code == 0xa0 || code == 0x202f ? "a no-break space" : "an invisible character",
                        " (U+", absl::AsciiStrToUpper(absl::StrCat(absl::Hex(code, absl::kZeroPad4))), ")");
  }
  return "";
}

absl::Status CheckKeysAreVisible(const Input& input) {
  if (input.is_list()) {
    for (const Input& item : input.Items()) PGSIM_RETURN_IF_ERROR(CheckKeysAreVisible(item));
  }
  if (!input.is_map()) return absl::OkStatus();
  for (const Value::Key& key : input.value().keys) {
    const std::string found = InvisibleCharacterIn(key.text);
    if (found.empty()) continue;
    return SourceLocation{input.location().file, key.line, key.column, input.location().path}.Error(
        absl::StrCat("the key ", Quoted(key.text), " holds ", found,
                     ", so it is not the key that it looks like; retype it"));
  }
  for (const auto& entry : input.Entries()) PGSIM_RETURN_IF_ERROR(CheckKeysAreVisible(entry.second));
  return absl::OkStatus();
}

}  // namespace pgsim::sim
