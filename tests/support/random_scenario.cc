#include "tests/support/random_scenario.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace pgsim::sim {
namespace {

// Writes JSON with ' for ", to keep this readable.
class ScenarioDrawer {
 public:
  ScenarioDrawer(const std::vector<uint8_t>& bytes, const ScenarioSize& size) : bytes_(bytes), size_(size) {}

  std::string Draw() {
    std::vector<std::string> nodes;
    for (int left = 1 + Below(size_.nodes); left > 0;) {
      const int count = 1 + Below(left);
      const std::string limits =
          OneIn(8) ? absl::StrCat(", 'max_count': ", count + 2, ", 'boot_time': 5, 'idle_timeout': 3") : "";
      nodes.push_back("{" + Node(count) + limits + "}");
      left -= count;
    }
    std::vector<std::string> steps = Steps(1 + Below(size_.steps), 0);
    for (int left = Below(size_.expectations + 1); left > 0; --left) steps.push_back(Expectation());
    const std::string text = absl::StrCat(
        "{", OneOf({"", "", "", "'ray': '2.54', ", "'settled': true, "}), size_.has_devices ? Hosts() : "",
        "'nodes': [", absl::StrJoin(nodes, ", "), "], 'steps': [\n", absl::StrJoin(steps, ",\n"), "]}");
    return absl::StrReplaceAll(text, {{"'", "\""}});
  }

 private:
  struct Made {
    std::string name;
    int size = 1;
  };

  int Below(int bound) { return next_ < bytes_.size() ? bytes_[next_++] % bound : 0; }
  bool OneIn(int odds) { return Below(odds) == odds - 1; }
  template <typename T>
  T Any(const std::vector<T>& items) {
    return items[Below(static_cast<int>(items.size()))];
  }
  std::string OneOf(const std::vector<std::string>& words) { return Any(words); }
  std::string NewName(const char* prefix) { return absl::StrCat(prefix, names_++); }

  std::string Node(int count) {
    const std::string name = NewName("n");
    for (int copy = 0; copy < count; ++copy) nodes_.push_back(absl::StrCat(name, "-", copy));
    const std::string resources = OneOf(
        {"'CPU': 2, 'GPU': 2", "'CPU': 2", "'CPU': 4, 'GPU': 2", "'CPU': 1, 'GPU': 1", "'CPU': 3, 'X': 1"});
    return absl::StrCat("'name': '", name, "', 'count': ", count, ", 'resources': {", resources,
                        "}, 'labels': {'zone': '", OneOf({"a", "b"}), "'}",
                        size_.has_devices ? Devices(count) : "");
  }

  std::string Devices(int count) {
    const std::string list = ", 'env': {'CUDA_VISIBLE_DEVICES': '" + OneOf({"1,0", "1,2", "0,1"}) + "'}";
    return OneOf({"", "", "", list, list + ", 'host': 'h'", count == 1 ? ", 'ip': '10.0.0.1'" : ""});
  }

  std::string Hosts() {
    return absl::StrCat(
        "'hosts': [{'name': 'h', 'gpus': 3, 'allocator': ",
        OneOf({"'grid_engine'", "'grid_engine', 'corrected': true",
               "'flink_coordinated', 'owners': {'0': '7', '1': '7'}",
               "'flink_coordinated', 'corrected': true", "'grid_engine', 'owners': {'1': '12'}", "'flink'"}),
        "}], ");
  }

  std::string DeviceAction(int depth) {
    const int kind = Below(8);
    if (kind == 0) {
      work_.push_back({NewName("l") + ".holder", 1});
      return absl::StrCat("'op': 'occupy_gpus', 'name': 'l", names_ - 1, "'",
                          OneOf({"", ", 'duration': 6", ", 'timeout': 5"}));
    }
    if (kind == 1 && depth == 0) {
      const std::string first = DeviceAction(1);
      return "'op': 'concurrent', 'steps': [{" + first + "}, {" + DeviceAction(1) + "}]";
    }
    if (kind < 5 || host_jobs_.empty()) {
      host_jobs_.push_back({NewName("h"), 1 + Below(2)});
      return absl::StrCat("'op': 'start_host_job', 'host': 'h', 'name': '", host_jobs_.back().name,
                          "', 'count': ", host_jobs_.back().size, ", 'gpus': ", 1 + Below(2),
                          OneOf({"", "", ", 'id': '1'", ", 'id': '12'"}));
    }
    if (kind == 5) {
      return absl::StrCat("'op': 'add_node', 'name': '", NewName("n"),
                          "', 'resources': {'CPU': 2}, 'host_job': '", Any(host_jobs_).name, "[0]'");
    }
    return absl::StrCat("'op': '", kind == 6 ? "end" : "crash", "_host_job', 'name': '",
                        Member(Any(host_jobs_)), "'");
  }

