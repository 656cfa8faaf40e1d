#include "sim/scenario/interpreter/driver.h"

#include "sim/scenario/interpreter/host_jobs.h"
#include "sim/scenario/interpreter/node_loss.h"
#include "sim/scenario/interpreter/occupy_gpus.h"
#include "sim/scenario/interpreter/scripts.h"

namespace pgsim::sim {

void Driver::OnNotice(const Notice& notice) {
  if (world.keeps_history) world.history.OnNotice(notice);
  observer.OnNotice(world, notice);
  WatchForArrival(world, notice);
  const NoticeKind kind = notice.kind;
  if (kind == NoticeKind::kWorkStarted || kind == NoticeKind::kWorkLost || kind == NoticeKind::kWorkEnded ||
      kind == NoticeKind::kWaitOver || kind == NoticeKind::kNodeJoined)
    notices_.push_back(notice);
}

void Driver::FollowUp(const Notice& notice) {
  if (notice.kind == NoticeKind::kNodeJoined) return WatchHost(*this, program.TenancyOf(notice.node).host);
  if (notice.kind == NoticeKind::kWaitOver) return ResumeScript(world, notice.thread);
  if (program.PlanOf(notice.work).is_optional) NoteLoopAnswer(world, notice);
  if (notice.kind == NoticeKind::kWorkStarted) {
    if (notice.work == program.entrypoint) Submit(kRootScript, call::MoveDriver{notice.node});
    BeginBody(*this, notice.work);
  } else if (notice.node != kNone) {
    StopBody(world, notice.work);
  }
  ResumeIfSettled(world, program.PlanOf(notice.work).script);
}

}  // namespace pgsim::sim
