#include "tests/input/importing.h"

namespace pgsim::sim::cluster_tests {
namespace {

std::vector<std::string> Described(const std::vector<std::string>& words,
                                   const std::vector<std::string>& overrides = {}) {
  return Summaries(DescribeCluster(words, {.overrides = overrides}).value());
}

TEST(NodeWords, ReadsOneGroupAsPeopleTypeIt) {
  for (const char* text : {"2x8gpu,96cpu", "2X8GPU, 96 CPUs", "2 x 8 gpus,96vcpu", "96cpu,2x8gpu",
                           "2\u00d78gpu,cpu=96", "count=2,GPU=8,CPU=96", "2x8xgpu,96cores"})
    EXPECT_THAT(Described({text}), ElementsAre("gpu 2 (2-2) {GPU 8, CPU 96}")) << text;
  for (const char* text : {"2x8xH100", "2x8h100", "2xH100:8", "2x8gpu,H100-80GB", "2xH100,8gpu"})
    EXPECT_THAT(Described({text}), ElementsAre("gpu 2 (2-2) {GPU 8, accelerator_type:H100 1}")) << text;
  EXPECT_THAT(Described({"8xH100"}), ElementsAre("gpu 1 (1-1) {GPU 8, accelerator_type:H100 1}"));
  EXPECT_THAT(Described({"4cpu,64gib,ssd=2,name=io"}),
              ElementsAre("io 1 (1-1) {CPU 4, memory 64 GiB, ssd 2}"));
}

TEST(NodeWords, LeavesOpenWhatItDoesNotState) {
  const ImportedCluster cluster = DescribeCluster({"2x8gpu", "4cpu,labels.zone=a"}).value();
  EXPECT_THAT(cluster.groups[0].open, ElementsAre("CPU", "accelerator_type:*", "memory"));
  EXPECT_THAT(cluster.groups[1].open, ElementsAre("memory"));
  EXPECT_EQ(cluster.groups[1].labels, (Labels{{"zone", "a"}}));
  EXPECT_FALSE(cluster.autoscaling);
}

TEST(NodeWords, PutsTheHeadFirstAndTakesRangesAndOverrides) {
  const std::vector<std::string> words = {"0-8x8gpu", "2x4gpu", "head,4cpu"};
  EXPECT_THAT(Described(words, {"gpu2.count=3", "gpu.CPU=9"}),
              ElementsAre("head 1 (1-1) {CPU 4}", "gpu 0 (0-8) {GPU 8, CPU 9}", "gpu2 3 (3-3) {GPU 4}"));
  EXPECT_TRUE(DescribeCluster(words).value().autoscaling);
}

TEST(NodeWords, TakesTheRestFromAnInstanceType) {
  EXPECT_THAT(Described({"4xp6-b200.48xlarge,100cpu,1TiB", "trn1.32xlarge,1GiB"}),
              ElementsAre("gpu 4 (4-4) {GPU 8, CPU 100, accelerator_type:B200 1, memory 1 TiB}",
                          "neuron 1 (1-1) {CPU 128, accelerator_type:aws-neuron-core 1, memory 1 GiB, "
                          "neuron_cores 32}"));
}

TEST(NodeWords, NamesWhatItCannotRead) {
  for (const auto& [text, expected] : {std::pair{"2x", "say what a node has"},
                                       {"2xgpu", "counts nodes"},
                                       {"2x8gpu,96", "cannot read \"96\""},
                                       {"2x8gpu,2x4cpu", "repeat --nodes"},
                                       {"8gpu,4gpu", "GPU is given twice"},
                                       {"1.5gpu", "whole number"},
                                       {"0-4x8gpu", "the head is in this group"},
                                       {"4-2x1cpu", "minimum is above"},
                                       {"4cpu,H100", "say how many"},
                                       {"4cpu,memroy=4", "did you mean \"memory\""},
                                       {"g5.12xlarg", "did you mean \"g5.12xlarge\""},
                                       {"cluster.yaml", "--cluster"}})
    EXPECT_THAT(MessageOf(DescribeCluster({text}).status()), HasSubstr(expected)) << text;
}

}  // namespace
}  // namespace pgsim::sim::cluster_tests
