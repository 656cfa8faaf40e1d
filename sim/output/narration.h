// A run in words.
#pragma once

#include <string>
#include <vector>

#include "sim/check/judge/replay.h"
#include "sim/check/judge/run.h"
#include "sim/output/queue_report.h"

namespace pgsim::sim {

struct StoryLine {
  enum class Kind : uint8_t { kStep, kChoice, kEvent };

  Kind kind = Kind::kEvent;
  Time time = 0;
  std::string text;
};

enum class Detail : uint8_t { kNothing, kChoices, kEverything };

struct Story {
  RunResult run;
  // Of the choices, only those that mattered, and of the events only those of host jobs, unless everything
  // was asked for.
  std::vector<StoryLine> lines;
  std::vector<QueueSummary> queues;
};

// These are empty for a choice, an event or a notice that is not worth a line.
std::string DescribeChoice(const World& world, const Choice& choice, size_t picked);
std::string DescribeOccurrence(const World& world, size_t position);
std::string DescribeNotice(const World& world, const Notice& notice);
std::string DescribeTraceEvent(const World& world, const TraceEvent& traced);

// What host jobs do is told deed by deed, which says more than such a choice would.
bool ShowsInHostNews(const World& world, const Choice& choice, size_t picked);

// Fails if the route does not fit the program.
absl::StatusOr<Story> Tell(const Program& program, const Route& route, Detail detail);

}  // namespace pgsim::sim
