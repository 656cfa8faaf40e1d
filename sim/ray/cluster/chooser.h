// The one door for everything that Ray leaves to hash order, random ids or timing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "absl/functional/function_ref.h"
#include "sim/base/hash.h"
#include "sim/ray/cluster/ids.h"

namespace pgsim::sim {

enum class ChoiceKind : uint8_t {
  // Options are nodes.
  kBundleTie,     // Equal best scores for a bundle of the group `subject`.
  kNodeOrder,     // Which comes first in the order of node ids.
  kAddressOrder,  // Which comes first in the order of addresses.
  kRandomNode,    // Where the work `subject` goes.
  kDecidingNode,  // Which node chooses for the work `subject`.
  kIdleNode,      // Which the autoscaler stops, where its minimum keeps some.
  kStaleNode,     // Of which the raylet that decides for the work `subject` has an old view.
  kUnheardNode,   // Of which the GCS, trying the group `subject`, has an old view.
  kListedNode,    // Which a framework that walks the cluster takes next, for the group `subject`.
  kRankOrder,     // Whose workers come next in the ranking `subject`, from the rank `detail`.
  // Options are nodes that each stand for a value of a label.
  kLabelValue,  // Which the group `subject` tries first.
  // Options are bundles.
  kBundleOrder,  // Which comes first when the group `subject` is charged for the resource `detail`.
  // Options are work.
  kNextInQueue,  // Which of the actors that have lost their order goes next.
  // Options are the GPUs of a host.
  kShuffle,  // Which the job `detail` of the host `subject` tries next.
  // Options are positions.
  kHasHeard,       // Whether a scheduler's view is up to date, which is the first option.
  kTopK,           // Which of the best nodes the work `subject` takes.
  kResourceOrder,  // Where the resource `subject`, named after an unknown address, hashes among the others.
  kBundleDevice,   // Which of the GPUs that a policy likes equally a bundle of the group `subject` takes.
  kLossMoment,     // When the node that the scenario is to lose dies.
  kNextEvent,      // Which of the events that may happen now does.
};

constexpr bool IsAmongNodes(ChoiceKind kind) { return kind <= ChoiceKind::kRankOrder; }

struct Choice {
  ChoiceKind kind;
  int32_t subject;
  int32_t detail;
  size_t count;
  // Options are looked up on demand, so that a tie among 10,000 nodes costs no list.
  absl::FunctionRef<int32_t(size_t)> option;
  // For kBundleTie: the nodes that this attempt has given to the group's bundles so far.
  std::span<const NodeId> tentative = {};
};

class Chooser {
 public:
  virtual ~Chooser() = default;

  // The position of the option taken. Asked only when there are two or more.
  virtual size_t Choose(const Choice& choice) = 0;

  // A chooser that samples draws each lasting order whole, from this seed, as Ray draws its ids. Without a
  // seed, orders are asked for piece by piece, when a decision first needs them.
  virtual std::optional<uint64_t> order_seed() const { return std::nullopt; }

  // True lets every decision have an order of its own. That allows more than Ray does, in far fewer states:
  // enough to prove that nothing goes wrong, but never to show that something does.
  virtual bool forgets_orders() const { return false; }
};

template <typename Options>
auto ChooseAmong(Chooser& chooser, ChoiceKind kind, int32_t subject, const Options& options,
                 int32_t detail = kNone) {
  if (options.size() == 1) return options[0];
  const auto option = [&](size_t position) -> int32_t { return options[position]; };
  return options[chooser.Choose({kind, subject, detail, options.size(), option})];
}
size_t ChoosePosition(Chooser& chooser, ChoiceKind kind, int32_t subject, size_t count);

// For asking what would happen, where any answer will do.
class FirstChooser final : public Chooser {
 public:
  size_t Choose(const Choice& /*choice*/) override { return 0; }
};

class SeededChooser final : public Chooser {
 public:
  explicit SeededChooser(uint64_t seed) : seed_(seed), draws_(Scramble(seed)) {}

  size_t Choose(const Choice& choice) override;
  std::optional<uint64_t> order_seed() const override { return seed_; }

 private:
  uint64_t seed_;
  Draws draws_;
};

}  // namespace pgsim::sim
