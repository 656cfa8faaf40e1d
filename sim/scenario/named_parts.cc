#include "sim/scenario/named_parts.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/status.h"

namespace pgsim::sim {
namespace {

std::vector<std::string> WrittenReferences(const Scenario& scenario) {
  std::vector<std::string> texts;
  const auto add = [&](const std::vector<Ref>& refs) {
    for (const Ref& ref : refs)
      texts.push_back(ref.text.ends_with(']') ? ref.text.substr(0, ref.text.rfind('[')) : ref.text);
  };
  ForEachStep(scenario.steps, [&](const Step& step) {
    if (step.generated) return;
    if (const auto* wait = std::get_if<WaitStep>(&step.action)) add(wait->targets);
    if (const auto* action = std::get_if<ActionStep>(&step.action)) add({action->subject});
    if (const auto* expect = std::get_if<ExpectStep>(&step.action)) {
      for (const AssertionSpec& assertion : expect->assertions) add(assertion.subjects);
    }
  });
  return texts;
}

}  // namespace

void FollowNamedParts(Scenario& scenario) {
  std::optional<std::vector<std::string>> written;
  ForEachStep(scenario.steps, [&](Step& step) {
    auto* framework = std::get_if<FrameworkStep>(&step.action);
    if (framework == nullptr) return;
    for (Alternative& other : framework->alternatives) {
      if (other.own_part.empty()) continue;
      if (!written) written = WrittenReferences(scenario);
      const auto names_it = [&](const std::string& text) {
        return text == other.own_part || absl::EndsWith(text, "]." + other.own_part);
      };
      if (std::none_of(written->begin(), written->end(), names_it)) continue;
      scenario.notes.push_back(MessageOf(step.location.Error(absl::StrCat(
          "taken as ", other.setting, ": ", other.value, ", since only that has ", other.own_part))));
      framework->steps = std::move(other.steps);
      return framework->alternatives.clear();
    }
  });
}

}  // namespace pgsim::sim
