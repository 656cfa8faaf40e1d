#include "sim/input/clusters/launcher.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/launcher_keys.h"
#include "sim/input/clusters/launcher_node.h"
#include "sim/input/clusters/ray_release.h"
#include "sim/input/clusters/shell.h"

namespace pgsim::sim {
namespace {

constexpr int kLauncherMaxWorkers = 2;
constexpr double kLauncherIdleSeconds = 300;

// The node types of a file that has none: the head's, then the workers'.
std::string DefaultNodeTypes(const std::string& provider) {
  if (provider == "aws")
    return "{ray.head.default: &t {node_config: {InstanceType: m5.large}}, ray.worker.default: *t}";
  if (provider == "gcp") {
    return "{ray_head_default: &t {resources: {CPU: 2}, node_config: {machineType: n1-standard-2}},"
           " ray_worker_small: *t}";
  }
  if (provider != "azure") return "{}";
  return "{ray.head.default: &t {resources: {CPU: 2}, node_config: {azure_arm_parameters: {vmSize: "
         "Standard_D2s_v3}}},"
         " ray.worker.default: *t}";
}

// The head's, then the workers'. One that is absent, a host name or a variable is unknown, and so empty.
std::vector<std::string> LocalAddresses(const MaybeInput& head, const std::vector<Input>& workers) {
  std::vector<MaybeInput> machines = {head};
  machines.insert(machines.end(), workers.begin(), workers.end());
  std::vector<std::string> addresses;
  std::set<std::string> seen;
  for (const MaybeInput& machine : machines) {
    const std::string text = machine ? machine->value().text : "";
    const bool is_address =
        std::ranges::count(text, '.') == 3 && text.find_first_not_of("0123456789.") == text.npos;
    if (machine && is_address && !seen.insert(text).second)
      machine->Fail(Quoted(text) + " is listed twice, but Ray starts one node on each machine");
    addresses.push_back(is_address ? text : "");
  }
  return addresses;
}

// Comments and messages do not count.
bool Runs(const MaybeInput& commands, const char* words) {
  return std::ranges::any_of(ShellCommands(JoinedText(commands, '\n')), [&](const ShellCommand& command) {
    return command.front() != "echo" && absl::StrContains(absl::StrJoin(command, " "), words);
  });
}

struct LauncherType {
  std::string name;
  SourceLocation location;
  LauncherNode node;
  SizeFields size;
  MaybeInput idle_timeout;
  int position = 0;
  MaybeInput docker;
  std::vector<std::string> addresses;
};

class LauncherReader {
 public:
  LauncherReader(const Input& config, Import& import)
      : config_(config),
        import_(import),
        provider_(TextOf(Descend(config, {"provider", "type"}))),
        defaults_(BuiltInYaml(DefaultNodeTypes(provider_), config.value())),
        defaults_reading_{config.location().file} {}

  absl::Status Read() {
    import_.cluster.autoscaling = true;
    CheckLauncherKeys(config_, import_);
    const std::vector<LauncherType> types = provider_ == "local" ? LocalTypes() : CloudTypes();
    if (!config_.ok()) return absl::OkStatus();
    std::vector<std::pair<std::string, SourceLocation>> written;
    for (const LauncherType& type : types) written.emplace_back(type.name, type.location);
    PGSIM_ASSIGN_OR_RETURN(const std::vector<std::string> names, import_.DeclareGroups(written));
    for (size_t index = 0; index < types.size(); ++index)
      PGSIM_RETURN_IF_ERROR(Build(types[index], names[index]));
    CheckAutoscaler();
    PGSIM_RETURN_IF_ERROR(CheckMinimums());
    CheckStartCommands();
    return absl::OkStatus();
  }

 private:
  void ReadMaxWorkers(int fallback) {
    const MaybeInput stated = Child(config_, "max_workers");
    import_.cluster.max_workers = import_.overrides.max_workers().value_or(fallback);
    if (stated && !import_.overrides.max_workers()) {
      import_.cluster.max_workers = ReadCount(*stated, SetFlag("", "max_workers", "..."));
    }
  }

