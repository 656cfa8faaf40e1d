#include "tools/cli/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <optional>
#include <string_view>
#include <system_error>

#include "sim/base/characters.h"

namespace pgsim::cli {
namespace {

namespace fs = std::filesystem;

bool Complain(const std::string& what) {
  const std::string cause = std::generic_category().message(errno);
  std::cerr << "error: cannot write " << sim::Printable(what) << ": " << cause << "\n";
  return false;
}

// Leaves in `text` what it could not write.
bool WriteAll(int descriptor, std::string_view& text) {
  // A limit on the size of files is then an error like a full disk, and not the end of the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  while (!text.empty()) {
    if (const ssize_t written = write(descriptor, text.data(), text.size()); written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd waiting{.fd = descriptor, .events = POLLOUT};
      poll(&waiting, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

bool WriteToStream(int descriptor, const std::string& text, const std::string& what) {
  std::string_view rest = text;
  if (WriteAll(descriptor, rest)) return true;
  const int cause = errno;
  const off_t end = lseek(descriptor, 0, SEEK_CUR);
  const off_t start = end - static_cast<off_t>(text.size() - rest.size());
  struct stat file{};
  if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == end &&
      ftruncate(descriptor, start) == 0) {
    lseek(descriptor, start, SEEK_SET);
  }
  errno = cause;
  return Complain(what);
}

// While one lives, a signal that would end the process waits. A handler holds it back on every thread.
class DeferredSignals {
 public:
  DeferredSignals() {
    struct sigaction defer{};
    defer.sa_handler = [](int signal) { pending = signal; };
    for (size_t i = 0; i < kSignals.size(); ++i) {
      sigaction(kSignals[i], nullptr, &before_[i]);
      if (before_[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &defer, nullptr);
    }
  }
  ~DeferredSignals() {
    for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &before_[i], nullptr);
    if (const int signal = pending.exchange(0); signal != 0) static_cast<void>(std::raise(signal));
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

  static bool has_arrived() { return pending != 0; }

 private:
  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
  static inline std::atomic<int> pending = 0;
  std::array<struct sigaction, kSignals.size()> before_{};
};

// Also where the last link leads to nothing yet.
fs::path BehindLinks(fs::path path) {
  constexpr int kMostLinks = 64;
  std::error_code is_no_link;
  for (int followed = 0; followed < kMostLinks; ++followed) {
    const fs::path target = fs::read_symlink(path, is_no_link);
    if (is_no_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

// New contents beside the files that they will replace. Those not committed are removed.
class Drafts {
 public:
  Drafts() = default;
  ~Drafts() {
    for (const Draft& draft : drafts_) unlink(draft.path.c_str());
  }
  Drafts(const Drafts&) = delete;
  Drafts& operator=(const Drafts&) = delete;

  bool Add(const OutputFile& file) {
    struct stat old{};
    const bool exists = stat(file.name.c_str(), &old) == 0;
    if (exists ? access(file.name.c_str(), W_OK) != 0 : errno != ENOENT) return Complain(file.name);
    Draft draft{.target = BehindLinks(file.name), .name = file.name};
    int descriptor = -1;
    do {
      draft.path = draft.target.parent_path() / (".pgsim-draft-" + std::to_string(serial_++));
      descriptor = open(draft.path.c_str(), O_WRONLY | O_CREAT | O_EXCL, file.executable ? 0777 : 0666);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0) return Complain(file.name);
    drafts_.push_back(draft);
    if (exists) fchmod(descriptor, (old.st_mode & 0777) | (file.executable ? S_IXUSR : 0));
    std::string_view rest = file.content;
    const bool is_written = WriteAll(descriptor, rest) || Complain(file.name);
    // A network disk may tell only now that it is full.
    return (close(descriptor) == 0 || Complain(file.name)) && is_written;
  }

  bool Commit() {
    if (DeferredSignals::has_arrived()) return false;
    for (; !drafts_.empty(); drafts_.pop_back()) {
      const Draft& draft = drafts_.back();
      if (std::rename(draft.path.c_str(), draft.target.c_str()) != 0) return Complain(draft.name);
    }
    return true;
  }

 private:
  struct Draft {
    fs::path path;
    fs::path target;
    std::string name;
  };

  DeferredSignals signals_;
  std::vector<Draft> drafts_;
  int serial_ = getpid();
};

// For what cannot be replaced: our own streams, as /dev/stdout names one, and devices and pipes. Empty for
// any other path.
std::optional<bool> WriteInPlace(const OutputFile& file) {
  struct stat target{};
  if (stat(file.name.c_str(), &target) != 0) return std::nullopt;
  for (const int own : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream{};
    if (fstat(own, &stream) == 0 && stream.st_dev == target.st_dev && stream.st_ino == target.st_ino)
      return WriteToStream(own, file.content, file.name);
  }
  if (S_ISREG(target.st_mode)) return std::nullopt;
  const int descriptor = open(file.name.c_str(), O_WRONLY);
  if (descriptor < 0) return Complain(file.name);
  const bool is_written = WriteToStream(descriptor, file.content, file.name);
  close(descriptor);
  return is_written;
}

bool WriteTogether(const std::vector<OutputFile>& files) {
  // These come first, since a pipe may block, and Ctrl-C must end that.
  std::vector<const OutputFile*> to_replace;
  for (const OutputFile& file : files) {
    const std::optional<bool> is_written = WriteInPlace(file);
    if (!is_written) to_replace.push_back(&file);
    if (!is_written.value_or(true)) return false;
  }
  Drafts drafts;
  for (const OutputFile* file : to_replace) {
    if (!drafts.Add(*file)) return false;
  }
  return drafts.Commit();
}

}  // namespace

bool WriteToStandardOutput(const std::string& text) {
  return WriteToStream(STDOUT_FILENO, text, "the results");
}

bool WriteAtomically(const OutputFile& file) { return WriteTogether({file}); }

bool WriteIntoFolder(const std::string& folder, const std::vector<OutputFile>& files) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    errno = error.value();
    return Complain(folder);
  }
  std::vector<OutputFile> placed = files;
  for (OutputFile& file : placed) file.name = (fs::path(folder) / file.name).string();
  return WriteTogether(placed);
}

}  // namespace pgsim::cli
