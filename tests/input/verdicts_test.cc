// What a cluster file says about placement reaches the verdict, or else withholds it.
#include "pgsim/pgsim.h"
#include "tests/input/importing.h"

namespace pgsim::sim::cluster_tests {
namespace {

struct FileCase {
  std::vector<std::string> files;
  std::string steps;
  std::string expected;  // The verdict, or a part of the error.
  std::vector<std::string> overrides;
};

std::string VerdictOrError(const std::string& scenario, const Options& options = {}) {
  const Result result = Answer(Question::kCheck, {{"job.yaml", scenario}}, options).at(0);
  return result.error.empty() ? result.verdict : result.error;
}

std::vector<Source> SourcesOf(const std::vector<std::string>& texts) {
  std::vector<Source> sources;
  for (const std::string& text : texts) sources.push_back({"cluster", text});
  return sources;
}

void ExpectOutcomes(const std::vector<FileCase>& cases) {
  for (const FileCase& one : cases) {
    const Options options{.fixes = false, .cluster = SourcesOf(one.files), .overrides = one.overrides};
    EXPECT_THAT(VerdictOrError("steps: [" + one.steps + "]", options), HasSubstr(one.expected))
        << one.files.back() << "\n"
        << one.steps;
  }
}

std::string Asking(const std::string& options = "num_cpus: 1") {
  return "{op: actor, name: a, " + options + "}";
}

std::string Labelled(const std::string& label) { return Asking("label_selector: {" + label + "}"); }

std::string WithComma(const std::string& fields) { return fields.empty() ? "" : fields + ", "; }

// The fields to add at each level of a RayCluster with one group of workers, `w`.
struct Manifest {
  std::string spec;
  std::string head_container;
  std::string group = "replicas: 1";
  std::string pod;
  std::string container;
  std::string limits = "cpu: 4, nvidia.com/gpu: 2";