  std::vector<LauncherType> CloudTypes() {
    ReadMaxWorkers(kLauncherMaxWorkers);
    if (!Child(config_, "max_workers") && !import_.overrides.max_workers()) {
      import_.Note(config_.location(),
                   "max_workers is missing, so Ray's default allows 2 workers of all types together");
    }
    const MaybeInput listed = Child(config_, "available_node_types");
    std::vector<LauncherType> types = ReadTypes(listed ? *listed : Input(defaults_, defaults_reading_));
    if (listed) {
      MoveHeadFirst(*listed, types);
      for (const char* old : {"min_workers", "head_node", "worker_nodes"}) {
        const MaybeInput field = Child(config_, old);
        if (field && (!field->value().items.empty() || AmountIfReadable(field) > 0.0)) {
          import_.Refuse(field->location(), old,
                         "this has no effect beside available_node_types; it belongs in a type");
        }
      }
    } else if (Child(config_, "head_node") || Child(config_, "worker_nodes")) {
      types.resize(2, {.location = config_.location(), .node = {provider_}});
      TakeLegacyType("head_node", "ray-legacy-head-node-type", types[0]);
      TakeLegacyType("worker_nodes", "ray-legacy-worker-node-type", types[1]);
      types[1].size.min = Child(config_, "min_workers");
      types[1].position = 1;
    } else if (types.empty()) {
      RequiredChild(config_, "available_node_types");
    } else {
      import_.Note(config_.location(),
                   "available_node_types is missing, so these are Ray's default types for " + provider_);
    }
    return types;
  }

  std::vector<LauncherType> ReadTypes(const Input& listed) {
    std::vector<LauncherType> types;
    for (const auto& [name, type] : EntriesOf(listed)) {
      CheckNodeTypeKeys(type, import_);
      types.push_back(
          {.name = name,
           .location = type.location(),
           .node = {provider_, Child(type, "resources"), Child(type, "labels"), Child(type, "node_config")},
           .size = {.min = Child(type, "min_workers"), .max = Child(type, "max_workers")},
           .idle_timeout = Child(type, "idle_timeout_s"),
           .position = static_cast<int>(types.size()),
           .docker = Child(type, "docker")});
    }
    return types;
  }

  void MoveHeadFirst(const Input& listed, std::vector<LauncherType>& types) {
    const MaybeInput stated = Child(config_, "head_node_type");
    const std::string head = stated                   ? stated->Text()
                             : defaults_.keys.empty() ? ""
                                                      : defaults_.keys.front().text;
    const auto found =
        std::find_if(types.begin(), types.end(), [&](const LauncherType& type) { return type.name == head; });
    if (found != types.end()) {
      if (!stated)
        import_.Note(listed.location(), "head_node_type is missing, so it is Ray's default, " + Quoted(head));
      std::rotate(types.begin(), found, found + 1);
      return;
    }
    std::vector<std::string> names;
    for (const LauncherType& type : types) names.push_back(type.name);
    if (!stated) return config_.Fail("head_node_type is missing; it must name one of available_node_types");
    stated->Fail(absl::StrCat(Quoted(head), " is not one of available_node_types", DidYouMean(head, names)));
  }

  void TakeLegacyType(const std::string& field, const std::string& name, LauncherType& type) {
    type.name = name;
    const MaybeInput node_config = Child(config_, field);
    if (!node_config || EntriesOf(node_config).empty()) {
      return import_.Note(config_.location(), field + " is empty, so it is the provider's default");
    }
    type.location = node_config->location();
    type.node = {
        .provider = provider_, .resources = Child(node_config, "resources"), .node_config = node_config};
  }

