#include "pgsim/compare.h"

#include <algorithm>
#include <new>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/api/cases.h"
#include "sim/api/seeds.h"
#include "sim/base/characters.h"
#include "sim/lab/compare/generator.h"
#include "sim/lab/compare/trace_tables.h"
#include "sim/lab/policies/registry.h"
#include "sim/output/lab/comparison_report.h"

namespace pgsim {
namespace sim {
namespace {

constexpr double kMostOfferedLoad = 1000;

// Why these cannot be compared; empty if they can.
std::string CompareUsageFault(const std::vector<Source>& scenarios, const Options& options,
                              const CompareOptions& compare) {
  const bool has_trace = compare.tasks || compare.generate;
  const bool has_cluster = !options.cluster.empty() || !options.nodes.empty();
  for (const Source& source : scenarios) {
    if (absl::EndsWithIgnoreCase(source.name, ".csv"))
      return source.name + ": a table is no scenario; name it with --tasks or --nodes";
  }
  if (!has_trace) {
    if (compare.nodes || compare.load) return "--nodes and --load need --tasks or --generate";
    const bool has_input = !scenarios.empty() || has_cluster;
    return has_input ? "" : "give a scenario file, a trace with --tasks and --nodes, or --generate 1000";
  }
  if (!scenarios.empty() || (compare.tasks && compare.generate))
    return "give only one of scenario files, --tasks and --generate";
  if (!options.job.empty() || !options.jobs.empty() || !options.only.empty() || options.copies != 0 ||
      options.kill_each_node)
    return "--job, --only and --copies are for scenarios, not for --tasks or --generate";
  if (compare.nodes && has_cluster)
    return options.nodes.empty() ? "give only one of --nodes and --cluster"
                                 : "give --nodes either one table or descriptions";
  if (!has_cluster && (!options.overrides.empty() || !options.cluster_name.empty()))
    return "--set and --cluster-name need --cluster";
  if (compare.tasks && !compare.nodes && !has_cluster) return "--tasks needs --nodes or --cluster";
  if (compare.tasks && compare.nodes && compare.tasks->name == "-" && compare.nodes->name == "-")
    return "only one of --tasks and --nodes can be standard input";
  if (compare.generate && (*compare.generate < 2 || *compare.generate > kMaxTraceGroups))
    return absl::StrCat("--generate takes from 2 to ", kMaxTraceGroups, " groups");
  const bool is_sensible = !compare.load || (*compare.load >= 1 && *compare.load <= kMostOfferedLoad);
  return is_sensible ? ""
                     : absl::StrCat("--load is a percentage from 1 to ", kMostOfferedLoad, ", such as 80");
}

absl::StatusOr<Contest> ContestOf(const Options& options, const CompareOptions& compare) {
  PGSIM_RETURN_IF_ERROR(CheckSeeds(options.seed, compare.seeds));
  Contest contest{{kRayPolicy}, options.seed, compare.seeds, options.threads};
  for (const std::string& policy : compare.policies.empty() ? PolicyNames() : compare.policies) {
    PGSIM_RETURN_IF_ERROR(CheckPolicyName(policy));
    if (std::count(contest.policies.begin(), contest.policies.end(), policy) == 0)
      contest.policies.push_back(policy);
  }
  return contest;
}

absl::StatusOr<Scenario> ClusterForTrace(const Options& options, const CompareOptions& compare) {
  if (!options.cluster.empty() || !options.nodes.empty())
    return std::move(LoadCases(Question::kRun, {}, options).front().scenario);
  if (!compare.nodes) return Scenario{.nodes = ExampleNodes()};
  PGSIM_ASSIGN_OR_RETURN(std::string bytes, BytesOf(*compare.nodes));
  PGSIM_ASSIGN_OR_RETURN(std::vector<NodeSpec> nodes,
                         ReadNodeTable(ShownName(compare.nodes->name), std::move(bytes)));
  return Scenario{.nodes = std::move(nodes)};
}

absl::StatusOr<Workload> LoadTrace(const Options& options, const CompareOptions& compare,
                                   std::vector<OutputFile>& generated) {
  PGSIM_ASSIGN_OR_RETURN(Scenario cluster, ClusterForTrace(options, compare));
  Trace trace;
  if (compare.generate) {
    cluster.name = "generated";
    cluster.location = {"<generated>"};
    const TraceRecipe recipe{*compare.generate, compare.load.value_or(kDefaultGeneratedLoad), options.seed};
    PGSIM_ASSIGN_OR_RETURN(trace, GenerateTrace(cluster.nodes, recipe));
    generated = {{"nodes.csv", NodesAsCsv(cluster.nodes)}, {"tasks.csv", TraceAsCsv(trace)}};
  } else if (compare.tasks) {
    cluster.name = ShownName(compare.tasks->name);
    cluster.location = {cluster.name};
    PGSIM_ASSIGN_OR_RETURN(std::string bytes, BytesOf(*compare.tasks));
    PGSIM_ASSIGN_OR_RETURN(trace, ReadTraceTable(cluster.name, std::move(bytes), cluster.notes));
    if (compare.load) PGSIM_RETURN_IF_ERROR(ScaleToLoad(*compare.load, CountGpus(cluster.nodes), trace));
  }
  return WorkloadOf(trace, std::move(cluster));
}

// Gathers the results for all workloads.
class ComparisonBuilder {
 public:
  ComparisonBuilder(const Options& options, const CompareOptions& compare)
      : options_(options), compare_(compare) {}

