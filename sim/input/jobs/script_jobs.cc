#include "sim/input/jobs/script_jobs.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/jobs/job_file.h"
#include "sim/input/jobs/job_submission.h"
#include "sim/input/jobs/launch.h"
#include "sim/input/jobs/own_head.h"

namespace pgsim::sim {
namespace {

// A line of settings that a missing backslash has cut off from its command.
bool IsStray(const ScriptWords& words) {
  const std::string& first = words.front().text;
  return first.starts_with('-') || (absl::StrContains(first, '=') && !absl::StrContains(first, ' '));
}

absl::Status RefuseStray(const ScriptCommand& stray, const Job& job) {
  const KnownSettings* known = KnownSettings::Of(job.step.Find("op")->text);
  for (const ScriptWord& word : known == nullptr ? ScriptWords() : stray.words) {
    const std::string written = word.text.substr(0, word.text.find('='));
    const std::string name = absl::StrReplaceAll(
        written.substr(std::min(written.find_first_not_of("+-"), written.size())), {{"-", "_"}});
    if (known->BearingOf(name) == Bearing::kNone &&
        known->BearingOf(known->ForShortFlag(written)) == Bearing::kNone)
      continue;
    return stray.words.front().location.Error(
        absl::StrCat("the command has ended before this line, so it does not get ", written,
                     "; look above for a comment, a missing backslash, or a space after one"));
  }
  return absl::OkStatus();
}

// Whether the command is `PROGRAM ACTION ...`.
bool Calls(const ScriptWords& words, const char* program, const char* action) {
  return words.size() > 1 && ProgramName(words[0]) == program && words[1].text == action;
}

bool DeploysServe(const ScriptWords& words) {
  return Calls(words, "serve", "deploy") || Calls(words, "serve", "run");
}

bool StopsAllJobs(const ScriptWords& words) { return Calls(words, "ray", "stop"); }

absl::StatusOr<JobFile> ReadDeployed(const ScriptCommand& command, const JobSurroundings& around) {
  const auto config = std::ranges::find_if(command.words, [](const ScriptWord& word) {
    return word.text.ends_with(".yaml") || word.text.ends_with(".yml");
  });
  if (config == command.words.end()) {
    return command.words.front().location.Error(
        "the resources of this Serve application are only in its Python code; deploy a config that states "
        "them, or run it as a program");
  }
  PGSIM_ASSIGN_OR_RETURN(const std::string file, FindSettingsFile(*config, command));
  PGSIM_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file));
  PGSIM_ASSIGN_OR_RETURN(std::optional<JobFile> jobs, ReadJobFile(file, bytes, around));
  if (!jobs || jobs->has_cluster) return config->location.Error("this is no Serve config");
  return *std::move(jobs);
}

class PathReader {
 public:
  explicit PathReader(const JobSurroundings& around) : around_(around) {}

  absl::StatusOr<JobFile> Read(const ScriptPath& path) && {
    for (const ScriptCommand& command : path.commands) PGSIM_RETURN_IF_ERROR(Take(command));
    EndStage();
    return std::move(file_);
  }

 private:
  struct RunningJob {
    Job job;
    std::string process;
    bool outlives_its_command = false;
  };

  absl::Status Take(const ScriptCommand& command) {
    const ScriptWords& words = command.words;
    if (const std::optional<Launch> launch = FindLaunch(words)) return Start(command, *launch);
    if (DeploysServe(words)) return Deploy(command);
    if (StartsHead(words)) head_ = HeadStartedBy(command, file_.notes);
    if (StopsAllJobs(words)) head_.reset();
    if (StopsAllJobs(words) || Calls(words, "serve", "shutdown") || words[0].text == "wait" ||
        words[0].text == "kill")
      End(words);
    if (last_ && IsStray(words)) return RefuseStray(command, *last_);
    const ScriptWord* code = OtherCodeIn(words);
    if (code == nullptr) return absl::OkStatus();
    if (Calls(words, "ray", "job") && (command.is_background || HasWord(words, "--no-wait"))) {
      return code->location.Error(
          "this Ray job runs beside the others, and what it asks for is only in its Python code");
    }
    if (command.is_background) {
      file_.notes.push_back(
          ImportNote{code->location, "this runs in the background, and is taken to ask nothing of Ray"}
              .Message());
    }
    return absl::OkStatus();
  }

