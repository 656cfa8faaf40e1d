// The files as the program sees them: the user's, with its own changes on top.
//
// The changes lie in a mirror of the file system under the scratch folder. A folder gets its mirror when
// something in it first changes, with a marked link to each entry that has not. So a mirror can be listed
// like the real folder, and to delete a file is to delete its link.
#pragma once

#include <string>

namespace pgsim::guard {

enum class Intent : unsigned char {
  kRead,
  kName,     // The entry itself is made, removed or renamed.
  kChange,   // Its content or attributes change, so the mirror needs a copy.
  kReplace,  // Likewise, but the old content is dropped.
};

// The arguments with which to make the call in place of the program's.
class Place {
 public:
  Place(int folder, const char* path, Intent intent, bool follows_link = true);

  int folder() const { return folder_; }
  const char* path() const { return is_moved_ ? moved_.c_str() : given_; }

 private:
  int folder_;
  const char* given_;
  bool is_moved_ = false;
  std::string moved_;
};

// A path within the mirror, as the program knows it. Any other is left as it is.
std::string AsProgramSees(const std::string& path);
// With every link followed.
std::string Canonical(const char* path);
std::string WorkingFolder();

}  // namespace pgsim::guard
