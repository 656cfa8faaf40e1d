#include "sim/output/queue_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

const WorkStep& SpecOf(const QueueSummary& queue) { return std::get<WorkStep>(queue.step->action); }

}  // namespace

void QueueWatcher::OnNotice(const World& world, const Notice& notice) {
  const bool starts = notice.kind == NoticeKind::kWorkStarted;
  const bool stops = notice.kind == NoticeKind::kWorkEnded || notice.kind == NoticeKind::kWorkLost;
  if ((!starts && !stops) || notice.node == kNone) return;
  const Step* step = world.program->PlanOf(notice.work).step;
  const auto [position, is_new] = position_of_.try_emplace(step, steps_.size());
  if (is_new) steps_.push_back({.step = step, .first_start = world.now});
  QueueSummary& queue = steps_[position->second];
  queue.running += starts ? 1 : -1;
  queue.most_at_once = std::max(queue.most_at_once, queue.running);
  if (stops) queue.last_end = world.now;
}

std::vector<QueueSummary> QueueWatcher::Queues(const World& end) const {
  std::vector<QueueSummary> queues = steps_;
  for (WorkId id{0}; id < end.work.next_id() && !queues.empty(); ++id) {
    const auto position = position_of_.find(end.program->PlanOf(id).step);
    if (position == position_of_.end()) continue;
    queues[position->second].copies += end.work[id].node != kNone ? 1 : 0;
    queues[position->second].running += end.work[id].state == WorkState::kPending ? 1 : 0;
  }
  std::erase_if(queues, [](const QueueSummary& queue) {
    return queue.running > 0 || queue.most_at_once >= queue.copies || queue.last_end == queue.first_start;
  });
  return queues;
}

std::string QueueText(const std::vector<QueueSummary>& queues, const Style& style) {
  Table table(style, {});
  for (const QueueSummary& queue : queues) {
    table.Add(
        {"queue", absl::StrCat(SpecOf(queue).name, ": ", CountOf(queue.copies, NameOf(SpecOf(queue).kind)),
                               ", at most ", queue.most_at_once, " at once; the last ends at ",
                               Decimal(ToSeconds(queue.last_end)), " s")});
  }
  return table.Render();
}

void WriteQueues(const std::vector<QueueSummary>& queues, JsonWriter& json) {
  json.Maps("queues", queues, [&](const QueueSummary& queue) {
    json.Field("name", SpecOf(queue).name).Field("line", queue.step->location.line);
    json.Field("count", queue.copies).Field("most_at_once", queue.most_at_once);
    json.Field("last_ends_at", ToSeconds(queue.last_end));
  });
}

}  // namespace pgsim::sim
