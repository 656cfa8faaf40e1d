#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "sim/input/jobs/job_file.h"
#include "sim/input/jobs/job_words.h"
#include "sim/input/jobs/known_settings.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kVerl = "python3 -m verl.trainer.main_ppo ";
constexpr const char* kOpenRlhf = "python3 -m openrlhf.cli.train_ppo_ray ";

// The used settings, with `+` between jobs side by side and `;` between stages; or else the error.
std::string UsedIn(const std::string& text, const JobSurroundings& around = {},
                   const std::string& file = "t.sh") {
  const auto jobs = ReadJobFile(file, text, around);
  if (!jobs.ok()) return MessageOf(jobs.status());
  std::vector<std::string> stages;
  for (const Stage& stage : jobs->value_or(JobFile()).stages) {
    stages.push_back(absl::StrJoin(stage, " + ", [](std::string* out, const Job& job) {
      *out += absl::StrJoin(job.used.value_or(std::vector<std::string>()), " ");
    }));
  }
  return absl::StrJoin(stages, "; ");
}

std::string Saved(const std::string& name, const std::string& text) {
  const std::string folder = testing::TempDir() + "pgsim_job_files/";
  std::filesystem::create_directories(folder);
  std::ofstream(folder + name) << text;
  return folder + name;
}

Result CheckOn(const std::string& nodes, const std::vector<Source>& sources, Options options = {}) {
  options.json = true;
  if (!nodes.empty()) options.nodes = {nodes};
  return Answer(Question::kCheck, sources, options).at(0);
}

TEST(JobFiles, KeepTheSettingsThatBearOnPlacement) {
  const std::string verl = kVerl;
  const std::string rlhf = kOpenRlhf;
  for (const auto& [script, used] : std::vector<std::pair<std::string, std::string>>{
           {verl + "data.train_files=$(ls) trainer.nnodes=1 +my.own=3 trainer.nnodes=${PGSIM_N:-4} \"$@\"",
            "trainer.nnodes=4"},
           {verl + "++trainer.nnodes=2 +nnodes=3 hydra.run.dir=x ~data.seed --config-name=ppo_trainer.yaml",
            "trainer.nnodes=2"},
           {verl + "'+trainer={nnodes:3}' 'trainer.n_gpus_per_node=${trainer.nnodes}'",
            "trainer.nnodes=3 trainer.n_gpus_per_node=3"},
           {"ray job submit --address x -- uv run python verl/trainer/main_ppo.py trainer.nnodes=2 2>&1 | "
            "tee log",
            "trainer.nnodes=2"},
           {"srun -N1 bash -c \"cd /x && pip install y && " + verl + "trainer.nnodes=2\"",
            "trainer.nnodes=2"},
           {rlhf + "--eval.steps -1 --actor.num_nodes=2 --ckpt.path $PGSIM_UNSET --train.colocate_all "
                   "--vllm.num_eng 4",
            "actor.num_nodes=2 train.colocate_all=true vllm.num_engines=4"},
           {"vllm serve $PGSIM_MODEL -tp 4 --pipeline_parallel_size=2 --no-enable-prefix-caching -O3 "
            "--served-model-name a b -cc.mode=3",
            "tensor_parallel_size=4 pipeline_parallel_size=2"},
           {"VLLM_RAY_PER_WORKER_GPUS=0.5 python -m vllm.entrypoints.openai.api_server --model m",
            "VLLM_RAY_PER_WORKER_GPUS=0.5"},
           {"for n in 1 2; do for r in 1 2; do " + verl + "trainer.nnodes=$n data.seed=$r; done; done",
            "trainer.nnodes=1; trainer.nnodes=2"},
           {"vllm serve m -tp 2 &\n" + verl + "trainer.nnodes=1\nwait\nvllm serve m -tp 4",
            "tensor_parallel_size=2 + trainer.nnodes=1; tensor_parallel_size=4"},
           {"vllm serve m -tp 2 &\np=$!\nkill $p\nvllm serve m -tp 4",
            "tensor_parallel_size=2; tensor_parallel_size=4"},
           {"vllm serve m -tp 2 &\nkill -0 $!\nvllm serve m -tp 4",
            "tensor_parallel_size=2 + tensor_parallel_size=4"},
           {"vllm serve m -tp 1 &\na=$!\nvllm serve m -tp 2 &\nwait $a\nvllm serve m -tp 4",
            "tensor_parallel_size=1 + tensor_parallel_size=2; tensor_parallel_size=2 + "
            "tensor_parallel_size=4"},
           {absl::StrCat("ray job submit --no-wait -- ", verl, "trainer.nnodes=1\nwait\n", verl,
                         "trainer.nnodes=2"),
            "trainer.nnodes=1 + trainer.nnodes=2"},
           {absl::StrCat(verl, "trainer.nnodes=1 &\nray stop\n", verl, "trainer.nnodes=2"),
            "trainer.nnodes=1; trainer.nnodes=2"},
           {verl + "ray_kwargs.ray_init.num_cpus=null trainer.nnodes=2", "trainer.nnodes=2"},
           {"[ -f ckpt ] && r=auto\n" + verl + "trainer.resume_mode=$r trainer.nnodes=2",
            "trainer.nnodes=2"}}) {
    EXPECT_EQ(UsedIn(script), used) << script;
  }
}

