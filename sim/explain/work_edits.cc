#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/explain/edits.h"

namespace pgsim::sim {
namespace {

constexpr int32_t kMostIndices = 8;

Edit LowerEdit(const WorkPlan& plan, const std::string& resource, double quantity) {
  std::vector<double> amounts = LowerAmounts(resource, quantity);
  // A CPU that was never asked for can simply go.
  if (resource == "CPU" && !plan.spec().num_cpus) amounts.clear();
  if (resource == "CPU") amounts.push_back(0);
  return {"lower", static_cast<int>(amounts.size()),
          [&plan, resource, amounts](Draft& draft, int size) {
            SetAsked(draft, plan, resource, amounts[size]);
            draft.Say(absl::StrCat("ask for ", Quantify(resource, amounts[size]), " for ", plan.spec().name));
          },
          PriceOfLess(resource)};
}

Edit FewerCopiesEdit(const WorkPlan& plan) {
  return {"fewer", plan.count - 1,
          [&plan](Draft& draft, int size) {
            const int count = plan.count - 1 - size;
            draft.WorkFor(plan).count = count;
            draft.Say(absl::StrCat("start ", count, " of ", plan.spec().name, " instead of ", plan.count));
            draft.Record(plan.step->location, "count", std::to_string(count));
          },
          Price::kSmallerJob};
}

Edit AddBundleEdit(const Program& program, const WorkPlan& plan) {
  const GroupPlan& group = program.groups[plan.group];
  return {"add-bundle", std::min(plan.count, 64), [&program, &plan, &group](Draft& draft, int size) {
            const Quantities shape = ToQuantities(program.topology.resources, plan.placement);
            GroupStep& step = draft.GroupFor(group);
            step.bundles.push_back({shape, size + 1});
            draft.Say(absl::StrCat("add ", size == 0 ? "a bundle" : CountOf(size + 1, "bundle"), " of ",
                                   FormatQuantities(shape), " to ", step.name));
            RecordBundles(draft, group);
          }};
}

// Half each, for work that waits for its whole CPU or GPU and for the one that holds it.
Edit ShareEdit(const WorkPlan& plan, const WorkPlan* holder, const std::string& resource) {
  return {"share", 1,
          [&plan, holder, resource](Draft& draft, int) {
            constexpr double kHalf = 0.5;
            SetAsked(draft, plan, resource, kHalf);
            if (holder != nullptr) SetAsked(draft, *holder, resource, kHalf);
            draft.Say(absl::StrCat("ask for ", Quantify(resource, kHalf), " for ", plan.spec().name,
                                   holder == nullptr ? "" : " and for " + holder->spec().name));
          },
          resource == "CPU" ? Price::kAnotherJob : Price::kLessForEach};
}

// By what the work lacks at size 0, and then by all that it asks for, once more for each size.
Edit GrowBundleEdit(const Program& program, const WorkPlan& plan) {
  const GroupPlan& group = program.groups[plan.group];
  return {"grow-bundle", 1 + std::min(plan.count, 64), [&program, &plan, &group](Draft& draft, int size) {
            int position = std::max(0, plan.spec().bundle_index);
            std::vector<BundleSpec>& bundles = draft.GroupFor(group).bundles;
            for (BundleSpec& bundle : bundles) {
              const bool is_its_own = plan.spec().each_bundle || (position >= 0 && position < bundle.count);
              position -= bundle.count;
              if (!is_its_own) continue;
              const std::string before = FormatQuantities(bundle.resources);
              for (const auto& [resource, asked] : ToQuantities(program.topology.resources, plan.placement)) {
                double& has = bundle.resources[resource];
                has = size == 0 ? std::max(has, asked) : has + size * asked;
              }
              draft.Say(absl::StrCat("grow ", bundle.count > 1 ? "each " : "", before, " in ",
                                     group.spec().name, " to ", FormatQuantities(bundle.resources)));
              if (!plan.spec().each_bundle) break;
            }
            RecordBundles(draft, group);
          }};
}

Edit RenameWorkEdit(const WorkPlan& plan, const std::string& from, const std::string& to) {
  return {"rename", 1, [&plan, from, to](Draft& draft, int) {
            WorkStep& work = draft.WorkFor(plan);
            if (auto entry = work.resources.extract(from)) {
              draft.Record(plan.step->location, "resources", JsonOf(work.resources));
              SetAsked(draft, plan, to, entry.mapped());
            } else {
              work.accelerator_type = to.substr(to.find(':') + 1);
              draft.Record(plan.step->location, "accelerator_type", JsonText(*work.accelerator_type));
            }
            draft.Say(absl::StrCat("ask for ", to, ", not ", from));
          }};
}

Edit DropSelectorEdit(const WorkPlan& plan) {
  return {"labels", 1, [&plan](Draft& draft, int) {
            draft.WorkFor(plan).selector.clear();
            draft.Say("drop the label selector of " + plan.spec().name);
            draft.Record(plan.step->location, "label_selector", "null");
          }};
}

// Soft at size 0, and ready to spill at size 1.
Edit SoftenEdit(const WorkPlan& plan) {
  return {"strategy", 2, [&plan](Draft& draft, int size) {
            std::optional<SchedulingSpec>& scheduling = draft.WorkFor(plan).scheduling;
            if (!scheduling) return;
            scheduling->affinity = {.soft = true, .spill_on_unavailable = size == 1};
            draft.Say(absl::StrCat("make the affinity of ", plan.spec().name, " soft",
                                   size == 1 ? ", with _spill_on_unavailable" : ""));
            draft.Record(
                plan.step->location, "scheduling_strategy",
                absl::StrCat(R"({"node_id":)", JsonText(plan.spec().target.node.text),
                             R"(,"soft":true,"_spill_on_unavailable":)", size == 1 ? "true}" : "false}"));
          }};
}

Edit EscapeEdit(const WorkPlan& plan) {
  return {"strategy", 1, [&plan](Draft& draft, int) {
            draft.WorkFor(plan).scheduling.emplace();
            draft.Say("let " + plan.spec().name + " escape capture with scheduling_strategy DEFAULT");
            draft.Record(plan.step->location, "scheduling_strategy", JsonText("DEFAULT"));
          }};
}

Edit RetriesEdit(const WorkPlan& plan, int retries) {
  return {"retries", 1, [&plan, retries](Draft& draft, int) {
            const char* field = plan.kind == WorkKind::kTask ? "max_retries" : "max_restarts";
            draft.WorkFor(plan).retries = retries;
            draft.Say(absl::StrCat("give ", plan.spec().name, " ", field, " ", retries));
            draft.Record(plan.step->location, field, std::to_string(retries));
          }};
}

void AddEditsOfTheStuck(const World& world, WorkId id, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  const Program& program = *world.program;
  const WorkPlan& plan = program.PlanOf(id);
  const Work& work = world.work[id];
  const WorkId owner = program.OwnerOf(id);
  for (const std::string& name : diagnosis.similar)
    edits.push_back(RenameWorkEdit(plan, diagnosis.resource, name));
  if (!plan.spec().selector.empty()) edits.push_back(DropSelectorEdit(plan));
  if (plan.policy == WorkPolicy::kAffinity) edits.push_back(SoftenEdit(plan));
  if (work.state == WorkState::kDead) edits.push_back(RetriesEdit(plan, plan.retries + 1));
  if (work.cause == Cause::kGroupRemoved) edits.push_back(RetriesEdit(plan, 0));
  if (!diagnosis.placement.empty() && plan.spec().selector.empty() && !plan.spec().scheduling)
    edits.push_back(PinWorkEdit(program, plan, diagnosis.placement[0]));
  if (plan.group == kNone && !plan.spec().scheduling) {
    if (!diagnosis.placement.empty()) edits.push_back(SpreadEdit(plan));
    const GroupId home = owner == kNone ? kNone : program.PlanOf(owner).group;
    if (home != kNone) edits.push_back(JoinGroupEdit(plan, program.groups[home], kAnyBundle));
    // A group that its own caller has made, and uses, may have room to spare.
    const GroupId holder = diagnosis.culprits.empty() ? kNone : diagnosis.culprits.front().group;
    const GroupPlan* own = holder == kNone ? nullptr : &world.GroupPlanOf(holder);
    if (own != nullptr && own->script == plan.script && !own->step->generated &&
        !program.users[own->id].empty())
      edits.push_back(JoinGroupEdit(plan, *own, kAnyBundle));
  }
  if (plan.group == kNone) return;
  if (!plan.spec().group && plan.bundle_index == kAnyBundle && !plan.spec().capture)
    edits.push_back(EscapeEdit(plan));
  const GroupPlan& group = program.groups[plan.group];
  if (!group.step->generated && !group.spec().selectors && !plan.placement.empty())
    edits.push_back(AddBundleEdit(program, plan));
  if (!group.step->generated) edits.push_back(GrowBundleEdit(program, plan));
}

}  // namespace

void AddIndexEdits(const Program& program, const WorkPlan& plan, const std::vector<int>& likely,
                   std::vector<Edit>& edits) {
  if (plan.group == kNone || plan.each_bundle || plan.step->generated) return;
  const int32_t bundles = program.groups[plan.group].request.size();
  if (plan.count == bundles && plan.count > 1 && plan.spec().group) {
    edits.push_back({"bundle-index", 1, [&plan](Draft& draft, int) {
                       WorkStep& work = draft.WorkFor(plan);
                       work.each_bundle = true;
                       work.count.reset();
                       draft.Say("tie each copy of " + plan.spec().name + " to a bundle of its own");
                       draft.Record(plan.step->location, plan.spec().index_field, JsonText("each"));
                       draft.Record(plan.step->location, "count", "null");
                     }});
  }
  std::vector<int> indices(likely.begin(),
                           likely.begin() + std::min<ptrdiff_t>(std::ssize(likely), kMostIndices));
  for (int index = 0; index < std::min(bundles, kMostIndices); ++index) indices.push_back(index);
  indices.push_back(kAnyBundle);
  for (const int index : indices) {
    if (index != plan.spec().bundle_index) edits.push_back(IndexEdit(plan, index));
  }
}

Edit JoinGroupEdit(const WorkPlan& plan, const GroupPlan& group, int index) {
  return {"bundle-index", 1, [&plan, &group, index](Draft& draft, int) {
            WorkStep& work = draft.WorkFor(plan);
            work.group = Ref{group.spec().name, plan.step->location};
            work.bundle_index = index;
            draft.Say(absl::StrCat("run ", work.name, " in ", group.spec().name,
                                   index == kAnyBundle ? "" : absl::StrCat("[", index, "]")));
            draft.Record(plan.step->location, "placement_group", JsonText(group.spec().name));
            draft.Record(plan.step->location, plan.spec().index_field, std::to_string(index));
          }};
}

Edit PinWorkEdit(const Program& program, const WorkPlan& plan, NodeId node) {
  return {"pin", 1, [&program, &plan, node](Draft& draft, int) {
            draft.WorkFor(plan).selector = {{kNodeIdLabel, program.NodeName(node)}};
            draft.Say(absl::StrCat("pin ", plan.spec().name, " to ", program.NodeName(node),
                                   " with the label ", kNodeIdLabel));
            draft.Record(
                plan.step->location, "label_selector",
                absl::StrCat("{", JsonText(kNodeIdLabel), ":", JsonText(program.NodeName(node)), "}"));
          }};
}

Edit SpreadEdit(const WorkPlan& plan) {
  return {"strategy", 1, [&plan](Draft& draft, int) {
            draft.WorkFor(plan).scheduling = {.policy = WorkPolicy::kSpread};
            draft.Say("use scheduling_strategy SPREAD for " + plan.spec().name);
            draft.Record(plan.step->location, "scheduling_strategy", JsonText("SPREAD"));
          }};
}

void AddWorkEdits(const World& world, WorkId work, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  const Program& program = *world.program;
  const WorkPlan& plan = program.PlanOf(work);
  if (plan.step->generated || plan.kind == WorkKind::kJob) return;
  const bool is_subject = diagnosis.party.work == work;
  AddIndexEdits(program, plan, is_subject ? diagnosis.bundles : std::vector<int>(), edits);
  if (is_subject && plan.group != kNone) AddSeatingEdit(program, program.groups[plan.group], edits);
  if (is_subject) AddEditsOfTheStuck(world, work, diagnosis, edits);
  // Asking for less would only dodge the node that dies.
  const Cause cause = world.work[diagnosis.party.work == kNone ? work : diagnosis.party.work].cause;
  if (cause == Cause::kNodeDied || cause == Cause::kPreempted || cause == Cause::kOwnerDied) return;
  for (const auto& [resource, quantity] : ToQuantities(program.topology.resources, plan.placement))
    edits.push_back(LowerEdit(plan, resource, quantity));
  if (plan.kind == WorkKind::kActor && !plan.duration && plan.spec().count)
    edits.push_back(FewerCopiesEdit(plan));
  if (!is_subject || diagnosis.culprits.empty()) return;
  const WorkId holder = diagnosis.culprits.front().work;
  for (const Need& need : plan.held) {
    if (need.resource > kGpu || need.amount != kUnit) continue;
    const std::string& resource = program.topology.resources.name(need.resource);
    edits.push_back(ShareEdit(plan, nullptr, resource));
    if (holder != kNone && !program.PlanOf(holder).step->generated)
      edits.push_back(ShareEdit(plan, &program.PlanOf(holder), resource));
  }
}

}  // namespace pgsim::sim
