// Third-party files, which are not part of the project. PGSIM_EXTERNAL_DATA names the folder that holds them.
#include <cstdlib>
#include <filesystem>

#include "sim/input/documents/json.h"
#include "tests/input/importing.h"

namespace pgsim::sim::cluster_tests {
namespace {

class PublicClusterFiles : public ::testing::Test {
 protected:
  void SetUp() override {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
    const char* folder = std::getenv("PGSIM_EXTERNAL_DATA");
    folder_ = folder == nullptr ? "" : folder;
    if (folder_.empty() || !std::filesystem::exists(folder_ + "/cluster-files") ||
        !std::filesystem::exists(folder_ + "/ray-dumps")) {
      GTEST_SKIP() << "PGSIM_EXTERNAL_DATA does not name a folder with cluster-files/ and ray-dumps/";
    }
  }

  std::string Read(const std::string& path) const { return ReadFile(folder_ + "/" + path).value(); }

 private:
  std::string folder_;
};

void ExpectGroupMatches(const NodeGroup& group, const Value& expected) {
  Quantities resources;
  const Value& listed = *expected.Find("resources");
  for (size_t entry = 0; entry < listed.keys.size(); ++entry)
    resources[listed.keys[entry].text] = listed.items[entry].number;
  EXPECT_EQ(group.name, expected.Find("group")->text);
  EXPECT_EQ(group.count, expected.Find("count")->number);
  // The expected shapes leave out a model that only the running node reports.
  Quantities stated = group.resources;
  std::erase_if(stated, [&](const auto& entry) {
    return entry.first.starts_with("accelerator_type:") && !resources.contains(entry.first);
  });
  EXPECT_EQ(stated, resources);
  for (const char* name : {"CPU", "memory"}) EXPECT_NE(group.open.contains(name), resources.contains(name));
}

TEST_F(PublicClusterFiles, MatchTheirExpectedGroups) {
  const Value expected = ParseJson("expected.json", Read("cluster-files/expected.json")).value();
  ASSERT_THAT(expected.keys, Not(IsEmpty()));
  for (size_t file = 0; file < expected.keys.size(); ++file) {
    SCOPED_TRACE(expected.keys[file].text);
    const ImportedCluster cluster = Imported(Read("cluster-files/" + expected.keys[file].text));
    const std::vector<Value>& groups = expected.items[file].Find("nodes")->items;
    ASSERT_EQ(cluster.groups.size(), groups.size());
    for (size_t group = 0; group < groups.size(); ++group)
      ExpectGroupMatches(cluster.groups[group], groups[group]);
  }
}

TEST_F(PublicClusterFiles, NodeDumpsMatchTheirCluster) {
  for (const std::string name :
       {"ray-nodes.json", "ray-nodes-repr.txt", "list-nodes.json", "list-nodes-detail.json"}) {
    SCOPED_TRACE(name);
    const ImportedCluster cluster = Imported(Read("ray-dumps/" + name));
    ASSERT_THAT(Summaries(cluster),
                ElementsAre("head 1 (1-1) {memory 8 GiB, object_store_memory 80 MiB}",
                            "node-e77df2 1 (1-1) {GPU 2, CPU 16, X 4, accelerator_type:A10G 1, memory 64 "
                            "GiB, object_store_memory 80 MiB}",
                            "node-fa0d52 1 (1-1) {GPU 1, CPU 4, X 3, accelerator_type:T4 1, memory 16 GiB, "
                            "object_store_memory 80 MiB}"));
    EXPECT_EQ(cluster.groups[2].labels, (Labels{{"zone", "b"}}));
  }
}

TEST_F(PublicClusterFiles, PlacementGroupDumpsMatchTheirCluster) {
  const ImportedCluster cluster =
      TryImport({Read("ray-dumps/list-nodes.json"), Read("ray-dumps/list-placement-groups.json"),
                 Read("ray-dumps/placement-group-table.json"),
                 Read("ray-dumps/list-placement-groups-detail.json"), Read("ray-dumps/list-empty.txt")},
                {})
          .value();
  std::vector<std::string> groups;
  for (const DumpedGroup& group : cluster.placement_groups) {
    groups.push_back(absl::StrCat(group.name, " ", group.strategy, " ", group.state, " ",
                                  group.scheduling_state, " ", group.bundles.size(), " ",
                                  FormatQuantities(group.bundles.at(0).resources)));
    for (const DumpedBundle& bundle : group.bundles)
      groups.back() += bundle.node.empty() ? "" : " " + bundle.node;
  }
  ASSERT_THAT(
      groups,
      ElementsAre(
          "train PACK CREATED FINISHED 3 {GPU 1, CPU 1, memory 40 GiB} node-e77df2 node-e77df2 node-fa0d52",
          "lost-a-node STRICT_SPREAD RESCHEDULING INFEASIBLE 2 {CPU 1, spot 1} node-e77df2",
          "waiting PACK PENDING NO_RESOURCES 2 {GPU 1}",
          "too-big STRICT_PACK PENDING INFEASIBLE 8 {GPU 1, CPU 1}",
          "zone-c SPREAD PENDING INFEASIBLE 2 {CPU 2}", "waiting-cpu PACK PENDING INFEASIBLE 1 {CPU 32}"));
  EXPECT_TRUE(cluster.placement_groups[1].detached);
  EXPECT_EQ(cluster.placement_groups[4].bundles[1].selector, (Labels{{"zone", "c"}}));
}

}  // namespace
}  // namespace pgsim::sim::cluster_tests
