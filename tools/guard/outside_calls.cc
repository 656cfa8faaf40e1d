// The C library's calls that reach beyond the process. Python's own are answered or refused before they get
// here, with a better message.
#include <netdb.h>
#include <sys/socket.h>
#include <sys/types.h>

#include <cerrno>
#include <cstdio>

#include "tools/guard/guard.h"

// The C library fixes these signatures.
// NOLINTBEGIN(bugprone-easily-swappable-parameters)

namespace pgsim::guard {
namespace {

// A question to the kernel, such as which addresses this machine has, goes no further.
bool LeavesProcess(const void* address) {
  return address != nullptr && static_cast<const sockaddr*>(address)->sa_family != AF_NETLINK;
}

}  // namespace

PGSIM_REPLACE(int, ConnectCall, "connect", (int socket, const sockaddr* address, socklen_t size)) {
  if (IsGuarded(kNetwork) && LeavesProcess(address)) return Refuse("connect");
  return Original<int(int, const sockaddr*, socklen_t)>("connect")(socket, address, size);
}

PGSIM_REPLACE(int, ListenCall, "listen", (int socket, int backlog)) {
  if (IsGuarded(kNetwork)) return Refuse("listen");
  return Original<int(int, int)>("listen")(socket, backlog);
}

PGSIM_REPLACE(ssize_t, SendtoCall, "sendto",
              (int socket, const void* data, size_t size, int flags, const sockaddr* address,
               socklen_t length)) {
  if (IsGuarded(kNetwork) && LeavesProcess(address)) return Refuse("sendto");
  return Original<ssize_t(int, const void*, size_t, int, const sockaddr*, socklen_t)>("sendto")(
      socket, data, size, flags, address, length);
}

PGSIM_REPLACE(ssize_t, SendmsgCall, "sendmsg", (int socket, const msghdr* message, int flags)) {
  if (IsGuarded(kNetwork) && LeavesProcess(message->msg_name)) return Refuse("sendmsg");
  return Original<ssize_t(int, const msghdr*, int)>("sendmsg")(socket, message, flags);
}

// To look a name up is to ask a server.
PGSIM_REPLACE(int, GetaddrinfoCall, "getaddrinfo",
              (const char* host, const char* service, const addrinfo* hints, addrinfo** found)) {
  auto* const original = Original<int(const char*, const char*, const addrinfo*, addrinfo**)>("getaddrinfo");
  if (!IsGuarded(kNetwork) || host == nullptr) return original(host, service, hints, found);
  addrinfo numeric = hints == nullptr ? addrinfo() : *hints;
  numeric.ai_flags |= AI_NUMERICHOST;
  const int result =
      original(std::string(host) == "localhost" ? "127.0.0.1" : host, service, &numeric, found);
  if (result != 0) Refuse("getaddrinfo");
  return result;
}

PGSIM_REPLACE(int, GetnameinfoCall, "getnameinfo",
              (const sockaddr* address, socklen_t size, char* host, socklen_t host_size, char* service,
               socklen_t service_size, int flags)) {
  return Original<int(const sockaddr*, socklen_t, char*, socklen_t, char*, socklen_t, int)>("getnameinfo")(
      address, size, host, host_size, service, service_size,
      IsGuarded(kNetwork) ? flags | NI_NUMERICHOST : flags);
}

PGSIM_REPLACE(hostent*, GethostbynameCall, "gethostbyname", (const char* host)) {
  if (IsGuarded(kNetwork)) return Refuse("gethostbyname"), nullptr;
  return Original<hostent*(const char*)>("gethostbyname")(host);
}

PGSIM_REPLACE(int, ExecveCall, "execve", (const char* path, char* const* words, char* const* variables)) {
  if (IsGuarded(kSubprocesses)) return Refuse("execve");
  return Original<int(const char*, char* const*, char* const*)>("execve")(path, words, variables);
}

PGSIM_REPLACE(int, ExecvCall, "execv", (const char* path, char* const* words)) {
  if (IsGuarded(kSubprocesses)) return Refuse("execv");
  return Original<int(const char*, char* const*)>("execv")(path, words);
}

PGSIM_REPLACE(int, ExecvpCall, "execvp", (const char* path, char* const* words)) {
  if (IsGuarded(kSubprocesses)) return Refuse("execvp");
  return Original<int(const char*, char* const*)>("execvp")(path, words);
}

PGSIM_REPLACE(int, SpawnCall, "posix_spawn",
              (pid_t * child, const char* path, const void* actions, const void* attributes,
               char* const* words, char* const* variables)) {
  if (IsGuarded(kSubprocesses)) return Refuse("posix_spawn"), EPERM;
  return Original<int(pid_t*, const char*, const void*, const void*, char* const*, char* const*)>(
      "posix_spawn")(child, path, actions, attributes, words, variables);
}

PGSIM_REPLACE(int, SpawnpCall, "posix_spawnp",
              (pid_t * child, const char* path, const void* actions, const void* attributes,
               char* const* words, char* const* variables)) {
  if (IsGuarded(kSubprocesses)) return Refuse("posix_spawnp"), EPERM;
  return Original<int(pid_t*, const char*, const void*, const void*, char* const*, char* const*)>(
      "posix_spawnp")(child, path, actions, attributes, words, variables);
}

PGSIM_REPLACE(int, SystemCall, "system", (const char* command)) {
  if (IsGuarded(kSubprocesses)) return Refuse("system");
  return Original<int(const char*)>("system")(command);
}

PGSIM_REPLACE(FILE*, PopenCall, "popen", (const char* command, const char* mode)) {
  if (IsGuarded(kSubprocesses)) return Refuse("popen"), nullptr;
  return Original<FILE*(const char*, const char*)>("popen")(command, mode);
}

}  // namespace pgsim::guard

// NOLINTEND(bugprone-easily-swappable-parameters)
