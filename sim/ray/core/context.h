#pragma once

#include "sim/ray/cluster/chooser.h"
#include "sim/ray/core/notice.h"

namespace pgsim::sim {

struct Caller {
  WorkId work = kNone;  // Running work, or kNone for the first driver.
  ThreadId thread{0};
  // The thread makes another call without a pause, which may overtake this one. To deny that where it is true
  // leaves out runs; to claim it where it is false only costs a search time.
  bool goes_on = false;
};

// What the core works with during one call or event.
struct Context {
  Core& core;
  Chooser& chooser;
  Listener& listener;

  void TellOvertaking(const Party& later, const Party& passed, Lag lag) const {
    Tell({.kind = NoticeKind::kOvertook,
          .group = later.group,
          .work = later.work,
          .passed = passed,
          .lag = lag});
  }
  void Tell(const Notice& notice) const { listener.OnNotice(notice); }
  void Tell(NoticeKind kind, GroupId group, NodeId node = kNone) const {
    Tell({.kind = kind, .group = group, .node = node});
  }
  void Tell(NoticeKind kind, WorkId work, NodeId node = kNone) const {
    Tell({.kind = kind, .work = work, .node = node});
  }
  void Tell(NoticeKind kind, NodeId node) const { Tell({.kind = kind, .node = node}); }
};

}  // namespace pgsim::sim
