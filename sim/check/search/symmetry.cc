#include "sim/check/search/symmetry.h"

#include <algorithm>
#include <map>
#include <set>

#include "sim/check/search/idle_parents.h"

namespace pgsim::sim {
namespace {

constexpr int32_t kForEver = INT32_MAX;

// Tags that keep different kinds of mention apart.
enum class Mention : uint8_t { kReference, kIndexed, kEach, kRanked, kHosted };

class Surveyor {
 public:
  Surveyor(const Program& program, Symmetry& symmetry, bool sees_everything)
      : program_(program), symmetry_(symmetry), sees_everything_(sees_everything) {}

  void Run() {
    for (ScriptId script{0}; script < std::ssize(program_.scripts); ++script) {
      const std::vector<Instruction>& instructions = program_.scripts[script].instructions;
      for (int32_t position = 0; position < std::ssize(instructions); ++position) {
        until_ = script == kRootScript ? position + 1 : kForEver;
        SurveyInstruction(script, instructions[position]);
      }
    }
    until_ = kForEver;
    symmetry_.idle_parents = FindIdleParents(program_);
    for (const WorkPlan& plan : program_.plans) SurveyPlan(plan);
    for (int32_t ranking = 0; ranking < std::ssize(program_.rankings); ++ranking) SurveyRanking(ranking);
    for (GroupId group{0}; group < std::ssize(program_.groups); ++group) SurveyGroup(group);
    if (!program_.pools.empty()) {
      // The autoscaler weighs every resource, and never stops the head.
      for (ResourceId resource{0}; resource < program_.topology.resources.size(); ++resource)
        asked_.insert(resource);
      NameNode(kHead);
      symmetry_.has_joins = true;
    }
    if (program_.entrypoint != kNone)
      symmetry_.place_is_seen[program_.declaration_of[program_.entrypoint]] = true;
    NameNode(program_.node_to_lose);
    for (const Step* moment : program_.loss_moments) {
      symmetry_.has_restarts = true;
      symmetry_.is_calm &= moment == nullptr || moment->exposure != Exposure::kAtOnce;
    }
    for (HostId host{0}; host < std::ssize(program_.hosts); ++host) SurveyHost(host);
    SurveyIdleParents();
    ColourNodes();
  }

 private:
  // Comes after all else that could see their places.
  void SurveyIdleParents() {
    std::erase_if(symmetry_.idle_parents, [&](const auto& parent) {
      const bool is_seen = symmetry_.place_is_seen[parent.first];
      symmetry_.place_is_seen[parent.first] = true;
      return is_seen || symmetry_.has_restarts || !program_.pools.empty();
    });
  }

  void NameNode(NodeId node) {
    if (node != kNone) symmetry_.named_until[node] = std::max(symmetry_.named_until[node], until_);
  }

  void Paint(const Subject& subject, const Digest& colour) {
    if (subject.kind == SubjectKind::kWork) symmetry_.work_colours[subject.index].Insert(colour);
    if (subject.kind == SubjectKind::kRank)
      symmetry_.rank_colours[subject.owner][subject.index].Insert(colour);
    if (subject.kind == SubjectKind::kBundle)
      symmetry_.groups[subject.owner].bundle_colours[subject.index].Insert(colour);
    if (subject.kind == SubjectKind::kHostJob)
      symmetry_.host_job_colours[subject.owner][subject.index].Insert(colour);
    if (subject.kind == SubjectKind::kNode) NameNode(subject.node());
  }

  // The same for every copy of the script that holds the step, so that copies come out alike.
  Digest ColourOfStep(const Step* step) {
    return DigestOf(Mention::kReference, step_ids_.try_emplace(step, step_ids_.size()).first->second);
  }

  void SurveyAssertion(const Assertion& assertion, const Digest& colour) {
    const AssertionSpec& spec = *assertion.spec;
    symmetry_.places_are_seen |= IsAboutPlace(spec.kind);
    symmetry_.devices_are_seen |= IsAboutDevices(spec.kind);
    ids_are_seen_ |= IsAboutDeviceIds(spec.kind);
    symmetry_.times_are_seen |= IsAboutTime(spec.kind);
    if (IsAboutLabels(spec.kind)) seen_labels_.insert(spec.word);
    for (const Bound& bound : spec.bounds) asked_.insert(program_.topology.resources.Find(bound.resource));
    // It may be judged long after its step, once its subjects have started.
    until_ = kForEver;
    for (const NodeId node : assertion.nodes) NameNode(node);
    int32_t position = 0;
    for (const Subject& subject : Flatten(assertion.subjects)) {
      int32_t role = 0;
      if (spec.kind == AssertionKind::kNodes) role = assertion.nodes[position];
      if (IsAboutBlocks(spec.kind)) role = position / spec.number;
      if (spec.kind == AssertionKind::kLocalRanks) role = position;
      ++position;
      Paint(subject, DigestOf(colour, spec.kind, role));
      if (subject.kind == SubjectKind::kWork)
        symmetry_.is_expected[program_.declaration_of[subject.index]] = true;
      if (!IsAboutPlace(spec.kind)) continue;
      if (subject.kind == SubjectKind::kWork)
        symmetry_.place_is_seen[program_.declaration_of[subject.index]] = true;
      if (subject.kind == SubjectKind::kWork && program_.PlanOf(subject.work()).kind == WorkKind::kJob)
        NameNode(kHead);
      if (subject.kind == SubjectKind::kBundle) symmetry_.groups[subject.owner].places_are_seen = true;
    }
  }

