#include "sim/explain/edits.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"

namespace pgsim::sim {

Draft::Draft(const Scenario& original) : original_(original), scenario_(original) {}

Step& Draft::StepFor(const Step* original) {
  int position = 0;
  int wanted = 0;
  ForEachStep(original_.steps, [&](const Step& step) {
    if (&step == original) wanted = position;
    ++position;
  });
  Step* found = &scenario_.steps.front();
  ForEachStep(scenario_.steps, [&](Step& step) { found = wanted-- == 0 ? &step : found; });
  return *found;
}

void Draft::Record(const SourceLocation& location, const std::string& field, std::string value,
                   bool inserts) {
  fix_.changes.push_back(
      {absl::StrCat(location.path, location.path.empty() || field.empty() ? "" : ".", field),
       std::move(value), inserts});
}

Fix Draft::Finish(std::string kind) && {
  fix_.kind = std::move(kind);
  fix_.checked = std::move(scenario_);
  return std::move(fix_);
}

Edit StrategyEdit(const GroupPlan& plan, Strategy strategy) {
  return {"strategy", 1, [&plan, strategy](Draft& draft, int) {
            GroupStep& group = draft.GroupFor(plan);
            (group.topology_strategy ? (*group.topology_strategy)[kNodeIdLabel] : group.strategy) =
                NameOf(strategy);
            draft.Say(absl::StrCat("use ", NameOf(strategy), " for ", plan.spec().name));
            draft.Record(
                plan.step->location,
                group.topology_strategy ? absl::StrCat("topology_strategy.", kNodeIdLabel) : "strategy",
                JsonText(NameOf(strategy)));
          }};
}

Edit TopologyEdit(const GroupPlan& plan, const std::string& label) {
  return {"topology", 1, [&plan, label](Draft& draft, int) {
            const std::string& over_nodes = plan.spec().NodeStrategy();
            GroupStep& group = draft.GroupFor(plan);
            group.topology_strategy = {{label, "STRICT_PACK"}, {kNodeIdLabel, over_nodes}};
            draft.Say(absl::StrCat("keep ", group.name, " within one ", label, " with topology_strategy"));
            if (std::exchange(group.states_strategy, false))
              draft.Record(plan.step->location, "strategy", "null");
            draft.Record(plan.step->location, "topology_strategy",
                         absl::StrCat("{", JsonText(label), R"(:"STRICT_PACK",)", JsonText(kNodeIdLabel), ":",
                                      JsonText(over_nodes), "}"));
          }};
}

Edit PinEdit(const Program& program, const GroupPlan& plan, std::vector<NodeId> nodes) {
  return {"pin", 1, [&program, &plan, nodes = std::move(nodes)](Draft& draft, int) {
            std::optional<std::vector<Labels>>& selectors = draft.GroupFor(plan).selectors;
            std::vector<Labels>& pinned = selectors ? *selectors : selectors.emplace(nodes.size());
            std::vector<std::string> written;
            for (size_t bundle = 0; bundle < nodes.size(); ++bundle) {
              if (nodes[bundle] != kNone) pinned[bundle][kNodeIdLabel] = program.NodeName(nodes[bundle]);
              const auto entry = [](std::string* out, const auto& label) {
                absl::StrAppend(out, JsonText(label.first), ":", JsonText(label.second));
              };
              written.push_back("{" + absl::StrJoin(pinned[bundle], ",", entry) + "}");
            }
            draft.Say(absl::StrCat("pin ", plan.spec().name, " with the label ", kNodeIdLabel, ": ",
                                   PlacementText(program, nodes)));
            draft.Record(plan.step->location, "bundle_label_selector",
                         "[" + absl::StrJoin(written, ",") + "]");
          }};
}

Edit IndexEdit(const WorkPlan& plan, int index) {
  return {"bundle-index", 1, [&plan, index](Draft& draft, int) {
            draft.WorkFor(plan).bundle_index = index;
            draft.Say(absl::StrCat("give ", plan.spec().name, " bundle index ", index));
            draft.Record(plan.step->location, plan.spec().index_field, std::to_string(index));
          }};
}

std::vector<double> LowerAmounts(const std::string& resource, double quantity) {
  constexpr double kMostSteps = 1024;
  double unit = IsMemoryResource(resource) && quantity > kGibibyte ? kGibibyte : 1;
  while (quantity / unit > kMostSteps) unit *= 2;
  std::vector<double> amounts;
  for (auto steps = static_cast<int>(std::ceil(quantity / unit)) - 1; steps > 0; --steps)
    amounts.push_back(steps * unit);
  // Only those who already share a CPU or a device are asked to take a smaller share.
  for (const double fraction : {0.5, 0.25}) {
    if (fraction < quantity && quantity < 1 && !IsMemoryResource(resource)) amounts.push_back(fraction);
  }
  return amounts;
}

void RecordBundles(Draft& draft, const GroupPlan& plan) {
  draft.Record(plan.step->location, "bundles", JsonOf(draft.GroupFor(plan).bundles));
}

void SetAsked(Draft& draft, const WorkPlan& plan, const std::string& resource, double quantity) {
  WorkStep& work = draft.WorkFor(plan);
  std::string field = "resources." + resource;
  if (resource == "CPU") {
    work.num_cpus = quantity;
    field = "num_cpus";
  } else if (resource == "GPU") {
    work.num_gpus = quantity;
    field = "num_gpus";
  } else if (resource == "memory") {
    work.memory = quantity;
    field = "memory";
  } else {
    work.resources[resource] = quantity;
  }
  draft.Record(plan.step->location, field, Decimal(quantity));
}

std::string Quantify(const std::string& resource, double quantity) {
  const std::string amount = FormatQuantity(resource, quantity);
  if (resource == "CPU" || resource == "GPU")
    return absl::StrCat(amount, " ", resource, quantity == 1 ? "" : "s");
  return IsMemoryResource(resource) ? amount + " of " + resource : resource + " " + amount;
}

std::string JsonOf(const Quantities& quantities) {
  const auto entry = [](std::string* out, const auto& amount) {
    absl::StrAppend(out, JsonText(amount.first), ":", Decimal(amount.second));
  };
  return "{" + absl::StrJoin(quantities, ",", entry) + "}";
}

std::string JsonOf(const std::vector<BundleSpec>& bundles) {
  const auto entry = [](std::string* out, const BundleSpec& bundle) {
    *out += bundle.count == 1
                ? JsonOf(bundle.resources)
                : absl::StrCat("{\"count\":", bundle.count, ",\"resources\":", JsonOf(bundle.resources), "}");
  };
  return "[" + absl::StrJoin(bundles, ",", entry) + "]";
}

}  // namespace pgsim::sim
