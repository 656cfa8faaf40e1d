#include "sim/clusters/ray_start.h"

#include <map>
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
#include "sim/document/json.h"
#include "sim/document/yaml.h"

namespace pgsim::sim {
namespace {

// The words of the command at the start of `script`, with one layer of quoting removed.
std::vector<std::string> ShellWords(absl::string_view script) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t at = 0; at < script.size(); ++at) {
    const char c = script[at];
    if (c == '\\' && quote != '\'' && at + 1 < script.size()) {
      if (script[++at] != '\n') words.back() += script[at];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote == 0 && (absl::StrContains(";&|\n", c) || (c == '#' && words.back().empty()))) {
      break;
    } else if (quote == 0 && absl::ascii_isspace(c)) {
      if (!words.back().empty()) words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  return words;
}

std::map<std::string, std::string> StartFlags(absl::string_view script) {
  std::map<std::string, std::string> flags;
  size_t start = script.find("ray start");
  const auto in_comment = [&](size_t at) {
    return absl::StartsWith(absl::StripLeadingAsciiWhitespace(script.substr(script.rfind('\n', at) + 1)),
                            "#");
  };
  while (start != script.npos && in_comment(start))
    start = script.find("ray start", script.find('\n', start));
  if (start == script.npos) return flags;
  const std::vector<std::string> words = ShellWords(script.substr(start));
  for (size_t word = 0; word < words.size(); ++word) {
    if (!words[word].starts_with("--")) continue;
    std::pair<std::string, std::string> flag = absl::StrSplit(words[word], absl::MaxSplits('=', 1));
    if (flag.first == words[word] && word + 1 < words.size()) flag.second = words[word + 1];
    flags[flag.first] = flag.second;
  }
  return flags;
}

absl::StatusOr<Value> ParseJsonWithVariables(const std::string& json) {
  if (VariableIn(json).empty()) return ParseJson("", json);
  PGSIM_ASSIGN_OR_RETURN(std::vector<Value> documents, ParseYamlDocuments("", json));
  return documents.empty() ? Value() : std::move(documents.front());
}

void OfferLabelsFlag(const std::string& text, const Place& place, GroupBuilder& builder) {
  if (const absl::StatusOr<Value> json = ParseJson("", text); json.ok()) {
    for (size_t entry = 0; entry < json->keys.size(); ++entry) {
      builder.OfferLabel(json->keys[entry].text, json->items[entry].text, place);
    }
    return;
  }
  for (const absl::string_view label : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(absl::StripAsciiWhitespace(label), absl::MaxSplits('=', 1));
    builder.OfferLabel(parts.first, parts.second, place);
  }
}

}  // namespace

void OfferResourcesJson(const std::string& json, const Input& source, GroupBuilder& builder) {
  absl::StatusOr<Value> parsed = ParseJsonWithVariables(json);
  if (!parsed.ok() || parsed->kind != Value::Kind::kMap) {
    const std::string variable = VariableIn(json);
    return source.Fail(
        variable.empty()
            ? absl::StrCat(R"(expected custom resources as JSON, such as {"name": 1}, found )", json)
            : absl::StrCat("nothing has replaced the variable ", variable, "; expand it first"));
  }
  const Place place = source.place();
  Relocate(*parsed, place.line, place.column);
  Reading reading{place.file};
  for (const auto& [name, amount] : EntriesOf(Input(*parsed, reading, place.path))) {
    if (name == "CPU" || name == "GPU" || name == "memory") {
      builder.import().Note(amount.place(),
                            "Ray expects " + name + " in a flag of its own, and may refuse it here");
    }
    builder.Offer(name, amount, AmountSyntax::kRay);
    if (reading.status.ok()) continue;
    const std::string prefix = MessageOf(amount.place().Error(""));
    return source.Fail(absl::StrCat(name, ": ", MessageOf(reading.status).substr(prefix.size())));
  }
}

std::set<std::string> OfferStartFlags(const std::string& script, const Input& source, GroupBuilder& builder) {
  const std::map<std::string, std::string> resource_of = {
      {"--num-cpus", "CPU"}, {"--num-gpus", "GPU"}, {"--memory", "memory"}};
  std::set<std::string> unknown;
  for (const auto& [flag, text] : StartFlags(script)) {
    const auto skip = [&, &flag = flag, &text = text](const std::string& why) {
      builder.import().Note(source.place(), absl::StrCat("ignored `", flag, "=", text, "` for ",
                                                         Quoted(builder.group().name), ": ", why));
    };
    const auto resource = resource_of.find(flag);
    if (resource != resource_of.end()) {
      uint64_t amount = 0;
      const bool is_number = absl::SimpleAtoi(text, &amount) && static_cast<double>(amount) <= kMaxQuantity;
      if (builder.Has(resource->second)) {
        if (is_number && builder.group().resources[resource->second] != static_cast<double>(amount)) {
          skip("the group's own " + resource->second + " comes first");
        }
      } else if (is_number) {
        builder.Offer(resource->second, static_cast<double>(amount));
      } else {
        skip("it is not a plain number");
        unknown.insert(resource->second);
      }
    } else if (flag == "--resources" && VariableIn(text).empty() && ParseJson("", text).ok()) {
      OfferResourcesJson(text, source, builder);
    } else if (flag == "--labels") {
      OfferLabelsFlag(text, source.place(), builder);
    } else if (flag == "--resources" || flag == "--labels-file") {
      skip("its value is known only on the node");
    }
  }
  return unknown;
}

}  // namespace pgsim::sim
