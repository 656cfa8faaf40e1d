// A run of the scenario that a program amounts to, kept as a schedule to try on the program itself.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/base/status.h"
#include "sim/check/judge/replay.h"
#include "sim/scenario/session/session.h"

namespace pgsim::sim {

// The call behind each group and piece of work, by its name in the scenario.
using CallKeys = std::map<std::string, CallKey>;

class Guide {
 public:
  // The route must have picks.
  static Guide Following(const Program& program, const Route& route, const CallKeys& keys);

  // What comes earlier in the schedule has the lower rank.
  int64_t RankOf(const Session& session, const Event& event) const;
  // For a thread of that task, actor or driver, by the next thing that it has to do.
  int64_t RankOfThread(const Session& session, CallKey owner);
  size_t Choose(const Session& session, const Choice& choice);

 private:
  class Recorder;
  enum class Deed : uint8_t { kCall, kArrive, kStart, kEnd, kRelease };
  using Moment = std::pair<Deed, CallKey>;

  int64_t RankOf(const Moment& moment) const;

  std::map<Moment, int64_t> ranks_;
  std::map<CallKey, std::vector<Moment>> deeds_;                            // Of each owner, the last first.
  std::map<std::pair<ChoiceKind, CallKey>, std::vector<int32_t>> options_;  // Those taken, in order.
};

// Schedules that fail in the scenario, and then some for each of its end states.
absl::StatusOr<std::vector<Guide>> GuidesFor(const Program& program, const CallKeys& keys);

}  // namespace pgsim::sim
