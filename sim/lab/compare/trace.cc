#include "sim/lab/compare/trace.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {
namespace {

// The shortest time that ScaleToLoad leaves between the first arrival and the last.
constexpr double kShortestSpanSeconds = 1;

// If the arrivals were spread over `span` seconds. It falls as the span grows.
double LoadOverSpan(double span, const Trace& trace, double gpus) {
  double held = 0;
  for (const TraceGroup& group : trace) {
    const double until_last = 1 - group.arrival / trace.back().arrival;
    const double stay = group.duration ? std::min(*group.duration / span, until_last) : until_last;
    held += QuantityIn(group.bundles.resources, "GPU") * group.bundles.count * stay;
  }
  return 100 * held / gpus;
}

Step JobFor(const TraceGroup& group, size_t position) {
  // Names in a trace may repeat, or hold what a scenario's may not.
  const std::string name = absl::StrCat("arrival-", position);
  GroupStep request{{.name = name, .bundles = {group.bundles}, .strategy = NameOf(group.strategy)}};
  if (!group.selector.empty()) request.selectors.emplace(group.bundles.count, group.selector);
  Step create{std::move(request), group.location, group.name};
  if (!group.duration) return create;
  WorkStep job{{.kind = WorkKind::kJob, .name = name + "-job"}};
  job.steps.reserve(3);
  job.steps.push_back(std::move(create));
  job.steps.push_back({.action = WaitStep{{{name, group.location}}, true}, .location = group.location});
  job.steps.push_back({.action = AdvanceStep{*group.duration}, .location = group.location});
  return {.action = std::move(job), .location = group.location};
}

}  // namespace

double CountGpus(const std::vector<NodeSpec>& nodes) {
  double gpus = 0;
  for (const NodeSpec& node : nodes) gpus += QuantityIn(node.resources, "GPU") * node.count.value_or(1);
  return gpus;
}

std::optional<double> OfferedLoad(const Trace& trace, double gpus) {
  if (gpus == 0 || trace.back().arrival == 0) return std::nullopt;
  return LoadOverSpan(trace.back().arrival, trace, gpus);
}

absl::Status ScaleToLoad(double percent, double gpus, Trace& trace) {
  const std::string problem = absl::StrCat("cannot reach a load of ", Decimal(percent), "%: ");
  if (gpus == 0) return absl::InvalidArgumentError(problem + "the cluster has no GPUs");
  const double old_span = trace.back().arrival;
  if (old_span == 0) return absl::InvalidArgumentError(problem + "all groups arrive at the same time");
  double shorter = kShortestSpanSeconds;
  double longer = kMaxSeconds;
  if (const double most = LoadOverSpan(shorter, trace, gpus); most < percent) {
    return absl::InvalidArgumentError(absl::StrCat(
        problem, "however fast they arrive, ", CountOf(std::ssize(trace), "group"), " offer ", Decimal(gpus),
        " GPUs at most ", Decimal(std::floor(most * 10) / 10), "%; use more groups or fewer nodes"));
  }
  if (const double least = LoadOverSpan(longer, trace, gpus); least > percent) {
    return absl::InvalidArgumentError(absl::StrCat(problem, "however slowly they arrive, the groups offer ",
                                                   Decimal(std::ceil(least * 10) / 10), "% or more"));
  }
  constexpr int kHalvings = 64;
  for (int round = 0; round < kHalvings; ++round) {
    const double middle = (shorter + longer) / 2;
    (LoadOverSpan(middle, trace, gpus) >= percent ? shorter : longer) = middle;
  }
  for (TraceGroup& group : trace) group.arrival = group.arrival / old_span * shorter;
  return absl::OkStatus();
}

void AppendJobs(const Trace& trace, Scenario& scenario) {
  scenario.steps.reserve(scenario.steps.size() + 2 * trace.size());
  // Gaps are taken between rounded times, so that rounding does not add up.
  Time now = 0;
  for (size_t position = 0; position < trace.size(); ++position) {
    const TraceGroup& group = trace[position];
    const Time arrival = ToTime(group.arrival);
    if (arrival > now)
      scenario.steps.push_back({.action = AdvanceStep{ToSeconds(arrival - now)}, .location = group.location});
    now = arrival;
    scenario.steps.push_back(JobFor(group, position));
  }
}

}  // namespace pgsim::sim