  // Whatever an action names is told apart, and it is taken to do the worst that its traits allow.
  void SurveyAction(ScriptId script, const Instruction& instruction) {
    ActionTraits traits = TraitsOf(instruction.action);
    const bool is_nested = script != kRootScript;
    // A host job takes with it only the nodes inside it.
    if (instruction.host != kNone && program_.hosts[instruction.host].nodes.empty())
      traits.disturbs = traits.restarts = false;
    symmetry_.has_restarts |= traits.restarts;
    symmetry_.has_joins |= traits.adds_nodes;
    for (const int32_t member : instruction.members) {
      const Subject subject = instruction.SubjectOf(member);
      const bool is_its_own = subject.kind == SubjectKind::kGroup &&
                              program_.groups[member].script == script &&
                              instruction.Is(Action::kRemoveGroup);
      symmetry_.is_calm &= !is_nested || !traits.disturbs || is_its_own;
      if (subject.kind == SubjectKind::kWork) killed_.insert(program_.declaration_of[member]);
      if (subject.kind == SubjectKind::kNode && (instruction.members.size() > 1 || is_nested)) {
        symmetry_.node_colours[member].Insert(ColourOfStep(instruction.step));
      } else if (!instruction.Is(Action::kStartHostJob)) {
        Paint(subject, ColourOfStep(instruction.step));
      }
    }
  }

  void SurveyInstruction(ScriptId script, const Instruction& instruction) {
    switch (instruction.op) {
      case Op::kAction:
        return SurveyAction(script, instruction);
      case Op::kExpect:
        for (const Assertion& assertion : program_.expectations[instruction.members[0]].assertions)
          SurveyAssertion(assertion, ColourOfStep(instruction.step));
        break;
      case Op::kWait:
        for (const Subject& subject : Flatten(instruction.awaited))
          Paint(subject, ColourOfStep(instruction.step));
        break;
      case Op::kSubmit:  // What these make is surveyed by itself.
      case Op::kCreateGroup:
      case Op::kRank:
      case Op::kFork:
      case Op::kSleep:
        break;
    }
  }

  void NoteDemand(const Demand& demand) {
    for (const Need& need : demand) {
      asked_.insert(need.resource);
      symmetry_.devices_are_alike &=
          !program_.topology.resources.is_device(need.resource) || need.amount % kUnit == 0;
    }
  }

  void SurveyPlan(const WorkPlan& plan) {
    NoteDemand(plan.placement);
    NameNode(plan.target);
    if (plan.beside_rank) Paint(*plan.beside_rank, ColourOfStep(plan.step));
    if (plan.beside_rank && plan.beside_rank->kind == SubjectKind::kWork)
      symmetry_.place_is_seen[program_.declaration_of[plan.beside_rank->index]] = true;
    if (const std::string& resource = plan.spec().target.dealt_by_resource; !resource.empty())
      asked_.insert(program_.topology.resources.Find(resource));
    if (plan.spec().target.beside_caller) NameNode(kHead);
    if (const std::optional<OwnDevices>& own = plan.spec().callers_devices) {
      asked_.insert(program_.topology.resources.Find(own->resource));
      symmetry_.devices_are_seen = true;  // A node's variables decide what a process sees.
    }
    const WorkId owner = program_.scripts[plan.script].owner;
    // The head is where drivers run, and the node that they prefer. It also stands in for a dead owner's
    // node.
    const bool from_driver = owner == kNone || program_.PlanOf(owner).kind == WorkKind::kJob;
    const PlanId id = program_.declaration_of[plan.first];
    if (ChoosesAmongNodes(plan) && (from_driver || symmetry_.has_restarts))
      symmetry_.idle_parents.contains(id) ? symmetry_.naming_head.push_back(id) : NameNode(kHead);
    if (plan.group != kNone) {
      const GroupPlan& group = program_.groups[plan.group];
      const WorkId ends_with = group.detached
                                   ? kNone
                                   : LifetimeOwner(program_, program_.scripts[group.script].owner,
                                                   [&](WorkId work) { return program_.OwnerOf(work); });
      symmetry_.is_calm &= ends_with == kNone || IsAncestor(program_, ends_with, plan.first);
    }
    if (!plan.bodies.empty() && !symmetry_.idle_parents.contains(id)) symmetry_.place_is_seen[id] = true;
  }