  std::string Spec() const {
    return absl::StrCat("{", WithComma(spec),
                        "headGroupSpec: {rayStartParams: {num-cpus: '0'}, template: {spec: {containers: [{",
                        head_container, "}]}}}, workerGroupSpecs: [{groupName: w, ", WithComma(group),
                        "template: {spec: {", WithComma(pod), "containers: [{", WithComma(container),
                        "resources: {limits: {", limits, "}}}]}}}]}");
  }
  std::vector<std::string> Files() const {
    return {"kind: RayCluster\nmetadata: {name: c}\nspec: " + Spec()};
  }
};

std::vector<std::string> OwnedBy(const std::string& kind, const std::string& fields) {
  return {absl::StrCat("kind: ", kind, "\nspec: {", fields, ", ",
                       kind == "RayJob" ? "rayClusterSpec: " : "rayClusterConfig: ", Manifest().Spec(), "}")};
}

std::vector<std::string> WithVariable(const std::string& name, const std::string& value) {
  return Manifest{.container = absl::StrCat("env: [{name: ", name, ", ", value, "}]")}.Files();
}

std::vector<std::string> Launcher(const std::string& provider, const std::string& type,
                                  const std::string& rest = "") {
  return {absl::StrCat("provider: {type: ", provider, "}\nhead_node_type: h\navailable_node_types:\n",
                       "  h: {resources: {CPU: 0, GPU: 0}}\n  w: {", type, "}\n", rest)};
}

std::vector<std::string> StartedWith(const std::string& command) {
  return Launcher("gcp", "min_workers: 1, resources: {CPU: 4, GPU: 2}",
                  "worker_start_ray_commands:\n  - >-\n    " + command);
}

std::string NodeRows(int count) {
  std::string rows;
  for (int node = 0; node < count; ++node) {
    absl::StrAppend(&rows, "- {node_id: n", node,
                    ", state: ALIVE, is_head_node: ", node == 0 ? "true" : "false",
                    ", resources_total: {CPU: 2}}\n");
  }
  return rows;
}

std::string GroupRow(const std::string& name, const std::string& node, const std::string& rest = "") {
  const std::string bundle = "{unit_resources: {CPU: 1}, node_id: '" + node + "'}";
  return absl::StrCat("- {placement_group_id: ", name, ", name: ", name, ", ", WithComma(rest),
                      "state: ", node.empty() ? "PENDING" : "CREATED", ", bundles: [", bundle, ", ", bundle,
                      "]}\n");
}

std::string ImportedJson(const std::vector<std::string>& files) {
  return Answer(Question::kImport, SourcesOf(files), {.json = true}).at(0).json;
}

constexpr const char* kAutoscaled = "enableInTreeAutoscaling: true";

TEST(ClusterVerdict, TakesTheGpuModelFromWhereThePodMayRun) {
  const std::string t4 = Asking("accelerator_type: T4");
  const auto selecting = [](const std::string& label) {
    return Manifest{.pod = "nodeSelector: {" + label + "}"}.Files();
  };
  const auto requiring = [](const std::string& types) {
    return Manifest{.pod =
                        "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                        "{nodeSelectorTerms: [{matchExpressions: [{key: node.kubernetes.io/instance-type, "
                        "operator: In, values: [" +
                        types + "]}]}]}}}"}
        .Files();
  };
  ExpectOutcomes({
      {selecting("cloud.google.com/gke-accelerator: nvidia-tesla-t4"), t4, "always"},
      {selecting("cloud.google.com/gke-accelerator: nvidia-l4"), t4, "never"},
      {selecting("nvidia.com/gpu.product: Tesla-T4"), Labelled("ray.io/accelerator-type: T4"), "always"},
      {selecting("karpenter.k8s.aws/instance-family: g4dn"), t4, "always"},
      {selecting("pool: t4"), t4, "--set w.accelerator_type:MODEL=1"},
      {requiring("g4dn.xlarge, g4dn.12xlarge"), t4, "always"},
      {requiring("g4dn.xlarge, g5.xlarge"), t4, "accelerator model of w open"},
      {Manifest().Files(), Labelled("ray.io/accelerator-type: '!T4'"), "accelerator model of w open"},
      {Manifest().Files(), Labelled("ray.io/accelerator-type: T4"), "always", {"w.accelerator_type:T4=1"}},
      {Manifest{.limits = "cpu: 4"}.Files(), t4, "never"},
      {Launcher("gcp",
                "min_workers: 1, resources: {CPU: 4, GPU: 1}, node_config: {guestAccelerators: "
                "[{acceleratorType: zones/z/acceleratorTypes/nvidia-tesla-t4}]}"),
       t4, "always"},
  });
}

TEST(ClusterVerdict, LeavesOpenWhatOnlyTheNodeKnows) {
  const std::string neuron = Asking("num_cpus: 0, resources: {neuron_cores: 2}");
  ExpectOutcomes({
      {Manifest{.limits = "cpu: 4, aws.amazon.com/neuron: 1"}.Files(), neuron, "--set w.neuron_cores="},
      {Launcher("aws", "min_workers: 1, node_config: {InstanceType: trn2.48xlarge}"), neuron,
       "--set w.neuron_cores="},
      {Manifest{.limits = "cpu: 4, nvidia.com/gpu.shared: 1"}.Files(), Asking("num_gpus: 1"), "--set w.GPU="},
      {Manifest{.group = "replicas: 1, labels: {zone: '${Z}'}"}.Files(), Labelled("zone: a"),
       "--set w.labels.zone="},
      {StartedWith("ray start --labels-file=/etc/labels"), Labelled("zone: a"), "w.labels.zone="},
      {StartedWith("ray start --labels-file=/etc/labels"),
       Labelled("zone: a"),
       "always",
       {"w.labels.zone=a"}},
      {StartedWith("ray start --resources=$R"), Asking("resources: {disk: 1}"), "w.disk="},
      {StartedWith("ray start --resources=$R"), Asking(), "always"},
  });
}

TEST(ClusterVerdict, AutoscalerKnowsOnlyWhatItsFileSays) {
  const std::vector<std::string> empty = Manifest{.spec = kAutoscaled, .group = "maxReplicas: 1"}.Files();
  ExpectOutcomes({
      {empty, Asking("memory: 1GiB"), "never", {"w.memory=8GiB", "headgroup.memory=0"}},
      {empty, Asking("num_gpus: 4"), "always", {"w.GPU=4"}},
      {empty, Labelled("ray.io/node-group: w"), "never"},
      {Launcher("gcp", "resources: {CPU: 4}"), Asking("num_gpus: 1"), "never", {"w.GPU=1"}},
      {Launcher("aws", "node_config: {InstanceType: g9.large}"),
       Asking("num_gpus: 1"),
       "always",
       {"w.GPU=1", "w.CPU=4"}},
      {Launcher("aws", "node_config: {InstanceType: inf2.xlarge}"),
       Asking("num_cpus: 0, resources: {neuron_cores: 2}"), "always"},
  });
}

TEST(ClusterVerdict, FollowsTheEnvironment) {
  ExpectOutcomes({
      {WithVariable("RAY_OVERRIDE_RESOURCES", R"(value: '{"GPU": 1}')"), Asking("num_gpus: 2"), "never"},
      {WithVariable("RAY_OVERRIDE_LABELS", R"(value: '{"zone": "a"}')"), Labelled("zone: a"), "always"},
      {WithVariable("RAY_OVERRIDE_RESOURCES", "valueFrom: {secretKeyRef: {}}"), Asking(),
       "only the node knows"},
      {WithVariable("RAY_NODE_ZONE", "value: a"), Labelled("ray.io/availability-zone: a"), "always"},
      {WithVariable("CUDA_VISIBLE_DEVICES", "value: '0'"), Asking(), "CUDA_VISIBLE_DEVICES lists 1"},
      {WithVariable("CUDA_VISIBLE_DEVICES", "value: '2,3'"), Asking("num_gpus: 2"), "always"},
      {WithVariable("RAY_scheduler_spread_threshold", "value: '0'"), Asking(), "ignore=RAY_scheduler_spread"},
      {Manifest{.container = "args: ['CUDA_VISIBLE_DEVICES=0 ray start --block']"}.Files(),
       Asking("num_gpus: 2"), "never"},
      {StartedWith("export RAY_OVERRIDE_LABELS={}; ray start --block"), Asking(),
       "ignore=RAY_OVERRIDE_LABELS"},
      {StartedWith(R"(ray start --system-config='{"scheduler_top_k_absolute":4}')"), Asking(),
       "scheduler_top_k"},
  });
}

TEST(ClusterVerdict, IsWithheldWhereTheClusterWouldNotRun) {
  const auto scaled = [](const std::string& group) {
    return Manifest{.spec = kAutoscaled, .group = group}.Files();
  };
  const std::string v2 = absl::StrCat(kAutoscaled, ", autoscalerOptions: {version: v2}");
  const std::string v1_variable = "env: [{name: RAY_enable_autoscaler_v2, value: '0'}]";
  ExpectOutcomes({
      {scaled("idleTimeoutSeconds: 5"), Asking(), "ignore=idleTimeoutSeconds"},
      {scaled("priority: 1"), Asking(), "ignore=priority"},
      {scaled(R"(rayStartParams: {resources: '"{\"a\": 1.0}"'})"), Asking(), "nothing scales"},
      {Manifest{.spec = kAutoscaled, .limits = "memory: 1Gi"}.Files(), Asking(), "no CPU limit or request"},
      {Manifest{.spec = v2, .pod = "restartPolicy: Always"}.Files(), Asking(), "ignore=restartPolicy"},
      {Manifest{.spec = v2, .head_container = v1_variable}.Files(), Asking(),
       "beside autoscalerOptions.version"},
      {Manifest{.spec = kAutoscaled, .head_container = v1_variable}.Files(), Asking(), "autoscaler v1"},
      {Manifest{.spec = kAutoscaled, .head_container = v1_variable, .group = "minReplicas: 1, maxReplicas: 1"}
           .Files(),
       Asking(), "always"},
      {Manifest{.head_container = "env: [{name: RAY_REDIS_ADDRESS, value: r}]"}.Files(), Asking(),
       "RAY_REDIS_ADDRESS"},
      {Manifest{.group = "labels: {zone: 'a b'}"}.Files(), Asking(), "ignore=labels"},
      {Manifest{.limits = "cpu: 4, memory: 8GB"}.Files(), Asking(), "does not know this unit"},
      {Manifest{.limits = "cpu: 4, gpu: 1"}.Files(), Asking(), "nvidia.com/gpu"},
      {OwnedBy("RayJob", "suspend: true"), Asking(), "shutdownAfterJobFinishes"},
      {StartedWith("ray start --num_gpus=2"), Asking(), "has no flag"},
      {StartedWith("ray start --num-cpus=1 || ray start --num-cpus=2"), Asking(), "more than once"},
  });
}

TEST(ClusterVerdict, IsWithheldWhereNoWorkerWouldJoin) {
  const auto with = [](const std::string& rest) { return Launcher("gcp", "resources: {CPU: 4}", rest); };
  const std::string bare_head = "head_start_ray_commands: [ray start --head]\n";
  ExpectOutcomes({
      {with(bare_head), Asking(), "ignore=autoscaling-config"},
      {with(bare_head), Asking(), "always", {"ignore=autoscaling-config"}},
      {with(bare_head + "max_workers: 0"), Asking("num_cpus: 0"), "always"},
      {with("head_start_ray_commands: ['ray start --head # --autoscaling-config=a']"), Asking(),
       "ignore=autoscaling-config"},
      {with("head_start_ray_commands: [ray start --head --autoscaling-config a]"), Asking(), "always"},
      {with("head_start_ray_commands: [ray stop]"), Asking(), "ignore=head_start_ray_commands"},
      {with("worker_start_ray_commands: []"), Asking(), "ignore=worker_start_ray_commands"},
      {StartedWith("ray stop; echo ray start"), Asking(), "ignore=worker_start_ray_commands"},
      {StartedWith(R"(bash -c "ray start --block" && true)"), Asking(), "always"},
  });
}

TEST(ClusterVerdict, IsWithheldWhereANameAWordOrATypeWouldBeRefused) {
  const auto named = [](const std::string& name) {
    return std::vector{"kind: RayCluster\nmetadata: {name: " + name + "}\nspec: " + Manifest().Spec()};
  };
  const auto started = [](const std::string& params) {
    return Manifest{.group = "replicas: 1, rayStartParams: {" + params + "}"}.Files();
  };
  ExpectOutcomes({
      {named(std::string(53, 'a')), Asking(), "always"},
      {named(std::string(54, 'a')), Asking(), "ignore=metadata.name"},
      {{OwnedBy("RayJob", "entrypoint: a")[0] + "\nmetadata: {name: " + std::string(48, 'a') + "}"},
       Asking(),
       "at most 47"},
      {named("my_cluster-1"), Asking(), "always"},
      {named("My.Cluster"), Asking(), "ignore=metadata.name"},
      {started("num-gpus: 2"), Asking(), "ignore=rayStartParams"},
      {started("block: true"), Asking(), "ignore=rayStartParams"},
      {WithVariable("A", "value: 1"), Asking(), "ignore=env"},
      {started("foo-bar: '8'"), Asking(), "has no flag \"foo-bar\""},
      {started("foo-bar: 'false', metrics-export-port: '8080'"), Asking(), "always"},
      {StartedWith("ray start --foo-bar=8"), Asking(), "has no flag \"foo-bar\""},
      {Manifest{.spec = "autoscalerOptions: {upscalingMode: Bogus}"}.Files(), Asking(),
       "ignore=autoscalerOptions.upscalingMode"},
      {Manifest{.spec = "autoscalerOptions: {upscalingMode: Conservative}"}.Files(), Asking(), "always"},
      {Manifest{.spec = "upgradeStrategy: {type: Rolling}"}.Files(), Asking(), "ignore=upgradeStrategy.type"},
      {Manifest{.limits = "cpu: 4, nvidia.com/gpu: 0.5"}.Files(), Asking(), "whole number of nvidia.com/gpu"},
      {Manifest{.limits = "cpu: 1500m, nvidia.com/gpu: 2000m"}.Files(), Asking(), "always"},
  });
}

TEST(ClusterVerdict, RunsTheTrainThatTheDriverWouldImport) {
  // Only v1 takes a CPU for its trainer, and there is none to spare.
  const std::string train = "{op: train, name: j, num_workers: 4}";
  const std::string off = "env: [{name: RAY_TRAIN_V2_ENABLED, value: '0'}]";
  const std::string job_off = R"(runtimeEnvYAML: "env_vars: {RAY_TRAIN_V2_ENABLED: '0'}")";
  ExpectOutcomes({
      {Manifest().Files(), train, "always"},
      {Manifest{.head_container = off}.Files(), train, "never"},
      {Manifest{.head_container = off}.Files(), "{op: train, name: j, num_workers: 4, version: 2}", "always"},
      {Manifest{.container = off}.Files(), train, "always"},
      {OwnedBy("RayJob", job_off), train, "never"},
      {OwnedBy("RayJob", "entrypoint: RAY_TRAIN_V2_ENABLED=false python a.py"), train, "never"},
      {OwnedBy("RayJob", job_off + ", entrypoint: RAY_TRAIN_V2_ENABLED=1 python a.py"), train, "always"},
      {WithVariable("RAY_TRAIN_V2_ENABLED", "valueFrom: {}"), train, "ignore=RAY_TRAIN_V2_ENABLED"},
      {{"kind: RayJob\nspec: {entrypointNumCpus: 1, rayClusterSpec: " + Manifest{.container = off}.Spec() +
        "}"},
       train,
       "they differ"},
  });
  const Result imported =
      Answer(Question::kImport, SourcesOf(OwnedBy("RayJob", job_off)), {.json = true}).at(0);
  EXPECT_THAT(imported.json, HasSubstr("RAY_TRAIN_V2_ENABLED"));
  EXPECT_EQ(
      VerdictOrError("nodes: [{name: h, resources: {CPU: 4}, env: {RAY_TRAIN_V2_ENABLED: 0}}]\nsteps: [" +
                     train + "]"),
      "never");
}

TEST(ClusterVerdict, IsWithheldForAKeyThatWouldBeDropped) {
  ExpectOutcomes({
      {Manifest{.group = "replica: 1"}.Files(), Asking(), "did you mean \"replicas\"?"},
      {Manifest{.group = "max_replicas: 1"}.Files(), Asking(), "did you mean \"maxReplicas\"?"},
      {Manifest{.group = "replicas\u200b: 1"}.Files(), Asking(), "invisible character (U+200B)"},
      {Manifest{.pod = "rayStartParams: {num-gpus: '0'}"}.Files(), Asking(), "ignore=rayStartParams"},
      {OwnedBy("RayJob", kAutoscaled), Asking(), "ignore=enableInTreeAutoscaling"},
      {OwnedBy("RayJob", "entrypointNumGPUs: 1"), Asking(), "did you mean \"entrypointNumGpus\"?"},
      {{"worker: {groupName: w, enableInTreeAutoscaling: true}"}, Asking(), "ignore=enableInTreeAutoscaling"},
      {Launcher("aws", "", "maxWorkers: 9"), Asking(), "did you mean \"max_workers\"?"},
      {Launcher("aws", "node_config: {min_workers: 1}"), Asking(), "ignore=min_workers"},
      {{"max_workers:9\n# A comment.\nprovider: {type: aws}"}, Asking(), "max_workers:9"},
      {StartedWith("ray start --head\u00a0--num-gpus=0"), Asking(), "no-break space"},
  });
}

TEST(ClusterVerdict, CountsTheWorkOfTheOwner) {
  const std::vector<std::string> service =
      OwnedBy("RayService", "serveConfigV2: 'applications: [{name: x}]'");
  const std::string guest =
      "kind: RayJob\nspec: {clusterSelector: {ray.io/cluster: c}, entrypointNumGpus: 1}";
  ExpectOutcomes({
      {service, Asking(), "--set ignore=serveConfigV2"},
      {service, Asking(), "always", {"ignore=serveConfigV2"}},
      {OwnedBy("RayJob", "entrypointNumCpus: 1"), Asking("num_cpus: 4"), "never"},
      {OwnedBy("RayJob", "entrypointNumGpus: 1"), "{op: actor, name: entrypoint, num_cpus: 4}", "always"},
      {{Manifest().Files()[0], guest}, Asking("num_gpus: 2"), "never"},
  });
}

TEST(ClusterVerdict, DoesNotRestOnWhatADumpLacks) {
  const std::string loss = "{op: kill_node, name: node-n1}";
  ExpectOutcomes({
      {{NodeRows(100)}, Asking(), "--set ignore=limit"},
      {{NodeRows(2), GroupRow("g", "n1")}, Asking(), "always"},
      {{NodeRows(2), GroupRow("g", "n1")}, loss, "--set g.strategy="},
      {{NodeRows(2), GroupRow("g", "n1")}, loss, "always", {"g.strategy=PACK"}},
      {{NodeRows(2), GroupRow("g", "n1", "topology_strategy: []")}, Asking(), "always"},
  });
}

TEST(ClusterVerdict, IsAboutTheReleaseThatTheFileRuns) {
  const auto release = [](const std::vector<std::string>& files, const std::string& scenario = "",
                          const std::string& option = "") {
    return At(JsonOf(Ask(Question::kCheck, "{" + scenario + R"("steps": [{"op": "job", "name": "j"}]})",
                         {.cluster = SourcesOf(files), .ray = option})),
              "ray")
        .text;
  };
  const Manifest old{.spec = "rayVersion: '2.46.0'"};
  EXPECT_EQ(release(Manifest().Files()), "2.61");
  EXPECT_EQ(release(old.Files()), "2.54");
  EXPECT_EQ(release(old.Files(), R"("ray": 2.60, )"), "2.61");
  EXPECT_EQ(release(old.Files(), R"("ray": "2.61", )", "2.54"), "2.54");
  EXPECT_EQ(
      release(Manifest{.spec = old.spec, .head_container = "image: 'rayproject/ray:2.61.0-py311'"}.Files()),
      "2.61");
  EXPECT_EQ(release(Manifest{.head_container = "image: 'example/train:2.1.0'"}.Files()), "2.61");
  EXPECT_EQ(release(Launcher("aws", "resources: {CPU: 1}", "docker: {image: 'rayproject/ray-ml:2.54.0'}")),
            "2.54");
  EXPECT_EQ(release({"image: {repository: rayproject/ray, tag: 2.52.1}\nworker: {replicas: 1}"}), "2.54");
  EXPECT_THAT(ImportedJson(old.Files()), HasSubstr(R"("ray":"2.46")"));
}

TEST(ClusterVerdict, KeepsADumpedGroupInOneRack) {
  for (const char* form : {"{rack: STRICT_PACK}", "[{entries: {rack: STRICT_PACK}}]"}) {
    EXPECT_THAT(ImportedJson({NodeRows(2), GroupRow("g", "", absl::StrCat("topology_strategy: ", form))}),
                HasSubstr(R"("rack":"STRICT_PACK")"));
  }
}

TEST(ClusterVerdict, SurvivesTheImportToAScenario) {
  const std::string dumped = ImportedJson({NodeRows(2), GroupRow("waits", "") + GroupRow("placed", "n1")});
  EXPECT_LT(dumped.find("placed"), dumped.find("waits"));
  EXPECT_THAT(dumped, HasSubstr(R"("seen_waiting":true)"));
  const std::string job = ImportedJson(OwnedBy("RayJob", "entrypointNumGpus: 3"));
  EXPECT_THAT(job, HasSubstr(R"("entrypoint":true)"));
  EXPECT_EQ(VerdictOrError(job, {.job = {"actor", "name=a", "num_cpus=0"}}), "never");
  EXPECT_THAT(VerdictOrError(ImportedJson(OwnedBy("RayService", "serveConfigV2: x"))),
              HasSubstr("serveConfigV2"));
  for (const std::string& scenario :
       {dumped, ImportedJson(WithVariable("CUDA_VISIBLE_DEVICES", "value: '2,3'"))})
    EXPECT_EQ(Answer(Question::kExpand, {{"imported.json", scenario}}).at(0).error, "");
}

TEST(ClusterVerdict, KnowsTheAddressesOfLocalMachines) {
  const std::string local =
      "cluster_name: c\nprovider: {type: local, head_ip: 192.0.2.9, worker_ips: [192.0.2.66, box, "
      "192.0.2.7]}";
  const std::string pinned = Asking("num_cpus: 0, resources: {'node:192.0.2.7': 1}");
  ExpectOutcomes({{{local}, pinned + ", {op: expect, of: a, node: worker-2}", "always"}});
  EXPECT_THAT(ImportedJson({local}), HasSubstr(R"("ips":["192.0.2.66",null,"192.0.2.7"])"));
}

TEST(ClusterVerdict, MachineHasTheMemoryThatItIsKnownToHold) {
  EXPECT_EQ(VerdictOrError(
                "nodes: [{name: n, count: 2, instance_type: g4dn.xlarge}]\n"
                "steps: [{op: placement_group, name: g, bundles: [{memory: 11GiB}], bundle_nodes: [n-1]}]"),
            "always");
}

}  // namespace
}  // namespace pgsim::sim::cluster_tests
