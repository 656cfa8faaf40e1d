// A library that is loaded into a Python program before the C library, so that native code is guarded too. It
// sends writes to a scratch folder, and refuses connections and subprocesses. It guards against accidents
// only.
#pragma once

#include <dlfcn.h>

#include <string>

// Defines a function under the name that the C library has for it, whatever its headers declare.
#define PGSIM_REPLACE(result, name, symbol, parameters)                                     \
  extern "C" __attribute__((visibility("default"))) result name parameters __asm__(symbol); \
  result name parameters
// The same function under one more name.
#define PGSIM_ALIAS(symbol, target) \
  asm(".globl " symbol "\n.type " symbol ", %function\n.set " symbol ", " target)

namespace pgsim::guard {

enum Guarded : unsigned char { kWrites = 1, kNetwork = 2, kSubprocesses = 4 };

bool IsGuarded(Guarded what);
// Without a slash at the end.
const std::string& ScratchFolder();
// Keeps the name of the call for the report, sets errno, and returns -1.
int Refuse(const char* call);

template <typename Function>
Function* Original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace pgsim::guard
