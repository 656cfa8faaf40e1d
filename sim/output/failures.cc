#include "sim/output/failures.h"

#include "absl/strings/str_cat.h"
#include "sim/check/judge/facts.h"

namespace pgsim::sim {
namespace {

void AddExpectationFailures(const RunResult& run, std::vector<Failure>& failures) {
  const Program& program = *run.state.world.program;
  const auto add = [&](int32_t expectation, std::string happened, const BrokenAssertion* broken) {
    const Step& step = *program.expect_steps[program.expectations[expectation].source];
    failures.push_back({Failure::Kind::kExpectation, &step.location, DescribeExpectation(step),
                        std::move(happened), broken});
  };
  for (const BrokenAssertion& broken : run.evidence.broken) add(broken.expectation, broken.happened, &broken);
  for (int32_t expectation = 0; expectation < std::ssize(run.state.marks); ++expectation) {
    if (!IsMissed(run.state, expectation)) continue;
    const WorkId owner = program.scripts[program.expectations[expectation].script].owner;
    add(expectation, (owner == kNone ? "the job" : program.WorkName(owner)) + " never got that far", nullptr);
  }
}

const char* Unstarted(const World& world, const Party& party) {
  return WasLeftWaiting(world, party) ? ", and was still waiting then" : "";
}

void AddLooseEnds(const World& world, std::vector<Failure>& failures) {
  const Program& program = *world.program;
  const auto add = [&](const Step* step, const std::string& expected, std::string happened) {
    failures.push_back({Failure::Kind::kEndState, &step->location, expected, std::move(happened)});
  };
  const std::vector<LooseEnd> ends = FindLooseEnds(world);
  for (size_t at = 0; at < ends.size(); ++at) {
    const LooseEnd& end = ends[at];
    if (end.group != kNone) {
      const std::string name = GroupName(world, end.group);
      add(world.GroupPlanOf(end.group).step, name + " is placed",
          name + " is " + NameOf(world.groups[end.group].state) + Unstarted(world, {.group = end.group}));
    } else if (end.work != kNone) {
      const WorkState state = world.work[end.work].state;
      std::vector<WorkId> copies = {end.work};
      for (; at + 1 < ends.size() && ends[at + 1].work != kNone &&
             program.declaration_of[ends[at + 1].work] == program.declaration_of[end.work] &&
             world.work[ends[at + 1].work].state == state;
           ++at) {
        copies.push_back(ends[at + 1].work);
      }
      const std::string name = NameCopies(program, copies);
      add(program.PlanOf(end.work).step, name + " starts and survives",
          name + " is " + NameOf(state) + Unstarted(world, {.work = end.work}));
    } else {
      add(world.CurrentInstruction(end.script).step, "the wait ends", "it waits for ever");
    }
  }
}

}  // namespace

std::vector<Failure> FailuresOf(const RunResult& run) {
  std::vector<Failure> failures;
  AddExpectationFailures(run, failures);
  AddLooseEnds(run.state.world, failures);
  return failures;
}

const char* NameOf(Failing kind) {
  constexpr const char* kNames[] = {
      "", "breaks-expectation", "breaks-invariant", "waits-for-ever", "does-not-survive", "does-not-start"};
  return kNames[static_cast<int>(kind)];
}

std::string Describe(Failing kind) {
  constexpr const char* kClauses[] = {"",
                                      "breaks an expectation",
                                      "starts, but breaks an invariant",
                                      "starts, but waits for ever",
                                      "starts, but does not survive",
                                      "does not start"};
  return kClauses[static_cast<int>(kind)];
}

void WriteFailures(const std::vector<Failure>& failures, JsonWriter& json) {
  json.Maps("failures", failures, [&](const Failure& failure) {
    json.Field("kind", failure.kind == Failure::Kind::kExpectation ? "expectation" : "end_state");
    json.Field("line", failure.location->line).Field("path", failure.location->path);
    json.Field("expected", failure.expected).Field("happened", failure.happened);
  });
}

}  // namespace pgsim::sim
