#include "sim/explain/needed_choices.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "sim/check/judge/run.h"
#include "sim/ray/cluster/order.h"

namespace pgsim::sim {
namespace {

constexpr int64_t kLargestMinimised = 5000;
constexpr int64_t kMostRecordedOptions = 1'000'000;
// Each event costs the scenario's size, and each option that is weighed a little more.
constexpr int64_t kMinimisingEffort = 60'000'000;
constexpr int64_t kEffortOfAnOption = 16;
constexpr uint64_t kRandomTrials = 24;

// Names an option alike in every run, which its position does not.
using OptionKey = uint64_t;

// One choice of a run: `winner` was taken while the rivals were on offer.
struct Contest {
  size_t index = 0;
  ChoiceKind kind = ChoiceKind::kNextEvent;
  OptionKey winner = 0;
  std::vector<std::pair<size_t, OptionKey>> rivals;
};

bool IsLastingOrder(ChoiceKind kind) {
  return kind == ChoiceKind::kNodeOrder || kind == ChoiceKind::kAddressOrder ||
         kind == ChoiceKind::kBundleOrder;
}

// Plays one run, and keeps count of what has happened so that a repeat has a key of its own.
class KeyedRun : public Chooser {
 public:
  explicit KeyedRun(const Program& program) : state_(program) {}

  // How it fails. Empty if it was given up.
  absl::StatusOr<std::optional<Failing>> Play(int64_t& effort, const Deadline& deadline) {
    Judge judge(state_);
    do {
      effort -= std::exchange(weighed_, 0) + state_.world.program->size();
      if (effort < 0 || deadline.IsPast() || IsTooLong()) return std::nullopt;
      // No chooser is asked about an event that has no rival.
      if (state_.world.occurrence_count() == 1) NoteEvent(0);
    } while (judge.Advance(*this));
    PGSIM_RETURN_IF_ERROR(judge.status());
    return FailingOf(state_);
  }

  size_t Choose(const Choice& choice) final {
    const bool is_event = choice.kind == ChoiceKind::kNextEvent;
    Digest question = DigestOf(choice.kind, choice.subject, choice.detail);
    if (!is_event && !IsLastingOrder(choice.kind)) question.Add(repeats_[question.low]++);
    std::vector<OptionKey> keys(choice.count);
    for (size_t at = 0; at < choice.count; ++at)
      keys[at] = is_event ? KeyOfEvent(at) : DigestOf(question, choice.option(at)).low;
    weighed_ += kEffortOfAnOption * std::ssize(keys);
    const size_t picked = Pick(choice, keys);
    if (is_event) NoteEvent(picked);
    return picked;
  }

 protected:
  virtual size_t Pick(const Choice& choice, const std::vector<OptionKey>& keys) = 0;
  virtual bool IsTooLong() const { return false; }
  bool HasHappened(OptionKey event) const { return happened_.contains(event); }

 private:
  uint64_t KindOfEvent(size_t position) const {
    const Occurrence next = state_.world.OccurrenceAt(position);
    if (const Event* event = std::get_if<Event>(&next)) {
      return DigestOf(event->kind, event->work, event->thread, event->at.group, event->at.bundle,
                      event->at.node, event->at.scheduling_class)
          .low;
    }
    const Turn& turn = std::get<Turn>(next);
    return DigestOf(turn.kind, turn.script, turn.script == kNone ? 0 : state_.world.scripts[turn.script].next,
                    turn.subject.kind, turn.subject.owner, turn.subject.index)
        .low;
  }
  OptionKey KeyOfEvent(size_t position) {
    const uint64_t kind = KindOfEvent(position);
    return DigestOf(kind, repeats_[kind]).low;
  }
  void NoteEvent(size_t position) {
    happened_.insert(KeyOfEvent(position));
    ++repeats_[KindOfEvent(position)];
  }

  RunState state_;
  absl::flat_hash_map<uint64_t, int32_t> repeats_;
  absl::flat_hash_set<OptionKey> happened_;
  int64_t weighed_ = 0;
};

class RecordedRun final : public KeyedRun {
 public:
  RecordedRun(const Program& program, const Route& route) : KeyedRun(program), given_(route) {}

  Route spelled_out;
  std::vector<Contest> contests;

 private:
  size_t Pick(const Choice& choice, const std::vector<OptionKey>& keys) override {
    const std::optional<uint64_t> seed = given_.order_seed();
    const size_t picked =
        seed && IsLastingOrder(choice.kind) ? FirstDrawn(choice, *seed) : given_.Choose(choice);
    Contest& contest = contests.emplace_back(Contest{contests.size(), choice.kind, keys[picked]});
    for (size_t at = 0; at < keys.size(); ++at) {
      if (keys[at] != contest.winner) contest.rivals.emplace_back(at, keys[at]);
    }
    options_ += std::ssize(keys);
    spelled_out.picks.push_back({static_cast<uint32_t>(picked)});
    return picked;
  }
  bool IsTooLong() const override { return options_ > kMostRecordedOptions; }

  // A seed draws each order whole. Asked piece by piece, the same order shows which part of it is needed.
  static size_t FirstDrawn(const Choice& choice, uint64_t seed) {
    const Order<int32_t> order(choice.kind, GroupId(choice.subject), choice.detail);
    std::pair<uint64_t, size_t> first{UINT64_MAX, 0};
    for (size_t at = 0; at < choice.count; ++at)
      first = std::min(first, {order.DrawnKey(seed, choice.option(at)), at});
    return first.second;
  }

