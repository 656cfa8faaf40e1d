// The wall-clock time by which a piece of work must stop.
#pragma once

#include <chrono>
#include <optional>

namespace pgsim::sim {

class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  // It never comes.
  Deadline() = default;
  static Deadline After(std::optional<double> seconds) {
    if (!seconds) return {};
    return Deadline(Clock::now() +
                    std::chrono::round<Clock::duration>(std::chrono::duration<double>(*seconds)));
  }

  bool IsPast() const { return at_ && Clock::now() > *at_; }
  // After this share of the time that is left.
  Deadline Share(double share) const {
    if (!at_) return {};
    const Clock::time_point now = Clock::now();
    return Deadline(now + std::chrono::round<Clock::duration>((*at_ - now) * share));
  }
  Deadline Sooner(Clock::duration by) const { return at_ ? Deadline(*at_ - by) : Deadline(); }
  Deadline OrSooner(const Deadline& other) const {
    return !at_ || (other.at_ && *other.at_ < *at_) ? other : *this;
  }

 private:
  explicit Deadline(Clock::time_point at) : at_(at) {}

  std::optional<Clock::time_point> at_;
};

}  // namespace pgsim::sim
