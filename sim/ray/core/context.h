#pragma once

#include "sim/ray/cluster/chooser.h"
#include "sim/ray/core/notice.h"

namespace pgsim::sim {

// What the core works with during one call or event.
struct Context {
  Core& core;
  Chooser& chooser;
  Listener& listener;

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
