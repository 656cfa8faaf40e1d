#include "sim/input/clusters/own_text.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/base/limits.h"
#include "sim/base/quantity.h"
#include "sim/base/source_location.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/made_values.h"
#include "sim/input/documents/json.h"
#include "sim/ray/cluster/resources.h"

namespace pgsim::sim {
namespace {

using Cells = std::map<std::string, std::string>;

bool IsOwnHeader(absl::string_view line) {
  line = absl::StripAsciiWhitespace(line);
  return absl::ConsumePrefix(&line, "GROUP ") &&
         absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "NODES ");
}

// A cell starts under its heading.
Cells CellsUnder(absl::string_view header, absl::string_view row) {
  std::vector<size_t> starts;
  for (size_t at = 0; at < row.size(); ++at) {
    if (!ContinuesCharacter(row[at])) starts.push_back(at);
  }
  const auto byte_of = [&](size_t column) { return column < starts.size() ? starts[column] : row.size(); };
  Cells cells;
  for (size_t start = header.find_first_not_of(' '); start != header.npos;) {
    const size_t end = std::min(header.find("  ", start), header.size());
    const size_t next = header.find_first_not_of(' ', end);
    cells[std::string(header.substr(start, end - start))] =
        std::string(absl::StripAsciiWhitespace(row.substr(byte_of(start), byte_of(next) - byte_of(start))));
    start = next;
  }
  return cells;
}

std::vector<std::string> CellItems(absl::string_view cell) {
  return absl::StrSplit(cell, ", ", absl::SkipEmpty());
}

absl::StatusOr<Value> NodeOfCells(Cells cells, const SourceLocation& location) {
  const int line = location.line;
  const std::vector<std::string> headings = {"GROUP", "NODES",     "AUTOSCALES", "LIMITS",
                                             "IP",    "RESOURCES", "LEFT OPEN",  "LABELS"};
  for (const auto& [heading, cell] : cells) {
    if (std::ranges::count(headings, heading) == 0)
      return location.Error(absl::StrCat("unknown column ", Quoted(heading), DidYouMean(heading, headings)));
  }
  absl::string_view listed = cells["RESOURCES"];
  if (!absl::ConsumePrefix(&listed, "{") || !absl::ConsumeSuffix(&listed, "}"))
    return location.Error("the cells of this row do not stand under their headings");
  Value node = MadeMap(line);
  SetEntry(node, "name", MadeText(cells["GROUP"], line));
  SetEntry(node, "count", MadeText(cells["NODES"], line));
  const std::string limits = cells["AUTOSCALES"] + cells["LIMITS"];
  const std::pair<std::string, std::string> range =
      absl::StrSplit(limits.empty() ? cells["NODES"] + " to " + cells["NODES"] : limits, " to ");
  SetEntry(node, "min_count", MadeText(range.first, line));
  SetEntry(node, "max_count", MadeText(range.second == "any" ? absl::StrCat(kMaxNodes) : range.second, line));
  if (!cells["IP"].empty()) SetEntry(node, "ip", MadeText(cells["IP"], line));
  Value& resources = SetEntry(node, "resources", MadeMap(line));
  for (const std::string& item : CellItems(listed)) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(item, absl::MaxSplits(' ', 1));
    SetEntry(resources, parts.first, MadeText(parts.second, line));
  }
  Value& open = SetEntry(node, "open", MadeList(line));
  for (const std::string& item : CellItems(cells["LEFT OPEN"])) open.items.push_back(MadeText(item, line));
  Value& labels = SetEntry(node, "labels", MadeMap(line));
  for (const std::string& item : CellItems(cells["LABELS"])) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(item, absl::MaxSplits('=', 1));
    SetEntry(labels, parts.first, MadeText(parts.second, line));
  }
  return node;
}

// An exact amount counts unless someone has since changed the rounded one in the table.
void AddExactAmounts(const Value& exact, Value& node) {
  Value resources = *node.Find("resources");
  for (size_t entry = 0; entry < exact.keys.size(); ++entry) {
    const std::string& name = exact.keys[entry].text;
    const Value* shown = resources.Find(name);
    if (shown != nullptr && shown->text == FormatQuantity(name, exact.items[entry].number))
      SetEntry(resources, name, exact.items[entry]);
  }
  SetEntry(node, "resources", std::move(resources));
}

