#include "sim/output/needed_report.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/judge/facts.h"
#include "sim/output/narration.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostRivals = 3;

// `name` is empty for an option that is not worth telling.
template <typename NameOfOption>
std::string PutFirst(size_t picked, const char* relation, const std::vector<size_t>& rivals,
                     const NameOfOption& name) {
  std::vector<std::string> later;
  later.reserve(rivals.size());
  for (const size_t rival : rivals) later.push_back(name(rival));
  std::erase(later, "");
  if (later.empty() || name(picked).empty()) return "";
  return absl::StrCat(name(picked), relation, ListOf(later, kMostRivals));
}

// A choice as a condition of the failure, where a trace tells it as a pick among options.
std::string DescribeCondition(const World& world, const Choice& choice, size_t picked,
                              const std::vector<size_t>& rivals) {
  const Program& program = *world.program;
  const ChoiceKind kind = choice.kind;
  const auto node = [&](size_t position) { return program.NodeName(NodeId(choice.option(position))); };
  if (kind == ChoiceKind::kNextEvent) {
    return PutFirst(picked, " comes before ", rivals, [&](size_t position) {
      const std::string text = DescribeOccurrence(world, position);
      return text.empty() ? text : "\"" + text + "\"";
    });
  }
  if (kind == ChoiceKind::kNodeOrder) return PutFirst(picked, " gets a lower node id than ", rivals, node);
  if (kind == ChoiceKind::kAddressOrder)
    return PutFirst(picked, " gets a lower IP address than ", rivals, node);
  if (kind == ChoiceKind::kRandomNode)
    return absl::StrCat("Ray picks ", node(picked), " at random for ",
                        program.WorkName(WorkId(choice.subject)));
  if (kind == ChoiceKind::kDecidingNode)
    return absl::StrCat("Ray lets ", node(picked), " schedule ", program.WorkName(WorkId(choice.subject)));
  if (kind == ChoiceKind::kStaleNode || kind == ChoiceKind::kUnheardNode)
    return absl::StrCat("the report that is late is that of ", node(picked));
  if (kind == ChoiceKind::kBundleOrder) {
    return absl::StrCat("work with bundle index -1 takes its ",
                        program.topology.resources.name(ResourceId(choice.detail)), " from ",
                        GroupName(world, GroupId(choice.subject)), "[", choice.option(picked), "]");
  }
  return DescribeChoice(world, choice, picked);
}

class NeedNarrator final : public Chooser {
 public:
  NeedNarrator(const World& world, const NeededChoices& needed)
      : world_(world), route_(needed.route), left_(needed.choices) {}

  size_t Choose(const Choice& choice) override {
    const size_t picked = route_.Choose(choice);
    if (left_.empty() || left_.front().index != asked_++) return picked;
    std::string line = ShowsInHostNews(world_, choice, picked)
                           ? ""
                           : DescribeCondition(world_, choice, picked, left_.front().rivals);
    if (!line.empty() && std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
    left_ = left_.subspan(1);
    return picked;
  }

  std::vector<std::string> lines;

 private:
  const World& world_;
  RouteChooser route_;
  std::span<const NeededChoice> left_;
  size_t asked_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> DescribeNeeded(const Program& program, const NeededChoices& needed) {
  RunResult run{RunState(program)};
  NeedNarrator narrator(run.state.world, needed);
  PGSIM_RETURN_IF_ERROR(RunToEnd(run, narrator));
  return std::move(narrator.lines);
}

}  // namespace pgsim::sim
