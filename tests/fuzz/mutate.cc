#include <algorithm>
#include <iterator>
#include <random>
#include <utility>

#include "sim/input/documents/json.h"
#include "sim/output/json_writer.h"
#include "tests/fuzz/targets.h"

namespace pgsim::sim {
namespace {

// A value, and the key under which it or its list stands. Values under the same key can trade places.
struct Site {
  std::string key;
  Value* value;
};

void CollectSites(Value& value, const std::string& key, std::vector<Site>& sites) {
  sites.push_back({key, &value});
  for (size_t item = 0; item < value.items.size(); ++item)
    CollectSites(value.items[item], value.keys.empty() ? key + "[]" : value.keys[item].text, sites);
}

class TreeMutator {
 public:
  explicit TreeMutator(uint32_t seed) : random_(seed) {}

  void Change(Value& tree, Value donor) {
    std::vector<Site> sites;
    std::vector<Site> donors;
    CollectSites(tree, "", sites);
    CollectSites(donor, "", donors);
    const Site site = sites[Below(sites.size())];
    Value& value = *site.value;
    std::erase_if(
        donors, [&](const Site& other) { return other.key != site.key || other.value->kind != value.kind; });
    const Value& graft = donors.empty() ? value : *donors[Below(donors.size())].value;
    if (value.kind == Value::Kind::kNumber) {
      constexpr double kEdges[] = {0,   1,    2,    3,   4,  8,    -1,  0.5, 0.25,
                                   0.3, 1e-4, 1e-5, 1.5, 60, 4096, 1e9, 1e14};
      value = {.kind = Value::Kind::kNumber, .number = kEdges[Below(std::size(kEdges))]};
    } else if (value.is_scalar()) {
      value.text = value.kind == Value::Kind::kFlag ? (value.text == "true" ? "false" : "true") : graft.text;
    } else {
      ChangeEntries(value, Value(graft));
    }
  }

 private:
  size_t Below(size_t count) { return random_() % count; }

  void ChangeEntries(Value& value, const Value& graft) {
    const bool is_map = value.kind == Value::Kind::kMap;
    if (!value.items.empty() && Below(3) == 0) {
      const size_t at = Below(value.items.size());
      if (!is_map && Below(2) == 0) return std::swap(value.items[at], value.items[Below(value.items.size())]);
      value.items.erase(value.items.begin() + at);
      if (is_map) value.keys.erase(value.keys.begin() + at);
    } else if (!graft.items.empty()) {
      const size_t from = Below(graft.items.size());
      if (is_map && value.Find(graft.keys[from].text) != nullptr) return;
      const size_t at = Below(value.items.size() + 1);
      value.items.insert(value.items.begin() + at, graft.items[from]);
      if (is_map) value.keys.insert(value.keys.begin() + at, graft.keys[from]);
    }
  }

  std::minstd_rand random_;
};

}  // namespace

std::string MutateScenario(const std::string& first, const std::string& second, uint32_t seed) {
  absl::StatusOr<Value> tree = ParseJson("", first);
  const absl::StatusOr<Value> donor = ParseJson("", second);
  if (!tree.ok() || !donor.ok()) return "";
  TreeMutator mutator(seed);
  for (uint32_t change = 0; change <= seed % 2; ++change) mutator.Change(*tree, *donor);
  JsonWriter json;
  json.Put(*tree);
  return std::move(json).Finish();
}

}  // namespace pgsim::sim

#ifdef PGSIM_LIBFUZZER
extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t most);

extern "C" size_t LLVMFuzzerCustomCrossOver(const char* first, size_t first_size, const char* second,
                                            size_t second_size, char* out, size_t most, unsigned seed) {
  const std::string text = pgsim::sim::MutateScenario({first, first_size}, {second, second_size}, seed);
  return text.size() <= most ? text.copy(out, most) : 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t most, unsigned seed) {
  const size_t made = seed % 7 == 0 ? 0 : LLVMFuzzerCustomCrossOver(data, size, data, size, data, most, seed);
  return made > 0 ? made : LLVMFuzzerMutate(data, size, most);
}
#endif
