#include "sim/input/clusters/pod_resources.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/container.h"
#include "sim/input/clusters/gpu_model.h"
#include "sim/input/clusters/keys.h"
#include "sim/input/clusters/ray_start.h"
#include "sim/scenario/open_names.h"

namespace pgsim::sim {
namespace {

constexpr const char* kGeneratedCommand = "KUBERAY_GEN_RAY_START_CMD";

// What the operator takes a key of a group's own `resources` for, unless it is a custom resource.
std::string BuiltInResourceOf(const std::string& key) {
  const std::string lower = absl::AsciiStrToLower(key);
  return lower == "cpu" ? "CPU" : lower == "memory" ? "memory" : IsGpuKey(lower) ? "GPU" : "";
}

// The value reaches Ray through a shell, which removes one layer of quotes.
std::string WithoutShellQuotes(const std::string& written) {
  const absl::string_view text = absl::StripAsciiWhitespace(written);
  const bool quoted = text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return absl::StrReplaceAll(quoted ? text.substr(1, text.size() - 2) : text, {{"\\\"", "\""}});
}

// `TPU-v4-16-head`, from GKE's node selectors, or nothing.
std::string TpuHeadResource(const MaybeInput& node_selector) {
  const std::map<std::string, std::string> generations = {{"tpu-v4-podslice", "v4"},
                                                          {"tpu-v5-lite-device", "v5e"},
                                                          {"tpu-v5-lite-podslice", "v5e"},
                                                          {"tpu-v5p-slice", "v5p"},
                                                          {"tpu-v6e-slice", "v6e"}};
  const auto found = generations.find(TextOf(Child(node_selector, "cloud.google.com/gke-tpu-accelerator")));
  if (found == generations.end()) return "";
  double cores = found->second == "v4" || found->second == "v5p" ? 2 : 1;
  const std::string topology = TextOf(Child(node_selector, "cloud.google.com/gke-tpu-topology"));
  for (const absl::string_view side : absl::StrSplit(topology, 'x')) {
    uint32_t chips = 0;
    if (!absl::SimpleAtoi(side, &chips)) return "";
    cores *= chips;
  }
  return absl::StrCat("TPU-", found->second, "-", Decimal(cores), "-head");
}

class PodReader {
 public:
  PodReader(const PodFields& pod, GroupBuilder& builder)
      : pod_(pod),
        builder_(builder),
        limits_(ReadContainerAmounts(Child(pod.container_resources, "limits"))),
        requests_(ReadContainerAmounts(Child(pod.container_resources, "requests"))),
        variables_(VariablesOf(pod)) {}

  absl::Status Read() {
    Import& import = builder_.import();
    CheckKeys(pod_.container_resources, {.shaping = {"limits", "requests", "claims"}, .is_closed = true},
              import);
    CheckContainerAmounts(limits_, requests_, import);
    OfferGroupResources();
    OfferStartParams();
    ShowToAutoscaler();
    const std::string script = JoinedText(pod_.command, ' ') + JoinedText(pod_.args, ' ');
    const MaybeInput& source = pod_.args ? pod_.args : pod_.command;
    const SourceLocation location = source ? source->location() : builder_.group().location;
    AddScriptVariables(script, location, variables_);
    const bool is_own_command = (pod_.overwrites_command || absl::StrContains(script, "ray start")) &&
                                !absl::StrContains(script, kGeneratedCommand);
    if (absl::StrContains(script, absl::StrCat(kGeneratedCommand, " --")) ||
        absl::StrContains(script, absl::StrCat(kGeneratedCommand, "} --"))) {
      import.Refuse(location, kGeneratedCommand,
                    "flags after the generated command are not read; put them in rayStartParams");
    }
    is_own_command ? OfferOwnCommand(script, source) : OfferContainer();
    ApplyOverrideVariables(variables_, builder_);
    ApplyVariables(variables_, builder_);
    if (is_own_command) OfferWhatRayDetects();
    PGSIM_RETURN_IF_ERROR(builder_.OfferChosenInstanceType());
    LeaveTheRestOpen();
    builder_.SettleModel(GpuModelOfPod(pod_.node_selector, pod_.affinity, import.instance_types));
    return absl::OkStatus();
  }

 private:
  void Note(const SourceLocation& location, std::string text) {
    builder_.import().Note(location, std::move(text));
  }

  void OfferGroupResources() {
    const auto entries = EntriesOf(pod_.group_resources);
    for (const auto& [key, amount] : entries) {
      if (amount.is_map()) amount.Fail("a group's own resources are Ray's; this belongs to the container");
      const std::string builtin = BuiltInResourceOf(key);
      builder_.Offer(builtin.empty() ? key : builtin, amount, AmountSyntax::kKubernetes);
      const double custom = builtin.empty() ? AmountIfReadable(amount).value_or(0) : 0;
      if (custom != std::floor(custom) && !builder_.overrides().resources.contains(key)) {
        amount.Fail("Ray does not start a node with a fractional total");
      }
    }
    for (const char* param : {"num-cpus", "num-gpus", "memory", "resources"}) {
      const MaybeInput both = entries.empty() ? std::nullopt : Child(pod_.start_params, param);
      if (both) both->Fail("KubeRay rejects this beside the group's own resources; keep one of them");
    }
  }

