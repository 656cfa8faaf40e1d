#include "sim/lab/policies/registry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/lab/policies/baselines.h"
#include "sim/lab/policies/fgd.h"
#include "sim/lab/policies/lookahead.h"
#include "sim/lab/policies/scoring_policy.h"

namespace pgsim::sim {
namespace {

class RayPolicy final : public Policy {
 public:
  Placement Place(const Situation& situation, AttemptRequest request, Chooser& chooser) const override {
    return {AttemptPlacement(situation.cluster, std::move(request), chooser)};
  }
};

struct NamedScorer {
  const char* name;
  std::unique_ptr<Scorer> (*make)(const Topology&, const Mix&);
};

constexpr NamedScorer kScorers[] = {
    {"random", MakeRandom},          {"dot-product", MakeDotProduct}, {"gpu-clustering", MakeGpuClustering},
    {"gpu-packing", MakeGpuPacking}, {"best-fit", MakeBestFit},       {"fgd", MakeFgd},
    {"lookahead", MakeLookahead},
};

}  // namespace

std::vector<std::string> PolicyNames() {
  std::vector<std::string> names = {kRayPolicy};
  for (const NamedScorer& scorer : kScorers) names.emplace_back(scorer.name);
  return names;
}

absl::Status CheckPolicyName(const std::string& name) {
  const std::vector<std::string> names = PolicyNames();
  if (std::find(names.begin(), names.end(), name) != names.end()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("unknown policy ", Quoted(name), " (there are ",
                                                 ListOf(names, names.size()), ")", DidYouMean(name, names)));
}

absl::StatusOr<std::shared_ptr<const Policy>> MakePolicy(const std::string& name, const Topology& topology,
                                                         const Mix& mix) {
  if (name == kRayPolicy) return std::make_shared<const RayPolicy>();
  for (const NamedScorer& scorer : kScorers) {
    if (name == scorer.name) return MakeScoringPolicy(scorer.make(topology, mix));
  }
  return CheckPolicyName(name);
}

}  // namespace pgsim::sim
