#include "sim/sizing/solver/device_packing.h"

#include <algorithm>
#include <set>
#include <utility>

namespace pgsim::fit {
namespace {

// Fills one device after another in every maximal way, fullest in large pieces first.
class DeviceSearch {
 public:
  DeviceSearch(std::span<const Pieces> pieces, std::span<const int64_t> free, Effort& effort)
      : pieces_(pieces), free_(free), effort_(effort), table_(pieces.size() * free.size()) {
    for (const Pieces& piece : pieces) left_.push_back(piece.count);
  }

  std::optional<DeviceTable> Run() {
    int64_t spare = 0;
    for (const int64_t amount : free_) spare += amount;
    for (const Pieces& piece : pieces_) spare -= piece.size * piece.count;
    if (!effort_.Spend(kSetUpSteps + std::ssize(table_)) || spare < 0) return std::nullopt;

    size_t device = 0;
    bool arriving = true;
    while (!AllPlaced()) {
      if (!effort_.Spend(kSetUpSteps + std::ssize(pieces_))) return std::nullopt;
      if (arriving ? Start(device) : Advance(device)) {
        const int64_t waste = Unused(device);
        arriving = AllPlaced() || (waste <= spare && IsMaximal(waste));
        if (arriving) {
          spare -= waste;
          ++device;
        }
      } else {
        if (device == 0) return std::nullopt;
        dead_ends_.emplace(device, left_);
        spare += Unused(--device);
        arriving = false;
      }
    }
    return std::move(table_);
  }

 private:
  static constexpr int64_t kSetUpSteps = 10;

  int64_t& Taken(size_t device, size_t size) { return table_[device * pieces_.size() + size]; }

  bool AllPlaced() const {
    return std::all_of(left_.begin(), left_.end(), [](int64_t count) { return count == 0; });
  }

  int64_t Unused(size_t device) {
    int64_t room = free_[device];
    for (size_t i = 0; i < pieces_.size(); ++i) room -= Taken(device, i) * pieces_[i].size;
    return room;
  }

  bool IsMaximal(int64_t room) const {
    for (size_t i = 0; i < pieces_.size(); ++i) {
      if (left_[i] > 0 && pieces_[i].size <= room) return false;
    }
    return true;
  }

  void FillFrom(size_t device, size_t first) {
    int64_t room = Unused(device);
    for (size_t i = first; i < pieces_.size(); ++i) {
      const int64_t count = std::min(left_[i], room / pieces_[i].size);
      Taken(device, i) = count;
      left_[i] -= count;
      room -= count * pieces_[i].size;
    }
  }

  // False if this device and those after it cannot take what is left.
  bool Start(size_t device) {
    if (device == free_.size() || TooFewSlots(device)) return false;
    if (!dead_ends_.empty() && dead_ends_.contains({device, left_})) return false;
    FillFrom(device, 0);
    return true;
  }

  // No later device is larger than this one.
  bool TooFewSlots(size_t device) const {
    const auto devices = static_cast<int64_t>(free_.size() - device);
    int64_t as_large = 0;
    for (size_t i = 0; i < pieces_.size(); ++i) {
      as_large += left_[i];
      if (as_large > devices * (free_[device] / pieces_[i].size)) return true;
    }
    return false;
  }

  // Moves to the device's next filling, or empties it and returns false.
  bool Advance(size_t device) {
    size_t size = pieces_.size() - 1;
    left_[size] += std::exchange(Taken(device, size), 0);
    while (size-- > 0) {
      if (Taken(device, size) == 0) continue;
      --Taken(device, size);
      ++left_[size];
      FillFrom(device, size + 1);
      return true;
    }
    return false;
  }

  std::span<const Pieces> pieces_;
  std::span<const int64_t> free_;
  Effort& effort_;
  DeviceTable table_;
  std::vector<int64_t> left_;
  std::set<std::pair<size_t, std::vector<int64_t>>> dead_ends_;
};

}  // namespace

std::optional<DeviceTable> PackDevices(std::span<const Pieces> pieces, std::span<const int64_t> free,
                                       Effort& effort) {
  return DeviceSearch(pieces, free, effort).Run();
}

}  // namespace pgsim::fit
