#include "sim/output/page/frame_ends.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include "sim/check/judge/run.h"

namespace pgsim::sim {
namespace {

enum class Activity : uint8_t { kNothing, kReserving, kStarting, kEnding, kExpecting, kHostDeed };

Activity ActivityOf(NoticeKind kind) {
  if (kind == NoticeKind::kGroupPlaced) return Activity::kReserving;
  if (kind == NoticeKind::kWorkQueued || kind == NoticeKind::kWorkStarted) return Activity::kStarting;
  const bool ends = kind == NoticeKind::kGroupRemoved || kind == NoticeKind::kWorkEnded ||
                    kind == NoticeKind::kWorkLost || kind == NoticeKind::kNodeDied;
  return ends ? Activity::kEnding : Activity::kNothing;
}

struct TurnFinder final : Observer {
  void OnRest(const World& /*world*/) override { EndStep(); }
  void EndStep() {
    rests.push_back(events);
    turns.push_back(events);
    activity = Activity::kNothing;
  }
  void OnExpectation(const World& /*world*/, int32_t /*expectation*/) override { Note(Activity::kExpecting); }
  void OnTrace(const World& /*world*/, const TraceEvent& traced) override {
    // The steps of a burst follow one another without a rest.
    if (traced.kind == TraceKind::kRootStep && rests.back() != events) EndStep();
    if (traced.kind == TraceKind::kHostDeed) Note(Activity::kHostDeed);
  }
  void OnNotice(const World& /*world*/, const Notice& notice) override { Note(ActivityOf(notice.kind)); }

  void Note(Activity next) {
    if (next == Activity::kNothing) return;
    // Races on a host lie between single deeds.
    const bool is_turn = activity != next || next == Activity::kHostDeed;
    if (activity != Activity::kNothing && is_turn && (turns.empty() || turns.back() != events))
      turns.push_back(events);
    activity = next;
  }

  int64_t events = 0;
  Activity activity = Activity::kNothing;
  std::vector<int64_t> rests;
  std::vector<int64_t> turns;  // The rests too.
};

}  // namespace

FrameEnds FindFrameEnds(const Program& program, const Route& route, int64_t most) {
  RunState state(program);
  TurnFinder finder;
  Judge judge(state, nullptr, &finder);
  RouteChooser chooser(route);
  std::optional<int64_t> first_breach;
  while (judge.Advance(chooser)) {
    ++finder.events;
    if (state.has_broken_assertion && !first_breach) first_breach = finder.events;
  }
  const std::vector<int64_t>& candidates = std::ssize(finder.turns) <= most ? finder.turns : finder.rests;
  const int64_t stride = std::max<int64_t>(1, (std::ssize(candidates) + most - 1) / most);
  FrameEnds ends{.skips_steps = stride > 1};
  for (int64_t at = 0; at < std::ssize(candidates); at += stride) ends.after.push_back(candidates[at]);
  if (first_breach && std::ssize(finder.turns) > most) {
    const auto place = std::lower_bound(ends.after.begin(), ends.after.end(), *first_breach);
    if (place == ends.after.end() || *place != *first_breach) ends.after.insert(place, *first_breach);
  }
  std::erase_if(ends.after, [&](int64_t events) { return events == 0 || events == finder.events; });
  return ends;
}

}  // namespace pgsim::sim
