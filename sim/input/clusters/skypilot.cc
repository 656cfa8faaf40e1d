#include "sim/input/clusters/skypilot.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sim/base/limits.h"
#include "sim/base/quantity.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/gpu_model.h"
#include "sim/input/clusters/group_builder.h"
#include "sim/input/clusters/keys.h"
#include "sim/input/clusters/ray_environment.h"
#include "sim/input/clusters/ray_start.h"
#include "sim/scenario/open_names.h"

namespace pgsim::sim {
namespace {

// From the schemas of SkyPilot 0.14, with the keys that older tasks have.
KnownKeys SkyTaskKeys() {
  return {.shaping = {"resources", "num_nodes"},
          .harmless = {"name",
                       "run",
                       "setup",
                       "envs",
                       "config",
                       "experimental",
                       "workdir",
                       "event_callback",
                       "file_mounts",
                       "file_mounts_mapping",
                       "service",
                       "pool",
                       "secrets",
                       "managed_secrets",
                       "inputs",
                       "outputs",
                       "volumes",
                       "volume_mounts",
                       "api_server_access",
                       "_metadata"},
          .misplaced = {"accelerators", "cpus", "memory", "instance_type"},
          .is_closed = true};
}

KnownKeys SkyResourceKeys() {
  return {.shaping = {"accelerators", "cpus", "memory", "instance_type", "any_of", "ordered"},
          .harmless = {"cloud",
                       "region",
                       "zone",
                       "infra",
                       "use_spot",
                       "job_recovery",
                       "spot_recovery",
                       "volumes",
                       "disk_size",
                       "disk_tier",
                       "ephemeral_storage",
                       "network_tier",
                       "local_disk",
                       "max_hourly_cost",
                       "ports",
                       "labels",
                       "accelerator_args",
                       "image_id",
                       "autostop",
                       "priority",
                       "priority_class"},
          .misplaced = {"num_nodes"},
          .is_closed = true};
}

// One kind of machine that SkyPilot may choose.
struct SkyMachine {
  Quantities amounts;
  Quantities at_least;  // As with `32+`.
  std::string device;   // The resource of its accelerators, if it has any.
  std::string model;
};

// `32`, or `32+` for at least that. Memory is in GiB unless it has a unit, and every unit is a power of 1024.
void ReadSkyAmount(const std::string& resource, const MaybeInput& field, SkyMachine& machine) {
  if (!field || !VariableIn(field->Text()).empty()) return;
  std::string text = absl::AsciiStrToUpper(field->Text());
  const bool is_least = text.ends_with('+');
  if (is_least) text.pop_back();
  if (resource == "memory") {
    text = absl::StrReplaceAll(text, {{"I", ""}, {"B", ""}});
    if (text.ends_with('X')) return;  // A multiple of the CPUs, and a lower bound.
    text += !text.empty() && absl::ascii_isalpha(text.back()) ? "i" : "Gi";
  }
  const double amount = ParseQuantity(text).value_or(0);
  if (amount <= 0) return field->FailType("an amount such as 32 or 32+");
  (is_least ? machine.at_least : machine.amounts)[resource] =
      resource == "memory" ? AdvertisedShape({.ram_bytes = amount}).resources.at("memory")
                           : RoundedUp(amount);
}

// `L4:4`, `L4`, or a choice by memory such as `nvidia:80GB+:8`.
void ReadSkyAccelerator(const std::string& text, const Input& field, SkyMachine& machine) {
  const std::vector<std::string> parts = absl::StrSplit(text, ':');
  const std::string name = absl::AsciiStrToLower(parts.front());
  machine.device = name.starts_with("tpu")                                          ? "TPU"
                   : name.starts_with("trainium") || name.starts_with("inferentia") ? "neuron_cores"
                   : name.starts_with("gaudi")                                      ? "HPU"
                                                                                    : "GPU";
  machine.model = machine.device == "GPU" ? GpuModelIn(parts.front()) : "";
  const std::string last(absl::StripAsciiWhitespace(parts.back()));
  double count = 1;
  if (!VariableIn(text).empty() && (parts.size() == 1 || !VariableIn(last).empty())) return;
  if (parts.size() > 1 && !absl::StrContains(absl::AsciiStrToUpper(last), "B") &&
      (!absl::SimpleAtod(last, &count) || !(count > 0) || count > kMaxDevicesPerNode))
    return field.FailType("an accelerator and a count, such as L4:4");
  // Ray counts the cores of other chips, and what a share of a GPU shows as is up to the cloud.
  if (machine.device == "GPU" && count == std::floor(count)) machine.amounts["GPU"] = count;
}

std::vector<std::string> SkyAccelerators(const Input& field) {
  std::vector<std::string> texts;
  if (!field.is_map()) {
    for (const Input& item : field.OneOrMore()) texts.push_back(item.Text());
    return texts;
  }
  // `{A100:8, H100:8}` is a set to YAML, which is a map without values.
  for (size_t entry = 0; entry < field.value().keys.size(); ++entry) {
    const Value& count = field.value().items[entry];
    if (!count.is_scalar()) field.FailType("accelerators and counts, such as {L4: 4}");
    texts.push_back(field.value().keys[entry].text +
                    (count.kind == Value::Kind::kNull ? "" : ":" + count.text));
  }
  return texts;
}

// A candidate of `any_of` or `ordered` takes from the map around it what it does not say.
void AddSkyMachines(const MaybeInput& own, const MaybeInput& common, Import& import,
                    std::vector<SkyMachine>& machines) {
  const auto field = [&](const char* key) {
    return own && own->value().Find(key) != nullptr ? Child(own, key) : Child(common, key);
  };
  SkyMachine machine;
  ReadSkyAmount("CPU", field("cpus"), machine);
  ReadSkyAmount("memory", field("memory"), machine);
  const MaybeInput type = field("instance_type");
  if (const InstanceType* known = type ? import.instance_types.Find(type->Text()) : nullptr) {
    machine.amounts = AdvertisedShape(*known).resources;
    std::erase_if(machine.amounts,
                  [](const auto& entry) { return entry.first.starts_with(kModelResourcePrefix); });
    machine.model = known->accelerator;
  } else if (type) {
    machine.device = "GPU";
  }
  const MaybeInput accelerators = field("accelerators");
  const std::vector<std::string> choices =
      accelerators ? SkyAccelerators(*accelerators) : std::vector<std::string>();
  if (choices.empty()) machines.push_back(machine);
  for (const std::string& text : choices) {
    if (accelerators) ReadSkyAccelerator(text, *accelerators, machines.emplace_back(machine));
    if (machines.back().device == "TPU")
      import.Refuse(LocationOf(accelerators), "accelerators",
                    "a TPU slice may have several hosts, and pgsim reads it as one node");
  }
}

std::vector<SkyMachine> ReadSkyMachines(const MaybeInput& resources, Import& import) {
  CheckKeys(resources, SkyResourceKeys(), import);
  std::vector<SkyMachine> machines;
  for (const char* key : {"any_of", "ordered"}) {
    for (const Input& candidate : ItemsOf(Child(resources, key))) {
      CheckKeys(candidate, SkyResourceKeys(), import);
      AddSkyMachines(candidate, resources, import, machines);
    }
  }
  if (machines.empty()) AddSkyMachines(std::nullopt, resources, import, machines);
  return machines;
}

// The amount that all of them have, if there is one.
std::optional<double> CommonAmount(const std::vector<SkyMachine>& machines, const std::string& resource) {
  const double amount = QuantityIn(machines.front().amounts, resource);
  const auto has_it = [&](const SkyMachine& machine) {
    return QuantityIn(machine.amounts, resource) == amount;
  };
  return amount > 0 && std::ranges::all_of(machines, has_it) ? std::optional(amount) : std::nullopt;
}

void OfferSkyMachines(const std::vector<SkyMachine>& machines, const std::set<std::string>& unknown,
                      GroupBuilder& builder) {
  std::set<std::string> resources = unknown;
  resources.insert({"CPU", "memory"});
  std::set<std::string> models;
  for (const SkyMachine& machine : machines) {
    for (const auto& [resource, amount] : machine.amounts) resources.insert(resource);
    if (!machine.device.empty()) resources.insert(machine.device);
    models.insert(machine.model);
  }
  for (const std::string& resource : resources) {
    const std::optional<double> common = CommonAmount(machines, resource);
    if (common && !unknown.contains(resource)) builder.Offer(resource, *common);
    const double likely = std::max(QuantityIn(machines.front().amounts, resource),
                                   QuantityIn(machines.front().at_least, resource));
    builder.LeaveOpen(resource, likely > 0 ? std::optional(likely) : std::nullopt);
  }
  builder.SettleModel(models.size() == 1 ? *models.begin() : "");
}

// With the variables whose values the task gives, unless the script assigns them itself.
std::string WithSkyVariables(std::string script, const StartVariables& variables) {
  for (const auto& [name, variable] : variables) {
    if (!variable.value || absl::StrContains(script, name + "=")) continue;
    absl::StrReplaceAll({{"${" + name + "}", *variable.value}}, &script);
    for (const char* after : {" ", "\n", "\"", "}", ",", ";", "\\"})
      absl::StrReplaceAll({{"$" + name + after, *variable.value + after}}, &script);
  }
  return script;
}

// Every node runs the same script, which starts the head with one command and the workers with another.
std::string WithoutOtherStarts(const std::string& script, bool is_head) {
  const std::vector<std::string> lines = absl::StrSplit(absl::StrReplaceAll(script, {{"\\\n", " "}}), '\n');
  std::string kept;
  for (const std::string& line : lines) {
    const bool starts_head = absl::StrContains(line, "--head");
    const bool is_other = is_head ? !starts_head && absl::StrContains(line, "--address") : starts_head;
    if (!absl::StrContains(line, "ray start") || !is_other) absl::StrAppend(&kept, line, "\n");
  }
  return kept;
}

absl::Status BuildSkyGroup(const Input& task, const std::vector<SkyMachine>& machines, int count,
                           GroupBuilder& builder) {
  PGSIM_RETURN_IF_ERROR(builder.SetSize(count, count, count));
  StartVariables variables;
  for (const auto& [name, value] : EntriesOf(Child(task, "envs")))
    variables[name] = {IfLiteral(value.Text()), value.location()};
  if (const std::optional<double> gpus = CommonAmount(machines, "GPU"))
    variables["SKYPILOT_NUM_GPUS_PER_NODE"] = {Decimal(*gpus), task.location()};
  const MaybeInput run = Child(task, "run");
  const std::string script = WithoutOtherStarts(
      WithSkyVariables(JoinedText(Child(task, "setup"), '\n') + JoinedText(run, '\n'), variables),
      builder.is_head());
  const std::set<std::string> unknown = OfferStartFlags(script, run.value_or(task), builder);
  if (!absl::StrContains(script, "ray start") &&
      !absl::StrContains(script, "sky_templates/ray/start_cluster")) {
    builder.LeaveOpen(kOpenCustomResources);
    builder.LeaveOpen(kOpenLabels);
  }
  // What the script assigns after `ray start` is for the job.
  const size_t start = std::min(script.find("ray start"), script.find("start_cluster"));
  if (start != script.npos) AddScriptVariables(script.substr(0, start), LocationOf(run), variables);
  ApplyOverrideVariables(variables, builder);
  ApplyVariables(variables, builder);
  PGSIM_RETURN_IF_ERROR(builder.OfferChosenInstanceType());
  OfferSkyMachines(machines, unknown, builder);
  builder.Finish("SkyPilot chooses the machine");
  return absl::OkStatus();
}

void RefuseLoneHead(const Input& task, Import& import) {
  const std::string script = JoinedText(Child(task, "setup"), '\n') + JoinedText(Child(task, "run"), '\n');
  const auto count = [&](const char* word) {
    return std::vector<std::string>(absl::StrSplit(script, word)).size() - 1;
  };
  if (count("ray start") > 0 && count("ray start") <= count("--head"))
    import.Refuse(LocationOf(Child(task, "run")), "run",
                  "`ray start` only starts the head here, so no worker joins");
}

bool HoldsKey(const Value& value, const std::string& key) {
  return value.Find(key) != nullptr ||
         std::ranges::any_of(value.items, [&](const Value& item) { return HoldsKey(item, key); });
}

}  // namespace

bool IsSkyPilotTask(const Value& document) {
  const auto has_any = [](const Value* map, const std::vector<std::string>& keys) {
    return map != nullptr &&
           std::ranges::any_of(keys, [&](const auto& key) { return map->Find(key) != nullptr; });
  };
  if (has_any(&document, {"apiVersion", "nodes", "steps"})) return false;
  return has_any(document.Find("resources"),
                 {"accelerators", "cpus", "infra", "cloud", "instance_type", "any_of", "ordered"}) ||
         (has_any(&document, {"num_nodes", "resources"}) && has_any(&document, {"run", "setup"}));
}

absl::Status ReadSkyPilotTask(const Input& task, Import& import) {
  CheckKeys(task, SkyTaskKeys(), import);
  for (const char* key : {"config", "experimental"}) {
    if (const MaybeInput config = Child(task, key); config && HoldsKey(config->value(), "resources"))
      import.Refuse(config->location(), key, "this changes the resources of the pods, which is not modelled");
  }
  const std::vector<SkyMachine> machines = ReadSkyMachines(Child(task, "resources"), import);
  const MaybeInput size = Child(task, "num_nodes");
  const bool is_variable = size && !VariableIn(size->value().text).empty();
  std::vector<std::pair<std::string, SourceLocation>> groups = {{"head", task.location()}};
  const int workers = size && !is_variable ? size->Integer(1, kMaxNodes) - 1 : 0;
  if (workers > 0 || is_variable) groups.emplace_back("worker", LocationOf(size));
  PGSIM_ASSIGN_OR_RETURN(const std::vector<std::string> names, import.DeclareGroups(groups));
  if (is_variable && !import.overrides.OfGroup("worker").count)
    RefuseVariable(*size, SetFlag("worker", "count", "..."));
  if (names.size() > 1) RefuseLoneHead(task, import);
  for (size_t index = 0; index < names.size(); ++index) {
    GroupBuilder builder(import, names[index], groups[index].second);
    PGSIM_RETURN_IF_ERROR(BuildSkyGroup(task, machines, index == 0 ? 1 : workers, builder));
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
