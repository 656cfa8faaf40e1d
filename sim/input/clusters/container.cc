#include "sim/input/clusters/container.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

bool IsMigKey(const std::string& key) {
  return key.starts_with("nvidia.com/mig-") && key.ends_with("gb") && absl::StrContains(key, "g.");
}

// Kubernetes calls any other resource than its own few an extended one, and wants a domain before it.
bool IsExtendedKey(const std::string& key) { return absl::StrContains(key, '/'); }

void RefuseUnknownResources(const ContainerAmounts& amounts, Import& import) {
  for (const auto& [key, amount] : amounts) {
    if (key == "cpu" || key == "memory" || key == "ephemeral-storage" || key.starts_with("hugepages-") ||
        IsExtendedKey(key) || !VariableIn(key).empty()) {
      continue;
    }
    const std::string hint = absl::StrContains(absl::AsciiStrToLower(key), "gpu")
                                 ? R"(; did you mean "nvidia.com/gpu"?)"
                                 : DidYouMean(key, {"cpu", "memory"});
    import.Refuse(amount.location(), key, absl::StrCat("Kubernetes has no resource ", Quoted(key), hint));
  }
}

}  // namespace

ContainerAmounts ReadContainerAmounts(const MaybeInput& map) {
  ContainerAmounts amounts;
  for (const auto& [key, amount] : EntriesOf(map)) {
    if (AmountIfReadable(amount) != 0.0) amounts.emplace(key, amount);
  }
  return amounts;
}

MaybeInput AmountAt(const ContainerAmounts& amounts, const std::string& key) {
  const auto found = amounts.find(key);
  return found == amounts.end() ? std::nullopt : MaybeInput(found->second);
}

bool IsGpuKey(const std::string& key) { return key.ends_with("gpu") || IsMigKey(key); }

std::string DetectedDeviceOf(const std::string& key) {
  const std::string lower = absl::AsciiStrToLower(key);
  if (!VariableIn(key).empty()) return "GPU";
  if (IsGpuKey(key) || key == kNeuronCoreKey || !IsExtendedKey(key)) return "";
  if (lower.starts_with("aws.amazon.com/neuron")) return "neuron_cores";
  if (lower.starts_with("habana.ai/")) return "HPU";
  if (lower.starts_with("huawei.com/ascend") || lower.ends_with("/npu")) return "NPU";
  if (lower.starts_with("rebellions.ai/")) return "RBLN";
  for (const char* network : {"nic", "rdma", "roce", "hostdev"}) {
    if (absl::StrContains(lower, network)) return "";
  }
  return lower.starts_with("nvidia.com/") || absl::StrContains(lower, "gpu") ? "GPU" : "";
}

void CheckContainerAmounts(const ContainerAmounts& limits, const ContainerAmounts& requests, Import& import) {
  RefuseUnknownResources(limits, import);
  RefuseUnknownResources(requests, import);
  bool has_gpu_limit = false;
  for (const auto& [key, amount] : limits) {
    if (const double count = AmountIfReadable(amount).value_or(0);
        IsExtendedKey(key) && count != std::floor(count))
      import.Refuse(amount.location(), key, "Kubernetes takes only a whole number of " + key);
    if (IsGpuKey(key)) {
      if (has_gpu_limit)
        import.Note(amount.location(), "ignored: only the first GPU limit in key order counts");
      has_gpu_limit = true;
    } else if (IsExtendedKey(key) && key != kTpuKey && key != kNeuronCoreKey) {
      import.Note(amount.location(), "KubeRay makes no Ray resource of this limit");
    }
  }
  for (const auto& [key, amount] : requests) {
    const std::optional<double> limit = AmountIfReadable(AmountAt(limits, key));
    const std::optional<double> request = AmountIfReadable(amount);
    if (IsExtendedKey(key) && (!limits.contains(key) || (limit && request && limit != request))) {
      import.Refuse(amount.location(), "requests",
                    "Kubernetes refuses a request for devices without an equal limit");
    } else if (limit && request > limit) {
      import.Refuse(amount.location(), "requests", "Kubernetes refuses a request above its limit");
    }
  }
}

}  // namespace pgsim::sim
