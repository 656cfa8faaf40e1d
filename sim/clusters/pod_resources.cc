#include "sim/clusters/pod_resources.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/clusters/ray_start.h"

namespace pgsim::sim {
namespace {

constexpr const char* kTpuKey = "google.com/tpu";
constexpr const char* kNeuronCoreKey = "aws.amazon.com/neuroncore";

bool IsMigKey(const std::string& key) {
  return key.starts_with("nvidia.com/mig-") && key.ends_with("gb") && absl::StrContains(key, "g.");
}

bool IsGpuKey(const std::string& key) { return key.ends_with("gpu") || IsMigKey(key); }

// A container's limits or requests in key order, without the zeros, which count as absent.
using ContainerAmounts = std::map<std::string, Input>;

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
        requests_(ReadContainerAmounts(Child(pod.container_resources, "requests"))) {}

  absl::Status Read() {
    builder_.import().NoteUnknownKeys(pod_.container_resources, {"limits", "requests", "claims"});
    OfferGroupResources();
    OfferStartParams();
    builder_.group().autoscaler_resources = AutoscalersView();
    builder_.group().autoscaler_labels = builder_.group().labels;
    const std::string script = JoinedText(pod_.command, ' ') + JoinedText(pod_.args, ' ');
    const bool is_own_command = (pod_.overwrites_command || absl::StrContains(script, "ray start")) &&
                                !absl::StrContains(script, "KUBERAY_GEN_RAY_START_CMD");
    if (is_own_command) {
      OfferOwnCommand(script);
    } else {
      OfferContainer();
    }
    PGSIM_RETURN_IF_ERROR(builder_.OfferChosenInstanceType());
    LeaveTheRestOpen();
    NoteUnusedKeys();
    NoteAccelerators();
    return absl::OkStatus();
  }

 private:
  void Note(const Place& place, std::string text) { builder_.import().Note(place, std::move(text)); }

