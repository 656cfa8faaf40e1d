// The steps that act on things by name. A new one needs a row here, a case in interpreter/act.cc, and a
// row in input/scenarios/ops.cc.
#pragma once

#include <cstdint>

namespace pgsim::sim {

enum class SubjectKind : uint8_t { kGroup, kBundle, kWork, kRank, kNode, kHostJob };

enum class Action : uint8_t {
  kRemoveGroup,
  kKillActor,
  kRestartActor,
  kAddNode,
  kKillNode,
  kDrainNode,
  kDrainIdleNode,
  kStartHostJob,
  kEndHostJob,
  kCrashHostJob,
  kOccupyGpus,
};

// The defaults are the worst that an action could do, so a search that knows no more of it is slow, not
// wrong.
struct ActionTraits {
  const char* verb;
  SubjectKind acts_on;
  bool disturbs = true;  // It may end or move what others have made.
  bool restarts = true;  // After it, something may be placed a second time.
  bool adds_nodes = true;
};

constexpr ActionTraits TraitsOf(Action action) {
  switch (action) {
    case Action::kRemoveGroup:
      return {"remove", SubjectKind::kGroup, true, false, false};
    case Action::kKillActor:
      return {"kill", SubjectKind::kWork, true, false, false};
    case Action::kRestartActor:
      return {"kill", SubjectKind::kWork, true, true, false};
    case Action::kAddNode:
      return {"add", SubjectKind::kNode, false, false, true};
    case Action::kKillNode:
      return {"kill", SubjectKind::kNode, true, true, false};
    case Action::kDrainNode:
    case Action::kDrainIdleNode:
      return {"drain", SubjectKind::kNode, true, true, false};
    case Action::kStartHostJob:
      return {"start", SubjectKind::kHostJob, false, false, false};
    case Action::kEndHostJob:
      return {"end", SubjectKind::kHostJob, true, true, false};
    case Action::kCrashHostJob:
      return {"crash", SubjectKind::kHostJob, true, true, false};
    case Action::kOccupyGpus:
      break;
  }
  return {"begin the loop with", SubjectKind::kWork};
}

}  // namespace pgsim::sim
