// Decides all that is open in one run of a Python program: Ray's ties, and whose turn it is.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "sim/check/steering/guide.h"

namespace pgsim::sim {

// With a plain seed, each call takes effect before the next and threads go in turn. With a hasty seed, picks
// or a guide, any event or thread may come next.
class Pacer final : public Chooser {
 public:
  static constexpr int32_t kAtRest = -1;
  static constexpr int32_t kHasNews = -2;

  explicit Pacer(Route route);
  explicit Pacer(Guide guide);

  bool is_hasty() const { return route_.is_hasty || !route_.seed; }
  // It names the run so far.
  const Route& route() const { return guide_ ? taken_ : route_; }
  bool went_astray() const { return !guide_ && !route_.seed && given_.went_astray(); }

  // Null while the program has no cluster.
  void Attach(Session* session) { session_ = session; }
  // A thread that `goes_on` has only made a call, and has not waited.
  void MakeReady(int32_t thread, CallKey owner, bool goes_on);
  // Lets events happen until it is a thread's turn, and returns that one.
  int32_t Next();

  size_t Choose(const Choice& choice) override;
  std::optional<uint64_t> order_seed() const override { return route_.seed; }

  std::function<void(const Choice&, size_t)> on_choice;

 private:
  struct Ready {
    int32_t thread = 0;
    CallKey owner = 0;
  };

  // Events come before threads.
  size_t PickTurn(size_t events, size_t threads);
  size_t PickGuided(Guide& guide, size_t events, size_t threads);
  size_t PickAtRandom(size_t events, size_t threads);
  bool Chance(uint64_t percent) { return draws_.Below(100) < percent; }

  Route route_;
  RouteChooser given_;
  std::optional<Guide> guide_;
  Route taken_;
  Draws draws_;
  uint64_t haste_ = 0;  // In per cent: how often a thread goes on before an event that is due.
  Session* session_ = nullptr;
  std::deque<Ready> ready_;
};

}  // namespace pgsim::sim
