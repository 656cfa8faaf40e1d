#include "sim/input/clusters/kuberay_rules.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sim/base/words.h"
#include "sim/input/clusters/keys.h"
#include "sim/input/documents/json.h"

namespace pgsim::sim {
namespace {

// Kubernetes checks these against KubeRay's definitions, whether or not they have any effect.
void CheckWord(const MaybeInput& spec, const std::string& path, const std::vector<std::string>& words,
               Import& import) {
  const MaybeInput word = Descend(spec, absl::StrSplit(path, '.'));
  if (word && VariableIn(word->Text()).empty() && std::ranges::count(words, word->Text()) == 0)
    import.Refuse(word->location(), path,
                  "KubeRay takes only " + ListOf(words, words.size(), "or") + " here");
}

void CheckIsString(const MaybeInput& value, const std::string& field, Import& import) {
  if (value && (value->value().kind == Value::Kind::kNumber || value->value().kind == Value::Kind::kFlag))
    import.Refuse(value->location(), field, "Kubernetes takes only a string here; put it in quotes");
}

// Kubernetes would refuse an underscore too, but stored files have them and they harm no verdict.
void CheckName(const Input& owner, Import& import) {
  const std::map<std::string, size_t> longest = {
      {"RayCluster", 53}, {"RayJob", 47}, {"RayService", 47}, {"RayCronJob", 36}};
  const auto limit = longest.find(TextOf(owner.Find("kind")));
  const MaybeInput field = Descend(owner, {"metadata", "name"});
  const std::string name = TextOf(field);
  if (limit == longest.end() || name.empty() || !VariableIn(name).empty()) return;
  if (name.size() > limit->second || !absl::ascii_islower(name.front()) || name.back() == '-' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != name.npos) {
    import.Refuse(
        LocationOf(field), "metadata.name",
        absl::StrCat("KubeRay refuses a ", limit->first, " unless its name is at most ", limit->second,
                     " lower-case letters, digits and inner dashes, with a letter first"));
  }
}

struct AutoscalerChoice {
  bool is_on = false;
  MaybeInput version;
  std::optional<StartVariable> variable;  // The head's RAY_enable_autoscaler_v2.

