// An edit that ties all the work of a group to bundles, so that none takes another's room.
#include <algorithm>
#include <map>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/explain/edits.h"
#include "sim/explain/step_tree.h"
#include "sim/scenario/written_step.h"

namespace pgsim::sim {
namespace {

// More would be no help to read.
constexpr int32_t kMostTiedSingly = 32;

struct Seats {
  const WorkPlan* plan = nullptr;
  std::vector<int> bundles;  // For each copy.
};

// The largest work first, each in the smallest bundle that has room. Empty if some finds none.
std::vector<Seats> SeatAll(const Program& program, const GroupPlan& group) {
  std::vector<Demand> left;
  left.reserve(group.request.size());
  for (int32_t bundle = 0; bundle < group.request.size(); ++bundle)
    left.push_back(group.request.bundle(bundle).demand);
  const auto take = [&](const WorkPlan& plan, int32_t bundle) {
    for (Need& has : left[bundle]) has.amount -= AmountIn(plan.held, has.resource);
  };
  // The share of the bundle that the work takes of its scarcest resource; above 1 if it does not fit.
  const auto share = [&](const WorkPlan& plan, int32_t bundle) {
    double most = 0;
    for (const Need& need : plan.placement) {
      const Amount has = AmountIn(left[bundle], need.resource);
      most = std::max(most, has <= 0 ? 2 : ToDouble(need.amount) / ToDouble(has));
    }
    return most;
  };
  std::vector<Seats> all;
  for (const PlanId id : program.users[group.id]) {
    const WorkPlan& plan = program.plans[id];
    if (plan.BundleOf(plan.first) == kAnyBundle) {
      if (!plan.step->generated && !plan.held.empty()) all.push_back({&plan});
      continue;
    }
    for (WorkId copy = plan.first; copy < plan.first + plan.count && !plan.rejection; ++copy)
      take(plan, plan.BundleOf(copy));
  }
  std::vector<int32_t> bundles(left.size());
  std::iota(bundles.begin(), bundles.end(), 0);
  std::vector<Seats*> in_turn;
  in_turn.reserve(all.size());
  for (Seats& seats : all) in_turn.push_back(&seats);
  std::ranges::stable_sort(in_turn, {}, [&](const Seats* seats) {
    return std::ranges::count_if(bundles, [&](int32_t bundle) { return share(*seats->plan, bundle) <= 1; });
  });
  for (Seats* seats : in_turn) {
    if (seats->plan->count > kMostTiedSingly) return {};
    while (std::ssize(seats->bundles) < seats->plan->count) {
      const int32_t best = *std::ranges::max_element(bundles, {}, [&](int32_t bundle) {
        return share(*seats->plan, bundle) > 1 ? -1 : share(*seats->plan, bundle);
      });
      if (share(*seats->plan, best) > 1) return {};
      take(*seats->plan, best);
      seats->bundles.push_back(best);
    }
  }
  return all;
}

bool NeedsAStepEach(const Seats& seats) {
  return std::ranges::count(seats.bundles, seats.bundles.front()) < std::ssize(seats.bundles);
}

std::string NameOfCopy(const std::string& name, size_t copy) { return absl::StrCat(name, "-", copy); }

void RenameCopies(const std::map<std::string, std::vector<std::string>>& names, std::vector<Ref>& refs,
                  Draft& draft) {
  if (std::ranges::none_of(refs, [&](const Ref& ref) { return names.contains(ref.text); })) return;
  std::vector<Ref> renamed;
  Value list{.kind = Value::Kind::kList};
  for (const Ref& ref : refs) {
    for (const std::string& text : names.contains(ref.text) ? names.at(ref.text) : std::vector{ref.text}) {
      renamed.push_back({text, ref.location});
      list.items.push_back(ValueOfText(text));
    }
  }
  const std::string& path = refs.front().location.path;
  draft.Record({.path = path.ends_with(']') ? path.substr(0, path.rfind('[')) : path}, "", JsonOf(list));
  refs = std::move(renamed);
}

// Each copy becomes a step, since a step has one index.
void SplitIntoCopies(const Seats& seats, Draft& draft, std::vector<Step>& list, ptrdiff_t position) {
  const WorkStep& spec = seats.plan->spec();
  const Step whole = list[position];
  list.erase(list.begin() + position);
  for (size_t copy = seats.bundles.size(); copy-- > 0;) {
    Step step = whole;
    auto& work = std::get<WorkStep>(step.action);
    work.name = NameOfCopy(spec.name, copy);
    work.count.reset();
    work.bundle_index = seats.bundles[copy];
    Value written = whole.written->value;
    Put(written, "name", ValueOfText(work.name));
    Put(written, "count", {});
    Put(written, spec.index_field, ValueOfNumber(work.bundle_index));
    draft.Record(whole.location, "", JsonOf(written), copy + 1 < seats.bundles.size());
    list.insert(list.begin() + position, std::move(step));
  }
}

void TieAll(const std::vector<Seats>& all, Draft& draft) {
  std::vector<std::string> parts;
  std::map<std::string, std::vector<std::string>> names;
  std::map<const Step*, const Seats*> split;
  for (const Seats& seats : all) {
    const WorkStep& spec = seats.plan->spec();
    if (!NeedsAStepEach(seats)) {
      draft.WorkFor(*seats.plan).bundle_index = seats.bundles.front();
      draft.Record(seats.plan->step->location, spec.index_field, std::to_string(seats.bundles.front()));
      parts.push_back(absl::StrCat(seats.bundles.front(), " for ", spec.name));
      continue;
    }
    parts.push_back(absl::StrCat(absl::StrJoin(seats.bundles, ","), " for the copies of ", spec.name));
    split[&draft.StepFor(seats.plan->step)] = &seats;
    for (size_t copy = 0; copy < seats.bundles.size(); ++copy) {
      names[spec.name].push_back(NameOfCopy(spec.name, copy));
      names[absl::StrCat(spec.name, "[", copy, "]")] = {NameOfCopy(spec.name, copy)};
    }
  }
  draft.Say("give each a bundle index: " + ListOf(parts));
  std::vector<const Step*> in_order;
  ForEachStep(draft.scenario().steps, [&](Step& step) {
    if (split.contains(&step)) in_order.push_back(&step);
    if (auto* wait = std::get_if<WaitStep>(&step.action)) RenameCopies(names, wait->targets, draft);
    if (auto* expect = std::get_if<ExpectStep>(&step.action)) {
      for (AssertionSpec& assertion : expect->assertions) RenameCopies(names, assertion.subjects, draft);
    }
  });
  if (in_order.empty()) return;
  std::vector<Step>& list = ListWith(draft.scenario(), in_order.front());
  std::vector<std::pair<ptrdiff_t, const Seats*>> places;
  for (const Step* step : in_order) {
    if (&ListWith(draft.scenario(), step) != &list) return draft.Spoil();
    places.emplace_back(step - list.data(), split.at(step));
  }
  // From the last, so that each position and path still holds.
  for (size_t at = places.size(); at-- > 0;)
    SplitIntoCopies(*places[at].second, draft, list, places[at].first);
}

}  // namespace

void AddSeatingEdit(const Program& program, const GroupPlan& group, std::vector<Edit>& edits) {
  if (std::ssize(program.users[group.id]) > kMostTiedSingly) return;
  std::vector<Seats> all = SeatAll(program, group);
  const auto is_beyond_it = [](const Seats& seats) {
    return seats.bundles.empty() ||
           (NeedsAStepEach(seats) && (!seats.plan->step->written || !seats.plan->bodies.empty()));
  };
  if (all.empty() || std::ranges::any_of(all, is_beyond_it)) return;
  edits.push_back({"bundle-index", 1, [all = std::move(all)](Draft& draft, int) { TieAll(all, draft); }});
}

}  // namespace pgsim::sim
