#include "sim/output/diagnosis_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/output/problems.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostProblems = 3;
constexpr size_t kMostFixes = 6;
// Beyond so many, a fix gives way to a line of the cause.
constexpr size_t kFixesBeforeCauses = 4;
constexpr size_t kLinesOfLaterProblem = 8;

// Returns whether anything had to go.
bool CutToFit(Problem& problem, size_t lines) {
  using Worth = Problem::Row::Worth;
  const size_t heading = problem.summary.empty() ? 2 : 3;
  const size_t at_first = problem.rows.size() + problem.fixes.size();
  if (problem.fixes.size() > kMostFixes) problem.fixes.resize(kMostFixes);
  while (!problem.rows.empty() && heading + problem.rows.size() + problem.fixes.size() > lines) {
    const auto least =
        std::ranges::max_element(problem.rows.rbegin(), problem.rows.rend(), {}, &Problem::Row::worth);
    if (least->worth == Worth::kKey && problem.fixes.size() <= 1) break;
    if (least->worth == Worth::kKey ||
        (least->worth == Worth::kCause && problem.fixes.size() > kFixesBeforeCauses)) {
      problem.fixes.pop_back();
    } else {
      problem.rows.erase(std::next(least).base());
    }
  }
  return problem.rows.size() + problem.fixes.size() < at_first;
}

std::string OneProblemText(const Problem& problem, const Style& style) {
  Table table(style, {});
  for (const Problem::Row& row : problem.rows)
    table.Add({row.label, row.label == "happened" ? style.Bold(row.text) : row.text});
  for (const Problem::Cure& fix : problem.fixes) {
    table.Add({&fix == problem.fixes.data() ? "fix" : "or",
               absl::StrCat(style.Bold(fix.text), " ", style.Dim(fix.checked))});
  }
  return absl::StrCat("\n  ", style.Bold(problem.heading), style.Dim(problem.aside), "\n",
                      problem.summary.empty() ? "" : "    " + problem.summary + "\n", table.Render(4));
}

void WriteNames(const char* key, const World& world, const std::vector<Party>& parties, JsonWriter& json) {
  json.Key(key).List([&] {
    for (const Party& party : parties) json.Put(NameOf(world, party));
  });
}

void WriteNodeNames(const char* key, const World& world, const std::vector<NodeId>& nodes, JsonWriter& json) {
  json.Key(key).List([&] {
    for (const NodeId node : nodes) json.Put(world.program->NodeName(node));
  });
}

void WriteDiagnosis(const World& world, const Diagnosis& diagnosis, JsonWriter& json) {
  json.Field("code", NameOf(diagnosis.code))
      .Field("subject", diagnosis.subject)
      .Field("state", TextOrNull(diagnosis.state));
  json.Field("line", diagnosis.step->location.line)
      .Field("expected", diagnosis.is_expected)
      .Field("summary", diagnosis.summary);
  json.Field("rule", TextOrNull(diagnosis.rule)).Field("resource", TextOrNull(diagnosis.resource));
  json.Field("bundles", diagnosis.bundles).Field("similar", diagnosis.similar);
  json.Maps("obstacles", diagnosis.obstacles, [&](const Obstacle& obstacle) {
    json.Field("name", obstacle.name)
        .Field("count", std::ssize(obstacle.nodes))
        .Field("node", world.program->NodeName(obstacle.nodes.front()));
    json.Field("resource", TextOrNull(obstacle.resource))
        .Field("total", obstacle.total)
        .Field("free", obstacle.free);
    json.Field("shortfall", obstacle.shortfall)
        .Field("free_by_device", obstacle.free_by_device)
        .Field("text", obstacle.text);
  });
  WriteNodeNames("placement", world, diagnosis.placement, json);
  WriteNodeNames("added_nodes", world, diagnosis.added_nodes, json);
  json.Field("node_groups", diagnosis.node_groups);
  WriteNames("culprits", world, diagnosis.culprits, json);
  WriteNames("remove", world, diagnosis.to_remove, json);
  json.Field("cycle", diagnosis.cycle).Field("alike", diagnosis.alike).Field("affected", diagnosis.affected);
  json.Maps("overtakings", diagnosis.overtakings, [&](const Notice& notice) {
    json.Field("later", NameOf(world, {notice.group, notice.work}))
        .Field("earlier", NameOf(world, notice.passed));
  });
  json.Maps("notes", diagnosis.notes,
            [&](const auto& note) { json.Field("label", note.first).Field("text", note.second); });
  json.Maps("fixes", diagnosis.fixes, [&](const Fix& fix) {
    json.Field("kind", fix.kind).Field("text", fix.text).Field("solves_everything", fix.solves_everything);
    json.Maps("changes", fix.changes, [&](const Change& change) {
      json.Field("path", change.path).Key("value").Raw(change.value);
      if (change.inserts) json.Field("inserts", true);
    });
  });
}

}  // namespace

