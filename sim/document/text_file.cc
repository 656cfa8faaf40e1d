#include "sim/document/text_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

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

}  // namespace

absl::StatusOr<std::vector<std::string>> ListFiles(const std::string& path,
                                                   const std::vector<std::string>& extensions) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::is_directory(path, error)) return std::vector{path};
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    if (std::count(extensions.begin(), extensions.end(), entry->path().extension().string()) > 0)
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
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (const size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    bytes.append(chunk.data(), size);
    if (std::ssize(bytes) > kMaxFileBytes) {
      return FileError(path, absl::StrCat("larger than the limit of ", kMaxFileBytes >> 20, " MiB"));
    }
  }
  if (std::ferror(file.get()) != 0) return CannotRead(path);
  return bytes;
}

absl::StatusOr<std::string> DecodeText(const std::string& file, std::string bytes) {
  const bool little = bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[0] != 0 && bytes[1] == 0);
  const bool big = bytes.starts_with("\xfe\xff") || (bytes.size() > 1 && bytes[0] == 0 && bytes[1] != 0);
  absl::StatusOr<std::string> text = little || big ? FromUtf16(file, bytes, little) : std::move(bytes);
  if (text.ok() && text->starts_with("\xef\xbb\xbf")) text->erase(0, 3);
  return text;
}

}  // namespace pgsim::sim
