#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/analysis/facts.h"
#include "sim/base/words.h"
#include "sim/diagnosis/edits.h"

namespace pgsim::sim {
namespace {

constexpr int32_t kMostIndices = 8;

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
                       draft.Record(plan.step->place, "bundle_index", JsonText("each"));
                       draft.Record(plan.step->place, "count", "null");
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

Edit LowerEdit(const WorkPlan& plan, const std::string& resource, double quantity) {
  std::vector<double> amounts = LowerAmounts(resource, quantity);
  // A CPU that was never asked for can simply go.
  if (resource == "CPU" && !plan.spec().num_cpus) amounts = {0};
  return {"lower", static_cast<int>(amounts.size()), [&plan, resource, amounts](Draft& draft, int size) {
            SetAsked(draft, plan, resource, amounts[size]);
            draft.Say(absl::StrCat("ask for ", Quantify(resource, amounts[size]), " for ", plan.spec().name));
          }};
}

Edit AddBundleEdit(const Program& program, const WorkPlan& plan) {
  const GroupPlan& group = program.groups[plan.group];
  return {"add-bundle", std::min(plan.count, 64), [&program, &plan, &group](Draft& draft, int size) {
            const Quantities shape = ToQuantities(program.topology.resources, plan.placement);
            GroupStep& step = draft.GroupFor(group);
            step.bundles.push_back({shape, size + 1});
            draft.Say(absl::StrCat("add ", size == 0 ? "a bundle" : CountOf(size + 1, "bundle"), " of ",
                                   FormatQuantities(shape), " to ", step.name));
            draft.Record(group.step->place, "bundles", JsonOf(step.bundles));
          }};
}

Edit EscapeEdit(const WorkPlan& plan) {
  return {"strategy", 1, [&plan](Draft& draft, int) {
            draft.WorkFor(plan).scheduling.emplace();
            draft.Say("let " + plan.spec().name + " escape capture with scheduling_strategy DEFAULT");
            draft.Record(plan.step->place, "scheduling_strategy", JsonText("DEFAULT"));
          }};
}

Edit JoinGroupEdit(const WorkPlan& plan, const GroupPlan& group, int index) {
  return {"bundle-index", 1, [&plan, &group, index](Draft& draft, int) {
            WorkStep& work = draft.WorkFor(plan);
            work.group = Ref{group.spec().name, plan.step->place};
            work.bundle_index = index;
            draft.Say(absl::StrCat("run ", work.name, " in ", group.spec().name,
                                   index == kAnyBundle ? "" : absl::StrCat("[", index, "]")));
            draft.Record(plan.step->place, "placement_group", JsonText(group.spec().name));
            draft.Record(plan.step->place, "bundle_index", std::to_string(index));
          }};
}

Edit RetriesEdit(const WorkPlan& plan, int retries) {
  return {"retries", 1, [&plan, retries](Draft& draft, int) {
            const char* field = plan.kind == WorkKind::kTask ? "max_retries" : "max_restarts";
            draft.WorkFor(plan).retries = retries;
            draft.Say(absl::StrCat("give ", plan.spec().name, " ", field, " ", retries));
            draft.Record(plan.step->place, field, std::to_string(retries));
          }};
}

Edit PinWorkEdit(const Program& program, const WorkPlan& plan, NodeId node) {
  return {"pin", 1, [&program, &plan, node](Draft& draft, int) {
            draft.WorkFor(plan).selector = {{kNodeIdLabel, program.NodeName(node)}};
            draft.Say(absl::StrCat("pin ", plan.spec().name, " to ", program.NodeName(node),
                                   " with the label ", kNodeIdLabel));
            draft.Record(
                plan.step->place, "label_selector",
                absl::StrCat("{", JsonText(kNodeIdLabel), ":", JsonText(program.NodeName(node)), "}"));
          }};
}

Edit SpreadEdit(const WorkPlan& plan) {
  return {"strategy", 1, [&plan](Draft& draft, int) {
            draft.WorkFor(plan).scheduling = {.policy = WorkPolicy::kSpread};
            draft.Say("use scheduling_strategy SPREAD for " + plan.spec().name);
            draft.Record(plan.step->place, "scheduling_strategy", JsonText("SPREAD"));
          }};
}

void AddEditsOfTheStuck(const World& world, WorkId id, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  const Program& program = *world.program;
  const WorkPlan& plan = program.PlanOf(id);
  const Work& work = world.work[id];
  const WorkId owner = program.OwnerOf(id);
  if (work.state == WorkState::kDead) edits.push_back(RetriesEdit(plan, plan.retries + 1));
  if (work.cause == Cause::kGroupRemoved) edits.push_back(RetriesEdit(plan, 0));
  if (!diagnosis.placement.empty() && plan.spec().selector.empty())
    edits.push_back(PinWorkEdit(program, plan, diagnosis.placement[0]));
  if (plan.group == kNone && !plan.spec().scheduling) {
    if (!diagnosis.placement.empty()) edits.push_back(SpreadEdit(plan));
    const GroupId home = owner == kNone ? kNone : program.PlanOf(owner).group;
    if (home != kNone) edits.push_back(JoinGroupEdit(plan, program.groups[home], kAnyBundle));
  }
  if (plan.group == kNone) return;
  if (!plan.spec().group && plan.bundle_index == kAnyBundle && !plan.spec().capture)
    edits.push_back(EscapeEdit(plan));
  const GroupPlan& group = program.groups[plan.group];
  if (!group.step->generated && !group.spec().selectors && !plan.placement.empty())
    edits.push_back(AddBundleEdit(program, plan));
}

// Another subject's bundle, or node, is where this one should go.
void AddEditsToFollow(const World& world, const Subject& subject, const Subject& other,
                      std::vector<Edit>& edits) {
  const Program& program = *world.program;
  const WorkId work = WorkOf(world, subject);
  if (work == kNone || program.PlanOf(work).step->generated) return;
  const WorkPlan& plan = program.PlanOf(work);
  const WorkId other_work = WorkOf(world, other);
  const GroupId group = other_work == kNone ? other.owner : program.PlanOf(other_work).group;
  const int index = other_work == kNone ? other.index : program.PlanOf(other_work).BundleOf(other_work);
  AddIndexEdits(program, plan, index == kAnyBundle ? std::vector<int>() : std::vector{index}, edits);
  if (plan.group != kNone || plan.spec().scheduling) return;
  if (group != kNone) edits.push_back(JoinGroupEdit(plan, program.groups[group], index));
  if (plan.spec().selector.empty()) edits.push_back(PinWorkEdit(program, plan, NodeOf(world, other)));
  edits.push_back(SpreadEdit(plan));
}

}  // namespace

void AddWorkEdits(const World& world, WorkId work, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  const Program& program = *world.program;
  const WorkPlan& plan = program.PlanOf(work);
  if (plan.step->generated || plan.kind == WorkKind::kJob) return;
  const bool is_subject = diagnosis.party.work == work;
  AddIndexEdits(program, plan, is_subject ? diagnosis.bundles : std::vector<int>(), edits);
  if (is_subject) AddEditsOfTheStuck(world, work, diagnosis, edits);
  for (const auto& [resource, quantity] : ToQuantities(program.topology.resources, plan.placement))
    edits.push_back(LowerEdit(plan, resource, quantity));
}

void AddClaimEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  const std::vector<Subject>& witnesses = diagnosis.broken->breach.witnesses;
  AddEditsToFollow(world, witnesses.back(), witnesses.front(), edits);
  if (witnesses.size() > 1) AddEditsToFollow(world, witnesses.front(), witnesses.back(), edits);
  for (const Subject& subject : {witnesses.front(), witnesses.back()}) {
    const WorkId work = WorkOf(world, subject);
    const GroupId id = work == kNone ? subject.owner : world.program->PlanOf(work).group;
    if (id == kNone || world.program->groups[id].step->generated) continue;
    const GroupPlan& group = world.program->groups[id];
    for (const Strategy strategy :
         {Strategy::kStrictPack, Strategy::kStrictSpread, Strategy::kPack, Strategy::kSpread}) {
      if (strategy != group.request.strategy) edits.push_back(StrategyEdit(group, strategy));
    }
    // The same nodes with neighbours together, or all on the node of either witness.
    std::vector<NodeId> nodes = world.groups[world.latest_group[id]].Nodes();
    std::sort(nodes.begin(), nodes.end());
    edits.push_back(PinEdit(*world.program, group, nodes));
    for (const Subject& other : {witnesses.front(), witnesses.back()}) {
      edits.push_back(
          PinEdit(*world.program, group, std::vector<NodeId>(nodes.size(), NodeOf(world, other))));
    }
  }
}

}  // namespace pgsim::sim
