#include "absl/strings/str_replace.h"
#include "tests/input/importing.h"

namespace pgsim::sim::cluster_tests {
namespace {

std::string SpecWithCpus(int cpus) {
  return absl::StrCat(
      R"({"headGroupSpec": {"template": {"spec": {"containers": [{"resources": {"limits": {"cpu": )", cpus,
      "}}}]}}}}");
}

std::string RayObject(const std::string& kind, const std::string& name, const std::string& spec) {
  return absl::StrCat(R"({"kind": ")", kind, R"(", "metadata": {"name": ")", name, R"("}, "spec": )", spec,
                      "}");
}

TEST(ClusterRecognition, FindsTheSpecOfEveryKind) {
  const std::string spec = SpecWithCpus(3);
  for (const std::string& file :
       {RayObject("RayCluster", "a", spec), RayObject("RayJob", "a", R"({"rayClusterSpec": )" + spec + "}"),
        RayObject("RayService", "a", R"({"rayClusterConfig": )" + spec + "}"),
        RayObject("RayCronJob", "a", R"({"jobTemplate": {"rayClusterSpec": )" + spec + "}}"),
        RayObject("RayCronJob", "a", R"({"rayJobTemplate": {"rayClusterSpec": )" + spec + "}}"),
        RayObject("Fleet", "a", R"({"template": {"spec": )" + spec + "}}"),
        R"({"kind": "List", "items": [)" + RayObject("RayCluster", "a", spec) + "]}",
        "---\n---\nkind: ConfigMap\n---\nkind: List\nitems:\n- " + RayObject("RayCluster", "a", spec)}) {
    EXPECT_THAT(Summaries(Imported(file)), ElementsAre("headgroup 1 (1-1) {CPU 3}")) << file;
    EXPECT_EQ(Imported(file).name, "a");
  }
}

TEST(ClusterRecognition, NeverPicksOneOfSeveral) {
  const std::vector<std::string> files = {
      RayObject("RayCluster", "a", SpecWithCpus(1)), RayObject("RayCluster", "b", SpecWithCpus(2)),
      RayObject("RayJob", "b", R"({"rayClusterSpec": )" + SpecWithCpus(3) + "}")};
  EXPECT_EQ(MessageOf(TryImport(files, {}).status()),
            "g:1:1: found 3 clusters; choose with --cluster-name a, RayCluster/b or RayJob/b");
  EXPECT_EQ(TryImport(files, {.cluster_name = "rayjob/b"}).value().groups.at(0).resources.at("CPU"), 3);
  EXPECT_THAT(MessageOf(TryImport(files, {.cluster_name = "b"}).status()), HasSubstr("found 2 clusters"));
  EXPECT_THAT(MessageOf(TryImport(files, {.cluster_name = "zzz"}).status()),
              HasSubstr("no cluster has this name"));
}

TEST(ClusterRecognition, AJobOnAnExistingClusterHasNoNodes) {
  const std::string job = RayObject("RayJob", "j", R"({"clusterSelector": {"ray.io/cluster": "shared"}})");
  EXPECT_THAT(ImportError(job), HasSubstr("runs on the existing cluster \"shared\""));
  EXPECT_EQ(TryImport({job, RayObject("RayCluster", "shared", SpecWithCpus(1))}, {}).value().name, "shared");
}

TEST(ClusterRecognition, SaysWhatElseAFileIs) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"# nothing\n", "f: there is nothing in it"},
      {"kind: Deployment\n---\nkind: Service", "only Deployment and Service"},
      {R"({"nodes": [], "steps": []})", "this is a scenario"},
      {"hello", "not a cluster file"},
      {R"({"kind": "RayCluster" "spec": 1})", "not JSON"},
      {"kind: RayCluster\nspec:\n  {{- if .Values.a }}\n  a: 1\n  {{- end }}\n", "f:3:3: this is a template"},
      {"======== Autoscaler status: now ========\nNode status\n", "`ray status` shows totals"}};
  for (const auto& [text, expected] : cases) EXPECT_THAT(ImportError(text), HasSubstr(expected));
}

TEST(ClusterRecognition, TakesTheSyntaxFromTheExtension) {
  const auto error = [](const std::string& name, const std::string& text) {
    return MessageOf(ImportCluster({{name, text}}, {}).status());
  };
  EXPECT_THAT(error("f.json", Fixture("raycluster.yaml")), HasSubstr("not JSON"));
  EXPECT_EQ(error("f.yaml", R"({"kind": RayCluster, "spec": )" + SpecWithCpus(1) + "}"), "");
  EXPECT_EQ(error("f.yaml", "// JSON\n" + RayObject("RayCluster", "a", SpecWithCpus(1))), "");
  for (const char* dump : {"list-nodes.txt", "ray-nodes.txt"}) {
    EXPECT_EQ(error("f.txt", Fixture(dump)), "");
    EXPECT_THAT(error("f.json", Fixture(dump)), HasSubstr("name it .txt"));
  }
}

TEST(ClusterRecognition, RefusesANameThatIsNotUtf8) {
  EXPECT_THAT(ImportError(absl::StrReplaceAll(WithWorker(""), {{"groupName: w", "groupName: gr\xf6sse"}})),
              HasSubstr("groupName: this text is not UTF-8"));
}

TEST(ClusterRecognition, LooksInsideACodeFence) {
  EXPECT_EQ(Imported("```yaml\n" + Fixture("launcher-aws.yaml") + "```\n").groups.at(1).location.line, 10);
}

TEST(ClusterRecognition, ReadsFilesAsWindowsSavesThem) {
  for (const char* name : {"raycluster.yaml", "list-nodes.txt", "ray-nodes.txt"}) {
    const std::string text = absl::StrReplaceAll(Fixture(name), {{"\n", "\r\n"}});
    std::string utf16 = "\xff\xfe";
    for (const char c : text) utf16 += std::string{c, '\0'};
    EXPECT_EQ(Summaries(Imported(utf16)), Summaries(Imported(Fixture(name)))) << name;
  }
}

}  // namespace
}  // namespace pgsim::sim::cluster_tests
