#include "sim/input/clusters/ray_start.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/keys.h"
#include "sim/input/clusters/ray_environment.h"
#include "sim/input/clusters/shell.h"
#include "sim/input/documents/json.h"
#include "sim/input/documents/yaml.h"
#include "sim/scenario/open_names.h"

namespace pgsim::sim {
namespace {

using StartFlags = std::map<std::string, std::string>;

constexpr std::string_view kShapingFlags[] = {"--num-cpus", "--num-gpus",    "--memory",       "--resources",
                                              "--labels",   "--labels-file", "--system-config"};

// The rest of `start` in Ray's scripts.py, from 2.54 to 2.61.
constexpr absl::string_view kOtherFlags =
    " address autoscaling-config block cgroup-path dashboard-agent-grpc-port dashboard-agent-listen-port"
    " dashboard-host dashboard-port disable-usage-stats enable-object-reconstruction "
    "enable-resource-isolation"
    " head include-dashboard include-log-monitor log-color log-style max-worker-port metrics-export-port"
    " min-worker-port no-monitor no-redirect-output node-ip-address node-manager-port node-name"
    " object-manager-port object-spilling-directory object-store-memory plasma-directory port "
    "proxy-server-url"
    " ray-client-server-port ray-debugger-external redis-password redis-shard-ports redis-username"
    " runtime-env-agent-port system-reserved-cpu system-reserved-memory temp-dir tracing-startup-hook verbose"
    " worker-port-list ";

// Text pasted from a page or a chat may look like a flag and be none.
void RefuseSpoiltWord(const std::string& word, const Input& source) {
  std::string found = InvisibleCharacterIn(word);
  if (word.starts_with("\u2013") || word.starts_with("\u2014")) found = "a typographic dash";
  if (!found.empty()) source.Fail(absl::StrCat(Quoted(word), " holds ", found, "; retype it"));
}

StartFlags ShapingFlagsOf(const ShellCommand& words, const Input& source, Import& import) {
  StartFlags flags;
  for (size_t word = 0; word < words.size(); ++word) {
    if (!words[word].starts_with("--")) continue;
    std::pair<std::string, std::string> flag = absl::StrSplit(words[word], absl::MaxSplits('=', 1));
    if (flag.first == words[word] && word + 1 < words.size()) flag.second = words[word + 1];
    if (std::ranges::count(kShapingFlags, flag.first) > 0) {
      flags[flag.first] = flag.second;
    } else {
      // The last word of a command in quotes or brackets runs on into what follows.
      const std::string name = flag.first.substr(0, flag.first.find_first_of(" \n)>;&|"));
      RefuseUnknownStartFlag(name.substr(2), source.location(), import);
    }
  }
  return flags;
}

// A script may start Ray in several places, as in the arms of an `if`.
StartFlags ReadStartFlags(absl::string_view script, const Input& source, Import& import) {
  std::optional<StartFlags> first;
  for (size_t start = script.find("ray start"); start != script.npos; start = script.find("ray start")) {
    const absl::string_view line = script.substr(script.rfind('\n', start) + 1);
    const bool is_comment = absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "#");
    // A message such as "ray start failed" has a quote just before it, and no flag just after.
    const bool is_message = start > 0 && absl::StrContains("\"'", script[start - 1]) &&
                            !absl::StartsWith(script.substr(start), "ray start -");
    if (is_comment || is_message) {
      script.remove_prefix(is_comment ? std::min(script.find('\n', start), script.size()) : start + 1);
      continue;
    }
    script.remove_prefix(start);
    const ShellCommand words = TakeShellCommand(script);
    for (const std::string& word : words) RefuseSpoiltWord(word, source);
    if (std::ranges::none_of(words, [](const std::string& word) { return word.starts_with("--"); })) continue;
    const StartFlags flags = ShapingFlagsOf(words, source, import);
    if (!first) first = flags;
    if (flags == *first) continue;
    import.Refuse(
        source.location(), "later-commands",
        "`ray start` stands here more than once, with other resources or labels than the first time");
    break;
  }
  return first.value_or(StartFlags());
}

absl::StatusOr<Value> ParseJsonWithVariables(const std::string& json) {
  if (VariableIn(json).empty()) return ParseJson("", json);
  PGSIM_ASSIGN_OR_RETURN(std::vector<Value> documents, ParseYamlDocuments("", json));
  return documents.empty() ? Value() : std::move(documents.front());
}

void OfferLabelsFlag(const std::string& text, const SourceLocation& location, GroupBuilder& builder) {
  if (const absl::StatusOr<Value> json = ParseJson("", text); json.ok()) {
    for (size_t entry = 0; entry < json->keys.size(); ++entry) {
      builder.OfferLabel(json->keys[entry].text, json->items[entry].text, location);
    }
    return;
  }
  for (const absl::string_view label : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(absl::StripAsciiWhitespace(label), absl::MaxSplits('=', 1));
    builder.OfferLabel(parts.first, parts.second, location);
  }
}

}  // namespace

