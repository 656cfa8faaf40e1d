// Keeps text from a user's file from being more than text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace pgsim::sim {

// The cause to give for text in another encoding.
inline constexpr const char* kNotUtf8 = "this text is not UTF-8; save the file as UTF-8";

bool IsUtf8(std::string_view text);

// Bytes that are not UTF-8, as a file's name may have, become `?`.
std::string ValidUtf8(std::string_view text);

// What could drive a terminal or reorder a line, and bytes that are not UTF-8, become escapes such as `\x1b`.
std::string Printable(std::string_view text);

// The same for a whole report. Line feeds stay, and with `colour` so do the codes that set a colour.
std::string PrintableLines(std::string_view text, bool colour);

// The same for one line of JSON, whose values it keeps.
std::string PrintableJson(std::string json);

// A JSON string, which is also safe on a terminal.
std::string JsonText(std::string_view text);

// Beyond `most` bytes, the two ends with `...` between them.
std::string Shortened(std::string_view text, size_t most);

bool ContinuesCharacter(char byte);

}  // namespace pgsim::sim
