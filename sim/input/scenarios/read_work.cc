#include <algorithm>

#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/input/scenarios/read_step.h"
#include "sim/scenario/frameworks/actor_options.h"

namespace pgsim::sim {
namespace {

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

void ReadStrategy(const Fields& options, const Input& input, WorkStep& work) {
  if (!input.is_map()) {
    const std::string word = input.Text();
    work.scheduling = {.policy = word == "SPREAD" ? WorkPolicy::kSpread : WorkPolicy::kDefault};
    if (word != "SPREAD" && word != "DEFAULT") {
      work.rejection = {"scheduling-strategy",
                        "scheduling_strategy must be \"DEFAULT\", \"SPREAD\" or a strategy object, not " +
                            Quoted(word) + DidYouMean(word, {"DEFAULT", "SPREAD"})};
    }
  } else if (HasAny(input, KeysOf(options.TableOf("group_strategy")))) {
    if (work.group || work.capture || work.each_bundle || work.bundle_index != -1) {
      input.Fail("the placement group's options are given both here and beside it");
    }
    work.no_group = true;
    ReadGroupOptions(Fields(input, options.TableOf("group_strategy")), "scheduling_strategy.", work);
  } else if (const auto wish = input.Find("soft"); HasAny(input, {"hard"}) || (wish && wish->is_map())) {
    const Fields fields(input, options.TableOf("label_strategy"));
    SchedulingSpec& scheduling = work.scheduling.emplace(SchedulingSpec{.policy = WorkPolicy::kLabels});
    if (const auto hard = fields["hard"]) scheduling.hard = hard->Texts();
    if (const auto soft = fields["soft"]) scheduling.soft = soft->Texts();
  } else {
    const Fields fields(input, options.TableOf("affinity_strategy"));
    work.target.node = ReadRef(fields.Get("node_id"));
    work.scheduling = {.policy = WorkPolicy::kAffinity,
                       .affinity = {fields.Get("soft").Flag(), fields.Get("_spill_on_unavailable").Flag(),
                                    fields.Get("_fail_on_unavailable").Flag()}};
  }
}

void ReadLabelSelectors(const Fields& fields, WorkStep& work) { ReadSelector(fields, work); }

}  // namespace

StepBody ReadWork(WorkKind kind, const Fields& fields, const ReadOptions& options) {
  WorkStep work{{.kind = kind, .name = fields.Name(), .function = fields.TextIfSet("function")}};
  if (const auto count = fields["count"]) work.count = count->Integer(0, kMaxWork);
  ReadRequest(fields, work);
  ReadLabelSelectors(fields, work);
  ReadGroupOptions(fields, "", work);
  if (const auto strategy = fields["scheduling_strategy"]) ReadStrategy(fields, *strategy, work);
  if (const auto retries = fields.Either("max_retries", "max_restarts"))
    work.retries = retries->Integer(INT32_MIN, INT32_MAX);
  if (const auto lifetime = fields["lifetime"]) work.lifetime = lifetime->Text();
  if (const auto duration = fields["duration"]) work.duration = duration->Seconds();
  if (const auto steps = fields["steps"]) work.steps = ReadSteps(*steps, options);
  work.is_entrypoint = kind == WorkKind::kActor && fields.Get("entrypoint").Flag();
  work.seen_waiting = kind != WorkKind::kJob && fields.Get("seen_waiting").Flag();
  work.is_live = work.seen_waiting || (kind != WorkKind::kJob && fields.Get("live").Flag());
  if (work.is_entrypoint && work.HasCopies()) fields.Get("entrypoint").Fail("an entrypoint has no copies");
  if (work.scheduling && (work.each_bundle || work.bundle_index != -1 || work.capture)) {
    fields.input().Fail(
        "bundle_index and capture_child_tasks belong to a placement group, not to this scheduling_strategy");
  }
  return work;
}

}  // namespace pgsim::sim
