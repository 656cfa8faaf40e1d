#include "sim/input/jobs/launch_script.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/jobs/launch.h"
#include "sim/input/jobs/script_jobs.h"

namespace pgsim::sim {
namespace {

// verl's scripts choose their device so.
std::optional<KnownResult> ProbeOfNpus(const ScriptWords& words, bool has_npus) {
  if (words.size() != 3 || words[1].text != "-c" || words[2].text != "import torch_npu") return std::nullopt;
  return KnownResult{"", has_npus};
}

// All that a verdict rests on, for each stage.
std::vector<std::vector<std::string>> SettingsOf(const JobFile& file) {
  std::vector<std::vector<std::string>> stages;
  for (const Stage& stage : file.stages) {
    std::vector<std::string>& settings = stages.emplace_back();
    for (const Job& job : stage) {
      for (const char* key : {"op", "module", "version"}) {
        if (const Value* value = job.step.Find(key)) settings.push_back(absl::StrCat(key, "=", value->text));
      }
      for (std::string& setting : job.used.value_or(std::vector<std::string>()))
        settings.push_back(std::move(setting));
    }
    const Entrypoint held = file.entrypoint.value_or(Entrypoint());
    settings.push_back(absl::StrCat("the entrypoint=", held.cpus, " ", held.gpus,
                                    absl::StrJoin(held.resources, " ", absl::PairFormatter(" "))));
  }
  return stages;
}

std::string DifferenceOf(const JobFile& one, const JobFile& other) {
  if (one.stages.size() != other.stages.size()) return "which jobs start";
  std::multiset<std::string> settings;
  for (const JobFile* file : {&one, &other}) {
    for (const std::vector<std::string>& stage : SettingsOf(*file))
      settings.insert(stage.begin(), stage.end());
  }
  const auto odd = std::ranges::find_if(
      settings, [&](const std::string& setting) { return settings.count(setting) % 2 == 1; });
  return odd == settings.end() ? "the order of the jobs" : odd->substr(0, odd->find('='));
}

// A script that starts Ray unless it is running is judged on the head that it would start.
void KeepStartedHeads(const JobFile& other, JobFile& file) {
  for (size_t stage = 0; stage < file.stages.size(); ++stage) {
    for (size_t job = 0; job < std::min(file.stages[stage].size(), other.stages[stage].size()); ++job) {
      const std::optional<OwnHead>& head = other.stages[stage][job].head;
      if (head && !head->is_implied) file.stages[stage][job].head = head;
    }
  }
}

absl::Status WhyNoJob(const std::string& text, ScriptSetting setting, const ScriptReading& reading) {
  setting.is_goal = [](const ScriptWords& words) { return OtherCodeIn(words) != nullptr; };
  PGSIM_ASSIGN_OR_RETURN(const ScriptReading others, ReadScript(text, setting));
  if (others.paths.empty()) {
    if (reading.gives_up) return reading.gives_up->Error("the script exits here, before it starts a job");
    return setting.origin.Error("found no command that starts verl, OpenRLHF or `vllm serve`");
  }
  const std::vector<ScriptCommand>& commands = others.paths.front().commands;
  const auto last = std::find_if(commands.rbegin(), commands.rend(),
                                 [&](const auto& one) { return setting.is_goal(one.words); });
  const ScriptWord* code = OtherCodeIn(last->words);
  const std::string name = ProgramName(*code);
  if (name == "torchrun" || name == "deepspeed")
    return code->location.Error(name +
                                " starts its processes without Ray, so there is nothing for Ray to place");
  if (name.ends_with(".sh"))
    return code->location.Error("cannot find " + Quoted(code->text) + ", which may start the job");
  const std::string program =
      name == "-m" && code != &last->words.back() ? "-m " + (code + 1)->text : code->text;
  return code->location.Error(
      absl::StrCat("what this job asks of Ray is in its Python code, so run it as a program: "
                   "pgsim check --cluster FILE ",
                   program, " -- ARGUMENTS"));
}

absl::StatusOr<JobFile> ReadJobs(const std::string& text, ScriptSetting setting,
                                 const JobSurroundings& around, std::set<std::string>& inherited) {
  setting.arguments = around.arguments;
  setting.is_goal = StartsJob;
  setting.is_wanted = BearsOnJobs;
  setting.result_of = [&around, outer = setting.result_of](const ScriptWords& words) {
    const std::optional<KnownResult> probe = ProbeOfNpus(words, around.has_npus);
    return probe || !outer ? probe : outer(words);
  };
  PGSIM_ASSIGN_OR_RETURN(ScriptReading reading, ReadScript(text, setting));
  if (reading.paths.empty()) return WhyNoJob(text, setting, reading);
  inherited = reading.inherited;
  std::optional<JobFile> first;
  for (ScriptPath& path : reading.paths) {
    for (ScriptCommand& command : path.commands) {
      const std::optional<Launch> launch = FindLaunch(command.words);
      for (const Field& field : launch ? KnownSettings::Of(launch->op)->framework().settings : FieldTable()) {
        const std::optional<std::string> value =
            absl::ascii_isupper(field.name()[0]) ? setting.variable(field.name()) : std::nullopt;
        if (value && command.environment.try_emplace(field.name(), ScriptWord{*value}).second)
          inherited.insert(field.name());
      }
    }
    PGSIM_ASSIGN_OR_RETURN(JobFile file, JobsOnPath(path, around));
    if (first && SettingsOf(file) != SettingsOf(*first)) {
      return setting.origin.Error(absl::StrCat(DifferenceOf(file, *first), " depends on ",
                                               PartingOf(path, reading.paths.front()),
                                               ", which only a run could tell"));
    }
    if (first) KeepStartedHeads(file, *first);
    if (!first) first = std::move(file);
  }
  JobFile file = std::move(first).value_or(JobFile());
  if (!around.arguments.empty() && !reading.has_read_arguments)
    return setting.origin.Error("the script does not use its arguments, so " +
                                Quoted(around.arguments.front()) + " would be lost");
  // A sweep over settings without bearing is one job.
  std::vector<std::vector<std::string>> settings = SettingsOf(file);
  for (size_t stage = 0; stage < settings.size(); ++stage) {
    const OwnHead head = file.stages[stage].back().head.value_or(OwnHead());
    for (const Quantities& amounts : {head.stated, head.listed})
      settings[stage].push_back(absl::StrJoin(amounts, " ", absl::PairFormatter(" ")));
  }
  for (size_t stage = settings.size(); stage-- > 0;) {
    if (std::ranges::find(settings, settings[stage]) - settings.begin() < static_cast<std::ptrdiff_t>(stage))
      file.stages.erase(file.stages.begin() + static_cast<std::ptrdiff_t>(stage));
  }
  return file;
}

}  // namespace

absl::StatusOr<JobFile> ReadLaunchScript(const std::string& text, ScriptSetting setting,
                                         const JobSurroundings& around) {
  std::set<std::string> inherited;
  return ReadJobs(text, std::move(setting), around, inherited);
}

absl::StatusOr<JobFile> ReadLocalScript(const std::string& text, ScriptSetting setting,
                                        const JobSurroundings& around) {
  std::string hidden;
  setting.variable = [&hidden,
                      own = setting.variable](const std::string& name) -> std::optional<std::string> {
    if (std::optional<std::string> value = own ? own(name) : std::nullopt) return value;
    const char* value = name == hidden
                            ? nullptr
                            : std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing sets any.
    return value == nullptr ? std::nullopt : std::optional<std::string>(value);
  };
  std::set<std::string> inherited;
  PGSIM_ASSIGN_OR_RETURN(JobFile file, ReadJobs(text, setting, around, inherited));
  // Only variables without which the job would differ are named, so that no secret gets into a report.
  for (const std::string& name : inherited) {
    const std::string value = setting.variable(name).value_or("");
    hidden = name;
    const absl::StatusOr<JobFile> without = ReadLaunchScript(text, setting, around);
    hidden.clear();
    const bool is_same = without.ok() && SettingsOf(*without) == SettingsOf(file);
    if (!is_same && name != "HOME") file.variables[name] = value;
  }
  return file;
}

}  // namespace pgsim::sim
