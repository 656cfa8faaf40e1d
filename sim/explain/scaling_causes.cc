#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/explain/causes.h"
#include "sim/ray/core/scaling.h"

namespace pgsim::sim {
namespace {

// Whether the plan has room for the party; empty if the autoscaler does not see it.
std::optional<bool> PlanFits(const World& world, const ScalingView& view, const ScalingPlan& plan,
                             const Party& party) {
  for (size_t i = 0; i < view.groups.size(); ++i) {
    if (view.groups[i] == party.group) return plan.group_fits[i];
  }
  for (size_t i = 0; party.work != kNone && i < view.work.size(); ++i) {
    if (world.LeaseKeyOf(view.work[i], world.work[view.work[i]].queued_at) ==
        world.LeaseKeyOf(party.work, world.work[party.work].queued_at))
      return plan.work_fits[i];
  }
  return std::nullopt;
}

void Recode(Code code, std::string summary, Diagnosis& diagnosis) {
  diagnosis.notes.insert(diagnosis.notes.begin(),
                         {TitleOf(diagnosis.code), std::exchange(diagnosis.summary, std::move(summary))});
  diagnosis.code = code;
}

void BlameMaximums(const World& world, ScalingView view, Diagnosis& diagnosis) {
  const ScalingProblem limited = view.problem;
  view.problem.max_nodes = INT32_MAX;
  for (ScalableType& type : view.problem.types) type.max_count = INT32_MAX;
  const ScalingPlan plan = PlanScaling(view.problem);
  if (PlanFits(world, view, plan, diagnosis.party) != true) {
    diagnosis.notes.emplace_back(
        "autoscaler", "more nodes would not help, going by the resources that it knows them to have");
    return;
  }
  std::vector<std::string> limits;
  for (int type = 0; type < std::ssize(limited.types); ++type) {
    const auto wanted = std::count(plan.launches.begin(), plan.launches.end(), type) +
                        std::count_if(limited.nodes.begin(), limited.nodes.end(),
                                      [&](const KnownNode& node) { return node.type == type; });
    const std::string& name = world.program->pool_specs[type]->name;
    if (wanted <= limited.types[type].max_count) continue;
    limits.push_back(absl::StrCat(CountOf(wanted, "node"), " of group ", name, ", whose maximum is ",
                                  limited.types[type].max_count));
    diagnosis.node_groups.push_back(name);
  }
  const auto total = std::ssize(plan.launches) + std::ssize(limited.nodes);
  if (total > limited.max_nodes)
    limits.push_back(
        absl::StrCat(CountOf(total - 1, "worker"), " in all, against max_workers ", limited.max_nodes - 1));
  if (!limits.empty())
    Recode(Code::kExceedsMaximum,
           "the autoscaler would need " + ListOf(limits) + ", so it starts none for it", diagnosis);
}

}  // namespace

void ConsiderAutoscaler(const World& world, Diagnosis& diagnosis) {
  if (world.program->pools.empty() || diagnosis.code == Code::kRejected ||
      diagnosis.code == Code::kHeldUnseen)
    return;
  ScalingView view = ViewForScaling(world);
  const std::optional<bool> fits = PlanFits(world, view, PlanScaling(view.problem), diagnosis.party);
  if (fits == false) BlameMaximums(world, std::move(view), diagnosis);
  if (fits == true && diagnosis.code != Code::kQueueBlocked) {
    Recode(Code::kAutoscalerStall,
           "the autoscaler sees room for it and starts nothing more, but the scheduler never finds that room",
           diagnosis);
  }
}

std::vector<Diagnosis> DiagnoseScaleUps(const World& world) {
  const Program& program = *world.program;
  std::map<Party, std::vector<NodeId>> added;
  for (const ScaleUp& record : world.history.scale_ups()) {
    const auto add = [&](const Party& party) {
      added[party].insert(added[party].end(), record.nodes.begin(), record.nodes.end());
    };
    for (const GroupId group : record.groups) add({.group = group});
    for (const WorkId work : record.work) add({.work = work});
  }
  std::vector<Diagnosis> diagnoses;
  for (const auto& [party, nodes] : added) {
    const Time started =
        party.group != kNone ? world.groups[party.group].created_at : world.work[party.work].started_at;
    if (started == kNever && !world.reached_horizon) continue;
    Diagnosis& diagnosis = diagnoses.emplace_back(Diagnosis{.code = Code::kStartsAfterScaling,
                                                            .party = party,
                                                            .subject = NameOf(world, party),
                                                            .is_expected = true});
    diagnosis.step = &StepOf(world, {party.group, party.work});
    diagnosis.state =
        party.group != kNone ? NameOf(world.groups[party.group].state) : NameOf(world.work[party.work].state);
    std::map<int32_t, int> counts;
    for (const NodeId node : nodes) ++counts[program.pool_of[node]];
    std::vector<std::string> parts;
    for (const auto& [pool, count] : counts) {
      diagnosis.node_groups.push_back(program.pool_specs[pool]->name);
      parts.push_back(absl::StrCat(CountOf(count, "node"), " of group ", diagnosis.node_groups.back()));
    }
    diagnosis.added_nodes = nodes;
    diagnosis.summary =
        absl::StrCat("the autoscaler adds ", ListOf(parts),
                     started == kNever ? ", still booting at the horizon"
                                       : "; it starts at " + Decimal(ToSeconds(started)) + " s");
  }
  return diagnoses;
}

}  // namespace pgsim::sim
