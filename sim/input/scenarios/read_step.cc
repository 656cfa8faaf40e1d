#include "sim/input/scenarios/read_step.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/scenario/frameworks/amounts.h"
#include "sim/scenario/written_step.h"

namespace pgsim::sim {
namespace {

constexpr const char* kRunsAsAProgram =
    "runs as a program: pgsim check --cluster CLUSTER --stub torch PROGRAM.py -- ARG...";

// Empty unless the op names a framework that is known to have no model.
std::string AdviceOnProgram(const std::string& op) {
  constexpr std::pair<const char*, const char*> kFrameworks[] = {
      {"data", "Ray Data"}, {"raydata", "Ray Data"}, {"rllib", "RLlib"},   {"rayrllib", "RLlib"},
      {"slime", "slime"},   {"skyrl", "SkyRL"},      {"nemorl", "NeMo-RL"}};
  std::string letters = absl::AsciiStrToLower(op);
  std::erase_if(letters, [](char c) { return !absl::ascii_isalpha(c); });
  for (const auto& [spelling, framework] : kFrameworks) {
    if (letters == spelling)
      return absl::StrCat("unknown op ", Quoted(op), "; ", framework, " has no built-in model, and ",
                          kRunsAsAProgram);
  }
  return "";
}

void KeepAsWritten(const Input& input, const FieldTable& fields, const ReadOptions& options, Step& step) {
  WrittenStep written{input.value(), &fields};
  if (std::holds_alternative<FrameworkStep>(step.action)) {
    ReadOptions kept = options;
    // It may be large, and steps are read before it is known.
    kept.cluster.reset();
    written.read_again = [kept = std::move(kept), location = step.location](
                             const Value& changed,
                             std::shared_ptr<const Scenario> draft) -> absl::StatusOr<Step> {
      ReadOptions now = kept;
      if (draft != nullptr) now.draft = std::move(draft);
      Reading reading{location.file};
      Step again = ReadStep(Input(changed, reading, location.path), now);
      if (!reading.status.ok()) return reading.status;
      return again;
    };
  }
  step.written = std::make_shared<const WrittenStep>(std::move(written));
}

}  // namespace

StepBody ReadGroup(const Fields& fields, const ReadOptions& /*options*/) {
  GroupStep group{{.name = fields.Name(),
                   .strategy = fields.Get("strategy").Text(),
                   .ray_name = fields.TextIfSet("ray_name")}};
  ReadBundles(fields.Get("bundles"), group);
  if (const auto selectors = fields["bundle_label_selector"]) group.selectors = ReadSelectors(*selectors);
  if (const auto lifetime = fields["lifetime"]) group.lifetime = lifetime->Text();
  if (const auto target = fields["_soft_target_node_id"]) group.soft_target = ReadRef(*target);
  if (const auto nodes = fields["bundle_nodes"]) group.bundle_nodes = ReadOptionalRefs(*nodes);
  if (const auto topology = fields["topology_strategy"]) group.topology_strategy = topology->Texts();
  group.states_strategy = fields["strategy"].has_value();
  group.seen_waiting = fields.Get("seen_waiting").Flag();
  group.strategy_unknown = fields.Get("strategy_unknown").Flag();
  return group;
}

StepBody ReadKill(const Fields& fields, const ReadOptions& /*options*/) {
  const bool is_final = fields.Get("no_restart").Flag();
  return ActionStep{is_final ? Action::kKillActor : Action::kRestartActor, ReadRef(fields.Get("name"))};
}

StepBody ReadAddNode(const Fields& fields, const ReadOptions& options) {
  return AddNodeStep{ReadNode(fields, options)};
}

StepBody ReadDrain(const Fields& fields, const ReadOptions& /*options*/) {
  const bool only_if_idle = fields.Get("reason").Text().ends_with("IDLE_TERMINATION");
  return ActionStep{only_if_idle ? Action::kDrainIdleNode : Action::kDrainNode, ReadRef(fields.Get("name"))};
}

StepBody ReadWait(const Fields& fields, const ReadOptions& /*options*/) {
  return WaitStep{ReadRefs(fields.Get("for")), fields.Get("using").Text() == "wait"};
}

StepBody ReadConcurrent(const Fields& fields, const ReadOptions& options) {
  return ConcurrentStep{ReadSteps(fields.Get("steps"), options)};
}

StepBody ReadAdvance(const Fields& fields, const ReadOptions& /*options*/) {
  return AdvanceStep{fields.Get("seconds").Seconds()};
}

StepBody ReadFramework(const Framework& framework, const Fields& fields, const ReadOptions& options) {
  const Recipe recipe(fields, options.bugs,
                      {options.ray ? NearestRelease(*options.ray) : kNewestRelease, options.is_train_v2_off,
                       options.draft, options.ray.value_or(kNewestRelease->name)});
  FrameworkStep step{framework.op, fields.Name(), framework.steps(recipe)};
  if (framework.alternatives != nullptr) step.alternatives = framework.alternatives(recipe);
  if (framework.version != nullptr) step.version = framework.version(recipe);
  step.needs_draft = framework.needs_draft;
  int64_t made = 0;
  ForEachStep(step.steps, [&](const Step&) { ++made; });
  fields.input().CountGeneratedSteps(made);
  return step;
}

Step ReadStep(const Input& input, const ReadOptions& options) {
  const std::optional<Input> op = input.Find("op");
  if (!op) {
    input.is_map() ? input.Fail("the field \"op\" is missing") : input.FailType("a step, with an \"op\"");
    return {};
  }
  const std::string name = op->Text();
  const auto row = std::ranges::find(Ops(), name, &OpRow::name);
  if (row == Ops().end()) {
    if (const std::string advice = AdviceOnProgram(name); !advice.empty()) {
      op->Fail(advice);
      return {};
    }
    std::vector<std::string> ops;
    for (const OpRow& known : Ops()) ops.push_back(known.name);
    const std::string hint = DidYouMean(name, ops);
    op->Fail(absl::StrCat("unknown op ", Quoted(name),
                          hint.empty() ? absl::StrCat("; the ops are ", ListOf(ops, 40),
                                                      ". Any other framework ", kRunsAsAProgram)
                                       : hint));
    return {};
  }
  RefuseUnmodelled(input, row->unmodelled);
  const Fields fields(input, row->fields);
  if (!input.ok()) return {};
  Step step{row->read(fields, options), input.location(), ReadDescription(fields)};
  KeepAsWritten(input, row->fields, options, step);
  return step;
}

std::vector<Step> ReadSteps(const Input& input, const ReadOptions& options) {
  std::vector<Step> steps;
  for (const Input& item : input.Items()) {
    if (input.ok()) steps.push_back(ReadStep(item, options));
  }
  return steps;
}

std::string ReadDescription(const Fields& fields) {
  const auto description = fields["description"];
  if (description && !description->value().is_scalar()) description->FailType("a string");
  return description ? description->value().text : "";
}

Ref ReadRef(const Input& input) { return {input.Text(), input.location()}; }

std::vector<std::optional<Ref>> ReadOptionalRefs(const Input& input) {
  std::vector<std::optional<Ref>> refs;
  for (const Input& item : input.Items())
    refs.push_back(item.is_null() ? std::nullopt : std::optional(ReadRef(item)));
  return refs;
}

std::vector<Ref> ReadRefs(const Input& input) {
  std::vector<Ref> refs;
  for (const Input& item : input.OneOrMore()) refs.push_back(ReadRef(item));
  return refs;
}

}  // namespace pgsim::sim
