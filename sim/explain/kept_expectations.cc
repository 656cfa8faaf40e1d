#include "sim/explain/kept_expectations.h"

#include <algorithm>

#include "sim/check/judge/facts.h"

namespace pgsim::sim {
namespace {

// A rank stands for the first of its workers, which share their fate until ranks are given.
std::optional<Party> PartyOf(const Program& program, const Subject& subject) {
  switch (subject.kind) {
    case SubjectKind::kGroup:
      return Party{.group = subject.index};
    case SubjectKind::kBundle:
      return Party{.group = subject.owner};
    case SubjectKind::kWork:
      return Party{.work = subject.index};
    case SubjectKind::kRank:
      return Party{.work = program.rankings[subject.owner].workers.front()};
    case SubjectKind::kNode:
    case SubjectKind::kHostJob:
      break;
  }
  return std::nullopt;
}

template <typename Predicate>
std::set<const ClaimSpec*> ClaimsWhere(const Program& program, const Predicate& applies) {
  std::set<const ClaimSpec*> found;
  for (const Expectation& expectation : program.expectations) {
    for (const Claim& claim : expectation.claims) {
      for (const Subject& subject : Flatten(claim.subjects)) {
        const std::optional<Party> party = PartyOf(program, subject);
        if (party && applies(claim, subject, *party)) found.insert(claim.spec);
      }
    }
  }
  return found;
}

}  // namespace

std::set<const ClaimSpec*> ClaimsThatRecordAHang(const World& end) {
  const Program& program = *end.program;
  std::set<Party> stuck;
  for (const LooseEnd& bad : FindBadEnds(end))
    stuck.insert({bad.group == kNone ? kNone : end.groups[bad.group].plan, bad.work});
  for (const Wait& wait : end.waits) stuck.insert({.work = program.scripts[wait.script].owner});
  stuck.erase(Party());
  // A blocked job or parent keeps all that it has made in the state that it is in.
  const auto is_held_up = [&](Party party) {
    while (!stuck.contains(party) && end.MakerOf(party) != kNone) party = {.work = end.MakerOf(party)};
    return stuck.contains(party);
  };
  return ClaimsWhere(program, [&](const Claim& claim, const Subject& subject, const Party& party) {
    const std::string state = StateOf(end, subject);
    if (!is_held_up(party) && state != "NOT_SUBMITTED") return false;
    // What is free while it hangs, if the claim says just that.
    if (claim.spec->kind == ClaimKind::kNodeFree) return !FindBreach(end, claim);
    if (claim.spec->kind != ClaimKind::kState)
      return std::count(claim.nodes.begin(), claim.nodes.end(), kNone) > 0;
    const std::string& word = claim.spec->word;
    return word == state || word == "PENDING" || word == "RESCHEDULING";
  });
}

std::set<const ClaimSpec*> ClaimsAbout(const Program& program, const std::set<const Step*>& steps) {
  return ClaimsWhere(program, [&](const Claim&, const Subject&, const Party& party) {
    return steps.contains(party.group != kNone ? program.groups[party.group].step
                                               : program.PlanOf(party.work).step);
  });
}

void DropClaims(const Program& program, const std::set<const ClaimSpec*>& claims, Draft& draft) {
  for (const Step* step : program.expect_steps) {
    const std::vector<ClaimSpec>& written = std::get<ExpectStep>(step->action).claims;
    for (size_t position = written.size(); position-- > 0;) {
      if (!claims.contains(&written[position])) continue;
      std::vector<ClaimSpec>& kept = std::get<ExpectStep>(draft.StepFor(step).action).claims;
      kept.erase(kept.begin() + static_cast<ptrdiff_t>(position));
    }
  }
}

}  // namespace pgsim::sim