  // Ray has one type for all of these machines, but the head is started by other commands than the rest.
  std::vector<LauncherType> LocalTypes() {
    const MaybeInput provider = Child(config_, "provider");
    const bool is_managed = Child(provider, "coordinator_address").has_value();
    if (is_managed) RequiredChild(config_, "max_workers");
    const MaybeInput addresses = Child(provider, "worker_ips");
    const int machines = is_managed ? kNoMaximum : static_cast<int>(ItemsOf(addresses).size());
    ReadMaxWorkers(machines);
    int& most = import_.cluster.max_workers;
    if (!import_.overrides.max_workers()) most = std::min(most, machines);
    const MaybeInput stated = Child(config_, "min_workers");
    const bool is_variable = stated && !VariableIn(stated->value().text).empty();
    const int least = stated && !is_variable ? ReadCount(*stated, "") : is_managed ? 0 : machines;
    if (stated && least > most)
      import_.Note(stated->location(), "there can be only " + CountOf(most, "worker"));
    const std::vector<std::string> ips = LocalAddresses(Child(provider, "head_ip"), ItemsOf(addresses));
    return {
        {.name = "head", .location = LocationOf(provider), .node = {provider_}, .addresses = {ips.front()}},
        {.name = "worker",
         .location = LocationOf(addresses ? addresses : provider),
         .node = {provider_},
         .size = {.min = is_variable ? stated : std::nullopt, .default_min = std::min(least, most)},
         .position = 1,
         .addresses = std::vector(ips.begin() + 1, ips.end())}};
  }

  absl::Status Build(LauncherType type, const std::string& name) {
    GroupBuilder builder(import_, name, type.location);
    builder.group().configuration_index = type.position;
    // A minimum above the cluster's maximum gets a message of its own.
    const double least = std::min<double>(AmountIfReadable(type.size.min).value_or(0), kNoMaximum);
    type.size.default_max =
        builder.is_head() ? 0 : std::max(import_.cluster.max_workers, static_cast<int>(least));
    PGSIM_RETURN_IF_ERROR(builder.SetSize(type.size));
    if (builder.is_head() && least > 0) {
      import_.Note(LocationOf(type.size.min),
                   "the head counts towards this, as in autoscaler v2; v1 starts one node more");
    }
    if (type.idle_timeout) {
      builder.SetIdleTimeout(type.idle_timeout, 1, kLauncherIdleSeconds);
    } else {
      builder.SetIdleTimeout(Child(config_, "idle_timeout_minutes"), 60, kLauncherIdleSeconds);
    }
    const GroupOverrides& set = builder.overrides();
    is_resized_ = is_resized_ || set.count || set.min;
    type.node.start_commands =
        Child(config_, builder.is_head() ? "head_start_ray_commands" : "worker_start_ray_commands");
    type.node.variables = VariablesOfRole(builder.is_head() ? "head" : "worker", type.docker);
    if (std::ranges::any_of(type.addresses, [](const std::string& address) { return !address.empty(); }))
      builder.group().addresses = type.addresses;
    return FinishLauncherNode(type.node, builder);
  }

  // What the container's options, and then the start commands, set for the head or for a worker.
  StartVariables VariablesOfRole(const std::string& role, const MaybeInput& own_docker) const {
    std::vector<MaybeInput> sources;
    for (const MaybeInput& docker : {Child(config_, "docker"), own_docker})
      sources.insert(sources.end(), {Child(docker, "run_options"), Child(docker, role + "_run_options")});
    sources.push_back(Child(config_, role + "_start_ray_commands"));
    StartVariables variables;
    for (const MaybeInput& source : sources) {
      if (source) AddScriptVariables(JoinedText(source, '\n'), source->location(), variables);
    }
    return variables;
  }

  void CheckAutoscaler() {
    const StartVariables variables = VariablesOfRole("head", std::nullopt);
    const auto version = variables.find(kAutoscalerV2Variable);
    if (version != variables.end() && !IsSwitchedOn(version->second))
      RefuseAutoscalerV1(version->second.location, kAutoscalerV2Variable, import_);
  }

