#include "sim/output/problems.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

using Worth = Problem::Row::Worth;

constexpr size_t kMostObstacles = 3;

// What one problem is made from.
struct Finding {
  const Diagnosis* diagnosis = nullptr;
  const Failure* failure = nullptr;
  std::vector<std::string> alike;  // What else is stuck for the same reason.
  int64_t repeats = 0;             // Further failures of the same expectation.
};

std::string Checked(const Diagnosis& diagnosis, const Fix& fix) {
  return absl::StrCat("(checked: ",
                      fix.is_of_calls_so_far        ? "the calls so far always start"
                      : diagnosis.broken != nullptr ? "always holds"
                                                    : "always starts",
                      fix.solves_everything ? ")" : "; other problems remain)");
}

// Whether `later` would tell the reader nothing but its name.
bool Repeats(const Diagnosis& later, const Diagnosis& first) {
  const auto is_known = [&](const Fix& fix) {
    return std::ranges::count(first.fixes, fix.text, &Fix::text) > 0;
  };
  return later.broken == nullptr && later.code == first.code && later.state == first.state &&
         later.is_expected == first.is_expected && later.summary == first.summary &&
         std::ranges::all_of(later.fixes, is_known);
}

std::vector<Finding> FindingsOf(const Explanation& explanation, const std::vector<Failure>& failures,
                                bool folds) {
  std::vector<Finding> findings;
  const auto add_failure = [&](const Diagnosis* diagnosis, const Failure& failure) {
    const auto first = std::ranges::find_if(findings, [&](const Finding& other) {
      return folds && other.failure != nullptr && other.failure->location == failure.location;
    });
    first == findings.end() ? findings.push_back({diagnosis, &failure}) : void(++first->repeats);
  };
  std::set<const Failure*> explained;
  for (const Diagnosis& diagnosis : explanation.diagnoses) {
    const auto failure = std::ranges::find(failures, diagnosis.broken, &Failure::broken);
    if (diagnosis.broken != nullptr && failure != failures.end()) {
      explained.insert(&*failure);
      add_failure(&diagnosis, *failure);
      continue;
    }
    const auto first = std::ranges::find_if(
        findings, [&](const Finding& other) { return folds && Repeats(diagnosis, *other.diagnosis); });
    if (first == findings.end()) {
      findings.push_back({&diagnosis, nullptr, diagnosis.alike});
    } else {
      first->alike.push_back(diagnosis.subject);
      first->alike.insert(first->alike.end(), diagnosis.alike.begin(), diagnosis.alike.end());
    }
  }
  for (const Failure& failure : failures) {
    // For an end state, a diagnosis says more.
    if (failure.kind == Failure::Kind::kExpectation && !explained.contains(&failure))
      add_failure(nullptr, failure);
  }
  return findings;
}

void AddCauses(const Diagnosis& diagnosis, bool is_full, std::vector<Problem::Row>& rows) {
  int64_t unlisted = diagnosis.unlisted_nodes;
  for (size_t at = 0; at < diagnosis.obstacles.size(); ++at) {
    const Obstacle& obstacle = diagnosis.obstacles[at];
    if (is_full || at < kMostObstacles) {
      rows.push_back({at == 0 ? Worth::kKey : Worth::kDetail, obstacle.name, obstacle.text});
    } else {
      unlisted += std::ssize(obstacle.nodes);
    }
  }
  if (unlisted > 0) rows.push_back({Worth::kAside, "...", CountOf(unlisted, "other node") + ", no nearer"});
  for (const auto& [label, text] : diagnosis.notes) {
    const bool is_key = label == "why" || label == "cycle" || label == "asked at";
    rows.push_back({is_key ? Worth::kKey : Worth::kCause, label, text});
  }
}

Problem ProblemOf(const Finding& finding, bool is_full) {
  const auto& [diagnosis, failure, alike, repeats] = finding;
  Problem problem;
  std::vector<Problem::Row>& rows = problem.rows;
  if (failure != nullptr) {
    const bool is_of_framework =
        diagnosis != nullptr && diagnosis->step->generated && !diagnosis->step->description.empty();
    problem.heading = Printable(failure->location->Position()) + ": expectation not met";
    rows.push_back(
        {Worth::kKey, "expected", is_of_framework ? diagnosis->step->description : failure->expected});
    rows.push_back({Worth::kKey, "happened", failure->happened});
  }
  if (diagnosis != nullptr) AddCauses(*diagnosis, is_full, rows);
  if (repeats > 0) rows.push_back({Worth::kDetail, "likewise", "it fails " + CountOf(repeats, "more time")});
  if (!alike.empty()) rows.push_back({Worth::kDetail, "likewise", ListOf(alike)});
  if (diagnosis == nullptr) return problem;

  if (!diagnosis->affected.empty()) rows.push_back({Worth::kDetail, "holds up", ListOf(diagnosis->affected)});
  const bool is_claim = diagnosis->broken != nullptr;
  const bool is_scaling = diagnosis->code == Code::kStartsAfterScaling;
  problem.heading = absl::StrCat(is_claim ? Printable(diagnosis->step->location.Position())
                                          : absl::StrCat(diagnosis->subject, " is ", diagnosis->state),
                                 ": ", TitleOf(diagnosis->code));
  if (!is_claim) problem.summary = diagnosis->summary;
  if (diagnosis->is_expected && !is_scaling) problem.aside = " (as expected)";
  problem.is_fault = !diagnosis->is_expected && !is_scaling;
  for (const Fix& fix : diagnosis->fixes) problem.fixes.push_back({fix.text, Checked(*diagnosis, fix)});
  return problem;
}

}  // namespace

std::vector<Problem> ProblemsOf(const Explanation& explanation, const std::vector<Failure>& failures,
                                bool is_full) {
  std::vector<Problem> problems;
  for (const Finding& finding : FindingsOf(explanation, failures, !is_full))
    problems.push_back(ProblemOf(finding, is_full));
  std::ranges::stable_partition(problems, &Problem::is_fault);
  const auto curable = std::ranges::find_if(
      problems, [](const Problem& problem) { return problem.is_fault && !problem.fixes.empty(); });
  if (curable != problems.end()) std::rotate(problems.begin(), curable, curable + 1);
  return problems;
}

}  // namespace pgsim::sim
