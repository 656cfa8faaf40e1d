// Edits that say where things go with label selectors, of which a pin to a node is one.
#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/explain/edits.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostValuesTried = 4;

// The value of one label that each bundle and piece of work is to ask for.
class Seating {
 public:
  explicit Seating(std::string label) : label_(std::move(label)) {}

  // False if the user cannot say so, or it is already to go elsewhere.
  bool Send(const World& world, const Subject& subject, const std::string& value) {
    const Program& program = *world.program;
    if (subject.kind == SubjectKind::kBundle || subject.kind == SubjectKind::kGroup) {
      return SendBundles(program.groups[subject.group()],
                         subject.kind == SubjectKind::kBundle ? subject.index : kAnyBundle, value);
    }
    if (subject.kind != SubjectKind::kWork) return false;
    const WorkPlan& plan = program.PlanOf(subject.work());
    if (plan.group != kNone)
      return SendBundles(program.groups[plan.group], plan.BundleOf(subject.work()), value);
    if (plan.step->generated || plan.spec().is_live || plan.kind == WorkKind::kJob) return false;
    return Agrees(PartFor(*plan.step, 1).values.front(), value);
  }

  Edit AsEdit() const {
    return {label_ == kNodeIdLabel ? "pin" : "selector", 1, [*this](Draft& draft, int) { Apply(draft); }};
  }

 private:
  struct Part {
    const Step* step = nullptr;
    std::vector<std::string> values;  // For each bundle, or one for work. Empty for any node.
  };

  static bool Agrees(std::string& chosen, const std::string& value) {
    if (chosen.empty()) chosen = value;
    return chosen == value;
  }

  Part& PartFor(const Step& step, int32_t size) {
    const auto [position, is_new] = positions_.try_emplace(&step, parts_.size());
    if (is_new) parts_.push_back({&step, std::vector<std::string>(size)});
    return parts_[position->second];
  }

  bool SendBundles(const GroupPlan& group, int32_t bundle, const std::string& value) {
    if (group.step->generated || !group.starts_on.empty() || bundle >= group.request.size()) return false;
    std::vector<std::string>& values = PartFor(*group.step, group.request.size()).values;
    if (bundle != kAnyBundle) return Agrees(values[bundle], value);
    return std::ranges::all_of(values, [&](std::string& chosen) { return Agrees(chosen, value); });
  }

  void Apply(Draft& draft) const {
    std::map<std::string, std::vector<std::string>> sent;
    for (const auto& [step, values] : parts_) {
      auto& action = draft.StepFor(step).action;
      if (auto* work = std::get_if<WorkStep>(&action)) {
        work->selector[label_] = values.front();
        draft.Record(step->location, "label_selector", JsonOf(work->selector));
        sent[values.front()].push_back(work->name);
        continue;
      }
      auto& group = std::get<GroupStep>(action);
      std::vector<Labels>& selectors = group.selectors ? *group.selectors : group.selectors.emplace();
      selectors.resize(values.size());
      std::map<std::string, std::vector<int>> bundles;
      for (int bundle = 0; bundle < std::ssize(values); ++bundle) {
        if (values[bundle].empty()) continue;
        selectors[bundle][label_] = values[bundle];
        bundles[values[bundle]].push_back(bundle);
      }
      draft.Record(step->location, "bundle_label_selector", JsonOf(selectors));
      for (const auto& [value, some] : bundles)
        sent[value].push_back(group.name + (some.size() == values.size() ? "" : "[" + RangesOf(some) + "]"));
    }
    const bool pins = label_ == kNodeIdLabel;
    std::vector<std::string> clauses;
    clauses.reserve(sent.size());
    for (const auto& [value, names] : sent)
      clauses.push_back(absl::StrCat(ListOf(names), pins ? " to " : " on " + label_ + "=", value));
    draft.Say(pins ? absl::StrCat("pin ", ListOf(clauses, 4), " with the label ", kNodeIdLabel)
                   : absl::StrCat("keep ", ListOf(clauses, 4), " with a label selector"));
  }

  std::string label_;
  std::vector<Part> parts_;
  std::map<const Step*, size_t> positions_;
};

Demand DemandOf(const World& world, const Subject& subject) {
  const WorkId work = WorkOf(world, subject);
  if (work != kNone) return world.program->PlanOf(work).placement;
  const GroupRequest& request = world.program->groups[subject.group()].request;
  return request.bundle(subject.kind == SubjectKind::kBundle ? subject.index : 0).demand;
}

template <typename ValueAt>
void AddIfItCanBeSaid(const World& world, const std::string& label, const std::vector<Subject>& subjects,
                      const ValueAt& value_at, std::vector<Edit>& edits) {
  Seating seating(label);
  for (size_t at = 0; at < subjects.size(); ++at) {
    if (!seating.Send(world, subjects[at], value_at(at))) return;
  }
  edits.push_back(seating.AsEdit());
}

}  // namespace

