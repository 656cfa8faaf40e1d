#include "sim/scenario/size_limits.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/scenario/cluster_plan.h"

namespace pgsim::sim {
namespace {

constexpr double kNameBytesInPart = 16;

// In real numbers, since nested counts would overflow.
struct LimitedTotal {
  double limit;
  const char* noun;
  double total = 0;

  absl::Status Add(double more, const SourceLocation& location) {
    total += more;
    if (total <= limit) return absl::OkStatus();
    return location.Error(absl::StrCat("more than the limit of ", static_cast<int64_t>(limit), " ", noun));
  }
};

class SizeCounter {
 public:
  absl::Status CountNodes(const NodeSpec& node, double count) {
    PGSIM_RETURN_IF_ERROR(nodes_.Add(count, node.location));
    for (const auto& [name, total] : node.resources) {
      if (!IsDeviceResource(name)) continue;
      PGSIM_RETURN_IF_ERROR(
          (LimitedTotal{kMaxDevicesPerNode, "devices on a node"}.Add(total, node.location)));
      PGSIM_RETURN_IF_ERROR(devices_.Add(count * total, node.location));
    }
    return parts_.Add(count * (node.resources.size() + node.name.size() / kNameBytesInPart), node.location);
  }

  // What the steps stand in.
  struct Within {
    double copies = 1;
    size_t name_bytes = 0;  // Of the parents, with which each name here begins.
    bool is_root = true;
    double bundles = 1;  // Of the parent's group, which work here may capture.
  };

  absl::Status CountSteps(const std::vector<Step>& steps, const Within& within) {
    for (const Step& step : steps) {
      PGSIM_RETURN_IF_ERROR(steps_.Add(within.copies, step.location));
      Within inner{within.copies, within.name_bytes, false, within.bundles};
      double parts = 0;
      if (const auto* group = std::get_if<GroupStep>(&step.action)) {
        double size = 0;
        for (const BundleSpec& bundle : group->bundles) {
          size += bundle.count;
          parts += static_cast<double>(bundle.count) * bundle.resources.size();
        }
        group_sizes_[group->name] = size;
        PGSIM_RETURN_IF_ERROR(bundles_.Add(within.copies * size, step.location));
        parts += (within.name_bytes + group->name.size()) / kNameBytesInPart;
      } else if (const auto* work = std::get_if<WorkStep>(&step.action)) {
        if (work->group) inner.bundles = BundlesIn(work->group->text);
        const double count = work->each_bundle ? inner.bundles : work->count.value_or(1);
        PGSIM_RETURN_IF_ERROR(work_.Add(within.copies * count, step.location));
        const size_t name_bytes = within.name_bytes + work->name.size();
        parts = count * (work->resources.size() + name_bytes / kNameBytesInPart);
        inner.copies *= count;
        if (work->HasCopies()) inner.name_bytes = name_bytes;
      } else if (const auto* add = std::get_if<AddNodeStep>(&step.action)) {
        PGSIM_RETURN_IF_ERROR(CountNodes(add->node, add->node.count.value_or(1)));
      } else if (const auto* advance = std::get_if<AdvanceStep>(&step.action)) {
        if (within.is_root) PGSIM_RETURN_IF_ERROR(clock_.Add(advance->seconds, step.location));
      } else {
        parts = ReferencesIn(step);
      }
      PGSIM_RETURN_IF_ERROR(parts_.Add(within.copies * parts, step.location));
      if (const std::vector<Step>* nested = NestedSteps(step))
        PGSIM_RETURN_IF_ERROR(CountSteps(*nested, inner));
    }
    return absl::OkStatus();
  }

 private:
  // No two steps share a name, so the `pg` of `job[0].pg` is enough. Compiling refuses an unknown one.
  double BundlesIn(std::string_view reference) const {
    if (const size_t parent = reference.rfind("]."); parent != reference.npos)
      reference.remove_prefix(parent + 2);
    const auto group = group_sizes_.find(reference);
    return group == group_sizes_.end() ? 1 : std::max(1.0, group->second);
  }

  static size_t ReferencesIn(const Step& step) {
    if (const auto* wait = std::get_if<WaitStep>(&step.action)) return wait->targets.size();
    size_t references = 0;
    if (const auto* expect = std::get_if<ExpectStep>(&step.action)) {
      for (const AssertionSpec& assertion : expect->assertions)
        references += assertion.subjects.size() + assertion.nodes.size();
    }
    return references;
  }

  LimitedTotal nodes_{kMaxNodes, "nodes"};
  LimitedTotal devices_{kMaxDevices, "devices"};
  LimitedTotal bundles_{kMaxBundles, "bundles"};
  LimitedTotal work_{kMaxWork, "tasks, actors and jobs"};
  LimitedTotal steps_{kMaxSteps, "steps"};
  LimitedTotal parts_{kMaxParts, "amounts, references and parts of names, with every count spelled out"};
  LimitedTotal clock_{kMaxClockSeconds, "seconds of simulated time"};
  std::map<std::string_view, double> group_sizes_;
};

}  // namespace

absl::Status CheckSizes(const Scenario& scenario) {
  SizeCounter census;
  for (const NodeSpec& node : scenario.nodes)
    PGSIM_RETURN_IF_ERROR(census.CountNodes(node, node.count.value_or(1)));
  PGSIM_RETURN_IF_ERROR(census.CountSteps(scenario.steps, {}));
  for (const NodeSpec& node : scenario.nodes)
    PGSIM_RETURN_IF_ERROR(census.CountNodes(node, SpareCount(scenario, node)));
  return absl::OkStatus();
}

}  // namespace pgsim::sim
