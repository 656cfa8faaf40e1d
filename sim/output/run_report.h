#pragma once

#include <string>

#include "sim/explain/diagnosis.h"
#include "sim/output/json_writer.h"
#include "sim/output/layout.h"
#include "sim/output/narration.h"

namespace pgsim::sim {

// One run, and how to make it again.
struct RunReport {
  Story story;
  Route route;
  // Up to the token: `pgsim run job.json --replay`.
  std::string replay_prefix;
  Explanation explanation;

  const World& world() const { return story.run.state.world; }
  std::string token() const { return TokenOf(*world().program, route); }
  std::string replay_command() const { return replay_prefix + " " + token(); }
};

// The first line of the text, which needs no explanation.
std::string RunHeadline(const RunReport& report, const Style& style);
std::string RunText(const RunReport& report, const Style& style);
std::string RunJson(const RunReport& report);

// The parts that other reports share.
std::string TraceText(const std::vector<StoryLine>& lines, const Style& style);
void WriteTrace(const std::vector<StoryLine>& lines, JsonWriter& json);
std::string ProblemText(const RunReport& report, const Style& style);
void WriteRunFields(const RunReport& report, JsonWriter& json);
void WriteExpectationFields(const Step& step, JsonWriter& json);

}  // namespace pgsim::sim