  void SurveyRanking(int32_t ranking) {
    const RankingPlan& plan = program_.rankings[ranking];
    const std::vector<RankKey>& keys = plan.spec->node_keys;
    const auto uses = [&](RankKey key) { return std::find(keys.begin(), keys.end(), key) != keys.end(); };
    if (plan.anchor == kNone && uses(RankKey::kAnchorFirst)) NameNode(kHead);
    const std::vector<Digest>& colours = symmetry_.rank_colours[ranking];
    const bool ranks_differ =
        std::adjacent_find(colours.begin(), colours.end(), std::not_equal_to()) != colours.end();
    const bool uses_addresses =
        uses(RankKey::kAddressText) || plan.spec->local_ranks == LocalRanks::kByAddress;
    symmetry_.addresses_are_seen |= uses_addresses && (ranks_differ || sees_everything_);
    const bool workers_differ = std::any_of(plan.workers.begin(), plan.workers.end(), [&](WorkId worker) {
      return symmetry_.work_colours[worker] != symmetry_.work_colours[plan.workers.front()];
    });
    const bool by_gpu = plan.spec->by_gpu_within_node;
    // Which worker got which GPU then decides which rank a step or assertion means.
    symmetry_.devices_are_seen |= by_gpu && ranks_differ && workers_differ;
    ids_are_seen_ |= by_gpu;
    const bool index_orders_nodes =
        (uses(RankKey::kLowestBundle) || keys.empty() || symmetry_.has_restarts) &&
        !uses(RankKey::kFirstCreated);
    for (const WorkId worker : plan.workers) {
      const WorkPlan& workers = program_.PlanOf(worker);
      symmetry_.place_is_seen[program_.declaration_of[worker]] = true;
      // Within a node, the index decides whatever GPUs do not.
      const bool index_shows = (by_gpu && workers_differ) ||
                               (symmetry_.devices_are_seen && (!by_gpu || HoldsOtherDevices(workers)));
      if (ranks_differ && (index_orders_nodes || index_shows))
        symmetry_.work_colours[worker].Insert(DigestOf(Mention::kRanked, worker - workers.first));
    }
  }

  bool HoldsOtherDevices(const WorkPlan& plan) const {
    return std::any_of(plan.held.begin(), plan.held.end(), [&](const Need& need) {
      return need.resource != kGpu && program_.topology.resources.is_device(need.resource);
    });
  }

  bool ReleasesMatter(GroupId group) const {
    std::set<WorkId> owners;
    for (const PlanId user : program_.users[group]) {
      const WorkPlan& plan = program_.plans[user];
      if (plan.held.empty()) continue;
      if (plan.kind == WorkKind::kTask || plan.duration || killed_.contains(user)) return true;
      owners.insert(program_.scripts[plan.script].owner);
    }
    // Work that one owner made ends all at once, unless that owner comes back to make more.
    return owners.size() > 1 || (symmetry_.has_restarts && !owners.contains(kNone));
  }

  void SurveyGroup(GroupId id) {
    const GroupPlan& group = program_.groups[id];
    std::vector<Digest>& colours = symmetry_.groups[id].bundle_colours;
    NameNode(group.request.soft_target);
    if (group.spec().layout) NameNode(kHead);
    if (!group.request.domain_label.empty()) seen_labels_.insert(group.request.domain_label);
    if (const std::optional<Precondition>& precondition = group.spec().precondition) {
      asked_.insert(program_.topology.resources.Find(precondition->resource));
      if (precondition->on_callers_node) NameNode(kHead);
    }
    for (const BundleShape& shape : group.request.shapes) NoteDemand(shape.demand);
    for (int32_t bundle = 0; bundle < group.request.size(); ++bundle)
      colours[bundle].Add(group.request.shape_of[bundle]);
    for (size_t user = 0; user < program_.users[id].size(); ++user) {
      const WorkPlan& plan = program_.plans[program_.users[id][user]];
      // Such work hangs under its bundle, which must then keep its place even once removed.
      symmetry_.groups[id].places_are_seen |=
          plan.each_bundle && symmetry_.place_is_seen[program_.users[id][user]];
      if (plan.bundle_index != kAnyBundle)
        colours[plan.bundle_index].Insert(DigestOf(Mention::kIndexed, user));
      for (int32_t bundle = 0; plan.each_bundle && bundle < plan.count; ++bundle) {
        const int32_t identity = plan.bodies.empty() ? kNone : bundle;
        colours[bundle].Insert(
            DigestOf(Mention::kEach, user, symmetry_.work_colours[plan.first + bundle], identity));
      }
    }
    symmetry_.groups[id].releases_matter = ReleasesMatter(id);
  }

