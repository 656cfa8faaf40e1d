// A driver that takes every GPU that it can get, for elastic training.
#include <utility>

#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {
namespace {

constexpr double kDefaultRequestSeconds = 3;

std::vector<Step> OccupySteps(const Recipe& recipe) {
  WorkStep holders{{.kind = WorkKind::kActor, .name = recipe.NameOf("holder"), .num_gpus = 1}};
  holders.request_timeout = kDefaultRequestSeconds;
  if (const auto timeout = recipe.settings()["timeout"]) {
    holders.request_timeout = timeout->Seconds();
    if (holders.request_timeout < 0.001) timeout->FailType("at least 0.001 seconds");
  }
  return recipe.ForDuration(
      {recipe.Make(std::move(holders), "one after another, for as long as the loop runs")});
}

}  // namespace

Framework OccupyFramework() { return {"occupy_gpus", {"timeout"}, OccupySteps}; }

}  // namespace pgsim::sim
