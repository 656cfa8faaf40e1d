#include "sim/scenario/link.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/overloaded.h"
#include "sim/base/words.h"

namespace pgsim::sim {

std::vector<std::string> StatesOf(SubjectKind kind) {
  if (kind == SubjectKind::kNode) return {"ALIVE", "DRAINING", "DEAD", "NOT_JOINED"};
  if (kind == SubjectKind::kHostJob) return {std::begin(kHostJobStates), std::end(kHostJobStates)};
  if (kind == SubjectKind::kGroup) {
    return {"PENDING", "CREATED", "RESCHEDULING", "REMOVED", "REJECTED", "NOT_SUBMITTED"};
  }
  return {"PENDING", "RUNNING", "FINISHED", "DEAD", "REJECTED", "NOT_SUBMITTED"};
}

namespace {

// Why the assertion cannot be made of this kind of thing; empty if it can.
std::string Misfit(AssertionKind assertion, SubjectKind subject) {
  if (assertion == AssertionKind::kLocalRanks)
    return subject == SubjectKind::kRank ? "" : "is no rank, as \"j.rank\" is";
  if (assertion == AssertionKind::kExitCode)
    return subject == SubjectKind::kHostJob ? "" : "is no host job, so it has no exit_code";
  if (subject == SubjectKind::kHostJob && assertion != AssertionKind::kState && !IsAboutDevices(assertion))
    return "is a host job; expect its state, exit_code, env or devices";
  const bool is_no_process = subject == SubjectKind::kGroup || subject == SubjectKind::kBundle;
  return assertion == AssertionKind::kEnvironment && is_no_process ? "is no process, so it has no env" : "";
}

int64_t SizeOf(const Selection& selection) {
  int64_t size = 0;
  for (const SubjectRange& range : selection) size += range.count;
  return size;
}

class Linker {
 public:
  Linker(const Symbols& symbols, Program& program, ScriptId script)
      : symbols_(symbols), program_(program), script_(script) {}

  absl::Status LinkInstruction(Instruction& instruction) {
    instruction_ = &instruction;
    if (instruction.op == Op::kAction && TraitsOf(instruction.action).acts_on == SubjectKind::kHostJob &&
        program_.IsInsideWorker(script_))
      return instruction.step->location.Error("a host job's steps cannot stand inside a task or actor");
    return std::visit(Overloaded{[&](const ActionStep& step) { return LinkAction(step); },
                                 [&](const WaitStep& step) { return LinkWait(step); },
                                 [&](const ExpectStep& step) { return LinkExpectation(step); },
                                 [](const auto&) { return absl::OkStatus(); }},
                      instruction.step->action);
  }

 private:
  bool ComesLater(const Step* step) const {
    return step != nullptr && symbols_.positions.at(step) > symbols_.positions.at(instruction_->step);
  }

  absl::StatusOr<Selection> Resolve(const Ref& ref) const {
    PGSIM_ASSIGN_OR_RETURN(Selection selection, symbols_.names.Resolve(ref, symbols_.script_scopes[script_]));
    const Step* declaration = symbols_.names.DeclarationOf(ref);
    if (!ComesLater(declaration)) return selection;
    // A job or parent may name what others have yet to make. The scenario's own steps cannot wait for that.
    const std::vector<Instruction>& own = program_.scripts[script_].instructions;
    const bool is_own =
        std::any_of(own.begin(), own.end(), [&](const Instruction& i) { return i.step == declaration; });
    if (script_ != kRootScript && !is_own) return selection;
    return ref.location.Error(absl::StrCat(Quoted(ref.text), " is made only by a later step, at ",
                                           declaration->location.Position()));
  }

  absl::Status LinkAction(const ActionStep& step) {
    const Ref& ref = step.subject;
    const SubjectKind kind = TraitsOf(step.action).acts_on;
    if (kind == SubjectKind::kNode) return LinkNodes(ref);
    if (step.action == Action::kRestartActor && program_.IsInsideWorker(script_))
      return ref.location.Error(
          "no_restart: false cannot stand inside a task or actor, where it could loop for ever");
    PGSIM_ASSIGN_OR_RETURN(const Selection selection, Resolve(ref));
    for (const Subject& subject : Flatten(selection)) {
      const WorkPlan* plan = subject.kind == SubjectKind::kWork ? &program_.PlanOf(subject.work()) : nullptr;
      if (subject.kind != kind || (plan != nullptr && plan->kind != WorkKind::kActor)) {
        return ref.location.Error(Quoted(ref.text) + (kind == SubjectKind::kGroup
                                                          ? " is not a placement group"
                                                      : kind == SubjectKind::kWork ? " does not name an actor"
                                                                                   : " is not a host job"));
      }
      if (plan != nullptr && plan->is_optional)
        return ref.location.Error("the loop would only take the GPU again; give it a duration instead");
      instruction_->host = subject.host();
      instruction_->members.push_back(subject.index);
    }
    return absl::OkStatus();
  }

