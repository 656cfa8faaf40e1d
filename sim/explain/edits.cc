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
            for (size_t bundle = 0; bundle < nodes.size(); ++bundle) {
              if (nodes[bundle] != kNone) pinned[bundle][kNodeIdLabel] = program.NodeName(nodes[bundle]);
            }
            draft.Say(absl::StrCat("pin ", plan.spec().name, " with the label ", kNodeIdLabel, ": ",
                                   PlacementText(program, nodes)));
            draft.Record(plan.step->location, "bundle_label_selector", JsonOf(pinned));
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
  constexpr double kToken = 0.001;
  if (OnlyMarksANode(resource)) return quantity > kToken ? std::vector{kToken} : std::vector<double>();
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

std::vector<double> LesserAmounts(const std::string& resource, double quantity) {
  std::vector<double> amounts = LowerAmounts(resource, quantity);
  if (resource == "GPU" && quantity == 1) amounts = {0.5, 0.25};
  if (resource == "CPU" && quantity > 0) amounts.push_back(0);
  return amounts;
}

std::vector<int> ProperDivisors(int number) {
  std::vector<int> divisors;
  for (int divisor = number / 2; divisor > 0; --divisor) {
    if (number % divisor == 0) divisors.push_back(divisor);
  }
  return divisors;
}

Quantities LargestAmounts(const std::vector<BundleSpec>& bundles) {
  Quantities largest;
  for (const BundleSpec& bundle : bundles) {
    for (const auto& [resource, quantity] : bundle.resources)
      largest[resource] = std::max(largest[resource], quantity);
  }
  return largest;
}

void KeepFirstBundles(GroupStep& group, int count) {
  for (BundleSpec& bundle : group.bundles) {
    bundle.count = std::min(bundle.count, count);
    count -= bundle.count;
  }
  std::erase_if(group.bundles, [](const BundleSpec& bundle) { return bundle.count == 0; });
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

Step WaitFor(const std::vector<std::string>& names, const SourceLocation& location) {
  WaitStep wait;
  for (const std::string& name : names) wait.targets.push_back({name, location});
  return {.action = std::move(wait), .location = location};
}

Value ValueOfText(const std::string& text) { return {.kind = Value::Kind::kText, .text = text}; }

Value ValueOfNumber(double number) {
  return {.kind = Value::Kind::kNumber, .text = Decimal(number), .number = number};
}

Value ValueOfFlag(bool flag) { return {.kind = Value::Kind::kFlag, .text = flag ? "true" : "false"}; }

void Put(Value& map, const std::string& key, Value value) {
  map.kind = Value::Kind::kMap;
  const ptrdiff_t at = std::ranges::find(map.keys, key, &Value::Key::text) - map.keys.begin();
  if (at < std::ssize(map.keys)) {
    map.keys.erase(map.keys.begin() + at);
    map.items.erase(map.items.begin() + at);
  }
  if (value.kind == Value::Kind::kNull) return;
  map.keys.insert(map.keys.begin() + at, {key});
  map.items.insert(map.items.begin() + at, std::move(value));
}

std::string JsonOf(const Value& value) {
  if (value.kind == Value::Kind::kNull) return "null";
  // A reader takes any scalar in quotes, and some only as they were written.
  const bool is_plain =
      value.kind == Value::Kind::kNumber
          ? value.text == Decimal(value.number)
          : value.kind == Value::Kind::kFlag && (value.text == "true" || value.text == "false");
  if (value.is_scalar()) return is_plain ? value.text : JsonText(value.text);
  std::vector<std::string> parts;
  parts.reserve(value.items.size());
  for (size_t at = 0; at < value.items.size(); ++at)
    parts.push_back((value.keys.empty() ? "" : JsonText(value.keys[at].text) + ":") +
                    JsonOf(value.items[at]));
  const bool is_map = value.kind == Value::Kind::kMap;
  return absl::StrCat(is_map ? "{" : "[", absl::StrJoin(parts, ","), is_map ? "}" : "]");
}

std::string JsonOf(const Labels& selector) {
  const auto entry = [](std::string* out, const auto& label) {
    absl::StrAppend(out, JsonText(label.first), ":", JsonText(label.second));
  };
  return "{" + absl::StrJoin(selector, ",", entry) + "}";
}

std::string JsonOf(const std::vector<Labels>& selectors) {
  const auto entry = [](std::string* out, const Labels& selector) { *out += JsonOf(selector); };
  return "[" + absl::StrJoin(selectors, ",", entry) + "]";
}

std::string JsonOfWait(const std::vector<std::string>& names) {
  const auto entry = [](std::string* out, const std::string& name) { *out += JsonText(name); };
  return R"({"op":"wait","for":[)" + absl::StrJoin(names, ",", entry) + "]}";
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