  bool VersionIsV2() const { return TextOf(version) == "v2"; }
  bool NamesV2() const { return VersionIsV2() || (variable && IsSwitchedOn(*variable)); }
};

void CheckAutoscalerChoice(const AutoscalerChoice& choice, Import& import) {
  const std::optional<StartVariable>& variable = choice.variable;
  if (!choice.is_on) {
    if (variable && IsSwitchedOn(*variable) && !import.overrides.autoscaling()) {
      import.Refuse(
          variable->location, kAutoscalerV2Variable,
          absl::StrCat("KubeRay refuses ", kAutoscalerV2Variable, " without enableInTreeAutoscaling"));
    }
  } else if (choice.version && variable) {
    import.Refuse(
        variable->location, kAutoscalerV2Variable,
        absl::StrCat("KubeRay refuses ", kAutoscalerV2Variable, " beside autoscalerOptions.version"));
  } else if (choice.version && TextOf(choice.version) == "v1") {
    RefuseAutoscalerV1(choice.version->location(), "autoscalerOptions.version", import);
  } else if (variable && !IsSwitchedOn(*variable)) {
    RefuseAutoscalerV1(variable->location, kAutoscalerV2Variable, import);
  }
}

void CheckOperatorRules(const KubeRayGroup& group, const AutoscalerChoice& choice, Import& import) {
  if (group.idle_timeout && !choice.NamesV2()) {
    import.Refuse(group.idle_timeout->location(), "idleTimeoutSeconds",
                  "KubeRay refuses a group's idleTimeoutSeconds unless autoscalerOptions.version is v2");
  }
  if (group.priority && group.priority->value().text != "0" && (choice.is_on || !choice.NamesV2())) {
    import.Refuse(group.priority->location(), "priority",
                  "a group's priority needs the autoscaler v2 of Ray 2.56 or later, and is not modelled");
  }
  if (!choice.is_on) return;
  if (IsTrue(group.suspend))
    import.Refuse(LocationOf(group.suspend), "suspend",
                  "KubeRay refuses a suspended group together with autoscaling");
  const std::string restart = TextOf(group.restart_policy);
  if (choice.VersionIsV2() && !restart.empty() && restart != "Never") {
    import.Refuse(LocationOf(group.restart_policy), "restartPolicy",
                  "with autoscaler v2, KubeRay refuses a restartPolicy other than Never");
  }
}

bool IsPlainInteger(const std::string& text) {
  int64_t number = 0;
  return absl::SimpleAtoi(text, &number);
}

// The autoscaler drops the first and last character and every backslash, and wants integers.
bool AutoscalerReadsResources(const std::string& text) {
  if (text.size() < 2) return false;
  const absl::StatusOr<Value> json =
      ParseJson("", absl::StrReplaceAll(text.substr(1, text.size() - 2), {{"\\", ""}}));
  return json.ok() && json->kind == Value::Kind::kMap &&
         std::ranges::all_of(json->items, [](const Value& amount) {
           return amount.kind == Value::Kind::kNumber && IsPlainInteger(amount.text);
         });
}

// It reads the manifest itself, with no shell between, and one group that it cannot read stops all scaling.
void CheckAutoscalerReads(const KubeRayGroup& group, Import& import) {
  const PodFields& pod = group.pod;
  const std::string consequence = ", so nothing scales";
  const StartVariables variables = VariablesOf(pod);
  for (const std::string param : {"num-cpus", "num-gpus", "memory"}) {
    const MaybeInput amount = Child(pod.start_params, param);
    if (!amount || IsPlainInteger(amount->value().text)) continue;
    // A variable that the container lacks is a template's, and an override has replaced it.
    const std::string variable = VariableIn(amount->value().text);
    const std::string name =
        absl::StrReplaceAll(variable, {{"$", ""}, {"{", ""}, {"}", ""}, {"(", ""}, {")", ""}});
    if (!variable.empty() && !variables.contains(name)) continue;
    import.Refuse(
        amount->location(), param,
        absl::StrCat("Ray's autoscaler raises at a ", param, " that is not a plain integer", consequence));
  }
  const MaybeInput resources = Child(pod.start_params, "resources");
  if (resources && VariableIn(resources->value().text).empty() &&
      !AutoscalerReadsResources(resources->value().text)) {
    import.Refuse(
        resources->location(), "resources",
        R"(Ray's autoscaler raises unless these are integers, written as '"{\"name\": 1}"')" + consequence);
  }
  if (Child(pod.group_resources, "CPU") || Child(pod.start_params, "num-cpus") ||
      Descend(pod.container_resources, {"limits", "cpu"}) ||
      Descend(pod.container_resources, {"requests", "cpu"})) {
    return;
  }
  import.Refuse(group.location, "num-cpus",
                absl::StrCat("Ray's autoscaler raises because ", Quoted(group.name),
                             " has no num-cpus and no CPU limit or request", consequence));
}

bool IsRayAtLeast(const std::string& version, std::pair<int, int> least) {
  const std::vector<std::string> parts = absl::StrSplit(version, '.');
  std::pair<int, int> release;
  return parts.size() >= 2 && absl::SimpleAtoi(parts[0], &release.first) &&
         absl::SimpleAtoi(parts[1], &release.second) && release >= least;
}

}  // namespace

void CheckKubeRayRules(const std::vector<KubeRayGroup>& groups, const MaybeInput& settings, Import& import) {
  if (groups.empty()) return;
  const MaybeInput options = Child(settings, "autoscalerOptions");
  CheckKeys(options,
            {.shaping = {"version", "idleTimeoutSeconds"},
             .misplaced = {"enableInTreeAutoscaling", "workerGroupSpecs"}},
            import);
  CheckWord(settings, "autoscalerOptions.version", {"v1", "v2"}, import);
  CheckWord(settings, "autoscalerOptions.upscalingMode", {"Default", "Aggressive", "Conservative"}, import);
  AutoscalerChoice choice{.is_on = import.overrides.autoscaling().value_or(import.cluster.autoscaling),
                          .version = Child(options, "version")};
  const StartVariables of_head = VariablesOf(groups.front().pod);
  if (const auto found = of_head.find(kAutoscalerV2Variable); found != of_head.end())
    choice.variable = found->second;
  CheckAutoscalerChoice(choice, import);
  for (const KubeRayGroup& group : groups) {
    CheckOperatorRules(group, choice, import);
    if (choice.is_on) CheckAutoscalerReads(group, import);
  }
  if (!choice.is_on) return;
  StartVariables of_autoscaler;
  AddContainerVariables(Child(options, "env"), of_autoscaler);
  RefuseSchedulerVariables(of_autoscaler, import);
}

void CheckManifest(const std::vector<KubeRayGroup>& groups, const Input& owner, const Input& spec,
                   Import& import) {
  CheckName(owner, import);
  CheckWord(spec, "upgradeStrategy.type", {"Recreate", "None"}, import);
  CheckWord(spec, "authOptions.mode", {"disabled", "token"}, import);
  CheckWord(spec, "gcsFaultToleranceOptions.backend", {"redis", "rocksdb"}, import);
  for (const KubeRayGroup& group : groups) {
    const PodFields& pod = group.pod;
    for (const auto& [field, map] : {std::pair("rayStartParams", pod.start_params),
                                     {"resources", pod.group_resources},
                                     {"labels", group.labels},
                                     {"nodeSelector", pod.node_selector}}) {
      for (const auto& [key, value] : EntriesOf(map)) CheckIsString(value, field, import);
    }
    const MaybeInput env = pod.env;
    if (!env || !env->is_list()) continue;
    for (const Input& variable : env->Items()) CheckIsString(variable.Find("value"), "env", import);
  }
}

void CheckHeadServices(const KubeRayGroup& head, const Input& owner, const Input& spec, Import& import) {
  const StartVariables variables = VariablesOf(head.pod);
  const auto refuse = [&](const std::string& name, const std::string& circumstance) {
    const auto variable = variables.find(name);
    const MaybeInput param = Child(head.pod.start_params, name);
    if (variable == variables.end() && TextOf(param).empty()) return;
    import.Refuse(param ? param->location() : variable->second.location, name,
                  absl::StrCat("KubeRay refuses ", name, " ", circumstance));
  };
  for (const char* name : {"redis-username", "REDIS_USERNAME"})
    refuse(name, "outside gcsFaultToleranceOptions");
  const MaybeInput annotation = Descend(owner, {"metadata", "annotations", "ray.io/ft-enabled"});
  if (Child(spec, "gcsFaultToleranceOptions")) {
    for (const char* name : {"redis-password", "REDIS_PASSWORD", "RAY_REDIS_ADDRESS"})
      refuse(name, "beside gcsFaultToleranceOptions");
    if (annotation) {
      import.Refuse(annotation->location(), "ray.io/ft-enabled",
                    "KubeRay refuses this annotation beside gcsFaultToleranceOptions");
    }
  } else if (!absl::EqualsIgnoreCase(TextOf(annotation), "true")) {
    refuse("RAY_REDIS_ADDRESS", "without gcsFaultToleranceOptions");
  }
  const MaybeInput mode = Descend(spec, {"authOptions", "mode"});
  if (TextOf(mode) != "token") return;
  const std::string version = TextOf(Child(spec, "rayVersion"));
  if (VariableIn(version).empty() && !IsRayAtLeast(version, {2, 52}))
    import.Refuse(LocationOf(mode), "authOptions",
                  "KubeRay refuses token mode without a rayVersion of 2.52 or later");
}

}  // namespace pgsim::sim
