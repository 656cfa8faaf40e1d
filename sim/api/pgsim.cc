#include "pgsim/pgsim.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/api/programs.h"
#include "sim/api/questions.h"
#include "sim/base/parallel.h"
#include "sim/base/words.h"
#include "sim/explain/assumptions.h"
#include "sim/output/check_report.h"
#include "sim/output/junit.h"

namespace pgsim {
namespace {

// Every result passes through here, so no report can let a name drive the terminal.
Result Cleaned(Result result, const Options& options) {
  for (std::string& note : result.notes) note = sim::Printable(note);
  result.error = sim::Printable(result.error);
  result.text = sim::PrintableLines(result.text, options.colour);
  return result;
}

double SecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Result Finished(sim::Case one, Question question, const Options& options, Progress place) {
  const std::string file = one.file;
  const std::vector<std::string> notes = std::move(one.notes);
  const auto start = std::chrono::steady_clock::now();
  Result result;
  try {
    result = sim::AnswerCase(question, std::move(one), options, place);
  } catch (const std::exception& error) {
    result = {.source = file, .status = Status::kInternalError, .error = sim::CauseOf(error)};
  }
  if (result.status == Status::kInternalError) {
    result.error =
        absl::StrCat(file, file.empty() ? "" : ": ", "pgsim itself failed",
                     result.name.empty() ? "" : " on " + sim::Quoted(result.name), ": ", result.error);
  }
  result.seconds = SecondsSince(start);
  result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
  return Cleaned(std::move(result), options);
}

std::string OutcomeWord(const Result& result) {
  if (result.status == Status::kInternalError) return "internal error";
  return result.status == Status::kBadInput ? "bad input" : result.verdict;
}

}  // namespace

void Answer(Question question, const std::vector<Source>& sources, const Options& options,
            const std::function<bool(const Result&, Progress)>& receive) {
  if (sim::NamesAProgram(sources, options)) {
    std::vector<Result> results = sim::AnswerProgram(question, sources, options);
    for (size_t i = 0;
         i < results.size() && receive(Cleaned(std::move(results[i]), options), {i + 1, results.size()});
         ++i) {
    }
    return;
  }
  std::vector<sim::Case> cases = sim::LoadCases(question, sources, options);
  std::vector<Result> results(cases.size());
  sim::ForEachInOrder(
      cases.size(), options.threads,
      [&](size_t i) { results[i] = Finished(std::move(cases[i]), question, options, {i, cases.size()}); },
      [&](size_t i) { return receive(std::exchange(results[i], {}), {i + 1, results.size()}); });
}

std::vector<Result> Answer(Question question, const std::vector<Source>& sources, const Options& options) {
  std::vector<Result> results;
  Answer(question, sources, options, [&](const Result& result, Progress /*progress*/) {
    results.push_back(result);
    return true;
  });
  return results;
}

Status Worst(Status a, Status b) {
  for (const Status status :
       {Status::kInternalError, Status::kBadInput, Status::kFailed, Status::kUndecided}) {
    if (a == status || b == status) return status;
  }
  return Status::kPassed;
}

std::string Summary(const std::vector<Result>& results, const Options& options) {
  std::vector<std::pair<std::string, int>> counts;
  std::vector<std::string> assumptions;
  for (const Result& result : results) {
    const std::string word = OutcomeWord(result);
    const auto count =
        std::find_if(counts.begin(), counts.end(), [&](const auto& entry) { return entry.first == word; });
    ++(count == counts.end() ? counts.emplace_back(word, 0) : *count).second;
    for (const std::string& assumption : result.key_assumptions) {
      if (std::find(assumptions.begin(), assumptions.end(), assumption) == assumptions.end())
        assumptions.push_back(assumption);
    }
  }
  const sim::Style style{.colour = options.colour};
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [word, count] : counts) parts.push_back(absl::StrCat(count, " ", style.Verdict(word)));
  return absl::StrCat(options.full ? "" : sim::AssumptionText(assumptions, style), "\n",
                      sim::CountOf(std::ssize(results), "scenario"), ": ", absl::StrJoin(parts, ", "), "\n");
}

std::string JunitReport(const std::string& suite, const std::vector<Result>& results) {
  using Junit = sim::JunitCase::Status;
  std::vector<sim::JunitCase> cases;
  for (const Result& result : results) {
    const bool is_bad = result.status == Status::kBadInput || result.status == Status::kInternalError;
    cases.push_back({result.source, result.name.empty() ? result.source : result.name,
                     is_bad                             ? Junit::kError
                     : result.status == Status::kPassed ? Junit::kPassed
                                                        : Junit::kFailed,
                     result.verdict,
                     is_bad                ? result.error
                     : result.text.empty() ? result.verdict
                                           : sim::GistOf(result.text),
                     result.text, result.seconds});
  }
  return sim::JunitXml(suite, cases);
}

std::string Version() { return PGSIM_VERSION; }

std::string ModelledRayVersion() { return sim::kNewestRelease->name; }

}  // namespace pgsim
