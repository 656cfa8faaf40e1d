#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/input/clusters/cluster_file.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

using testing::HasSubstr;

constexpr const char* kThreeNodes =
    "#SBATCH -N 3\n#SBATCH --gres=gpu:h100:8 # all of them\n#SBATCH --cpus-per-task=32\n";

// Each group as its count and resources; or else the error.
std::string SlurmNodes(const std::string& script) {
  const absl::StatusOr<ImportedCluster> cluster = ImportCluster({{"t.sbatch", script}});
  if (!cluster.ok()) return MessageOf(cluster.status());
  return absl::StrJoin(cluster->groups, "; ", [](std::string* out, const NodeGroup& group) {
    absl::StrAppend(out, group.count, " x ", absl::StrJoin(group.resources, " ", absl::PairFormatter("=")),
                    group.open.contains("CPU") ? " CPU=?" : "");
  });
}

TEST(Slurm, CountsTheNodesHoweverTheScriptStartsThem) {
  const std::string flags = " --num-cpus $SLURM_CPUS_PER_TASK --block";
  const std::string head = "ray start --head" + flags;
  const std::string worker = "ray start --address $h:6379" + flags;
  const std::string hosts = "a=($(scontrol show hostnames \"$SLURM_JOB_NODELIST\")); h=${a[0]}\n";
  for (const std::string& body :
       {absl::StrCat(hosts, "srun -N1 -n1 -w $h ", head,
                     " &\nfor ((i = 1; i < SLURM_NNODES; i++)); do srun -N1 -w ${a[$i]} ", worker, " & done"),
        absl::StrCat(hosts, head, " &\nsrun --nodes=$((SLURM_JOB_NUM_NODES - 1)) ", worker),
        absl::StrCat(hosts, "srun -w $h bash -c \"pip install ray && ", head, "\" &\nsrun -x $h ", worker),
        absl::StrCat(hosts, head, "\nfor n in \"${a[@]:1}\"; do ssh $n \"", worker, "\"; done"),
        absl::StrCat("srun bash -c 'if [ $SLURM_NODEID = 0 ]; then ", head, "; else ", worker, "; fi'"),
        std::string("srun ray symmetric-run --min-nodes 3 --num-cpus=32 -- python job.py --num-cpus 1")}) {
    EXPECT_EQ(SlurmNodes(kThreeNodes + body),
              "1 x CPU=32 GPU=8 accelerator_type:H100=1; 2 x CPU=32 GPU=8 accelerator_type:H100=1")
        << body;
  }
}

TEST(Slurm, LeavesCpusOpenUnlessRayIsToldThem) {
  EXPECT_EQ(SlurmNodes("#SBATCH --gpus=2 -c 8\npython job.py"), "1 x GPU=2 CPU=?");
}

TEST(Slurm, GivesRayOnlyTheGpusOfItsStep) {
  const std::string start = "#SBATCH --gres=gpu:8\nsrun --gres=gpu:2 ray start --head --num-cpus 64";
  EXPECT_EQ(SlurmNodes(start), "1 x CPU=64 GPU=2");
  const Result result =
      Answer(Question::kCheck, {{"t.slurm", start + " --num-gpus 8\npython -m verl.trainer.main_ppo"}}).at(0);
  EXPECT_THAT(result.error, HasSubstr("more GPUs than the 2 that Slurm gives it"));
}

TEST(Slurm, NamesWhatItCannotRead) {
  const std::string three = kThreeNodes;
  for (const auto& [script, cause] : std::vector<std::pair<std::string, std::string>>{
           {three + "python job.py", "no `ray start --head`"},
           {three + "ray start --head; srun ray start --address x", "starts Ray on 4"},
           {three + "ray start --head; for n in $(cat hosts); do srun -N1 ray start --address x; done",
            "how many nodes"},
           {"#SBATCH --node=2\n", "t.sbatch:1:9: sbatch has no option --node"},
           {"#SBATCH --nodes=2-4\n", "one whole number"},
           {"#SBATCH -c 1\nset -e\n#SBATCH --nodes=2\n", "t.sbatch:3:9: Slurm ignores"},
           {"ray start --head", "no #SBATCH"}}) {
    EXPECT_THAT(SlurmNodes(script), HasSubstr(cause)) << script;
  }
}

TEST(Slurm, OneScriptIsBothTheClusterAndTheJob) {
  const auto verdict = [](const std::string& gpus) {
    const std::string script =
        absl::StrCat(kThreeNodes, "srun ray symmetric-run --num-cpus 64 --num-gpus ", gpus,
                     " -- python -m verl.trainer.main_ppo trainer.nnodes=$SLURM_NNODES");
    return Answer(Question::kCheck, {{"t.slurm", script}}).at(0).verdict;
  };
  EXPECT_EQ(verdict("8"), "always");
  EXPECT_EQ(verdict("4"), "never");
}

}  // namespace
}  // namespace pgsim::sim