  absl::Status Run(const std::vector<Source>& scenarios, const std::function<void(Progress)>& on_run) {
    if (const std::string fault = CompareUsageFault(scenarios, options_, compare_); !fault.empty())
      return absl::InvalidArgumentError(fault);
    PGSIM_ASSIGN_OR_RETURN(const Contest contest, ContestOf(options_, compare_));
    const std::vector<Workload> workloads = Load(scenarios);
    if (compare_.plot && workloads.size() > 1) {
      return absl::InvalidArgumentError(
          absl::StrCat("--plot takes one scenario, not ", workloads.size(), "; pick it with --only"));
    }
    Progress progress{.total = workloads.size() * contest.policies.size() * contest.seeds};
    const auto count_run = [&] {
      ++progress.done;
      if (on_run) on_run(progress);
    };
    for (const Workload& workload : workloads)
      Keep(ComparePolicies(workload, contest, count_run), comparisons_);
    return absl::OkStatus();
  }

  void NoteFault(const absl::Status& fault) {
    if (fault.ok()) return;
    const bool is_ours = absl::IsInternal(fault);
    result_.status = Worst(result_.status, is_ours ? Status::kInternalError : Status::kBadInput);
    result_.errors.push_back((is_ours ? "pgsim itself failed: " : "") + Printable(MessageOf(fault)));
  }

  CompareResult Finish() && {
    const Style style{.colour = options_.colour, .brief = comparisons_.size() > 1 && !options_.full};
    for (const PolicyComparison& comparison : comparisons_) {
      if (!style.brief && !result_.text.empty()) result_.text += '\n';
      result_.text += ComparisonText(comparison, style);
      result_.json += ComparisonJson(comparison);
      if (compare_.plot) result_.svg = ComparisonSvg(comparison);
    }
    if (!comparisons_.empty()) result_.csv = ComparisonCsv(comparisons_);
    return std::move(result_);
  }

 private:
  template <typename T>
  void Keep(absl::StatusOr<T> made, std::vector<T>& kept) {
    NoteFault(made.status());
    if (made.ok()) kept.push_back(*std::move(made));
  }

  void Note(const std::vector<std::string>& notes) {
    for (const std::string& note : notes) {
      if (noted_.insert(note).second) result_.notes.push_back(Printable(note));
    }
  }

  std::vector<Workload> Load(const std::vector<Source>& scenarios) {
    std::vector<Workload> workloads;
    if (compare_.tasks || compare_.generate) {
      Keep(LoadTrace(options_, compare_, result_.workload), workloads);
    } else {
      for (Case& one : LoadCases(Question::kRun, scenarios, options_)) {
        Note(one.notes);
        NoteFault(one.scenario.status());
        if (one.scenario.ok()) workloads.push_back({*std::move(one.scenario)});
      }
    }
    for (const Workload& workload : workloads) Note(workload.scenario.notes);
    return workloads;
  }

  const Options& options_;
  const CompareOptions& compare_;
  std::vector<PolicyComparison> comparisons_;
  std::set<std::string> noted_;
  CompareResult result_;
};

}  // namespace
}  // namespace sim

CompareResult Compare(const std::vector<Source>& scenarios, const Options& options,
                      const CompareOptions& compare, const std::function<void(Progress)>& on_run) {
  sim::ComparisonBuilder builder(options, compare);
  try {
    builder.NoteFault(builder.Run(scenarios, on_run));
  } catch (const std::bad_alloc& error) {
    builder.NoteFault(absl::InternalError(sim::CauseOf(error)));
  }
  return std::move(builder).Finish();
}

}  // namespace pgsim
