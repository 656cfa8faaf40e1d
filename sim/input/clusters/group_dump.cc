#include "sim/input/clusters/group_dump.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/node_dump.h"
#include "sim/ray/cluster/bundles.h"

namespace pgsim::sim {
namespace {

// A group as the dumps have told it so far. Its bundles still name nodes by id.
struct GroupRecord {
  DumpedGroup group;
  bool has_strategy = false;
  bool has_selectors = false;
  uint64_t created_at = UINT64_MAX;
};

// `ray list` gives a list, and the table a map from the index.
std::vector<DumpedBundle> ReadBundles(const Input& row, const Input& listed) {
  const int count = static_cast<int>(listed.value().items.size());
  std::map<int, DumpedBundle> by_index;
  const auto add = [&](int index, DumpedBundle bundle, const Input& at) {
    if (index < 0 || index >= count || !by_index.emplace(index, std::move(bundle)).second) {
      at.Fail(absl::StrCat("the bundles must be numbered from 0 to ", count - 1, ", each once"));
    }
  };
  if (listed.is_map()) {
    std::map<std::string, std::string> nodes;
    for (const auto& [key, node] : EntriesOf(Child(row, "bundles_to_node_id"))) nodes[key] = node.Text();
    for (const auto& [key, resources] : listed.Entries()) {
      int index = -1;
      add(absl::SimpleAtoi(key, &index) ? index : -1,
          {.resources = ReadDumpedAmounts(resources), .node = nodes[key]}, resources);
    }
  } else {
    for (const Input& item : ItemsOf(listed)) {
      DumpedBundle bundle{.resources = ReadDumpedAmounts(RequiredChild(item, "unit_resources")),
                          .node = TextOf(Child(item, "node_id"))};
      for (const auto& [key, value] : EntriesOf(Child(item, "label_selector")))
        bundle.selector[key] = value.Text();
      const MaybeInput index = Descend(item, {"bundle_id", "bundle_index"});
      add(index ? index->Integer(INT32_MIN, INT32_MAX) : static_cast<int>(by_index.size()), std::move(bundle),
          item);
    }
  }
  std::vector<DumpedBundle> bundles;
  for (auto& [index, bundle] : by_index) bundles.push_back(std::move(bundle));
  return bundles;
}

GroupRecord ReadGroupRow(const Input& row) {
  GroupRecord record{.group = {.name = TextOf(Child(row, "name")),
                               .id = TextOf(RequiredChild(row, "placement_group_id")),
                               .scheduling_state = TextOf(Descend(row, {"stats", "scheduling_state"})),
                               .detached = IsTrue(Child(row, "is_detached")),
                               .location = row.location()}};
  if (const MaybeInput state = RequiredChild(row, "state")) {
    record.group.state = state->OneOf({"PENDING", "PREPARED", "CREATED", "RESCHEDULING", "REMOVED"});
  }
  if (const MaybeInput strategy = Child(row, "strategy")) {
    record.group.strategy = strategy->OneOf(StrategyNames());
    record.has_strategy = true;
  }
  if (const MaybeInput bundles = Child(row, "bundles")) {
    record.group.bundles = ReadBundles(row, *bundles);
    record.has_selectors = bundles->is_list();
  }
  // A map, or a list of levels that each have one in `entries`.
  if (const MaybeInput topology = Child(row, "topology_strategy")) {
    for (const Input& level : topology->is_list() ? topology->Items() : std::vector{*topology})
      record.group.topology.merge(Child(level, "entries").value_or(level).Texts());
  }
  uint64_t time = 0;
  if (absl::SimpleAtoi(TextOf(Descend(row, {"stats", "creation_request_received_ns"})), &time))
    record.created_at = time;
  return record;
}

bool HoldsAnything(const Value& value) {
  return value.is_scalar() ? value.kind != Value::Kind::kNull && !value.text.empty()
                           : std::ranges::any_of(value.items, HoldsAnything);
}

// Some releases between those that are modelled have other ways to confine a group.
void RefuseNewerConstraints(const Input& row, Import& import) {
  for (const auto& [key, value] : EntriesOf(row)) {
    const bool constrains = key == "label_domain_key" || key.starts_with("fallback");
    if (constrains && HoldsAnything(value.value()))
      import.Refuse(value.location(), key, key + " decides where this group may go, and is not modelled");
  }
}

// Where two dumps were taken at different moments, the first one with bundles says how things stand.
void Complete(GroupRecord& known, GroupRecord other, const Input& row, Import& import) {
  if (known.group.bundles.empty()) std::swap(known, other);
  if (known.group.state != other.group.state) {
    import.Note(other.group.location,
                absl::StrCat("this group is ", other.group.state, " here but ", known.group.state, " at ",
                             known.group.location.Position(), "; took the latter"));
  }
  if (!other.group.bundles.empty() && other.group.bundles.size() != known.group.bundles.size()) {
    return row.Fail("this group has another number of bundles at " + known.group.location.Position());
  }
  if (other.has_strategy) known.group.strategy = other.group.strategy;
  for (size_t index = 0; other.has_selectors && index < other.group.bundles.size(); ++index) {
    known.group.bundles[index].selector = other.group.bundles[index].selector;
  }
  known.group.topology.merge(other.group.topology);
  known.has_strategy = known.has_strategy || other.has_strategy;
  known.has_selectors = known.has_selectors || other.has_selectors;
  known.group.detached = known.group.detached || other.group.detached;
  known.created_at = std::min(known.created_at, other.created_at);
}

std::vector<Input> RowsOf(const Input& dump) {
  if (IsPlacementGroupRow(dump.value())) return {dump};
  if (dump.is_list()) return dump.Items();
  std::vector<Input> rows;
  for (const auto& entry : EntriesOf(dump)) rows.push_back(entry.second);
  return rows;
}

std::vector<GroupRecord> ReadLiveGroups(const std::vector<Input>& dumps, Import& import) {
  std::vector<GroupRecord> records;
  std::map<std::string, size_t> by_id;
  // The table has every group, however many.
  const bool has_table = std::ranges::any_of(
      dumps, [](const Input& dump) { return dump.is_map() && !IsPlacementGroupRow(dump.value()); });
  for (const Input& dump : dumps) {
    if (dump.is_list() && !has_table) RefuseIfCutShort(dump, import);
    for (const Input& row : RowsOf(dump)) {
      GroupRecord record = ReadGroupRow(row);
      if (record.group.state != "REMOVED") RefuseNewerConstraints(row, import);
      const auto [entry, is_new] = by_id.try_emplace(record.group.id, records.size());
      if (is_new) {
        records.push_back(std::move(record));
      } else {
        Complete(records[entry->second], std::move(record), row, import);
      }
    }
  }
  const size_t removed =
      std::erase_if(records, [](const GroupRecord& record) { return record.group.state == "REMOVED"; });
  if (removed > 0) {
    import.Note(dumps.front().location(),
                "left out " + CountOf(static_cast<int64_t>(removed), "removed placement group"));
  }
  std::stable_sort(records.begin(), records.end(),
                   [](const auto& a, const auto& b) { return a.created_at < b.created_at; });
  return records;
}

// Ray's name where it is one group's alone; otherwise the start of the id is added.
std::vector<std::string> NameGroups(std::vector<GroupRecord>& records) {
  std::map<std::string, int> uses;
  for (const GroupRecord& record : records) ++uses[WithoutBrackets(record.group.name)];
  std::vector<std::string> names;
  for (GroupRecord& record : records) {
    std::string& name = record.group.name = WithoutBrackets(record.group.name);
    if (name.empty() || uses[name] > 1) {
      constexpr size_t kIdStart = 6;
      name =
          absl::StrCat(name.empty() ? "pg" : name, "-", WithoutBrackets(record.group.id.substr(0, kIdStart)));
      while (uses[name]++ > 0) name += "+";
    }
    names.push_back(name);
  }
  return names;
}

using NodeNames = std::map<std::string, std::string>;

void ResolveNodes(const NodeNames& names, DumpedGroup& group, Import& import) {
  std::vector<int> lost;
  for (size_t index = 0; index < group.bundles.size(); ++index) {
    DumpedBundle& bundle = group.bundles[index];
    if (const auto pin = bundle.selector.find(kNodeIdLabel); pin != bundle.selector.end()) {
      pin->second = WithNodeNames(pin->second, names);
    }
    const auto name = names.find(bundle.node);
    if (name == names.end() && (!bundle.node.empty() || group.state == "CREATED"))
      lost.push_back(static_cast<int>(index));
    bundle.node = name == names.end() || group.state == "PENDING" ? "" : name->second;
  }
  if (lost.empty()) return;
  import.Note(group.location, absl::StrCat(Quoted(group.name), " is ", group.state,
                                           ", but no live node of a node dump holds ",
                                           lost.size() == 1 ? "its bundle " : "its bundles ", RangesOf(lost),
                                           "; read as not placed"));
}

void NoteWhatDumpsLack(const std::vector<GroupRecord>& records, Import& import) {
  const auto note = [&](const auto& lacks, const std::string& before, const std::string& after) {
    std::vector<std::string> names;
    for (const GroupRecord& record : records) {
      if (lacks(record)) names.push_back(Quoted(record.group.name));
    }
    if (names.empty()) return;
    import.Note(std::find_if(records.begin(), records.end(), lacks)->group.location,
                absl::StrCat(before, ListOf(names), after));
  };
  if (import.dump_source == DumpSource::kSnapshot) {
    return note(
        [](const GroupRecord& record) {
          return !record.has_strategy && record.group.seen_waiting && record.group.bundles.size() > 1;
        },
        "Ray's dashboard gave no strategy, so assumed PACK for ",
        "; take the snapshot from the GCS's address, or give --set NAME.strategy=...");
  }
  note([](const GroupRecord& record) { return !record.has_strategy; },
       "the dump gives no strategy, so assumed PACK for ",
       "; add a dump of ray.util.placement_group_table(), or give --set NAME.strategy=...");
  note([](const GroupRecord& record) { return !record.has_selectors; },
       "the dump gives no label selectors or lifetimes, so assumed none for ",
       "; add the output of `ray list placement-groups --detail --format json`");
  if (records.size() < 2) return;
  note([](const GroupRecord& record) { return record.created_at == UINT64_MAX; },
       "the dump gives no times of creation, so kept its order for ", "");
}

}  // namespace

std::string WithNodeNames(const std::string& constraint, const NodeNames& names) {
  const absl::StatusOr<Selector> parsed = ParseSelector({{kNodeIdLabel, constraint}});
  if (!parsed.ok()) return constraint;
  LabelConstraint renamed = parsed->front();
  for (std::string& value : renamed.values) {
    if (const auto name = names.find(value); name != names.end()) value = name->second;
  }
  return renamed.Text().substr(renamed.key.size() + 1);
}

bool IsPlacementGroupRow(const Value& value) {
  return value.Find("placement_group_id") != nullptr && value.Find("state") != nullptr &&
         value.Find("actor_id") == nullptr && value.Find("task_id") == nullptr;
}

absl::Status ReadPlacementGroupDumps(const std::vector<Input>& dumps, Import& import) {
  std::vector<GroupRecord> records = ReadLiveGroups(dumps, import);
  PGSIM_RETURN_IF_ERROR(import.overrides.BindPlacementGroups(NameGroups(records)));
  NodeNames node_names;
  for (const NodeGroup& node : import.cluster.groups) {
    if (!node.node_id.empty()) node_names[node.node_id] = node.name;
  }
  for (GroupRecord& record : records) {
    DumpedGroup& group = record.group;
    if (group.bundles.empty()) {
      return group.location.Error(
          "the bundles are missing; use `ray list placement-groups --detail --format json`");
    }
    if (const std::optional<std::string> strategy = import.overrides.StrategyOf(group.name)) {
      group.strategy = *strategy;
      record.has_strategy = true;
    }
    group.has_strategy = record.has_strategy;
    group.seen_waiting = group.state == "PENDING" || group.state == "RESCHEDULING";
    if (group.state == "PREPARED") {
      import.Note(group.location, Quoted(group.name) + " was about to be created; read as PENDING");
      group.state = "PENDING";
    }
    ResolveNodes(node_names, group, import);
  }
  NoteWhatDumpsLack(records, import);
  for (GroupRecord& record : records) import.cluster.placement_groups.push_back(std::move(record.group));
  return absl::OkStatus();
}

}  // namespace pgsim::sim
