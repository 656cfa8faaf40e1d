#include "sim/input/clusters/gpu_model.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace pgsim::sim {
namespace {

// Those whose device name has the model as its second word, which is what Ray takes.
constexpr std::string_view kNvidiaModels[] = {
    "K80", "P4",  "P40", "P100", "V100", "T4",   "T4G",  "A10",  "A10G",  "A30",  "A40",   "A100", "A800",
    "L4",  "L20", "L40", "L40S", "H20",  "H100", "H200", "H800", "GH200", "B200", "GB200", "B300", "GB300"};

constexpr std::string_view kModelLabels[] = {
    "cloud.google.com/gke-accelerator",    "karpenter.k8s.aws/instance-gpu-name",
    "eks.amazonaws.com/instance-gpu-name", "k8s.amazonaws.com/accelerator",
    "karpenter.azure.com/sku-gpu-name",    "nvidia.com/gpu.product"};
constexpr std::string_view kMachineLabels[] = {
    "node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type", "karpenter.azure.com/sku-name"};
constexpr std::string_view kAwsFamilyLabels[] = {"karpenter.k8s.aws/instance-family",
                                                 "eks.amazonaws.com/instance-family"};

std::string ModelOfLabel(const std::string& key, const std::string& value, const InstanceTypes& types) {
  if (std::ranges::count(kModelLabels, key) > 0) return GpuModelIn(value);
  const InstanceType* machine = std::ranges::count(kMachineLabels, key) > 0 ? types.Find(value) : nullptr;
  if (std::ranges::count(kAwsFamilyLabels, key) > 0) {
    for (const char* size : {".2xlarge", ".24xlarge", ".48xlarge"}) {
      if (machine == nullptr) machine = types.Find(value + size);
    }
  }
  return machine == nullptr ? "" : machine->accelerator;
}

std::string OnlyModel(const std::set<std::string>& models) {
  return models.size() == 1 ? *models.begin() : "";
}

// All expressions of a term hold, so any one may settle it.
std::string ModelOfTerm(const Input& term, const InstanceTypes& types) {
  for (const Input& expression : ItemsOf(Child(term, "matchExpressions"))) {
    if (TextOf(Child(expression, "operator")) != "In") continue;
    std::set<std::string> models;
    for (const Input& value : ItemsOf(Child(expression, "values")))
      models.insert(ModelOfLabel(TextOf(Child(expression, "key")), value.value().text, types));
    if (!OnlyModel(models).empty()) return OnlyModel(models);
  }
  return "";
}

}  // namespace

std::string GpuModelIn(const std::string& text) {
  if (!VariableIn(text).empty()) return "";
  const std::string upper = absl::AsciiStrToUpper(text);
  const std::vector<std::string> words = absl::StrSplit(upper, absl::ByAnyChar("-_ "));
  const auto found = std::ranges::find_first_of(words, kNvidiaModels);
  return found == words.end() ? "" : *found;
}

bool IsGpuModel(const std::string& text) {
  const std::string model = GpuModelIn(text);
  return !model.empty() && absl::EqualsIgnoreCase(text.substr(0, text.find('-')), model) &&
         !absl::StrContains(text, ' ');
}

std::string GpuModelOfPod(const MaybeInput& node_selector, const MaybeInput& affinity,
                          const InstanceTypes& types) {
  // A template's variable may stand for either map, and then tells nothing.
  for (const auto& [key, value] :
       EntriesOf(node_selector && node_selector->is_map() ? node_selector : std::nullopt)) {
    if (std::string model = ModelOfLabel(key, value.value().text, types); !model.empty()) return model;
  }
  if (!affinity || !affinity->is_map()) return "";
  std::set<std::string> models;
  for (const Input& term :
       ItemsOf(Descend(affinity, {"nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution",
                                  "nodeSelectorTerms"})))
    models.insert(ModelOfTerm(term, types));
  return OnlyModel(models);
}

}  // namespace pgsim::sim
