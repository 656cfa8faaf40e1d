// SkyPilot tasks, Anyscale compute configs, reports of usage, and references within a file.
#include "tests/input/importing.h"

namespace pgsim::sim::cluster_tests {
namespace {

std::string RefusalsIn(const std::string& text) {
  std::string refusals;
  for (const ImportNote& refusal : Imported(text).refusals) refusals += refusal.Message() + "\n";
  return refusals;
}

TEST(SkyPilot, StatesOnlyWhatEveryCandidateHas) {
  EXPECT_THAT(Summaries(Imported("resources: {accelerators: 'L4:4', cpus: 32}\nnum_nodes: 3")),
              ElementsAre("head 1 (1-1) {GPU 4, CPU 32, accelerator_type:L4 1}",
                          "worker 2 (2-2) {GPU 4, CPU 32, accelerator_type:L4 1}"));
  const NodeGroup either = Imported("resources: {accelerators: {A100:8, H100:8}, cpus: 32+}").groups.at(0);
  EXPECT_EQ(Summary(either), "head 1 (1-1) {GPU 8}");
  EXPECT_THAT(either.open, ::testing::IsSupersetOf({"CPU", "accelerator_type:*", "memory"}));
  const NodeGroup ordered =
      Imported("resources: {cpus: 8, ordered: [{accelerators: T4}, {accelerators: {T4: 2}}]}").groups.at(0);
  EXPECT_EQ(Summary(ordered), "head 1 (1-1) {CPU 8, accelerator_type:T4 1}");
  EXPECT_TRUE(ordered.open.contains("GPU"));
}

TEST(SkyPilot, TakesEachNodesOwnStartCommand) {
  EXPECT_THAT(Summaries(Imported(R"(
resources: {accelerators: H100:8, cpus: 96}
num_nodes: 2
envs: {CPUS: 64}
run: |
  if [ "$SKYPILOT_NODE_RANK" == 0 ]; then
    ray start --head \
      --num-cpus=0 --num-gpus=$SKYPILOT_NUM_GPUS_PER_NODE
  else
    ray start --address $head:6379 --num-cpus $CPUS --resources '{"ssd": 1}'
  fi
)")),
              ElementsAre("head 1 (1-1) {GPU 8, CPU 0, accelerator_type:H100 1}",
                          "worker 1 (1-1) {GPU 8, CPU 64, accelerator_type:H100 1, ssd 1}"));
}

TEST(SkyPilot, NamesWhatItCannotModel) {
  EXPECT_THAT(ImportError("resources: {cpus: 4}\nnum_node: 2"), HasSubstr("did you mean \"num_nodes\""));
  EXPECT_THAT(ImportError("resources: {cpus: 4}\nnum_nodes: ${N}"), HasSubstr("--set worker.count="));
  EXPECT_THAT(RefusalsIn("resources: {cpus: 4, num_nodes: 2}"), HasSubstr("no effect at this place"));
  EXPECT_THAT(RefusalsIn("resources: {accelerators: tpu-v6e-16}"), HasSubstr("several hosts"));
  EXPECT_THAT(RefusalsIn("resources: {cpus: 4}\nnum_nodes: 2\nrun: ray start --head"),
              HasSubstr("no worker joins"));
}

TEST(Anyscale, ReadsBothSchemas) {
  const ImportedCluster fresh = Imported(R"(
compute_config:
  head_node: {instance_type: m5.2xlarge}
  worker_nodes:
  - {instance_type: g4dn.12xlarge, min_nodes: 2, max_nodes: 8}
  - {name: t4, instance_type: n1-standard-8-nvidia-t4-16gb-2, resources: {CPU: 0}}
)");
  EXPECT_THAT(Summaries(fresh),
              ElementsAre(StartsWith("head 1 (1-1) {GPU 0, CPU 0,"),
                          StartsWith("g4dn.12xlarge 2 (2-8) {GPU 4, CPU 48, accelerator_type:T4"),
                          StartsWith("t4 0 (0-10) {GPU 2, CPU 0, accelerator_type:T4")));
  EXPECT_TRUE(fresh.autoscaling);
  const ImportedCluster old = Imported(R"(
max_workers: 3
head_node_type: {name: h, instance_type: m5.2xlarge}
worker_node_types:
- {name: w, instance_type: x9.huge, min_workers: 1, max_workers: 4, resources: {cpu: 2, custom_resources: {a: 1}}}
)");
  EXPECT_THAT(Summaries(old), ElementsAre(StartsWith("head 1 (1-1) {CPU 8,"), "w 1 (1-4) {CPU 2, a 1}"));
  EXPECT_TRUE(old.groups[1].open.contains("GPU"));
  EXPECT_EQ(old.max_workers, 3);
}

TEST(Anyscale, RefusesOnlyLimitsThatBind) {
  const std::string nodes = "worker_nodes: [{instance_type: g5.12xlarge, max_nodes: 2}]\n";
  EXPECT_EQ(RefusalsIn(nodes + "max_resources: {GPU: 8}"), "");
  EXPECT_THAT(RefusalsIn(nodes + "max_resources: {GPU: 7}"), HasSubstr("ignore=max_resources"));
  EXPECT_THAT(RefusalsIn(nodes + "flags: {min_resources: {GPU: 1}}"), HasSubstr("ignore=min_resources"));
  EXPECT_THAT(RefusalsIn(nodes + "auto_select_worker_config: true"), HasSubstr("does not name"));
}

constexpr const char* kVerboseStatus = R"(======== Autoscaler status: now ========
Node status
Total Usage:
 3.0/20.0 CPU
Pending Demands:
 {'GPU': 1.0}: 1+ pending tasks/actors

Node: i-0a1 (gpu)
 Id: aaaaaaaa
 Usage:
  3.0/16.0 CPU (1.0 used of 4.0 reserved in placement groups)
  1.5/2.0 GPU
  0.0/1.0 accelerator_type:T4
 Activity:
  Busy workers on node.
)";

TEST(UsageReports, RayStatusKeepsWhatIsInUseHeld) {
  const std::string whole =
      absl::StrCat(kVerboseStatus, "Node: i-0b2 (headgroup)\n Id: b\n Usage:\n  0.0/4.0 CPU\n");
  const ImportedCluster cluster = Imported(whole);
  EXPECT_THAT(Summaries(cluster), ElementsAre("head 1 (1-1) {CPU 4}",
                                              "node-aaaaaa 1 (1-1) {GPU 2, CPU 16, accelerator_type:T4 1}"));
  ASSERT_EQ(cluster.work.size(), 2);
  EXPECT_EQ(cluster.work[0].resources, (Quantities{{"CPU", 6}, {"GPU", 1}}));
  EXPECT_EQ(cluster.work[1].resources, (Quantities{{"GPU", 0.5}}));
  EXPECT_THAT(Imported(whole, {"ignore=usage"}).work, IsEmpty());
  EXPECT_THAT(ImportError(kVerboseStatus), HasSubstr("4 CPU more than these nodes"));
}

TEST(UsageReports, ReadsTheFreeMapInsideVllmsError) {
  const ImportedCluster cluster = Imported(
      "ValueError: Not enough resources. Available resources: {'aaaa': {'CPU': 8.0, 'GPU': 0.5, "
      "'node:192.0.2.1': 1.0}, 'bbbb': {'CPU': 2.5, 'node:__internal_head__': 0.999}}\nTraceback");
  EXPECT_THAT(Summaries(cluster), ElementsAre("head 1 (1-1) {CPU 2.5}", "node-aaaa 1 (1-1) {GPU 1, CPU 8}"));
  EXPECT_EQ(cluster.groups[1].ip, "192.0.2.1");
  EXPECT_EQ(cluster.work.at(0).resources, (Quantities{{"GPU", 0.5}}));
}

TEST(SelfReferences, AreFollowedUnlessTheyLeadNowhere) {
  EXPECT_THAT(Summary(Worker("replicas: 4, minReplicas: '${.maxReplicas}', "
                             "maxReplicas: '${spec.workerGroupSpecs[0].replicas}'")),
              StartsWith("w 4 (4-4)"));
  for (const char* fields : {"replicas: '${.replicas}'", "replicas: '${.none}'", "replicas: '${kind}'"})
    EXPECT_THAT(ImportError(WithWorker(fields)), HasSubstr("nothing has replaced")) << fields;
}

}  // namespace
}  // namespace pgsim::sim::cluster_tests
