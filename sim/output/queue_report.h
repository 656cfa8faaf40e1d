// Steps whose copies take turns: how many ran at once, and when the last ended.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/output/json_writer.h"
#include "sim/output/layout.h"
#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

struct QueueSummary {
  const Step* step = nullptr;
  int64_t copies = 0;  // That ran, over all copies of its job or parent.
  int64_t running = 0;
  int64_t most_at_once = 0;
  Time first_start = 0;
  Time last_end = 0;
};

class QueueWatcher {
 public:
  void OnNotice(const World& world, const Notice& notice);
  // Those that took time, have all ended, and did not all run together; in the order of their first starts.
  std::vector<QueueSummary> Queues(const World& end) const;

 private:
  std::vector<QueueSummary> steps_;
  std::map<const Step*, size_t> position_of_;
};

std::string QueueText(const std::vector<QueueSummary>& queues, const Style& style);
void WriteQueues(const std::vector<QueueSummary>& queues, JsonWriter& json);

}  // namespace pgsim::sim
