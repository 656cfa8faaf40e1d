#include "sim/output/page/page_data.h"

#include <utility>

#include "sim/output/diagnosis_report.h"
#include "sim/output/page/frames.h"

namespace pgsim::sim {
namespace {

void WriteRun(const RunReport& report, JsonWriter& json) {
  json.Map([&] {
    WriteRunFields(report, json);
    WriteExplanation(report.world(), report.explanation, json);
    WriteProblems(report.explanation, FailuresOf(report.story.run), json);
    for (const auto& [key, kind] :
         {std::pair{"choices", StoryLine::Kind::kChoice}, {"deeds", StoryLine::Kind::kEvent}}) {
      std::vector<std::string> lines;
      for (const StoryLine& line : report.story.lines) {
        if (line.kind == kind) lines.push_back(line.text);
      }
      json.Field(key, lines);
    }
    const Program& program = *report.world().program;
    WriteFrames(program, report.route, MostFramesFor(program), json);
  });
}

void WriteSaved(const SavedScenario& saved, JsonWriter& json) {
  if (saved.file.empty()) return;
  json.Key("saved").Map([&] {
    json.Field("file", saved.file).Field("text", saved.text).Field("replay_prefix", saved.replay_prefix);
  });
}

}  // namespace

std::string PageData(const RunReport& report, const SavedScenario& saved) {
  JsonWriter json;
  json.Map([&] {
    json.Field("description", report.world().program->scenario->description);
    WriteSaved(saved, json);
    json.Key("runs").List([&] { WriteRun(report, json); });
  });
  return std::move(json).Finish();
}

std::string PageData(const CheckReport& report, const SavedScenario& saved) {
  JsonWriter json;
  json.Map([&] {
    json.Field("description", report.program->scenario->description);
    WriteCheckFields(report, json);
    WriteSaved(saved, json);
    json.Key("runs").List([&] {
      if (report.passing) WriteRun(*report.passing, json);
      if (report.failing) WriteRun(*report.failing, json);
    });
  });
  return std::move(json).Finish();
}

}  // namespace pgsim::sim
