#include "sim/formats/read_scenario.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/document/json.h"
#include "sim/document/text_file.h"
#include "sim/formats/matrix.h"
#include "sim/formats/read_step.h"

namespace pgsim::sim {
namespace {

constexpr int kFormatVersion = 1;

std::string StemOf(const std::string& file) {
  const std::string base = file.substr(file.rfind('/') + 1);
  return base.substr(0, base.rfind('.'));
}

NodeSpec ReadNodeGroup(const Input& input) {
  std::vector<std::string> known = NodeFields();
  known.insert(known.end(), {"min_count", "max_count", "price"});
  const Fields fields(input, known);
  NodeSpec node = ReadNode(fields);
  if (const auto least = fields["min_count"]) node.min_count = least->Integer(0, kMaxNodes);
  if (const auto most = fields["max_count"])
    node.max_count = most->Integer(node.min_count.value_or(0), kMaxNodes);
  if (node.min_count && !node.max_count) input.Fail("min_count needs a max_count");
  if (node.max_count && !node.count) node.count = node.min_count.value_or(0);
  node.price = fields.QuantityIfSet("price");
  if (node.price.value_or(0) < 0) fields.Required("price").Fail("a price cannot be negative");
  return node;
}

}  // namespace

std::vector<absl::StatusOr<Value>> ReadDocuments(const std::string& file, std::string bytes) {
  const absl::StatusOr<std::string> text = DecodeText(file, std::move(bytes));
  if (!text.ok()) return {text.status()};
  std::vector<absl::StatusOr<Value>> documents;
  std::vector<absl::StatusOr<Value>> parsed = ParseJsonDocuments(file, *text);
  for (absl::StatusOr<Value>& document : parsed) {
    if (!document.ok()) {
      documents.emplace_back(document.status());
      continue;
    }
    const std::string name =
        parsed.size() == 1 ? StemOf(file) : absl::StrCat(StemOf(file), ":", document->line);
    absl::StatusOr<std::vector<Value>> cases = ExpandMatrix(file, *std::move(document), name);
    if (!cases.ok()) {
      documents.emplace_back(cases.status());
      continue;
    }
    for (Value& one : *cases) documents.emplace_back(std::move(one));
  }
  return documents;
}

absl::StatusOr<Scenario> ReadScenario(const std::string& file, const Value& document,
                                      const ReadOptions& options) {
  const Bugs& bugs = options.bugs;
  Reading reading{file};
  const Input input(document, reading);
  // Before the fields, which a newer format would add to.
  if (const auto version = input.Find("version");
      version && version->Integer(1, INT32_MAX) != kFormatVersion) {
    version->Fail(absl::StrCat("this pgsim reads format version ", kFormatVersion,
                               "; a newer file needs a newer pgsim"));
  }
  const Fields fields(
      input, {"name", "description", "version", "nodes", "steps", "matrix", "horizon", "waive", "$schema"});
  Scenario scenario{.name = fields.TextOr("name", ""),
                    .description = ReadDescription(fields),
                    .place = input.place(),
                    .bugs = bugs};
  for (const Input& node : fields.Required("nodes").Items()) scenario.nodes.push_back(ReadNodeGroup(node));
  if (const auto steps = fields["steps"]) scenario.steps = ReadSteps(*steps, bugs);
  if (const auto horizon = fields["horizon"]) scenario.horizon = horizon->Seconds();
  if (const auto waive = fields["waive"]) {
    for (const Input& code : waive->Items())
      scenario.waived.push_back(code.OneOf({std::begin(kWarningCodes), std::end(kWarningCodes)}));
  }
  if (!reading.status.ok()) return reading.status;
  return scenario;
}

}  // namespace pgsim::sim
