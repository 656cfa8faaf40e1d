// The C library's calls that name a file, each sent to its place in the overlay.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tools/guard/guard.h"
#include "tools/guard/overlay.h"

// The C library fixes these signatures.
// NOLINTBEGIN(bugprone-easily-swappable-parameters, cert-dcl50-cpp)

namespace pgsim::guard {
namespace {

template <typename... Rest>
int CallAt(int number, const Place& place, Rest... rest) {
  return static_cast<int>(syscall(number, place.folder(), place.path(), rest...));
}

bool Follows(int flags) { return (flags & AT_SYMLINK_NOFOLLOW) == 0; }

bool Exists(int folder, const char* path) {
  struct stat status{};
  return CallAt(SYS_newfstatat, Place(folder, path, Intent::kRead, false), &status, AT_SYMLINK_NOFOLLOW) == 0;
}

// To ask for what is there already changes nothing, so it needs no mirror.
Place PlaceToMake(int folder, const char* path) {
  return {folder, path, IsGuarded(kWrites) && Exists(folder, path) ? Intent::kRead : Intent::kName, false};
}

int Open(int folder, const char* path, int flags, mode_t mode) {
  if ((flags & O_CREAT) != 0 && (flags & O_EXCL) != 0)
    return CallAt(SYS_openat, PlaceToMake(folder, path), flags, mode);
  const Intent intent = (flags & O_TRUNC) != 0                 ? Intent::kReplace
                        : (flags & (O_ACCMODE | O_CREAT)) != 0 ? Intent::kChange
                                                               : Intent::kRead;
  return CallAt(SYS_openat, Place(folder, path, intent, (flags & O_NOFOLLOW) == 0), flags, mode);
}

Place PlaceToStream(const char* path, const char* mode) {
  const bool changes = mode[0] == 'a' || std::strchr(mode, '+') != nullptr;
  return {AT_FDCWD, path, mode[0] == 'w' ? Intent::kReplace : changes ? Intent::kChange : Intent::kRead};
}

int Stat(int folder, const char* path, void* status, int flags) {
  return CallAt(SYS_newfstatat, Place(folder, path, Intent::kRead, Follows(flags)), status, flags);
}

int Unlink(int folder, const char* path, int flags) {
  return CallAt(SYS_unlinkat, Place(folder, path, Intent::kName, false), flags);
}

int Rename(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  const Place source(from_folder, from, Intent::kChange, false);
  const Place target(to_folder, to, Intent::kName, false);
  return CallAt(SYS_renameat2, source, target.folder(), target.path(), flags);
}

int Link(int from_folder, const char* from, int to_folder, const char* to, int flags) {
  const Place source(from_folder, from, Intent::kChange, (flags & AT_SYMLINK_FOLLOW) != 0);
  const Place target = PlaceToMake(to_folder, to);
  return CallAt(SYS_linkat, source, target.folder(), target.path(), flags);
}

int Symlink(const char* target, int folder, const char* path) {
  const Place place = PlaceToMake(folder, path);
  return static_cast<int>(syscall(SYS_symlinkat, target, place.folder(), place.path()));
}

// Fills in the last six letters of the pattern, as `make` does for a copy that lies in the overlay.
template <typename Make>
auto MakeTemporary(char* pattern, int suffix, const Make& make) {
  constexpr size_t kLetters = 6;
  std::string moved = Place(AT_FDCWD, pattern, Intent::kName, false).path();
  const auto made = make(moved.data());
  const size_t tail = std::min(kLetters + suffix, std::strlen(pattern));
  moved.copy(pattern + std::strlen(pattern) - tail, tail, moved.size() - tail);
  return made;
}

char* CopyOut(const std::string& text, char* buffer, size_t size) {
  if (buffer == nullptr) return strdup(text.c_str());
  if (text.size() >= size) return errno = ERANGE, nullptr;
  return static_cast<char*>(std::memcpy(buffer, text.c_str(), text.size() + 1));
}

}  // namespace

PGSIM_REPLACE(int, OpenCall, "open", (const char* path, int flags, ...)) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  return Open(AT_FDCWD, path, flags, mode);
}
PGSIM_ALIAS("open64", "open");

PGSIM_REPLACE(int, OpenAtCall, "openat", (int folder, const char* path, int flags, ...)) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  return Open(folder, path, flags, mode);
}
PGSIM_ALIAS("openat64", "openat");

