#include "sim/clusters/instance_csv.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/place.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/clusters/csv.h"
#include "sim/document/quantity.h"

namespace pgsim::sim {
namespace {

// The column that a title stands for, or nothing.
std::string ColumnOfTitle(const std::string& title) {
  std::string word = absl::AsciiStrToLower(title);
  std::erase_if(word, [](char c) { return !absl::ascii_isalnum(c); });
  if (word == "name" || word == "instancetype" || word == "instance" || word == "machinetype") return "name";
  if (word == "vcpu" || word == "vcpus" || word == "cpu" || word == "cpus") return "vcpu";
  if (word == "ramgib" || word == "memorygib") return "ram_gib";
  if (word == "gpucount" || word == "gpu" || word == "gpus") return "gpu_count";
  if (word == "acceleratortype" || word == "accelerator" || word == "gpumodel" || word == "gputype")
    return "accelerator_type";
  return "";
}

class InstanceTable {
 public:
  InstanceTable(const std::string& file, char separator) : file_(file), separator_(separator) {}

  static bool IsHeader(const CsvRow& row) {
    return std::count_if(row.begin(), row.end(),
                         [](const CsvCell& cell) { return !ColumnOfTitle(cell.text).empty(); }) >= 2;
  }

  absl::StatusOr<NamedInstanceTypes> Read(const std::vector<CsvRow>& rows) {
    PGSIM_RETURN_IF_ERROR(ReadHeader(rows.front()));
    NamedInstanceTypes types;
    std::set<std::string> seen;
    for (const CsvRow& row : rows) {
      if (IsHeader(row)) continue;
      PGSIM_ASSIGN_OR_RETURN(const InstanceType type, ReadRow(row));
      const std::string name = Cell(row, "name").text;
      if (name.empty()) return Fault(row, "name", "a type needs a name");
      if (!seen.insert(absl::AsciiStrToLower(name)).second)
        return Fault(row, "name", Quoted(name) + " is listed twice");
      types.emplace_back(name, type);
    }
    if (types.empty())
      return Place{file_, rows.front().front().line, 1}.Error("there are no rows below the header");
    return types;
  }

 private:
  absl::Status ReadHeader(const CsvRow& header) {
    width_ = header.size();
    for (size_t index = 0; index < header.size(); ++index) {
      const std::string column = ColumnOfTitle(header[index].text);
      if (!column.empty() && !columns_.emplace(column, index).second) {
        return Place{file_, header[index].line, header[index].column}.Error("a second column for " + column);
      }
    }
    // A table without the GPU column may well have one under a title that is not known here.
    for (const char* required : {"name", "vcpu", "ram_gib", "gpu_count"}) {
      if (!columns_.contains(required))
        return Place{file_, header.front().line, 1}.Error(
            absl::StrCat("the column ", required, " is missing"));
    }
    return absl::OkStatus();
  }

  CsvCell Cell(const CsvRow& row, const std::string& column) const {
    const auto found = columns_.find(column);
    if (found != columns_.end() && found->second < row.size()) return row[found->second];
    return {.line = row.back().line, .column = row.back().column};
  }

  absl::Status Fault(const CsvRow& row, const std::string& column, const std::string& cause) const {
    const CsvCell cell = Cell(row, column);
    return Place{file_, cell.line, cell.column, column}.Error(cause);
  }

  // Where commas do not separate cells they may be decimal marks, and then points may group thousands.
  absl::StatusOr<double> Number(const CsvRow& row, const std::string& column) const {
    std::string text = Cell(row, column).text;
    if (text.empty()) return Fault(row, column, "a number is missing");
    const size_t mark = text.find_first_of(separator_ == ';' ? ",." : ",");
    if (mark != text.npos) {
      const size_t digits = std::min(text.find_first_not_of("0123456789", mark + 1), text.size()) - mark - 1;
      if (digits == 3 && !text.starts_with('0')) {
        return Fault(row, column,
                     Quoted(text) + " is ambiguous; leave out a thousands mark, or add a 0 to the decimals");
      }
      text[mark] = '.';
    }
    const bool has_unit = absl::ascii_isalpha(text.back());
    const absl::StatusOr<double> number = ParseQuantity(text);
    if (!number.ok()) return Fault(row, column, MessageOf(number.status()));
    const bool is_ram = column == "ram_gib";
    const double amount = is_ram && !has_unit ? *number * 1024 * 1024 * 1024 : *number;
    if (amount < 0 || amount > kMaxQuantity) return Fault(row, column, Quoted(text) + " is out of range");
    if (!is_ram && (has_unit || amount != std::floor(amount))) {
      return Fault(row, column, "expected a whole number, found " + Quoted(text));
    }
    return std::floor(amount);
  }

  absl::StatusOr<InstanceType> ReadRow(const CsvRow& row) const {
    for (size_t index = width_; index < row.size(); ++index) {
      if (row[index].text.empty()) continue;
      return Place{file_, row[index].line, row[index].column}.Error(
          "this row has more cells than the header");
    }
    const auto is_blank = [&](const std::string& column) {
      const std::string text = absl::AsciiStrToLower(Cell(row, column).text);
      return text.empty() || text == "-" || text == "n/a" || text == "na" || text == "none" || text == "null";
    };
    InstanceType type;
    PGSIM_ASSIGN_OR_RETURN(type.cpus, Number(row, "vcpu"));
    PGSIM_ASSIGN_OR_RETURN(type.ram_bytes, Number(row, "ram_gib"));
    if (!is_blank("gpu_count")) {
      PGSIM_ASSIGN_OR_RETURN(type.gpus, Number(row, "gpu_count"));
    }
    if (is_blank("accelerator_type")) return type;
    type.accelerator = Cell(row, "accelerator_type").text;
    if (type.gpus == 0) return Fault(row, "gpu_count", "an accelerator is named, but there are no GPUs");
    if (LabelFault("model", type.accelerator))
      return Fault(row, "accelerator_type", "write the model as Ray does, such as A100");
    return type;
  }

  const std::string& file_;
  char separator_;
  size_t width_ = 0;
  std::map<std::string, size_t> columns_;
};

}  // namespace

absl::StatusOr<NamedInstanceTypes> ParseInstanceCsv(const std::string& file, const std::string& text) {
  absl::Status fault;
  for (const char separator : {',', ';', '\t', '|'}) {
    absl::StatusOr<std::vector<CsvRow>> rows = ParseCsv(file, text, separator);
    fault.Update(rows.status());
    if (!rows.ok()) continue;
    rows->erase(rows->begin(), std::find_if(rows->begin(), rows->end(), InstanceTable::IsHeader));
    if (!rows->empty()) return InstanceTable(file, separator).Read(*rows);
  }
  fault.Update(
      Place{file, 1, 1}.Error("expected a header such as name,vcpu,ram_gib,gpu_count,accelerator_type"));
  return fault;
}

}  // namespace pgsim::sim
