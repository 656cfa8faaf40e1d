#include "sim/api/questions.h"

#include <utility>

#include "sim/api/saved_scenario.h"
#include "sim/api/time_limits.h"
#include "sim/base/characters.h"
#include "sim/explain/assumptions.h"
#include "sim/output/capacity_report.h"
#include "sim/output/check_report.h"
#include "sim/output/host_files.h"
#include "sim/output/import_report.h"
#include "sim/output/needed_report.h"
#include "sim/output/page/page_data.h"
#include "sim/output/run_report.h"
#include "sim/scenario/compile.h"

namespace pgsim::sim {
namespace {

struct Task {
  const Program& program;
  const Case& source;
  const Options& options;
  Style style;
  size_t position = 0;
  Deadline deadline;
};

std::string ReplayOf(const Task& task) {
  return task.source.origins.variables + ReplayPrefix(task.source.file, task.options);
}

void Announce(const Task& task, const std::string& headline) {
  if (task.options.on_verdict && task.options.text)
    task.options.on_verdict(PrintableLines(headline, task.options.colour), task.position);
}

absl::StatusOr<RunReport> ReportRun(const Task& task, const Route& route, Detail detail) {
  PGSIM_ASSIGN_OR_RETURN(Story story, Tell(task.program, route, detail));
  return RunReport{std::move(story), route, ReplayOf(task)};
}

// A search that only a budget limits leaves what follows its own time.
Deadline DeadlineAfterSearch(const Task& task) {
  return task.options.budget && !task.options.timeout ? DeadlineOfAnswer(task.options) : task.deadline;
}

// Fixes take many runs, so they are sought only where they will be shown.
absl::Status AddExplanation(const Task& task, RunReport& report) {
  const bool is_shown = task.options.json || task.options.page || !task.style.brief ||
                        report.story.run.verdict != RunVerdict::kPass;
  PGSIM_ASSIGN_OR_RETURN(report.explanation, Explain(report.story.run, is_shown && task.options.fixes,
                                                     DeadlineAfterSearch(task)));
  return absl::OkStatus();
}

absl::Status AddHostFiles(const World& world, Result& result) {
  PGSIM_ASSIGN_OR_RETURN(HostFiles files, HostFilesOf(world));
  result.files = {{kHostListFile, std::move(files.list)}, {kHostScriptFile, std::move(files.script), true}};
  result.notes.insert(result.notes.end(), files.notes.begin(), files.notes.end());
  return absl::OkStatus();
}

SavedScenario SavedFor(const Task& task, const RunReport* run) {
  if (run == nullptr) return {};
  return SavedScenarioOf(task.source, *task.program.scenario, task.options, run->token());
}

absl::Status AnswerRun(const Task& task, Result& result) {
  const Options& options = task.options;
  PGSIM_ASSIGN_OR_RETURN(const Route route,
                         options.replay.empty() ? Route{.seed = options.seed} : ParseToken(options.replay));
  PGSIM_ASSIGN_OR_RETURN(RunReport report,
                         ReportRun(task, route, options.trace ? Detail::kEverything : Detail::kNothing));
  const RunVerdict verdict = report.story.run.verdict;
  if (verdict == RunVerdict::kFail) Announce(task, RunHeadline(report, task.style));
  PGSIM_RETURN_IF_ERROR(AddExplanation(task, report));
  result.verdict = NameOf(verdict);
  result.status = verdict == RunVerdict::kPass   ? Status::kPassed
                  : verdict == RunVerdict::kFail ? Status::kFailed
                                                 : Status::kUndecided;
  if (options.text) result.text = RunText(report, task.style);
  if (options.json) result.json = RunJson(report);
  if (options.host_files) PGSIM_RETURN_IF_ERROR(AddHostFiles(report.world(), result));
  if (options.page) result.page = PageData(report, SavedFor(task, &report));
  return absl::OkStatus();
}

// Where a proof covers every run, the choices of one are beside the point.
absl::StatusOr<std::optional<RunReport>> ReportWitness(const Task& task, const CheckResult& found,
                                                       const std::optional<Route>& route) {
  if (!route) return std::nullopt;
  if (found.sample != nullptr && route->seed == 1U)
    return RunReport{{std::move(*found.sample)}, *route, ReplayOf(task)};
  return ReportRun(task, *route, found.proof.empty() ? Detail::kChoices : Detail::kNothing);
}

absl::Status AddNeededChoices(const Task& task, CheckReport& report) {
  PGSIM_ASSIGN_OR_RETURN(
      const std::optional<NeededChoices> needed,
      FindNeededChoices(task.program, report.result, DeadlineAfterSearch(task).Share(kShareOfChoices)));
  if (!needed) return absl::OkStatus();
  PGSIM_ASSIGN_OR_RETURN(report.needed_choices, DescribeNeeded(task.program, *needed));
  report.needs_each_choice = needed->is_minimal;
  return absl::OkStatus();
}

// Where every run fails, one with a seed shows it as well as one whose token fills several lines.
absl::Status PreferAShortToken(const Task& task, CheckResult& found) {
  constexpr size_t kLongestToken = 48;
  if (found.verdict != Verdict::kNever || !found.failing ||
      TokenOf(task.program, *found.failing).size() <= kLongestToken)
    return absl::OkStatus();
  SeededChooser chooser(1);
  PGSIM_ASSIGN_OR_RETURN(const RunResult run, RunOnce(task.program, chooser));
  if (FailingOf(run.state) != found.failing_kind) return absl::OkStatus();
  found.failing = Route{.seed = 1};
  found.failing_is_shortest = false;
  return absl::OkStatus();
}

absl::Status AnswerCheck(const Task& task, Result& result) {
  const Options& options = task.options;
  CheckReport report{&task.program};
  PGSIM_ASSIGN_OR_RETURN(report.result,
                         Check(task.program, {.budget = options.budget,
                                              .list_outcomes = options.outcomes,
                                              .deadline = DeadlineOfSearch(options, kShareOfSearch)}));
  const CheckResult& found = report.result;
  if (found.failing) Announce(task, CheckHeadline(report, task.style));
  PGSIM_RETURN_IF_ERROR(PreferAShortToken(task, report.result));
  PGSIM_RETURN_IF_ERROR(AddNeededChoices(task, report));
  PGSIM_ASSIGN_OR_RETURN(report.passing, ReportWitness(task, found, found.passing));
  PGSIM_ASSIGN_OR_RETURN(report.failing, ReportWitness(task, found, found.failing));
  if (std::optional<RunReport>& run = report.failing ? report.failing : report.passing)
    PGSIM_RETURN_IF_ERROR(AddExplanation(task, *run));
  for (const EndState& outcome : found.outcomes) {
    PGSIM_ASSIGN_OR_RETURN(RunReport run, ReportRun(task, outcome.route, Detail::kNothing));
    report.outcomes.push_back(std::move(run));
  }
  result.verdict = NameOf(found.verdict);
  result.status = found.verdict == Verdict::kAlways    ? Status::kPassed
                  : found.verdict == Verdict::kUnknown ? Status::kUndecided
                                                       : Status::kFailed;
  result.assumptions = AssumptionsOf(task.program);
  result.key_assumptions = KeyAssumptionsOf(report);
  if (options.text) result.text = CheckText(report, task.style);
  if (options.json) result.json = CheckJson(report);
  if (options.page) result.page = PageData(report, SavedFor(task, report.explained()));
  return absl::OkStatus();
}

Status StatusOf(std::optional<bool> passed) {
  if (!passed) return Status::kUndecided;
  return *passed ? Status::kPassed : Status::kFailed;
}

absl::Status AnswerFit(const Task& task, Result& result) {
  SeededChooser chooser(task.options.seed);
  PGSIM_ASSIGN_OR_RETURN(const RunResult run, RunOnce(task.program, chooser));
  PGSIM_ASSIGN_OR_RETURN(
      const ScenarioFit fit,
      FitAtEnd(run.state.world, {.seconds = task.options.timeout.value_or(kDefaultTimeoutSeconds)}));
  result.verdict = FitVerdict(fit);
  result.status = StatusOf(fit.answer.fits);
  if (task.options.text) result.text = FitText(run.state.world, fit, task.style);
  if (task.options.json) result.json = FitJson(run.state.world, fit);
  return absl::OkStatus();
}

// It takes the scenario as written, which may have no node until it is sized.
absl::Status AnswerSize(const Scenario& scenario, const Options& options, const Style& style,
                        Result& result) {
  PGSIM_ASSIGN_OR_RETURN(const SizeResult size, Size(scenario, options.budget, DeadlineOfSearch(options, 1)));
  result.verdict = SizeVerdict(size);
  result.status =
      StatusOf(size.always.counts || size.always.is_proven ? std::optional(size.always.counts.has_value())
                                                           : std::nullopt);
  if (options.text) result.text = SizeText(scenario, size, style);
  if (options.json) result.json = SizeJson(scenario, size);
  return absl::OkStatus();
}

absl::Status AnswerExpand(const Task& task, Result& result) {
  result.status = Status::kPassed;
  if (task.options.text) result.text = ExpandText(task.program, {task.style.colour, true});
  if (task.options.json) result.json = ExpandJson(task.program, task.source.document);
  return absl::OkStatus();
}

absl::Status AnswerImport(const Scenario& scenario, const Options& options, const Style& style,
                          Result& result) {
  result.status = Status::kPassed;
  if (options.text) result.text = ImportText(scenario, style);
  if (options.json) result.json = ImportJson(scenario);
  return absl::OkStatus();
}

// Whether a wait among the scenario's own steps does what it seems to.
bool OrdersCalls(const Program& program, const ScriptPlan& script, const Instruction& wait) {
  const auto takes_time = [&](const SubjectRange& range) {
    if (range.first.kind != SubjectKind::kWork || range.count == 0) return false;
    const WorkPlan& plan = program.PlanOf(range.first.work());
    return plan.duration || !plan.bodies.empty();
  };
  return script.parent == kNone && !program.is_settled &&
         (std::ranges::none_of(wait.awaited, takes_time) ||
          (&wait != &script.instructions.back() && (&wait + 1)->op == Op::kSleep));
}

std::vector<std::string> NotesOn(const Program& program, const Options& options) {
  std::vector<std::string> notes;
  for (const ScriptPlan& script : program.scripts) {
    for (const Instruction& instruction : script.instructions) {
      if (instruction.op != Op::kWait || script.may_block || OrdersCalls(program, script, instruction))
        continue;
      notes.push_back(MessageOf(instruction.step->location.Error(
          "the scenario's own steps never block; a wait lets time pass only among the steps of a job, "
          "task or actor")));
    }
  }
  if (options.kill_each_node) notes.emplace_back("the head is not tried, since a cluster ends with its head");
  return notes;
}

// A cluster alone asks nothing, so it must not pass. Hosts watch their devices even with no steps.
absl::Status RequireAJob(const Scenario& scenario) {
  bool has_job = !scenario.hosts.empty();
  ForEachStep(scenario.steps, [&](const Step& step) {
    const auto* work = std::get_if<WorkStep>(&step.action);
    has_job |= std::holds_alternative<GroupStep>(step.action) ||
               std::holds_alternative<ExpectStep>(step.action) || (work != nullptr && !work->is_entrypoint);
  });
  if (has_job) return absl::OkStatus();
  return scenario.location.Error(
      "there is a cluster but no job; add one with --job, or in \"steps\". To see the nodes, use pgsim "
      "import");
}

absl::Status Fill(Question question, Case& one, const Options& options, Progress place, Result& result) {
  const Deadline deadline = DeadlineOfAnswer(options);
  const Style style{options.colour, options.full, place.total > 1 && !options.full};
  PGSIM_RETURN_IF_ERROR(one.scenario.status());
  result.name = one.scenario->name;
  result.notes = one.scenario->notes;
  result.notes.insert(result.notes.end(), one.origins.notes.begin(), one.origins.notes.end());
  if (question == Question::kImport) return AnswerImport(*one.scenario, options, style, result);
  if (question == Question::kSize) PGSIM_RETURN_IF_ERROR(RequireAJob(*one.scenario));
  if (question == Question::kSize) return AnswerSize(*one.scenario, options, style, result);
  // What could fit does not depend on which call overtakes which.
  one.scenario->settled |= question == Question::kFit;
  PGSIM_ASSIGN_OR_RETURN(const auto program, Compile(*std::move(one.scenario)));
  if (question != Question::kExpand) PGSIM_RETURN_IF_ERROR(RequireAJob(*program->scenario));
  for (std::string& note :
       question == Question::kFit ? std::vector<std::string>() : NotesOn(*program, options))
    result.notes.push_back(std::move(note));
  const Task task{*program, one, options, style, place.done, deadline};
  switch (question) {
    case Question::kRun:
      return AnswerRun(task, result);
    case Question::kCheck:
      return AnswerCheck(task, result);
    case Question::kFit:
      return AnswerFit(task, result);
    case Question::kExpand:
    case Question::kSize:
    case Question::kImport:
      break;
  }
  return AnswerExpand(task, result);
}

}  // namespace

Result AnswerCase(Question question, Case one, const Options& options, Progress place) {
  Result result{.source = one.file};
  if (const absl::Status status = Fill(question, one, options, place, result); !status.ok()) {
    result.status = absl::IsInternal(status) ? Status::kInternalError : Status::kBadInput;
    result.error = MessageOf(status);
    return result;
  }
  if (options.text) result.text += SettingsText(one.origins.settings, one.origins.variables);
  if (options.json) AddSettingsJson(one.origins.settings, result.json);
  return result;
}

}  // namespace pgsim::sim