TEST(JobFiles, NameWhatStandsInTheWay) {
  const std::string verl = kVerl;
  const std::string rlhf = kOpenRlhf;
  for (const auto& [script, place, cause] : std::vector<std::tuple<std::string, std::string, std::string>>{
           {"n=$(nvidia-smi -L | wc -l)\n" + verl + "\\\n trainer.n_gpus_per_node=$n",
            "t.sh:3:2: trainer.n_gpus_per_node", "nvidia-smi -L | wc -l"},
           {verl + "trainer.nnodes=$PGSIM_UNSET", "trainer.nnodes", "$PGSIM_UNSET, which is not set"},
           {verl + "trainer.nnodes=$((PGSIM_UNSET + 1))", "trainer.nnodes", "$PGSIM_UNSET"},
           {"n=1; [ -f big ] && n=2\n" + verl + "trainer.nnodes=$n", "trainer.nnodes",
            "`[ -f big ]` (line 1)"},
           {"source sizes.env\n" + verl + "trainer.nnodes=${PGSIM_N:-1}", "trainer.nnodes", "sizes.env"},
           {verl + "$(cat more)", "t.sh:1:34", "could be any setting"},
           {verl + "trainer.nnode=2", "t.sh:1:34", "did you mean \"trainer.nnodes\""},
           {verl + "nnodes=2", "t.sh:1:34", "no setting"},
           {verl + "--config-path /nowhere --config-name mine", "t.sh:1:", "/nowhere/mine.yaml"},
           {verl + "\\\n # data.seed=1 \\\n trainer.nnodes=2", "t.sh:3:2", "has ended before this line"},
           {verl + "\\ \n trainer.nnodes=2", "t.sh:2:2", "has ended before this line"},
           {verl + "data.seed=1\u00a0trainer.nnodes=2", "t.sh:1:34", "no-break space"},
           {rlhf + "--actor.num_nods 2", "t.sh:1:39", "actor.num_nodes"},
           {rlhf + "--actor.num_nodes", "t.sh:1:39", "needs a value"},
           {"vllm serve m --tensor-paralel-size 2", "t.sh:1:14", "tensor-parallel-size"},
           {"vllm serve m \u2013tp 2", "t.sh:1:14", "typographic dash"},
           {"python train.py --workers 2", "t.sh:1:8", "pgsim check --cluster FILE train.py"},
           {"torchrun -m verl.trainer.sft_trainer", "t.sh:1:1", "without Ray"},
           {verl + "ray_init.num_cpus=4", "t.sh:1:34", "pgsim does not model it"},
           {rlhf + "--actor_num_nodes 2 --vllm.num_engines 2", "t.sh:1:59",
            "no release of openrlhf has both"},
           {"serve run app:app", "t.sh:1:1", "only in its Python code"},
           {"ray job submit --no-wait -- python a.py\n" + verl, "t.sh:1:36", "runs beside the others"},
           {"echo vllm serve m", "t.sh", "found no command"}}) {
    EXPECT_THAT(UsedIn(script), AllOf(HasSubstr(place), HasSubstr(cause))) << script;
  }
}

