#include "sim/output/diagnosis_report.h"

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostShown = 8;

std::string Checked(const Diagnosis& diagnosis, const Fix& fix) {
  return absl::StrCat("(checked: ",
                      fix.is_of_calls_so_far        ? "the calls so far always start"
                      : diagnosis.broken != nullptr ? "always holds"
                                                    : "always starts",
                      fix.solves_everything ? ")" : "; other problems remain)");
}

std::string OneDiagnosisText(const Diagnosis& diagnosis, const Style& style) {
  const bool is_assertion = diagnosis.broken != nullptr;
  const std::string headline =
      is_assertion ? absl::StrCat(Printable(diagnosis.step->location.Line()), ": ", TitleOf(diagnosis.code))
                   : absl::StrCat(diagnosis.subject, " is ", diagnosis.state, ": ", TitleOf(diagnosis.code));
  Table table(style, {});
  for (const Obstacle& obstacle : diagnosis.obstacles) table.Add({obstacle.name, obstacle.text});
  if (diagnosis.unlisted_nodes > 0)
    table.Add({"...", CountOf(diagnosis.unlisted_nodes, "other node") + ", no nearer"});
  for (const auto& [label, text] : diagnosis.notes) table.Add({label, text});
  if (!diagnosis.alike.empty()) table.Add({"likewise", ListOf(diagnosis.alike)});
  if (!diagnosis.affected.empty()) table.Add({"holds up", ListOf(diagnosis.affected)});
  for (const Fix& fix : diagnosis.fixes) {
    table.Add({&fix == diagnosis.fixes.data() ? "fix" : "or",
               absl::StrCat(style.Bold(fix.text), " ", style.Dim(Checked(diagnosis, fix)))});
  }
  return absl::StrCat(
      "\n  ", style.Bold(headline),
      diagnosis.is_expected && diagnosis.code != Code::kStartsAfterScaling ? style.Dim(" (as expected)") : "",
      "\n", is_assertion ? "" : "    " + diagnosis.summary + "\n", table.Render(4));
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

std::string DiagnosisText(const Explanation& explanation, const Style& style) {
  const size_t shown =
      style.full ? explanation.diagnoses.size() : std::min(explanation.diagnoses.size(), kMostShown);
  std::string text;
  for (size_t i = 0; i < shown; ++i) text += OneDiagnosisText(explanation.diagnoses[i], style);
  const int64_t left_out =
      std::ssize(explanation.diagnoses) - static_cast<int64_t>(shown) + explanation.undiagnosed;
  if (left_out > 0) absl::StrAppend(&text, "\n  ... and ", left_out, " more that are stuck\n");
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
