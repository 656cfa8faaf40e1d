#include "sim/output/diagnosis_report.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostProblems = 3;
constexpr size_t kMostFixes = 6;
constexpr size_t kMostObstacles = 3;
// For a problem after the first.
constexpr size_t kLinesOfLaterProblem = 8;

std::string Checked(const Diagnosis& diagnosis, const Fix& fix) {
  return absl::StrCat("(checked: ",
                      fix.is_of_calls_so_far        ? "the calls so far always start"
                      : diagnosis.broken != nullptr ? "always holds"
                                                    : "always starts",
                      fix.solves_everything ? ")" : "; other problems remain)");
}

// A diagnosis, a broken expectation, or one that explains the other.
struct Problem {
  const Diagnosis* diagnosis = nullptr;
  const Failure* failure = nullptr;
  std::vector<std::string> alike;  // What else is stuck for the same reason.
  int64_t repeats = 0;             // Further failures of the same expectation.
};

struct Row {
  // Where lines are short, the last of these go first.
  enum class Worth : uint8_t { kAlways, kCause, kDetail, kAside };

  Worth worth = Worth::kCause;
  std::string label;
  std::string text;
};

bool HasFix(const Diagnosis& diagnosis, const Fix& fix) {
  return std::ranges::any_of(diagnosis.fixes, [&](const Fix& other) { return other.text == fix.text; });
}

// Whether `later` would tell the reader nothing but its name.
bool Repeats(const Diagnosis& later, const Diagnosis& first) {
  return later.broken == nullptr && later.code == first.code && later.state == first.state &&
         later.is_expected == first.is_expected && later.summary == first.summary &&
         std::ranges::all_of(later.fixes, [&](const Fix& fix) { return HasFix(first, fix); });
}

// What is stuck comes before the expectations that it breaks, and what was expected comes last.
std::vector<Problem> ProblemsOf(const Explanation& explanation, const std::vector<Failure>& failures,
                                bool folds) {
  std::vector<Problem> problems;
  std::set<const Failure*> explained;
  for (const Diagnosis& diagnosis : explanation.diagnoses) {
    const auto failure = std::ranges::find(failures, diagnosis.broken, &Failure::broken);
    const bool is_of_failure = diagnosis.broken != nullptr && failure != failures.end();
    if (is_of_failure) explained.insert(&*failure);
    const auto first = std::ranges::find_if(problems, [&](const Problem& other) {
      return is_of_failure ? other.failure != nullptr && other.failure->location == failure->location
                           : Repeats(diagnosis, *other.diagnosis);
    });
    if (!folds || first == problems.end()) {
      problems.push_back({&diagnosis, is_of_failure ? &*failure : nullptr, diagnosis.alike});
    } else if (is_of_failure) {
      ++first->repeats;
    } else {
      first->alike.push_back(diagnosis.subject);
      first->alike.insert(first->alike.end(), diagnosis.alike.begin(), diagnosis.alike.end());
    }
  }
  for (const Failure& failure : failures) {
    // For an end state, a diagnosis says more.
    if (failure.kind == Failure::Kind::kEndState || explained.contains(&failure)) continue;
    const auto first = std::ranges::find_if(problems, [&](const Problem& other) {
      return other.failure != nullptr && other.failure->location == failure.location;
    });
    if (folds && first != problems.end()) {
      ++first->repeats;
    } else {
      problems.push_back({nullptr, &failure});
    }
  }
  std::ranges::stable_partition(problems, [](const Problem& problem) {
    return problem.diagnosis == nullptr ||
           (!problem.diagnosis->is_expected && problem.diagnosis->code != Code::kStartsAfterScaling);
  });
  return problems;
}

void AddCauseRows(const Diagnosis& diagnosis, const Style& style, std::vector<Row>& rows) {
  int64_t unlisted = diagnosis.unlisted_nodes;
  for (size_t at = 0; at < diagnosis.obstacles.size(); ++at) {
    const Obstacle& obstacle = diagnosis.obstacles[at];
    if (style.full || at < kMostObstacles) {
      rows.push_back({at == 0 ? Row::Worth::kAlways : Row::Worth::kDetail, obstacle.name, obstacle.text});
    } else {
      unlisted += std::ssize(obstacle.nodes);
    }
  }
  if (unlisted > 0)
    rows.push_back({Row::Worth::kAside, "...", CountOf(unlisted, "other node") + ", no nearer"});
  for (const auto& [label, text] : diagnosis.notes) {
    const bool is_key = label == "why" || label == "cycle" || label == "asked at";
    rows.push_back({is_key ? Row::Worth::kAlways : Row::Worth::kCause, label, text});
  }
}

// All but the fixes.
std::vector<Row> RowsOf(const Problem& problem, const Style& style) {
  const Diagnosis* diagnosis = problem.diagnosis;
  std::vector<Row> rows;
  if (problem.failure != nullptr) {
    const bool is_of_framework =
        diagnosis != nullptr && diagnosis->step->generated && !diagnosis->step->description.empty();
    rows.push_back({Row::Worth::kAlways, "expected",
                    is_of_framework ? diagnosis->step->description : problem.failure->expected});
    rows.push_back({Row::Worth::kAlways, "happened", style.Bold(problem.failure->happened)});
  }
  if (diagnosis != nullptr) AddCauseRows(*diagnosis, style, rows);
  if (problem.repeats > 0)
    rows.push_back(
        {Row::Worth::kDetail, "likewise", absl::StrCat("it fails ", CountOf(problem.repeats, "more time"))});
  if (!problem.alike.empty()) rows.push_back({Row::Worth::kDetail, "likewise", ListOf(problem.alike)});
  if (diagnosis != nullptr && !diagnosis->affected.empty())
    rows.push_back({Row::Worth::kDetail, "holds up", ListOf(diagnosis->affected)});
  return rows;
}