  std::string DeviceAssertion() {
    std::vector<std::string> assertions = {"'of_node': '" + nodes_[0] + "', 'state': 'ALIVE'"};
    if (!host_jobs_.empty()) {
      const std::string of = "'of': '" + Member(Any(host_jobs_)) + "', ";
      assertions = {of + "'state': 'RUNNING'", of + "'state': 'REFUSED'", of + "'gpu_ids': [1]",
                    of + "'exit_code': 0"};
    }
    if (!work_.empty()) {
      assertions.push_back("'of': '" + Member(Any(work_)) + "', 'env': {'CUDA_VISIBLE_DEVICES': '" +
                           OneOf({"0", "1", ""}) + "'}");
      assertions.push_back("'distinct_devices': ['" + Member(Any(work_)) + "', '" + Member(Any(work_)) +
                           "']");
    }
    if (!ranks_.empty()) assertions.push_back("'local_rank_is_device_index': '" + Member(Any(ranks_)) + "'");
    return Any(assertions);
  }

  std::string Group() {
    Made group{NewName("g"), 0};
    std::vector<std::string> bundles;
    for (int kinds = 1 + Below(2); kinds > 0; --kinds) {
      const int count = 1 + Below(3);
      const std::string shape = OneOf({"'CPU': 1", "'CPU': 1, 'GPU': 1", "'CPU': 1", "'GPU': 1", "'CPU': 2",
                                       "'CPU': 1, 'GPU': 0.5", "'GPU': 0.6"});
      bundles.push_back(absl::StrCat("{'count': ", count, ", 'resources': {", shape, "}}"));
      group.size += count;
    }
    groups_.push_back(group);
    std::string text = absl::StrCat("'op': 'placement_group', 'name': '", group.name, "', 'bundles': [",
                                    absl::StrJoin(bundles, ", "), "]");
    const std::string strategy = OneOf({"PACK", "SPREAD", "PACK", "STRICT_PACK", "SPREAD", "STRICT_SPREAD"});
    text += OneIn(8) ? ", 'topology_strategy': {'zone': 'STRICT_PACK', 'ray.io/node-id': '" + strategy + "'}"
                     : ", 'strategy': '" + strategy + "'";
    return text + (OneIn(8) ? ", 'lifetime': 'detached'" : "");
  }

  std::string Placement(Made& work) {
    if (!groups_.empty() && !OneIn(3)) {
      const Made group = OneIn(3) ? Any(groups_) : groups_.back();
      const int form = Below(3);
      if (form == 0) work.size = group.size;
      const std::string index = form == 0 ? "'each'" : form == 1 ? "-1" : std::to_string(Below(group.size));
      const std::string count = form == 0 ? "" : absl::StrCat(", 'count': ", work.size);
      return absl::StrCat(count, ", 'placement_group': '", group.name, "', 'bundle_index': ", index,
                          OneIn(3) ? ", 'capture_child_tasks': true" : "");
    }
    const std::string affinity =
        absl::StrCat(", 'scheduling_strategy': {'node_id': '", Any(nodes_), "', 'soft': ");
    return absl::StrCat(
        ", 'count': ", work.size,
        OneOf(
            {"", "", "", "", "", ", 'scheduling_strategy': 'SPREAD'", affinity + "false}",
             affinity + "true, '_spill_on_unavailable': true}",
             ", 'label_selector': {'zone': 'a'}, 'fallback_strategy': [{'label_selector': {'zone': 'b'}}]"}));
  }

