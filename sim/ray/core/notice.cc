#include "sim/ray/core/notice.h"

namespace pgsim::sim {

void History::OnNotice(const Notice& notice) {
  constexpr size_t kMostOvertakings = 256;
  if (notice.kind == NoticeKind::kOvertook && overtakings_.size() < kMostOvertakings)
    overtakings_.push_back(notice);
  if (notice.attempt != nullptr) groups_[notice.group].last_failure = *notice.attempt;
  if (notice.rejection != nullptr) groups_[notice.group].rejection = *notice.rejection;
  if (notice.scale_up != nullptr) scale_ups_.push_back(*notice.scale_up);
  if (notice.kind == NoticeKind::kGroupLostBundles) groups_[notice.group] = {.was_rescheduled = true};
}

}  // namespace pgsim::sim
