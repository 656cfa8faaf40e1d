#include "sim/output/run_report.h"
#include "sim/explain/assumptions.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/output/diagnosis_report.h"
#include "sim/output/failures.h"
#include "sim/output/placement_report.h"
#include "sim/output/versions_json.h"

namespace pgsim::sim {
namespace {

std::string Subtitle(const RunReport& report) {
  const std::vector<Mark> marks = MarksBySource(report.story.run.state);
  std::vector<std::string> parts;
  if (report.story.run.verdict == RunVerdict::kFail)
    parts.push_back(Describe(FailingOf(report.story.run.state)));
  if (!marks.empty()) {
    parts.push_back(absl::StrCat(std::count(marks.begin(), marks.end(), Mark::kHeld), " of ",
                                 CountOf(std::ssize(marks), "expectation"), " held"));
  }
  if (report.world().reached_horizon)
    parts.push_back("stopped at the horizon, " + Decimal(ToSeconds(report.world().now)) + " s");
  if (const Program& program = *report.world().program; program.policy != nullptr)
    parts.push_back("policy " + program.scenario->policy);
  parts.push_back(report.route.seed ? absl::StrCat("seed ", *report.route.seed) : "replayed");
  parts.push_back(ReleaseText(*report.world().program->scenario));
  return "(" + absl::StrJoin(parts, "; ") + ")";
}

}  // namespace

std::string TraceText(const std::vector<StoryLine>& lines, const Style& style) {
  std::string text;
  for (const StoryLine& line : lines) {
    if (line.kind == StoryLine::Kind::kStep) {
      absl::StrAppend(&text, "  ", style.Bold(line.text), "\n");
    } else {
      absl::StrAppend(&text, line.kind == StoryLine::Kind::kChoice ? "    ? " : "      ", line.text, "\n");
    }
  }
  return text.empty() ? "" : "\n" + text;
}

void WriteTrace(const std::vector<StoryLine>& lines, JsonWriter& json) {
  if (lines.empty()) return;
  json.Maps("trace", lines, [&](const StoryLine& line) {
    constexpr const char* kKinds[] = {"step", "choice", "event"};
    json.Field("kind", kKinds[static_cast<int>(line.kind)])
        .Field("time", ToSeconds(line.time))
        .Field("text", line.text);
  });
}

std::string ProblemText(const RunReport& report, const Style& style) {
  return DiagnosisText(report.explanation, FailuresOf(report.story.run), style);
}

std::string RunHeadline(const RunReport& report, const Style& style) {
  return absl::StrCat(style.Verdict(NameOf(report.story.run.verdict)), "  ",
                      style.Bold(Printable(report.world().program->scenario->name)), "  ",
                      style.Dim(Subtitle(report)), "\n");
}

std::string RunText(const RunReport& report, const Style& style) {
  const RunVerdict verdict = report.story.run.verdict;
  std::string text = RunHeadline(report, style);
  const std::string warnings = WarningText(report.explanation, style);
  if (verdict == RunVerdict::kPass && style.brief && report.story.lines.empty()) return text + warnings;
  const std::string remarks = warnings + QueueText(report.story.queues, style);
  if (verdict == RunVerdict::kPass) {
    absl::StrAppend(&text, remarks, ProblemText(report, style));
  } else {
    absl::StrAppend(&text, ProblemText(report, style), Paragraph(remarks),
                    "\n  replay: ", report.replay_command(), "\n");
  }
  absl::StrAppend(&text, TraceText(report.story.lines, style), PlacementTables(report.world(), style));
  return style.brief ? text + "\n" : text;
}

void WriteExpectationFields(const Step& step, JsonWriter& json) {
  json.Field("line", step.location.line)
      .Field("path", step.location.path)
      .Field("text", DescribeExpectation(step));
}

void WriteRunFields(const RunReport& report, JsonWriter& json) {
  json.Field("verdict", NameOf(report.story.run.verdict)).Field("seed", report.route.seed);
  json.Field("token", report.token()).Field("replay", report.replay_command());
  json.Field("failure", TextOrNull(NameOf(FailingOf(report.story.run.state))));
  WriteFailures(FailuresOf(report.story.run), json);
}

std::string RunJson(const RunReport& report) {
  const Program& program = *report.world().program;
  JsonWriter json;
  json.Map([&] {
    json.Field("name", program.scenario->name).Field("ray", program.release().name);
    WriteFrameworkVersions(*program.scenario, json);
    WriteRunFields(report, json);
    size_t source = 0;
    json.Maps("expectations", MarksBySource(report.story.run.state), [&](Mark mark) {
      WriteExpectationFields(*program.expect_steps[source++], json);
      json.Field("holds", mark == Mark::kUnreached ? std::nullopt : std::optional(mark == Mark::kHeld));
    });
    WriteExplanation(report.world(), report.explanation, json);
    WritePlacement(report.world(), json);
    WriteQueues(report.story.queues, json);
    WriteTrace(report.story.lines, json);
  });
  return std::move(json).Finish();
}

}  // namespace pgsim::sim
