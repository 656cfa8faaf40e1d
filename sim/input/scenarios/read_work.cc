#include <algorithm>
#include <utility>

#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/input/scenarios/read_step.h"

namespace pgsim::sim {
namespace {

std::vector<std::string> GroupFields() {
  return {"placement_group", "bundle_index", "placement_group_bundle_index", "capture_child_tasks",
          "placement_group_capture_child_tasks"};
}

bool HasAny(const Input& map, const std::vector<std::string>& keys) {
  return std::any_of(keys.begin(), keys.end(),
                     [&](const std::string& key) { return map.value().Find(key) != nullptr; });
}

void ReadGroupOptions(const Fields& fields, const std::string& prefix, WorkStep& work) {
  work.index_field =
      prefix + (fields["placement_group_bundle_index"] ? "placement_group_bundle_index" : "bundle_index");
  if (const auto group = fields["placement_group"]) {
    work.group = ReadRef(*group);
  } else if (HasAny(fields.input(), {"placement_group"})) {
    work.no_group = true;
  }
  if (const auto index = fields.Either("bundle_index", "placement_group_bundle_index")) {
    work.each_bundle = index->value().text == "each";
    if (!work.each_bundle && index->value().text.find_first_not_of("-0123456789.") != std::string::npos) {
      index->FailType("an index, -1 or \"each\"");
    }
    if (!work.each_bundle) work.bundle_index = index->Integer(INT32_MIN, INT32_MAX);
    if (work.each_bundle && work.count)
      index->Fail("\"each\" already makes one for every bundle; drop \"count\"");
  }
  if (const auto capture = fields.Either("capture_child_tasks", "placement_group_capture_child_tasks")) {
    work.capture = capture->Flag();
  }
}

void ReadStrategy(const Input& input, WorkStep& work) {
  if (!input.is_map()) {
    const std::string word = input.Text();
    work.scheduling = {.policy = word == "SPREAD" ? WorkPolicy::kSpread : WorkPolicy::kDefault};
    if (word != "SPREAD" && word != "DEFAULT") {
      work.rejection = {"scheduling-strategy",
                        "scheduling_strategy must be \"DEFAULT\", \"SPREAD\" or a strategy object, not " +
                            Quoted(word) + DidYouMean(word, {"DEFAULT", "SPREAD"})};
    }
  } else if (HasAny(input, GroupFields())) {
    if (work.group || work.capture || work.each_bundle || work.bundle_index != -1) {
      input.Fail("the placement group's options are given both here and beside it");
    }
    work.no_group = true;
    ReadGroupOptions(Fields(input, GroupFields()), "scheduling_strategy.", work);
  } else if (const auto wish = input.Find("soft"); HasAny(input, {"hard"}) || (wish && wish->is_map())) {
    const Fields fields(input, {"hard", "soft"});
    SchedulingSpec& scheduling = work.scheduling.emplace(SchedulingSpec{.policy = WorkPolicy::kLabels});
    if (const auto hard = fields["hard"]) scheduling.hard = hard->Texts();
    if (const auto soft = fields["soft"]) scheduling.soft = soft->Texts();
  } else {
    const Fields fields(input, {"node_id", "soft", "_spill_on_unavailable", "_fail_on_unavailable"});
    work.target.node = ReadRef(fields.Required("node_id"));
    work.scheduling = {
        .policy = WorkPolicy::kAffinity,
        .affinity = {fields.Required("soft").Flag(), fields.FlagOr("_spill_on_unavailable", false),
                     fields.FlagOr("_fail_on_unavailable", false)}};
  }
}

void ReadRequest(const Fields& fields, WorkStep& work) {
  work.num_cpus = fields.QuantityIfSet("num_cpus");
  work.num_gpus = fields.QuantityIfSet("num_gpus");
  work.memory = fields.QuantityIfSet("memory");
  if (const auto resources = fields["resources"]) work.resources = resources->Quantities();
  if (const auto type = fields["accelerator_type"]) work.accelerator_type = type->Text();
  if (const auto selector = fields["label_selector"]) work.selector = selector->Texts();
  if (const auto fallbacks = fields["fallback_strategy"]) {
    for (const Input& fallback : fallbacks->Items()) {
      work.fallbacks.push_back(Fields(fallback, {"label_selector"}).Required("label_selector").Texts());
    }
  }
}

}  // namespace

std::vector<std::string> WorkFields(WorkKind kind) {
  std::vector<std::string> fields = {"name", "count", "steps", "duration"};
  if (kind == WorkKind::kJob) return fields;
  fields.insert(fields.end(), {"num_cpus", "num_gpus", "memory", "resources", "accelerator_type",
                               "scheduling_strategy", "label_selector", "fallback_strategy", "function"});
  for (std::string& field : GroupFields()) fields.push_back(std::move(field));
  if (kind == WorkKind::kActor) {
    fields.insert(fields.end(), {"max_restarts", "lifetime", "entrypoint"});
  } else {
    fields.emplace_back("max_retries");
  }
  return fields;
}

WorkStep ReadWork(WorkKind kind, const Fields& fields, const ReadOptions& options) {
  WorkStep work{{.kind = kind, .name = fields.Name(), .function = fields.TextOr("function", "")}};
  if (const auto count = fields["count"]) work.count = count->Integer(0, kMaxWork);
  ReadRequest(fields, work);
  ReadGroupOptions(fields, "", work);
  if (const auto strategy = fields["scheduling_strategy"]) ReadStrategy(*strategy, work);
  if (const auto retries = fields.Either("max_retries", "max_restarts"))
    work.retries = retries->Integer(INT32_MIN, INT32_MAX);
  if (const auto lifetime = fields["lifetime"]) work.lifetime = lifetime->Text();
  if (const auto duration = fields["duration"]) work.duration = duration->Seconds();
  if (const auto steps = fields["steps"]) work.steps = ReadSteps(*steps, options);
  work.is_entrypoint = fields.FlagOr("entrypoint", false);
  if (work.is_entrypoint && work.HasCopies())
    fields.Required("entrypoint").Fail("an entrypoint has no copies");
  if (work.scheduling && (work.each_bundle || work.bundle_index != -1 || work.capture)) {
    fields.input().Fail(
        "bundle_index and capture_child_tasks belong to a placement group, not to this scheduling_strategy");
  }
  return work;
}

}  // namespace pgsim::sim
