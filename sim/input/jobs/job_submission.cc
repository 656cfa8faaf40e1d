#include "sim/input/jobs/job_submission.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "sim/base/fields.h"
#include "sim/base/status.h"
#include "sim/input/jobs/launch.h"
#include "sim/ray/devices/vendors.h"

namespace pgsim::sim {
namespace {

absl::Status ReadEntrypointFlag(const std::string& flag, const ScriptWord& word, Entrypoint& entrypoint) {
  if (!word.doubt.empty())
    return word.location.Error(flag + " bears on placement, but its value comes from " + word.doubt);
  Value value = ValueOfWord(word.text);
  PlaceAt(value, word.location);
  Reading reading{word.location.file};
  const Input input(value, reading, flag);
  if (flag == "--entrypoint-num-cpus") {
    entrypoint.cpus = input.Quantity();
  } else if (flag == "--entrypoint-num-gpus") {
    entrypoint.gpus = input.Quantity();
  } else if (flag == "--entrypoint-resources") {
    entrypoint.resources = input.Quantities();
  } else {
    input.Fail("this bears on placement, but pgsim does not model it");
  }
  entrypoint.location = word.location;
  return reading.status;
}

// `docker run --gpus 2`, or `--gpus '"device=4,5"'`. The container numbers them from 0.
void ListContainersGpus(const ScriptWord& value, ScriptCommand& command) {
  constexpr int kMostGpus = 1024;
  const ScriptWords& prefix = command.wrapper.empty() ? command.words : command.wrapper;
  if (std::ranges::count(prefix, "docker", ProgramName) == 0) return;
  int count = static_cast<int>(std::ranges::count(value.text, ',')) + 1;
  if (!absl::StrContains(value.text, "device=") && !absl::SimpleAtoi(value.text, &count)) return;
  std::vector<int> ids(std::clamp(count, 0, kMostGpus));
  std::iota(ids.begin(), ids.end(), 0);
  command.environment[kCudaVariable] = {absl::StrJoin(ids, ","), value.doubt, false, value.location};
}

}  // namespace

void AddRuntimeVariables(const Value& runtime_env, const SourceLocation& location,
                         ScriptVariables& variables) {
  const Value* map = runtime_env.Find("env_vars");
  for (size_t entry = 0; map != nullptr && entry < map->keys.size(); ++entry)
    variables[map->keys[entry].text] = {map->items[entry].text, "", false, location};
}

absl::StatusOr<std::optional<Entrypoint>> ApplyPrefix(size_t end, ScriptCommand& command) {
  ScriptWords words = command.wrapper;
  words.insert(words.end(), command.words.begin(), command.words.begin() + static_cast<std::ptrdiff_t>(end));
  Entrypoint entrypoint;
  for (size_t at = 0; at < words.size(); ++at) {
    const auto [key, value] = NameAndValueAt(words, at);
    const bool is_joined = key != words[at].text;
    if (is_joined && !key.starts_with('-')) command.environment[key] = value;
    if (key == "--gpus") ListContainersGpus(value, command);
    command.is_background |= key == "--no-wait";
    if (key.starts_with("--entrypoint-")) PGSIM_RETURN_IF_ERROR(ReadEntrypointFlag(key, value, entrypoint));
    if (key == "--runtime-env-json")
      AddRuntimeVariables(ValueOfWord(value.text), value.location, command.environment);
    if (key != "--runtime-env") continue;
    // The file is often the framework's own, inside its image.
    if (const absl::StatusOr<Value> file = ReadSettingsFile(value, command); file.ok())
      AddRuntimeVariables(*file, value.location, command.environment);
  }
  if (entrypoint.cpus == 0 && entrypoint.gpus == 0 && entrypoint.resources.empty()) return std::nullopt;
  return entrypoint;
}

}  // namespace pgsim::sim
