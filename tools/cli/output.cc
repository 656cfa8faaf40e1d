#include "tools/cli/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <iostream>
#include <string_view>
#include <system_error>

namespace pgsim::cli {
namespace {

bool WriteAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(written);
  }
  return true;
}

bool Complain(const std::string& what) {
  std::cerr << "error: cannot write " << what << ": " << std::generic_category().message(errno) << "\n";
  return false;
}

}  // namespace

bool WriteToStandardOutput(const std::string& text) {
  return WriteAll(STDOUT_FILENO, text) || Complain("the results");
}

bool WriteAtomically(const OutputFile& file) {
  const std::string draft = file.name + ".tmp" + std::to_string(getpid());
  const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL, file.executable ? 0777 : 0666);
  if (descriptor < 0) return Complain(file.name);
  const bool is_written = WriteAll(descriptor, file.content);
  if (close(descriptor) == 0 && is_written && std::rename(draft.c_str(), file.name.c_str()) == 0) return true;
  Complain(file.name);
  unlink(draft.c_str());
  return false;
}

}  // namespace pgsim::cli