  void OfferStartParams() {
    OfferStartParam("CPU", "num-cpus");
    OfferStartParam("GPU", "num-gpus");
    OfferStartParam("memory", "memory");
    if (const MaybeInput resources = Child(pod_.start_params, "resources")) OfferCustomResources(*resources);
    if (const MaybeInput labels = Child(pod_.start_params, "labels")) {
      labels->Fail("KubeRay rejects this from version 1.5; use the group's own labels, beside its template");
    }
    for (const auto& [param, value] : EntriesOf(pod_.start_params)) {
      // KubeRay passes no flag for `false`.
      if (!absl::EqualsIgnoreCase(value.value().text, "false"))
        RefuseUnknownStartFlag(param, value.location(), builder_.import());
      if (param == "system-config")
        RefuseSystemConfig(value.value().text, value.location(), builder_.import());
      if (param == "labels-file") builder_.LeaveOpen(kOpenLabels);
    }
  }

  void OfferStartParam(const std::string& resource, const std::string& param) {
    const MaybeInput amount = Child(pod_.start_params, param);
    if (!amount) return;
    const std::optional<double> known = FromEnvironment(amount->value().text);
    if (known && !builder_.Has(resource)) {
      Note(amount->location(), absl::StrCat("took ", amount->value().text, " to be ", Decimal(*known),
                                            ", from the container's environment"));
      builder_.Offer(resource, *known);
    }
    builder_.Offer(resource, amount, AmountSyntax::kRay);
  }

  // The number that the container's own environment gives to a parameter such as `$MY_CPU_REQUEST`.
  std::optional<double> FromEnvironment(const std::string& written) const {
    if (written.empty() || VariableIn(written) != written) return std::nullopt;
    const std::string name =
        absl::StrReplaceAll(written, {{"$", ""}, {"{", ""}, {"}", ""}, {"(", ""}, {")", ""}});
    std::optional<double> number;
    std::vector<Input> entries;
    for (const MaybeInput& env : {pod_.common_env, pod_.env}) {
      if (env && env->is_list()) std::ranges::copy(env->Items(), std::back_inserter(entries));
    }
    for (const Input& variable : entries) {
      if (TextOf(variable.Find("name")) != name) continue;
      const MaybeInput reference = Descend(variable, {"valueFrom", "resourceFieldRef"});
      const std::pair<std::string, std::string> field =
          absl::StrSplit(TextOf(Child(reference, "resource")), absl::MaxSplits('.', 1));
      number =
          AmountIfReadable(reference ? AmountAt(field.first == "limits" ? limits_ : requests_, field.second)
                                     : Child(variable, "value"));
      const double divisor = AmountIfReadable(Child(reference, "divisor")).value_or(0);
      if (number) number = RoundedUp(*number / (divisor > 0 ? divisor : 1));
    }
    return number;
  }

