#include "sim/input/scenarios/read_step.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/scenario/frameworks/amounts.h"
#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {
namespace {

using StepBody = decltype(Step::action);

struct OpReader {
  std::string op;
  std::vector<std::string> fields;
  std::function<StepBody(const Fields&, const ReadOptions&)> read;
  std::vector<std::string> unmodelled = {};  // Options that Ray or the framework has.
};

StepBody ReadGroup(const Fields& fields, const ReadOptions& /*options*/) {
  GroupStep group{{.name = fields.Name(),
                   .strategy = fields.TextOr("strategy", "PACK"),
                   .ray_name = fields.TextOr("ray_name", "")}};
  ReadBundles(fields.Required("bundles"), group);
  if (const auto selectors = fields["bundle_label_selector"]) group.selectors = ReadSelectors(*selectors);
  if (const auto lifetime = fields["lifetime"]) group.lifetime = lifetime->Text();
  if (const auto target = fields["_soft_target_node_id"]) group.soft_target = ReadRef(*target);
  if (const auto nodes = fields["bundle_nodes"]) group.bundle_nodes = ReadOptionalRefs(*nodes);
  group.seen_waiting = fields.FlagOr("seen_waiting", false);
  group.strategy_unknown = fields.FlagOr("strategy_unknown", false);
  return group;
}

StepBody ReadDrain(const Fields& fields, const ReadOptions& /*options*/) {
  const auto reason = fields["reason"];
  const bool only_if_idle =
      reason && reason
                    ->OneOf({"PREEMPTION", "IDLE_TERMINATION", "DRAIN_NODE_REASON_PREEMPTION",
                             "DRAIN_NODE_REASON_IDLE_TERMINATION"})
                    .ends_with("IDLE_TERMINATION");
  return ActionStep{only_if_idle ? Action::kDrainIdleNode : Action::kDrainNode,
                    ReadRef(fields.Required("name"))};
}

StepBody ReadWait(const Fields& fields, const ReadOptions& /*options*/) {
  const auto form = fields["using"];
  return WaitStep{ReadRefs(fields.Required("for")), form && form->OneOf({"ready", "wait"}) == "wait"};
}

OpReader AddNodeReader() {
  OpReader reader{"add_node", NodeFields(), [](const Fields& fields, const ReadOptions& options) {
                    return AddNodeStep{ReadNode(fields, options.import.instance_types)};
                  }};
  reader.fields.emplace_back("host_job");
  return reader;
}

OpReader WorkReader(WorkKind kind) {
  return {
      NameOf(kind),
      WorkFields(kind),
      [kind](const Fields& fields, const ReadOptions& options) { return ReadWork(kind, fields, options); },
      {"max_calls", "max_concurrency", "max_pending_calls", "max_task_retries", "num_returns",
       "object_store_memory", "retry_exceptions", "runtime_env", "get_if_exists", "namespace"}};
}

OpReader FrameworkReader(const Framework& framework) {
  OpReader reader{framework.op, CommonSettings(),
                  [framework](const Fields& fields, const ReadOptions& options) {
                    const Recipe recipe(fields, options.bugs);
                    FrameworkStep step{framework.op, fields.Name(), framework.steps(recipe)};
                    if (framework.alternatives != nullptr) step.alternatives = framework.alternatives(recipe);
                    int64_t made = 0;
                    ForEachStep(step.steps, [&](const Step&) { ++made; });
                    fields.input().CountGeneratedSteps(made);
                    return step;
                  },
                  framework.unmodelled};
  reader.fields.insert(reader.fields.end(), framework.settings.begin(), framework.settings.end());
  return reader;
}

std::vector<OpReader> MakeOpReaders() {
  const auto named = [](const Fields& fields) { return ReadRef(fields.Required("name")); };
  std::vector<OpReader> readers = {
      {"placement_group",
       {"name", "bundles", "strategy", "bundle_label_selector", "lifetime", "_soft_target_node_id",
        "ray_name", "bundle_nodes", "seen_waiting", "strategy_unknown"},
       ReadGroup,
       {"topology_strategy", "fallback_strategy"}},
      WorkReader(WorkKind::kTask),
      WorkReader(WorkKind::kActor),
      WorkReader(WorkKind::kJob),
      {"remove_placement_group",
       {"name"},
       [=](const Fields& f, const ReadOptions&) { return ActionStep{Action::kRemoveGroup, named(f)}; }},
      {"kill_actor",
       {"name", "no_restart"},
       [=](const Fields& f, const ReadOptions&) {
         return ActionStep{f.FlagOr("no_restart", true) ? Action::kKillActor : Action::kRestartActor,
                           named(f)};
       }},
      AddNodeReader(),
      {"kill_node",
       {"name"},
       [=](const Fields& f, const ReadOptions&) { return ActionStep{Action::kKillNode, named(f)}; }},
      {"drain_node", {"name", "reason"}, ReadDrain},
      {"start_host_job", HostJobFields(), [](const Fields& f, const ReadOptions&) { return ReadHostJob(f); }},
      {"end_host_job",
       {"name"},
       [=](const Fields& f, const ReadOptions&) { return ActionStep{Action::kEndHostJob, named(f)}; }},
      {"crash_host_job",
       {"name"},
       [=](const Fields& f, const ReadOptions&) { return ActionStep{Action::kCrashHostJob, named(f)}; }},
      {"wait", {"for", "using"}, ReadWait},
      {"concurrent",
       {"steps"},
       [](const Fields& f, const ReadOptions& options) {
         return ConcurrentStep{ReadSteps(f.Required("steps"), options)};
       }},
      {"advance",
       {"seconds"},
       [](const Fields& f, const ReadOptions&) { return AdvanceStep{f.Required("seconds").Seconds()}; }},
      {"expect", ExpectFields(), [](const Fields& f, const ReadOptions&) { return ReadExpect(f); }},
  };
  for (const Framework& framework : Frameworks()) readers.push_back(FrameworkReader(framework));
  for (OpReader& reader : readers) reader.fields.insert(reader.fields.end(), {"op", "description"});
  return readers;
}

}  // namespace

Step ReadStep(const Input& input, const ReadOptions& options) {
  static const auto* const kReaders = new std::vector<OpReader>(MakeOpReaders());
  const std::optional<Input> op = input.Find("op");
  if (!op) {
    input.is_map() ? input.Fail("the field \"op\" is missing") : input.FailType("a step, with an \"op\"");
    return {};
  }
  const std::string name = op->Text();
  const auto reader =
      std::find_if(kReaders->begin(), kReaders->end(), [&](const OpReader& r) { return r.op == name; });
  if (reader == kReaders->end()) {
    std::vector<std::string> ops;
    for (const OpReader& known : *kReaders) ops.push_back(known.op);
    const std::string hint = DidYouMean(name, ops);
    op->Fail(
        absl::StrCat("unknown op ", Quoted(name), hint.empty() ? "; the ops are " + ListOf(ops, 40) : hint));
    return {};
  }
  RefuseUnmodelled(input, reader->unmodelled);
  const Fields fields(input, reader->fields);
  if (!input.ok()) return {};
  return {reader->read(fields, options), input.location(), ReadDescription(fields)};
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