  // What several copies make has no single name outside them.
  std::string Body(const Made& work, int depth) {
    const std::vector<Made> outer_groups = groups_;
    const bool was_in_copies = std::exchange(in_copies_, true);
    const std::string steps = absl::StrJoin(Steps(1 + Below(3), depth + 1), ", ");
    in_copies_ = was_in_copies;
    if (work.size > 1 || OneIn(2)) groups_ = outer_groups;
    return ", 'steps': [" + steps + "]";
  }

  std::string Work(int depth) {
    const bool is_actor = OneIn(2);
    Made work{NewName("w"), 1 + Below(3)};
    std::string text = absl::StrCat("'op': '", is_actor ? "actor" : "task", "', 'name': '", work.name, "'");
    text += OneOf({", 'num_cpus': 1", ", 'num_cpus': 1", "", ", 'num_gpus': 1", ", 'num_cpus': 0",
                   ", 'num_cpus': 0, 'num_gpus': 1", ", 'num_cpus': 0, 'num_gpus': 0.5", ", 'num_cpus': 2"});
    text += Placement(work);
    if (OneIn(4)) text += is_actor ? ", 'max_restarts': 1" : ", 'max_retries': 0";
    if (OneIn(3)) text += OneOf({", 'duration': 5", ", 'duration': 10"});
    if (depth < 2 && work.size < 3 && OneIn(4)) text += Body(work, depth);
    work_.push_back(work);
    if (is_actor) actors_.push_back(work);
    return text;
  }

  std::string Job(int depth) {
    const Made job{NewName("j"), 1 + Below(2)};
    return absl::StrCat("'op': 'job', 'name': '", job.name, "', 'count': ", job.size,
                        OneIn(3) ? ", 'duration': 5" : "", Body(job, depth));
  }

  std::string Train() {
    const Made ranks{NewName("t"), 1 + Below(3)};
    work_.push_back({ranks.name + ".worker", ranks.size});
    ranks_.push_back({ranks.name + ".rank", ranks.size});
    return absl::StrCat(
        "'op': 'train', 'name': '", ranks.name, "', 'num_workers': ", ranks.size,
        ", 'version': ", 1 + Below(2),
        OneOf({"", ", 'use_gpu': true", ", 'placement_strategy': 'SPREAD'", ", 'duration': 5"}));
  }

  std::string Member(const Made& made) {
    return OneIn(2) ? absl::StrCat(made.name, "[", Below(made.size), "]") : made.name + "[*]";
  }

  // Empty if the step drawn has nothing to act on.
  std::string Action(int depth) {
    if (size_.has_devices && depth == 0 && !OneIn(3)) return DeviceAction(depth);
    const int kind = Below(20);
    const std::string victim = nodes_[Below(static_cast<int>(nodes_.size()))];
    if (kind < 4) return Group();
    if (kind < 10) return Work(depth);
    if (kind == 10 && depth == 0) return Job(depth);
    if (kind == 11 && depth < 2)
      return "'op': 'concurrent', 'steps': [" + absl::StrJoin(Steps(2, depth + 1, true), ", ") + "]";
    if (kind == 12 && !groups_.empty())
      return "'op': 'remove_placement_group', 'name': '" + Any(groups_).name + "'";
    if (kind == 13 && !actors_.empty()) {
      return absl::StrCat("'op': 'kill_actor', 'name': '", Member(Any(actors_)),
                          "', 'no_restart': ", depth == 0 && OneIn(2) ? "false" : "true");
    }
    if (kind == 14 && victim != nodes_[0])
      return absl::StrCat("'op': '", OneOf({"kill_node", "kill_node", "drain_node"}), "', 'name': '", victim,
                          "'");
    if (kind == 15 && !in_copies_) return "'op': 'add_node', " + Node(1 + Below(2));
    if (kind == 16 && (depth == 0 || in_copies_)) return "'op': 'advance', 'seconds': 5";
    if (kind == 17 && depth == 0) return Train();
    return "";
  }