// One cluster's table, and the lines that start with `also`.
class OwnTextCluster {
 public:
  OwnTextCluster(absl::string_view name, int line, absl::string_view header)
      : header_(absl::StripTrailingAsciiWhitespace(header)),
        document_(MadeMap(line)),
        nodes_(MadeList(line)),
        steps_(MadeList(line)) {
    SetEntry(document_, "name", MadeText(std::string(absl::StripAsciiWhitespace(name)), line));
    SetEntry(document_, "autoscaling",
             MadeText(absl::StrContains(header, "AUTOSCALES") ? "true" : "false", line));
    SetEntry(document_, "max_workers", {.line = line, .column = 1});
  }

  absl::Status AddLine(absl::string_view line, const SourceLocation& location) {
    absl::string_view content = absl::StripAsciiWhitespace(line);
    if (absl::StartsWith(content, "... and "))
      return location.Error("rows are missing here; save the output of `pgsim import --full`");
    in_table_ = in_table_ && !content.empty();
    if (absl::StartsWith(content, "also {")) {
      content.remove_prefix(content.find('{'));
      PGSIM_ASSIGN_OR_RETURN(Value detail, ParseJson(location.file, std::string(content), location.line));
      return AddDetail(std::move(detail), location);
    }
    shows_steps_ |= absl::StartsWith(content, "PLACEMENT GROUP") ||
                    absl::StartsWith(content, "ACTOR OR TASK") ||
                    absl::StartsWith(content, "The job's entrypoint");
    if (!in_table_) return absl::OkStatus();
    PGSIM_ASSIGN_OR_RETURN(nodes_.items.emplace_back(), NodeOfCells(CellsUnder(header_, line), location));
    return absl::OkStatus();
  }

  absl::StatusOr<Value> Finish(const std::string& file) && {
    if (shows_steps_ && steps_.items.empty())
      return SourceLocation{file, document_.line, 1}.Error(
          "the lines that start with `also` are missing; save all that `pgsim import` prints");
    SetEntry(document_, "nodes", std::move(nodes_));
    SetEntry(document_, "steps", std::move(steps_));
    return std::move(document_);
  }

 private:
  absl::Status AddDetail(Value detail, const SourceLocation& location) {
    if (detail.Find("op") != nullptr) {
      steps_.items.push_back(std::move(detail));
      return absl::OkStatus();
    }
    Value* target = &document_;
    if (const Value* group = detail.Find("group")) {
      const auto node = std::ranges::find(nodes_.items, group->text,
                                          [](const Value& row) { return row.Find("name")->text; });
      if (node == nodes_.items.end()) return location.Error("the table has no group " + Quoted(group->text));
      target = &*node;
    }
    for (size_t entry = 0; entry < detail.keys.size(); ++entry) {
      const std::string& key = detail.keys[entry].text;
      if (key == "exactly" && target != &document_) {
        AddExactAmounts(detail.items[entry], *target);
      } else if (key == "live" && target == &document_) {
        for (Value& node : nodes_.items) SetEntry(node, "max_count", {});
      } else if (key != "group") {
        if (key == "ips") SetEntry(*target, "ip", {});
        SetEntry(*target, key, std::move(detail.items[entry]));
      }
    }
    return absl::OkStatus();
  }

  absl::string_view header_;
  Value document_;
  Value nodes_;
  Value steps_;
  bool in_table_ = true;
  bool shows_steps_ = false;
};

}  // namespace

bool IsOwnText(const std::string& text) {
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  return std::ranges::any_of(lines, IsOwnHeader);
}

absl::StatusOr<std::vector<Value>> ParseOwnText(const std::string& file, const std::string& text) {
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  std::vector<OwnTextCluster> clusters;
  for (int index = 0; index < std::ssize(lines); ++index) {
    const bool is_name = index + 1 < std::ssize(lines) && IsOwnHeader(lines[index + 1]);
    if (IsOwnHeader(lines[index])) {
      clusters.emplace_back(index == 0 ? "" : lines[index - 1], index + 1, lines[index]);
    } else if (!clusters.empty() && !is_name) {
      PGSIM_RETURN_IF_ERROR(clusters.back().AddLine(lines[index], {file, index + 1, 1}));
    }
  }
  std::vector<Value> documents;
  for (OwnTextCluster& cluster : clusters) {
    PGSIM_ASSIGN_OR_RETURN(documents.emplace_back(), std::move(cluster).Finish(file));
  }
  return documents;
}

}  // namespace pgsim::sim