  void SurveyHost(HostId host) {
    bool is_seen = sees_everything_ || ids_are_seen_;
    for (const NodeId node : program_.hosts[host].nodes) {
      symmetry_.node_colours[node].Insert(DigestOf(Mention::kHosted, node));
      const HostJobId job = program_.TenancyOf(node).job;
      if (job != kNone) Paint({SubjectKind::kHostJob, host, job}, DigestOf(Mention::kHosted, node));
      is_seen |= job == kNone;
    }
    symmetry_.host_gpus_are_seen.push_back(is_seen);
  }

  void ColourByDeviceIds(NodeId node, Digest& colour) const {
    const NodeSpec& spec = *program_.node_specs[node];
    colour.AddText(spec.vendor->name);
    for (const auto& [variable, value] : spec.environment) colour.AddText(variable).AddText(value);
    // A vendor's rules can depend on how many devices the node has, whether or not any are asked for.
    for (const Need& total : program_.topology.TypeOf(node).totals()) {
      if (program_.topology.resources.is_device(total.resource)) colour.Add(total.resource).Add(total.amount);
    }
    colour.Add(shared_machines_.contains(program_.MachineOf(node)) ? program_.MachineOf(node) : kNone);
  }

  void ColourNodes() {
    for (NodeId node{0}; node < std::ssize(program_.machine_mates); ++node) {
      if (program_.machine_mates[node] != node) shared_machines_.insert(program_.MachineOf(node));
    }
    const Topology& topology = program_.topology;
    asked_.insert({kCpu, kGpu, kMemory, kObjectStore});
    for (NodeId node{0}; node < topology.node_count(); ++node) {
      Digest& colour = symmetry_.node_colours[node];
      for (const Need& total : topology.TypeOf(node).totals()) {
        if (asked_.contains(total.resource)) colour.Add(total.resource).Add(total.amount);
      }
      for (FilterId filter{0}; filter < std::ssize(topology.filters); ++filter)
        colour.Add(topology.Admits(filter, node));
      for (const std::string& key : seen_labels_) {
        const std::string* value = topology.Label(node, key);
        value == nullptr ? colour.Add(kNone) : colour.AddText(*value);
      }
      if (symmetry_.devices_are_seen) ColourByDeviceIds(node, colour);
      if (symmetry_.addresses_are_seen) colour.AddText(topology.nodes[node].ip);
    }
  }

  const Program& program_;
  Symmetry& symmetry_;
  int32_t until_ = 0;
  std::map<const Step*, int32_t> step_ids_;
  std::set<ResourceId> asked_;
  std::set<PlanId> killed_;
  std::set<std::string> seen_labels_;
  std::set<int32_t> shared_machines_;
  bool sees_everything_;
  bool ids_are_seen_ = false;
};

}  // namespace

bool ChoosesAmongNodes(const WorkPlan& plan) {
  return plan.kind != WorkKind::kJob && !plan.each_bundle && plan.bundle_index == kAnyBundle;
}

bool IsPlainActor(const WorkPlan& plan) {
  return plan.kind == WorkKind::kActor && plan.bodies.empty() && ChoosesAmongNodes(plan) &&
         !plan.held.empty() && plan.held == plan.placement && plan.filters.size() == 1 &&
         plan.filters[0] == kAnyNode;
}

bool IsAncestor(const Program& program, WorkId ancestor, WorkId work) {
  if (work <= ancestor) return false;  // Owners come before their children.
  for (WorkId owner = program.OwnerOf(work); owner != kNone; owner = program.OwnerOf(owner)) {
    if (owner == ancestor) return true;
  }
  return false;
}

Symmetry::Symmetry(const Program& program, bool sees_everything)
    : node_colours(program.topology.node_count()),
      named_until(program.topology.node_count()),
      work_colours(program.work_count()),
      place_is_seen(program.plans.size(), sees_everything),
      is_expected(program.plans.size()),
      places_are_seen(sees_everything),
      devices_are_seen(sees_everything) {
  for (const GroupPlan& group : program.groups) {
    groups.push_back({std::vector<Digest>(group.request.size()), sees_everything});
  }
  for (const RankingPlan& ranking : program.rankings) rank_colours.emplace_back(ranking.workers.size());
  for (const HostPlan& host : program.hosts) host_job_colours.emplace_back(host.tenants.size());
  Surveyor(program, *this, sees_everything).Run();
  devices_are_alike = devices_are_alike && !devices_are_seen;
  families = FindFamilies(program);
}

}  // namespace pgsim::sim