std::string HeadingOf(const Problem& problem, const Style& style) {
  const Diagnosis* diagnosis = problem.diagnosis;
  if (diagnosis == nullptr || diagnosis->broken != nullptr) {
    const SourceLocation& place =
        diagnosis == nullptr ? *problem.failure->location : diagnosis->step->location;
    return absl::StrCat(
        "\n  ",
        style.Bold(absl::StrCat(Printable(place.Position()), ": ",
                                diagnosis == nullptr ? "expectation not met" : TitleOf(diagnosis->code))),
        "\n");
  }
  return absl::StrCat(
      "\n  ",
      style.Bold(absl::StrCat(diagnosis->subject, " is ", diagnosis->state, ": ", TitleOf(diagnosis->code))),
      diagnosis->is_expected && diagnosis->code != Code::kStartsAfterScaling ? style.Dim(" (as expected)")
                                                                             : "",
      "\n    ", diagnosis->summary, "\n");
}

// Sets `is_cut` if it leaves out something that `lines` has no room for.
std::string OneProblemText(const Problem& problem, const Style& style, size_t lines, bool& is_cut) {
  const std::string heading = HeadingOf(problem, style);
  std::vector<Row> rows = RowsOf(problem, style);
  const size_t all_fixes = problem.diagnosis == nullptr ? 0 : problem.diagnosis->fixes.size();
  size_t fixes = style.full ? all_fixes : std::min(all_fixes, kMostFixes);
  const auto above = static_cast<size_t>(std::ranges::count(heading, '\n'));
  while (!style.full && !rows.empty() && above + rows.size() + fixes > lines) {
    const auto least = std::ranges::max_element(rows.rbegin(), rows.rend(), {}, &Row::worth);
    if (least->worth == Row::Worth::kAlways && fixes <= 1) break;
    if (least->worth == Row::Worth::kAlways || (least->worth == Row::Worth::kCause && fixes > 4)) {
      --fixes;
    } else {
      rows.erase(std::next(least).base());
    }
    is_cut = true;
  }
  is_cut |= fixes < all_fixes;
  Table table(style, {});
  for (Row& row : rows) table.Add({std::move(row.label), std::move(row.text)});
  for (size_t at = 0; at < fixes; ++at) {
    const Fix& fix = problem.diagnosis->fixes[at];
    table.Add({at == 0 ? "fix" : "or",
               absl::StrCat(style.Bold(fix.text), " ", style.Dim(Checked(*problem.diagnosis, fix)))});
  }
  return heading + table.Render(4);
}

bool HasFixes(const Problem& problem) {
  return problem.diagnosis != nullptr && !problem.diagnosis->fixes.empty();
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
  std::vector<Problem> problems = ProblemsOf(explanation, failures, !style.full);
  // Of what went wrong, that which can be acted on leads.
  const auto curable = std::ranges::find_if(problems, HasFixes);
  if (curable != problems.end() && !curable->diagnosis->is_expected)
    std::rotate(problems.begin(), curable, curable + 1);
  const size_t shown = style.full ? problems.size() : std::min(problems.size(), kMostProblems);
  std::string text;
  bool is_cut = false;
  for (size_t at = 0; at < shown; ++at)
    text += OneProblemText(problems[at], style, at == 0 ? kLinesOfAnswer - lines_above : kLinesOfLaterProblem,
                           is_cut);
  const int64_t left_out = std::ssize(problems) - static_cast<int64_t>(shown) + explanation.undiagnosed;
  if (left_out > 0) {
    absl::StrAppend(&text, "\n  ... and ", CountOf(left_out, "more problem"),
                    shown < problems.size() ? "; --full shows them" : "", "\n");
  } else if (is_cut) {
    absl::StrAppend(&text, "    ", style.Dim("--full shows more"), "\n");
  }
  if (explanation.fixes_timed_out) text += "\n  Time ran out in the search for fixes; raise --timeout.\n";
  return text;
}

std::string WarningText(const Explanation& explanation, const Style& style) {
  Table table(style, {});
  for (const Warning& warning : explanation.warnings)
    table.Add({style.Verdict("warning"), warning.code + ": " + warning.text});
  return table.Render();
}

void WriteExplanation(const World& world, const Explanation& explanation, JsonWriter& json) {
  json.Maps("diagnoses", explanation.diagnoses,
            [&](const Diagnosis& diagnosis) { WriteDiagnosis(world, diagnosis, json); });
  json.Field("undiagnosed", explanation.undiagnosed).Field("fixes_timed_out", explanation.fixes_timed_out);
  json.Maps("warnings", explanation.warnings,
            [&](const Warning& warning) { json.Field("code", warning.code).Field("text", warning.text); });
}

}  // namespace pgsim::sim
