#include "sim/input/scenarios/ops.h"

#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/input/scenarios/read_step.h"
#include "sim/scenario/frameworks/actor_options.h"
#include "sim/scenario/frameworks/amounts.h"
#include "sim/scenario/hosts/allocator.h"
#include "sim/scenario/link.h"

namespace pgsim::sim {
namespace {

using enum Form;

Field NameField() { return {"name", kName, "What other steps call it.", kRequired}; }
Field DescriptionField() { return {"description", kText, "Free text."}; }

FieldType VariablesType() {
  FieldTable variables = {{kTrainV2Variable, kText, "With 0 on the head, `train` is v1 by default."}};
  for (const std::string& variable : DeviceVariables()) {
    const bool is_noset = variable.starts_with("RAY_EXPERIMENTAL_NOSET_");
    variables.emplace_back(variable, kText,
                           is_noset ? "With 1, Ray does not write that list of devices."
                                    : "It decides which devices a process sees.");
  }
  return Record("variables", std::move(variables));
}

FieldTable NodeFields() {
  FieldType vendors(kWordOfAnyCase);
  for (const Vendor* vendor : Vendors(*kNewestRelease)) vendors.words.emplace_back(vendor->name);
  return {{"name", kName, "Also the node's id: the value of its `ray.io/node-id` label.", kRequired},
          {"resources", kResources, "Totals. Devices are whole; the rest may be fractional."},
          {"labels", MapOf(kText), "A map of strings."},
          {"ip", kText, "Its address. With `count`, the first of consecutive IPv4 addresses."},
          {"count", kCount, "`w` with a count stands for `w-0`, `w-1`, ... Zero is legal."},
          {"instance_type", kText, "A machine such as `g4dn.xlarge`, which fills in resources and labels."},
          {"vendor", vendors, "By default, the first whose resource or list the node has, or else `nvidia`."},
          {"env", VariablesType(), "The variables that its raylet starts with."},
          {"host", kText, "The entry of `hosts` that it runs on."}};
}

FieldTable NodeGroupFields() {
  return NodeFields() +
         FieldTable{
             {"max_count", kCount,
              "The most nodes that the autoscaler, or `pgsim size`, may give this group."},
             {"live", kFlag, "One node of a live cluster: with a `count` of 1, it still has its plain name.",
              "false"},
             {"price", kAmount, "Of one node, for `pgsim size`."},
             {"open", Many(kText),
              "Resources, and labels as `labels.KEY`, that are unknown; `*` is any ending."},
             {"ips", Many(kText), "In place of `ip`: each copy's address in order, or `null` if unknown."},
             {"min_count", kCount, "The fewest nodes that the autoscaler keeps.", "0"},
             {"boot_time", kSeconds, "Seconds from the autoscaler's decision until the node joins.", "60"},
             {"idle_timeout", kSeconds, "Seconds without bundles or work after which a node is stopped.",
              "300"},
             {"nodes_per_replica", kPositive, "Nodes that start together, as KubeRay's `numOfHosts`.", "1"},
             {"autoscaler_resources", kResources,
              "What the autoscaler believes a new node has, if it is wrong."},
             {"autoscaler_labels", MapOf(kText), "The labels that the autoscaler believes a new node has."},
             {"autoscaler_position", kCount, "Its place among the autoscaler's types, which breaks ties.",
              "0"}};
}

FieldTable HostFields() {
  FieldType allocators(kWord);
  for (const Allocator* allocator : Allocators()) allocators.words.emplace_back(allocator->name());
  return {{"name", kName, "What steps and nodes call it.", kRequired},
          {"gpus", kCount, "Its GPUs.", kRequired},
          {"allocator", allocators, "What hands its GPUs to jobs. Without one, it has only Ray nodes."},
          {"corrected", kFlag, "The allocator's variant without the defects; not for `flink`.", "false"},
          {"owners", MapOf(kText), R"(Locks or lines that dead jobs left: `{"0": "7"}` for GPU 0 and id 7.)"},
          {"shuffle", kFlag, "For `grid_engine`: with `false`, it tries GPUs in order.", "true"},
          {"nvidia_smi", kFlag, "For `grid_engine`: with `false`, the host lacks that program.", "true"},
          {"unwritable_locks", Many(kCount), "For `grid_engine`: the GPUs whose lock cannot be written."},
          {"invariants", kFlag, "With `false`, jobs and nodes may share devices.", "true"}};
}

FieldTable PlacementGroupFields() {
  return {NameField(),
          {"bundles", kBundles, R"(Maps of resources; `{"count": n, "resources": {...}}` is n equal ones.)",
           kRequired},
          {"strategy", StrategyType(), "How the bundles are spread over nodes.", "PACK"},
          {"topology_strategy", MapOf(kText),
           R"(In place of `strategy`: `{"rack": "STRICT_PACK"}` keeps it in [one rack](model.md#racks).)"},
          {"bundle_label_selector", Many(MapOf(kText)),
           "One map for each bundle. Values: `v`, `!v`, `in(a,b)`, `!in(a,b)`."},
          {"lifetime", Words({"detached"}, kRayWord), "A detached group outlives its job."},
          {"_soft_target_node_id", kText, "The node that `STRICT_PACK` tries first; for no other strategy."},
          {"ray_name", kText, "Ray's own `name=`, which two live groups cannot share."},
          {"bundle_nodes", Many(kText),
           "For a group that is there from the start: each bundle's node, or `null` if it is lost."},
          {"seen_waiting", kFlag,
           "A live cluster has it waiting, so room for it at the start is not really free.", "false"},
          {"strategy_unknown", kFlag,
           "Its dump gave no strategy. A step that could have it placed anew is an error.", "false"}};
}

FieldTable GroupOptionFields() {
  return {{"placement_group", kText,
           "A group's name. `null` is Ray's `None`: no group, even under a parent that captures."},
          {"bundle_index|placement_group_bundle_index", AnyOf({kInteger, Words({"each"})}),
           "A bundle's index, `-1` for any, or `each` for one copy in every bundle.", "-1"},
          {"capture_child_tasks|placement_group_capture_child_tasks", kFlag,
           "Whether its children go into the same group."}};
}

FieldType SchedulingStrategyType() {
  const FieldTable affinity = {
      {"node_id", kText, "A node's name.", kRequired},
      {"soft", kFlag, "Whether another node will do if that one is gone or too small.", kRequired},
      {"_spill_on_unavailable", kFlag, "With `soft`: go elsewhere if the node is busy.", "false"},
      {"_fail_on_unavailable", kFlag, "Without `soft`: fail if the node is busy.", "false"}};
  const FieldTable labels = {
      {"hard", MapOf(kText),
       "Labels that the node must have. A value may also be `exists()` or `!exists()`."},
      {"soft", MapOf(kText), "Labels that it should have."}};
  return AnyOf({Words({"DEFAULT", "SPREAD"}, kRayWord), Record("group_strategy", GroupOptionFields()),
                Record("affinity_strategy", affinity), Record("label_strategy", labels)});
}

OpRow WorkOp(WorkKind kind, const char* meaning, const FieldTable& own) {
  FieldTable fields = {
      NameField(),
      {"count", kCount, "That many copies, `w[0]`, `w[1]`, ..., submitted concurrently."},
      {"steps", Many(kStep), "What it does once started. A retry or restart runs them again."},
      {"duration", kSeconds, "Seconds for which it goes on after its steps, before it is `FINISHED`."}};
  const FieldTable strategy = {
      {"scheduling_strategy", SchedulingStrategyType(), "One of Ray's strategy objects, or a word."}};
  const FieldTable queueing = {
      {"function", kText, "Waiting work with equal options and the same `function` starts in arrival order."},
      {"live", kFlag, "A live cluster has it before any driver's first call.", "false"},
      {"seen_waiting", kFlag, "That cluster has it waiting, so room for it at the start is an error.",
       "false"}};
  if (kind != WorkKind::kJob)
    fields = fields + RequestFields() + strategy + SelectorFields() + queueing + GroupOptionFields();
  return {NameOf(kind),
          meaning,
          fields + own,
          std::bind_front(ReadWork, kind),
          {"max_calls", "max_concurrency", "max_pending_calls", "max_task_retries", "num_returns",
           "object_store_memory", "retry_exceptions", "runtime_env", "get_if_exists", "namespace"}};
}

// An op that takes nothing but the name of what it acts on.
OpRow ActionOp(const char* name, Action action, const char* meaning) {
  const Field subject = {"name", kText, absl::StrCat("What to ", TraitsOf(action).verb, "."), kRequired};
  return {name, meaning, {subject}, [action](const Fields& fields, const ReadOptions&) {
            return ActionStep{action, ReadRef(fields.Get("name"))};
          }};
}

OpRow FrameworkOp(const Framework& framework) {
  const FieldTable common = {
      {"name", kName, "The prefix of its parts: `j` has `j.pg`, `j.rank[0]` and so on.", kRequired},
      {"duration", kSeconds, "Seconds for which it runs once started. It then ends and frees what it made."},
      {"invariants", kFlag, "Whether to expect what the framework relies on.", "true"}};
  return {framework.op, framework.meaning, common + framework.settings,
          std::bind_front(ReadFramework, framework), framework.unmodelled};
}

FieldTable ExpectFields() {
  FieldTable fields = {
      {"of", kOneOrMore, "What the expectation is about: `w`, `w[0:4]`, `pg[0]`, `j.rank[0]`, or a list."},
      {"of_node", kOneOrMore, "Nodes that `state`, `node_resources` or `node_free` is about."},
      {"label", kText, "The key for `same_label` or `distinct_labels`."}};
  for (const AssertionRow& row : AssertionRows()) fields.push_back(row.field);
  return fields;
}

std::vector<OpRow> MakeOps() {
  const FieldTable task = {
      {"max_retries", kInteger, "Tasks: retries after the worker is lost; `-1` for no limit.", "3"}};
  const FieldTable actor = {
      {"max_restarts", kInteger, "Actors: restarts after the worker is lost; `-1` for no limit.", "0"},
      {"lifetime", Words({"detached", "non_detached"}, kRayWord),
       "Actors: a detached one outlives its creator and its job."},
      {"entrypoint", kFlag,
       "Actors: it is a Ray job's entrypoint. Later steps wait for it, and call from its node.", "false"}};
  const FieldTable kill = {
      {"name", kText, "The actor, or copies such as `w[0:4]`.", kRequired},
      {"no_restart", kFlag, "With `false`, `max_restarts` applies; not inside a task or actor.", "true"}};
  const Field host_job = {"host_job", kText,
                          "The host job that it runs in, whose grant is its list of GPUs."};
  const FieldType reasons = Words({"PREEMPTION", "IDLE_TERMINATION", "DRAIN_NODE_REASON_PREEMPTION",
                                   "DRAIN_NODE_REASON_IDLE_TERMINATION"});
  const FieldTable drain = {{"name", kText, "The node.", kRequired},
                            {"reason", reasons, "A node in use refuses `IDLE_TERMINATION`.", "PREEMPTION"}};
  const FieldTable start = {
      NameField(),
      {"host", kText, "An entry of `hosts`.", kRequired},
      {"gpus", kInteger, "How many it asks for.", kRequired},
      {"id", kText, "Grid Engine's job id, or the process id for Flink. Copies share it."},
      {"count", kCount, "That many copies, whose scripts interleave."},
      {"environment_file", kFlag, "For `grid_engine`: with `false`, the prolog exits 100.", "true"}};
  const FieldTable wait = {
      {"for", kOneOrMore, "Groups, work or jobs.", kRequired},
      {"using", Words({"ready", "wait"}), "For a group: `ray.get(pg.ready())` or `pg.wait()`.", "ready"}};
  const Field steps = {"steps", Many(kStep), "The next step follows when all are through.", kRequired};
  const Field seconds = {"seconds", kSeconds, "Of simulated time.", kRequired};

  std::vector<OpRow> ops = {
      {"placement_group",
       "Reserves bundles of resources, all or none.",
       PlacementGroupFields(),
       ReadGroup,
       {"fallback_strategy"}},
      WorkOp(WorkKind::kTask, "Submits a task.", task),
      WorkOp(WorkKind::kActor, "Creates an actor.", actor),
      WorkOp(WorkKind::kJob, "A driver of its own. At its end, what it made is freed unless detached.", {}),
      ActionOp("remove_placement_group", Action::kRemoveGroup, "Frees a group and kills its workers."),
      {"kill_actor", "`ray.kill`.", kill, ReadKill},
      {"add_node", "A node joins.", NodeFields() + FieldTable{host_job}, ReadAddNode},
      ActionOp("kill_node", Action::kKillNode, "A node other than the head dies, and Ray notices at once."),
      {"drain_node", "A node takes nothing new, and leaves once it is empty.", drain, ReadDrain},
      {"start_host_job", "Starts a job on a host, through its allocator.", start, ReadHostJob},
      ActionOp("end_host_job", Action::kEndHostJob, "Ends a running host job, and then runs its epilog."),
      ActionOp("crash_host_job", Action::kCrashHostJob,
               "Kills a host job, even inside the allocator's script. No epilog runs."),
      {"wait", "Blocks the job, task or actor that it is a step of. In the scenario, it only orders calls.",
       wait, ReadWait},
      {"concurrent", "Starts steps together; they interleave in any order.", {steps}, ReadConcurrent},
      {"advance", "Moves the clock. Inside a job, task or actor, that one sleeps.", {seconds}, ReadAdvance},
      {"expect", "States what must hold at this point.", ExpectFields(), ReadExpect}};
  for (const Framework& framework : Frameworks()) ops.push_back(FrameworkOp(framework));
  for (OpRow& op : ops)
    op.fields = op.fields + FieldTable{{"op", kAnything, "What this step does."}, DescriptionField()};
  return ops;
}

FieldType BoundType(const char* name, Form number) {
  FieldTable comparisons;
  for (const char* sign : kComparisonSigns)
    comparisons.emplace_back(sign, number, absl::StrCat("It is ", sign, " this."));
  return AnyOf({number, Within(Record(name, std::move(comparisons)), 1)});
}

std::vector<AssertionRow> MakeAssertionRows() {
  using enum AssertionKind;
  std::set<std::string> states;
  for (const SubjectKind kind :
       {SubjectKind::kGroup, SubjectKind::kWork, SubjectKind::kNode, SubjectKind::kHostJob}) {
    for (const std::string& state : StatesOf(kind)) states.insert(state);
  }
  const FieldType amounts = Within(MapOf(BoundType("amount_bound", kAmount)), 1);
  const FieldType time = BoundType("time_bound", kSeconds);
  return {{kState, {"state", Words({states.begin(), states.end()}, kLateWord), "It is in this state."}},
          {kNode, {"node", kText, "It runs, or ran, on this node."}},
          {kNodes, {"nodes", Many(kText), "They are on these nodes, in order; `null` for one on none."}},
          {kGpuIds, {"gpu_ids", Many(kCount), "It holds, or held, this set of devices."}},
          {kNodeResources, {"node_resources", amounts, "Its node's totals meet each bound."}},
          {kNodeFree, {"node_free", amounts, "What is free on its node meets each bound."}},
          {kMaxNodes, {"max_nodes", kPositive, "They span at most this many nodes."}},
          {kSameNodeBlocks,
           {"same_node_blocks", kPositive, "Each block of this many, in order, is on one node."}},
          {kSameLabelBlocks,
           {"same_label_blocks", kPositive, "Each block of this many, in order, has one value of `label`."}},
          {kStartedAt, {"started_at", time, "Its start time, in seconds, meets this bound."}},
          {kWaited, {"waited", time, "Its wait, in seconds, meets this bound."}},
          {kEnvironment, {"env", VariablesType(), "Its variables have these values; `null` is unset."}},
          {kExitCode, {"exit_code", kCount, "The host job's allocator script exited with this."}},
          {kSameNode, {"same_node", kOneOrMore, "The listed work and bundles share a node."}},
          {kDistinctNodes, {"distinct_nodes", kOneOrMore, "No two of these share a node."}},
          {kSameLabel, {"same_label", kOneOrMore, "Their nodes have one value of `label`."}},
          {kDistinctLabels, {"distinct_labels", kOneOrMore, "No two of their nodes agree on `label`."}},
          {kSameGpu, {"same_gpu", kOneOrMore, "These hold the same GPUs of one machine."}},
          {kDistinctGpus, {"distinct_gpus", kOneOrMore, "No two of these share a GPU."}},
          {kDistinctDevices, {"distinct_devices", kOneOrMore, "No two share a device, of any vendor."}},
          {kLocalRanks,
           {"local_rank_is_device_index", kOneOrMore,
            "Each rank holds the device that it sees as number `LOCAL_RANK`."}}};
}

}  // namespace

const FieldTable& ScenarioFields() {
  static const auto* const kFields = new FieldTable{
      {"name", kText, "Shown in results. The file's name by default."},
      DescriptionField(),
      {"version", Words({"1"}, kLateWord), "Of the format."},
      {"nodes", Many(Record("node", NodeGroupFields())), "The cluster. The first node is the head."},
      {"steps", Many(kStep), "They run in order and never block."},
      {"settled", kFlag,
       "Its drivers pause after every call, which otherwise come [back to back](back-to-back.md).", "false"},
      {"ray", kText, "The [release of Ray](releases.md) to model, such as `2.54`."},
      {"matrix", kMatrix, "Values for each parameter. Each combination is a scenario."},
      {"horizon", kSeconds, "Seconds of simulated time at which to stop waiting. No limit by default."},
      {"waive", Many(Words({std::begin(kWarningCodes), std::end(kWarningCodes)})),
       "Codes of warnings to leave out."},
      {"cluster", kOneOrMore,
       "In place of `nodes`: a cluster file, or a list of dumps, from this file's folder."},
      {"set", MapOf(kAnything),
       R"([Overrides](clusters.md#overrides) of the cluster file, as in `{"gpu.count": 4}`; `--set` outranks them.)"},
      {"autoscaling", kFlag, "With `false`, `max_count` is only for `pgsim size`."},
      {"max_workers", kCount, "The autoscaler's limit on all nodes but the head."},
      {"hosts", Many(Record("host", HostFields())), "Machines that nodes or other systems share."},
      {"unmodelled", Many(kText),
       "What `pgsim import` refused. There is no verdict until its entries are deleted."},
      {"$schema", kAnything, "For editors; pgsim ignores it."}};
  return *kFields;
}

const std::vector<OpRow>& Ops() {
  static const auto* const kOps = new std::vector(MakeOps());
  return *kOps;
}

const std::vector<AssertionRow>& AssertionRows() {
  static const auto* const kRows = new std::vector(MakeAssertionRows());
  return *kRows;
}

}  // namespace pgsim::sim
