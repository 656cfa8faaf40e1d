#include "sim/ray/devices/visible_devices.h"

#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace pgsim::sim {
namespace {

bool IsEmptyList(const Vendor& manager, const std::string& list) {
  return list.empty() || (manager.knows_no_dev_files && list == "NoDevFiles");
}

bool FlagIn(const Environment& environment, const std::string& variable, bool fallback) {
  const auto found = environment.find(variable);
  if (found == environment.end()) return fallback;
  return found->second == "1" || absl::EqualsIgnoreCase(found->second, "true");
}

bool IsToldNotToSet(const Vendor& manager, const Environment& environment) {
  if (environment.empty()) return false;
  if (!manager.noset_takes_any_text) return FlagIn(environment, manager.noset(), false);
  const auto found = environment.find(manager.noset());
  return found != environment.end() && !found->second.empty();
}

}  // namespace

std::string EnvironmentFault(const Vendor& manager, const Environment& environment) {
  const auto own = environment.find(manager.variable);
  if (own == environment.end()) {
    if (manager.outlawed == nullptr || !environment.contains(manager.outlawed)) return "";
    return absl::StrCat(manager.outlawed, " is set without ", manager.variable);
  }
  if (manager.stand_in != nullptr && environment.contains(manager.stand_in) &&
      environment.at(manager.stand_in) != own->second) {
    return absl::StrCat(manager.variable, " and ", manager.stand_in, " differ");
  }
  if (IsEmptyList(manager, own->second) || absl::StrContains(own->second, manager.prefix)) return "";
  return absl::StrCat(manager.variable, " lacks the prefix ", manager.prefix);
}

const char* VariableIn(const Vendor& manager, const Environment& environment) {
  const bool stands_in = manager.stand_in != nullptr && environment.contains(manager.stand_in) &&
                         !environment.contains(manager.variable);
  return stands_in ? manager.stand_in : manager.variable;
}

std::optional<DeviceIds> ListedIds(const Vendor& manager, const Environment& environment) {
  if (environment.empty()) return std::nullopt;
  auto found = environment.find(VariableIn(manager, environment));
  const bool is_former = found == environment.end() && manager.former != nullptr;
  if (is_former) found = environment.find(manager.former);
  if (found == environment.end()) return std::nullopt;
  if (IsEmptyList(manager, found->second)) return DeviceIds();
  std::string list = found->second.substr(is_former ? found->second.find(':') + 1 : 0);
  if (*manager.id_prefix != '\0') list = absl::StrReplaceAll(list, {{manager.id_prefix, ""}});
  if (*manager.prefix != '\0') {
    const std::vector<std::string> parts = absl::StrSplit(list, manager.prefix);
    list = parts.size() > 1 ? parts[1] : "";
  }
  return DeviceIds(absl::StrSplit(list, ','));
}

void WriteList(const Vendor& manager, const DeviceIds& ids, Environment& environment) {
  environment[VariableIn(manager, environment)] =
      absl::StrCat(manager.prefix, ids.empty() ? "" : manager.id_prefix,
                   absl::StrJoin(ids, absl::StrCat(",", manager.id_prefix)));
}

bool AssignDevices(const Vendor& manager, const DeviceIds& ids, size_t total, const Release& release,
                   Environment& environment) {
  if (ids.empty() && !FlagIn(environment, kOverrideOnZeroVariable, release.overrides_on_zero)) return false;
  if (IsToldNotToSet(manager, environment)) return false;
  if (manager.sets_chip_bounds && ids.size() == total) {
    environment.erase(kChipBoundsVariable);
    environment.erase(kHostBoundsVariable);
    return false;
  }
  WriteList(manager, ids, environment);
  if (manager.sets_chip_bounds && (ids.size() == 1 || ids.size() == 2)) {
    environment[kChipBoundsVariable] = absl::StrCat("1,", ids.size(), ",1");
    environment[kHostBoundsVariable] = "1,1,1";
  }
  return true;
}

std::optional<int> IndexOf(const std::string& id) {
  int index = 0;
  return absl::SimpleAtoi(id, &index) && index >= 0 ? std::optional(index) : std::nullopt;
}

std::string PlainId(const std::string& id) {
  const std::optional<int> index = IndexOf(id);
  return index ? std::to_string(*index) : id;
}

bool PrecedesAsNumber(const std::string& a, const std::string& b) {
  const auto key = [](const std::string& id) {
    return std::tuple<int, const std::string&>(IndexOf(id).value_or(INT32_MAX), id);
  };
  return key(a) < key(b);
}

}  // namespace pgsim::sim
