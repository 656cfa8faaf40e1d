#include "sim/input/clusters/node_dump.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/group_builder.h"
#include "sim/ray/cluster/implicit_resources.h"
#include "sim/scenario/open_names.h"

namespace pgsim::sim {
namespace {

constexpr const char* kHeadMarker = "node:__internal_head__";
constexpr size_t kShortIdLength = 6;

struct DumpedNode {
  std::string id;
  std::string ip;
  bool alive = false;
  bool is_head = false;
  MaybeInput resources;
  MaybeInput labels;
  SourceLocation location;
};

DumpedNode ReadNodeRow(const Input& row) {
  const bool is_listed = row.value().Find("NodeID") == nullptr;
  DumpedNode node{.id = TextOf(RequiredChild(row, is_listed ? "node_id" : "NodeID")),
                  .ip = TextOf(Child(row, is_listed ? "node_ip" : "NodeManagerAddress")),
                  .labels = Child(row, is_listed ? "labels" : "Labels"),
                  .location = row.location()};
  if (!is_listed) {
    node.alive = IsTrue(RequiredChild(row, "Alive"));
  } else if (const MaybeInput state = RequiredChild(row, "state")) {
    node.alive = state->OneOf({"ALIVE", "DEAD"}) == "ALIVE";
  }
  if (node.alive) node.resources = RequiredChild(row, is_listed ? "resources_total" : "Resources");
  node.is_head = IsTrue(Child(row, "is_head_node")) || Child(node.resources, kHeadMarker);
  return node;
}

// `CPU_group_0_<id>` and the like, which stand for the bundles on a node.
bool IsBundleResource(const std::string& name) {
  const std::string id = name.substr(name.rfind('_') + 1);
  return absl::StrContains(name, "_group_") && id.size() >= 32 &&
         std::all_of(id.begin(), id.end(), absl::ascii_isxdigit);
}

// `head`, and `node-` with the start of the id, or all of it where two start alike.
std::vector<std::pair<std::string, SourceLocation>> NameNodes(const std::vector<DumpedNode>& nodes) {
  std::map<std::string, int> uses;
  for (const DumpedNode& node : nodes) ++uses[node.id.substr(0, kShortIdLength)];
  std::vector<std::pair<std::string, SourceLocation>> names;
  for (const DumpedNode& node : nodes) {
    const std::string start = node.id.substr(0, kShortIdLength);
    names.emplace_back(names.empty() && node.is_head
                           ? "head"
                           : "node-" + (uses[start] == 1 && node.id != node.ip ? start : node.id),
                       node.location);
  }
  return names;
}

absl::Status BuildDumpedNode(const DumpedNode& node, GroupBuilder& builder) {
  const GroupOverrides& set = builder.overrides();
  if (set.count || set.min || set.max || set.nodes_per_replica || set.idle_timeout || set.instance_type) {
    return SourceLocation{"--set " + builder.group().name}.Error(
        "this is one live node; only its resources and labels can be set");
  }
  builder.group().node_id = node.id;
  builder.group().ip = node.ip;
  for (const auto& [name, amount] : ReadDumpedAmounts(node.resources)) {
    if (name == kHeadMarker || name == "node:" + node.ip || IsBundleResource(name) ||
        IsImplicitResource(name)) {
      continue;
    }
    builder.Offer(name, amount);
  }
  for (const auto& [key, value] : EntriesOf(node.labels)) {
    if (key != kNodeIdLabel) builder.OfferLabel(key, value.Text(), value.location());
  }
  if (builder.import().dump_source == DumpSource::kUsage) {
    builder.LeaveOpen(kOpenLabels);
    builder.SettleModel("");
  }
  builder.Finish("");
  return absl::OkStatus();
}

void NoteDumpLimits(const Input& rows, const std::vector<DumpedNode>& nodes, Import& import) {
  if (import.dump_source == DumpSource::kListing)
    import.Note(rows.location(), "a dump gives totals, so what running tasks and actors hold counts as free");
  if (rows.value().items.front().Find("NodeID") == nullptr) {
    RefuseIfCutShort(rows, import);
    const MaybeInput memory = Child(nodes.front().resources, "memory");
    if (memory && memory->value().text.ends_with('B')) {
      import.Note(memory->location(), "`ray list nodes` rounds memory to three decimals of its unit");
    }
  }
  const bool has_two_heads = nodes.size() > 1 && nodes[1].is_head;
  if (!nodes.front().is_head || has_two_heads) {
    import.Note(nodes.front().location,
                absl::StrCat(has_two_heads ? "several live nodes are" : "no live node is",
                             " marked as the head; took this one for it"));
  }
}

}  // namespace

bool IsNodeRow(const Value& value) {
  return value.Find("NodeID") != nullptr ||
         (value.Find("node_id") != nullptr &&
          (value.Find("resources_total") != nullptr || value.Find("node_ip") != nullptr));
}

absl::Status ReadNodeDump(const Input& rows, Import& import) {
  std::vector<DumpedNode> nodes;
  std::vector<std::string> dead;
  std::set<std::string> ids;
  for (const Input& row : rows.Items()) {
    DumpedNode node = ReadNodeRow(row);
    if (!ids.insert(node.id).second) row.Fail(absl::StrCat("the node ", Quoted(node.id), " is listed twice"));
    if (node.alive) {
      nodes.push_back(std::move(node));
    } else {
      dead.push_back(node.id.substr(0, kShortIdLength));
    }
  }
  if (nodes.empty()) return rows.location().Error("no node in this dump is alive");
  // Ray's own order means nothing, and differs between its two dumps.
  std::ranges::sort(nodes, {}, [](const DumpedNode& node) { return std::tuple(!node.is_head, node.id); });
  NoteDumpLimits(rows, nodes, import);
  if (!dead.empty())
    import.Note(rows.location(),
                absl::StrCat("left out ", CountOf(std::ssize(dead), "dead node"), ": ", ListOf(dead)));
  PGSIM_ASSIGN_OR_RETURN(const std::vector<std::string> names, import.DeclareGroups(NameNodes(nodes)));
  for (size_t index = 0; index < nodes.size(); ++index) {
    GroupBuilder builder(import, names[index], nodes[index].location);
    PGSIM_RETURN_IF_ERROR(BuildDumpedNode(nodes[index], builder));
  }
  return absl::OkStatus();
}

Quantities ReadDumpedAmounts(const MaybeInput& resources) {
  Quantities amounts;
  for (const auto& [name, written] : EntriesOf(resources)) {
    const double amount = written.Quantity();
    if (name.empty()) written.Fail("a resource needs a name");
    if (amount < 0) written.Fail("an amount cannot be negative");
    amounts[name] = written.value().text.ends_with('B') ? std::round(amount) : amount;
  }
  if (!resources || !resources->is_map()) return amounts;
  // Ray never writes null here, so one stands for an amount that was lost.
  for (const auto& [name, written] : resources->Entries()) {
    if (written.is_null()) written.FailType("an amount");
  }
  return amounts;
}

void RefuseIfCutShort(const Input& rows, Import& import) {
  constexpr size_t kDefaultListLimit = 100;
  if (import.dump_source != DumpSource::kListing || rows.value().items.size() != kDefaultListLimit) return;
  import.Refuse(
      rows.location(), "limit",
      "the list has exactly 100 rows, where `ray list` stops without --limit, so some may be missing");
}

}  // namespace pgsim::sim
