#include "tests/support/near_proofs.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "sim/base/hash.h"

namespace pgsim::sim {
namespace {

// Writes JSON with single quotes. Draws stand in braces, where every compiler keeps their order.
class NearProofDrawer {
 public:
  NearProofDrawer(ProofTopic topic, uint64_t seed)
      : topic_(topic),
        draws_(DigestOf(topic, seed).low),
        has_gpus_(topic == ProofTopic::kInvariants || Odds(50)) {}

  std::string Draw() {
    std::string text =
        Join({"{'nodes': [", Nodes(), "], 'steps': [", absl::StrJoin(OwnSteps(), ", "), "]",
              Maybe(30, ", 'ray': '2.54'"), Maybe(20, ", 'settled': true"), Maybe(3, ", 'horizon': 6")});
    if (grows_) text += Maybe(25, Join({", 'max_workers': ", Number(1, 2)}));
    return absl::StrReplaceAll(text + "}", {{"'", "\""}});
  }

 private:
  using Texts = std::vector<std::string>;
  // What the steps so far have made, for later ones to name.
  struct Made {
    Texts groups;
    Texts actors;
    Texts all;
  };

  static std::string Join(const Texts& parts) { return absl::StrJoin(parts, ""); }
  int Below(size_t bound) { return static_cast<int>(draws_.Next() % bound); }
  bool Odds(int percent) { return Below(100) < percent; }
  std::string Number(int least, int most) { return absl::StrCat(least + Below(most - least + 1)); }
  std::string Any(const Texts& texts) { return texts[Below(texts.size())]; }
  std::string Maybe(int percent, const std::string& text) { return Odds(percent) ? text : ""; }
  std::string NewName() { return absl::StrCat("x", ++names_); }

  std::string Nodes() {
    const bool is_about_ranks = topic_ == ProofTopic::kInvariants;
    grows_ = topic_ == ProofTopic::kNodes && Odds(55);
    Texts nodes;
    for (const std::string name : {"h", "a", "b"}) {
      if (name != "h" && !(name == "a" && topic_ == ProofTopic::kNodes) && Odds(name == "a" ? 20 : 65))
        continue;
      const bool is_pool = grows_ && name != "h" && Odds(85);
      const std::string count = name == "h" ? "1" : is_pool ? Number(0, 1) : Number(1, 2);
      if (name != "h" && count != "0") workers_.push_back(name + "-0");
      const bool has_no_cpu = name == "h" && Odds(topic_ == ProofTopic::kNodes ? 60 : 10);
      nodes.push_back(
          Join({"{'name': '", name, "', 'count': ", count, ", 'labels': {'zone': '", Any({"p", "q"}),
                "'}, 'resources': {'CPU': ", has_no_cpu ? "0" : Number(is_about_ranks ? 3 : 1, 6),
                has_gpus_ && !has_no_cpu ? ", 'GPU': " + Any({"0", "1", "2", "2", "3", "4"}) : "", "}",
                is_pool ? Join({", 'max_count': ", Number(1, 3),
                                ", 'boot_time': 2, 'idle_timeout': ", Any({"1", "300"}),
                                Maybe(12, Any({", 'autoscaler_resources': {'CPU': 1}",
                                               ", 'autoscaler_labels': {'zone': 'q'}"}))})
                        : "",
                is_about_ranks ? Maybe(85, Join({", 'ip': '192.0.2.", Number(1, 9),
                                                 name == "h"   ? "0'"
                                                 : name == "a" ? "2'"
                                                               : "5'"}))
                               : "",
                "}"}));
    }
    return absl::StrJoin(nodes, ", ");
  }

  std::string Gpus() { return Any({"1", "1", "1", "2", "0.5", "0.5", "0.25", "0.6", "0.4"}); }

  std::string Bundle() {
    const std::string cpus = "'CPU': " + Any({"1", "1", "2", "2", "3", grows_ ? "0.1" : "0.5"});
    return has_gpus_ && Odds(65) ? Join({"{", Maybe(50, cpus + ", "), "'GPU': ", Gpus(), "}"})
                                 : "{" + cpus + "}";
  }

  std::string Group(Made& made) {
    const std::string name = NewName();
    made.groups.push_back(name);
    made.all.push_back(name);
    Texts bundles = {Bundle()};
    for (int more = Below(3); more > 0; --more) bundles.push_back(Odds(65) ? bundles[0] : Bundle());
    Texts selectors;
    for (size_t left = Odds(10) ? bundles.size() : 0; left > 0; --left)
      selectors.push_back(Any({"{}", "{'zone': 'p'}", "{'zone': 'q'}"}));
    return Join(
        {"{'op': 'placement_group', 'name': '", name, "', 'bundles': [", absl::StrJoin(bundles, ", "), "], ",
         Odds(4)
             ? "'topology_strategy': {'zone': 'STRICT_PACK'}"
             : Join({"'strategy': '", Any({"PACK", "PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"}), "'"}),
         selectors.empty() ? "" : Join({", 'bundle_label_selector': [", absl::StrJoin(selectors, ", "), "]"}),
         Maybe(4, ", 'lifetime': 'detached'"), Maybe(4, ", 'ray_name': 'one'"), "}"});
  }

