#include <algorithm>
#include <array>
#include <utility>

#include "sim/base/limits.h"
#include "sim/input/scenarios/read_step.h"

namespace pgsim::sim {
namespace {

void ReadBounds(const Input& input, const std::string& resource, std::vector<Bound>& bounds) {
  const auto read = [&](const Input& value) { return resource.empty() ? value.Seconds() : value.Quantity(); };
  if (!input.is_map()) return bounds.push_back({resource, Comparison::kEqual, read(input)});
  const Fields fields(input, {std::begin(kComparisonSigns), std::end(kComparisonSigns)});
  const size_t before = bounds.size();
  for (size_t sign = 0; sign < std::size(kComparisonSigns); ++sign) {
    if (const auto value = fields[kComparisonSigns[sign]])
      bounds.push_back({resource, static_cast<Comparison>(sign), read(*value)});
  }
  if (bounds.size() == before) input.Fail("a bound needs a comparison, such as {\">=\": 1}");
}

// The claims that are made about `of` or `of_node`.
void ReadProperty(const Input& input, ClaimSpec& claim) {
  switch (claim.kind) {
    case ClaimKind::kState:
      claim.word = input.Text();
      break;
    case ClaimKind::kNode:
      claim.nodes = {ReadRef(input)};
      break;
    case ClaimKind::kNodes:
      claim.nodes = ReadOptionalRefs(input);
      break;
    case ClaimKind::kGpuIds:
      for (const Input& id : input.Items()) claim.gpu_ids.push_back(id.Integer(0, kMaxDevicesPerNode));
      std::sort(claim.gpu_ids.begin(), claim.gpu_ids.end());
      break;
    case ClaimKind::kNodeResources:
    case ClaimKind::kNodeFree:
      for (const auto& [resource, bound] : input.Entries()) ReadBounds(bound, resource, claim.bounds);
      if (claim.bounds.empty()) input.Fail("name at least one resource");
      break;
    case ClaimKind::kStartedAt:
    case ClaimKind::kWaited:
      ReadBounds(input, "", claim.bounds);
      break;
    case ClaimKind::kEnvironment:
      claim.variables = ReadVariables(input);
      if (claim.variables.empty()) input.Fail("name at least one variable");
      break;
    case ClaimKind::kExitCode:
      claim.number = input.Integer(0, 255);
      break;
    default:
      claim.number = input.Integer(1, kMaxWork);
  }
}

bool AppliesToNodes(ClaimKind kind) {
  return kind == ClaimKind::kState || kind == ClaimKind::kNodeResources || kind == ClaimKind::kNodeFree;
}

}  // namespace

std::vector<std::string> ExpectFields() {
  std::vector<std::string> fields = {"of", "of_node", "label"};
  fields.insert(fields.end(), std::begin(kClaimFields), std::end(kClaimFields));
  return fields;
}

ExpectStep ReadExpect(const Fields& fields) {
  const std::optional<Input> of = fields["of"];
  const std::optional<Input> of_node = fields["of_node"];
  if (of && of_node) of_node->Fail("give \"of\" or \"of_node\", not both");
  const std::optional<Input>& subjects = of ? of : of_node;
  ExpectStep expect;
  bool used_subjects = false;
  bool used_label = false;
  for (size_t kind = 0; kind < std::size(kClaimFields); ++kind) {
    const std::optional<Input> field = fields[kClaimFields[kind]];
    if (!field) continue;
    ClaimSpec claim{.kind = static_cast<ClaimKind>(kind), .place = field->place()};
    if (IsRelation(claim.kind)) {
      claim.subjects = ReadRefs(*field);
    } else if (!subjects) {
      field->Fail("this needs \"of\", to say what it is about");
    } else {
      used_subjects = true;
      claim.subjects = ReadRefs(*subjects);
      claim.about_nodes = of_node.has_value();
      if (of_node && !AppliesToNodes(claim.kind))
        field->Fail("of a node, expect state, node_resources or node_free");
      ReadProperty(*field, claim);
    }
    if (claim.kind == ClaimKind::kSameLabel || claim.kind == ClaimKind::kDistinctLabels) {
      used_label = true;
      claim.word = fields.Required("label").Text();
    }
    expect.claims.push_back(std::move(claim));
  }
  if (subjects && !used_subjects)
    subjects->Fail("nothing is expected of it; add a field such as \"state\" or \"node\"");
  if (const auto label = fields["label"]; label && !used_label)
    label->Fail("this goes with same_label or distinct_labels");
  if (expect.claims.empty()) fields.input().Fail("this step expects nothing");
  return expect;
}

}  // namespace pgsim::sim
