#include "sim/input/documents/text_file.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "sim/base/limits.h"
#include "sim/base/source_location.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/documents/line_counter.h"

namespace pgsim::sim {
namespace {

absl::Status FileError(const std::string& path, const std::string& cause) {
  return SourceLocation{path}.Error(cause);
}

absl::Status CannotRead(const std::string& path) {
  return FileError(path, "cannot read it: " + std::generic_category().message(errno));
}

absl::Status TooLarge(const std::string& path) {
  return FileError(path, absl::StrCat("larger than the limit of ", kMaxFileBytes >> 20, " MiB"));
}

// What a byte-order mark declares, by iconv's name for it. UTF-32's first mark begins like UTF-16's.
const char* MarkedEncoding(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ? "UTF-16" : nullptr;
}

SourceLocation EndOf(const std::string& file, std::string_view text) {
  LineCounter position(text);
  position.MoveTo(text.size());
  return {file, position.line(), position.column()};
}

absl::StatusOr<std::string> ToUtf8(const std::string& file, std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1)
    return FileError(file, absl::StrCat("this system cannot read ", encoding, "; save the file as UTF-8"));
  std::string text(bytes.size() * 3 / 2, '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (unread == 0) return text;
  return EndOf(file, text).Error(absl::StrCat("the byte-order mark says ", encoding, ", but this is not"));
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
  if (const char* encoding = MarkedEncoding(bytes)) {
    PGSIM_ASSIGN_OR_RETURN(bytes, ToUtf8(file, std::move(bytes), encoding));
  }
  // A tool that keeps the mark as text, and adds its own, leaves several.
  absl::string_view unmarked = bytes;
  while (absl::ConsumePrefix(&unmarked, "\xef\xbb\xbf")) {
  }
  std::string text = absl::StrReplaceAll(unmarked, {{"\r\n", "\n"}});
  std::ranges::replace(text, '\r', '\n');
  if (const size_t zero = text.find('\0'); zero != text.npos) {
    return EndOf(file, text.substr(0, zero))
        .Error("a zero byte: this is no text, or UTF-16 without a byte-order mark; save it as UTF-8");
  }
  DropCodeFence(text);
  return text;
}

}  // namespace pgsim::sim
