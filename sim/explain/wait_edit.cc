#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/explain/edits.h"

namespace pgsim::sim {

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
                     steps.push_back(WaitFor({name}, maker.step->location));
                   }});
}

}  // namespace pgsim::sim
