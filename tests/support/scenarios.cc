#include "tests/support/scenarios.h"

#include "absl/strings/str_split.h"
#include "sim/input/documents/json.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/scenarios/read_scenario.h"
#include "sim/output/json_writer.h"
#include "sim/scenario/compile.h"

namespace pgsim::sim {
namespace {

std::vector<std::shared_ptr<const Program>> CompileAll(const std::string& file, const std::string& text,
                                                       const Bugs& bugs) {
  std::vector<std::shared_ptr<const Program>> programs;
  for (absl::StatusOr<Value>& document : ReadDocuments(file, text)) {
    programs.push_back(Must(Compile(Must(ReadScenario(file, Must(std::move(document)), {.bugs = bugs})))));
  }
  return programs;
}

}  // namespace

std::string ProjectPath(const std::string& relative) { return PGSIM_SOURCE_DIR "/" + relative; }

Value LoadJson(const std::string& relative) {
  return Must(ParseJson(relative, Must(ReadFile(ProjectPath(relative)))));
}

std::shared_ptr<const Program> CompileText(const std::string& text, const Bugs& bugs) {
  return CompileAll("t.json", text, bugs).at(0);
}

std::vector<std::shared_ptr<const Program>> CompileFile(const std::string& relative, const Bugs& bugs) {
  return CompileAll(relative, Must(ReadFile(ProjectPath(relative))), bugs);
}

RunResult RunWithSeed(const Program& program, uint64_t seed) {
  SeededChooser chooser(seed);
  return Must(RunOnce(program, chooser));
}

std::string VerdictOf(const Program& program) {
  return NameOf(Must(Check(program, {.goal = Goal::kVerdict})).verdict);
}

Result Ask(Question question, const std::string& text, Options options) {
  options.json = true;
  if (!options.timeout && !options.budget) options.timeout = kAmpleSeconds;
  const std::vector<Result> results = Answer(question, {{"t.json", text}}, options);
  if (results.size() != 1) throw std::runtime_error("expected one result");
  return results[0];
}

Value JsonOf(const Result& result) {
  if (result.status == Status::kBadInput) throw std::runtime_error(result.error);
  return Must(ParseJson("result", result.json));
}

std::string ToJson(const Value& value) {
  JsonWriter json;
  json.Put(value);
  const std::string line = std::move(json).Finish();
  return line.substr(0, line.size() - 1);
}

const Value& At(const Value& value, const std::string& path) {
  const Value* at = &value;
  for (const std::string& part : std::vector<std::string>(absl::StrSplit(path, '.'))) {
    at = at->kind == Value::Kind::kList ? &at->items.at(std::stoul(part)) : at->Find(part);
    if (at == nullptr) throw std::runtime_error("there is no " + path);
  }
  return *at;
}

}  // namespace pgsim::sim
