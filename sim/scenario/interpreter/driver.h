#pragma once

#include "absl/container/inlined_vector.h"
#include "sim/scenario/interpreter/advance.h"

namespace pgsim::sim {

// What the scenario works with during one occurrence: it makes the calls, and follows up Ray's notices.
class Driver final : public Listener {
 public:
  Driver(World& played, Chooser& asked, Observer& told)
      : world(played), program(*played.program), chooser(asked), observer(told) {}

  // From the job or parent that runs the script.
  bool Submit(ScriptId script, const Call& call, bool goes_on = false) {
    return WithRay([&](const Context& ray) {
      return sim::Submit(ray, {program.scripts[script].owner, script, goes_on}, call);
    });
  }
  template <typename Body>
  bool WithRay(const Body& body) {
    const bool result = body(Context{world, chooser, *this});
    while (followed_ < notices_.size()) FollowUp(Notice(notices_[followed_++]));
    return result;
  }
  void Report(TraceKind kind, const Subject& subject, ScriptId script = kNone) const {
    observer.OnTrace(world, {kind, subject, script});
  }

  void OnNotice(const Notice& notice) override;

  World& world;
  const Program& program;
  Chooser& chooser;
  Observer& observer;

 private:
  void FollowUp(const Notice& notice);

  absl::InlinedVector<Notice, 4> notices_;
  size_t followed_ = 0;
};

}  // namespace pgsim::sim