  std::string Placement(const Made& made) {
    if (!made.groups.empty() && Odds(topic_ == ProofTopic::kBundles ? 90 : 40)) {
      return Join({", 'placement_group': '", Any(made.groups), "'",
                   Odds(20) ? ", 'bundle_index': 'each'"
                            : Join({", 'count': ", Number(1, 3), Maybe(40, ", 'bundle_index': 0")}),
                   Maybe(30, ", 'capture_child_tasks': true"),
                   Maybe(4, ", 'label_selector': {'zone': 'p'}")});
    }
    const std::string with_fallback =
        ", 'label_selector': {'zone': 'p'}, 'fallback_strategy': [{'label_selector': {'zone': 'q'}}]";
    const std::string node = workers_.empty() || Odds(50) ? "h-0" : Any(workers_);
    return Join({", 'count': ", Any({"1", "1", "2", "2", "3", "4"}),
                 Maybe(30, Any({", 'scheduling_strategy': 'SPREAD'", ", 'label_selector': {'zone': 'p'}",
                                with_fallback,
                                Join({", 'scheduling_strategy': {'node_id': '", node, "', 'soft': ",
                                      Any({"true", "false", "true, '_spill_on_unavailable': true",
                                           "false, '_fail_on_unavailable': true"}),
                                      "}"}),
                                ", 'label_selector': {'ray.io/node-id': '" + node + "'}"}))});
  }

  std::string Work(Made& made, int depth) {
    const bool is_task = Odds(50);
    const std::string name = NewName();
    const bool is_parent = depth < 2 && Odds(topic_ == ProofTopic::kLifetimes ? 25
                                             : topic_ == ProofTopic::kRoom    ? 0
                                                                              : 10);
    const std::string text = Join(
        {"{'op': '", is_task ? "task" : "actor", "', 'name': '", name, "'",
         Maybe(85, ", 'num_cpus': " + Any({"0", "1", "1", "1", "2", "0.5"})),
         has_gpus_ ? Maybe(45, ", 'num_gpus': " + Gpus()) : "", Placement(made),
         Maybe(is_task ? 55 : 30, ", 'duration': " + Any({"0", "1", "1", "5"})),
         Maybe(topic_ == ProofTopic::kNodes ? 60 : 15,
               Join({is_task ? ", 'max_retries': " : ", 'max_restarts': ", Any({"0", "1", "-1", "-1"})})),
         is_task ? "" : Maybe(5, ", 'lifetime': 'detached'"), is_parent ? Body(made, depth) : "", "}"});
    if (!is_task) made.actors.push_back(name);
    made.all.push_back(name);
    return text;
  }

  std::string Job(Made& made, int depth) {
    const std::string name = NewName();
    const std::string text = Join({"{'op': 'job', 'name': '", name, "', 'count': ", Number(1, 2),
                                   Maybe(30, ", 'duration': 3"), Body(made, depth), "}"});
    made.all.push_back(name);
    return text;
  }

  std::string Body(const Made& outer, int depth) {
    Made made{.groups = Odds(50) ? outer.groups : Texts()};
    if (Odds(10)) made = outer;
    Texts steps = Steps(1 + Below(depth == 0 ? 3 : 2), made, depth + 1);
    if (!made.all.empty() && Odds(50)) steps.push_back(WaitFor(made.all));
    return ", 'steps': [" + absl::StrJoin(steps, ", ") + "]";
  }

  std::string WaitFor(const Texts& names) {
    return Join({"{'op': 'wait', 'for': ['", absl::StrJoin(names, "', '"), "']",
                 Maybe(25, ", 'using': 'wait'"), "}"});
  }

  std::string Framework() {
    const std::string begin = "{'name': '" + NewName() + "', 'op': ";
    const std::string end = Maybe(40, ", 'duration': 5") + "}";
    switch (Below(6)) {
      case 0:
        return Join(
            {begin, "'tune', 'num_samples': 2, 'bundles': [", Bundle(), Maybe(50, ", " + Bundle()), "]}"});
      case 1:
        return Join({begin, "'train', 'version': ", Any({"1", "1", "2"}), ", 'num_workers': ", Number(1, 3),
                     ", 'use_gpu': ", Any({"true", "false"}), ", 'placement_strategy': '",
                     Any({"PACK", "SPREAD"}), "'", end});
      case 2:
        return Join({begin, "'vllm', 'tensor_parallel_size': ", Number(1, 3),
                     Maybe(50, ", 'version': '0.15.1'"), end});
      case 3:
        return Join({begin, "'serve', 'num_replicas': ", Number(1, 2),
                     ", 'engine_kwargs': {'tensor_parallel_size': 2}", end});
      default:
        ranks_ = absl::StrCat("x", names_, ".rank");
        return Join({begin, "'verl', 'nnodes': ", Number(1, 3), ", 'n_gpus_per_node': ", Number(1, 2),
                     ", 'max_colocate_count': 1, 'tensor_model_parallel_size': 1", VerlHelpers(),
                     Maybe(15, ", 'duration': 5"), "}"});
    }
  }

