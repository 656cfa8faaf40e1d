#include "sim/formats/read_step.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/workloads/amounts.h"
#include "sim/workloads/framework.h"

namespace pgsim::sim {
namespace {

using Action = decltype(Step::action);

struct OpReader {
  std::string op;
  std::vector<std::string> fields;
  std::function<Action(const Fields&, const Bugs&)> read;
};

Action ReadGroup(const Fields& fields, const Bugs& /*bugs*/) {
  GroupStep group{.name = fields.Name(),
                  .strategy = fields.TextOr("strategy", "PACK"),
                  .ray_name = fields.TextOr("ray_name", "")};
  ReadBundles(fields.Required("bundles"), group);
  if (const auto selectors = fields["bundle_label_selector"]) group.selectors = ReadSelectors(*selectors);
  if (const auto lifetime = fields["lifetime"]) group.lifetime = lifetime->Text();
  if (const auto target = fields["_soft_target_node_id"]) group.soft_target = ReadRef(*target);
  return group;
}

Action ReadDrain(const Fields& fields, const Bugs& /*bugs*/) {
  DrainNodeStep drain{ReadRef(fields.Required("name"))};
  if (const auto reason = fields["reason"]) {
    drain.only_if_idle = reason
                             ->OneOf({"PREEMPTION", "IDLE_TERMINATION", "DRAIN_NODE_REASON_PREEMPTION",
                                      "DRAIN_NODE_REASON_IDLE_TERMINATION"})
                             .ends_with("IDLE_TERMINATION");
  }
  return drain;
}

Action ReadWait(const Fields& fields, const Bugs& /*bugs*/) {
  const auto form = fields["using"];
  return WaitStep{ReadRefs(fields.Required("for")), form && form->OneOf({"ready", "wait"}) == "wait"};
}

OpReader WorkReader(WorkKind kind) {
  return {NameOf(kind), WorkFields(kind),
          [kind](const Fields& fields, const Bugs& bugs) { return ReadWork(kind, fields, bugs); }};
}

OpReader FrameworkReader(const Framework& framework) {
  OpReader reader{framework.op, CommonSettings(), [framework](const Fields& fields, const Bugs& bugs) {
                    return FrameworkStep{framework.op, fields.Name(), framework.steps(Recipe(fields, bugs))};
                  }};
  reader.fields.insert(reader.fields.end(), framework.settings.begin(), framework.settings.end());
  return reader;
}

std::vector<OpReader> MakeOpReaders() {
  const auto named = [](const Fields& fields) { return ReadRef(fields.Required("name")); };
  std::vector<OpReader> readers = {
      {"placement_group",
       {"name", "bundles", "strategy", "bundle_label_selector", "lifetime", "_soft_target_node_id",
        "ray_name"},
       ReadGroup},
      WorkReader(WorkKind::kTask),
      WorkReader(WorkKind::kActor),
      WorkReader(WorkKind::kJob),
      {"remove_placement_group",
       {"name"},
       [=](const Fields& f, const Bugs&) { return RemoveGroupStep{named(f)}; }},
      {"kill_actor",
       {"name", "no_restart"},
       [=](const Fields& f, const Bugs&) { return KillActorStep{named(f), f.FlagOr("no_restart", true)}; }},
      {"add_node", NodeFields(), [](const Fields& f, const Bugs&) { return AddNodeStep{ReadNode(f)}; }},
      {"kill_node", {"name"}, [=](const Fields& f, const Bugs&) { return KillNodeStep{named(f)}; }},
      {"drain_node", {"name", "reason"}, ReadDrain},
      {"wait", {"for", "using"}, ReadWait},
      {"concurrent",
       {"steps"},
       [](const Fields& f, const Bugs& bugs) {
         return ConcurrentStep{ReadSteps(f.Required("steps"), bugs)};
       }},
      {"advance",
       {"seconds"},
       [](const Fields& f, const Bugs&) { return AdvanceStep{f.Required("seconds").Seconds()}; }},
      {"expect", ExpectFields(), [](const Fields& f, const Bugs&) { return ReadExpect(f); }},
  };
  for (const Framework& framework : Frameworks()) readers.push_back(FrameworkReader(framework));
  for (OpReader& reader : readers) reader.fields.insert(reader.fields.end(), {"op", "description"});
  return readers;
}

Step ReadStep(const Input& input, const Bugs& bugs) {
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
  const Fields fields(input, reader->fields);
  if (!input.ok()) return {};
  return {reader->read(fields, bugs), input.place(), ReadDescription(fields)};
}

}  // namespace

std::vector<Step> ReadSteps(const Input& input, const Bugs& bugs) {
  std::vector<Step> steps;
  for (const Input& item : input.Items()) {
    if (input.ok()) steps.push_back(ReadStep(item, bugs));
  }
  return steps;
}

std::vector<std::string> NodeFields() { return {"name", "resources", "labels", "ip", "count"}; }

NodeSpec ReadNode(const Fields& fields) {
  NodeSpec node{.name = fields.Name(), .ip = fields.TextOr("ip", ""), .place = fields.input().place()};
  const Input resources = fields.Required("resources");
  node.resources = resources.Quantities();
  for (const auto& [name, field] : resources.Entries()) {
    const double total = field.is_null() ? 0 : node.resources[name];
    if (total < 0) field.Fail("a node cannot have a negative amount");
    if (IsDeviceResource(name) && (total != std::floor(total) || total > kMaxDevicesPerNode)) {
      field.FailType(absl::StrCat("a whole number of devices, at most ", kMaxDevicesPerNode));
    }
  }
  if (const auto labels = fields["labels"]) {
    node.labels = labels->Texts();
    for (const auto& [key, field] : labels->Entries()) {
      if (const auto fault = LabelFault(key, field.value().text)) field.Fail(*fault);
    }
  }
  if (const auto count = fields["count"]) node.count = count->Integer(0, kMaxNodes);
  return node;
}

std::string ReadDescription(const Fields& fields) {
  const auto description = fields["description"];
  if (description && !description->value().is_scalar()) description->FailType("a string");
  return description ? description->value().text : "";
}

Ref ReadRef(const Input& input) { return {input.Text(), input.place()}; }

std::vector<Ref> ReadRefs(const Input& input) {
  std::vector<Ref> refs;
  for (const Input& item : input.OneOrMore()) refs.push_back(ReadRef(item));
  return refs;
}

}  // namespace pgsim::sim