  RouteChooser given_;
  int64_t options_ = 0;
};

// For each option, those that go before it.
using Precedence = absl::flat_hash_map<OptionKey, std::vector<OptionKey>>;

Precedence PrecedenceOf(const std::vector<Contest>& contests) {
  Precedence precedence;
  for (const Contest& contest : contests) {
    for (const auto& [position, rival] : contest.rivals) precedence[rival].push_back(contest.winner);
  }
  return precedence;
}

// Keeps to each precedence as far as the ones before it allow, and leaves the rest to a seed.
class TrialRun final : public KeyedRun {
 public:
  TrialRun(const Program& program, std::vector<const Precedence*> rules, uint64_t seed)
      : KeyedRun(program), rules_(std::move(rules)), seeded_(seed) {}

 private:
  size_t Pick(const Choice& choice, const std::vector<OptionKey>& keys) override {
    const bool is_event = choice.kind == ChoiceKind::kNextEvent;
    std::vector<size_t> open(keys.size());
    std::iota(open.begin(), open.end(), 0);
    for (const Precedence* rule : rules_) {
      absl::flat_hash_set<OptionKey> offered;
      for (size_t at = 0; !is_event && at < open.size(); ++at) offered.insert(keys[open[at]]);
      const auto is_due = [&](OptionKey key) { return is_event ? !HasHappened(key) : offered.contains(key); };
      std::vector<size_t> allowed;
      for (const size_t at : open) {
        const auto earlier = rule->find(keys[at]);
        if (earlier == rule->end() || std::none_of(earlier->second.rbegin(), earlier->second.rend(), is_due))
          allowed.push_back(at);
      }
      if (!allowed.empty()) open = std::move(allowed);
    }
    Choice narrowed = choice;
    narrowed.count = open.size();
    return open.size() == 1 ? open[0] : open[seeded_.Choose(narrowed)];
  }

  std::vector<const Precedence*> rules_;
  SeededChooser seeded_;
};

class Minimiser {
 public:
  Minimiser(const Program& program, const Deadline& deadline) : program_(program), deadline_(deadline) {}

  absl::StatusOr<std::optional<NeededChoices>> Run(RecordedRun& bad, const Route& passing) {
    RecordedRun good(program_, passing);
    PGSIM_ASSIGN_OR_RETURN(const std::optional<Failing> fault, bad.Play(effort_, deadline_));
    PGSIM_ASSIGN_OR_RETURN(const std::optional<Failing> none, good.Play(effort_, deadline_));
    if (!fault || fault == Failing::kNot || none != Failing::kNot) return std::nullopt;
    fault_ = *fault;
    as_passing_ = PrecedenceOf(good.contests);
    held_ = std::move(bad.contests);
    const size_t at_first = held_.size();
    // A choice may turn out to be spare only once another has gone.
    for (size_t before = SIZE_MAX; held_.size() < before && !is_spent_;) {
      before = held_.size();
      PGSIM_RETURN_IF_ERROR(Thin(held_));
    }
    if (is_spent_ && held_.size() == at_first) return std::nullopt;
    NeededChoices needed{std::move(bad.spelled_out), {}, !is_spent_};
    for (Contest& contest : held_) {
      if (contest.kind == ChoiceKind::kNextEvent || IsLastingOrder(contest.kind))
        PGSIM_RETURN_IF_ERROR(Thin(contest.rivals));
      NeededChoice& choice = needed.choices.emplace_back(NeededChoice{contest.index});
      for (const auto& [position, rival] : contest.rivals) choice.rivals.push_back(position);
      if (choice.rivals.empty()) needed.choices.pop_back();
    }
    return needed;
  }

 private:
  absl::StatusOr<bool> FailsInEveryTrial() {
    const Precedence held = PrecedenceOf(held_);
    for (uint64_t seed = 0; seed <= kRandomTrials; ++seed) {
      std::vector<const Precedence*> rules = {&held};
      // Passing may be rare, so some trials lean towards the run that did.
      if (seed % 6 == 0) rules.push_back(&as_passing_);
      PGSIM_ASSIGN_OR_RETURN(const std::optional<Failing> fault,
                             TrialRun(program_, std::move(rules), seed).Play(effort_, deadline_));
      is_spent_ = !fault;
      if (!fault || *fault < fault_) return false;
    }
    return true;
  }

  // Takes ever smaller stretches out of `part` of what is held, the last first, while the failure stays.
  template <typename Item>
  absl::Status Thin(std::vector<Item>& part) {
    for (ptrdiff_t length = std::ssize(part); length > 0; length = length == 1 ? 0 : (length + 1) / 2) {
      for (ptrdiff_t end = std::ssize(part); end > 0 && !is_spent_; end -= length) {
        const ptrdiff_t begin = std::max<ptrdiff_t>(0, end - length);
        const std::vector<Item> taken(part.begin() + begin, part.begin() + end);
        part.erase(part.begin() + begin, part.begin() + end);
        PGSIM_ASSIGN_OR_RETURN(const bool still_fails, FailsInEveryTrial());
        if (!still_fails) part.insert(part.begin() + begin, taken.begin(), taken.end());
      }
    }
    return absl::OkStatus();
  }

  const Program& program_;
  Deadline deadline_;
  int64_t effort_ = kMinimisingEffort;
  bool is_spent_ = false;
  Failing fault_ = Failing::kNot;
  Precedence as_passing_;
  std::vector<Contest> held_;
};

}  // namespace

absl::StatusOr<std::optional<NeededChoices>> FindNeededChoices(const Program& program,
                                                               const CheckResult& result,
                                                               const Deadline& deadline) {
  if (!result.failing || !result.passing || program.size() > kLargestMinimised) return std::nullopt;
  RecordedRun bad(program, *result.failing);
  return Minimiser(program, deadline).Run(bad, *result.passing);
}

}  // namespace pgsim::sim
