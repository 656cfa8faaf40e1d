// Expectations that follow from the shape of a program.
#pragma once

#include <map>

#include "sim/check/proof/claims.h"

namespace pgsim::sim {

class Invariants {
 public:
  Invariants(const Outline& outline, const Fleet& fleet) : outline_(outline), fleet_(fleet) {}

  // Whether it holds in every run of an orderly program in which everything starts.
  bool Holds(int32_t expectation);
  // Whether it is only about the nodes of ranks that are the same in every run that gives them.
  bool IsFixedByAddresses(int32_t expectation) const;
  // Whether the step that gives the ranks comes after all their workers have started.
  bool AreRanksGiven(int32_t expectation) const;

 private:
  struct RankFacts {
    bool is_given = false;
    bool is_fixed = false;
    GroupId group = kNone;  // If all its workers are in one.
  };

  const RankFacts& FactsOf(int32_t ranking) const;
  bool IsRunningAt(ThingId thing, Point at) const;
  bool IsInState(const Assertion& assertion, Point at, bool may_be_put_off) const;
  bool IsOnOneNode(GroupId group);
  bool IsTakenInWholeGangs(const GroupPlan& group, const Need& sum) const;
  bool AlwaysOutlasts(const GroupPlan& group, const Need& ample, const Need& scarce) const;
  GroupId GroupOf(const Subject& subject) const;
  bool AreBlocksOnOneNode(const std::vector<Subject>& subjects, size_t block);
  bool IsAnchorWithRankZero(const std::vector<Subject>& subjects) const;
  bool ShareOneGpu(const std::vector<Subject>& subjects) const;
  bool FillsKnownAddresses(const RankingPlan& ranking) const;

  const Outline& outline_;
  const Fleet& fleet_;
  std::map<const GroupRequest*, bool, RequestLess> is_on_one_node_;
  mutable std::map<int32_t, RankFacts> rankings_;
};

}  // namespace pgsim::sim