  // Commands that the file leaves out are the provider's, which work.
  void CheckStartCommands() {
    int64_t most_workers = -1;
    for (const NodeGroup& group : import_.cluster.groups) most_workers += group.max_count;
    const bool has_workers = most_workers > 0 && import_.cluster.max_workers > 0;
    const MaybeInput head = Child(config_, "head_start_ray_commands");
    const MaybeInput worker = Child(config_, "worker_start_ray_commands");
    const std::string no_autoscaler = " the head runs no autoscaler, which is what starts the workers";
    if (head && Runs(head, "--no-monitor")) {
      import_.Refuse(head->location(), "no-monitor", "with --no-monitor" + no_autoscaler);
    } else if (head && !Runs(head, "ray start")) {
      import_.Refuse(head->location(), "head_start_ray_commands",
                     "no `ray start` stands here, so there is no head");
    } else if (head && has_workers && !Runs(head, "--autoscaling-config")) {
      import_.Refuse(head->location(), "autoscaling-config", "without --autoscaling-config" + no_autoscaler);
    }
    if (worker && has_workers && !Runs(worker, "ray start"))
      import_.Refuse(worker->location(), "worker_start_ray_commands",
                     "no `ray start` stands here, so no worker joins");
  }

  absl::Status CheckMinimums() {
    int64_t workers = -1;
    for (const NodeGroup& group : import_.cluster.groups) workers += group.count;
    int& most = import_.cluster.max_workers;
    if (workers <= most || import_.overrides.max_workers()) return absl::OkStatus();
    const SourceLocation location = Child(config_, "max_workers").value_or(config_).location();
    if (!is_resized_) {
      return location.Error(absl::StrCat("the min_workers add up to ", workers, ", but max_workers is ", most,
                                         ", which Ray refuses; raise it, or give ",
                                         SetFlag("", "max_workers", absl::StrCat(workers))));
    }
    import_.Note(location, absl::StrCat("raised max_workers from ", most, " to ", workers,
                                        ", to hold what --set asks for"));
    most = static_cast<int>(std::min<int64_t>(workers, kNoMaximum));
    return absl::OkStatus();
  }

  const Input& config_;
  Import& import_;
  std::string provider_;
  Value defaults_;
  Reading defaults_reading_;
  bool is_resized_ = false;
};

}  // namespace

bool IsLauncherConfig(const Value& value) {
  const Value* provider = value.Find("provider");
  if (provider == nullptr || provider->Find("type") == nullptr)
    return value.Find("available_node_types") != nullptr;
  const std::vector<std::string> keys = {"cluster_name", "available_node_types", "head_node", "max_workers",
                                         "auth"};
  const std::string& type = provider->Find("type")->text;
  return type == "aws" || type == "gcp" || type == "azure" ||
         std::any_of(keys.begin(), keys.end(),
                     [&](const std::string& key) { return value.Find(key) != nullptr; });
}

absl::Status ReadLauncherConfig(const Input& config, Import& import) {
  const MaybeInput head_image = Descend(config, {"docker", "head_image"});
  ReadRelease(std::nullopt, TextOf(head_image ? head_image : Descend(config, {"docker", "image"})), import);
  const MaybeInput provider = RequiredChild(RequiredChild(config, "provider"), "type");
  if (!provider) return absl::OkStatus();
  if (const std::string variable = VariableIn(provider->Text()); !variable.empty()) {
    return provider->location().Error(
        absl::StrCat("nothing has replaced the variable ", variable, "; expand it first"));
  }
  const std::string type = provider->Text();
  const std::vector<std::string> modelled = {"aws", "gcp", "azure", "local"};
  if (std::count(modelled.begin(), modelled.end(), type) == 0) {
    const std::string hint = DidYouMean(type, modelled);
    if (!hint.empty() || !std::ranges::all_of(type, absl::ascii_isgraph))
      return provider->location().Error(absl::StrCat("Ray has no provider ", Quoted(type), hint));
    import.Note(provider->location(), absl::StrCat("nothing is known about the machines of ", Quoted(type),
                                                   " but what the file states"));
  }
  return LauncherReader(config, import).Read();
}

}  // namespace pgsim::sim
