#pragma once

#include <memory>
#include <vector>

#include "sim/check/judge/replay.h"
#include "sim/check/search/fingerprint.h"

namespace pgsim::sim {

// Walks through every combination of the choices that one event asks for, like an odometer: the event is
// played again from a snapshot for each. Options that nothing tells apart count as one.
class Brancher final : public Chooser {
 public:
  // Without `symmetry`, every option counts: the slow twin.
  explicit Brancher(const Symmetry* symmetry, bool forgets_orders = false)
      : symmetry_(symmetry), forgets_orders_(forgets_orders) {}

  // Call it before each play of the event, with the world that it is played on.
  void Begin(const World& world);
  size_t Choose(const Choice& choice) override;
  bool forgets_orders() const override { return forgets_orders_; }

  // After a play: whether there are others, its picks, and on to the next; false when all have been played.
  bool has_branches() const;
  void AppendPicks(std::vector<Pick>& picks) const;
  bool Next();
  void Reset() { dials_.clear(); }

 private:
  struct Dial {
    std::vector<uint32_t> positions;
    size_t current = 0;
  };

  std::vector<uint32_t> DistinctOptions(const Choice& choice);

  const Symmetry* symmetry_;
  bool forgets_orders_;
  const World* world_ = nullptr;
  std::vector<Dial> dials_;
  size_t asked_ = 0;
  // The state does not change between the ties of one attempt, so they share a print.
  std::shared_ptr<const Fingerprint> print_;
  int32_t tied_group_ = kNone;
};

}  // namespace pgsim::sim
