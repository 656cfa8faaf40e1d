#include "sim/scenario/compile.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/ray/cluster/implicit_resources.h"
#include "sim/scenario/bursts.h"
#include "sim/scenario/cluster_plan.h"
#include "sim/scenario/elastic.h"
#include "sim/scenario/host_plan.h"
#include "sim/scenario/link.h"
#include "sim/scenario/own_devices.h"
#include "sim/scenario/plans.h"
#include "sim/scenario/size_limits.h"
#include "sim/scenario/unknowns.h"

namespace pgsim::sim {
namespace {

std::vector<int32_t> Consecutive(int32_t first, int32_t count) {
  std::vector<int32_t> ids(count);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

// The address resources whose hash can decide the order of some group's bundles.
std::vector<ResourceId> UnknownAddresses(const Program& program) {
  std::set<ResourceId> unknown;
  for (const GroupPlan& group : program.groups) {
    std::set<ResourceId> custom;
    for (const BundleShape& shape : group.request.shapes) {
      for (const Need& need : shape.demand) {
        if (need.resource >= kFirstCustom) custom.insert(need.resource);
      }
    }
    if (custom.size() < 2 || group.request.shapes.size() < 2) continue;
    for (const ResourceId resource : custom) {
      if (program.topology.resources.name(resource).starts_with("node:<")) unknown.insert(resource);
    }
  }
  return {unknown.begin(), unknown.end()};
}

Mix MixOfBundles(const Program& program) {
  Mix mix;
  for (const GroupPlan& group : program.groups) {
    const size_t first = mix.size();
    for (const BundleShape& shape : group.request.shapes) mix.push_back({shape});
    for (const int32_t shape : group.request.shape_of) ++mix[first + shape].count;
  }
  return mix;
}

class Compiler {
 public:
  explicit Compiler(Program& program) : program_(program), hosts_(program) {}

  absl::Status Run() {
    const Scenario& scenario = *program_.scenario;
    PGSIM_RETURN_IF_ERROR(DeclareNodes(scenario));
    PGSIM_RETURN_IF_ERROR(hosts_.DeclareHosts());
    PGSIM_RETURN_IF_ERROR(AddScript({}, 0, scenario.steps).status());
    symbols_.nodes.BuildTopology(program_);
    PGSIM_RETURN_IF_ERROR(hosts_.Finish());
    if (scenario.make_policy != nullptr) {
      PGSIM_ASSIGN_OR_RETURN(
          program_.policy, scenario.make_policy(scenario.policy, program_.topology, MixOfBundles(program_)));
    }
    program_.unknown_addresses = UnknownAddresses(program_);
    if (scenario.horizon) program_.horizon = ToTime(*scenario.horizon);
    ListPools(program_);
    PGSIM_RETURN_IF_ERROR(CheckOpenResources(program_));
    PGSIM_RETURN_IF_ERROR(CheckUnknownStrategies(scenario));
    PGSIM_RETURN_IF_ERROR(CheckStartingNodes(program_));
    PGSIM_RETURN_IF_ERROR(CheckIdsForLoops(program_));
    PGSIM_RETURN_IF_ERROR(CheckOwnDevices(program_));
    PGSIM_RETURN_IF_ERROR(PlanLoss(scenario));
    PGSIM_RETURN_IF_ERROR(Link(symbols_, program_));
    MarkBursts(program_);
    return absl::OkStatus();
  }

 private:
  absl::Status PlanLoss(const Scenario& scenario) {
    if (!scenario.loss) return absl::OkStatus();
    PGSIM_ASSIGN_OR_RETURN(program_.node_to_lose, symbols_.nodes.ResolveOne(scenario.loss->node));
    ForEachStep(scenario.steps, [&](const Step& step) {
      if (step.exposure != Exposure::kNone) program_.loss_moments.push_back(&step);
    });
    if (scenario.loss->may_wait_for_the_end || program_.loss_moments.empty())
      program_.loss_moments.push_back(nullptr);
    return absl::OkStatus();
  }

  absl::Status DeclareNodes(const Scenario& scenario) {
    for (const NodeSpec& node : scenario.nodes) PGSIM_RETURN_IF_ERROR(symbols_.nodes.Declare(node));
    program_.initial_nodes = symbols_.nodes.size();
    if (program_.initial_nodes == 0)
      return scenario.location.Error("a cluster needs at least one node, its head");
    absl::Status status;
    ForEachStep(scenario.steps, [&](const Step& step) {
      symbols_.positions.try_emplace(&step, symbols_.positions.size());
      const auto* add = std::get_if<AddNodeStep>(&step.action);
      if (add != nullptr && status.ok()) status = symbols_.nodes.Declare(add->node);
    });
    for (const NodeSpec& node : scenario.nodes) {
      if (status.ok()) status = symbols_.nodes.DeclareSpares(node, SpareCount(scenario, node));
    }
    return status;
  }

  absl::StatusOr<ScriptId> AddScript(const ScriptPlan& plan, ScopeId scope, std::span<const Step> steps) {
    const auto script = static_cast<ScriptId>(program_.scripts.size());
    program_.scripts.push_back(plan);
    symbols_.script_scopes.push_back(scope);
    for (const Step& step : steps) {
      Instruction instruction{.step = &step};
      PGSIM_RETURN_IF_ERROR(std::visit(
          [&](const auto& action) { return Translate(action, script, instruction); }, step.action));
      program_.scripts[script].instructions.push_back(std::move(instruction));
    }
    return script;
  }

  ScopeId ScopeOf(ScriptId script) const { return symbols_.script_scopes[script]; }

  static absl::Status Become(Op op, Instruction& instruction, std::vector<int32_t> members = {}) {
    instruction.op = op;
    instruction.members = std::move(members);
    return absl::OkStatus();
  }

  static absl::Status Become(Action action, Instruction& instruction, std::vector<int32_t> members = {}) {
    instruction.action = action;
    return Become(Op::kAction, instruction, std::move(members));
  }

  absl::Status Translate(const GroupStep& spec, ScriptId script, Instruction& instruction) {
    const ScopeId scope = ScopeOf(script);
    PGSIM_ASSIGN_OR_RETURN(const GroupId group,
                           PlanGroup(*instruction.step, symbols_.names.FullName(scope, spec.name), script,
                                     symbols_.nodes, program_));
    PGSIM_RETURN_IF_ERROR(symbols_.names.Declare(
        spec.name, *instruction.step,
        {{SubjectKind::kGroup, kNone, group}, program_.groups[group].request.size(), scope}));
    return Become(Op::kCreateGroup, instruction, {group});
  }

  absl::StatusOr<GroupId> NamedGroup(const WorkStep& spec, ScriptId script) const {
    if (!spec.group) return kNone;
    PGSIM_ASSIGN_OR_RETURN(const Selection found, symbols_.names.Resolve(*spec.group, ScopeOf(script)));
    if (found.size() == 1 && found[0].first.kind == SubjectKind::kGroup) return found[0].first.group();
    return spec.group->location.Error(Quoted(spec.group->text) + " does not name one placement group");
  }

  absl::Status Translate(const WorkStep& spec, ScriptId script, Instruction& instruction) {
    PGSIM_ASSIGN_OR_RETURN(const GroupId named_group, NamedGroup(spec, script));
    const ScopeId scope = ScopeOf(script);
    const auto is_implicit = [](const auto& need) { return IsImplicitResource(need.first); };
    // The copies would share one limit.
    if (scope != 0 && instruction.step->generated && std::ranges::any_of(spec.resources, is_implicit)) {
      return instruction.step->location.Error(
          "pgsim does not model max_replicas_per_node in copies of a job; list the deployments instead");
    }
    PGSIM_ASSIGN_OR_RETURN(const PlanId id,
                           PlanWork(*instruction.step, symbols_.names.FullName(scope, spec.name), script,
                                    named_group, symbols_.nodes, program_));
    WorkPlan& plan = program_.plans[id];
    if (spec.target.beside_rank) {
      PGSIM_ASSIGN_OR_RETURN(const Selection rank, symbols_.names.Resolve(*spec.target.beside_rank, scope));
      plan.beside_rank = rank.front().first;
    }
    const bool has_scopes = plan.numbered && !spec.steps.empty();
    PGSIM_RETURN_IF_ERROR(symbols_.names.Declare(spec.name, *instruction.step,
                                                 {{SubjectKind::kWork, kNone, plan.first},
                                                  plan.count,
                                                  scope,
                                                  has_scopes ? symbols_.names.next_scope() : kNone}));
    if (spec.is_entrypoint) {
      if (script != kRootScript || plan.count != 1 || program_.entrypoint != kNone)
        return instruction.step->location.Error("a scenario has one entrypoint, among its own steps");
      program_.entrypoint = plan.first;
    }
    if (spec.request_timeout) return Become(Action::kOccupyGpus, instruction, {plan.first});
    for (WorkId work = plan.first; work < plan.first + plan.count && !spec.steps.empty(); ++work) {
      const ScopeId inner =
          has_scopes ? symbols_.names.OpenScope(scope, program_.WorkName(work) + ".") : scope;
      PGSIM_ASSIGN_OR_RETURN(const ScriptId body,
                             AddScript({.owner = work, .may_block = true}, inner, spec.steps));
      plan.bodies.push_back(body);
      if (has_scopes) symbols_.names.CloseScope(inner);
    }
    return Become(Op::kSubmit, instruction, Consecutive(plan.first, plan.count));
  }

  absl::Status AddStrand(ScriptId parent, bool may_block, std::span<const Step> steps, Instruction& fork) {
    const ScriptPlan plan{.owner = program_.scripts[parent].owner, .parent = parent, .may_block = may_block};
    PGSIM_ASSIGN_OR_RETURN(const ScriptId strand, AddScript(plan, ScopeOf(parent), steps));
    fork.op = Op::kFork;
    fork.members.push_back(strand);
    return absl::OkStatus();
  }

  absl::Status Translate(const ConcurrentStep& spec, ScriptId script, Instruction& instruction) {
    instruction.op = Op::kFork;
    for (const Step& step : spec.steps) {
      PGSIM_RETURN_IF_ERROR(AddStrand(script, program_.scripts[script].may_block, {&step, 1}, instruction));
    }
    return absl::OkStatus();
  }

  absl::Status Translate(const FrameworkStep& spec, ScriptId script, Instruction& instruction) {
    return AddStrand(script, true, spec.steps, instruction);
  }

  absl::Status Translate(const RankStep& spec, ScriptId script, Instruction& instruction) {
    RankingPlan plan{symbols_.names.FullName(ScopeOf(script), spec.name), &spec};
    for (const Ref& ref : spec.workers) {
      PGSIM_ASSIGN_OR_RETURN(const Selection workers, symbols_.names.Resolve(ref, ScopeOf(script)));
      for (const Subject& worker : Flatten(workers)) plan.workers.push_back(worker.work());
    }
    if (spec.anchor) {
      PGSIM_ASSIGN_OR_RETURN(const Selection anchor, symbols_.names.Resolve(*spec.anchor, ScopeOf(script)));
      plan.anchor = anchor.front().first.work();
    } else if (program_.IsInsideWorker(script)) {
      plan.anchor = program_.scripts[script].owner;
    }
    const auto ranking = static_cast<int32_t>(program_.rankings.size());
    const auto size = static_cast<int32_t>(plan.workers.size());
    PGSIM_RETURN_IF_ERROR(symbols_.names.Declare(spec.name, *instruction.step,
                                                 {{SubjectKind::kRank, ranking, 0}, size, ScopeOf(script)}));
    program_.rankings.push_back(std::move(plan));
    return Become(Op::kRank, instruction, {ranking});
  }

  absl::Status Translate(const ExpectStep& spec, ScriptId script, Instruction& instruction) {
    for (const AssertionSpec& assertion : spec.assertions) {
      for (const Bound& bound : assertion.bounds) {
        if (!bound.resource.empty()) program_.topology.resources.Intern(bound.resource);
      }
    }
    const auto [source, added] = expect_sources_.try_emplace(instruction.step, expect_sources_.size());
    program_.has_own_expectations |= script == kRootScript;
    if (added) program_.expect_steps.push_back(instruction.step);
    program_.expectations.push_back({source->second, script});
    return Become(Op::kExpect, instruction, {static_cast<int32_t>(program_.expectations.size() - 1)});
  }

  absl::Status Translate(const AddNodeStep& spec, ScriptId script, Instruction& instruction) {
    if (ScopeOf(script) != 0) {
      return instruction.step->location.Error(
          "add_node cannot stand in steps that have a count: names would repeat");
    }
    PGSIM_ASSIGN_OR_RETURN(const SubjectRange nodes,
                           symbols_.nodes.Resolve({spec.node.name, spec.node.location}));
    std::vector<int32_t> added = Consecutive(nodes.first.index, nodes.count);
    for (const int32_t node : added) {
      if (!spec.node.host_job) break;
      PGSIM_ASSIGN_OR_RETURN(const Selection job,
                             symbols_.names.Resolve(*spec.node.host_job, ScopeOf(script)));
      PGSIM_ASSIGN_OR_RETURN(const int gpus, hosts_.PutInJob(NodeId(node), spec.node, job));
      symbols_.nodes.DetectGpus(NodeId(node), gpus);
    }
    return Become(Action::kAddNode, instruction, std::move(added));
  }

  absl::Status Translate(const StartHostJobStep& spec, ScriptId script, Instruction& instruction) {
    const std::string& name = spec.tenant.name;
    const ScopeId scope = ScopeOf(script);
    PGSIM_ASSIGN_OR_RETURN(const SubjectRange jobs, hosts_.AddJobs(spec, symbols_.names.FullName(scope, name),
                                                                   instruction.step->location));
    PGSIM_RETURN_IF_ERROR(symbols_.names.Declare(name, *instruction.step, {jobs.first, jobs.count, scope}));
    instruction.host = jobs.first.host();
    return Become(Action::kStartHostJob, instruction, Consecutive(jobs.first.index, jobs.count));
  }

  absl::Status Translate(const AdvanceStep& spec, ScriptId script, Instruction& instruction) const {
    if (script != kRootScript && !program_.scripts[script].may_block) {
      return instruction.step->location.Error(
          "the scenario's clock cannot move concurrently; put advance in a job");
    }
    instruction.duration = ToTime(spec.seconds);
    return Become(Op::kSleep, instruction);
  }

  // The linker fills these in.
  static absl::Status Translate(const ActionStep& spec, ScriptId, Instruction& i) {
    return Become(spec.action, i);
  }
  absl::Status Translate(const WaitStep& spec, ScriptId script, Instruction& i) {
    std::vector<ScriptId>& impatient = program_.impatient_scripts;
    if (spec.only_until_rest && (impatient.empty() || impatient.back() != script))
      impatient.push_back(script);
    return Become(Op::kWait, i);
  }

  Program& program_;
  Symbols symbols_;
  HostPlanner hosts_;
  std::map<const Step*, int32_t> expect_sources_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Program>> Compile(Scenario scenario) {
  PGSIM_RETURN_IF_ERROR(SizeElasticGroups(scenario));
  PGSIM_RETURN_IF_ERROR(CheckSizes(scenario));
  auto program = std::make_shared<Program>();
  program->topology.resources = ResourceTable(*NearestRelease(scenario.ray));
  program->is_settled = scenario.settled;
  program->scenario = std::make_shared<const Scenario>(std::move(scenario));
  PGSIM_RETURN_IF_ERROR(Compiler(*program).Run());
  return program;
}

}  // namespace pgsim::sim