  absl::Status Start(ScriptCommand command, const Launch& launch) {
    const SourceLocation place = command.words.front().location;
    PGSIM_ASSIGN_OR_RETURN(const std::optional<Entrypoint> entrypoint,
                           ApplyPrefix(launch.first_argument, command));
    if (last_ && (entrypoint || file_.entrypoint))
      return place.Error("several jobs whose entrypoints hold resources are not modelled");
    if (command.is_background && command.may_repeat)
      return place.Error("only a run could tell how many of this job start");
    file_.entrypoint = entrypoint;
    PGSIM_ASSIGN_OR_RETURN(Job job, ReadLaunch(command, launch, file_.notes));
    for (const ScriptWord& word : command.words) {
      const bool follows_flag = &word != &command.words.front() && (&word - 1)->text.starts_with('-');
      if (word.is_absent && !follows_flag &&
          &word > &command.words[launch.first_argument - 1] + (launch.op == "vllm" ? 1 : 0))
        file_.notes.push_back(MessageOf(word.location.Error("no settings come from " + word.doubt)));
    }
    // A job that is already running has started the head, if anything has.
    job.head = head_ || !running_.empty() ? head_ : HeadImpliedBy(command, job);
    Add({std::move(job), command.process, command.is_background && command.process.empty()},
        command.is_background);
    return absl::OkStatus();
  }

  absl::Status Deploy(const ScriptCommand& command) {
    PGSIM_ASSIGN_OR_RETURN(JobFile served, ReadDeployed(command, around_));
    file_.notes.insert(file_.notes.end(), served.notes.begin(), served.notes.end());
    Job& job = served.stages.front().front();
    job.head = head_;
    // A new config takes the place of the one before.
    EndEach(IsServe);
    const bool returns = command.words[1].text == "deploy" || HasWord(command.words, "--non-blocking");
    Add({std::move(job), command.process, returns}, returns || command.is_background);
    return absl::OkStatus();
  }

  static bool IsServe(const RunningJob& one) { return one.job.step.Find("op")->text == "serve"; }

  void Add(RunningJob started, bool stays) {
    last_ = started.job;
    is_judged_ = false;
    running_.push_back(std::move(started));
    if (stays) return;
    EndStage();
    running_.pop_back();
  }

  void End(const ScriptWords& words) {
    EndEach([&](const RunningJob& one) {
      if (StopsAllJobs(words)) return true;
      if (Calls(words, "serve", "shutdown")) return IsServe(one);
      const bool is_named = HasWord(words, one.process);
      // `kill -0` only looks.
      return !one.outlives_its_command && !Calls(words, "kill", "-0") &&
             (is_named || (words.size() == 1 && words[0].text == "wait"));
    });
  }

  template <typename Test>
  void EndEach(Test has_ended) {
    if (std::ranges::none_of(running_, has_ended)) return;
    EndStage();
    std::erase_if(running_, has_ended);
  }

  void EndStage() {
    if (std::exchange(is_judged_, true)) return;
    Stage& stage = file_.stages.emplace_back();
    for (const RunningJob& one : running_) stage.push_back(one.job);
  }

  const JobSurroundings& around_;
  JobFile file_;
  std::vector<RunningJob> running_;
  bool is_judged_ = true;  // Whether all that run are in some stage.
  std::optional<Job> last_;
  std::optional<OwnHead> head_;
};

}  // namespace

bool StartsJob(const ScriptWords& words) { return FindLaunch(words).has_value() || DeploysServe(words); }

bool BearsOnJobs(const ScriptWords& words) {
  return StartsJob(words) || StartsHead(words) || StopsAllJobs(words) || Calls(words, "serve", "shutdown") ||
         words.front().text == "kill" || IsStray(words) || OtherCodeIn(words) != nullptr;
}

const ScriptWord* OtherCodeIn(const ScriptWords& words) {
  const auto found = std::ranges::find_if(words, [](const ScriptWord& word) {
    const std::string name = ProgramName(word);
    return name.ends_with(".py") || name.ends_with(".sh") || name == "-m" || name == "torchrun" ||
           name == "deepspeed";
  });
  return found == words.end() ? nullptr : &*found;
}

absl::StatusOr<JobFile> JobsOnPath(const ScriptPath& path, const JobSurroundings& around) {
  return PathReader(around).Read(path);
}

}  // namespace pgsim::sim
