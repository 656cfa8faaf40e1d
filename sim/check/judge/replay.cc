#include "sim/check/judge/replay.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/base/words.h"

// The forms are `<mark>-s<seed>`, `<mark>-h<seed>`, and `<mark>-c` with positions between dots, where `0x17`
// is 17 zeros.

namespace pgsim::sim {
namespace {

constexpr size_t kMostPicks = 50'000'000;

std::string MarkOf(const Program& program) {
  const Bugs& bugs = program.scenario->bugs;
  Digest digest = DigestOf(program.topology.node_count(), program.bundle_count, program.work_count(),
                           program.scripts.size(), bugs.zero_resource_ignores_group,
                           bugs.zero_resource_ignores_index, bugs.train_separate_trainer_bundle);
  digest.AddText(program.scenario->name);
  if (program.policy != nullptr) digest.AddText(program.scenario->policy);
  const auto add = [&](const Demand& demand) {
    for (const Need& need : demand) digest.Add(need.resource).Add(need.amount);
  };
  for (const NodeType& type : program.topology.types) add(type.totals());
  for (const WorkPlan& plan : program.plans) add(plan.placement);
  for (const GroupPlan& group : program.groups) {
    digest.Add(group.request.strategy);
    for (const BundleShape& shape : group.request.shapes) add(shape.demand);
  }
  return absl::StrCat(absl::Hex(static_cast<uint32_t>(digest.low), absl::kZeroPad8));
}

bool ParsePicks(absl::string_view text, std::vector<Pick>& picks) {
  for (const absl::string_view run : absl::StrSplit(text, '.', absl::SkipEmpty())) {
    const std::vector<absl::string_view> parts = absl::StrSplit(run, 'x');
    uint32_t position = 0;
    uint32_t times = 1;
    if (parts.size() > 2 || !absl::SimpleAtoi(parts[0], &position)) return false;
    if (parts.size() == 2 && !absl::SimpleAtoi(parts[1], &times)) return false;
    if (picks.size() + times > kMostPicks) return false;
    picks.insert(picks.end(), times, {position, true});
  }
  return true;
}

}  // namespace

size_t RouteChooser::Choose(const Choice& choice) {
  last_mattered_ = route_.seed.has_value();
  if (route_.seed) return seeded_.Choose(choice);
  if (next_ == route_.picks.size()) return 0;
  const Pick& pick = route_.picks[next_++];
  last_mattered_ = pick.matters;
  astray_ = astray_ || pick.position >= choice.count;
  return std::min<size_t>(pick.position, choice.count - 1);
}

std::string TokenOf(const Program& program, const Route& route) { return TokenOf(MarkOf(program), route); }

std::string TokenOf(const std::string& mark, const Route& route) {
  if (route.seed) return absl::StrCat(mark, route.is_hasty ? "-h" : "-s", *route.seed);
  std::string token = mark + "-c";
  const std::vector<Pick>& picks = route.picks;
  for (size_t begin = 0, end = 0; begin < picks.size(); begin = end) {
    while (end < picks.size() && picks[end].position == picks[begin].position) ++end;
    if (end == picks.size() && picks[begin].position == 0) break;
    absl::StrAppend(&token, begin == 0 ? "" : ".", picks[begin].position,
                    end - begin > 1 ? absl::StrCat("x", end - begin) : "");
  }
  return token;
}

absl::StatusOr<Route> ParseToken(const std::string& token) {
  absl::string_view rest = absl::string_view(token).substr(std::min(token.find('-'), token.size()));
  Route route;
  route.is_hasty = absl::ConsumePrefix(&rest, "-h");
  if ((route.is_hasty || absl::ConsumePrefix(&rest, "-s")) && absl::SimpleAtoi(rest, &route.seed.emplace()))
    return route;
  if (!route.seed && absl::ConsumePrefix(&rest, "-c") && ParsePicks(rest, route.picks)) return route;
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(token), " is not a replay token; copy one from a report"));
}

bool TokenBelongsTo(const std::string& token, const Program& program) {
  return token.starts_with(MarkOf(program) + "-");
}

}  // namespace pgsim::sim
