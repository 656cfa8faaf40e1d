// Serve configs and RayServices, from the file to the verdict.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "pgsim/pgsim.h"

namespace pgsim::serve_tests {
namespace {

using testing::HasSubstr;

constexpr const char* kWholeGpu = "ray_actor_options: {num_gpus: 1}";

std::string Application(const std::string& deployments, const std::string& more = "") {
  return absl::StrCat("applications:\n- name: shop\n  import_path: shop:app\n  deployments: [", deployments,
                      "]\n", more);
}

std::string Model(const std::string& fields, const std::string& more = "") {
  return absl::StrCat("applications:\n- import_path: ray.serve.llm:build_openai_app\n  args:\n",
                      "    llm_configs: [{model_loading_config: {model_id: a/b.c}, ", fields, "}]\n", more);
}

// Its config starts on line 5. It has two nodes of 4 CPUs and 2 GPUs.
Source Service(const std::string& config, const std::string& variable = "A") {
  return {"s.yaml",
          absl::StrCat(
              "apiVersion: ray.io/v1\nkind: RayService\nspec:\n  serveConfigV2: |\n    ",
              absl::StrReplaceAll(config, {{"\n", "\n    "}}), "\n  rayClusterConfig:\n",
              "    headGroupSpec: {rayStartParams: {num-cpus: '0'}, template: {spec: {containers: [{env: "
              "[{name: ",
              variable,
              ", value: '1'}]}]}}}\n    workerGroupSpecs: [{groupName: w, replicas: 2, template: {spec: ",
              "{containers: [{resources: {limits: {cpu: 4, nvidia.com/gpu: 2}}}]}}}]\n")};
}

std::string Told(const std::vector<Source>& sources, Options options = {},
                 Question question = Question::kCheck) {
  options.fixes = false;
  options.full = true;
  const Result result = Answer(question, sources, options).at(0);
  return result.error + result.text;
}

std::string Replicas(int count) {
  return Application(absl::StrCat("{name: M, num_replicas: ", count, ", ", kWholeGpu, "}"));
}

TEST(ServeConfig, GivesAVerdictOrNamesWhatStandsInTheWay) {
  const std::string one = absl::StrCat("{name: M, ", kWholeGpu, ", ");
  for (const auto& [config, expected] : std::vector<std::pair<std::string, std::string>>{
           {Replicas(4), "always  s.yaml"},
           {Replicas(4), "shop.M.num_replicas=4 shop.M.ray_actor_options.num_gpus=1\n"},
           {Replicas(5), "serve.shop.M.replica"},
           {Replicas(3) + "- {import_path: b:b, route_prefix: /b, deployments: [{name: M, num_replicas: 2, " +
                kWholeGpu + "}]}",
            "never"},
           {Application(one + "autoscaling_config: {max_replicas: 5, upscale_delay_s: 1}}"),
            "only at its maximum"},
           {Application(one + "user_config: {a: 1}, deployment_actors: [], autoscaling_config: null}",
                        "http_options: {port: 1}"),
            "always"},
           {Application(one + "num_replica: 2}"),
            "s.yaml:8:65: applications[0].deployments[0].num_replica: unknown field"},
           {Application(one + "num_replicas: many}"), "s.yaml:8:79:"},
           {Application(one + "deployment_actors: [{name: a}]}"), "deployment_actors is a real setting"},
           {Application("{name: M, ray_actor_options: {num_gpu: 1}}"), "did you mean \"num_gpus\""},
           {Application("{name: M, num_replicas: 2}"), "\"M\" are only in its Python code"},
           {Application(""), "run that as a program"},
           {Replicas(1) + "target_capacity: 50", "target_capacity is a real setting"},
           {Replicas(1) + "target_capacty: 50", "did you mean \"target_capacity\""},
           {Replicas(1) + "- {import_path: b:b, deployments: [{name: M, " + kWholeGpu + "}]}",
            "give it its own route_prefix"},
           {"applications: [", "s.yaml:"},
           {Model("engine_kwargs: {tensor_parallel_size: 2, max_model_len: 9}, deployment_config: "
                  "{num_replicas: 2}"),
            "always"},
           {Model("engine_kwargs: {tensor_parallel_size: 2}, deployment_config: {num_replicas: 3}"), "never"},
           {Model("engine_kwargs: {tensor_paralel_size: 2}"), "did you mean \"tensor_parallel_size\""},
           {Model("server_cls: mine.Server"), "server_cls is a real setting"},
           {Model("", "    ingress_deployment_config: {num_replicas: 8}"), "never"},
           {Model("", "  deployments: [{name: OpenAiIngress, num_replicas: 8}]"),
            "give it in deployment_config"},
       }) {
    EXPECT_THAT(Told({Service(config)}), HasSubstr(expected)) << config;
  }
}

TEST(ServeConfig, FollowsTheVariablesOfTheHead) {
  EXPECT_THAT(Told({Service(Replicas(1), "RAY_SERVE_USE_PACK_SCHEDULING_STRATEGY")}),
              HasSubstr("changes how Serve chooses nodes"));
  EXPECT_THAT(Told({Service(Model(""))}, {}, Question::kExpand),
              HasSubstr("serve.default.OpenAiIngress.replica"));
  EXPECT_THAT(
      Told({Service(Model(""), "RAY_SERVE_LLM_ENABLE_DIRECT_STREAMING")}, {}, Question::kExpand),
      testing::AllOf(HasSubstr("serve.default.a--b_c.replica-0.pg"), testing::Not(HasSubstr("ngress"))));
}

TEST(ServeConfig, TakesThePlaceOfAServicesOwn) {
  const Source config{"c.yaml", Replicas(4)};
  EXPECT_THAT(Told({config}, {.cluster = {Service(Replicas(4))}}), HasSubstr("always  c.yaml"));
  EXPECT_THAT(Told({config}), HasSubstr("give its cluster"));
}

TEST(ServeConfig, AServiceHoldsItsResourcesBesideAnotherJob) {
  Options options{.cluster = {Service(Replicas(3))}, .job = {"train", "num_workers=2", "use_gpu=true"}};
  EXPECT_THAT(Told({}, options), testing::AllOf(HasSubstr("never"), HasSubstr("service.shop.M.replica")));
  options.overrides = {"ignore=serveConfigV2"};
  EXPECT_THAT(Told({}, options), HasSubstr("always  train"));
  // Only the job is copied.
  Options copies{.cluster = {Service(Replicas(2))}, .job = {"train", "use_gpu=true"}};
  copies.copies = 2;
  EXPECT_THAT(Told({}, copies), HasSubstr("always  train"));
}

TEST(ServeConfig, AHeadThatPacksReplicasGetsNoVerdictForServeAlone) {
  const Source cluster{"c.yaml", R"(
kind: RayCluster
spec:
  headGroupSpec:
    template: {spec: {containers: [{env: [{name: RAY_SERVE_USE_PACK_SCHEDULING_STRATEGY, value: "1"}], resources: {limits: {cpu: 4}}}]}}
)"};
  EXPECT_THAT(Answer(Question::kCheck, {}, {.cluster = {cluster}, .job = {"serve"}}).at(0).error,
              HasSubstr("RAY_SERVE_USE_PACK"));
  EXPECT_EQ(Answer(Question::kCheck, {}, {.cluster = {cluster}, .job = {"train"}}).at(0).verdict, "always");
}

TEST(ServeConfig, DataParallelismOnTheOlderRayGetsNoVerdict) {
  const Options options{
      .job = {"serve", "engine_kwargs.data_parallel_size=2"}, .ray = "2.54", .nodes = {"8gpu,96cpu"}};
  EXPECT_THAT(Answer(Question::kCheck, {}, options).at(0).error, HasSubstr("dp_size_per_node"));
}

}  // namespace
}  // namespace pgsim::serve_tests
