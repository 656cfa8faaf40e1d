#include "sim/output/check_report.h"

#include <algorithm>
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

constexpr size_t kMostChoices = 5;
constexpr size_t kMostDeeds = 12;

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
  if (!result.proof.empty() && (style.full || !result.failing)) table.Add({"proof", result.proof});
  if (result.proof.empty() && (style.full || result.verdict == Verdict::kUnknown)) {
    table.Add({"searched", absl::StrCat(CountOf(result.states, "state"), " of the cluster, and ",
                                        CountOf(result.random_runs, "random run"))});
  }
  if (result.verdict == Verdict::kUnknown && result.no_run_is_stuck && !result.met_horizon)
    table.Add({"proved", "everything starts in every run; only an expectation is open"});
  if (result.verdict == Verdict::kUnknown && result.hardest_step != nullptr)
    table.Add({"hardest",
               "most of the search went on the order and places of " + NameOfStep(*result.hardest_step)});
  return table.Render();
}

std::string Coverage(const CheckReport& report) {
  const CheckResult& result = report.result;
  const std::string fault = Describe(result.failing_kind);
  if (result.verdict == Verdict::kSometimes)
    return absl::StrCat("in some runs it ", fault, ", and others pass");
  if (result.verdict == Verdict::kAlways) return "every run passes";
  if (result.verdict == Verdict::kNever) {
    const bool is_of_one_run = result.failing_kind == Failing::kInvariant && !result.no_run_is_stuck;
    return absl::StrCat(is_of_one_run ? "the run below " : "", fault, "; every run fails");
  }
  if (result.met_horizon) return "a run reached the horizon with work still waiting";
  return absl::StrCat(result.timed_out ? "time" : "the budget", " ran out; ", WhatWasSeen(result.scenario),
                      "; raise ", result.timed_out ? "--timeout" : "--budget",
                      HasRacingCalls(*report.program) ? ", or put a wait or an advance between calls" : "");
}

std::string ExpectationTable(const CheckReport& report, const Style& style) {
  const bool is_beside_failure = report.failing && !style.full;
  Table table(style, {});
  std::set<std::tuple<int, std::string, Verdict>> shown;
  int rows = 0;
  for (size_t source = 0; source < report.result.expectations.size(); ++source) {
    const Seen& seen = report.result.expectations[source];
    const Step& step = *report.program->expect_steps[source];
    // A framework may state one invariant once for each rank.
    const bool is_repeat =
        step.generated && !shown.emplace(step.location.line, step.description, seen.verdict()).second;
    if (WasNeverReached(seen) || is_repeat || (is_beside_failure && seen.verdict() == Verdict::kAlways))
      continue;
    table.Add({style.Verdict(NameOf(seen.verdict())), style.Dim(step.location.Line()),
               step.generated ? step.description : DescribeExpectation(step)});
    ++rows;
  }
  // The one that breaks has been told above.
  if (is_beside_failure && rows == 1 && !report.failing->story.run.evidence.broken.empty()) return "";
  return Paragraph(table.Render());
}

std::string NumberedList(const std::string& title, const std::vector<std::string>& lines, size_t most,
                         const Style& style) {
  if (lines.empty()) return "";
  Table table(style, {});
  const size_t shown = style.full ? lines.size() : std::min(lines.size(), most);
  for (size_t at = 0; at < shown; ++at) table.Add({absl::StrCat(at + 1, "."), lines[at]});
  table.Skip(static_cast<int64_t>(lines.size() - shown));
  return absl::StrCat("\n  ", title, "\n", table.Render(4));
}

// No choice is to blame where every run fails.
std::string FailingRunText(const CheckReport& report, const RunReport& run, const Style& style) {
  std::string text;
  // The first few of a long list that could not be thinned out say nothing.
  if (report.needed_choices &&
      (report.needs_each_choice || style.full || report.needed_choices->size() <= kMostChoices)) {
    text = NumberedList(report.needs_each_choice
                            ? "It fails when:"
                            : "It fails when (the search for fewer of these met its limit):",
                        *report.needed_choices, kMostChoices, style);
  } else if (report.passing && !style.full) {
    text = "\n  The search for the choices that it needs met its limit; --full lists all that were made.\n";
  }
  std::vector<std::string> lines;
  for (const StoryLine& line : run.story.lines) {
    if (style.full || (report.passing && line.kind == StoryLine::Kind::kEvent)) lines.push_back(line.text);
  }
  return text + NumberedList(
                    report.result.failing_is_shortest ? "The shortest failing run:" : "A failing run:", lines,
                    kMostDeeds, style);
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
  const bool is_one_line = result.verdict == Verdict::kAlways && style.brief;
  const std::string remarks =
      (is_one_line ? "" : GroundsText(result, style)) +
      (report.explained() == nullptr ? "" : WarningText(report.explained()->explanation, style));
  if (is_one_line && report.outcomes.empty()) return text + remarks;
  if (report.failing) {
    absl::StrAppend(&text, ProblemText(*report.failing, style),
                    FailingRunText(report, *report.failing, style), ExpectationTable(report, style),
                    Paragraph(remarks));
  } else {
    absl::StrAppend(&text, remarks, ExpectationTable(report, style),
                    report.passing ? ProblemText(*report.passing, style) : "");
  }
  if (report.failing) absl::StrAppend(&text, "\n  failing run: ", report.failing->replay_command(), "\n");
  if (report.failing && report.passing)
    absl::StrAppend(&text, "  passing run: ", report.passing->replay_command(), "\n");
  text += OutcomeList(report, style);
  if (style.brief) return text + "\n";
  return text + AssumptionText(style.full ? AssumptionsOf(*report.program) : KeyAssumptionsOf(report), style);
}

std::vector<std::string> KeyAssumptionsOf(const CheckReport& report) {
  const RunReport* run = report.explained();
  return run == nullptr ? KeyAssumptionsOf(*report.program, report.result, {})
                        : KeyAssumptionsOf(*report.program, report.result, run->explanation);
}

std::string AssumptionText(const std::vector<std::string>& assumptions, const Style& style) {
  std::string text = assumptions.empty() ? "" : "\n  Assuming:\n";
  for (const std::string& assumption : assumptions)
    absl::StrAppend(&text, "    ", style.Dim("- " + assumption), "\n");
  return text;
}

void WriteCheckFields(const CheckReport& report, JsonWriter& json) {
  const CheckResult& result = report.result;
  json.Field("name", report.program->scenario->name).Field("verdict", NameOf(result.verdict));
  json.Field("ray", report.program->release().name);
  WriteFrameworkVersions(*report.program->scenario, json);
  json.Field("assumptions", AssumptionsOf(*report.program))
      .Field("key_assumptions", KeyAssumptionsOf(report));
  json.Field("needed_choices", report.needed_choices.value_or(std::vector<std::string>()));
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
