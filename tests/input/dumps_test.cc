#include "tests/input/importing.h"

namespace pgsim::sim::cluster_tests {
namespace {

// NOLINTNEXTLINE(bugprone-easily-swappable-parameters): the second is seldom given.
ImportedCluster ImportedDumps(const std::vector<std::string>& names,
                              const std::vector<std::string>& overrides = {}) {
  std::vector<std::string> texts;
  for (const std::string& name : names) texts.push_back(Fixture(name));
  return TryImport(texts, {.overrides = overrides}).value();
}

TEST(NodeDump, EveryFormGivesTheSameNodes) {
  for (const char* name : {"ray-nodes.json", "ray-nodes.txt", "list-nodes.json", "list-nodes.txt"}) {
    SCOPED_TRACE(name);
    const ImportedCluster cluster = Imported(Fixture(name));
    ASSERT_THAT(Summaries(cluster), ElementsAre("head 1 (1-1) {memory 4 GiB}",
                                                "node-bbbbbb 1 (1-1) {GPU 2, CPU 8, memory 32 GiB}"));
    EXPECT_EQ(cluster.groups[1].node_id, "bbbbbb02");
    EXPECT_EQ(cluster.groups[1].ip, "10.0.0.2");
    EXPECT_EQ(cluster.groups[1].labels, (Labels{{"zone", "a"}}));
    EXPECT_THAT(cluster.groups[0].open, IsEmpty());
    EXPECT_THAT(NotesOf(cluster), HasSubstr("left out 1 dead node: cccccc"));
  }
}

TEST(NodeDump, SkipsATerminalsPreamble) {
  const ImportedCluster cluster =
      Imported("INFO worker.py: Connected to Ray cluster.\nOut[3]: " + Fixture("ray-nodes.txt"));
  EXPECT_EQ(cluster.groups.size(), 2);
  EXPECT_THAT(NotesOf(cluster), HasSubstr("skipped the text before the dump"));
}

TEST(NodeDump, RefusesAListThatMayBeCutShort) {
  std::string rows;
  for (int node = 0; node < 100; ++node) {
    absl::StrAppend(&rows, R"({"node_id": "abcdef)", node,
                    R"(", "state": "ALIVE", "resources_total": {"CPU": 1}})", "\n");
  }
  const ImportedCluster cluster = Imported(rows);
  EXPECT_EQ(cluster.groups.at(1).name, "node-abcdef1");
  EXPECT_THAT(cluster.refusals.at(0).text, HasSubstr("exactly 100 rows"));
  EXPECT_THAT(NotesOf(cluster), HasSubstr("no live node is marked as the head"));
}

TEST(NodeDump, RefusesWhatIsBroken) {
  EXPECT_THAT(ImportError("[{'NodeID': 'a', 'Alive': True, 'Resources': {'CPU': None}}]"),
              HasSubstr("CPU: expected an amount, found null"));
  EXPECT_EQ(ImportError("[{'NodeID': 'a',\n  'Alive': Tru}]"),
            "f:2:12: not a Python literal: expected a value, found \"Tru\"");
  EXPECT_THAT(ImportError("[{'NodeID': 'a', 'Alive': True"), HasSubstr("the text ends here"));
  EXPECT_THAT(ImportError("[{'NodeID': 'a', 'Alive': False}]"), HasSubstr("no node in this dump is alive"));
  EXPECT_THAT(ImportError("[{'NodeID': 'a', 'Alive': True}]"), HasSubstr("\"Resources\" is missing"));
  EXPECT_THAT(ImportError(Fixture("list-nodes.txt") + "wrapped text\n"), HasSubstr("use --format json"));
  EXPECT_THAT(ImportError(Fixture("ray-nodes.json"), {"head.count=2"}), HasSubstr("one live node"));
}

TEST(PlacementGroupDump, ListGivesSelectorsAndOrderButNoStrategy) {
  const ImportedCluster cluster =
      ImportedDumps({"list-placement-groups.json", "ray-nodes.json"}, {"pg-a1a1a1.strategy=SPREAD"});
  ASSERT_EQ(cluster.placement_groups.size(), 2);
  const DumpedGroup& created = cluster.placement_groups[0];
  EXPECT_EQ(created.name, "serve(0)");
  EXPECT_TRUE(created.detached);
  EXPECT_EQ(created.bundles.at(0).node, "node-bbbbbb");
  EXPECT_EQ(created.bundles.at(1).node, "head");
  EXPECT_EQ(created.bundles.at(1).resources, (Quantities{{"memory", kGiB}}));
  const DumpedGroup& pending = cluster.placement_groups[1];
  EXPECT_EQ(pending.strategy, "SPREAD");
  EXPECT_EQ(pending.scheduling_state, "INFEASIBLE");
  EXPECT_EQ(pending.bundles.at(0).selector, (Labels{{kNodeIdLabel, "!in(node-bbbbbb,cccccc03)"}}));
  EXPECT_THAT(NotesOf(cluster), HasSubstr("assumed PACK for \"serve(0)\";"));
  EXPECT_THAT(NotesOf(cluster), HasSubstr("left out 1 removed placement group"));
}

TEST(PlacementGroupDump, TableGivesStrategiesButNoSelectors) {
  const ImportedCluster cluster = ImportedDumps({"list-nodes.json", "placement-group-table.txt"});
  EXPECT_EQ(cluster.placement_groups.at(0).strategy, "STRICT_PACK");
  EXPECT_EQ(cluster.placement_groups.at(1).bundles.at(1).node, "head");
  EXPECT_THAT(NotesOf(cluster), HasSubstr("no label selectors"));
}

TEST(PlacementGroupDump, TheTwoCompleteEachOther) {
  const ImportedCluster cluster =
      ImportedDumps({"placement-group-table.txt", "ray-nodes.txt", "list-placement-groups.json"});
  const DumpedGroup& first = cluster.placement_groups.at(0);
  EXPECT_EQ(first.strategy, "SPREAD");
  EXPECT_EQ(first.bundles.at(0).selector, (Labels{{"zone", "a"}}));
  EXPECT_THAT(NotesOf(cluster), Not(HasSubstr("assumed")));
}

TEST(PlacementGroupDump, WithoutNodesNothingIsPlaced) {
  const ImportedCluster cluster = ImportedDumps({"list-placement-groups.json"});
  EXPECT_THAT(cluster.groups, IsEmpty());
  EXPECT_EQ(cluster.placement_groups.at(0).bundles.at(0).node, "");
  EXPECT_THAT(NotesOf(cluster), HasSubstr("its bundles 0,1; read as not placed"));
}

TEST(PlacementGroupDump, NeedsItsBundles) {
  EXPECT_THAT(ImportError(R"([{"placement_group_id": "a", "state": "PENDING", "bundles": null}])"),
              HasSubstr("--detail"));
  EXPECT_THAT(ImportError("{'placement_group_id': 'a', 'state': 'PENDING', 'bundles': {1: {'CPU': 1}}}"),
              HasSubstr("numbered from 0 to 0"));
}

TEST(PlacementGroupDump, MayBeEmpty) {
  const ImportedCluster cluster =
      TryImport({Fixture("ray-nodes.json"), "No resource in the cluster\n"}, {}).value();
  EXPECT_EQ(cluster.groups.size(), 2);
  EXPECT_THAT(NotesOf(cluster), HasSubstr("g:1:1: skipped: the list is empty"));
}

}  // namespace
}  // namespace pgsim::sim::cluster_tests
