#include "sim/input/jobs/own_head.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "sim/ray/devices/visible_devices.h"

namespace pgsim::sim {
namespace {

Quantities ListedDevices(const ScriptVariables& variables) {
  Quantities listed;
  for (const Vendor* vendor : Vendors(*kNewestRelease)) {
    const auto list = variables.find(vendor->variable);
    if (list == variables.end() || !list->second.doubt.empty()) continue;
    if (const auto ids = ListedIds(*vendor, {{vendor->variable, list->second.text}}))
      listed.try_emplace(vendor->resource, static_cast<double>(ids->size()));
  }
  return listed;
}

bool AsksForRay(const Job& job) {
  const auto is_ray = [&](const char* key) {
    const Value* value = job.step.Find(key);
    return value != nullptr && value->text == "ray";
  };
  return job.step.Find("op")->text != "vllm" || is_ray("distributed_executor_backend") ||
         is_ray("data_parallel_backend");
}

}  // namespace

bool StartsHead(const ScriptWords& words) {
  const auto is_start = [](const ScriptWord& a, const ScriptWord& b) {
    return ProgramName(a) == "ray" && b.text == "start";
  };
  return std::ranges::adjacent_find(words, is_start) != words.end() && HasWord(words, "--head");
}

OwnHead HeadStartedBy(const ScriptCommand& command, std::vector<std::string>& notes) {
  const ScriptWords& words = command.words;
  OwnHead head{.listed = ListedDevices(command.environment), .location = words.front().location};
  for (size_t at = 0; at < words.size(); ++at) {
    const auto [flag, value] = NameAndValueAt(words, at);
    if (flag != "--num-cpus" && flag != "--num-gpus") continue;
    if (double amount = 0; absl::SimpleAtod(value.text, &amount)) {
      head.stated[flag == "--num-cpus" ? "CPU" : "GPU"] = amount;
    } else {
      notes.push_back(
          ImportNote{value.location, "only a run could tell " + flag + ", so the cluster's amount is taken"}
              .Message());
    }
  }
  return head;
}

std::optional<OwnHead> HeadImpliedBy(const ScriptCommand& command, const Job& job) {
  const bool joins_a_cluster = command.environment.contains("RAY_ADDRESS") ||
                               HasWord(command.words, "submit") || HasWord(command.wrapper, "submit");
  OwnHead head{.listed = ListedDevices(command.environment),
               .is_implied = true,
               .location = command.words.front().location};
  return joins_a_cluster || head.listed.empty() || !AsksForRay(job) ? std::nullopt : std::optional(head);
}

}  // namespace pgsim::sim
