#include "sim/output/json_writer.h"

#include <gtest/gtest.h>

#include <numeric>

#include "absl/strings/str_join.h"

namespace pgsim::sim {
namespace {

TEST(JsonWriter, KeepsTheOrderOfFieldsAroundWhatIsNested) {
  JsonWriter json;
  json.Map([&] {
    json.Field("z", 4.0).Field("empty", std::vector<int>()).Field("y", std::nullopt).Key("raw").Raw("2.50");
    json.Maps("rows", std::vector{0.5, 1e14},
              [&](double cpus) { json.Field("r", Quantities{{"CPU", cpus}}); });
    json.Field("a", "[\"\xff\x7fé");
  });
  EXPECT_EQ(
      std::move(json).Finish(),
      R"({"z":4,"empty":[],"y":null,"raw":2.50,"rows":[{"r":{"CPU":0.5}},{"r":{"CPU":100000000000000}}],)"
      R"("a":"[\"?\u007fé"})"
      "\n");
}

TEST(JsonWriter, JoinsTheRowsOfALongList) {
  std::vector<int64_t> numbers(100);
  std::iota(numbers.begin(), numbers.end(), 0);
  JsonWriter json;
  json.Put(numbers);
  EXPECT_EQ(std::move(json).Finish(), "[" + absl::StrJoin(numbers, ",") + "]\n");
}

}  // namespace
}  // namespace pgsim::sim
