#include "sim/input/clusters/node_words.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/gpu_model.h"
#include "sim/input/clusters/group_builder.h"
#include "sim/input/documents/documents.h"

namespace pgsim::sim {
namespace {

constexpr const char* kDigits = "0123456789";

// What one `--nodes` says.
struct DescribedNodes {
  SourceLocation location;
  std::string name;
  bool is_head = false;
  std::string model;
  GroupOverrides fields;
  std::set<std::string> given;
};

// `96cpu` is `96` and `cpu`.
std::pair<std::string, std::string> NumberAndWord(const std::string& part) {
  const size_t end = std::min(part.find_first_not_of("0123456789."), part.size());
  return {part.substr(0, end), std::string(absl::StripAsciiWhitespace(part.substr(end)))};
}

// The resource that a word after a number stands for, or nothing.
std::string ResourceCalled(const std::string& word) {
  const std::string lower(absl::StripSuffix(absl::AsciiStrToLower(word), "s"));
  if (lower == "cpu" || lower == "vcpu" || lower == "core") return "CPU";
  if (lower == "neuron" || lower == "neuron_core") return "neuron_cores";
  const std::string upper = absl::AsciiStrToUpper(lower);
  return IsDeviceResource(upper, *kNewestRelease) ? upper : "";
}

// `512gb` and `512GiB RAM` as a quantity spells them; or nothing, if the word is no unit of memory.
std::string MemoryUnitIn(const std::string& word) {
  const std::string lower =
      absl::StrReplaceAll(absl::AsciiStrToLower(word), {{"memory", ""}, {"mem", ""}, {"ram", ""}, {" ", ""}});
  for (const char* unit : {"M", "MB", "Mi", "MiB", "G", "GB", "Gi", "GiB", "T", "TB", "Ti", "TiB"}) {
    if (absl::EqualsIgnoreCase(lower, unit)) return unit;
  }
  return "";
}

class NodeDescription {
 public:
  NodeDescription(const std::string& text, Import& import)
      : import_(import), text_(text), nodes_{.location = {"--nodes " + Printable(text)}} {}

  absl::StatusOr<DescribedNodes> Read() && {
    const std::string spelled = absl::StrReplaceAll(text_, {{"\xc3\x97", "x"}});
    for (const absl::string_view part : absl::StrSplit(spelled, ',')) {
      PGSIM_RETURN_IF_ERROR(AddPart(std::string(absl::StripAsciiWhitespace(part))));
    }
    PGSIM_RETURN_IF_ERROR(SettleGpus());
    if (nodes_.fields.resources.empty() && !nodes_.fields.instance_type)
      return nodes_.location.Error("say what a node has, as in 2x8gpu,96cpu");
    return std::move(nodes_);
  }

 private:
  absl::Status Once(const std::string& what) {
    if (nodes_.given.insert(what).second) return absl::OkStatus();
    return nodes_.location.Error(
        absl::StrCat(what, " is given twice; for another group of nodes, repeat --nodes"));
  }

  absl::Status Set(const std::string& field, const std::string& text) {
    PGSIM_RETURN_IF_ERROR(Once(std::string(absl::StripPrefix(field, "resources."))));
    const Value value{.kind = Value::Kind::kText, .text = text};
    Reading reading{nodes_.location.file};
    SetGroupField(field, Input(value, reading, field), nodes_.fields);
    return reading.status;
  }

  absl::Status SetModel(const std::string& model) {
    PGSIM_RETURN_IF_ERROR(Once("the model"));
    nodes_.model = GpuModelIn(model).empty() ? model : GpuModelIn(model);
    if (!model.empty() && !LabelFault(kGpuModelLabel, nodes_.model)) return absl::OkStatus();
    return nodes_.location.Error("write the model as Ray does, such as A100");
  }

  absl::Status SetInstanceType(const std::string& name) {
    const absl::StatusOr<NodeShape> shape = import_.instance_types.ShapeOf(name);
    return shape.ok() ? Set("instance_type", name) : nodes_.location.Error(MessageOf(shape.status()));
  }

  // Takes `2x` or `0-8x` from the start of a part.
  absl::Status TakeCount(std::string& part) {
    const size_t end = part.find_first_not_of("0123456789-. ");
    if (end == 0 || end == part.npos || absl::ascii_tolower(part[end]) != 'x') return absl::OkStatus();
    const std::string count = absl::StrReplaceAll(part.substr(0, end), {{" ", ""}, {"..", "-"}});
    part = std::string(absl::StripAsciiWhitespace(part.substr(end + 1)));
    const size_t dash = count.find('-', 1);
    if (dash == count.npos) return Set("count", count);
    PGSIM_RETURN_IF_ERROR(Set("min", count.substr(0, dash)));
    return Set("max", count.substr(dash + 1));
  }

