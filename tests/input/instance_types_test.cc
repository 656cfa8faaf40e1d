#include "sim/input/clusters/instance_types.h"

#include "tests/input/importing.h"

namespace pgsim::sim::cluster_tests {
namespace {

TEST(InstanceTable, AdvertisesRamLessTheSystemAndTheObjectStore) {
  const InstanceTypes types;
  const NodeShape small = types.ShapeOf("g4dn.xlarge").value();
  EXPECT_THAT(FormatQuantities(small.resources),
              StartsWith("{GPU 1, CPU 4, accelerator_type:T4 1, memory 10.0"));
  EXPECT_EQ(small.labels, (Labels{{"ray.io/accelerator-type", "T4"}}));
  EXPECT_NEAR(types.ShapeOf("p4d.24xlarge").value().resources.at("memory"), 1070.86 * kGiB - 200e9, 1e3);
  EXPECT_THAT(FormatQuantities(types.ShapeOf("standard_d2s_v3").value().resources),
              StartsWith("{CPU 2, memory 4.8"));
  EXPECT_THAT(MessageOf(types.ShapeOf("g5.12xlarg").status()), HasSubstr("did you mean \"g5.12xlarge\"?"));
}

TEST(InstanceTable, ReadsCsvAsPeopleSaveIt) {
  for (const char* text : {"name,vcpu,ram_gib,gpu_count,accelerator_type\nm5.large,3,7.5,1,L4",
                           "\xef\xbb\xbfOur machines;;\r\n\r\nGPUs;Instance Type;vCPUs;Memory "
                           "(GiB);Accelerator\r\n1;m5.large;3;7,5;L4\r\n;;;;\r\n",
                           "name\tnote\tvcpu\tram_gib\tgpu_count\taccelerator_type\n# ours\n \"m5.large\" "
                           "\t\"a\t\"\"b\"\"\"\t3.0\t7.5 GiB\t1\tL4\n"}) {
    InstanceTypes types;
    ASSERT_EQ(MessageOf(types.AddCsv("t", text)), "");
    EXPECT_THAT(FormatQuantities(types.ShapeOf("m5.large").value().resources),
                StartsWith("{GPU 1, CPU 3, accelerator_type:L4 1, memory 4.5"));
  }
}

TEST(InstanceTable, RefusesBadRows) {
  const std::string header = "name,vcpu,ram_gib,gpu_count,accelerator_type\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {header + "a,2,\"1,152\",0,", "t:2:5: ram_gib: \"1,152\" is ambiguous"},
      {header + "a,two,8,0,", "t:2:3: vcpu:"},
      {header + "a,2", "ram_gib: a number is missing"},
      {header + "a,2,7,5,0,x", "more cells"},
      {header + "a,2,8,0,T4", "no GPUs"},
      {header + "a,2,8,0,\nA,2,8,0,", "listed twice"},
      {header + "\"a,2,8,0,", "never closed"},
      {header, "no rows"},
      {"name,vcpu\na,2", "the column ram_gib is missing"},
      {"a,2,8,0,", "expected a header"}};
  for (const auto& [text, expected] : cases)
    EXPECT_THAT(MessageOf(InstanceTypes().AddCsv("t", text)), HasSubstr(expected));
}

}  // namespace
}  // namespace pgsim::sim::cluster_tests
