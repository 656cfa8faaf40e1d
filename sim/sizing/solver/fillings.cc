#include "sim/sizing/solver/fillings.h"

#include <algorithm>

namespace pgsim::fit {
namespace {

bool CanStandIn(const Item& small, const Item& large) {
  auto other = large.uses.begin();
  for (const Use& use : small.uses) {
    while (other != large.uses.end() && other->row < use.row) ++other;
    if (other == large.uses.end() || other->row != use.row || other->value < use.value) return false;
  }
  return (small.pieces.empty() || small.pieces == large.pieces) &&
         std::ranges::includes(small.hosts, large.hosts);
}

}  // namespace

LargerItems FindLargerItems(const Model& model, Effort& effort) {
  const auto count = static_cast<int>(model.items.size());
  LargerItems larger(count);
  for (int a = 0; a < count; ++a) {
    if (!effort.Spend((count - a) * (2 + std::ssize(model.items[a].hosts) / 16))) break;
    for (int b = a + 1; b < count; ++b) {
      // Of two that can stand in for each other, only one counts as larger, or both would be traded away.
      if (CanStandIn(model.items[a], model.items[b])) {
        larger[a].push_back(b);
      } else if (CanStandIn(model.items[b], model.items[a])) {
        larger[b].push_back(a);
      }
    }
  }
  return larger;
}

void Fillings::Start(int type, const Remainder& remainder, int required) {
  for (const Copies& copies : pattern_) bin_.Remove(copies.item, copies.count);
  pattern_.clear();
  positions_.clear();
  bin_.Open(type);
  required_ = required;
  next_ = 0;
  started_ = done_ = false;

  std::ranges::fill(outside_, 0);
  items_.clear();
  if (required != kNoItem) items_.push_back(required);
  for (const int item : model_.types[type].items) {
    outside_[item] = remainder.missing(item);
    if (outside_[item] > 0 && item != required) items_.push_back(item);
  }
  tight_.clear();
  for (int row = 0; row < std::ssize(remainder.spare()); ++row) {
    if (remainder.spare()[row] < bin_.free(row))
      tight_.push_back({row, static_cast<int64_t>(remainder.spare()[row])});
  }
  SumSuffixes();
  effort_.Spend(5 + std::ssize(remainder.spare()) + std::ssize(outside_) / 4 + std::ssize(suffixes_));
}

void Fillings::SumSuffixes() {
  const size_t rows = tight_.size();
  suffixes_.assign((items_.size() + 1) * rows, 0);
  for (size_t position = items_.size(); position-- > 0;) {
    const int item = items_[position];
    for (size_t i = 0; i < rows; ++i) {
      Wide sum = suffixes_[(position + 1) * rows + i];
      for (const Use& use : model_.items[item].uses) {
        if (use.row == tight_[i].row) sum += Wide{use.value} * outside_[item];
      }
      suffixes_[position * rows + i] = static_cast<int64_t>(std::min<Wide>(sum, bin_.free(tight_[i].row)));
    }
  }
}

bool Fillings::CanFillFrom(size_t position) const {
  for (size_t i = 0; i < tight_.size(); ++i) {
    if (bin_.free(tight_[i].row) - suffixes_[position * tight_.size() + i] > tight_[i].spare) return false;
  }
  return true;
}

bool Fillings::Next(int64_t stop_at) {
  while (!done_ && !effort_.exhausted() && effort_.spent() <= stop_at) {
    if (started_) Retreat();
    started_ = true;
    if (!done_ && Descend() && !IsDominated()) return true;
  }
  return false;
}

// Takes as much as fits of each item from `next_` on. False if that wastes too much.
bool Fillings::Descend() {
  const size_t first = next_;
  for (; next_ < items_.size(); ++next_) {
    const int item = items_[next_];
    const int64_t count = bin_.Room(item, outside_[item]);
    if (count == 0) continue;
    if (!CanFillFrom(next_)) break;
    Take(item, count);
    pattern_.push_back({item, count});
    positions_.push_back(next_);
  }
  effort_.Spend(3 + static_cast<int64_t>(next_ - first) / 2);
  return CanFillFrom(next_);
}

// Gives up one copy of the last item taken.
void Fillings::Retreat() {
  done_ = pattern_.empty() || pattern_.back() == Copies{required_, 1};
  if (done_) return;
  Take(pattern_.back().item, -1);
  next_ = positions_.back() + 1;
  if (--pattern_.back().count > 0) return;
  pattern_.pop_back();
  positions_.pop_back();
}

void Fillings::Take(int item, int64_t count) {
  bin_.Add(item, count);
  outside_[item] -= count;
}

bool Fillings::IsDominated() {
  int64_t tried = 0;
  const auto has_room = [&](int item) {
    ++tried;
    return outside_[item] > 0 && bin_.Room(item, 1) > 0;
  };
  bool dominated = std::any_of(items_.rbegin(), items_.rend(), has_room);
  for (auto held = pattern_.rbegin(); held != pattern_.rend() && !dominated; ++held) {
    if (*held == Copies{required_, 1}) continue;
    bin_.Remove(held->item, 1);
    dominated = std::ranges::any_of(larger_[held->item], has_room);
    bin_.Add(held->item, 1);
  }
  effort_.Spend(1 + tried / 2);
  return dominated;
}

double Fillings::Waste() const {
  double waste = 0;
  for (const auto& [row, spare] : tight_)
    waste += static_cast<double>(bin_.free(row)) / (static_cast<double>(spare) + 1);
  return waste;
}

}  // namespace pgsim::fit
