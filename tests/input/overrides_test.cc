#include "tests/input/importing.h"

namespace pgsim::sim::cluster_tests {
namespace {

TEST(ClusterOverrides, CloseWhatIsOpen) {
  const ImportedCluster cluster = Imported(
      Fixture("raycluster.yaml"), {"cpu.memory=60GiB", "cpu.CPU=8", "cpu.disk=2", "cpu.labels.a.io/b=c"});
  EXPECT_EQ(Summary(cluster.groups[2]), "cpu 0 (0-10) {CPU 8, disk 2, memory 60 GiB}");
  EXPECT_EQ(cluster.groups[2].labels, (Labels{{"a.io/b", "c"}, {"ray.io/node-group", "cpu"}}));
  EXPECT_THAT(cluster.groups[2].open, IsEmpty());
  EXPECT_THAT(cluster.notes, IsEmpty());
}

TEST(ClusterOverrides, MoveTheLimitsThatAreInTheWay) {
  const std::string size = "replicas: 3, minReplicas: 2, maxReplicas: 4";
  EXPECT_EQ(Summary(Worker(size, "", {"w.count=9"})), "w 9 (2-9) {}");
  EXPECT_EQ(Summary(Worker(size, "", {"w.count=0"})), "w 0 (0-4) {}");
  EXPECT_EQ(Summary(Worker(size, "", {"w.min=6"})), "w 6 (6-6) {}");
  EXPECT_EQ(Summary(Worker(size, "", {"w.max=1"})), "w 1 (1-1) {}");
  const ImportedCluster launcher =
      Imported(Fixture("launcher-aws.yaml"), {"gpu.small.spare.count=7", "autoscaling=false"});
  EXPECT_EQ(launcher.groups[2].count, 7);
  EXPECT_EQ(launcher.max_workers, 9);
  EXPECT_FALSE(launcher.autoscaling);
}

TEST(ClusterOverrides, ReplaceVariables) {
  const std::string file = WithWorker(
      R"(replicas: ${N}, minReplicas: ${N}, maxReplicas: ${N}, rayStartParams: {resources: '"{\"a\": ${A}}"'})",
      "image: ${IMAGE}, resources: {limits: {nvidia.com/gpu: {{ gpus }}}}");
  EXPECT_EQ(ImportError(file),
            "f:6:16: spec.workerGroupSpecs[0].replicas: nothing has replaced the variable ${N}; expand it, "
            "or give --set w.count=...");
  EXPECT_THAT(ImportError(file, {"w.count=4"}), HasSubstr("${A}; expand it, or give --set w.a=..."));
  EXPECT_THAT(ImportError(file, {"w.count=4", "w.a=1"}),
              HasSubstr("{{ gpus }}; expand it, or give --set w.GPU=..."));
  EXPECT_EQ(Summary(Imported(file, {"w.count=4", "w.a=1", "w.GPU=8"}).groups.at(1)),
            "w 4 (4-4) {GPU 8, a 1}");
}

TEST(ClusterOverrides, TellAMisspeltFieldFromACustomResource) {
  EXPECT_EQ(Worker("", "", {"w.TPU=4", "w.gpu_worker=1", "w.resources.cpu=2"}).resources,
            (Quantities{{"TPU", 4}, {"cpu", 2}, {"gpu_worker", 1}}));
  const std::vector<std::pair<std::string, std::string>> cases = {{"w.cpu=1", "CPU"},
                                                                  {"w.memroy=1", "memory"},
                                                                  {"w.gpus=1", "GPU"},
                                                                  {"w.replicas=1", "count"},
                                                                  {"w.max_workers=1", "max"}};
  for (const auto& [setting, meant] : cases) {
    EXPECT_THAT(ImportError(WithWorker(""), {setting}), HasSubstr("did you mean \"" + meant + "\"?"));
  }
}

TEST(ClusterOverrides, RefuseBadSettings) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"head.CPU=1", "--set head.CPU=1: no group of nodes is named \"head\"; did you mean \"headgroup\"?"},
      {"w.CPU", "write GROUP.FIELD=VALUE"},
      {"CPU=1", "write GROUP.FIELD=VALUE"},
      {"w.memory=4XB", "unknown unit"},
      {"w.CPU=-1", "negative"},
      {"w.GPU=0.5", "whole number of devices"},
      {"w.count=3", "2 in each replica"},
      {"headgroup.count=0", "holds the head"},
      {"w.instance_type=g4dn.xlrge", "did you mean \"g4dn.xlarge\"?"},
      {"w.strategy=PACK", "no placement group is named \"w\""},
      {"max_workers=1", "starts with 2 workers"}};
  for (const auto& [setting, expected] : cases) {
    EXPECT_THAT(ImportError(WithWorker("replicas: 1, numOfHosts: 2"), {setting}), HasSubstr(expected));
  }
  EXPECT_THAT(ImportError(WithWorker(""), {"w.count=3", "w.max=2"}), HasSubstr("the maximum is set to 2"));
}

}  // namespace
}  // namespace pgsim::sim::cluster_tests
