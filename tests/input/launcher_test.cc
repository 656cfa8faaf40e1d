#include "tests/input/importing.h"

namespace pgsim::sim::cluster_tests {
namespace {

std::string WithHeadType(const std::string& provider, const std::string& type, const std::string& rest = "") {
  return absl::StrCat("provider: {type: ", provider, "}\nhead_node_type: h\navailable_node_types: {h: {",
                      type, "}}\n", rest);
}

TEST(LauncherFile, FillsInAwsMachines) {
  const ImportedCluster cluster = Imported(Fixture("launcher-aws.yaml"));
  EXPECT_THAT(Summaries(cluster),
              ElementsAre("driver 1 (1-1) {CPU 0}",
                          "gpu.small 2 (2-4) {GPU 1, CPU 4, accelerator_type:T4 1, memory 11.2 GiB, spot 1}",
                          "gpu.small.spare 0 (0-6) {GPU 1, CPU 4, accelerator_type:T4 1, memory 11.2 GiB}"));
  EXPECT_EQ(cluster.max_workers, 6);
  EXPECT_TRUE(cluster.autoscaling);
  EXPECT_THAT(cluster.groups[0].open, ElementsAre("memory"));
  EXPECT_EQ(cluster.groups[0].configuration_index, 1);
  const NodeGroup& worker = cluster.groups[1];
  EXPECT_EQ(worker.resources.at("memory"), 12025908428);
  EXPECT_EQ(worker.idle_timeout_seconds, 600);
  EXPECT_EQ(worker.labels, (Labels{{"ray.io/accelerator-type", "T4"}, {"ray.io/node-group", "gpu.small"}}));
  EXPECT_EQ(worker.autoscaler_labels, Labels());
}

TEST(LauncherFile, LeavesDetectionOpenOnGcpAndAzure) {
  const std::string gcp =
      WithHeadType("gcp",
                   "resources: {CPU: 6}, node_config: {machineType: zones/z/machineTypes/n1-standard-8,"
                   " guestAccelerators: [{acceleratorCount: 2}]}");
  const NodeGroup attached = Imported(gcp).groups.at(0);
  EXPECT_EQ(attached.resources, (Quantities{{"CPU", 6}}));
  EXPECT_EQ(
      attached.likely,
      (Quantities{{"GPU", 2}, {"memory", AdvertisedShape({.ram_bytes = 30 * kGiB}).resources.at("memory")}}));

  const std::string azure =
      WithHeadType("azure", "node_config: {azure_arm_parameters: {vmSize: Standard_NC6s_v3}}");
  EXPECT_THAT(Imported(azure).groups.at(0).open, ElementsAre("CPU", "GPU", "memory"));
  const NodeGroup chosen = Imported(azure, {"h.instance_type=Standard_NC6s_v3"}).groups.at(0);
  EXPECT_THAT(Summary(chosen), StartsWith("h 1 (1-1) {GPU 1, CPU 6, accelerator_type:V100 1, memory 72.5"));
  EXPECT_THAT(chosen.open, IsEmpty());
  EXPECT_EQ(chosen.autoscaler_resources, Quantities());
}

TEST(LauncherFile, UnknownMachineIsOpenUntilTheTableHasIt) {
  const std::string file = WithHeadType("aws", "node_config: {InstanceType: lab.big}");
  EXPECT_THAT(Imported(file).groups.at(0).open, ElementsAre("CPU", "memory"));
  EXPECT_THAT(NotesOf(Imported(file)), HasSubstr("\"lab.big\" is not in the table"));
  EXPECT_THAT(Imported(WithHeadType("aws", "node_config: {InstanceType: p9.xlarge}")).groups.at(0).open,
              ElementsAre("CPU", "GPU", "accelerator_type:*", "memory"));
  ImportOptions options;
  ASSERT_TRUE(options.instance_types.AddCsv("t", Fixture("instance-types.csv")).ok());
  EXPECT_THAT(Summaries(TryImport({file}, options).value()),
              ElementsAre("h 1 (1-1) {GPU 8, CPU 64, accelerator_type:H100 1}"));
}

TEST(LauncherFile, StartFlagsComeAfterTheTypesResources) {
  const ImportedCluster cluster = Imported(WithHeadType("gcp", "resources: {CPU: 2}", R"(
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --num-cpus=0
    --num-gpus=1 --resources='{"a": 3}' --labels=zone=a,rack=b
)"));
  EXPECT_EQ(cluster.groups[0].resources, (Quantities{{"CPU", 2}, {"GPU", 1}, {"a", 3}}));
  EXPECT_EQ(cluster.groups[0].autoscaler_resources, (Quantities{{"CPU", 2}}));
  EXPECT_EQ(cluster.groups[0].labels, (Labels{{"rack", "b"}, {"ray.io/node-group", "h"}, {"zone", "a"}}));
  EXPECT_THAT(NotesOf(cluster), HasSubstr("ignored `--num-cpus=0`"));
}

TEST(LauncherFile, TakesRaysDefaults) {
  const ImportedCluster cluster = Imported("provider: {type: gcp}");
  EXPECT_THAT(Summaries(cluster),
              ElementsAre("ray_head_default 1 (1-1) {CPU 2}", "ray_worker_small 0 (0-2) {CPU 2}"));
  EXPECT_EQ(cluster.groups[1].idle_timeout_seconds, 300);
  EXPECT_THAT(NotesOf(cluster), HasSubstr("max_workers is missing"));
}

TEST(LauncherFile, HeadCountsTowardsItsTypesMinimum) {
  EXPECT_EQ(Summary(Imported(WithHeadType("gcp", "min_workers: 2, max_workers: 2")).groups.at(0)),
            "h 2 (2-3) {}");
}

TEST(LauncherFile, ReadsOldAndLocalFiles) {
  EXPECT_THAT(
      Summaries(Imported("provider: {type: aws}\nmin_workers: 1\nhead_node: {InstanceType: m5.xlarge}\n"
                         "worker_nodes: {InstanceType: m5.2xlarge}")),
      ElementsAre("ray-legacy-head-node-type 1 (1-1) {CPU 4}",
                  "ray-legacy-worker-node-type 1 (1-2) {CPU 8, memory 22.4 GiB}"));
  EXPECT_THAT(
      Summaries(Imported("cluster_name: c\nprovider: {type: local, head_ip: a, worker_ips: [b, c, d]}",
                         {"worker.GPU=4"})),
      ElementsAre("head 1 (1-1) {}", "worker 3 (3-3) {GPU 4}"));
}

TEST(LauncherFile, RefusesWhatRayRefuses) {
  EXPECT_THAT(ImportError(WithHeadType("AWS", "")), HasSubstr("did you mean \"aws\"?"));
  EXPECT_THAT(
      ImportError("provider: {type: aws}\nhead_node_type: haed\navailable_node_types: {head: {}}"),
      StartsWith(
          "f:2:17: head_node_type: \"haed\" is not one of available_node_types; did you mean \"head\"?"));
  EXPECT_THAT(ImportError("provider: {type: aws}\navailable_node_types: {h: {}}"),
              HasSubstr("head_node_type is missing"));
  EXPECT_THAT(ImportError(WithHeadType("aws", "}, w: {min_workers: 3")),
              HasSubstr("add up to 3, but max_workers is 2"));
  EXPECT_THAT(ImportError(WithHeadType("aws", "resources: {GPU: 0.5}")), HasSubstr("fractional total"));
}

}  // namespace
}  // namespace pgsim::sim::cluster_tests
