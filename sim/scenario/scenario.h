// A scenario as plain data: what the user wrote, with names still names. docs/scenarios.md explains it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/base/source_location.h"
#include "sim/ray/cluster/labels.h"
#include "sim/ray/cluster/resources.h"
#include "sim/ray/core/options.h"
#include "sim/ray/devices/visible_devices.h"
#include "sim/ray/placement/policy.h"
#include "sim/scenario/actions.h"
#include "sim/scenario/assertion.h"
#include "sim/scenario/hosts/host.h"

namespace pgsim::sim {

struct Step;
struct WrittenStep;

struct NodeSpec {
  std::string name;
  Quantities resources;
  Labels labels;
  std::string ip;
  std::vector<std::string> ips;  // In place of `ip`, one for each copy. An empty or missing one is unknown.
  std::optional<int> count;
  // What a cluster file leaves to detection, and so is unknown; and how the user can state it. The keys are
  // those of sim/scenario/open_names.h.
  std::map<std::string, std::string> open;
  // If its memory is a safe estimate from an instance type, the most that the machine could have.
  std::optional<double> most_memory;

  const Vendor* vendor = DefaultVendor();
  Environment environment;  // That its raylet starts with.
  std::optional<Ref> host;
  std::optional<Ref> host_job;  // It runs inside that job, and has its grant as its list.

  // The range within which the autoscaler, or `size`, may choose the count.
  std::optional<int> min_count;
  std::optional<int> max_count;
  std::optional<double> price;
  std::optional<double> boot_time;
  std::optional<double> idle_timeout;
  int nodes_per_replica = 1;
  // What the autoscaler believes a new node has, where that differs.
  std::optional<Quantities> autoscaler_resources;
  std::optional<Labels> autoscaler_labels;
  int autoscaler_position = 0;  // In its list of types, which breaks ties.

  SourceLocation location;
};

// A lock file or a line of the record that is there from the start.
struct FormerOwner {
  int gpu = 0;
  std::string id;
};

struct HostSpec {
  std::string name;
  HostSetup setup;
  std::vector<FormerOwner> owners;
  bool is_watched = true;  // Whether a shared GPU fails the run.
  SourceLocation location;
};

struct ElasticSize {
  int fewest = 1;
  int most = 1;
  std::vector<Labels> selectors = {};  // None, or one for each of the most bundles.
};

// A framework's own test before it asks for a group: that enough is free just then. If not, the group is
// rejected and the steps after it are skipped.
struct Precondition {
  std::string resource;
  double quantity = 0;
  bool on_callers_node = false;  // Otherwise summed over the cluster.
  Rejection rejection;
};

// In a bundle, stands for `node:<ip>` of the process that asks for the group. It is in every bundle, or only
// in the first.
inline constexpr const char* kDriverAddress = "node:[driver]";

// The values of VLLM_RAY_DP_PACK_STRATEGY.
enum class RankPacking : uint8_t { kStrict, kFill, kSpan };

// How vLLM shares out the free devices among its data-parallel ranks. Their groups are consecutive steps,
// with kChosenAddress in every bundle, and the first has this.
struct DataParallelLayout {
  std::string resource;
  int ranks = 1;
  int local_ranks = 1;  // On the caller's node.
  int devices = 1;      // Of each rank.
  RankPacking packing = RankPacking::kStrict;
  bool overshoots = false;  // It goes on to the nodes that are left, and raises if they have room.
};

// Devices that a process uses without asking Ray. It raises unless it sees so many.
struct OwnDevices {
  std::string resource;
  int count = 1;
  Rejection rejection;
  std::vector<std::string> listed;  // The ids that it takes the first of; empty if it sees all.
};

struct GroupStep : GroupOptions {
  std::optional<Ref> soft_target;
  // For a group that a live cluster already has: where each bundle is, if anywhere.
  std::vector<std::optional<Ref>> bundle_nodes;
  // A live cluster reported it as waiting, so room that pgsim finds at the start is not really free.
  bool seen_waiting = false;
  std::optional<ElasticSize> elastic;  // Its bundles are equal, and compiling sets their count.
  bool strategy_unknown = false;       // Its dump gave none, so `strategy` is a guess.
  std::optional<Precondition> precondition;
  std::optional<DataParallelLayout> layout;
};

// The node of an affinity.
struct AffinityTarget {
  Ref node;
  bool beside_caller = false;      // The caller's own node, instead.
  std::optional<Ref> beside_rank;  // Or the node of a rank that has been given, or of running work.
  // Or the copies are dealt to the nodes that are up, in any order of those. If a resource is named, only
  // nodes that have some of it take part.
  bool is_dealt = false;
  std::string dealt_by_resource;
};

// A task, an actor or a job.
struct WorkStep : WorkOptions {
  std::optional<Ref> group;
  AffinityTarget target;
  std::string index_field = "bundle_index";  // As this step spells it, for suggesting a change.
  std::optional<double> duration;
  std::vector<Step> steps;
  // Makes it a loop that asks for one copy after another, and asks anew after these seconds.
  std::optional<double> request_timeout;
  // A Ray job's entrypoint: the scenario's later steps wait for it to start, and call from its node.
  bool is_entrypoint = false;
  std::optional<OwnDevices> callers_devices;  // It stands for children of its caller's process.
  // A live cluster has it before any driver's first call.
  bool is_live = false;
  bool seen_waiting = false;  // And reported it as waiting, so room for it at the start is not really free.

