#include "pgsim/pgsim.h"
#include "sim/base/characters.h"
#include "sim/input/documents/json.h"
#include "sim/input/scenarios/scenario_files.h"
#include "sim/lab/policies/registry.h"
#include "tests/fuzz/targets.h"

namespace pgsim::sim {
namespace {

constexpr const char* kFuzzedFile = "f.json";

Result AnswerSoundly(Question question, const std::string& bytes, const Options& options) {
  const Result result = Answer(question, {{kFuzzedFile, bytes}}, options).at(0);
  Require(result.status != Status::kInternalError, "pgsim does not fail: " + result.error);
  Require(result.error.empty() == (result.status != Status::kBadInput), "an error goes with bad input");
  Require(PrintableLines(result.text, false) == result.text, "text is printable");
  Require(!result.error.empty() || ParseJson("", result.json).ok(), "JSON is JSON: " + result.json);
  return result;
}

}  // namespace

void FuzzEngine(const std::string& bytes) {
  const std::vector<absl::StatusOr<Value>> documents = ReadDocuments(kFuzzedFile, bytes);
  if (documents.size() != 1 || !documents[0].ok() || !ReadSmallScenario(kFuzzedFile, *documents[0])) return;
  // The slower questions take turns, by a rule that a replay follows too.
  const size_t turn = bytes.size() % 16;
  Options options{.json = true, .fixes = turn == 0, .threads = 1, .seed = bytes.size(), .trace = turn == 1};
  options.page = turn == 2;
  options.host_files = turn == 3;
  const std::vector<std::string> policies = PolicyNames();
  const std::string policy = turn == 7 || turn == 15 ? policies[bytes.size() / 16 % policies.size()] : "";
  options.policy = policy;
  const Result run = AnswerSoundly(Question::kRun, bytes, options);
  if (run.status == Status::kBadInput) return;

  options = {.json = true, .fixes = false, .threads = 1, .budget = turn == 4 ? 2 : 60, .timeout = 1};
  options.policy = policy;
  if (turn == 4) {
    if (bytes.size() < 400) AnswerSoundly(Question::kSize, bytes, options);
  } else if (turn == 5) {
    AnswerSoundly(Question::kFit, bytes, options);
  } else if (turn == 6) {
    AnswerSoundly(Question::kExpand, bytes, options);
  } else if (turn >= 12) {
    const Result check = AnswerSoundly(Question::kCheck, bytes, options);
    Require(check.verdict != "always" || run.verdict == "pass", "every run of an `always` passes");
    Require(check.verdict != "never" || run.verdict != "pass", "no run of a `never` passes");
  }
}

}  // namespace pgsim::sim
