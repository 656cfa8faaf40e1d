#include "sim/input/clusters/group_builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/gpu_model.h"
#include "sim/input/clusters/ray_environment.h"
#include "sim/scenario/open_names.h"

namespace pgsim::sim {
namespace {

// Why the real reader would not take an amount with this unit, if so.
std::string FaultOfUnit(const std::string& written, AmountSyntax syntax) {
  if (written.empty() || !absl::ascii_isalpha(written.back())) return "";
  if (syntax == AmountSyntax::kRay) return "Ray takes only a plain number here";
  if (written.ends_with('B') || written.ends_with('K')) return "Kubernetes does not know this unit";
  return "";
}

int Saturated(int64_t count) { return static_cast<int>(std::min<int64_t>(count, kNoMaximum)); }

}  // namespace

bool IsDetectedByNode(const std::string& resource) {
  return resource == "CPU" || resource == "memory" || IsDeviceResource(resource) ||
         resource.starts_with(kModelResourcePrefix);
}

GroupBuilder::GroupBuilder(Import& import, const std::string& name, SourceLocation location)
    : import_(import),
      overrides_(import.overrides.OfGroup(name)),
      is_head_(import.cluster.groups.empty()),
      group_{.name = name,
             .resources = overrides_.resources,
             .labels = overrides_.labels,
             .boot_seconds = overrides_.boot_time,
             .price = overrides_.price,
             .configuration_index = static_cast<int>(import.cluster.groups.size()),
             .location = std::move(location)} {}

std::string GroupBuilder::Flag(const std::string& field, const std::string& value) const {
  return SetFlag(group_.name, field, value);
}

void GroupBuilder::Offer(const std::string& resource, double amount) {
  offered_.insert(resource);
  group_.resources.try_emplace(resource, amount);
}

void GroupBuilder::Offer(const std::string& resource, const MaybeInput& amount, AmountSyntax syntax) {
  if (amount) offered_.insert(resource);
  if (!amount || Has(resource) || RefuseVariable(*amount, Flag(resource))) return;
  const double quantity = amount->Quantity();
  if (resource.empty()) amount->Fail("a resource needs a name");
  if (quantity < 0) amount->Fail("an amount cannot be negative");
  if (syntax == AmountSyntax::kRay && quantity != std::floor(quantity)) {
    amount->Fail("Ray does not start a node with a fractional total; write a whole number, or give " +
                 Flag(resource));
  }
  Offer(resource, RoundedUp(quantity));
  const std::string& written = amount->value().text;
  const std::string reading = absl::StrCat("read as ", Decimal(RoundedUp(quantity)), ", but ");
  if (const std::string fault = FaultOfUnit(written, syntax); !fault.empty()) {
    import_.Refuse(amount->location(), "units", reading + fault);
  } else if (resource == "memory" && written.ends_with('m')) {
    import_.Note(amount->location(), reading + "m means thousandths, and M or Mi may be meant");
  }
}

void GroupBuilder::OfferLabel(const std::string& key, const std::string& value,
                              const SourceLocation& location) {
  model_label_is_offered_ = model_label_is_offered_ || key == kGpuModelLabel;
  if (group_.labels.contains(key)) return;
  const std::optional<std::string> fault = LabelFault(key, value);
  if (!fault) {
    group_.labels[key] = value;
  } else if (const std::string variable = VariableIn(key + " " + value); !variable.empty()) {
    import_.Note(location, absl::StrCat("nothing has replaced ", variable, " in the label ", Quoted(key)));
    group_.open.insert(VariableIn(key).empty() ? kOpenLabelPrefix + key : kOpenLabels);
  } else {
    import_.Refuse(location, "labels",
                   absl::StrCat("no node starts with the label ", Quoted(key), ": ", *fault));
  }
}

void GroupBuilder::OfferNodeGroupLabel(const std::string& type_name) {
  constexpr const char* kNodeGroupLabel = "ray.io/node-group";
  if (!LabelFault(kNodeGroupLabel, type_name)) {
    group_.labels.try_emplace(kNodeGroupLabel, type_name);
  } else if (!group_.labels.contains(kNodeGroupLabel)) {
    group_.open.insert(absl::StrCat(kOpenLabelPrefix, kNodeGroupLabel));
  }
}

void GroupBuilder::ShowToAutoscaler() {
  Quantities& resources = group_.autoscaler_resources.emplace(group_.resources);
  std::erase_if(resources, [&](const auto& entry) {
    return IsDetectedByNode(entry.first) && !offered_.contains(entry.first);
  });
  Labels& labels = group_.autoscaler_labels.emplace(group_.labels);
  if (!model_label_is_offered_) labels.erase(kGpuModelLabel);
}

bool GroupBuilder::MayHave(const std::string& resource) const {
  return QuantityIn(group_.resources, resource) > 0 || group_.open.contains(resource);
}

// An override comes first, then a resource of the file's, then a label of the file's that names a model.
std::string GroupBuilder::StatedModel() const {
  const auto named_in = [](const Quantities& resources) -> std::string {
    for (const auto& [name, amount] : resources) {
      if (amount > 0 && name.starts_with(kModelResourcePrefix)) return name.substr(name.find(':') + 1);
    }
    return "";
  };
  std::string stated = named_in(overrides_.resources);
  if (stated.empty() && overrides_.labels.contains(kGpuModelLabel))
    stated = overrides_.labels.at(kGpuModelLabel);
  if (stated.empty()) stated = named_in(group_.resources);
  if (!stated.empty()) return GpuModelIn(stated).empty() ? stated : GpuModelIn(stated);
  return group_.labels.contains(kGpuModelLabel) ? GpuModelIn(group_.labels.at(kGpuModelLabel)) : "";
}

void GroupBuilder::SettleModel(const std::string& detected) {
  const bool has_other = MayHave("TPU") || MayHave("HPU") || MayHave("NPU") || MayHave("RBLN");
  if (!MayHave("GPU") && !MayHave("neuron_cores") && !has_other) return;
  std::string model = StatedModel();
  if (model.empty() && (MayHave("GPU") || has_other)) model = detected;
  if (model.empty() && !MayHave("GPU") && !has_other) model = kNeuronModel;
  if (model.empty()) {
    group_.open.insert(kOpenModel);
    return;
  }
  Offer(kModelResourcePrefix + model, 1);
  if (!LabelFault(kGpuModelLabel, model)) group_.labels.try_emplace(kGpuModelLabel, model);
}

void GroupBuilder::OfferLabels(const MaybeInput& labels) {
  for (const auto& [key, value] : EntriesOf(labels)) OfferLabel(key, value.Text(), value.location());
}

absl::Status GroupBuilder::OfferChosenInstanceType() {
  if (!overrides_.instance_type) return absl::OkStatus();
  const absl::StatusOr<NodeShape> shape = import_.instance_types.ShapeOf(*overrides_.instance_type);
  if (!shape.ok())
    return SourceLocation{Flag("instance_type", *overrides_.instance_type)}.Error(MessageOf(shape.status()));
  const bool gpus_off = Has("GPU") && group_.resources["GPU"] == 0;
  for (const auto& [resource, amount] : shape->resources) {
    if (!gpus_off || !resource.starts_with("accelerator_type:")) Offer(resource, amount);
  }
  if (!gpus_off) group_.labels.insert(shape->labels.begin(), shape->labels.end());
  return absl::OkStatus();
}

void GroupBuilder::OfferMachine(const InstanceType& machine) {
  for (const auto& [resource, amount] : AdvertisedShape(machine).resources) {
    if (!resource.starts_with(kModelResourcePrefix)) Offer(resource, amount);
  }
}

void GroupBuilder::LeaveOpen(const std::string& resource, std::optional<double> likely) {
  if (Has(resource) || (resource == "GPU" && VisibleGpusOf(group_) == 0)) return;
  group_.open.insert(resource);
  if (likely) group_.likely[resource] = *likely;
}

int64_t GroupBuilder::ReadBound(const Input& replicas, const std::string& field) {
  // Templates often put one variable in all three fields, and one override should then do.
  const std::string variable = VariableIn(replicas.value().text);
  if (overrides_.count && !variable.empty()) {
    import_.Note(replicas.location(),
                 absl::StrCat("took ", variable, " to mean ", CountOf(*overrides_.count, "node"),
                              ", like the count; ", Flag(field), " changes that"));
    return *overrides_.count;
  }
  return int64_t{ReadCount(replicas, Flag(field))} * group_.nodes_per_replica;
}

absl::Status GroupBuilder::SetSize(const SizeFields& size) {
  if (overrides_.nodes_per_replica) {
    group_.nodes_per_replica = *overrides_.nodes_per_replica;
  } else if (size.nodes_per_replica) {
    group_.nodes_per_replica = ReadCount(*size.nodes_per_replica, Flag("nodes_per_replica"));
    if (group_.nodes_per_replica == 0) {
      import_.Note(size.nodes_per_replica->location(), "took 0 for the default of 1");
      group_.nodes_per_replica = 1;
    }
  }
  for (const auto& [field, nodes] :
       {std::pair{"count", overrides_.count}, {"min", overrides_.min}, {"max", overrides_.max}}) {
    if (!nodes) continue;
    const SourceLocation location{Flag(field, absl::StrCat(*nodes))};
    if (is_head_ && *nodes == 0) return location.Error("this group holds the head, so it needs a node");
    if (*nodes % group_.nodes_per_replica != 0) {
      return location.Error(absl::StrCat("this counts nodes, and the group has ", group_.nodes_per_replica,
                                         " in each replica"));
    }
  }
  // A variable here is the one to report, since overriding the count also settles the limits.
  if (size.replicas && !overrides_.count) RefuseVariable(*size.replicas, Flag("count"));
  PGSIM_RETURN_IF_ERROR(SetLimits(size));
  return SetCount(size);
}

// NOLINTNEXTLINE(bugprone-easily-swappable-parameters): the order of a group's fields in every format.
absl::Status GroupBuilder::SetSize(int count, int least, int most, int nodes_per_replica) {
  group_.nodes_per_replica = nodes_per_replica;
  // A group of fixed size stays one when its count is overridden.
  if (least == most && overrides_.count) least = most = *overrides_.count;
  PGSIM_RETURN_IF_ERROR(SetSize({.default_min = least, .default_max = most - (is_head_ ? 1 : 0)}));
  if (!overrides_.count) group_.count = std::clamp(count, group_.min_count, group_.max_count);
  group_.idle_timeout_seconds = overrides_.idle_timeout;
  return absl::OkStatus();
}

absl::Status GroupBuilder::SetLimits(const SizeFields& size) {
  const int head = is_head_ ? 1 : 0;
  int64_t least = overrides_.min.value_or(size.default_min);
  int64_t most = overrides_.max ? *overrides_.max : int64_t{size.default_max} + head;
  if (!overrides_.min && size.min) least = ReadBound(*size.min, "min");
  if (!overrides_.max && size.max) most = ReadBound(*size.max, "max") + head;
  least = std::max<int64_t>(least, head);
  if (overrides_.count && !overrides_.min) least = std::min<int64_t>(least, *overrides_.count);
  if (overrides_.count && !overrides_.max) most = std::max<int64_t>(most, *overrides_.count);
  if (overrides_.min && !overrides_.max) most = std::max(most, least);
  if (overrides_.max && !overrides_.min) least = std::min(least, most);
  if (least > most) {
    const SourceLocation location = overrides_.min ? SourceLocation{Flag("min", absl::StrCat(least))}
                                    : size.min     ? size.min->location()
                                                   : group_.location;
    return location.Error(absl::StrCat("the minimum of ", CountOf(least, "node"), " is above the maximum of ",
                                       most, "; change one, or give ", Flag("max")));
  }
  group_.min_count = Saturated(least);
  group_.max_count = Saturated(most);
  return absl::OkStatus();
}

absl::Status GroupBuilder::SetCount(const SizeFields& size) {
  int64_t wanted = overrides_.count.value_or(group_.min_count);
  if (!overrides_.count && size.replicas) wanted = ReadBound(*size.replicas, "count");
  group_.count = std::clamp(Saturated(wanted), group_.min_count, group_.max_count);
  if (group_.count > kMaxNodes)
    return group_.location.Error(absl::StrCat("more than the limit of ", kMaxNodes, " nodes"));
  if (group_.count == wanted) return absl::OkStatus();
  const std::string limit = wanted < group_.count ? "minimum" : "maximum";
  if (overrides_.count) {
    return SourceLocation{Flag("count", absl::StrCat(wanted))}.Error(
        absl::StrCat("the ", limit, " is set to ", group_.count));
  }
  import_.Note(LocationOf(size.replicas),
               absl::StrCat(Quoted(group_.name), " starts with its ", limit, " of ",
                            CountOf(group_.count, "node"), ", not with ", wanted));
  return absl::OkStatus();
}

void GroupBuilder::SetIdleTimeout(const MaybeInput& timeout, int unit, double default_seconds) {
  group_.idle_timeout_seconds = overrides_.idle_timeout.value_or(default_seconds);
  if (overrides_.idle_timeout || !timeout || RefuseVariable(*timeout, Flag("idle_timeout"))) return;
  const std::optional<double> units = AmountIfReadable(timeout);
  if (!units || absl::ascii_isalpha(timeout->value().text.back())) timeout->FailType("a number, not below 0");
  group_.idle_timeout_seconds = std::min(units.value_or(0) * unit, kMaxSeconds);
}

// Ray detects no more GPUs than its list has.
void GroupBuilder::KeepVisibleGpus() {
  const std::optional<int> visible = VisibleGpusOf(group_);
  if (!visible) return;
  if (QuantityIn(group_.resources, "GPU") > *visible && !overrides_.resources.contains("GPU"))
    group_.resources["GPU"] = *visible;
  const double gpus = QuantityIn(group_.resources, "GPU");
  if (gpus == 0 || gpus > *visible) group_.environment.clear();
}

void GroupBuilder::Finish(const std::string& why_open) {
  KeepVisibleGpus();
  if (group_.autoscaler_resources && group_.open.contains(kOpenCustomResources)) {
    for (const auto& [resource, amount] : overrides_.resources) {
      if (!IsDetectedByNode(resource) && !offered_.contains(resource))
        group_.autoscaler_resources->erase(resource);
    }
  }
  // With an open model the two stay apart, for whoever states it in the imported scenario.
  if (group_.autoscaler_resources == group_.resources && !group_.open.contains(kOpenModel))
    group_.autoscaler_resources.reset();
  if (group_.autoscaler_labels == group_.labels) group_.autoscaler_labels.reset();
  // The rest is seldom asked for, and is named when it is.
  std::vector<std::string> open;
  for (const std::string& name : group_.open) {
    if (name == "CPU" || name == "memory" || name == "GPU") open.push_back(name);
  }
  if (!open.empty() && !why_open.empty()) {
    std::vector<std::string> flags;
    for (const std::string& resource : open) flags.push_back(SuggestedOverride(group_, resource));
    import_.Note(group_.location,
                 absl::StrCat(Quoted(group_.name), " leaves ", ListOf(open), " open: ", why_open,
                              "; if it matters, give ", absl::StrJoin(flags, " ")));
  }
  import_.cluster.groups.push_back(std::move(group_));
}

}  // namespace pgsim::sim
