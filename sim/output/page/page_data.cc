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
    json.Key("titles").List([&] {
      for (const Diagnosis& diagnosis : report.explanation.diagnoses) json.Put(TitleOf(diagnosis.code));
    });
    json.Key("choices").List([&] {
      for (const StoryLine& line : report.story.lines) {
        if (line.kind == StoryLine::Kind::kChoice) json.Put(line.text);
      }
    });
    const Program& program = *report.world().program;
    WriteFrames(program, report.route, MostFramesFor(program), json);
  });
}

}  // namespace

std::string PageData(const RunReport& report) {
  JsonWriter json;
  json.Map([&] {
    json.Field("description", report.world().program->scenario->description);
    json.Key("runs").List([&] { WriteRun(report, json); });
  });
  return std::move(json).Finish();
}

std::string PageData(const CheckReport& report) {
  JsonWriter json;
  json.Map([&] {
    json.Field("description", report.program->scenario->description);
    WriteCheckFields(report, json);
    json.Key("runs").List([&] {
      if (report.passing) WriteRun(*report.passing, json);
      if (report.failing) WriteRun(*report.failing, json);
    });
  });
  return std::move(json).Finish();
}

}  // namespace pgsim::sim