  // The runner's CPU, storage units that are dealt round the nodes, or a replica that comes after the pool.
  std::string VerlHelpers() {
    if (Odds(45)) return ", 'version': '0.8.0'";
    return Join(
        {", 'transfer_queue.backend.SimpleStorage.num_data_storage_units': ", Number(1, 3),
         Maybe(30, ", 'transfer_queue.backend.SimpleStorage.required_node_resource': 'GPU'"),
         Maybe(30,
               ", 'trainer.v1.trainer_mode': 'separate_async', 'actor_rollout_ref.rollout.nnodes': 1, "
               "'actor_rollout_ref.rollout.n_gpus_per_node': 2, 'data_parallel_size': 2, "
               "'actor_rollout_ref.hybrid_engine': false")});
  }

  std::string Expectation(const Made& made) {
    if (!ranks_.empty() && (made.all.empty() || Odds(70)))
      return Join({"{'op': 'expect', ", Any({"'label': 'zone', 'same_label'", "'same_node'"}), ": '", ranks_,
                   "[0:2]'}"});
    const std::string name = Any(made.all);
    const bool is_group = std::ranges::count(made.groups, name) > 0;
    if (Odds(45))
      return Join({"{'op': 'expect', '", Any({"same_node", "same_node", "same_gpu"}), "': '", name, "[*]'}"});
    return Join({"{'op': 'expect', 'of': '", name, "', 'state': '",
                 is_group ? Any({"CREATED", "CREATED", "PENDING"})
                          : Any({"RUNNING", "RUNNING", "FINISHED", "PENDING"}),
                 "'}"});
  }

  std::string Maker(Made& made, int depth) {
    const bool is_about_lives = topic_ == ProofTopic::kLifetimes;
    if (depth < 2 && Odds(depth > 0 ? 5 : is_about_lives ? 50 : 15)) return Job(made, depth);
    if (topic_ == ProofTopic::kInvariants && depth < 2 && Odds(35)) return Framework();
    return Odds(topic_ == ProofTopic::kBundles ? 5 : 35) ? Group(made) : Work(made, depth);
  }

  Texts Steps(int count, Made& made, int depth) {
    const int ending = topic_ == ProofTopic::kLifetimes ? 25 : 6;
    Texts steps;
    for (; count > 0; --count) {
      const size_t before = made.all.size();
      steps.push_back(
          Odds(8) ? Join({"{'op': 'concurrent', 'steps': [", Maker(made, 2), ", ", Maker(made, depth), "]}"})
                  : Maker(made, depth));
      if (made.all.size() > before && Odds(depth > 0 ? 65 : 20)) steps.push_back(WaitFor({made.all.back()}));
      if (Odds(8)) steps.push_back("{'op': 'advance', 'seconds': " + Any({"0", "2"}) + "}");
      if (!made.groups.empty() && Odds(ending))
        steps.push_back("{'op': 'remove_placement_group', 'name': '" + Any(made.groups) + "'}");
      if (!made.actors.empty() && Odds(ending))
        steps.push_back(Join({"{'op': 'kill_actor', 'name': '", Any(made.actors), Maybe(20, "[0]"), "'}"}));
      if (topic_ == ProofTopic::kInvariants && (!made.all.empty() || !ranks_.empty()) && Odds(50))
        steps.push_back(Expectation(made));
      if (topic_ == ProofTopic::kNodes && !workers_.empty() && Odds(grows_ ? 3 : 45))
        steps.push_back("{'op': 'kill_node', 'name': '" + Any(workers_) + "'}");
    }
    return steps;
  }

  Texts OwnSteps() {
    Made made;
    const std::string group = topic_ == ProofTopic::kBundles ? Group(made) : "";
    Texts steps =
        Steps(1 + Below(topic_ == ProofTopic::kRoom || topic_ == ProofTopic::kBundles ? 3 : 2), made, 0);
    if (!group.empty()) steps.insert(steps.begin(), group);
    return steps;
  }

  ProofTopic topic_;
  Draws draws_;
  bool has_gpus_;
  bool grows_ = false;
  int names_ = 0;
  Texts workers_;
  std::string ranks_;
};

}  // namespace

std::string ScenarioNearProof(ProofTopic topic, uint64_t seed) { return NearProofDrawer(topic, seed).Draw(); }

}  // namespace pgsim::sim