TEST(JobFiles, ReadAScriptAsWindowsSavesIt) {
  const std::string script = absl::StrCat("N=2\n", kVerl, "\\\n  trainer.nnodes=$N\n");
  EXPECT_EQ(UsedIn("\xef\xbb\xbf" + absl::StrReplaceAll(script, {{"\n", "\r\n"}})), "trainer.nnodes=2");
}

TEST(JobFiles, TakeArgumentsAndNeverLoseThem) {
  EXPECT_EQ(UsedIn(absl::StrCat(kVerl, "trainer.nnodes=1 \"$@\""), {{"trainer.nnodes=4"}}),
            "trainer.nnodes=4");
  EXPECT_THAT(UsedIn(absl::StrCat(kVerl, "trainer.nnodes=1"), {{"trainer.nnodes=4"}}),
              HasSubstr("would be lost"));
}

TEST(JobFiles, AnswerTheProbeForNpusFromTheCluster) {
  const std::string script =
      absl::StrCat("n=$(python3 -c 'import torch_npu' 2>/dev/null && echo 16 || echo 8)\n", kVerl,
                   "trainer.n_gpus_per_node=$n");
  EXPECT_EQ(UsedIn(script), "trainer.n_gpus_per_node=8");
  EXPECT_EQ(UsedIn(script, {.has_npus = true}), "trainer.n_gpus_per_node=16");
}

TEST(JobFiles, ReadTheFilesThatAScriptNames) {
  Saved("sizes.env", "N=3\n");
  Saved("base.yaml", "defaults: [ppo_trainer, _self_]\ntrainer: {nnodes: 5, n_gpus_per_node: 2}\n");
  Saved("mine.yaml", "defaults: [base]\ntrainer: {nnodes: 6}\n");
  Saved("serve.yaml", "tensor-parallel-size: 2\npipeline-parallel-size: 2\nport: 80\n");
  const std::string inner = Saved("inner.sh", absl::StrCat(kVerl, "trainer.nnodes=$1"));
  const std::string file = Saved("t.sh", "");
  EXPECT_EQ(UsedIn(absl::StrCat("source \"$(dirname \"$0\")/sizes.env\"; bash ", inner, " $N"), {}, file),
            "trainer.nnodes=3");
  EXPECT_EQ(UsedIn(absl::StrCat(kVerl, "--config-path $(dirname $0) -cn mine"), {}, file),
            "trainer.n_gpus_per_node=2 trainer.nnodes=6");
  EXPECT_EQ(
      UsedIn(absl::StrCat("f=$(dirname $0)/none.sh; [ -f $f ] && . $f; ", kVerl, "trainer.nnodes=${N:-2}"),
             {}, file),
      "trainer.nnodes=2");
  EXPECT_EQ(UsedIn("vllm serve m -tp 4 --config serve.yaml", {}, file),
            "pipeline_parallel_size=2 tensor_parallel_size=4");
}

TEST(JobFiles, NameOnlyTheVariablesThatChangeTheJob) {
  // NOLINTBEGIN(concurrency-mt-unsafe)
  setenv("PGSIM_TEST_NODES", "3", 1);
  setenv("PGSIM_TEST_TOKEN", "secret", 1);
  // NOLINTEND(concurrency-mt-unsafe)
  const Result result = CheckOn(
      "2x8gpu,96cpu",
      {{"t.sh",
        absl::StrCat(kVerl, "trainer.nnodes=${PGSIM_TEST_NODES:-1} trainer.project_name=$PGSIM_TEST_TOKEN")}},
      {.full = true});
  EXPECT_EQ(result.verdict, "never");
  EXPECT_THAT(result.text, HasSubstr("PGSIM_TEST_NODES=3"));
  EXPECT_THAT(result.text + result.json, testing::Not(HasSubstr("secret")));
  EXPECT_EQ(At(JsonOf(result), "settings.0.used.0").text, "trainer.nnodes=3");
}

