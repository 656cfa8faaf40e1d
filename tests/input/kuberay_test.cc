#include "tests/input/importing.h"

namespace pgsim::sim::cluster_tests {
namespace {

TEST(KubeRayFile, ReadsGroupsAndAutoscaling) {
  const ImportedCluster cluster = Imported(Fixture("raycluster.yaml"));
  EXPECT_THAT(Summaries(cluster),
              ElementsAre("headgroup 1 (1-1) {CPU 0, memory 8 GiB}",
                          "gpu 2 (1-4) {GPU 8, CPU 32, accelerator_type:A100 1, memory 256 GiB}",
                          "cpu 0 (0-10) {CPU 16}"));
  EXPECT_EQ(cluster.name, "training");
  EXPECT_TRUE(cluster.autoscaling);
  EXPECT_EQ(cluster.max_workers, kNoMaximum);
  EXPECT_EQ(cluster.groups[1].labels,
            (Labels{{"ray.io/accelerator-type", "A100"}, {"ray.io/node-group", "gpu"}, {"zone", "a"}}));
  EXPECT_EQ(cluster.groups[1].idle_timeout_seconds, 120);
  EXPECT_EQ(cluster.groups[1].autoscaler_resources, std::nullopt);
  EXPECT_EQ(cluster.groups[2].idle_timeout_seconds, 30);
}

TEST(KubeRayFile, MemoryRequestIsOpenButTheAutoscalerBelievesIt) {
  const ImportedCluster cluster = Imported(Fixture("raycluster.yaml"));
  EXPECT_THAT(cluster.groups[2].open, ElementsAre("memory"));
  EXPECT_EQ(cluster.groups[2].autoscaler_resources, (Quantities{{"CPU", 16}, {"memory", 64 * kGiB}}));
  ASSERT_EQ(cluster.notes.size(), 1);
  EXPECT_THAT(NotesOf(cluster), StartsWith("f:40:7: spec.workerGroupSpecs[1]: \"cpu\" leaves memory open"));
  EXPECT_THAT(NotesOf(cluster), HasSubstr("--set cpu.memory=64GiB"));
}

TEST(KubeRayFile, CountsReplicas) {
  EXPECT_EQ(Summary(Worker("")), "w 0 (0-) {}");
  EXPECT_EQ(Summary(Worker("minReplicas: 2")), "w 2 (2-) {}");
  EXPECT_EQ(Summary(Worker("replicas: 2, maxReplicas: 2147483647, numOfHosts: 4")), "w 8 (0-) {}");
  EXPECT_EQ(Summary(Worker("replicas: 3, minReplicas: 1, suspend: yes")), "w 0 (0-0) {}");
  const ImportedCluster clamped = Imported(WithWorker("replicas: 9, maxReplicas: 3, numOfHosts: 2"));
  EXPECT_EQ(Summary(clamped.groups[1]), "w 6 (0-6) {}");
  EXPECT_THAT(NotesOf(clamped), HasSubstr("starts with its maximum of 6 nodes, not with 18"));
}

TEST(KubeRayFile, TakesEachResourceFromItsFirstSource) {
  const std::string container =
      "resources: {limits: {cpu: 4, memory: 2G, nvidia.com/gpu: 2}, requests: {cpu: 3}}";
  EXPECT_EQ(Worker("", container).resources, (Quantities{{"CPU", 4}, {"GPU", 2}, {"memory", 2e9}}));
  EXPECT_EQ(Worker("rayStartParams: {num-cpus: '1', num-gpus: '0', memory: '500'}", container).resources,
            (Quantities{{"CPU", 1}, {"GPU", 0}, {"memory", 500}}));
  EXPECT_EQ(Worker("resources: {cpu: 1500m, amd.com/gpu: '1', disk: '3'}", container).resources,
            (Quantities{{"CPU", 2}, {"GPU", 1}, {"disk", 3}, {"memory", 2e9}}));
  EXPECT_EQ(Worker("", "resources: {limits: {cpu: 0, nvidia.com/gpu: '0'}, requests: {cpu: 100m}}").resources,
            (Quantities{{"CPU", 1}}));
}

TEST(KubeRayFile, RoundsAsExactArithmeticDoes) {
  EXPECT_EQ(Worker("", "resources: {limits: {memory: 1.1Gi}}").resources.at("memory"), 1181116007);
  EXPECT_EQ(Worker("", "resources: {limits: {memory: 8.13M}}").resources.at("memory"), 8130000);
}

TEST(KubeRayFile, TakesOneGpuLimitInKeyOrder) {
  const ImportedCluster cluster =
      Imported(WithWorker("", "resources: {limits: {nvidia.com/gpu: 4, amd.com/gpu: 1}}"));
  EXPECT_EQ(cluster.groups[1].resources.at("GPU"), 1);
  EXPECT_THAT(NotesOf(cluster), HasSubstr("nvidia.com/gpu: ignored: only the first GPU limit"));
}

TEST(KubeRayFile, AutoscalerDisagreesOnDevices) {
  const NodeGroup mig = Worker("", "resources: {limits: {nvidia.com/mig-2g.20gb: 2}}");
  EXPECT_EQ(mig.resources, (Quantities{{"GPU", 2}}));
  EXPECT_EQ(mig.autoscaler_resources, Quantities());
  const NodeGroup requested = Worker("", "resources: {requests: {nvidia.com/gpu: 1}}");
  EXPECT_THAT(requested.resources, IsEmpty());
  EXPECT_EQ(requested.autoscaler_resources, (Quantities{{"GPU", 1}}));
  const NodeGroup tpu = Imported(R"(
headGroupSpec:
  template:
    spec:
      containers: [{resources: {limits: {google.com/tpu: 4}}}]
      nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu-v5p-slice, cloud.google.com/gke-tpu-topology: 2x2x4}
)")
                            .groups.at(0);
  EXPECT_EQ(tpu.resources, (Quantities{{"TPU", 4}}));
  EXPECT_EQ(tpu.autoscaler_resources, (Quantities{{"TPU", 4}, {"TPU-v5p-32-head", 1}}));
}

TEST(KubeRayFile, GpusAreOpenOnlyWithAAssertion) {
  EXPECT_THAT(Worker("").open, ElementsAre("CPU", "memory"));
  EXPECT_THAT(Worker("", "resources: {claims: [{name: card}]}").open,
              ElementsAre("CPU", "GPU", "accelerator_type:*", "memory"));
}

TEST(KubeRayFile, UnquotesCustomResources) {
  for (const std::string written : {R"('"{\"a\": 2}"')", R"("'{\"a\": 2}'")", R"('{"a": 2}')"}) {
    EXPECT_EQ(Worker("rayStartParams: {resources: " + written + "}").resources, (Quantities{{"a", 2}}))
        << written;
  }
  EXPECT_THAT(Worker(R"(rayStartParams: {resources: '"{}"'})").resources, IsEmpty());
}

TEST(KubeRayFile, OwnCommandReplacesTheParameters) {
  const std::string fields = "rayStartParams: {num-cpus: '1'}";
  const std::string limits = "resources: {limits: {cpu: 4, memory: 10Gi}}, ";
  const NodeGroup own =
      Worker(fields, limits + R"(args: ['ray start --num-gpus 2 --resources=''{"a": 1}''; x --memory=5'])");
  EXPECT_EQ(own.resources, (Quantities{{"CPU", 4}, {"GPU", 2}, {"a", 1}}));
  EXPECT_EQ(SuggestedOverride(own, "memory"), "--set w.memory=7GiB");
  EXPECT_EQ(own.autoscaler_resources, (Quantities{{"CPU", 1}, {"memory", 10 * kGiB}}));
  EXPECT_THAT(Worker(fields, limits + "args: ['ray start --num-cpus=$N']").open,
              ElementsAre("CPU", "memory"));
  EXPECT_EQ(Worker(fields, limits + "args: ['echo ray start; $KUBERAY_GEN_RAY_START_CMD']").resources,
            (Quantities{{"CPU", 1}, {"memory", 10 * kGiB}}));
}

TEST(KubeRayFile, ResolvesAParameterFromTheContainersEnvironment) {
  const NodeGroup group =
      Worker("rayStartParams: {num-cpus: $CPUS, num-gpus: '${GPUS}'}",
             "resources: {limits: {cpu: 8}, requests: {cpu: 2500m}}, env: [{name: GPUS, value: '2'},"
             " {name: CPUS, valueFrom: {resourceFieldRef: {resource: requests.cpu}}}]");
  EXPECT_EQ(group.resources, (Quantities{{"CPU", 3}, {"GPU", 2}}));
}

TEST(KubeRayFile, NotesWhatItIgnoresOrDoubts) {
  const std::string notes = NotesOf(
      Imported(WithWorker("labels: {zone: '${Z}'}",
                          "resources: {limits: {memory: 512m, example.com/fpga: 1}}}, {name: sidecar")));
  for (const char* expected : {"nothing has replaced ${Z}", "m means thousandths",
                               "fpga: KubeRay makes no Ray resource", "of 2 containers"}) {
    EXPECT_THAT(notes, HasSubstr(expected));
  }
}

TEST(KubeRayFile, RefusesWhatWouldNotStart) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"minReplicas: 3, maxReplicas: 2",
       "f:6:19: spec.workerGroupSpecs[0].minReplicas: the minimum of 3 nodes is above"},
      {"replicas: -1", "f:6:16: spec.workerGroupSpecs[0].replicas: expected a whole number"},
      {"replicas: 010", "octal"},
      {"replicas: 2000000", "more than the limit"},
      {"replicas: 1, replicas: 2", "the key \"replicas\" is repeated"},
      {"resources: {CPU: '1'}, rayStartParams: {num-gpus: '1'}", "num-gpus: KubeRay rejects"},
      {"resources: {limits: {cpu: 1}}", "belongs to the container"},
      {"resources: {a: 500m}", "fractional total"},
      {"rayStartParams: {labels: a=b}", "labels: KubeRay rejects"},
      {"rayStartParams: {num-cpus: '0.5'}", "fractional total"},
      {"rayStartParams: {resources: 'a=1'}", "expected custom resources as JSON"},
      {R"(rayStartParams: {resources: '"{\"a\": -1}"'})",
       "rayStartParams.resources: a: an amount cannot be negative"},
      {"rayStartParams: [a]", "expected a map, found a list"}};
  for (const auto& [fields, expected] : cases)
    EXPECT_THAT(ImportError(WithWorker(fields)), HasSubstr(expected));
  EXPECT_EQ(ImportError("kind: RayCluster\nspec: {rayVersion: 2}"),
            "f:2:7: spec: the field \"headGroupSpec\" is missing");
}

TEST(KubeRayFile, ToleratesARepeatedKeyThatItDoesNotRead) {
  EXPECT_EQ(Worker("replicas: 2", "image: a, image: b").count, 2);
}

TEST(HelmValuesFile, MergesOverTheChartsDefaults) {
  const ImportedCluster cluster = Imported(Fixture("helm-values.yaml"));
  EXPECT_THAT(
      Summaries(cluster),
      ElementsAre("headgroup 1 (1-1) {CPU 0, memory 5 GiB}", "workergroup 2 (1-5) {CPU 8, memory 1 GiB}",
                  "gpu 1 (0-) {GPU 1, CPU 12, memory 48 GiB}", "spare 0 (0-3) {CPU 1, memory 1 GiB}"));
  EXPECT_TRUE(cluster.autoscaling);
  EXPECT_THAT(NotesOf(cluster), HasSubstr("worker.resources.limits.memory"));
}

TEST(HelmValuesFile, NullRemovesADefaultAndDisabledAGroup) {
  const ImportedCluster cluster = Imported(R"(
head: {initArgs: {num-gpus: 1}, resources: {limits: {memory: null}}, labels: {team: a}}
worker: {disabled: true}
additionalWorkerGroups: {smallGroup: {disabled: false}}
)");
  EXPECT_THAT(Summaries(cluster),
              ElementsAre("headgroup 1 (1-1) {GPU 1, CPU 1}", "smallGroup 0 (0-5) {CPU 1, memory 1 GiB}"));
  EXPECT_FALSE(cluster.groups[0].labels.contains("team"));
}

TEST(HelmValuesFile, ZeroIsNoMaximum) {
  EXPECT_EQ(Imported("worker: {maxReplicas: 0}").groups.at(1).max_count, kNoMaximum);
}

TEST(HelmValuesFile, IsFoundInAnUmbrellaChartButNotInAnotherChart) {
  EXPECT_EQ(Imported("redis: {}\nray-cluster: {worker: {replicas: 3}}").groups.at(1).count, 3);
  EXPECT_THAT(ImportError("scheduler: {replicas: 1}\nworker: {replicas: 3}"),
              HasSubstr("not a cluster file"));
}

}  // namespace
}  // namespace pgsim::sim::cluster_tests
