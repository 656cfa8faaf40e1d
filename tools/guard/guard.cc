#include "tools/guard/guard.h"

#include <atomic>
#include <cerrno>
#include <cstdlib>

namespace pgsim::guard {
namespace {

std::atomic<int> guarded = 0;
std::atomic<const char*> last_refused = nullptr;
// Never freed, since other threads may read it until the process is gone.
std::atomic<const std::string*> scratch = nullptr;

}  // namespace

bool IsGuarded(Guarded what) { return (guarded & what) != 0; }

const std::string& ScratchFolder() { return *scratch; }

int Refuse(const char* call) {
  last_refused = call;
  errno = EPERM;
  return -1;
}

// Python calls these two.
PGSIM_REPLACE(void, SetGuards, "pgsim_guard_set", (int what, const char* folder)) {
  if (scratch == nullptr || ScratchFolder() != folder) scratch = new std::string(folder);
  guarded = what;
}

PGSIM_REPLACE(const char*, TakeRefusal, "pgsim_guard_take_refusal", ()) {
  return last_refused.exchange(nullptr);
}

// A subprocess that the user has allowed keeps the other guards.
__attribute__((constructor)) static void InheritGuards() {
  const char* what = secure_getenv("PGSIM_GUARDS");
  const char* folder = secure_getenv("PGSIM_SCRATCH");
  if (what != nullptr && folder != nullptr)
    SetGuards(static_cast<int>(std::strtol(what, nullptr, 10)), folder);
}

}  // namespace pgsim::guard
