#include "sim/input/clusters/usage_reports.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/base/quantity.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/keys.h"
#include "sim/input/clusters/live_work.h"
#include "sim/input/clusters/made_values.h"
#include "sim/input/clusters/node_dump.h"

namespace pgsim::sim {
namespace {

// `3.0/16.0 CPU (1.0 used of 2.0 reserved in placement groups)`.
struct UsageLine {
  std::string resource;
  double total = 0;
  double taken = 0;  // By work outside groups, and by the groups' bundles.
};

absl::StatusOr<UsageLine> ParseUsageLine(absl::string_view line) {
  const size_t bracket = std::min(line.find(" ("), line.size());
  std::pair<std::string, std::string> sides =
      absl::StrSplit(line.substr(0, bracket), absl::MaxSplits('/', 1));
  std::pair<std::string, std::string> rest = absl::StrSplit(sides.second, absl::MaxSplits(' ', 1));
  // Before Ray 2.4, the unit of both amounts stood apart.
  if (rest.second.starts_with("GiB ")) {
    sides.first += "GiB";
    rest = {rest.first + "GiB", rest.second.substr(4)};
  }
  const std::vector<std::string> words =
      absl::StrSplit(line.substr(bracket), absl::ByAnyChar(" ()"), absl::SkipEmpty());
  const bool has_groups = words.size() > 4 && words[1] == "used" && words[4] == "reserved";
  if (rest.second.empty() || (!words.empty() && !has_groups))
    return absl::InvalidArgumentError("expected a line such as 1.0/8.0 CPU");
  UsageLine usage{.resource = rest.second};
  PGSIM_ASSIGN_OR_RETURN(usage.total, ParseQuantity(rest.first));
  PGSIM_ASSIGN_OR_RETURN(usage.taken, ParseQuantity(sides.first));
  if (has_groups) {
    PGSIM_ASSIGN_OR_RETURN(const double used, ParseQuantity(words[0]));
    PGSIM_ASSIGN_OR_RETURN(const double reserved, ParseQuantity(words[3]));
    usage.taken += reserved - used;
  }
  if (IsMemoryResource(usage.resource)) usage.total = std::round(usage.total);
  return usage;
}

// `Node: ID (TYPE)`, where ID is an address, a node's id or an instance's.
Value StatusRow(absl::string_view title, int line) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(title, absl::MaxSplits(' ', 1));
  Value row = MadeMap(line);
  SetEntry(row, "node_id", MadeText(parts.first, line));
  if (std::ranges::count(parts.first, '.') == 3) SetEntry(row, "node_ip", MadeText(parts.first, line));
  SetEntry(row, "state", MadeText("ALIVE", line));
  if (absl::StrContains(absl::AsciiStrToLower(parts.second), "head"))
    SetEntry(row, "is_head_node", MadeText("true", line));
  return row;
}

class StatusParser {
 public:
  absl::Status AddLine(absl::string_view text, int line) {
    if (absl::ConsumePrefix(&text, "Node: ")) {
      nodes_.push_back({StatusRow(text, line), MadeMap(line), MadeMap(line)});
    } else if (!nodes_.empty() && absl::ConsumePrefix(&text, "Id: ")) {
      SetEntry(nodes_.back().row, "node_id", MadeText(std::string(text), line));
    } else if (in_usage_ && !text.empty() && (absl::ascii_isdigit(text[0]) || text[0] == '-')) {
      PGSIM_ASSIGN_OR_RETURN(const UsageLine usage, ParseUsageLine(text));
      unlisted_[usage.resource] += nodes_.empty() ? usage.total : -usage.total;
      if (nodes_.empty()) return absl::OkStatus();
      SetEntry(nodes_.back().totals, usage.resource, MadeNumber(usage.total, line));
      SetEntry(nodes_.back().free, usage.resource,
               MadeNumber(std::max(0.0, std::min(usage.total - usage.taken, usage.total)), line));
      return absl::OkStatus();
    }
    if (!text.empty()) in_usage_ = absl::EndsWith(text, "Usage:");
    return absl::OkStatus();
  }

  absl::StatusOr<Value> Finish(const std::string& file) && {
    if (nodes_.empty()) {
      return SourceLocation{file}.Error(
          "this `ray status` shows totals, not what each node has; use `ray status -v` or `pgsim snapshot`");
    }
    for (const char* resource : {"CPU", "GPU"}) {
      if (unlisted_[resource] < 1e-3) continue;
      return SourceLocation{file}.Error(
          absl::StrCat("the total has ", Decimal(unlisted_[resource]), " ", resource,
                       " more than these nodes, so some are missing; paste all of it"));
    }
    Value rows = MadeList(nodes_.front().row.line);
    for (StatusNode& node : nodes_) {
      // Autoscaler v1 lists a dead node with nothing.
      if (node.totals.items.empty()) SetEntry(node.row, "state", MadeText("DEAD", node.row.line));
      SetEntry(node.row, "resources_total", std::move(node.totals));
      SetEntry(node.row, "resources_available", std::move(node.free));
      rows.items.push_back(std::move(node.row));
    }
    Value document = MadeMap(1);
    SetEntry(document, kStatusKey, std::move(rows));
    return document;
  }