  bool HasCopies() const { return count || each_bundle || request_timeout; }
};

WorkStep JobStep(std::string name, std::vector<Step> steps, std::optional<double> duration = std::nullopt);

struct ActionStep {
  Action action = Action::kRemoveGroup;
  Ref subject;
};

struct AddNodeStep {
  NodeSpec node;
};

struct StartHostJobStep {
  Tenant tenant;
  Ref host;
  std::optional<int> count;
};

struct WaitStep {
  std::vector<Ref> targets;
  bool whole_group = false;  // `pg.wait()`, not `pg.ready()`.
  // It also ends once nothing more can happen. A framework starts independent parts in turn with this, which
  // spares the search their interleavings.
  bool only_until_rest = false;
};

struct ConcurrentStep {
  std::vector<Step> steps;
};

struct AdvanceStep {
  double seconds = 0;
};

struct ExpectStep {
  std::vector<AssertionSpec> assertions;
  // A framework's own invariant, which says nothing about a job that never gets that far.
  bool only_if_reached = false;
};

// The steps that a framework would take with one setting changed.
struct Alternative {
  std::string setting;
  std::string value;  // As JSON.
  std::vector<Step> steps;
  std::string own_part;                          // A name that only these steps make.
  std::map<std::string, std::string> more = {};  // Settings that change with it, as JSON.
};

// The release of a framework that a step is modelled on.
struct FrameworkVersion {
  std::string framework;  // As it spells its name.
  std::string number;
  std::string asked = {};  // The user's, if that is not modelled and `number` is the nearest.
};

// What a framework does, in order. It blocks the job that it stands in, or runs beside the scenario.
struct FrameworkStep {
  std::string op;
  std::string name;
  std::vector<Step> steps;
  std::vector<Alternative> alternatives;
  std::optional<FrameworkVersion> version;
  bool needs_draft = false;  // See Surroundings.
};

// What decides which node's workers get the lower ranks.
enum class RankKey : uint8_t {
  kAnchorFirst,
  kFewerWorkers,
  kLowestBundle,
  kAddressText,
  kFirstCreated,  // Equal workers start in any order, so this one is a choice.
};

enum class LocalRanks : uint8_t { kByNode, kByAddress, kByBundle };

// A variable in which each worker gets all the devices that its ranking holds on its node.
struct Sharing {
  std::string resource;
  std::string variable;
  bool sorts_as_text = true;
};

// Gives ranks to running workers: node by node, or without `node_keys` in the order of the workers.
struct RankStep {
  std::string name;
  std::vector<Ref> workers;
  std::optional<Ref> anchor;  // Unset: the process that takes the step.
  std::vector<RankKey> node_keys;
  bool by_gpu_within_node = false;
  LocalRanks local_ranks = LocalRanks::kByNode;
  std::vector<Sharing> sharing;
};

// When a scenario's node may be lost, once something that this step made is on it.
enum class Exposure : uint8_t {
  kNone,
  kAtOnce,            // It would end before the clock moves.
  kBeforeTimePasses,  // It would end later.
};

struct Step {
  std::variant<GroupStep, WorkStep, ActionStep, AddNodeStep, WaitStep, ConcurrentStep, AdvanceStep,
               ExpectStep, FrameworkStep, RankStep, StartHostJobStep>
      action;
  SourceLocation location;
  std::string description;
  bool excused = false;    // How it ends is no failure; for trying a fix to something else.
  bool generated = false;  // By a framework; the user cannot edit it.
  Exposure exposure = Exposure::kNone;
  std::string note;  // What a diagnosis should say of a framework's setting behind it.
  std::shared_ptr<const WrittenStep> written;  // Null unless it was read.
};

// A node that dies in every run: while a step with an exposure has something on it, or else at the end.
struct NodeLoss {
  Ref node;
  bool may_wait_for_the_end = true;
};

// Bugs that Ray once had, to show that a scenario would catch them.
struct Bugs {
  bool zero_resource_ignores_group = false;
  bool zero_resource_ignores_index = false;
  bool train_separate_trainer_bundle = false;
};

// The traps that pgsim warns of, and that a scenario can waive.
inline constexpr const char* kWarningCodes[] = {"unused-gpu", "stranded-gpu", "escaped-work",
                                                "shared-device"};

using PolicyMaker = absl::StatusOr<std::shared_ptr<const Policy>> (*)(const std::string& name,
                                                                      const Topology&, const Mix&);

struct Scenario {
  std::string name;
  std::string description;
  SourceLocation location;
  std::vector<NodeSpec> nodes;
  std::vector<HostSpec> hosts;
  std::vector<Step> steps;
  std::optional<double> horizon;
  bool settled = false;  // Its drivers pause after every call.
  std::string ray =
      kNewestRelease->name;  // The release that it is about, which need not be one that is modelled.
  bool names_release = false;
  bool autoscaling = true;  // Of the nodes that have a `max_count`.
  std::optional<int> max_workers;
  std::vector<std::string> notes;  // What was assumed in reading it.
  // What its cluster file says that pgsim cannot answer for. Only `import` takes such a scenario.
  std::vector<std::string> unmodelled;
  std::vector<std::string> waived;
  Bugs bugs;
  std::optional<NodeLoss> loss;
  std::string policy = "ray";         // What places its bundles.
  PolicyMaker make_policy = nullptr;  // Null for Ray's own method.
};

// Null unless the step is that action.
inline const ActionStep* AsAction(const Step& step, Action action) {
  const auto* found = std::get_if<ActionStep>(&step.action);
  return found != nullptr && found->action == action ? found : nullptr;
}
// Null unless it kills or drains nodes.
inline const ActionStep* AsNodeLoss(const Step& step) {
  const auto* found = std::get_if<ActionStep>(&step.action);
  return found != nullptr && TraitsOf(found->action).acts_on == SubjectKind::kNode ? found : nullptr;
}

// The steps nested in a step; null if its kind has none.
const std::vector<Step>* NestedSteps(const Step& step);
std::vector<Step>* NestedSteps(Step& step);

// Visits every step, each before those nested in it.
template <typename Steps, typename Visitor>
void ForEachStep(Steps& steps, const Visitor& visit) {
  for (auto& step : steps) {
    visit(step);
    if (auto* nested = NestedSteps(step)) ForEachStep(*nested, visit);
  }
}

}  // namespace pgsim::sim