  void OfferGroupResources() {
    const auto entries = EntriesOf(pod_.group_resources);
    for (const auto& [key, amount] : entries) {
      const std::string lower = absl::AsciiStrToLower(key);
      if (amount.is_map()) amount.Fail("a group's own resources are Ray's; this belongs to the container");
      const std::string builtin = lower == "cpu"      ? "CPU"
                                  : lower == "memory" ? "memory"
                                  : IsGpuKey(lower)   ? "GPU"
                                                      : "";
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
    for (const char* misspelt : {"num_cpus", "num_gpus", "num-cpu", "num-gpu"}) {
      const MaybeInput param = Child(pod_.start_params, misspelt);
      if (param)
        Note(param->place(),
             "ignored: `ray start` has no such flag" + DidYouMean(misspelt, {"num-cpus", "num-gpus"}));
    }
  }

  void OfferStartParam(const std::string& resource, const std::string& param) {
    const MaybeInput amount = Child(pod_.start_params, param);
    if (!amount || builder_.Has(resource)) return;
    if (const std::optional<double> known = FromEnvironment(amount->value().text)) {
      Note(amount->place(), absl::StrCat("took ", amount->value().text, " to be ", Decimal(*known),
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
    for (const Input& variable : pod_.env&& pod_.env->is_list() ? pod_.env->Items() : std::vector<Input>()) {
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
      Note(
          resources.place(),
          R"(read as JSON, but a shell will remove these quotes before Ray sees them; write '"{\"name\": 1}"')");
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
  void OfferOwnCommand(const std::string& script) {
    const MaybeInput& source = pod_.args ? pod_.args : pod_.command;
    Note(source ? source->place() : builder_.group().place,
         absl::StrCat(
             Quoted(builder_.group().name),
             " starts Ray with its own command, so rayStartParams and the group's resources and labels do "
             "not apply; took the flags of any `ray start` in it, then the container's CPU and device "
             "limits"));
    builder_.group().resources = builder_.overrides().resources;
    builder_.group().labels = builder_.overrides().labels;
    if (source) unknown_ = OfferStartFlags(script, *source, builder_);
    const std::optional<double> cpus = AmountIfReadable(AmountAt(limits_, "cpu"));
    if (cpus && *cpus == std::floor(*cpus) && !unknown_.contains("CPU")) builder_.Offer("CPU", *cpus);
    OfferDevices();
  }

  void LeaveTheRestOpen() {
    const std::optional<double> limit = AmountIfReadable(AmountAt(limits_, "memory"));
    builder_.LeaveOpen("CPU", std::nullopt);
    builder_.LeaveOpen("memory", limit ? AdvertisedShape({.ram_bytes = *limit}).resources["memory"]
                                       : AmountIfReadable(AmountAt(requests_, "memory")));
    // A container sees only the devices that it was given, so GPUs are in doubt only if it claims some.
    if (unknown_.contains("GPU") || !ItemsOf(Child(pod_.container_resources, "claims")).empty()) {
      builder_.LeaveOpen("GPU", AmountIfReadable(FirstGpuLimit()));
    }
  }

  Quantities AutoscalersView() const {
    Quantities believed = builder_.group().resources;
    for (const ContainerAmounts* amounts : {&limits_, &requests_}) {
      for (const auto& [key, amount] : *amounts) {
        const std::string resource = key == "cpu"           ? "CPU"
                                     : key == "memory"      ? "memory"
                                     : key == kTpuKey       ? "TPU"
                                     : key.ends_with("gpu") ? "GPU"
                                                            : "";
        const std::optional<double> quantity = AmountIfReadable(amount);
        if (quantity && !resource.empty()) believed.try_emplace(resource, RoundedUp(*quantity));
      }
    }
    const std::string tpu_head = believed.contains("TPU") ? TpuHeadResource(pod_.node_selector) : "";
    if (!tpu_head.empty()) believed.try_emplace(tpu_head, 1);
    return believed;
  }

  void NoteUnusedKeys() {
    bool has_gpu_limit = false;
    for (const auto& [key, amount] : limits_) {
      if (IsGpuKey(key)) {
        if (has_gpu_limit) Note(amount.place(), "ignored: only the first GPU limit in key order counts");
        has_gpu_limit = true;
      } else if (key != "cpu" && key != "memory" && key != kTpuKey && key != kNeuronCoreKey &&
                 key != "ephemeral-storage" && !key.starts_with("hugepages-")) {
        Note(amount.place(),
             "KubeRay makes no Ray resource of this limit" + DidYouMean(key, {"cpu", "memory"}));
      }
    }
    for (const auto& [key, amount] : requests_) {
      if ((IsGpuKey(key) && !builder_.Has("GPU")) || (key == kTpuKey && !builder_.Has("TPU"))) {
        Note(amount.place(), "ignored: a node gets devices from a limit, not from a request");
      }
    }
  }

  void NoteAccelerators() {
    const NodeGroup& group = builder_.group();
    const auto model = group.resources.lower_bound("accelerator_type:");
    const bool names_model = model != group.resources.end() && model->first.starts_with("accelerator_type:");
    if (builder_.Has("GPU") && group.resources.at("GPU") > 0 && !names_model) {
      Note(group.place,
           absl::StrCat("Ray detects the GPU model of ", Quoted(group.name), "; if work asks for one, give ",
                        builder_.Flag("accelerator_type:MODEL", "1")));
    }
    const std::string tpu_head = builder_.Has("TPU") ? TpuHeadResource(pod_.node_selector) : "";
    if (!tpu_head.empty() && !builder_.Has(tpu_head)) {
      Note(group.place, absl::StrCat("left out ", tpu_head, ", which only the first host of each slice has"));
    }
  }

  const PodFields& pod_;
  GroupBuilder& builder_;
  ContainerAmounts limits_;
  ContainerAmounts requests_;
  std::set<std::string> unknown_;
};

}  // namespace

absl::Status ReadPodResources(const PodFields& pod, GroupBuilder& builder) {
  return PodReader(pod, builder).Read();
}

}  // namespace pgsim::sim