PGSIM_REPLACE(int, CheckedOpenCall, "__open_2", (const char* path, int flags)) {
  return Open(AT_FDCWD, path, flags, 0);
}
PGSIM_ALIAS("__open64_2", "__open_2");

PGSIM_REPLACE(int, CheckedOpenAtCall, "__openat_2", (int folder, const char* path, int flags)) {
  return Open(folder, path, flags, 0);
}
PGSIM_ALIAS("__openat64_2", "__openat_2");

PGSIM_REPLACE(int, CreatCall, "creat", (const char* path, mode_t mode)) {
  return Open(AT_FDCWD, path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}
PGSIM_ALIAS("creat64", "creat");

PGSIM_REPLACE(FILE*, FopenCall, "fopen", (const char* path, const char* mode)) {
  return Original<FILE*(const char*, const char*)>("fopen")(PlaceToStream(path, mode).path(), mode);
}
PGSIM_ALIAS("fopen64", "fopen");

PGSIM_REPLACE(FILE*, FreopenCall, "freopen", (const char* path, const char* mode, FILE* stream)) {
  return Original<FILE*(const char*, const char*, FILE*)>("freopen")(PlaceToStream(path, mode).path(), mode,
                                                                     stream);
}
PGSIM_ALIAS("freopen64", "freopen");

PGSIM_REPLACE(int, MkostempsCall, "mkostemps", (char* pattern, int suffix, int flags)) {
  return MakeTemporary(pattern, suffix, [&](char* moved) {
    return Original<int(char*, int, int)>("mkostemps")(moved, suffix, flags);
  });
}
PGSIM_ALIAS("mkostemps64", "mkostemps");

PGSIM_REPLACE(int, MkstempsCall, "mkstemps", (char* pattern, int suffix)) {
  return MkostempsCall(pattern, suffix, 0);
}
PGSIM_ALIAS("mkstemps64", "mkstemps");

PGSIM_REPLACE(int, MkostempCall, "mkostemp", (char* pattern, int flags)) {
  return MkostempsCall(pattern, 0, flags);
}
PGSIM_ALIAS("mkostemp64", "mkostemp");

PGSIM_REPLACE(int, MkstempCall, "mkstemp", (char* pattern)) { return MkostempsCall(pattern, 0, 0); }
PGSIM_ALIAS("mkstemp64", "mkstemp");

PGSIM_REPLACE(char*, MkdtempCall, "mkdtemp", (char* pattern)) {
  return MakeTemporary(pattern, 0,
                       [](char* moved) { return Original<char*(char*)>("mkdtemp")(moved) != nullptr; })
             ? pattern
             : nullptr;
}

PGSIM_REPLACE(int, StatCall, "stat", (const char* path, void* status)) {
  return Stat(AT_FDCWD, path, status, 0);
}
PGSIM_ALIAS("stat64", "stat");

PGSIM_REPLACE(int, LstatCall, "lstat", (const char* path, void* status)) {
  return Stat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
PGSIM_ALIAS("lstat64", "lstat");

PGSIM_REPLACE(int, StatAtCall, "fstatat", (int folder, const char* path, void* status, int flags)) {
  return Stat(folder, path, status, flags);
}
PGSIM_ALIAS("fstatat64", "fstatat");

// Wheels are built against an older C library, which had these in place of the three above.
PGSIM_REPLACE(int, OldStatCall, "__xstat", (int /*version*/, const char* path, void* status)) {
  return Stat(AT_FDCWD, path, status, 0);
}
PGSIM_ALIAS("__xstat64", "__xstat");

PGSIM_REPLACE(int, OldLstatCall, "__lxstat", (int /*version*/, const char* path, void* status)) {
  return Stat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
PGSIM_ALIAS("__lxstat64", "__lxstat");

PGSIM_REPLACE(int, OldStatAtCall, "__fxstatat",
              (int /*version*/, int folder, const char* path, void* status, int flags)) {
  return Stat(folder, path, status, flags);
}
PGSIM_ALIAS("__fxstatat64", "__fxstatat");

PGSIM_REPLACE(int, StatxCall, "statx",
              (int folder, const char* path, int flags, unsigned mask, void* status)) {
  return CallAt(SYS_statx, Place(folder, path, Intent::kRead, Follows(flags)), flags, mask, status);
}

PGSIM_REPLACE(int, StatvfsCall, "statvfs", (const char* path, void* status)) {
  return Original<int(const char*, void*)>("statvfs")(Place(AT_FDCWD, path, Intent::kRead).path(), status);
}
PGSIM_ALIAS("statvfs64", "statvfs");

PGSIM_REPLACE(int, AccessCall, "access", (const char* path, int mode)) {
  return CallAt(SYS_faccessat, Place(AT_FDCWD, path, Intent::kRead), mode);
}
PGSIM_ALIAS("eaccess", "access");
PGSIM_ALIAS("euidaccess", "access");

PGSIM_REPLACE(int, AccessAtCall, "faccessat", (int folder, const char* path, int mode, int flags)) {
  const Place place(folder, path, Intent::kRead, Follows(flags));
  return Original<int(int, const char*, int, int)>("faccessat")(place.folder(), place.path(), mode, flags);
}

PGSIM_REPLACE(ssize_t, ReadlinkAtCall, "readlinkat",
              (int folder, const char* path, char* buffer, size_t size)) {
  return CallAt(SYS_readlinkat, Place(folder, path, Intent::kRead, false), buffer, size);
}

PGSIM_REPLACE(ssize_t, ReadlinkCall, "readlink", (const char* path, char* buffer, size_t size)) {
  return ReadlinkAtCall(AT_FDCWD, path, buffer, size);
}

PGSIM_REPLACE(char*, RealpathCall, "realpath", (const char* path, char* buffer)) {
  if (!IsGuarded(kWrites) || path == nullptr) {
    std::array<char, PATH_MAX> found;
    // The version of it that is found first does not take a null buffer.
    const char* result = Original<char*(const char*, char*)>("realpath")(path, found.data());
    return result == nullptr ? nullptr : CopyOut(result, buffer, PATH_MAX);
  }
  return AccessCall(path, F_OK) == 0 ? CopyOut(Canonical(path), buffer, PATH_MAX) : nullptr;
}

PGSIM_REPLACE(ssize_t, ListxattrCall, "listxattr", (const char* path, char* names, size_t size)) {
  return syscall(SYS_listxattr, Place(AT_FDCWD, path, Intent::kRead).path(), names, size);
}

PGSIM_REPLACE(int, SetxattrCall, "setxattr",
              (const char* path, const char* name, const void* value, size_t size, int flags)) {
  return static_cast<int>(
      syscall(SYS_setxattr, Place(AT_FDCWD, path, Intent::kChange).path(), name, value, size, flags));
}

PGSIM_REPLACE(DIR*, OpendirCall, "opendir", (const char* path)) {
  return Original<DIR*(const char*)>("opendir")(Place(AT_FDCWD, path, Intent::kRead).path());
}

PGSIM_REPLACE(dirent64*, ReaddirCall, "readdir", (DIR * folder)) {
  static auto* const original = Original<dirent64*(DIR*)>("readdir64");
  dirent64* entry = original(folder);
  // It may be one of the mirror's links, so the caller has to ask.
  if (entry != nullptr && entry->d_type == DT_LNK && IsGuarded(kWrites)) entry->d_type = DT_UNKNOWN;
  return entry;
}
PGSIM_ALIAS("readdir64", "readdir");

PGSIM_REPLACE(int, ChdirCall, "chdir", (const char* path)) {
  return static_cast<int>(syscall(SYS_chdir, Place(AT_FDCWD, path, Intent::kRead).path()));
}

PGSIM_REPLACE(char*, GetcwdCall, "getcwd", (char* buffer, size_t size)) {
  if (!IsGuarded(kWrites)) return Original<char*(char*, size_t)>("getcwd")(buffer, size);
  const std::string folder = WorkingFolder();
  return folder.empty() ? nullptr : CopyOut(folder, buffer, size);
}

PGSIM_REPLACE(int, MkdirAtCall, "mkdirat", (int folder, const char* path, mode_t mode)) {
  return CallAt(SYS_mkdirat, PlaceToMake(folder, path), mode);
}

PGSIM_REPLACE(int, MkdirCall, "mkdir", (const char* path, mode_t mode)) {
  return MkdirAtCall(AT_FDCWD, path, mode);
}

PGSIM_REPLACE(int, MkfifoCall, "mkfifo", (const char* path, mode_t mode)) {
  return CallAt(SYS_mknodat, PlaceToMake(AT_FDCWD, path), mode | S_IFIFO, 0);
}

PGSIM_REPLACE(int, UnlinkAtCall, "unlinkat", (int folder, const char* path, int flags)) {
  return Unlink(folder, path, flags);
}

PGSIM_REPLACE(int, UnlinkCall, "unlink", (const char* path)) { return Unlink(AT_FDCWD, path, 0); }

PGSIM_REPLACE(int, RmdirCall, "rmdir", (const char* path)) { return Unlink(AT_FDCWD, path, AT_REMOVEDIR); }

PGSIM_REPLACE(int, RemoveCall, "remove", (const char* path)) {
  const int result = UnlinkCall(path);
  return result != 0 && errno == EISDIR ? RmdirCall(path) : result;
}

PGSIM_REPLACE(int, RenameAt2Call, "renameat2",
              (int from_folder, const char* from, int to_folder, const char* to, unsigned flags)) {
  return Rename(from_folder, from, to_folder, to, flags);
}

PGSIM_REPLACE(int, RenameAtCall, "renameat",
              (int from_folder, const char* from, int to_folder, const char* to)) {
  return Rename(from_folder, from, to_folder, to, 0);
}

PGSIM_REPLACE(int, RenameCall, "rename", (const char* from, const char* to)) {
  return Rename(AT_FDCWD, from, AT_FDCWD, to, 0);
}

PGSIM_REPLACE(int, LinkAtCall, "linkat",
              (int from_folder, const char* from, int to_folder, const char* to, int flags)) {
  return Link(from_folder, from, to_folder, to, flags);
}

PGSIM_REPLACE(int, LinkCall, "link", (const char* from, const char* to)) {
  return Link(AT_FDCWD, from, AT_FDCWD, to, 0);
}

PGSIM_REPLACE(int, SymlinkAtCall, "symlinkat", (const char* target, int folder, const char* path)) {
  return Symlink(target, folder, path);
}

PGSIM_REPLACE(int, SymlinkCall, "symlink", (const char* target, const char* path)) {
  return Symlink(target, AT_FDCWD, path);
}

PGSIM_REPLACE(int, TruncateCall, "truncate", (const char* path, off_t size)) {
  return static_cast<int>(syscall(SYS_truncate, Place(AT_FDCWD, path, Intent::kChange).path(), size));
}
PGSIM_ALIAS("truncate64", "truncate");

PGSIM_REPLACE(int, ChmodAtCall, "fchmodat", (int folder, const char* path, mode_t mode, int flags)) {
  const Place place(folder, path, Intent::kChange, Follows(flags));
  return Original<int(int, const char*, mode_t, int)>("fchmodat")(place.folder(), place.path(), mode, flags);
}

PGSIM_REPLACE(int, ChmodCall, "chmod", (const char* path, mode_t mode)) {
  return ChmodAtCall(AT_FDCWD, path, mode, 0);
}

PGSIM_REPLACE(int, ChownAtCall, "fchownat",
              (int folder, const char* path, uid_t user, gid_t group, int flags)) {
  return CallAt(SYS_fchownat, Place(folder, path, Intent::kChange, Follows(flags)), user, group, flags);
}

PGSIM_REPLACE(int, ChownCall, "chown", (const char* path, uid_t user, gid_t group)) {
  return ChownAtCall(AT_FDCWD, path, user, group, 0);
}

PGSIM_REPLACE(int, LchownCall, "lchown", (const char* path, uid_t user, gid_t group)) {
  return ChownAtCall(AT_FDCWD, path, user, group, AT_SYMLINK_NOFOLLOW);
}

PGSIM_REPLACE(int, UtimensAtCall, "utimensat",
              (int folder, const char* path, const timespec* times, int flags)) {
  return CallAt(SYS_utimensat, Place(folder, path, Intent::kChange, Follows(flags)), times, flags);
}

PGSIM_REPLACE(int, UtimesCall, "utimes", (const char* path, const timeval* times)) {
  return Original<int(const char*, const timeval*)>("utimes")(Place(AT_FDCWD, path, Intent::kChange).path(),
                                                              times);
}

}  // namespace pgsim::guard

// NOLINTEND(bugprone-easily-swappable-parameters, cert-dcl50-cpp)
