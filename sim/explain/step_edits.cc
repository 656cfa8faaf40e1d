// Edits that add or replace steps.
#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/explain/edits.h"

namespace pgsim::sim {

void AddAlternatives(const Program& program, const Step& step, std::vector<Edit>& edits) {
  ForEachStep(program.scenario->steps, [&](const Step& outer) {
    const auto* framework = std::get_if<FrameworkStep>(&outer.action);
    if (framework == nullptr) return;
    bool made_it = false;
    ForEachStep(framework->steps, [&](const Step& inner) { made_it |= &inner == &step; });
    for (size_t i = 0; made_it && i < framework->alternatives.size(); ++i) {
      edits.push_back({"setting", 1, [&outer, &other = framework->alternatives[i]](Draft& draft, int) {
                         std::get<FrameworkStep>(draft.StepFor(&outer).action).steps = other.steps;
                         draft.Say(absl::StrCat("set ", other.setting, ": ", other.value));
                         draft.Record(outer.location, other.setting, other.value);
                         for (const auto& [setting, value] : other.more) {
                           draft.Say(absl::StrCat(" and ", setting, ": ", value));
                           draft.Record(outer.location, setting, value);
                         }
                       }});
    }
  });
}

void AddWaitEdit(const World& world, const Party& party, std::vector<Edit>& edits) {
  const Program& program = *world.program;
  if (world.MakerOf(party) == kNone) return;
  const WorkPlan& maker = program.PlanOf(world.MakerOf(party));
  if (maker.step->generated) return;
  const std::string& name = party.group != kNone ? world.GroupPlanOf(party.group).spec().name
                                                 : program.PlanOf(party.work).spec().name;
  edits.push_back({"wait", 1, [&maker, &name](Draft& draft, int) {
                     std::vector<Step>& steps = draft.WorkFor(maker).steps;
                     draft.Say(absl::StrCat("make ", maker.spec().name, " wait for ", name));
                     draft.Record(maker.step->location, absl::StrCat("steps[", steps.size(), "]"),
                                  absl::StrCat(R"({"op":"wait","for":)", JsonText(name), "}"));
                     steps.push_back({.action = WaitStep{{{name, maker.step->location}}},
                                      .location = maker.step->location});
                   }});
}

}  // namespace pgsim::sim
