#include "sim/document/text_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/place.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

absl::Status FileError(const std::string& path, const std::string& cause) { return Place{path}.Error(cause); }

absl::Status CannotRead(const std::string& path) {
  return FileError(path, "cannot read it: " + std::generic_category().message(errno));
}

absl::Status TooLarge(const std::string& path) {
  return FileError(path, absl::StrCat("larger than the limit of ", kMaxFileBytes >> 20, " MiB"));
}

void AppendUtf8(uint32_t code, std::string& text) {
  const uint32_t trailing = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  constexpr std::array<uint32_t, 4> kLeads = {0x00, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeads[trailing] | (code >> (6 * trailing)));
  for (uint32_t left = trailing; left-- > 0;)
    text += static_cast<char>(0x80U | ((code >> (6 * left)) & 0x3fU));
}

absl::StatusOr<std::string> FromUtf16(const std::string& file, const std::string& bytes, bool little_endian) {
  const auto unit = [&](size_t at) -> uint32_t {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return little_endian ? second * 256 + first : first * 256 + second;
  };
  if (bytes.size() % 2 != 0) return FileError(file, "this UTF-16 text ends in the middle of a character");
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >= 0xd800 && code < 0xe000) {
      at += 2;
      if (code >= 0xdc00 || at == bytes.size() || unit(at) < 0xdc00 || unit(at) >= 0xe000) {
        return FileError(file, absl::StrCat("broken UTF-16 near byte ", at));
      }
      code = 0x10000 + (code - 0xd800) * 1024 + (unit(at) - 0xdc00);
    }
    AppendUtf8(code, text);
  }
  return text;
}

// Text copied from a page or a chat may come in a code fence. Its lines stay, so that positions stay true.
void DropCodeFence(std::string& text) {
  if (!text.starts_with("```")) return;
  const size_t close = text.rfind("\n```");
  if (close == text.npos || absl::StripAsciiWhitespace(text.substr(close)) != "```") return;
  text.erase(close + 1).erase(0, text.find('\n'));
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ListFiles(const std::string& path,
                                                   const std::vector<std::string>& extensions) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::is_directory(path, error)) return std::vector{path};
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code reported_by_the_read;
    if (std::count(extensions.begin(), extensions.end(), entry->path().extension().string()) > 0 &&
        !entry->is_directory(reported_by_the_read))
      files.push_back(entry->path().string());
  }
  if (error) return FileError(path, "cannot list it: " + error.message());
  if (files.empty())
    return FileError(path, "this folder has no " + ListOf(extensions, extensions.size(), "or") + " file");
  std::sort(files.begin(), files.end());
  return files;
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const auto close = [](std::FILE* file) {
    if (file != stdin) static_cast<void>(std::fclose(file));
  };
  const std::unique_ptr<std::FILE, decltype(close)> file(path == "-" ? stdin : std::fopen(path.c_str(), "rb"),
                                                         close);
  if (file == nullptr) return CannotRead(path);
  std::error_code has_no_size;
  const uintmax_t known_size = path == "-" ? 0 : std::filesystem::file_size(path, has_no_size);
  if (!has_no_size && known_size > kMaxFileBytes) return TooLarge(path);
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (const size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    if (bytes.size() + size > kMaxFileBytes) return TooLarge(path);
    bytes.append(chunk.data(), size);
  }
  if (std::ferror(file.get()) != 0) return CannotRead(path);
  return bytes;
}

absl::StatusOr<std::string> DecodeText(const std::string& file, std::string bytes) {
  if (bytes.size() > kMaxFileBytes) return TooLarge(file);
  const bool little = bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[0] != 0 && bytes[1] == 0);
  const bool big = bytes.starts_with("\xfe\xff") || (bytes.size() > 1 && bytes[0] == 0 && bytes[1] != 0);
  absl::StatusOr<std::string> text = little || big ? FromUtf16(file, bytes, little) : std::move(bytes);
  if (!text.ok()) return text;
  // A tool that keeps the mark as text, and adds its own, leaves several.
  size_t start = 0;
  while (text->compare(start, 3, "\xef\xbb\xbf") == 0) start += 3;
  text->erase(0, start);
  DropCodeFence(*text);
  return text;
}

std::string WithLineFeeds(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\r') {
      plain += text[at];
    } else if (!text.substr(at).starts_with("\r\n")) {
      plain += '\n';
    }
  }
  return plain;
}

}  // namespace pgsim::sim
