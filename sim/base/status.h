#pragma once

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define PGSIM_RETURN_IF_ERROR(expression)                   \
  do {                                                      \
    if (absl::Status status = (expression); !status.ok()) { \
      return status;                                        \
    }                                                       \
  } while (false)

#define PGSIM_PASTE_NOW(a, b) a##b
#define PGSIM_PASTE(a, b) PGSIM_PASTE_NOW(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define PGSIM_ASSIGN_OR_RETURN(target, expression)   \
  auto PGSIM_PASTE(result, __LINE__) = (expression); \
  if (!PGSIM_PASTE(result, __LINE__).ok()) {         \
    return PGSIM_PASTE(result, __LINE__).status();   \
  }                                                  \
  target = *std::move(PGSIM_PASTE(result, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace pgsim::sim {

inline std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

}  // namespace pgsim::sim