  std::vector<std::string> Steps(int64_t count, int depth, bool concurrent = false) {
    std::vector<std::string> steps;
    while (std::ssize(steps) < count) {
      const size_t groups = groups_.size();
      const size_t work = work_.size();
      const std::string action = Action(depth);
      steps.push_back("{" + (action.empty() ? Work(depth) : action) + "}");
      if (!concurrent && OneIn(3) == (depth == 0)) {
        if (work_.size() > work)
          steps.push_back("{'op': 'wait', 'for': '" + work_.back().name + "'}");
        else if (groups_.size() > groups)
          steps.push_back("{'op': 'wait', 'for': '" + groups_.back().name +
                          OneOf({"'}", "', 'using': 'wait'}"}));
      }
      if (size_.expectations > 0 && OneIn(8)) steps.push_back(Expectation());
    }
    return steps;
  }

  std::string Expectation() {
    if (size_.has_devices && !OneIn(3)) return "{'op': 'expect', " + DeviceAssertion() + "}";
    std::vector<Made> placed = work_;
    placed.insert(placed.end(), groups_.begin(), groups_.end());
    placed.insert(placed.end(), ranks_.begin(), ranks_.end());
    if (placed.empty()) return "{'op': 'expect', 'of_node': '" + nodes_[0] + "', 'state': 'ALIVE'}";
    const std::string one = "'" + Member(Any(placed)) + "'";
    const std::string two = "[" + one + ", '" + Member(Any(placed)) + "']";
    std::vector<std::string> assertions = {"'same_node': " + two,
                                           "'distinct_nodes': " + one,
                                           "'of': " + one + ", 'node': '" + Any(nodes_) + "'",
                                           "'of': " + two + ", 'max_nodes': 2",
                                           "'of': " + one + ", 'gpu_ids': [0]",
                                           "'distinct_gpus': " + two,
                                           "'same_label': " + two + ", 'label': 'zone'",
                                           "'of': " + one + ", 'same_node_blocks': 2",
                                           "'of': " + one + ", 'node_free': {'CPU': {'>': 0}}"};
    if (!work_.empty()) {
      const std::string of = "'of': '" + Member(Any(work_)) + "', ";
      assertions.insert(assertions.end(), {of + "'state': 'RUNNING'", of + "'state': 'PENDING'",
                                           of + "'state': 'FINISHED'", of + "'waited': 0"});
    }
    if (!groups_.empty())
      assertions.push_back("'of': '" + Any(groups_).name + "', 'state': '" + OneOf({"CREATED", "PENDING"}) +
                           "'");
    return "{'op': 'expect', " + Any(assertions) + "}";
  }

  const std::vector<uint8_t>& bytes_;
  ScenarioSize size_;
  size_t next_ = 0;
  int names_ = 0;
  bool in_copies_ = false;
  std::vector<std::string> nodes_;
  std::vector<Made> groups_;
  std::vector<Made> work_;
  std::vector<Made> actors_;
  std::vector<Made> ranks_;
  std::vector<Made> host_jobs_;
};

}  // namespace

int SettingOr(const char* variable, int fallback) {
  const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): tests run one at a time.
  return text == nullptr ? fallback : std::stoi(text);
}

std::string RandomScenario(const std::vector<uint8_t>& bytes, const ScenarioSize& size) {
  return ScenarioDrawer(bytes, size).Draw();
}

void ForRandomScenarios(int cases, const ScenarioSize& size,
                        const std::function<std::string(const std::string&)>& property) {
  constexpr size_t kBytes = 240;
  rc::detail::TestParams parameters;
  parameters.seed = SettingOr("PGSIM_PROPERTY_SEED", 1);
  parameters.maxSuccess = cases * SettingOr("PGSIM_PROPERTY_FACTOR", 1);
  std::string last_failure;
  const auto result = rc::detail::checkTestable(
      [&] {
        const auto byte = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint8_t>());
        const std::string text =
            RandomScenario(*rc::gen::container<std::vector<uint8_t>>(kBytes, byte), size);
        std::string fault;
        try {
          fault = property(text);
        } catch (const std::runtime_error& error) {
          fault = error.what();
        }
        if (!fault.empty()) last_failure = fault + "\n" + text;
        RC_ASSERT(fault.empty());
      },
      rc::detail::TestMetadata(), parameters);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << last_failure;
}

}  // namespace pgsim::sim
