// A run is named by a seed, or by the choices that it makes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/ray/cluster/chooser.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

struct Pick {
  uint32_t position = 0;
  bool matters = false;  // Whether another option could have led somewhere new.
};

struct Route {
  std::optional<uint64_t> seed;
  std::vector<Pick> picks;  // Those beyond the end take the first option.
  bool is_hasty = false;    // For a Python program with a seed: its calls overtake one another.
};

class RouteChooser final : public Chooser {
 public:
  explicit RouteChooser(const Route& route, bool forgets_orders = false)
      : route_(route), seeded_(route.seed.value_or(0)), forgets_orders_(forgets_orders) {}

  size_t Choose(const Choice& choice) override;
  std::optional<uint64_t> order_seed() const override { return route_.seed; }

  bool forgets_orders() const override { return forgets_orders_; }

  // Whether the last choice was one that matters; every seeded one does.
  bool last_mattered() const { return last_mattered_; }
  // Whether the picks named an option that did not exist, or were not all used.
  bool went_astray() const { return astray_ || next_ < route_.picks.size(); }

 private:
  const Route& route_;
  SeededChooser seeded_;
  bool forgets_orders_;
  size_t next_ = 0;
  bool last_mattered_ = false;
  bool astray_ = false;
};

// A token carries a mark of its scenario, so that it picks that one out of a file and fits no other.
std::string TokenOf(const Program& program, const Route& route);
std::string TokenOf(const std::string& mark, const Route& route);
absl::StatusOr<Route> ParseToken(const std::string& token);
bool TokenBelongsTo(const std::string& token, const Program& program);

}  // namespace pgsim::sim
