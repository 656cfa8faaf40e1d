#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace pgsim::sim {

inline constexpr int64_t kMaxSeeds = 10'000;

// For `count` runs, from the seed `first` upwards.
inline absl::Status CheckSeeds(uint64_t first, int64_t count) {
  if (count < 1 || count > kMaxSeeds)
    return absl::InvalidArgumentError(absl::StrCat("--seeds is ", count, "; give 1 to ", kMaxSeeds));
  return first > UINT64_MAX - (count - 1)
             ? absl::InvalidArgumentError("--seed leaves no room for that many seeds")
             : absl::OkStatus();
}

}  // namespace pgsim::sim
