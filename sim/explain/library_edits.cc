// In a Python program, what one of Ray's libraries asks for is changed through that library's settings.
#include <algorithm>
#include <set>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/explain/edits.h"
#include "sim/explain/step_tree.h"

namespace pgsim::sim {
namespace {

struct LibraryWords {
  const char* library;
  const char* bundles;  // The settings that give its groups their bundles,
  const char* count;    // their number, if they are alike,
  const char* strategy;
};

constexpr LibraryWords kLibraryWords[] = {
    {"ray.train", "resources_per_worker of the ScalingConfig", "num_workers", "placement_strategy"},
    {"ray.tune", "the resources of each trial", nullptr, "the strategy of the PlacementGroupFactory"},
    {"ray.serve", "placement_group_bundles", nullptr, "placement_group_strategy"}};

bool CameThrough(const Step& step, const std::string& library) {
  return step.description == "inside " + library || step.description.ends_with("(through " + library + ")");
}

// A library asks for one group for each trial or replica, all from one setting.
template <typename Change>
void ForEachLike(const GroupPlan& plan, Draft& draft, const Change& change) {
  const std::string bundles = JsonOf(plan.spec().bundles);
  ForEachStep(draft.scenario().steps, [&](Step& step) {
    auto* group = std::get_if<GroupStep>(&step.action);
    if (group != nullptr && step.description == plan.step->description && JsonOf(group->bundles) == bundles)
      change(step, *group);
  });
}

void CapWork(Step& step, const std::string& resource, double cap, Draft& draft) {
  auto& work = std::get<WorkStep>(step.action);
  for (const auto& [name, field, asked] : {std::tuple{"CPU", "num_cpus", &work.num_cpus},
                                           {"GPU", "num_gpus", &work.num_gpus},
                                           {"memory", "memory", &work.memory}}) {
    if (name != resource || *asked <= cap) continue;
    *asked = cap;
    draft.Record(step.location, field, Decimal(cap));
  }
  if (QuantityIn(work.resources, resource) <= cap) return;
  work.resources[resource] = cap;
  draft.Record(step.location, "resources." + resource, Decimal(cap));
}

Edit LibraryCapEdit(const GroupPlan& plan, const LibraryWords& words, const std::string& resource,
                    double largest) {
  const std::vector<double> caps = LowerAmounts(resource, largest);
  const auto apply = [&plan, &words, resource, largest, caps](Draft& draft, int size) {
    std::vector<std::string> groups;
    ForEachLike(plan, draft, [&](const Step& step, GroupStep& group) {
      for (BundleSpec& bundle : group.bundles) {
        if (QuantityIn(bundle.resources, resource) > caps[size]) bundle.resources[resource] = caps[size];
      }
      draft.Record(step.location, "bundles", JsonOf(group.bundles));
      groups.push_back(group.name);
    });
    ForEachStep(draft.scenario().steps, [&](Step& step) {
      const auto* work = std::get_if<WorkStep>(&step.action);
      if (work != nullptr && step.generated && work->group &&
          std::ranges::count(groups, work->group->text) > 0)
        CapWork(step, resource, caps[size], draft);
    });
    draft.Say(absl::StrCat("ask for ", Quantify(resource, caps[size]), " instead of ",
                           FormatQuantity(resource, largest), " in ", words.bundles));
  };
  return {"setting", static_cast<int>(caps.size()), apply, PriceOfLess(resource), resource};
}

void AddLibraryGroupEdits(const GroupPlan& plan, const LibraryWords& words, std::vector<Edit>& edits) {
  for (const Strategy strategy : kStrategies) {
    const auto apply = [&plan, &words, strategy](Draft& draft, int) {
      ForEachLike(plan, draft, [&](const Step& step, GroupStep& group) {
        group.strategy = NameOf(strategy);
        draft.Record(step.location, "strategy", JsonText(group.strategy));
      });
      draft.Say(absl::StrCat("set ", words.strategy, " to ", NameOf(strategy)));
    };
    if (strategy != plan.request.strategy)
      edits.push_back({"setting", 1, apply, Price::kNothing, "strategy"});
  }
  for (const auto& [resource, largest] : LargestAmounts(plan.spec().bundles))
    edits.push_back(LibraryCapEdit(plan, words, resource, largest));
  if (words.count == nullptr || plan.request.shapes.size() > 1) return;
  const int32_t count = plan.request.size();
  const auto fewer = [&plan, &words, count](Draft& draft, int size) {
    ForEachLike(plan, draft, [&](const Step& step, GroupStep& group) {
      KeepFirstBundles(group, count - 1 - size);
      draft.Record(step.location, "bundles", JsonOf(group.bundles));
    });
    draft.Say(absl::StrCat("set ", words.count, "=", count - 1 - size, " instead of ", count));
  };
  edits.push_back({"setting", count - 1, fewer, Price::kSmallerJob, words.count});
}

// Of the actors that run the user's class for Serve or Data.
struct PoolWords {
  std::string options;  // The settings that give each its resources,
  std::string count;    // and their number.
};

std::optional<PoolWords> PoolWordsOf(const std::string& function) {
  const std::string worker = "MapWorker(";
  if (absl::StrContains(function, "ServeReplica:")) {
    const std::string deployment = function.substr(function.rfind(':') + 1);
    return PoolWords{"the ray_actor_options of " + deployment, "the replicas of " + deployment};
  }
  const size_t at = function.find(worker);
  if (at == function.npos || !function.ends_with(')')) return std::nullopt;
  const std::string operation = function.substr(at + worker.size(), function.size() - at - worker.size() - 1);
  return PoolWords{operation, "the actor pool of " + operation};
}

Edit PoolCapEdit(const WorkPlan& plan, const PoolWords& words, const std::string& resource, double quantity) {
  const std::vector<double> caps = LesserAmounts(resource, quantity);
  const auto apply = [&plan, words, resource, quantity, caps](Draft& draft, int size) {
    ForEachStep(draft.scenario().steps, [&](Step& step) {
      const auto* work = std::get_if<WorkStep>(&step.action);
      if (work != nullptr && work->function == plan.spec().function)
        CapWork(step, resource, caps[size], draft);
    });
    const std::string option = resource == "CPU" ? "num_cpus" : resource == "GPU" ? "num_gpus" : resource;
    draft.Say(absl::StrCat("set ", option, "=", Decimal(caps[size]), " instead of ", Decimal(quantity),
                           " in ", words.options));
  };
  return {"setting", static_cast<int>(caps.size()), apply, PriceOfLess(resource), words.options + resource};
}

// The program would not wait for the copies that it no longer makes.
void ForgetCopies(const WorkPlan& plan, int kept, Draft& draft) {
  std::set<std::string> gone;
  for (int copy = kept; copy < plan.count; ++copy)
    gone.insert(absl::StrCat(plan.spec().name, "[", copy, "]"));
  ForEachStep(draft.scenario().steps, [&](Step& step) {
    auto* wait = std::get_if<WaitStep>(&step.action);
    if (wait == nullptr ||
        std::erase_if(wait->targets, [&](const Ref& ref) { return gone.contains(ref.text); }) == 0)
      return;
    wait->targets.push_back({plan.spec().name, step.location});
    std::vector<std::string> names;
    for (const Ref& ref : wait->targets) names.push_back(ref.text);
    draft.Record(step.location, "", JsonOfWait(names));
  });
}

void AddPoolEdits(const Program& program, const WorkPlan& plan, const PoolWords& words,
                  std::vector<Edit>& edits) {
  for (const auto& [resource, quantity] : ToQuantities(program.topology.resources, plan.held))
    edits.push_back(PoolCapEdit(plan, words, resource, quantity));
  int all = 0;
  for (const WorkPlan& other : program.plans)
    all += other.spec().function == plan.spec().function ? other.count : 0;
  const auto fewer = [&plan, words, all](Draft& draft, int size) {
    const int kept = plan.count - 1 - size;
    draft.WorkFor(plan).count = kept;
    draft.Record(plan.step->location, "count", std::to_string(kept));
    ForgetCopies(plan, kept, draft);
    draft.Say(absl::StrCat("lower ", words.count, " from ", all, " to ", all - 1 - size));
  };
  edits.push_back({"setting", plan.count - 1, fewer, Price::kSmallerJob, words.count});
}

}  // namespace

void DropLibraryChores(const World& world, const Diagnosis& diagnosis, Draft& draft) {
  std::set<std::string> dropped;
  // Trials take turns, but none that waits has an end in the recording.
  for (const Party& other : diagnosis.sharers) {
    if (other.group != kNone && CameThrough(*world.GroupPlanOf(other.group).step, "ray.tune"))
      dropped.insert(world.GroupPlanOf(other.group).spec().name);
  }
  // Serve's proxies hold nothing and follow the replicas, and their orders would swamp a search.
  for (const WorkPlan& plan : world.program->plans) {
    if (plan.step->generated && plan.step != diagnosis.step && plan.held.empty() &&
        plan.spec().function.ends_with(".ProxyActor"))
      dropped.insert(plan.spec().name);
  }
  if (dropped.empty()) return;
  const auto goes = [&](const Step& step) {
    const auto* wait = std::get_if<WaitStep>(&step.action);
    if (wait == nullptr) return dropped.contains(NameOfStep(step));
    return std::ranges::all_of(wait->targets, [&](const Ref& ref) { return dropped.contains(ref.text); });
  };
  ForEachStep(draft.scenario().steps, [&](Step& step) {
    if (auto* wait = std::get_if<WaitStep>(&step.action))
      std::erase_if(wait->targets, [&](const Ref& ref) { return dropped.contains(ref.text); });
    if (std::vector<Step>* nested = NestedSteps(step)) std::erase_if(*nested, goes);
  });
}

void AddLibraryEdits(const World& world, const Party& party, std::vector<Edit>& edits) {
  const Step& step = StepOf(world, {party.group, party.work});
  if (!step.generated) return;
  if (party.work != kNone) {
    const WorkPlan& plan = world.program->PlanOf(party.work);
    const std::optional<PoolWords> words = PoolWordsOf(plan.spec().function);
    if (words && plan.group == kNone) AddPoolEdits(*world.program, plan, *words, edits);
    return;
  }
  for (const LibraryWords& words : kLibraryWords) {
    if (CameThrough(step, words.library)) AddLibraryGroupEdits(world.GroupPlanOf(party.group), words, edits);
  }
}

}  // namespace pgsim::sim