 private:
  struct StatusNode {
    Value row;
    Value totals;
    Value free;
  };

  std::vector<StatusNode> nodes_;
  Quantities unlisted_;  // The cluster's totals, less those of the nodes so far.
  bool in_usage_ = false;
};

// A node has as much as is free on it, but whole devices.
Value FreeRow(const std::string& id, const Input& free) {
  const int line = free.value().line;
  Value row = MadeMap(line);
  Value totals = MadeMap(line);
  SetEntry(row, "node_id", MadeText(id, line));
  SetEntry(row, "state", MadeText("ALIVE", line));
  for (const auto& [name, amount] : ReadDumpedAmounts(free)) {
    const bool is_address = name.starts_with("node:") && !name.starts_with("node:__internal");
    if (is_address) SetEntry(row, "node_ip", MadeText(name.substr(name.find(':') + 1), line));
    const bool is_whole = IsDeviceResource(name, *kNewestRelease) || name.starts_with("accelerator_type:");
    SetEntry(totals, name, MadeNumber(is_whole ? std::ceil(amount) : amount, line));
  }
  SetEntry(row, "resources_total", std::move(totals));
  SetEntry(row, "resources_available", free.value());
  return row;
}

absl::Status ReadUsageRows(const Input& rows, Import& import) {
  PGSIM_RETURN_IF_ERROR(ReadNodeDump(rows, import));
  if (!import.overrides.Ignores("usage")) AddUnlistedHolders(rows, "in-use-on-", import);
  return absl::OkStatus();
}

}  // namespace

bool IsRayStatus(const std::string& text) {
  // A manifest may quote it in a comment.
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const absl::string_view content = absl::StripAsciiWhitespace(line);
    if (absl::StartsWith(content, "======== Autoscaler status")) return true;
    if (content == "Node status" && absl::StrContains(text, "Usage:")) return true;
  }
  return false;
}

absl::StatusOr<Value> ParseRayStatus(const std::string& file, const std::string& text) {
  StatusParser parser;
  int number = 0;
  int reports = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const SourceLocation location{file, ++number, 1};
    const absl::string_view content = absl::StripAsciiWhitespace(line);
    if (content == "Node status" && ++reports > 1)
      return location.Error("a second `ray status` starts here; keep one");
    if (const std::string found = InvisibleCharacterIn(std::string(line)); !found.empty())
      return location.Error("this line holds " + found +
                            "; save the output to a file, and do not copy it from a page");
    if (const absl::Status fault = parser.AddLine(content, number); !fault.ok())
      return location.Error(MessageOf(fault));
  }
  return std::move(parser).Finish(file);
}

void BlankAroundFreeMap(std::string& text) {
  const size_t words = text.rfind("vailable resources: {'");
  if (words == text.npos) return;
  const size_t start = text.find('{', words);
  const size_t end = text.find("}}", start);
  if (end == text.npos || text.find("': {", start) > end) return;
  text.resize(end + 2);
  std::replace_if(text.data(), text.data() + start, [](char c) { return c != '\n'; }, ' ');
}

bool IsFreeMap(const Value& value) {
  const auto is_amounts = [](const Value& node) {
    return node.kind == Value::Kind::kMap && std::ranges::all_of(node.items, [](const Value& item) {
             return item.kind == Value::Kind::kNumber;
           });
  };
  const auto has_address = [](const Value& node) {
    return std::ranges::any_of(node.keys,
                               [](const Value::Key& key) { return key.text.starts_with("node:"); });
  };
  // `cluster_resources` and `available_resources` side by side are no nodes.
  const auto is_id = [](const Value::Key& key) { return !absl::StrContains(key.text, "resources"); };
  return value.kind == Value::Kind::kMap && std::ranges::all_of(value.items, is_amounts) &&
         std::ranges::any_of(value.items, has_address) && std::ranges::all_of(value.keys, is_id);
}

absl::Status ReadRayStatus(const Input& rows, Import& import) {
  import.dump_source = DumpSource::kUsage;
  PGSIM_RETURN_IF_ERROR(ReadUsageRows(rows, import));
  import.Note(rows.location(),
              absl::StrCat("`ray status` rounds memory, and what it lists as pending is left out",
                           import.cluster.work.empty()
                               ? ""
                               : "; what is in use stays held, unless you give --set ignore=usage"));
  return absl::OkStatus();
}

absl::Status ReadFreeMap(const Input& map, Import& import) {
  import.dump_source = DumpSource::kUsage;
  Value rows = MadeList(map.value().line);
  for (const auto& [id, free] : EntriesOf(map)) rows.items.push_back(FreeRow(id, free));
  import.Note(map.location(),
              "these are free amounts, so each node is read as having just that; `pgsim snapshot` names what "
              "holds the rest");
  Reading reading{map.location().file};
  PGSIM_RETURN_IF_ERROR(ReadUsageRows(Input(rows, reading), import));
  return reading.status;
}

}  // namespace pgsim::sim