  absl::Status AddSetting(const std::string& key, const std::string& value) {
    if (key == "model" || key == "accelerator_type") return SetModel(value);
    if (key == "instance_type") return SetInstanceType(value);
    if (key != "name") return Set(ResourceCalled(key).empty() ? key : ResourceCalled(key), value);
    nodes_.name = value;
    return value.empty() ? nodes_.location.Error("a group needs a name") : Once("the name");
  }

  absl::Status AddAmount(const std::string& number, std::string word) {
    if (const std::string unit = MemoryUnitIn(word); !unit.empty()) return Set("memory", number + unit);
    const std::string written = number + word;
    if (word.size() > 1 && absl::ascii_tolower(word[0]) == 'x' && absl::ascii_isdigit(word[1]))
      return nodes_.location.Error("the count is given twice; for another group of nodes, repeat --nodes");
    if (word.starts_with('x') || word.starts_with('X'))
      word = std::string(absl::StripAsciiWhitespace(word.substr(1)));
    if (const std::string resource = ResourceCalled(word); !resource.empty()) return Set(resource, number);
    if (!IsGpuModel(word)) return UnknownPart(written);
    PGSIM_RETURN_IF_ERROR(Set("GPU", number));
    return SetModel(word);
  }

  absl::Status AddPart(std::string part) {
    const bool was_empty = part.empty();
    const size_t size = part.size();
    if (!has_count_) PGSIM_RETURN_IF_ERROR(TakeCount(part));
    const bool counts = part.size() < size;
    has_count_ |= counts;
    if (part.empty()) return was_empty ? nodes_.location.Error("a part is empty") : absl::OkStatus();
    if (const size_t equals = part.find('='); equals != part.npos) {
      return AddSetting(std::string(absl::StripAsciiWhitespace(part.substr(0, equals))),
                        std::string(absl::StripAsciiWhitespace(part.substr(equals + 1))));
    }
    if (absl::EqualsIgnoreCase(part, "head")) {
      nodes_.is_head = true;
      return absl::OkStatus();
    }
    if (import_.instance_types.Find(part) != nullptr) return SetInstanceType(part);
    if (const auto [number, word] = NumberAndWord(part); !number.empty()) return AddAmount(number, word);
    if (const size_t colon = part.find(':');
        colon != part.npos && part.find_first_not_of(kDigits, colon + 1) == part.npos)
      return AddAmount(part.substr(colon + 1), part.substr(0, colon));
    if (counts && !ResourceCalled(part).empty()) {
      return nodes_.location.Error(absl::StrCat(
          "the number before x counts nodes; say how much each has, as in 2x8", absl::AsciiStrToLower(part)));
    }
    if (!IsGpuModel(part)) return UnknownPart(part);
    counts_model_ = counts;
    return SetModel(part);
  }

  absl::Status UnknownPart(const std::string& part) const {
    if (SyntaxOf(part) != Syntax::kUnnamed || absl::StrContains(part, '/'))
      return nodes_.location.Error("this looks like a file; give that with --cluster");
    if (absl::ascii_isalpha(part[0]) && part.find_first_of(".-_") != part.npos)
      return nodes_.location.Error(MessageOf(import_.instance_types.ShapeOf(part).status()));
    return nodes_.location.Error(
        absl::StrCat("cannot read ", Quoted(part),
                     "; write parts such as 8gpu, 96cpu, 512GiB, H100, model=NAME, p5.48xlarge, RESOURCE=4, "
                     "labels.KEY=VALUE or head, with commas between them"));
  }

  // In `8xH100`, as everywhere, the number counts GPUs.
  absl::Status SettleGpus() {
    GroupOverrides& fields = nodes_.fields;
    const bool has_devices = std::ranges::any_of(fields.resources, [](const auto& entry) {
      return entry.second > 0 && IsDeviceResource(entry.first, *kNewestRelease);
    });
    if (nodes_.model.empty() || has_devices) return absl::OkStatus();
    if (fields.instance_type && import_.instance_types.Find(*fields.instance_type)->gpus > 0)
      return absl::OkStatus();
    const int count = fields.count.value_or(0);
    if (!counts_model_ || !fields.count || fields.resources.contains("GPU"))
      return nodes_.location.Error(absl::StrCat("say how many a node has, as in 2x8x", nodes_.model));
    fields.resources["GPU"] = count;
    import_.Note(nodes_.location,
                 absl::StrCat("read as one node with ", CountOf(count, "GPU"), "; for ",
                              CountOf(count, "node"), " with one each, write ", count, "x1x", nodes_.model));
    fields.count.reset();
    return absl::OkStatus();
  }

