#include "sim/output/check_report.h"

#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/explain/assumptions.h"
#include "sim/output/diagnosis_report.h"
#include "sim/output/failures.h"
#include "sim/output/placement_report.h"
#include "sim/output/versions_json.h"

namespace pgsim::sim {
namespace {

// A framework's own invariant says nothing about a job that never starts.
bool WasNeverReached(const Seen& seen) { return seen.is_complete && !seen.held && !seen.broke; }

std::string WhatWasSeen(const Seen& seen) {
  if (seen.held == seen.broke) return "no run ended";
  return seen.held ? "every run seen passed" : "every run seen failed";
}

// `the tasks t, at line 3`.
std::string NameOfStep(const Step& step) {
  const auto* work = std::get_if<WorkStep>(&step.action);
  const std::string& name = work != nullptr ? work->name : std::get<GroupStep>(step.action).name;
  return absl::StrCat("the ", work != nullptr ? NameOf(work->kind) : "group",
                      work != nullptr && work->HasCopies() ? "s " : " ", name, ", at ", step.location.Line());
}

// What is known beside the verdict, as rows of a table.
std::string GroundsText(const CheckResult& result, const Style& style) {
  Table table(style, {});
  if (!result.proof.empty()) table.Add({"proof", result.proof});
  if (result.verdict == Verdict::kUnknown && result.no_run_is_stuck && !result.met_horizon)
    table.Add({"proved", "everything starts in every run; only an expectation is open"});
  if (result.verdict == Verdict::kUnknown && result.hardest_step != nullptr)
    table.Add({"hardest",
               "most of the states differ in the order or places of " + NameOfStep(*result.hardest_step)});
  return table.Render();
}

std::string Coverage(const CheckReport& report) {
  const CheckResult& result = report.result;
  const std::string states = CountOf(result.states, "state");
  const std::string fault = Describe(result.failing_kind);
  if (result.verdict == Verdict::kSometimes)
    return absl::StrCat("in some runs it ", fault, ", and others pass; ", states);
  std::string covered =
      result.proof.empty() ? "all runs covered in " + states : "all runs covered by a proof";
  if (result.verdict == Verdict::kAlways) return covered;
  if (result.verdict == Verdict::kNever) {
    const bool is_of_one_run = result.failing_kind == Failing::kInvariant && !result.no_run_is_stuck;
    return absl::StrCat(is_of_one_run ? "the run below " : "", fault, "; ", covered);
  }
  if (result.met_horizon) return "a run reached the horizon with work still waiting; " + states;
  return absl::StrCat(result.timed_out ? "time" : "the budget", " ran out after ", states, " and ",
                      CountOf(result.random_runs, "random run"), "; ", WhatWasSeen(result.scenario),
                      "; raise ", result.timed_out ? "--timeout" : "--budget",
                      HasRacingCalls(*report.program) ? ", or put a wait or an advance between calls" : "");
}

std::string ExpectationTable(const CheckReport& report, const Style& style) {
  Table table(style, {});
  std::set<std::tuple<int, std::string, Verdict>> shown;
  for (size_t source = 0; source < report.result.expectations.size(); ++source) {
    const Seen& seen = report.result.expectations[source];
    const Step& step = *report.program->expect_steps[source];
    // A framework may state one invariant once for each rank.
    const bool is_repeat =
        step.generated && !shown.emplace(step.location.line, step.description, seen.verdict()).second;
    if (WasNeverReached(seen) || is_repeat) continue;
    table.Add({style.Verdict(NameOf(seen.verdict())), style.Dim(step.location.Line()),
               step.generated ? step.description : DescribeExpectation(step)});
  }
  const std::string rows = table.Render();
  return rows.empty() ? "" : "\n" + rows;
}

std::string ChoiceList(const RunReport& run, const Style& style) {
  Table table(style, {});
  int number = 0;
  for (const StoryLine& line : run.story.lines) table.Add({absl::StrCat(++number, "."), line.text});
  return table.Render(4);
}

std::string FailingRunText(const CheckReport& report, const RunReport& run, const Style& style) {
  std::string text;
  if (!run.story.lines.empty()) {
    const char* title = report.result.failing_is_shortest ? "The shortest failing run:" : "A failing run:";
    absl::StrAppend(&text, "\n  ", title, "\n", ChoiceList(run, style));
  }
  return text + ProblemText(run, style);
}

std::string OutcomeList(const CheckReport& report, const Style& style) {
  if (report.outcomes.empty()) return "";
  Table table(style, {});
  for (const RunReport& run : report.outcomes) {
    table.Add({style.Verdict(NameOf(run.story.run.verdict)), run.token(), PlacementSummary(run.world())});
  }
  return absl::StrCat("\n  ", report.result.outcomes_are_complete ? "" : "At least ",
                      CountOf(std::ssize(report.outcomes), "end state"),
                      ", apart from swaps of things that nothing tells apart:\n", table.Render(4));
}

void WriteWitness(const char* key, const std::optional<RunReport>& run, JsonWriter& json) {
  json.Key(key);
  if (!run) {
    json.Put(std::nullopt);
    return;
  }
  json.Map([&] {
    WriteRunFields(*run, json);
    json.Key("choices").List([&] {
      for (const StoryLine& line : run->story.lines) json.Put(line.text);
    });
  });
}

}  // namespace

std::string CheckHeadline(const CheckReport& report, const Style& style) {
  return absl::StrCat(style.Verdict(NameOf(report.result.verdict)), "  ",
                      style.Bold(Printable(report.program->scenario->name)), "  ",
                      style.Dim("(" + Coverage(report) + "; " + ReleaseText(*report.program->scenario) + ")"),
                      "\n");
}

std::string CheckText(const CheckReport& report, const Style& style) {
  const CheckResult& result = report.result;
  std::string text = CheckHeadline(report, style);
  if (result.verdict != Verdict::kAlways || !style.brief) text += GroundsText(result, style);
  if (report.explained() != nullptr) text += WarningText(report.explained()->explanation, style);
  if (result.verdict == Verdict::kAlways && style.brief && report.outcomes.empty()) return text;
  text += ExpectationTable(report, style);
  if (report.failing) text += FailingRunText(report, *report.failing, style);
  if (report.passing && !report.failing) text += DiagnosisText(report.passing->explanation, style);
  if (report.failing) absl::StrAppend(&text, "\n  failing run: ", report.failing->replay_command(), "\n");
  if (report.failing && report.passing)
    absl::StrAppend(&text, "  passing run: ", report.passing->replay_command(), "\n");
  text += OutcomeList(report, style);
  return style.brief ? text + "\n" : text + AssumptionText(AssumptionsOf(*report.program), style);
}

std::string AssumptionText(const std::vector<std::string>& assumptions, const Style& style) {
  std::string text = "\n  Assuming:\n";
  for (const std::string& assumption : assumptions)
    absl::StrAppend(&text, "    ", style.Dim("- " + assumption), "\n");
  return text;
}

void WriteCheckFields(const CheckReport& report, JsonWriter& json) {
  const CheckResult& result = report.result;
  json.Field("name", report.program->scenario->name).Field("verdict", NameOf(result.verdict));
  json.Field("ray", report.program->release().name);
  WriteFrameworkVersions(*report.program->scenario, json);
  json.Field("assumptions", AssumptionsOf(*report.program));
  json.Field("states", result.states)
      .Field("random_runs", result.random_runs)
      .Field("summary", Coverage(report));
  const Step* hardest = result.verdict == Verdict::kUnknown ? result.hardest_step : nullptr;
  json.Field("proof", TextOrNull(result.proof))
      .Field("hardest_step", TextOrNull(hardest != nullptr ? hardest->location.path : ""));
  json.Key("expectations").List([&] {
    for (size_t source = 0; source < result.expectations.size(); ++source) {
      if (WasNeverReached(result.expectations[source])) continue;
      json.Map([&] {
        WriteExpectationFields(*report.program->expect_steps[source], json);
        json.Field("verdict", NameOf(result.expectations[source].verdict()));
      });
    }
  });
}

std::string CheckJson(const CheckReport& report) {
  const CheckResult& result = report.result;
  JsonWriter json;
  json.Map([&] {
    WriteCheckFields(report, json);
    WriteWitness("passing", report.passing, json);
    WriteWitness("failing", report.failing, json);
    const RunReport* run = report.explained();
    run != nullptr ? WriteExplanation(run->world(), run->explanation, json)
                   : WriteExplanation(World(*report.program), {}, json);
    if (report.outcomes.empty()) return;
    json.Field("outcomes_complete", result.outcomes_are_complete);
    json.Maps("outcomes", report.outcomes, [&](const RunReport& run) {
      json.Field("verdict", NameOf(run.story.run.verdict)).Field("token", run.token());
      WritePlacement(run.world(), json);
    });
  });
  return std::move(json).Finish();
}

}  // namespace pgsim::sim