  absl::Status LinkNodes(const Ref& ref) {
    PGSIM_ASSIGN_OR_RETURN(const SubjectRange range, symbols_.nodes.Resolve(ref));
    for (const Subject& node : Flatten({range})) {
      if (node.index == kHead) {
        return ref.location.Error(
            absl::StrCat(Quoted(program_.NodeName(kHead)),
                         " is the head, and a cluster ends with its head; put a node that "
                         "stays first in \"nodes\""));
      }
      instruction_->members.push_back(node.index);
    }
    if (script_ != kRootScript || range.count == 0) return absl::OkStatus();
    for (const Instruction& other : program_.scripts[script_].instructions) {
      if (other.Is(Action::kAddNode) && ComesLater(other.step) &&
          &std::get<AddNodeStep>(other.step->action).node == program_.node_specs[range.first.index]) {
        return ref.location.Error(
            absl::StrCat(Quoted(ref.text), " joins only at ", other.step->location.Position()));
      }
    }
    return absl::OkStatus();
  }

  absl::Status LinkWait(const WaitStep& step) {
    for (const Ref& ref : step.targets) {
      PGSIM_ASSIGN_OR_RETURN(const Selection selection, Resolve(ref));
      for (const SubjectRange& range : selection) {
        if (range.first.kind != SubjectKind::kGroup && range.first.kind != SubjectKind::kWork) {
          return ref.location.Error(Quoted(ref.text) + " is not a group, task, actor or job");
        }
        instruction_->awaited.push_back(range);
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddSubjects(const AssertionSpec& spec, const Ref& ref, Selection& subjects) const {
    Selection selection;
    if (spec.about_nodes) {
      PGSIM_ASSIGN_OR_RETURN(selection.emplace_back(), symbols_.nodes.Resolve(ref));
    } else {
      PGSIM_ASSIGN_OR_RETURN(selection, Resolve(ref));
    }
    for (SubjectRange range : selection) {
      const Subject first = range.first;
      if (const std::string misfit = Misfit(spec.kind, first.kind); !misfit.empty())
        return ref.location.Error(Quoted(ref.text) + " " + misfit);
      if (IsAboutPlace(spec.kind) && first.kind == SubjectKind::kGroup) {
        range = {{SubjectKind::kBundle, first.index, 0}, program_.groups[first.index].request.size()};
      } else if (!IsAboutPlace(spec.kind) && first.kind == SubjectKind::kBundle) {
        return ref.location.Error("a bundle has no state or start of its own; name its group");
      }
      const std::vector<std::string> states = StatesOf(first.kind);
      if (spec.kind == AssertionKind::kState &&
          std::find(states.begin(), states.end(), spec.word) == states.end()) {
        return spec.location.Error(absl::StrCat(Quoted(ref.text), " is never ", Quoted(spec.word),
                                                "; its states are ", ListOf(states),
                                                DidYouMean(spec.word, states)));
      }
      subjects.push_back(range);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Assertion> LinkAssertion(const AssertionSpec& spec) const {
    Assertion assertion{.spec = &spec};
    for (const Ref& ref : spec.subjects) PGSIM_RETURN_IF_ERROR(AddSubjects(spec, ref, assertion.subjects));
    for (const std::optional<Ref>& node : spec.nodes) {
      assertion.nodes.push_back(kNone);
      if (node) {
        PGSIM_ASSIGN_OR_RETURN(assertion.nodes.back(), symbols_.nodes.ResolveOne(*node));
      }
    }
    if (spec.kind == AssertionKind::kNodes && SizeOf(assertion.subjects) != std::ssize(assertion.nodes)) {
      return spec.location.Error(absl::StrCat("lists ", CountOf(std::ssize(assertion.nodes), "node"), " for ",
                                              CountOf(SizeOf(assertion.subjects), "member")));
    }
    return assertion;
  }

  absl::Status LinkExpectation(const ExpectStep& step) {
    for (const AssertionSpec& spec : step.assertions) {
      PGSIM_ASSIGN_OR_RETURN(Assertion assertion, LinkAssertion(spec));
      program_.expectations[instruction_->members.front()].assertions.push_back(std::move(assertion));
    }
    return absl::OkStatus();
  }

  const Symbols& symbols_;
  Program& program_;
  ScriptId script_;
  Instruction* instruction_ = nullptr;
};

}  // namespace

absl::Status Link(const Symbols& symbols, Program& program) {
  for (ScriptId script{0}; script < std::ssize(program.scripts); ++script) {
    Linker linker(symbols, program, script);
    for (Instruction& instruction : program.scripts[script].instructions) {
      PGSIM_RETURN_IF_ERROR(linker.LinkInstruction(instruction));
    }
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
