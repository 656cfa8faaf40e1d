// A driver that takes every GPU that it can get, for elastic training.
#include <utility>

#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {
namespace {

std::vector<Step> OccupySteps(const Recipe& recipe) {
  WorkStep holders{{.kind = WorkKind::kActor, .name = recipe.NameOf("holder"), .num_gpus = 1}};
  const Input timeout = recipe.settings().Get("timeout");
  holders.request_timeout = timeout.Seconds();
  if (holders.request_timeout < 0.001) timeout.FailType("at least 0.001 seconds");
  return recipe.ForDuration(
      {recipe.Make(std::move(holders), "one after another, for as long as the loop runs")});
}

}  // namespace

Framework OccupyFramework() {
  const Field timeout = {"timeout", Within(Form::kSeconds, 0.001),
                         "Seconds after which it abandons a request and asks anew, at the back of the queue.",
                         "3"};
  return {"occupy_gpus", "A loop that takes every GPU that it can get.", {timeout}, OccupySteps};
}

}  // namespace pgsim::sim
