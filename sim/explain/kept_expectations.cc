#include "sim/explain/kept_expectations.h"

#include <algorithm>

#include "sim/check/judge/facts.h"

namespace pgsim::sim {
namespace {

// A rank stands for the first of its workers, which share their fate until ranks are given.
std::optional<Party> PartyOf(const Program& program, const Subject& subject) {
  switch (subject.kind) {
    case SubjectKind::kGroup:
    case SubjectKind::kBundle:
      return Party{.group = subject.group()};
    case SubjectKind::kWork:
      return Party{.work = subject.work()};
    case SubjectKind::kRank:
      return Party{.work = program.rankings[subject.owner].workers.front()};
    case SubjectKind::kNode:
    case SubjectKind::kHostJob:
      break;
  }
  return std::nullopt;
}

template <typename Predicate>
std::set<const AssertionSpec*> AssertionsWhere(const Program& program, const Predicate& applies) {
  std::set<const AssertionSpec*> found;
  for (const Expectation& expectation : program.expectations) {
    for (const Assertion& assertion : expectation.assertions) {
      for (const Subject& subject : Flatten(assertion.subjects)) {
        const std::optional<Party> party = PartyOf(program, subject);
        if (party && applies(assertion, subject, *party)) found.insert(assertion.spec);
      }
    }
  }
  return found;
}

}  // namespace

std::set<const AssertionSpec*> AssertionsThatRecordAHang(const World& end) {
  const Program& program = *end.program;
  std::set<Party> stuck;
  for (const LooseEnd& bad : FindBadEnds(end))
    stuck.insert({bad.group == kNone ? kNone : end.groups[bad.group].origin, bad.work});
  for (const auto& [target, waiter] : end.awaited) stuck.insert({.work = waiter.caller});
  stuck.erase(Party());
  // A blocked job or parent keeps all that it has made in the state that it is in.
  const auto is_held_up = [&](Party party) {
    while (!stuck.contains(party) && end.MakerOf(party) != kNone) party = {.work = end.MakerOf(party)};
    return stuck.contains(party);
  };
  return AssertionsWhere(program,
                         [&](const Assertion& assertion, const Subject& subject, const Party& party) {
                           const std::string state = StateOf(end, subject);
                           if (!is_held_up(party) && state != "NOT_SUBMITTED") return false;
                           // What is free while it hangs, if the assertion says just that.
                           if (assertion.spec->kind == AssertionKind::kNodeFree)
                             return !FindBreach(end, assertion);
                           if (assertion.spec->kind != AssertionKind::kState)
                             return std::count(assertion.nodes.begin(), assertion.nodes.end(), kNone) > 0;
                           const std::string& word = assertion.spec->word;
                           return word == state || word == "PENDING" || word == "RESCHEDULING";
                         });
}

std::set<const AssertionSpec*> AssertionsAbout(const Program& program, const std::set<const Step*>& steps) {
  return AssertionsWhere(program, [&](const Assertion&, const Subject&, const Party& party) {
    return steps.contains(party.group != kNone ? program.groups[party.group].step
                                               : program.PlanOf(party.work).step);
  });
}

void DropAssertions(const Program& program, const std::set<const AssertionSpec*>& assertions, Draft& draft) {
  for (const Step* step : program.expect_steps) {
    const std::vector<AssertionSpec>& written = std::get<ExpectStep>(step->action).assertions;
    for (size_t position = written.size(); position-- > 0;) {
      if (!assertions.contains(&written[position])) continue;
      std::vector<AssertionSpec>& kept = std::get<ExpectStep>(draft.StepFor(step).action).assertions;
      kept.erase(kept.begin() + static_cast<ptrdiff_t>(position));
    }
  }
}

}  // namespace pgsim::sim
