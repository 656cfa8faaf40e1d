#include "sim/input/clusters/instance_csv.h"

#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/tables/table_reader.h"

namespace pgsim::sim {
namespace {

absl::StatusOr<InstanceType> ReadInstanceRow(const TableRow& row) {
  constexpr auto kMost = static_cast<int64_t>(kMaxQuantity);
  InstanceType type;
  PGSIM_ASSIGN_OR_RETURN(type.cpus, row.Whole("vcpu", 0, kMost));
  PGSIM_ASSIGN_OR_RETURN(const double ram, row.Quantity("ram_gib"));
  const bool has_unit = absl::ascii_isalpha(row.Text("ram_gib").back());
  type.ram_bytes = std::floor(has_unit ? ram : ram * 1024 * 1024 * 1024);
  if (type.ram_bytes < 0 || type.ram_bytes > kMaxQuantity)
    return row.Fault("ram_gib", Quoted(row.Text("ram_gib")) + " is out of range");
  if (!row.IsBlank("gpu_count")) {
    PGSIM_ASSIGN_OR_RETURN(type.gpus, row.Whole("gpu_count", 0, kMost));
  }
  if (row.IsBlank("accelerator_type")) return type;
  type.accelerator = row.Text("accelerator_type");
  if (type.gpus == 0) return row.Fault("gpu_count", "an accelerator is named, but there are no GPUs");
  if (LabelFault("model", type.accelerator))
    return row.Fault("accelerator_type", "write the model as Ray does, such as A100");
  return type;
}

}  // namespace

absl::StatusOr<NamedInstanceTypes> ParseInstanceCsv(const std::string& file, std::string bytes) {
  // A table without the GPU column may well have one under a title that is not known here, so it is required.
  const CsvColumn columns[] = {{"name", true, {"instance_type", "instance", "machine_type"}},
                               {"vcpu", true, {"vcpus", "cpu", "cpus"}},
                               {"ram_gib", true, {"memory_gib"}},
                               {"gpu_count", true, {"gpu", "gpus"}},
                               {"accelerator_type", false, {"accelerator", "gpu_model", "gpu_type"}}};
  NamedInstanceTypes types;
  std::set<std::string> seen;
  const auto read = [&](const TableRow& row) -> absl::Status {
    PGSIM_ASSIGN_OR_RETURN(const InstanceType type, ReadInstanceRow(row));
    const std::string& name = row.Text("name");
    if (name.empty()) return row.Fault("name", "a type needs a name");
    if (!seen.insert(absl::AsciiStrToLower(name)).second)
      return row.Fault("name", Quoted(name) + " is listed twice");
    types.emplace_back(name, type);
    return absl::OkStatus();
  };
  PGSIM_RETURN_IF_ERROR(ReadTable(file, std::move(bytes), columns, read));
  return types;
}

}  // namespace pgsim::sim
