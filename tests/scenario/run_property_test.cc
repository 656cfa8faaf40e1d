#include <gtest/gtest.h>

#include "sim/check/judge/audit.h"
#include "tests/support/random_scenario.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

// Rest must be real: nothing that waits could go on if only somebody looked at it.
class RestInspector final : public Observer {
 public:
  void OnRest(const World& world) override {
    for (const auto& [key, queue] : world.leases) {
      const bool could_start = key.node != kNone && !IsMoot(world, {.kind = EventKind::kStart, .at = key});
      if (could_start || !IsMoot(world, {.kind = EventKind::kMove, .at = key}))
        fault = world.program->WorkName(queue.head) + " was forgotten";
    }
    for (const GroupId group : world.queue.spinning.empty() ? world.queue.backed_off : world.queue.spinning) {
      if (world.groups[group].tried_at_version != world.queue.version)
        fault = world.GroupPlanOf(group).name + " was not retried";
    }
  }

  std::string fault;
};

TEST(RandomSteps, PassTheAuditAfterEveryEventAndLeaveNothingForgotten) {
  ForRandomScenarios(1500, {.nodes = 5, .steps = 14}, [](const std::string& text) {
    const auto program = CompileText(text);
    RestInspector inspector;
    for (uint64_t seed = 1; seed <= 3; ++seed) {
      World world(*program);
      SeededChooser chooser(seed);
      while (Advance(world, chooser, inspector)) {
        if (const absl::Status audit = Audit(world); !audit.ok()) return MessageOf(audit);
      }
    }
    return inspector.fault;
  });
}

}  // namespace
}  // namespace pgsim::sim