void RefuseUnknownStartFlag(const std::string& flag, const SourceLocation& location, Import& import) {
  if (flag.empty() || !IfLiteral(flag) || std::ranges::count(kShapingFlags, "--" + flag) > 0 ||
      absl::StrContains(kOtherFlags, " " + flag + " "))
    return;
  std::vector<std::string> known = absl::StrSplit(kOtherFlags, ' ', absl::SkipEmpty());
  for (const std::string_view shaping : kShapingFlags) known.emplace_back(shaping.substr(2));
  const std::vector<std::string> meant = Similar(flag, known);
  import.Refuse(location, flag,
                absl::StrCat("`ray start` has no flag ", Quoted(flag), ", so the node does not start",
                             meant.empty() ? "" : " (did you mean " + Quoted(meant.front()) + "?)"));
}

void OfferResourcesJson(const std::string& json, const Input& source, GroupBuilder& builder) {
  absl::StatusOr<Value> parsed = ParseJsonWithVariables(json);
  if (!parsed.ok() || parsed->kind != Value::Kind::kMap) {
    const std::string variable = VariableIn(json);
    return source.Fail(
        variable.empty()
            ? absl::StrCat(R"(expected custom resources as JSON, such as {"name": 1}, found )", json)
            : absl::StrCat("nothing has replaced the variable ", variable, "; expand it first"));
  }
  const SourceLocation location = source.location();
  Relocate(*parsed, location.line, location.column);
  Reading reading{location.file};
  for (const auto& [name, amount] : EntriesOf(Input(*parsed, reading, location.path))) {
    if (name == "CPU" || name == "GPU" || name == "memory") {
      builder.import().Refuse(amount.location(), "resources",
                              "Ray does not start with " + name + " here; it has a flag of its own");
    }
    builder.Offer(name, amount, AmountSyntax::kRay);
    if (reading.status.ok()) continue;
    const std::string prefix = MessageOf(amount.location().Error(""));
    return source.Fail(absl::StrCat(name, ": ", MessageOf(reading.status).substr(prefix.size())));
  }
}

std::set<std::string> OfferStartFlags(const std::string& script, const Input& source, GroupBuilder& builder) {
  const std::map<std::string, std::string> resource_of = {
      {"--num-cpus", "CPU"}, {"--num-gpus", "GPU"}, {"--memory", "memory"}};
  std::set<std::string> unknown;
  Import& import = builder.import();
  for (const auto& [flag, text] : ReadStartFlags(script, source, import)) {
    const bool is_expanded = !IfLiteral(text);
    if (const auto resource = resource_of.find(flag); resource != resource_of.end()) {
      uint64_t amount = 0;
      const bool is_number = absl::SimpleAtoi(text, &amount) && static_cast<double>(amount) <= kMaxQuantity;
      if (is_number) builder.Offer(resource->second, static_cast<double>(amount));
      if (!builder.Has(resource->second)) unknown.insert(resource->second);
      if (is_number && builder.group().resources[resource->second] != static_cast<double>(amount)) {
        import.Note(source.location(),
                    absl::StrCat("ignored `", flag, "=", text, "` for ", Quoted(builder.group().name),
                                 ": the group's own ", resource->second, " comes first"));
      } else if (!is_number && !is_expanded) {
        import.Refuse(source.location(), flag.substr(2),
                      absl::StrCat("`ray start` takes a whole number for ", flag, ", not ", Quoted(text)));
      }
    } else if (flag == "--resources" && is_expanded) {
      builder.LeaveOpen(kOpenCustomResources);
    } else if (flag == "--resources" && ParseJson("", text).ok()) {
      OfferResourcesJson(text, source, builder);
    } else if (flag == "--resources") {
      import.Refuse(
          source.location(), "resources",
          "Ray does not start, since the shell leaves --resources as " + text + ", which is not JSON");
    } else if (flag == "--labels" && (!is_expanded || absl::StrContains(text, '='))) {
      OfferLabelsFlag(text, source.location(), builder);
    } else if (flag == "--labels" || flag == "--labels-file") {
      builder.LeaveOpen(kOpenLabels);
    } else if (flag == "--system-config") {
      RefuseSystemConfig(text, source.location(), import);
    }
  }
  return unknown;
}

}  // namespace pgsim::sim
