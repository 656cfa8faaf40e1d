#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "sim/base/characters.h"
#include "sim/base/words.h"
#include "sim/lab/compare/cost.h"
#include "sim/output/lab/comparison_report.h"

namespace pgsim::sim {
namespace {

// With exactly this many decimals, so that a column lines up.
std::string Fixed(double value, int decimals) { return absl::StrFormat("%.*f", decimals, value); }

std::string ShownCount(double mean) { return Fixed(mean, std::abs(mean - std::round(mean)) < 1e-9 ? 0 : 1); }

std::string ShownDuration(double seconds) {
  if (seconds == 0) return "0 s";
  if (seconds < 100) return Fixed(seconds, seconds < 1 ? 3 : 1) + " s";
  if (seconds < 100 * 60) return Fixed(seconds / 60, 1) + " min";
  return seconds < 100 * 3600 ? Fixed(seconds / 3600, 1) + " h" : Fixed(seconds / 86400, 1) + " d";
}

// Below this offered load, in percent, a trace hardly tests a policy.
constexpr double kIdleLoad = 10;

struct ShownFigure {
  Figure figure;
  const char* heading;
  std::string (*format)(double);
  // Around its value, in a sentence.
  const char* before;
  const char* after;
};

constexpr ShownFigure kShownFigures[] = {
    {&Figures::placed, "placed", ShownCount, "groups placed: ", ""},
    {&Figures::placed_at_once, "at once", ShownCount, "groups that start at once: ", ""},
    {&Figures::wait_mean, "mean wait", ShownDuration, "a placed group waits ", " on average"},
    {&Figures::wait_p95, "p95 wait", ShownDuration, "the slowest 5% wait at least ", ""},
    {&Figures::wait_max, "max wait", ShownDuration, "the longest wait is ", ""},
    {&Figures::nodes_spanned, "nodes spanned", [](double nodes) { return Fixed(nodes, 2); }, "a gang spans ",
     " nodes"},
    {&Figures::stranded_gpus, "stranded GPUs", [](double gpus) { return Fixed(gpus, 2); },
     "waiting groups cannot use ", " idle GPUs"},
    {&Figures::allocation, "allocation", [](double percent) { return Fixed(percent, 1) + "%"; }, "",
     " of the GPUs are allocated"},
};

std::string HeadLine(const PolicyComparison& comparison, const Style& style) {
  const int64_t seeds = std::ssize(comparison.policies.front().runs);
  return absl::StrCat(
      style.Bold(Printable(comparison.name)), "  (", CountOf(comparison.nodes, "node"), ", ",
      CountOf(std::llround(comparison.gpus), "GPU"),
      comparison.offered_load ? absl::StrCat(", ", Fixed(*comparison.offered_load, 1), "% offered load") : "",
      seeds == 1 ? absl::StrCat("; seed ", comparison.first_seed)
                 : absl::StrCat("; means of ", seeds, " seeds"),
      ")\n");
}

std::string FigureTable(const PolicyComparison& comparison, const Style& style) {
  std::vector<std::string> headings = {"policy"};
  for (const ShownFigure& shown : kShownFigures) headings.emplace_back(shown.heading);
  headings.emplace_back("passes");
  Table table(style, headings);
  for (const PolicyRuns& policy : comparison.policies) {
    const Figures means = MeansOf(policy.runs);
    std::vector<std::string> cells = {policy.policy};
    for (const ShownFigure& shown : kShownFigures) {
      const std::optional<double>& mean = means.*shown.figure;
      cells.push_back(mean ? shown.format(*mean) : "");
      if (shown.figure == &Figures::placed)
        absl::StrAppend(&cells.back(), "/", ShownCount(means.groups.value_or(0)));
    }
    cells.push_back(policy.passed ? absl::StrCat(policy.passed.value_or(0), "/", policy.runs.size()) : "");
    table.Add(std::move(cells));
  }
  return table.Render();
}

// The differences of one contrast, under a heading; nothing if there are none.
std::string DifferenceList(const Cost& cost, Contrast contrast, const std::string& heading) {
  std::string lines;
  for (const Difference& difference : cost.differences) {
    for (const ShownFigure& shown : kShownFigures) {
      if (shown.figure != difference.figure || difference.contrast != contrast) continue;
      const std::string own = shown.format(difference.own);
      const std::string rival = shown.format(difference.rival);
      absl::StrAppend(&lines, "    ", shown.before, own, shown.after,
                      own == rival ? ", a difference too small to show" : ", instead of " + rival, "\n");
    }
  }
  return lines.empty() ? "" : absl::StrCat("  ", heading, "\n", lines);
}

std::string CostText(const PolicyComparison& comparison, const Cost& cost, const Style& style) {
  const std::vector<Figures>& runs = comparison.policies.front().runs;
  if (MeansOf(runs).groups == 0) return "  There are no placement groups, so the policy plays no part.\n";
  if (comparison.policies.size() == 1) return "";
  if (cost.rival == nullptr)
    return "  " + style.Bold("Ray's heuristic costs nothing here:") + " no other policy ranks above it.\n";
  const std::string& rival = cost.rival->policy;
  if (!cost.is_clear) {
    return DifferenceList(cost, Contrast::kWithinSpread,
                          absl::StrCat(style.Bold("Ray's heuristic has no clear cost here."), " Against ",
                                       rival, ", this may be chance; more --seeds would tell:"));
  }
  return absl::StrCat(
      DifferenceList(cost, Contrast::kWorse,
                     style.Bold(absl::StrCat("What Ray's heuristic costs here, against ", rival, ":"))),
      DifferenceList(cost, Contrast::kBetter, "Where Ray does better:"),
      DifferenceList(cost, Contrast::kWithinSpread, "Within the spread between seeds:"),
      runs.size() == 1 ? "  One seed cannot tell a cost from chance; use more --seeds.\n" : "");
}

// The figures say nothing of what a scenario expects.
std::string PassesText(const PolicyComparison& comparison) {
  const std::optional<int> on_ray = comparison.policies.front().passed;
  std::vector<std::string> more;
  std::vector<std::string> less;
  for (const PolicyRuns& policy : comparison.policies) {
    if (policy.passed != on_ray) (policy.passed > on_ray ? more : less).push_back(policy.policy);
  }
  const auto line = [](const char* often, const std::vector<std::string>& policies) {
    return policies.empty() ? ""
                            : absl::StrCat("  The scenario passes ", often, " often under ",
                                           ListOf(policies, policies.size()), ".\n");
  };
  return line("more", more) + line("less", less);
}

std::string Caveats(const PolicyComparison& comparison) {
  std::string text = PassesText(comparison);
  if (comparison.offered_load.value_or(kIdleLoad) < kIdleLoad)
    text += "  The cluster is mostly idle; fewer nodes or a higher --load would test the policies more.\n";
  if (!comparison.never_placed.empty()) {
    absl::StrAppend(&text, "  No policy placed ", CountOf(std::ssize(comparison.never_placed), "group"), ": ",
                    Printable(ListOf(comparison.never_placed, 3)), ".\n");
  }
  if (comparison.reached_horizon) text += "  The horizon cut runs short, and the figures end there.\n";
  return text;
}

}  // namespace

std::string ComparisonText(const PolicyComparison& comparison, const Style& style) {
  const Cost cost = CostOf(comparison);
  const std::string caveats = Caveats(comparison);
  if (style.brief && comparison.policies.size() > 1 && cost.rival == nullptr && caveats.empty())
    return absl::StrCat(style.Bold(Printable(comparison.name)), "  (no policy ranks above Ray's)\n");
  const std::string words = CostText(comparison, cost, style) + caveats;
  return absl::StrCat(HeadLine(comparison, style), "\n", FigureTable(comparison, style),
                      words.empty() ? "" : "\n", words, style.brief ? "\n" : "");
}

}  // namespace pgsim::sim
