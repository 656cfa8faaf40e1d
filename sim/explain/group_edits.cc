#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/explain/edits.h"

namespace pgsim::sim {
namespace {

Edit RenameEdit(const GroupPlan& plan, const std::string& from, const std::string& to) {
  return {"rename", 1, [&plan, from, to](Draft& draft, int) {
            for (BundleSpec& bundle : draft.GroupFor(plan).bundles) {
              if (auto entry = bundle.resources.extract(from)) bundle.resources[to] += entry.mapped();
            }
            draft.Say(absl::StrCat("ask for ", to, ", not ", from));
            RecordBundles(draft, plan);
          }};
}

// Caps the resource in every bundle, and in the work that would then no longer fit one.
Edit CapEdit(const Program& program, const GroupPlan& plan, const std::string& resource, double largest) {
  const std::vector<double> caps = LowerAmounts(resource, largest);
  return {"lower", static_cast<int>(caps.size()),
          [&program, &plan, resource, caps](Draft& draft, int size) {
            const double cap = caps[size];
            bool is_every_bundle = true;
            for (BundleSpec& bundle : draft.GroupFor(plan).bundles) {
              const auto amount = bundle.resources.find(resource);
              const bool exceeds = amount != bundle.resources.end() && amount->second > cap;
              if (exceeds) amount->second = cap;
              is_every_bundle = is_every_bundle && exceeds;
            }
            draft.Say(absl::StrCat("ask for ", is_every_bundle ? "" : "at most ", Quantify(resource, cap),
                                   " a bundle in ", plan.spec().name));
            RecordBundles(draft, plan);
            std::set<const Step*> capped;
            for (const PlanId user : program.users[plan.id]) {
              const WorkPlan& work = program.plans[user];
              const bool exceeds =
                  ToDouble(AmountIn(work.held, program.topology.resources.Find(resource))) > cap;
              if (!exceeds || work.step->generated || !capped.insert(work.step).second) continue;
              SetAsked(draft, work, resource, cap);
              draft.Say(" and for " + work.spec().name);
            }
          },
          PriceOfLess(resource)};
}

// Takes bundles off the end, for as long as they are alike.
Edit FewerBundlesEdit(const GroupPlan& plan) {
  const std::vector<int32_t>& shapes = plan.request.shape_of;
  const auto alike = static_cast<int>(
      std::find_if(shapes.rbegin(), shapes.rend(), [&](int32_t shape) { return shape != shapes.back(); }) -
      shapes.rbegin());
  return {"fewer", alike - 1,
          [&plan](Draft& draft, int size) {
            const int kept = plan.request.size() - size - 1;
            KeepFirstBundles(draft.GroupFor(plan), kept);
            draft.Say(absl::StrCat("ask for ", CountOf(kept, "bundle"), " in ", plan.spec().name,
                                   " instead of ", plan.request.size()));
            RecordBundles(draft, plan);
          },
          Price::kSmallerJob};
}

// A bundle lies on one node, so several smaller ones fit where it does not.
Edit SplitEdit(const GroupPlan& plan, const Quantities& shape, const std::string& resource) {
  constexpr double kMostParts = 1024;
  const double amount = QuantityIn(shape, resource);
  const std::vector<int> each =
      ProperDivisors(amount == std::floor(amount) && amount <= kMostParts ? static_cast<int>(amount) : 1);
  return {"split-bundle", static_cast<int>(each.size()),
          [&plan, shape, amount, each](Draft& draft, int size) {
            const int parts = static_cast<int>(amount) / each[size];
            Quantities part = shape;
            for (auto& [name, quantity] : part) {
              quantity /= parts;
              if (IsDeviceResource(name) && quantity != std::floor(quantity)) draft.Spoil();
            }
            for (BundleSpec& bundle : draft.GroupFor(plan).bundles) {
              if (bundle.resources == shape) bundle = {part, bundle.count * parts};
            }
            draft.Say(absl::StrCat("split ", FormatQuantities(shape), " in ", plan.spec().name, " into ",
                                   parts, " bundles of ", FormatQuantities(part)));
            RecordBundles(draft, plan);
          }};
}

// A node hands out devices in the order of the bundles, and large shares first leave the least waste.
Edit ReorderEdit(const GroupPlan& plan, const std::string& resource) {
  return {"reorder", 1, [&plan, resource](Draft& draft, int) {
            const auto amount = [&](const BundleSpec& bundle) {
              return bundle.resources.contains(resource) ? bundle.resources.at(resource) : 0;
            };
            std::vector<BundleSpec>& bundles = draft.GroupFor(plan).bundles;
            std::stable_sort(bundles.begin(), bundles.end(),
                             [&](const BundleSpec& a, const BundleSpec& b) { return amount(a) > amount(b); });
            draft.Say(absl::StrCat("list the bundles of ", plan.spec().name, " with the largest ", resource,
                                   " first"));
            RecordBundles(draft, plan);
          }};
}

Edit DropSelectorsEdit(const GroupPlan& plan, const std::vector<int>& bundles) {
  return {
      "labels", 1, [&plan, bundles](Draft& draft, int) {
        std::optional<std::vector<Labels>>& selectors = draft.GroupFor(plan).selectors;
        for (const int bundle : selectors ? bundles : std::vector<int>()) {
          (*selectors)[bundle].clear();
          draft.Record(plan.step->location, absl::StrCat("bundle_label_selector[", bundle, "]"), "{}");
        }
        draft.Say(absl::StrCat("drop the label selector of ", plan.spec().name, "[", RangesOf(bundles), "]"));
      }};
}

// Empty bundles, which Ray rejects, or the last ones if no work is tied to them or runs in them.
void AddDropEdit(const World& world, GroupId id, std::vector<Edit>& edits) {
  const GroupPlan& plan = world.GroupPlanOf(id);
  int32_t used = 0;
  for (const PlanId user : world.program->users[plan.id]) {
    const WorkPlan& work = world.program->plans[user];
    for (WorkId member = work.first; member < work.first + work.count; ++member) {
      const std::vector<int> bundles = BundlesOf(world, member);
      used = bundles.empty() ? plan.request.size() : std::max(used, bundles.back() + 1);
    }
  }
  std::vector<BundleSpec> kept;
  int32_t position = 0;
  for (const BundleSpec& bundle : plan.spec().bundles) {
    const bool is_empty = std::all_of(bundle.resources.begin(), bundle.resources.end(),
                                      [](const auto& entry) { return entry.second == 0; });
    if (plan.rejection ? !is_empty : used == 0 || position < used) kept.push_back(bundle);
    position += bundle.count;
  }
  if (kept.size() == plan.spec().bundles.size() || plan.spec().selectors) return;
  edits.push_back({"drop-bundle", 1, [&plan, kept](Draft& draft, int) {
                     draft.GroupFor(plan).bundles = kept;
                     draft.Say(absl::StrCat("drop the ", plan.rejection ? "empty" : "unused", " bundles of ",
                                            plan.spec().name));
                     RecordBundles(draft, plan);
                   }});
}

void AddPinEdits(const Program& program, const GroupPlan& plan, const std::vector<NodeId>& placement,
                 std::vector<Edit>& edits) {
  constexpr int32_t kMostSinglePins = 8;
  for (int32_t bundle = 0; bundle < std::min(plan.request.size(), kMostSinglePins); ++bundle) {
    std::vector<NodeId> one(placement.size(), kNone);
    one[bundle] = placement[bundle];
    edits.push_back(PinEdit(program, plan, one));
  }
  edits.push_back(PinEdit(program, plan, placement));
}

Edit DropTopologyEdit(const GroupPlan& plan) {
  return {
      "drop-topology", 1, [&plan](Draft& draft, int) {
        GroupStep& group = draft.GroupFor(plan);
        group.strategy = plan.spec().NodeStrategy();
        group.topology_strategy.reset();
        draft.Say(absl::StrCat("drop the topology_strategy of ", group.name, ", and use ", group.strategy));
        draft.Record(plan.step->location, "topology_strategy", "null");
        draft.Record(plan.step->location, "strategy", JsonText(group.strategy));
      }};
}

}  // namespace

void AddGroupEdits(const World& world, GroupId group, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  const Program& program = *world.program;
  const GroupPlan& plan = world.GroupPlanOf(group);
  if (plan.step->generated || !plan.starts_on.empty()) return;
  const bool is_subject = diagnosis.party.group == group;
  if (is_subject) {
    for (const std::string& name : diagnosis.similar)
      edits.push_back(diagnosis.resource == plan.request.domain_label
                          ? TopologyEdit(plan, name)
                          : RenameEdit(plan, diagnosis.resource, name));
    if (diagnosis.code == Code::kFragmentedDevices && !plan.spec().selectors)
      edits.push_back(ReorderEdit(plan, diagnosis.resource));
  }
  if (is_subject && diagnosis.code == Code::kNeverFits && plan.spec().selectors)
    edits.push_back(DropSelectorsEdit(plan, diagnosis.bundles));
  AddDropEdit(world, group, edits);
  if (is_subject && diagnosis.code == Code::kNeverFits && !plan.spec().selectors &&
      !diagnosis.bundles.empty())
    edits.push_back(
        SplitEdit(plan, plan.written[plan.request.shape_of[diagnosis.bundles.front()]], diagnosis.resource));
  if (plan.spec().topology_strategy) edits.push_back(DropTopologyEdit(plan));
  const std::vector<std::string> meant = Similar(plan.spec().NodeStrategy(), StrategyNames());
  for (const Strategy strategy : kStrategies) {
    const bool is_wanted = diagnosis.rule == "strategy" ? !meant.empty() && meant.front() == NameOf(strategy)
                                                        : strategy != plan.request.strategy;
    if (is_wanted) edits.push_back(StrategyEdit(plan, strategy));
  }
  if (is_subject && !diagnosis.placement.empty()) AddPinEdits(program, plan, diagnosis.placement, edits);

  for (const auto& [resource, quantity] : LargestAmounts(plan.spec().bundles))
    edits.push_back(CapEdit(program, plan, resource, quantity));
  if (!plan.spec().selectors) edits.push_back(FewerBundlesEdit(plan));
}

}  // namespace pgsim::sim
