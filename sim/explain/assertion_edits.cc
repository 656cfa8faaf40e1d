#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/explain/edits.h"
#include "sim/ray/placement/bundle_order.h"

namespace pgsim::sim {
namespace {

Edit WholeGpuEdit(const WorkPlan& plan) {
  return {"share", 1, [&plan](Draft& draft, int) {
            SetAsked(draft, plan, "GPU", 1);
            draft.Say("ask for a whole GPU for " + plan.spec().name);
          }};
}

// Ray's sort shuffles equal bundles once there are many, but keeps those of falling size in order.
Edit TaperEdit(const GroupPlan& plan) {
  return {"reorder", 1, [&plan](Draft& draft, int) {
            std::vector<BundleSpec>& bundles = draft.GroupFor(plan).bundles;
            bundles.assign(plan.request.size(), {plan.written.front()});
            const Amount least = ToAmount(QuantityIn(plan.written.front(), "CPU"));
            for (int32_t bundle = 0; bundle < plan.request.size(); ++bundle)
              bundles[bundle].resources["CPU"] =
                  static_cast<double>(least + plan.request.size() - bundle) / kUnit;
            draft.Say(absl::StrCat("give bundle i of ", plan.spec().name, " ", Decimal(ToDouble(least)),
                                   " + (", plan.request.size(),
                                   " - i) / 10000 CPUs, so that Ray's sort keeps their order"));
            RecordBundles(draft, plan);
          }};
}

// Another subject's bundle, or node, is where this one should go.
void AddEditsToFollow(const World& world, const Subject& subject, const Subject& other,
                      std::vector<Edit>& edits) {
  const Program& program = *world.program;
  const WorkId work = WorkOf(world, subject);
  if (work == kNone || program.PlanOf(work).step->generated) return;
  const WorkPlan& plan = program.PlanOf(work);
  const WorkId other_work = WorkOf(world, other);
  const GroupId group = other_work == kNone ? other.group() : program.PlanOf(other_work).group;
  const int index = other_work == kNone ? other.index : program.PlanOf(other_work).BundleOf(other_work);
  if (AmountIn(plan.held, kGpu) % kUnit != 0) edits.push_back(WholeGpuEdit(plan));
  AddIndexEdits(program, plan, index == kAnyBundle ? std::vector<int>() : std::vector{index}, edits);
  if (plan.group != kNone || plan.spec().scheduling) return;
  if (group != kNone) edits.push_back(JoinGroupEdit(plan, program.groups[group], index));
  if (plan.spec().selector.empty()) edits.push_back(PinWorkEdit(program, plan, NodeOf(world, other)));
  edits.push_back(SpreadEdit(plan));
}

}  // namespace

void AddAssertionEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  const std::vector<Subject>& witnesses = diagnosis.broken->breach.witnesses;
  AddEditsToFollow(world, witnesses.back(), witnesses.front(), edits);
  if (witnesses.size() > 1) AddEditsToFollow(world, witnesses.front(), witnesses.back(), edits);
  for (const Subject& subject : {witnesses.front(), witnesses.back()}) {
    const WorkId work = WorkOf(world, subject);
    const GroupId id = work == kNone ? subject.group() : world.program->PlanOf(work).group;
    if (id == kNone || world.program->groups[id].step->generated) continue;
    const GroupPlan& group = world.program->groups[id];
    const AssertionSpec& spec = *diagnosis.broken->assertion->spec;
    if (IsAboutLabels(spec.kind)) edits.push_back(TopologyEdit(group, spec.word));
    for (const Strategy strategy :
         {Strategy::kStrictPack, Strategy::kStrictSpread, Strategy::kPack, Strategy::kSpread}) {
      if (strategy != group.request.strategy) edits.push_back(StrategyEdit(group, strategy));
    }
    if (group.request.size() > kLongestStableSort && group.request.shapes.size() == 1)
      edits.push_back(TaperEdit(group));
    const std::vector<NodeId>& wanted = diagnosis.broken->assertion->nodes;
    if (std::ssize(wanted) == group.request.size()) edits.push_back(PinEdit(*world.program, group, wanted));
    if (wanted.size() == 1)
      edits.push_back(PinEdit(*world.program, group, std::vector<NodeId>(group.request.size(), wanted[0])));
    // The same nodes with neighbours together, or all on the node of either witness.
    std::vector<NodeId> nodes = world.groups[world.LatestOf(id)].Nodes();
    std::sort(nodes.begin(), nodes.end());
    edits.push_back(PinEdit(*world.program, group, nodes));
    for (const Subject& other : {witnesses.front(), witnesses.back()}) {
      edits.push_back(
          PinEdit(*world.program, group, std::vector<NodeId>(nodes.size(), NodeOf(world, other))));
    }
  }
  AddLabelEdits(world, *diagnosis.broken, edits);
}

}  // namespace pgsim::sim