TEST(JobFiles, PutEntriesOfAMapIntoIt) {
  const auto check = [](const std::string& replicas) {
    const std::string teacher = " +distillation.teacher_models.math.";
    return CheckOn("2x8gpu,96cpu",
                   {{"t.sh", absl::StrCat(kVerl, "distillation.enabled=True distillation.nnodes=1", teacher,
                                          "model_path=$(pwd -P; ls)", teacher, "num_replicas=", replicas)}});
  };
  EXPECT_EQ(check("4").verdict, "always");
  EXPECT_EQ(check("3").verdict, "never");
  EXPECT_THAT(check("$(nproc)").error, AllOf(HasSubstr("num_replicas"), HasSubstr("nproc")));
}

TEST(JobFiles, AnOlderSettingSelectsAReleaseThatHasIt) {
  const auto file = Must(ReadJobFile("t.sh", absl::StrCat(kVerl, "ray_init.timeline_json_file=x"), {}));
  EXPECT_EQ(At(file.value_or(JobFile()).stages.at(0).at(0).step, "version").text, "0.5.0");
}

TEST(JobFiles, TheListsHaveEverySettingThatAModelNamesInFull) {
  const std::set<std::string> added_with_plus = {
      "transfer_queue.version", "transfer_queue.backend.SimpleStorage.required_node_resource"};
  for (const char* op : {"verl", "openrlhf"}) {
    const KnownSettings& known = *KnownSettings::Of(op);
    for (const Field& field : known.framework().settings) {
      if (field.name().find('.') == std::string::npos) continue;
      EXPECT_EQ(known.BearingOf(field.name()), Bearing::kModelled) << field.name();
      if (added_with_plus.contains(std::string(field.name()))) continue;
      EXPECT_TRUE(std::ranges::any_of(field.spellings, [&](const std::string& name) {
        return known.Has(name);
      })) << field.name();
    }
  }
}

TEST(JobFiles, GetOnlyWhatTheScriptLeavesToRayOrToTheJob) {
  const std::string verl = absl::StrCat(kVerl, "trainer.n_gpus_per_node=8");
  const std::string config = Saved("app.yaml", R"(
applications: [{import_path: a:a, deployments: [{name: M, ray_actor_options: {num_gpus: 1}}]}])");
  for (const auto& [script, verdict] : std::vector<std::pair<std::string, std::string>>{
           {"ray start --head --num-gpus 8\n" + verl, "always"},
           {"ray start --head --num-gpus 4\n" + verl, "never"},
           {"ray start --head --num-cpus=4\n" + verl, "never"},
           {"ray status || ray start --head --num-gpus=4\n" + verl, "never"},
           {"ray start --head --num-gpus 4; ray stop\n" + verl, "always"},
           {"export CUDA_VISIBLE_DEVICES=0,1,2,3\n" + verl, "never"},
           {"ray start --head\nCUDA_VISIBLE_DEVICES=0 " + verl, "always"},
           {"CUDA_VISIBLE_DEVICES=0 RAY_ADDRESS=auto " + verl, "always"},
           {"docker run --gpus 2 image vllm serve m -tp 4", "never"},
           {"docker run --gpus all image vllm serve m -tp 4", "always"},
           {"HIP_VISIBLE_DEVICES=0 vllm serve m -tp 2", "never"},
           {"CUDA_VISIBLE_DEVICES=7,8 vllm serve m -tp 2", "never"},
           {"CUDA_VISIBLE_DEVICES=0,1 vllm serve m -tp 2 &\nCUDA_VISIBLE_DEVICES=2 vllm serve m", "always"},
           {absl::StrCat("serve deploy ", config, "\n", verl), "never"},
           {absl::StrCat(kOpenRlhf,
                         "--algo.advantage.estimator grpo --vllm.num_engines 8 --train.colocate_all"),
            "never"}}) {
    const Result result = CheckOn("1x8gpu,96cpu", {{"t.sh", script}}, {.fixes = false});
    EXPECT_EQ(result.verdict, verdict) << script << result.error;
  }
}

