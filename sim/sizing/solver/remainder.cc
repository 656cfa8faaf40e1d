#include "sim/sizing/solver/remainder.h"

#include <algorithm>

namespace pgsim::fit {
namespace {

constexpr size_t kMostBytesOfKeys = size_t{32} << 20;
constexpr size_t kBytesPerEntry = 32;

}  // namespace

void Remainder::Reset(const Packing& packing) {
  packing_.loads = packing.loads;
  std::ranges::fill(packing_.missing, 0);
  std::ranges::fill(packing_.idle, 0);
  spare_.assign(model_.default_capacity.size(), 0);
  for (int item = 0; item < std::ssize(model_.items); ++item) AddCopies(item, packing.missing[item]);
  for (int type = 0; type < std::ssize(model_.types); ++type) AddNodes(type, packing.idle[type]);
}

void Remainder::Push(const Load& load) {
  AddNodes(load.type, -1);
  for (const auto& [item, count] : load.pattern) AddCopies(item, -count);
  packing_.loads.push_back(load);
}

void Remainder::Pop() {
  const Load& load = packing_.loads.back();
  AddNodes(load.type, 1);
  for (const auto& [item, count] : load.pattern) AddCopies(item, count);
  packing_.loads.pop_back();
}

void Remainder::AddNodes(int type, int64_t nodes) {
  packing_.idle[type] += nodes;
  for (size_t row = 0; row < spare_.size(); ++row) spare_[row] += Wide{model_.default_capacity[row]} * nodes;
  for (const Use& use : model_.types[type].capacity)
    spare_[use.row] += Wide{use.value - model_.default_capacity[use.row]} * nodes;
}

void Remainder::AddCopies(int item, int64_t count) {
  packing_.missing[item] += count;
  for (const Use& use : model_.items[item].uses) spare_[use.row] -= Wide{use.value} * count;
}

bool Remainder::IsDead() const {
  if (std::ranges::any_of(spare_, [](Wide spare) { return spare < 0; })) return true;
  const auto is_idle = [&](int type) { return idle(type) > 0; };
  for (int item = 0; item < std::ssize(model_.items); ++item) {
    if (missing(item) > 0 && std::ranges::none_of(model_.items[item].hosts, is_idle)) return true;
  }
  return dead_.contains(Key());
}

void Remainder::MarkDead() {
  std::u32string key = Key();
  if (dead_.size() * (kBytesPerEntry + key.size() * sizeof(char32_t)) > kMostBytesOfKeys) dead_.clear();
  dead_.insert(std::move(key));
}

// Bundles and nodes are numbered by int, so their counts fit.
std::u32string Remainder::Key() const {
  std::u32string key(packing_.missing.size() + packing_.idle.size(), 0);
  std::ranges::copy(packing_.idle, std::ranges::copy(packing_.missing, key.begin()).out);
  return key;
}

}  // namespace pgsim::fit
