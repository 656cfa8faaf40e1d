// A machine whose GPUs some other system hands out to its own jobs.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/ray/cluster/ids.h"

namespace pgsim::sim {

using HostId = Id<struct HostTag>;
// Counted on each host by itself.
using HostJobId = Id<struct HostJobTag>;

inline constexpr int kMaxHostGpus = 64;
inline constexpr int kMaxHostJobs = 1000;  // On one host.
inline constexpr int kMaxHosts = 1000;

class Allocator;

struct HostSetup {
  int gpus = 0;
  const Allocator* allocator = nullptr;  // Null for a host with only Ray nodes.
  bool is_corrected = false;
  bool shuffles = true;
  bool has_nvidia_smi = true;
  std::vector<int> unwritable_locks;
};

// A job, or the owner of a lock or record that was there from the start.
struct Tenant {
  std::string name;
  std::optional<std::string> id;  // Unset: one that resembles no other.
  int gpus = 0;
  bool has_environment_file = true;

  const std::string& label() const { return id ? *id : name; }
};

// A lock file, or a line of the shared record.
struct Ownership {
  int32_t gpu = kNone;
  HostJobId owner = kNone;

  friend auto operator<=>(const Ownership&, const Ownership&) = default;
};

enum class HostJobState : uint8_t { kNotSubmitted, kStarting, kRunning, kFinished, kCrashed, kRefused };

inline constexpr const char* kHostJobStates[] = {"NOT_SUBMITTED", "STARTING", "RUNNING",
                                                 "FINISHED",      "CRASHED",  "REFUSED"};

// What a job's script does next.
enum class Phase : uint8_t {
  kIdle,
  kOpen,  // The file that it will lock.
  kLock,
  kTest,
  kWrite,
  kReclaim,
  kFindOwn,
  kDelete,
};

struct HostJob {
  HostJobState state = HostJobState::kNotSubmitted;
  Phase phase = Phase::kIdle;
  std::optional<int> exit_code;  // Of its prolog or discovery script; set as soon as that is decided.
  bool sets_variable = true;
  bool holds_lock = false;
  int32_t opened_file = 0;
  std::vector<int32_t> tested;
  std::vector<int32_t> taken;    // In order; its grant, if it starts.
  std::vector<int32_t> in_hand;  // The GPUs whose lock it is about to write or delete.
  ThreadId caller = kNone;       // Whoever waits for the script.

  bool IsAlive() const { return state == HostJobState::kStarting || state == HostJobState::kRunning; }
  bool WasGranted() const { return exit_code == 0; }
};

enum class DeedKind : uint8_t {
  kNothing,
  kOpened,
  kLocked,
  kFoundFree,
  kFoundLocked,
  kWrote,
  kFailedToWrite,
  kReadRecord,
  kReclaimed,
  kRecorded,
  kFoundOwn,
  kDeleted,
};

// What one step did. It explains, and never decides anything.
struct Deed {
  DeedKind kind = DeedKind::kNothing;
  HostJobId job = kNone;
  std::vector<int32_t> gpus;
  std::vector<Ownership> touched;  // What it found, overwrote or erased.
};

struct Host {
  std::vector<HostJob> jobs;  // For each tenant.
  std::vector<Ownership> owners;
  int32_t file = 0;  // Counts the times that the shared record was replaced.
  Deed last_deed;
  std::vector<Deed> trespasses;  // Those that touched what a live job owned.
};

}  // namespace pgsim::sim
