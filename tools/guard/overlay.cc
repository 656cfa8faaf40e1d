#include "tools/guard/overlay.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <optional>
#include <string_view>
#include <vector>

#include "tools/guard/guard.h"

// All calls here go straight to the kernel, since the C library's are the ones that are replaced.

namespace pgsim::guard {
namespace {

// A link in the mirror that begins so stands for the unchanged entry that it points to.
constexpr std::string_view kUnchanged = "/./.";
constexpr int kMostLinks = 40;

std::string Mirror() { return ScratchFolder() + "/.pgsim/mirror"; }

bool IsWithin(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

std::optional<std::string> ReadLink(const std::string& path) {
  std::array<char, PATH_MAX> buffer;
  const ssize_t size = syscall(SYS_readlinkat, AT_FDCWD, path.c_str(), buffer.data(), buffer.size());
  return size < 0 ? std::nullopt : std::optional(std::string(buffer.data(), size));
}

std::optional<struct stat> StatusOf(const std::string& path) {
  struct stat status{};
  if (syscall(SYS_newfstatat, AT_FDCWD, path.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return status;
}

// One entry on the way down from the root.
struct Entry {
  std::string seen;     // Its path for the program.
  std::string real;     // Where it lies.
  bool is_own = false;  // It lies in the mirror, or would if it existed.
};

void PushNames(std::string_view path, std::vector<std::string>& names) {
  while (!path.empty()) {
    const size_t slash = path.rfind('/');
    const std::string_view name = path.substr(slash + 1);
    if (!name.empty() && name != ".") names.emplace_back(name);
    path = path.substr(0, slash == std::string_view::npos ? 0 : slash);
  }
}

bool IsExempt(std::string_view path) {
  return IsWithin(path, "/dev") || IsWithin(path, "/proc") || IsWithin(path, "/sys") ||
         IsWithin(path, ScratchFolder());
}

// From the root to the entry that the absolute path names.
std::vector<Entry> Walk(const std::string& path, bool follows_link) {
  const bool has_mirror = StatusOf(Mirror()).has_value();
  std::vector<Entry> trail = {{"", has_mirror ? Mirror() : "", has_mirror}};
  std::vector<std::string> names;
  PushNames(path, names);
  for (int links = 0; !names.empty();) {
    const std::string name = std::move(names.back());
    names.pop_back();
    if (name == "..") {
      if (trail.size() > 1) trail.pop_back();
      continue;
    }
    Entry entry{trail.back().seen + "/" + name, trail.back().real + "/" + name, trail.back().is_own};
    if (IsExempt(entry.seen)) {
      trail.push_back({entry.seen, entry.seen});
      continue;
    }
    std::optional<std::string> target = ReadLink(entry.real);
    if (target && entry.is_own && target->starts_with(kUnchanged)) {
      entry = {entry.seen, target->substr(kUnchanged.size())};
      target = ReadLink(entry.real);
    }
    if (target && (follows_link || !names.empty()) && ++links < kMostLinks) {
      if (target->starts_with('/')) trail.resize(1);
      PushNames(*target, names);
    } else {
      trail.push_back(std::move(entry));
    }
  }
  return trail;
}

void MirrorFolder(const std::string& from, const std::string& to) {
  syscall(SYS_unlinkat, AT_FDCWD, to.c_str(), 0);
  if (syscall(SYS_mkdirat, AT_FDCWD, to.c_str(), 0777) != 0) return;
  const auto folder = static_cast<int>(
      syscall(SYS_openat, AT_FDCWD, (from + "/").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  alignas(dirent64) std::array<char, 1 << 15> buffer;
  for (ssize_t size = 0; (size = syscall(SYS_getdents64, folder, buffer.data(), buffer.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&buffer[at]);
      const std::string name = std::string("/") + entry->d_name;
      at += entry->d_reclen;
      if (name != "/." && name != "/..")
        syscall(SYS_symlinkat, std::string(kUnchanged).append(from).append(name).c_str(), AT_FDCWD,
                (to + name).c_str());
    }
  }
  close(folder);
}

void MirrorFile(const std::string& from, const std::string& to, mode_t mode, bool keeps_content) {
  syscall(SYS_unlinkat, AT_FDCWD, to.c_str(), 0);
  const auto copy = static_cast<int>(
      syscall(SYS_openat, AT_FDCWD, to.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  const auto source =
      keeps_content ? static_cast<int>(syscall(SYS_openat, AT_FDCWD, from.c_str(), O_RDONLY | O_CLOEXEC))
                    : -1;
  while (source >= 0 && sendfile(copy, source, nullptr, INT_MAX) > 0) {
  }
  close(source);
  close(copy);
}

// Where a change to the last entry goes. It is never one of the user's files.
std::string MakeOwn(const std::vector<Entry>& trail, Intent intent) {
  const Entry& last = trail.back();
  if (IsExempt(last.seen)) return last.real;
  const std::string own = Mirror() + last.seen;
  for (const Entry& entry : trail) {
    const std::optional<struct stat> status =
        entry.is_own ? std::nullopt : StatusOf(entry.real.empty() ? "/" : entry.real);
    if (!status) continue;
    // What lies below an entry's mirror is reached through its links, whichever folder they point into.
    const std::string mirror = Mirror() + entry.seen;
    if (S_ISDIR(status->st_mode)) {
      MirrorFolder(entry.real, mirror);
    } else if (&entry != &last || intent == Intent::kName) {
      break;
    } else if (S_ISREG(status->st_mode)) {
      MirrorFile(entry.real, mirror, status->st_mode & ALLPERMS, intent == Intent::kChange);
    } else if (const std::optional<std::string> target = ReadLink(entry.real)) {
      syscall(SYS_unlinkat, AT_FDCWD, mirror.c_str(), 0);
      syscall(SYS_symlinkat, target->c_str(), AT_FDCWD, mirror.c_str());
    }
  }
  return own;
}

std::string Absolute(int folder, const char* path) {
  if (path[0] == '/') return AsProgramSees(path);
  const std::string base =
      folder == AT_FDCWD
          ? WorkingFolder()
          : AsProgramSees(ReadLink("/proc/self/fd/" + std::to_string(folder)).value_or("/proc"));
  return base + "/" + path;
}

}  // namespace

Place::Place(int folder, const char* path, Intent intent, bool follows_link) : folder_(folder), given_(path) {
  if (!IsGuarded(kWrites) || path == nullptr || path[0] == '\0') return;
  const int cause = errno;
  if (intent != Intent::kRead || StatusOf(Mirror())) {
    const bool names_folder = std::string_view(path).ends_with('/');
    const std::vector<Entry> trail =
        Walk(Absolute(folder, path), follows_link || (names_folder && intent == Intent::kRead));
    moved_ = intent == Intent::kRead ? trail.back().real : MakeOwn(trail, intent);
    if (names_folder || moved_.empty()) moved_ += '/';
    is_moved_ = true;
    folder_ = AT_FDCWD;
  }
  errno = cause;
}

std::string AsProgramSees(const std::string& path) {
  const std::string mirror = Mirror();
  if (!IsWithin(path, mirror)) return path;
  return path.size() == mirror.size() ? "/" : path.substr(mirror.size());
}

std::string Canonical(const char* path) {
  const std::string seen = Walk(Absolute(AT_FDCWD, path), true).back().seen;
  return seen.empty() ? "/" : seen;
}

std::string WorkingFolder() {
  std::array<char, PATH_MAX> buffer;
  return syscall(SYS_getcwd, buffer.data(), buffer.size()) < 0 ? "" : AsProgramSees(buffer.data());
}

}  // namespace pgsim::guard