std::vector<std::string> ValuesOfLabel(const World& world, const std::string& label, const Demand& demand) {
  std::map<std::string, int64_t> room;
  std::vector<std::string> values;
  for (NodeId node{0}; node < world.cluster.node_count(); ++node) {
    const std::string* value = label == kNodeIdLabel ? &world.program->topology.nodes[node].name
                                                     : world.program->topology.Label(node, label);
    if (value == nullptr || !world.cluster.IsUsable(node) ||
        !world.cluster.IsFeasible(node, demand, kAnyNode))
      continue;
    if (!room.contains(*value)) values.push_back(*value);
    int64_t places = INT32_MAX;
    for (const Need& need : demand)
      places = std::min(places, world.cluster.Total(node, need.resource) / need.amount);
    room[*value] += places;
  }
  std::ranges::stable_sort(values, {}, [&](const std::string& value) { return -room[value]; });
  return values;
}

std::vector<Labels> SelectorsAwayFrom(const World& world, const Diagnosis& diagnosis, const Demand& demand) {
  const Topology& topology = world.program->topology;
  std::set<std::string> labels;
  for (const NodeType& type : topology.types) {
    for (const auto& [label, value] : type.labels()) labels.insert(label);
  }
  labels.erase(kNodeIdLabel);
  std::vector<Labels> selectors;
  for (const std::string& label : labels) {
    const std::vector<std::string> values = ValuesOfLabel(world, label, demand);
    for (size_t at = 0; at < values.size() && selectors.size() < kMostValuesTried; ++at)
      selectors.push_back({{label, values[values.size() - 1 - at]}});
  }
  // The last of each row of alike nodes, from those that are of least use to what is stuck.
  for (size_t row = diagnosis.obstacles.size(); row-- > 0 && selectors.size() < 2 * kMostValuesTried;) {
    const NodeId node = diagnosis.obstacles[row].nodes.back();
    if (node != kNone && node < world.program->initial_nodes &&
        world.cluster.IsFeasible(node, demand, kAnyNode))
      selectors.push_back({{kNodeIdLabel, world.program->NodeName(node)}});
  }
  return selectors;
}

void AddEditsToKeepAway(const World& world, const Party& holder, const Diagnosis& diagnosis,
                        std::vector<Edit>& edits) {
  if (holder.work != kNone && world.work[holder.work].group != kNone) return;
  const Subject subject = holder.work != kNone
                              ? Subject{SubjectKind::kWork, kNone, holder.work}
                              : Subject{SubjectKind::kGroup, kNone, world.GroupPlanOf(holder.group).id};
  for (const Labels& selector : SelectorsAwayFrom(world, diagnosis, DemandOf(world, subject))) {
    const auto value = [&](size_t) { return selector.begin()->second; };
    AddIfItCanBeSaid(world, selector.begin()->first, {subject}, value, edits);
  }
}

void AddLabelEdits(const World& world, const BrokenAssertion& broken, std::vector<Edit>& edits) {
  const AssertionSpec& spec = *broken.assertion->spec;
  const std::string label = IsAboutLabels(spec.kind) ? spec.word : kNodeIdLabel;
  std::vector<Subject> subjects;
  for (const Subject& subject : Flatten(broken.assertion->subjects)) {
    const int32_t bundles =
        subject.kind == SubjectKind::kGroup ? world.program->groups[subject.group()].request.size() : 0;
    for (int32_t bundle = 0; bundle < bundles; ++bundle)
      subjects.push_back({SubjectKind::kBundle, subject.index, bundle});
    if (bundles == 0) subjects.push_back(subject);
  }
  const std::vector<std::string> values =
      ValuesOfLabel(world, label, DemandOf(world, broken.breach.witnesses.front()));
  if (values.empty()) return;
  const auto add = [&](const auto& value_at) { AddIfItCanBeSaid(world, label, subjects, value_at, edits); };
  if (spec.kind == AssertionKind::kDistinctNodes || spec.kind == AssertionKind::kDistinctLabels) {
    if (values.size() >= subjects.size()) add([&](size_t at) { return values[at]; });
  } else if (IsAboutBlocks(spec.kind) || spec.kind == AssertionKind::kMaxNodes) {
    const auto number = static_cast<size_t>(std::max(1, spec.number));
    const size_t block = IsAboutBlocks(spec.kind) ? number : (subjects.size() + number - 1) / number;
    add([&](size_t at) { return values[at / block % values.size()]; });
  } else if (spec.kind == AssertionKind::kSameNode || spec.kind == AssertionKind::kSameLabel ||
             spec.kind == AssertionKind::kSameGpu) {
    for (size_t chosen = 0; chosen < std::min(values.size(), kMostValuesTried); ++chosen)
      add([&](size_t) { return values[chosen]; });
  }
}

}  // namespace pgsim::sim
