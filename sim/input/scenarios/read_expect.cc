#include <algorithm>
#include <utility>

#include "sim/base/limits.h"
#include "sim/input/scenarios/read_step.h"

namespace pgsim::sim {
namespace {

void ReadBounds(const Fields& step, const Input& input, const std::string& resource,
                std::vector<Bound>& bounds) {
  const auto read = [&](const Input& value) { return resource.empty() ? value.Seconds() : value.Quantity(); };
  if (!input.is_map()) return bounds.push_back({resource, Comparison::kEqual, read(input)});
  const Fields fields(input, step.TableOf(resource.empty() ? "time_bound" : "amount_bound"));
  const size_t before = bounds.size();
  for (size_t sign = 0; sign < std::size(kComparisonSigns); ++sign) {
    if (const auto value = fields[kComparisonSigns[sign]])
      bounds.push_back({resource, static_cast<Comparison>(sign), read(*value)});
  }
  if (bounds.size() == before) input.Fail("a bound needs a comparison, such as {\">=\": 1}");
}

// The assertions that are made about `of` or `of_node`.
void ReadProperty(const Fields& step, const Input& input, AssertionSpec& assertion) {
  switch (assertion.kind) {
    case AssertionKind::kState:
      assertion.word = input.Text();
      break;
    case AssertionKind::kNode:
      assertion.nodes = {ReadRef(input)};
      break;
    case AssertionKind::kNodes:
      assertion.nodes = ReadOptionalRefs(input);
      break;
    case AssertionKind::kGpuIds:
      for (const Input& id : input.Items()) assertion.gpu_ids.push_back(id.Integer(0, kMaxDevicesPerNode));
      std::sort(assertion.gpu_ids.begin(), assertion.gpu_ids.end());
      break;
    case AssertionKind::kNodeResources:
    case AssertionKind::kNodeFree:
      for (const auto& [resource, bound] : input.Entries())
        ReadBounds(step, bound, resource, assertion.bounds);
      if (assertion.bounds.empty()) input.Fail("name at least one resource");
      break;
    case AssertionKind::kStartedAt:
    case AssertionKind::kWaited:
      ReadBounds(step, input, "", assertion.bounds);
      break;
    case AssertionKind::kEnvironment:
      assertion.variables = ReadVariables(Fields(input, step.TableOf("variables")));
      if (assertion.variables.empty()) input.Fail("name at least one variable");
      break;
    case AssertionKind::kExitCode:
      assertion.number = input.Integer(0, 255);
      break;
    case AssertionKind::kMaxNodes:
    case AssertionKind::kSameNodeBlocks:
    case AssertionKind::kSameLabelBlocks:
      assertion.number = input.Integer(1, kMaxWork);
      break;
    case AssertionKind::kSameNode:  // A relation's value is its subjects.
    case AssertionKind::kDistinctNodes:
    case AssertionKind::kSameLabel:
    case AssertionKind::kDistinctLabels:
    case AssertionKind::kSameGpu:
    case AssertionKind::kDistinctGpus:
    case AssertionKind::kDistinctDevices:
    case AssertionKind::kLocalRanks:
      break;
  }
}

bool AppliesToNodes(AssertionKind kind) {
  return kind == AssertionKind::kState || kind == AssertionKind::kNodeResources ||
         kind == AssertionKind::kNodeFree;
}

}  // namespace

StepBody ReadExpect(const Fields& fields, const ReadOptions& /*options*/) {
  const std::optional<Input> of = fields["of"];
  const std::optional<Input> of_node = fields["of_node"];
  if (of && of_node) of_node->Fail("give \"of\" or \"of_node\", not both");
  const std::optional<Input>& subjects = of ? of : of_node;
  ExpectStep expect;
  bool used_subjects = false;
  bool used_label = false;
  for (const AssertionRow& row : AssertionRows()) {
    const std::optional<Input> field = fields[row.field.name()];
    if (!field) continue;
    AssertionSpec assertion{.kind = row.kind, .location = field->location()};
    if (IsRelation(assertion.kind)) {
      assertion.subjects = ReadRefs(*field);
    } else if (!subjects) {
      field->Fail("this needs \"of\", to say what it is about");
    } else {
      used_subjects = true;
      assertion.subjects = ReadRefs(*subjects);
      assertion.about_nodes = of_node.has_value();
      if (of_node && !AppliesToNodes(assertion.kind))
        field->Fail("of a node, expect state, node_resources or node_free");
      ReadProperty(fields, *field, assertion);
    }
    if (IsAboutLabels(assertion.kind)) {
      used_label = true;
      assertion.word = fields.Get("label").Text();
    }
    expect.assertions.push_back(std::move(assertion));
  }
  if (subjects && !used_subjects)
    subjects->Fail("nothing is expected of it; add a field such as \"state\" or \"node\"");
  if (const auto label = fields["label"]; label && !used_label)
    label->Fail("this goes with same_label, same_label_blocks or distinct_labels");
  if (expect.assertions.empty()) fields.input().Fail("this step expects nothing");
  return expect;
}

}  // namespace pgsim::sim
