#include "sim/check/steering/pacer.h"

#include <utility>

namespace pgsim::sim {

Pacer::Pacer(Route route)
    : route_(std::move(route)), given_(route_), draws_(Scramble(~route_.seed.value_or(0))) {
  // Some races need a long lead and others a short one, so runs differ in this too.
  constexpr uint64_t kHastes[] = {20, 50, 80, 97};
  haste_ = kHastes[draws_.Below(std::size(kHastes))];
}

Pacer::Pacer(Guide guide) : Pacer(Route()) { guide_ = std::move(guide); }

void Pacer::MakeReady(int32_t thread, CallKey owner, bool goes_on) {
  ready_.insert(goes_on ? ready_.begin() : ready_.end(), {thread, owner});
}

int32_t Pacer::Next() {
  while (session_ == nullptr || !session_->has_news()) {
    const size_t events = session_ == nullptr ? 0 : EnabledCount(session_->world());
    const size_t threads = session_ == nullptr || TakesCalls(session_->world()) ? ready_.size() : 0;
    if (events + threads == 0) return kAtRest;
    const size_t position = events + threads == 1 ? 0 : PickTurn(events, threads);
    if (position < events) {
      session_->Apply(position);
      continue;
    }
    if (session_ != nullptr && !is_hasty()) session_->Submit(kRootScript, call::Pause());
    const auto chosen = ready_.begin() + static_cast<ptrdiff_t>(position - events);
    const int32_t thread = chosen->thread;
    ready_.erase(chosen);
    return thread;
  }
  return kHasNews;
}

size_t Pacer::PickTurn(size_t events, size_t threads) {
  if (guide_) {
    const size_t position = session_ == nullptr ? 0 : PickGuided(*guide_, events, threads);
    taken_.picks.push_back({static_cast<uint32_t>(position)});
    return position;
  }
  if (route_.seed) return PickAtRandom(events, threads);
  return ChoosePosition(given_, ChoiceKind::kNextEvent, kNone, events + threads);
}

size_t Pacer::PickGuided(Guide& guide, size_t events, size_t threads) {
  std::pair<int64_t, size_t> best{INT64_MAX, 0};
  for (size_t at = 0; at < events + threads; ++at) {
    const int64_t rank = at < events ? guide.RankOf(*session_, EnabledAt(session_->world(), at))
                                     : guide.RankOfThread(*session_, ready_[at - events].owner);
    best = std::min(best, {rank, at});
  }
  return best.second;
}

size_t Pacer::PickAtRandom(size_t events, size_t threads) {
  constexpr uint64_t kInTurn = 60;
  if (events > 0 && (threads == 0 || !is_hasty() || !Chance(haste_))) return draws_.Below(events);
  return events + (!is_hasty() || Chance(kInTurn) ? 0 : draws_.Below(threads));
}

size_t Pacer::Choose(const Choice& choice) {
  size_t picked = 0;
  if (guide_) {
    picked = session_ == nullptr ? 0 : guide_->Choose(*session_, choice);
    taken_.picks.push_back({static_cast<uint32_t>(picked)});
  } else {
    picked = given_.Choose(choice);
  }
  if (on_choice) on_choice(choice, picked);
  return picked;
}

}  // namespace pgsim::sim
