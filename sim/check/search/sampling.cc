#include "sim/check/search/sampling.h"

#include <algorithm>
#include <map>
#include <utility>

namespace pgsim::sim {
namespace {

constexpr size_t kWeighedAtEachEnd = 32;
constexpr int64_t kEventsPerLook = 64;

class FavouringChooser final : public Chooser {
 public:
  FavouringChooser(const World& world, uint64_t seed, std::vector<Pick>& picks)
      : world_(world), draws_(Scramble(seed)), picks_(picks) {}

  size_t Choose(const Choice& choice) override {
    // The first option wherever it will do, which keeps the token short.
    size_t best = 0;
    uint64_t highest = 0;
    for (size_t position = 0; choice.kind == ChoiceKind::kNextEvent && position < choice.count; ++position) {
      if (position == kWeighedAtEachEnd) position = std::max(position, choice.count - kWeighedAtEachEnd);
      const uint64_t favour = FavourOf(world_.OccurrenceAt(position));
      if (favour > std::exchange(highest, std::max(highest, favour))) best = position;
    }
    picks_.push_back({static_cast<uint32_t>(best), best != 0});
    return best;
  }

 private:
  // Null for what belongs to no one step.
  const Step* StepOf(const Occurrence& occurrence) const {
    const Program& program = *world_.program;
    if (const Event* event = std::get_if<Event>(&occurrence))
      return event->work != kNone ? program.PlanOf(event->work).step : nullptr;
    const Turn& turn = std::get<Turn>(occurrence);
    if (turn.kind == TurnKind::kMember) return world_.CurrentInstruction(turn.script).step;
    if (turn.kind != TurnKind::kStep) return nullptr;
    const std::vector<Instruction>& steps = program.scripts[turn.script].instructions;
    const int32_t next = world_.scripts[turn.script].next;
    return next < std::ssize(steps) ? steps[next].step : nullptr;
  }

  uint64_t FavourOf(const Occurrence& occurrence) {
    const Event* event = std::get_if<Event>(&occurrence);
    const auto [entry, is_new] =
        favours_.try_emplace({StepOf(occurrence), event != nullptr ? static_cast<int>(event->kind) : kNone});
    if (is_new) entry->second = draws_.Next();
    return entry->second;
  }

  const World& world_;
  Draws draws_;
  std::vector<Pick>& picks_;
  std::map<std::pair<const Step*, int>, uint64_t> favours_;
};

absl::StatusOr<std::optional<SampledRun>> PlayOut(SampledRun& sampled, Chooser& chooser,
                                                  const Deadline& deadline) {
  Judge judge(sampled.run.state, &sampled.run.evidence);
  for (int64_t events = 1; judge.Advance(chooser); ++events) {
    if (events % kEventsPerLook == 0 && deadline.IsPast()) return std::nullopt;
  }
  PGSIM_RETURN_IF_ERROR(judge.status());
  sampled.run.verdict = VerdictOf(sampled.run.state);
  return std::move(sampled);
}

}  // namespace

absl::StatusOr<std::optional<SampledRun>> SampleEvenly(const Program& program, uint64_t seed,
                                                       const Deadline& deadline) {
  SampledRun sampled{{RunState(program)}, {.seed = seed}};
  SeededChooser chooser(seed);
  return PlayOut(sampled, chooser, deadline);
}

absl::StatusOr<std::optional<SampledRun>> SampleFirstOptions(const Program& program,
                                                             const Deadline& deadline) {
  SampledRun sampled{{RunState(program)}};
  FirstChooser chooser;
  return PlayOut(sampled, chooser, deadline);
}

absl::StatusOr<std::optional<SampledRun>> SampleWithFavourites(const Program& program, uint64_t seed,
                                                               const Deadline& deadline) {
  SampledRun sampled{{RunState(program)}};
  FavouringChooser chooser(sampled.run.state.world, seed, sampled.route.picks);
  return PlayOut(sampled, chooser, deadline);
}

}  // namespace pgsim::sim