  Import& import_;
  const std::string& text_;
  DescribedNodes nodes_;
  bool has_count_ = false;
  bool counts_model_ = false;  // The count stands right before a model.
};

std::string DefaultNameOf(const DescribedNodes& nodes, const InstanceTypes& types) {
  if (nodes.is_head) return "head";
  Quantities resources = nodes.fields.resources;
  if (nodes.fields.instance_type)
    resources.merge(AdvertisedShape(*types.Find(*nodes.fields.instance_type)).resources);
  for (const auto& [resource, amount] : resources) {
    if (amount > 0 && IsDeviceResource(resource, *kNewestRelease))
      return absl::AsciiStrToLower(resource.substr(0, resource.find('_')));
  }
  return "cpu";
}

std::vector<std::pair<std::string, SourceLocation>> NameDescribed(const std::vector<DescribedNodes>& groups,
                                                                  const InstanceTypes& types) {
  std::set<std::string> taken;
  for (const DescribedNodes& nodes : groups) taken.insert(nodes.name);
  std::vector<std::pair<std::string, SourceLocation>> names;
  for (const DescribedNodes& nodes : groups) {
    std::string name = nodes.name;
    for (int use = 1; name.empty(); ++use) {
      const std::string next = DefaultNameOf(nodes, types) + (use == 1 ? "" : std::to_string(use));
      if (taken.insert(next).second) name = next;
    }
    names.emplace_back(name, nodes.location);
  }
  return names;
}

absl::Status BuildDescribed(const DescribedNodes& nodes, GroupBuilder& builder) {
  const GroupOverrides& fields = nodes.fields;
  const int least = fields.min.value_or(fields.count.value_or(fields.max ? 0 : 1));
  const int most = fields.max.value_or(std::max(least, fields.count.value_or(0)));
  const int count = fields.count.value_or(least);
  if (least > count || count > most) return nodes.location.Error("the minimum is above the maximum");
  if (builder.is_head() && count == 0) {
    return nodes.location.Error(
        "the head is in this group, so it needs a node; start it at 1, or add --nodes head,8cpu");
  }
  if (least % fields.nodes_per_replica.value_or(1) != 0 || most % fields.nodes_per_replica.value_or(1) != 0)
    return nodes.location.Error("the counts must be multiples of nodes_per_replica");
  PGSIM_RETURN_IF_ERROR(builder.SetSize(count, least, most, fields.nodes_per_replica.value_or(1)));
  NodeGroup& group = builder.group();
  builder.import().cluster.autoscaling |= group.max_count > group.min_count;
  if (!group.idle_timeout_seconds) group.idle_timeout_seconds = fields.idle_timeout;
  if (!group.boot_seconds) group.boot_seconds = fields.boot_time;
  if (!group.price) group.price = fields.price;
  for (const auto& [resource, amount] : fields.resources) builder.Offer(resource, amount);
  for (const auto& [key, value] : fields.labels) builder.OfferLabel(key, value, nodes.location);
  PGSIM_RETURN_IF_ERROR(builder.OfferChosenInstanceType());
  std::string model = nodes.model;
  if (fields.instance_type && !builder.overrides().instance_type) {
    const InstanceType& machine = *builder.import().instance_types.Find(*fields.instance_type);
    builder.OfferMachine(machine);
    if (model.empty()) model = machine.accelerator;
  }
  builder.LeaveOpen("CPU");
  builder.LeaveOpen("memory");
  builder.SettleModel(model);
  builder.Finish("");
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadNodeWords(const std::vector<std::string>& descriptions, Import& import) {
  std::vector<DescribedNodes> groups;
  for (const std::string& text : descriptions) {
    PGSIM_ASSIGN_OR_RETURN(groups.emplace_back(), NodeDescription(text, import).Read());
  }
  std::ranges::stable_partition(groups, &DescribedNodes::is_head);
  if (groups.size() > 1 && groups[1].is_head) return groups[1].location.Error("a cluster has one head");
  PGSIM_ASSIGN_OR_RETURN(const std::vector<std::string> names,
                         import.DeclareGroups(NameDescribed(groups, import.instance_types)));
  for (size_t index = 0; index < groups.size(); ++index) {
    GroupBuilder builder(import, names[index], groups[index].location);
    PGSIM_RETURN_IF_ERROR(BuildDescribed(groups[index], builder));
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