TEST(JobFiles, RefuseAHeadThatTheClusterCannotHave) {
  const auto error = [](const std::string& start) {
    return CheckOn("2x8gpu,96cpu", {{"t.sh", absl::StrCat(start, "\n", kVerl)}}).error;
  };
  EXPECT_THAT(error("ray start --head --num-gpus 4"), HasSubstr("give the head a group of its own"));
  EXPECT_THAT(error("CUDA_VISIBLE_DEVICES=0 ray start --head --num-gpus 8"), HasSubstr("Ray does not start"));
}

TEST(JobOption, MayBeRepeatedAndTakesEveryForm) {
  const std::string script = Saved("two.sh", absl::StrCat(kVerl, "trainer.nnodes=2"));
  const std::vector<std::string> step = {"train", "num_workers=8", "use_gpu=true"};
  EXPECT_EQ(CheckOn("2x8gpu,96cpu", {}, {.jobs = {step, step}}).name, "train+train2");
  EXPECT_EQ(CheckOn("2x8gpu,96cpu", {}, {.jobs = {step, step}}).verdict, "always");
  EXPECT_EQ(CheckOn("2x8gpu,96cpu", {}, {.jobs = {step, {script}}}).verdict, "never");
  EXPECT_EQ(CheckOn("1x8gpu,96cpu", {}, {.jobs = {{script, "nnodes=1"}}}).verdict, "always");
  EXPECT_EQ(CheckOn("1x8gpu,96cpu", {}, {.jobs = {{"verl nnodes=2 data.seed=1"}}}).verdict, "never");
  EXPECT_EQ(
      CheckOn("1x8gpu,96cpu", {}, {.jobs = {{"vllm serve m -tp 8 -pp 2 --distributed-executor-backend ray"}}})
          .verdict,
      "never");
}

TEST(JobOption, VllmsOwnCommandUsesRayOnlyIfToldTo) {
  const std::string command = "vllm serve m -tp 8 -pp 2";
  EXPECT_EQ(CheckOn("2x8gpu,96cpu", {}, {.job = {command}}).verdict, "never");
  EXPECT_EQ(CheckOn("2x8gpu,96cpu", {}, {.job = {command + " --distributed-executor-backend ray"}}).verdict,
            "always");
}

TEST(JobOption, CatchesAMisspeltSettingThatHasNoBearing) {
  EXPECT_THAT(CheckOn("8gpu,96cpu", {}, {.job = {"verl", "data.sed=1"}}).error, HasSubstr("\"data.seed\""));
}

TEST(JobOption, HoldsTheEntrypointOfASubmittedJob) {
  const auto verdict = [](const std::string& flags) {
    return CheckOn("1x8gpu,96cpu", {}, {.job = {absl::StrCat("ray job submit ", flags, " -- ", kVerl)}})
        .verdict;
  };
  EXPECT_EQ(verdict("--entrypoint-num-cpus 1"), "always");
  EXPECT_EQ(verdict("--entrypoint-num-gpus=1"), "never");
}

TEST(RayJobFile, IsBothTheClusterAndTheJob) {
  const auto check = [](const std::string& nodes) {
    return CheckOn("", {{"job.yaml", absl::StrCat(R"(
kind: RayJob
metadata: {name: j}
spec:
  entrypoint: |
    cd /mnt
    bash /mnt/run.sh
  runtimeEnvYAML: "env_vars: {N: ')",
                                                  nodes, R"('}"
  rayClusterSpec:
    headGroupSpec:
      template: {spec: {containers: [{resources: {limits: {cpu: 96, nvidia.com/gpu: 8}}}]}}
---
kind: ConfigMap
data:
  run.sh: python -m verl.trainer.main_ppo trainer.nnodes=$N
)")}});
  };
  EXPECT_EQ(check("1").verdict, "always");
  EXPECT_EQ(check("2").verdict, "never");
}

}  // namespace
}  // namespace pgsim::sim