std::string DiagnosisText(const Explanation& explanation, const std::vector<Failure>& failures,
                          const Style& style, size_t lines_above) {
  std::vector<Problem> problems = ProblemsOf(explanation, failures, style.full);
  // Beside a fault, that the autoscaler did its work is no news.
  const bool has_fault = !problems.empty() && problems.front().is_fault;
  bool is_cut = !style.full && has_fault &&
                std::erase_if(problems, [](const Problem& one) { return !one.is_fault; }) > 0;
  const size_t shown = style.full ? problems.size() : std::min(problems.size(), kMostProblems);
  std::string text;
  for (size_t at = 0; at < shown; ++at) {
    if (!style.full)
      is_cut |= CutToFit(problems[at], at == 0 ? kLinesOfAnswer - lines_above : kLinesOfLaterProblem);
    text += OneProblemText(problems[at], style);
  }
  const int64_t left_out = std::ssize(problems) - static_cast<int64_t>(shown);
  if (left_out > 0) {
    absl::StrAppend(&text, "\n  ... and ", CountOf(left_out, "more problem"), "; --full shows them\n");
  } else if (is_cut) {
    absl::StrAppend(&text, "    ", style.Dim("--full shows more"), "\n");
  }
  if (explanation.undiagnosed > 0)
    absl::StrAppend(&text, "\n  ", explanation.undiagnosed, " more that are stuck were not examined\n");
  if (explanation.fixes_timed_out) text += "\n  Time ran out in the search for fixes; raise --timeout.\n";
  return text;
}

std::string WarningText(const Explanation& explanation, const Style& style) {
  Table table(style, {});
  for (const Warning& warning : explanation.warnings)
    table.Add({style.Verdict("warning"), warning.code + ": " + warning.text});
  return table.Render();
}

void WriteProblems(const Explanation& explanation, const std::vector<Failure>& failures, JsonWriter& json) {
  json.Maps("problems", ProblemsOf(explanation, failures, false), [&](const Problem& problem) {
    json.Field("heading", problem.heading).Field("aside", problem.aside).Field("summary", problem.summary);
    json.Field("is_fault", problem.is_fault);
    json.Maps("rows", problem.rows,
              [&](const Problem::Row& row) { json.Field("label", row.label).Field("text", row.text); });
    json.Maps("fixes", problem.fixes,
              [&](const Problem::Cure& fix) { json.Field("text", fix.text).Field("checked", fix.checked); });
  });
}

void WriteExplanation(const World& world, const Explanation& explanation, JsonWriter& json) {
  json.Maps("diagnoses", explanation.diagnoses,
            [&](const Diagnosis& diagnosis) { WriteDiagnosis(world, diagnosis, json); });
  json.Field("undiagnosed", explanation.undiagnosed).Field("fixes_timed_out", explanation.fixes_timed_out);
  json.Maps("warnings", explanation.warnings,
            [&](const Warning& warning) { json.Field("code", warning.code).Field("text", warning.text); });
}

}  // namespace pgsim::sim