  void OfferCustomResources(const Input& resources) {
    if (resources.value().kind != Value::Kind::kText) {
      return resources.FailType(R"(JSON in quotes, such as '"{\"name\": 1}"')");
    }
    const std::string json = WithoutShellQuotes(resources.value().text);
    if (json.empty()) return;
    if (resources.value().text.starts_with("{\"")) {
      builder_.import().Refuse(
          resources.location(), "resources",
          R"(a shell removes these quotes, and Ray then does not start; write '"{\"name\": 1}"')");
    }
    OfferResourcesJson(json, resources, builder_);
  }

  MaybeInput FirstGpuLimit() const {
    const auto found =
        std::find_if(limits_.begin(), limits_.end(), [](const auto& limit) { return IsGpuKey(limit.first); });
    return found == limits_.end() ? std::nullopt : MaybeInput(found->second);
  }

  void OfferDevices() {
    if (!unknown_.contains("GPU")) builder_.Offer("GPU", FirstGpuLimit(), AmountSyntax::kKubernetes);
    builder_.Offer("TPU", AmountAt(limits_, kTpuKey), AmountSyntax::kKubernetes);
    builder_.Offer("neuron_cores", AmountAt(limits_, kNeuronCoreKey), AmountSyntax::kKubernetes);
  }

  void OfferContainer() {
    builder_.Offer("CPU", AmountAt(limits_, "cpu"), AmountSyntax::kKubernetes);
    builder_.Offer("CPU", AmountAt(requests_, "cpu"), AmountSyntax::kKubernetes);
    builder_.Offer("memory", AmountAt(limits_, "memory"), AmountSyntax::kKubernetes);
    OfferDevices();
  }

  // The operator passes nothing to such a command, so Ray has its flags and what it detects in the container.
  void OfferOwnCommand(const std::string& script, const MaybeInput& source) {
    Note(source ? source->location() : builder_.group().location,
         absl::StrCat(
             Quoted(builder_.group().name),
             " starts Ray with its own command, so rayStartParams and the group's resources and labels do "
             "not apply; took the flags of any `ray start` in it, then the container's CPU and device "
             "limits"));
    builder_.group().resources = builder_.overrides().resources;
    builder_.group().labels = builder_.overrides().labels;
    if (source) unknown_ = OfferStartFlags(script, *source, builder_);
    if (absl::StrContains(script, "ray start")) return;
    // The flags are then in a script that the file does not show.
    unknown_.insert("CPU");
    if (FirstGpuLimit()) unknown_.insert("GPU");
    builder_.LeaveOpen(kOpenCustomResources);
    builder_.LeaveOpen(kOpenLabels);
  }

  void OfferWhatRayDetects() {
    const std::optional<double> cpus = AmountIfReadable(AmountAt(limits_, "cpu"));
    if (cpus && *cpus == std::floor(*cpus) && !unknown_.contains("CPU")) builder_.Offer("CPU", *cpus);
    OfferDevices();
  }

  void LeaveTheRestOpen() {
    const std::optional<double> limit = AmountIfReadable(AmountAt(limits_, "memory"));
    builder_.LeaveOpen("CPU", std::nullopt);
    builder_.LeaveOpen("memory",
                       limit ? AdvertisedMemory(*limit) : AmountIfReadable(AmountAt(requests_, "memory")));
    if (unknown_.contains("GPU") || SeesUncountedGpus())
      builder_.LeaveOpen("GPU", AmountIfReadable(FirstGpuLimit()));
    for (const auto& [key, amount] : limits_) {
      if (const std::string device = DetectedDeviceOf(key); !device.empty()) builder_.LeaveOpen(device);
    }
    if (QuantityIn(builder_.group().resources, "TPU") == 0) return;
    // Only the first host of a slice has its head resource, and each host labels itself.
    builder_.LeaveOpen("TPU-*");
    builder_.LeaveOpen(absl::StrCat(kOpenLabelPrefix, "ray.io/tpu-*"));
  }

  // A container sees only the devices that it was given, which is mostly by a limit.
  bool SeesUncountedGpus() const {
    const auto visible = variables_.find("NVIDIA_VISIBLE_DEVICES");
    if (visible != variables_.end()) {
      const std::optional<std::string>& list = visible->second.value;
      if (list != "" && list != "void" && list != "none") return true;
    }
    return pod_.gpu_share || !ItemsOf(Child(pod_.container_resources, "claims")).empty() ||
           std::ranges::any_of(limits_,
                               [](const auto& limit) { return DetectedDeviceOf(limit.first) == "GPU"; });
  }

  void ShowToAutoscaler() {
    builder_.ShowToAutoscaler();
    std::optional<Quantities>& shown = builder_.group().autoscaler_resources;
    if (!shown) return;
    Quantities& believed = *shown;
    const Quantities& set = builder_.overrides().resources;
    // Unlike the operator, it knows these keys in one spelling only.
    for (const auto& [key, amount] : EntriesOf(pod_.group_resources)) {
      const std::string builtin = BuiltInResourceOf(key);
      if (builtin.empty() || builtin == key || !believed.contains(builtin)) continue;
      believed[key] = believed.at(builtin);
      believed.erase(builtin);
    }
    // Where the pod has no GPU for the node to detect, an override stands for a limit.
    if (set.contains("GPU") && !FirstGpuLimit() && !SeesUncountedGpus())
      believed.try_emplace("GPU", set.at("GPU"));
    for (const ContainerAmounts* amounts : {&limits_, &requests_}) {
      for (const auto& [key, amount] : *amounts) {
        const std::string resource = key == "cpu"           ? "CPU"
                                     : key == "memory"      ? "memory"
                                     : key == kTpuKey       ? "TPU"
                                     : key.ends_with("gpu") ? "GPU"
                                                            : "";
        const std::optional<double> quantity = AmountIfReadable(amount);
        const bool is_replaced =
            set.contains(resource) && (amounts == &limits_ || resource == "CPU" || !quantity);
        if (resource.empty() || (!quantity && !is_replaced)) continue;
        believed.try_emplace(resource, is_replaced ? set.at(resource) : RoundedUp(quantity.value_or(0)));
      }
    }
    const std::string tpu_head = believed.contains("TPU") ? TpuHeadResource(pod_.node_selector) : "";
    if (!tpu_head.empty()) believed.try_emplace(tpu_head, 1);
  }

  const PodFields& pod_;
  GroupBuilder& builder_;
  ContainerAmounts limits_;
  ContainerAmounts requests_;
  StartVariables variables_;
  std::set<std::string> unknown_;
};

}  // namespace

StartVariables VariablesOf(const PodFields& pod) {
  StartVariables variables;
  AddContainerVariables(pod.common_env, variables);
  AddContainerVariables(pod.env, variables);
  return variables;
}

absl::Status ReadPodResources(const PodFields& pod, GroupBuilder& builder) {
  return PodReader(pod, builder).Read();
}

}  // namespace pgsim::sim
