// Edits to the order in which things start, and to where they are started from.
#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/explain/edits.h"
#include "sim/explain/step_tree.h"
#include "sim/scenario/written_step.h"

namespace pgsim::sim {
namespace {

// The steps that hold two steps, or are them, and stand in one list.
struct Neighbours {
  const Step* holder = nullptr;
  const Step* stuck = nullptr;
  const Step* parent = nullptr;
};

std::optional<Neighbours> NeighboursOf(const World& world, const Party& holder, const Step* stuck) {
  const Scenario& scenario = *world.program->scenario;
  const Step& holding = StepOf(world, {holder.group, holder.work});
  // What a live cluster already has cannot start later.
  if (holder.group != kNone && !world.GroupPlanOf(holder.group).starts_on.empty()) return std::nullopt;
  const auto* work = std::get_if<WorkStep>(&holding.action);
  if (work != nullptr && (work->is_entrypoint || work->is_live)) return std::nullopt;
  const std::vector<const Step*> first = ChainTo(scenario, &holding);
  const std::vector<const Step*> second = ChainTo(scenario, stuck);
  const auto [a, b] = std::ranges::mismatch(first, second);
  if (a == first.end() || b == second.end()) return std::nullopt;
  for (const Step* step : {*a, *b}) {
    if (step->generated || step->written == nullptr || NameOfStep(*step).empty()) return std::nullopt;
  }
  return Neighbours{*a, *b, a == first.begin() ? nullptr : *(a - 1)};
}

// To move past anything else would only dodge it.
bool CanBePassed(const Step& step) {
  return !NameOfStep(step).empty() || std::holds_alternative<WaitStep>(step.action) ||
         std::holds_alternative<ExpectStep>(step.action) ||
         std::holds_alternative<AdvanceStep>(step.action) ||
         std::holds_alternative<ConcurrentStep>(step.action);
}

// Those that its work runs in.
std::set<std::string> GroupsOf(const Step& outer) {
  std::set<std::string> groups;
  const std::span<const Step> alone(&outer, 1);
  ForEachStep(alone, [&](const Step& step) {
    const auto* work = std::get_if<WorkStep>(&step.action);
    if (work != nullptr && work->group) groups.insert(work->group->text);
  });
  return groups;
}

// Positions from `first`: those of `last` and the groups that it runs in, and then the others.
std::vector<ptrdiff_t> OrderWithLastFirst(const Step* first, const Step* last, ptrdiff_t& moved) {
  const std::set<std::string> groups = GroupsOf(*last);
  std::vector<ptrdiff_t> order;
  for (ptrdiff_t at = 0; first + at <= last; ++at) order.push_back(at);
  const auto stay = std::ranges::stable_partition(
      order, [&](ptrdiff_t at) { return first + at == last || groups.contains(NameOfStep(first[at])); });
  moved = stay.begin() - order.begin();
  return order;
}

std::string StartFirstText(const Neighbours& steps, bool waits) {
  return absl::StrCat("start ", NameOfStep(*steps.stuck), waits ? ", and wait for it," : "", " before ",
                      NameOfStep(*steps.holder));
}

Edit StartFirstEdit(const Neighbours& steps, bool waits) {
  return {"start-first", 1, [steps, waits](Draft& draft, int) {
            ptrdiff_t moved = 0;
            const std::vector<ptrdiff_t> order = OrderWithLastFirst(steps.holder, steps.stuck, moved);
            Step* first = &draft.StepFor(steps.holder);
            std::vector<Step>& list = ListWith(draft.scenario(), first);
            std::vector<Step> before(first, first + order.size());
            const bool is_one_file = std::ranges::all_of(
                before, [](const Step& step) { return step.written && !step.location.path.empty(); });
            for (ptrdiff_t at = 0; at < std::ssize(order); ++at) {
              first[at] = std::move(before[order[at]]);
              if (is_one_file) draft.Record(steps.holder[at].location, "", JsonOf(first[at].written->value));
            }
            draft.Say(StartFirstText(steps, waits));
            if (!waits) return;
            const std::vector<std::string> names = {NameOfStep(*steps.stuck)};
            if (is_one_file) draft.Record(steps.holder[moved].location, "", JsonOfWait(names), true);
            list.insert(list.begin() + (first - list.data()) + moved, WaitFor(names, steps.stuck->location));
          }};
}

// Takes it out of a `concurrent`.
Edit HoistEdit(const Neighbours& steps) {
  return {"start-first", 1, [steps](Draft& draft, int) {
            const std::vector<Step>& strands = *NestedSteps(*steps.parent);
            Step* concurrent = &draft.StepFor(steps.parent);
            std::vector<Step>& list = ListWith(draft.scenario(), concurrent);
            std::vector<Step>& left = *NestedSteps(*concurrent);
            std::vector<Step> added = {left[steps.stuck - strands.data()]};
            left.erase(left.begin() + (steps.stuck - strands.data()));
            Value written{.kind = Value::Kind::kList};
            for (const Step& step : left) written.items.push_back(step.written->value);
            draft.Record(steps.parent->location, "steps", JsonOf(written));
            const bool waits = !std::holds_alternative<FrameworkStep>(steps.stuck->action);
            if (const std::vector<std::string> names = {NameOfStep(*steps.stuck)}; waits) {
              added.push_back(WaitFor(names, steps.stuck->location));
              draft.Record(steps.parent->location, "", JsonOfWait(names), true);
            }
            draft.Record(steps.parent->location, "", JsonOf(steps.stuck->written->value), true);
            list.insert(list.begin() + (concurrent - list.data()), added.begin(), added.end());
            draft.Say(StartFirstText(steps, waits));
          }};
}

// The names of the group's work, if it had some and all of that is over.
std::vector<std::string> FormerUsersOf(const World& world, GroupId group) {
  std::vector<std::string> names;
  for (const PlanId id : world.program->users[world.GroupPlanOf(group).id]) {
    const WorkPlan& user = world.program->plans[id];
    for (WorkId copy = user.first; copy < user.first + user.count; ++copy) {
      if (world.work[copy].IsActive() || world.work[copy].started_at == kNever) return {};
    }
    if (user.kind == WorkKind::kTask) names.push_back(user.spec().name);
    if (names.empty()) names.push_back(world.GroupPlanOf(group).spec().name);
  }
  return names;
}

void InsertBefore(const Step* stuck, Step added, std::string json, Draft& draft) {
  const Step* own = &draft.StepFor(stuck);
  std::vector<Step>& list = ListWith(draft.scenario(), own);
  list.insert(list.begin() + (own - list.data()), std::move(added));
  draft.Record(stuck->location, "", std::move(json), true);
}

// Once `users` are over, if there are any.
Edit ReleaseEdit(const Neighbours& steps, const std::vector<std::string>& users) {
  const auto apply = [steps, users](Draft& draft, int) {
    const SourceLocation& location = steps.stuck->location;
    const std::string name = NameOfStep(*steps.holder);
    const bool is_group = std::holds_alternative<GroupStep>(steps.holder->action);
    InsertBefore(
        steps.stuck,
        {.action = ActionStep{is_group ? Action::kRemoveGroup : Action::kKillActor, {name, location}},
         .location = location},
        absl::StrCat(R"({"op":")", is_group ? "remove_placement_group" : "kill_actor", R"(","name":)",
                     JsonText(name), "}"),
        draft);
    // The step that was just added now has the place of the stuck one.
    if (!users.empty()) InsertBefore(steps.stuck, WaitFor(users, location), JsonOfWait(users), draft);
    draft.Say(absl::StrCat("call ", is_group ? "remove_placement_group" : "ray.kill", " for ", name,
                           users.empty() ? "" : ", whose work is over,", " before ", NameOfStep(*steps.stuck),
                           " starts"));
  };
  return {"release", 1, apply, users.empty() ? Price::kLessForEach : Price::kNothing};
}

bool EndsByItself(const Step& step) {
  const auto* work = std::get_if<WorkStep>(&step.action);
  return work != nullptr && work->kind != WorkKind::kActor && !step.generated;
}

// At size 0 it waits for the holder, and at size 1 for all the jobs and tasks from there on.
Edit TakeTurnsEdit(const Neighbours& steps) {
  const auto apply = [steps](Draft& draft, int size) {
    std::vector<std::string> names;
    for (const Step* step = steps.holder; step != (size == 0 ? steps.holder + 1 : steps.stuck); ++step) {
      if (EndsByItself(*step)) names.push_back(NameOfStep(*step));
    }
    // The scenario's own wait does not outlast the clock, but a job's does.
    const auto* job = std::get_if<WorkStep>(&steps.stuck->action);
    const bool is_job = job != nullptr && job->kind == WorkKind::kJob && !job->steps.empty();
    const Step* first = is_job ? &job->steps.front() : steps.stuck;
    InsertBefore(first, WaitFor(names, first->location), JsonOfWait(names), draft);
    draft.Say(
        absl::StrCat("wait for ", ListOf(names), " to end before ", NameOfStep(*steps.stuck), " starts"));
  };
  return {"take-turns", 2, apply, Price::kLessForEach};
}

// The step moves into an actor that holds nothing, which stands for a driver on that node.
Edit DriverEdit(const Step& framework, const std::string& node) {
  return {
      "driver-node", 1, [&framework, node](Draft& draft, int) {
        Step& step = draft.StepFor(&framework);
        WorkStep driver{{.kind = WorkKind::kActor,
                         .name = NameOfStep(framework) + "-driver",
                         .num_cpus = 0,
                         .selector = {{kNodeIdLabel, node}}}};
        if (!framework.location.path.empty()) {
          draft.Record(framework.location, "",
                       absl::StrCat(R"({"op":"actor","name":)", JsonText(driver.name),
                                    R"(,"num_cpus":0,"label_selector":)", JsonOf(driver.selector),
                                    R"(,"steps":[)", JsonOf(framework.written->value), "]}"));
        }
        driver.steps.push_back(std::move(step));
        step = {.action = std::move(driver), .location = framework.location};
        draft.Say(absl::StrCat("start ", NameOfStep(framework), " from ", node, " instead of from the head"));
      }};
}

// For a framework that wants devices on the node that it is started from.
void AddDriverEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  constexpr size_t kMostNodes = 2;
  const std::vector<const Step*> chain = ChainTo(*world.program->scenario, diagnosis.step);
  const auto* framework = chain.empty() ? nullptr : std::get_if<FrameworkStep>(&chain.front()->action);
  if (framework == nullptr || framework->op != "vllm" || chain.front()->written == nullptr) return;
  std::set<TypeId> tried;
  for (NodeId node = kHead + 1; node < world.program->initial_nodes && tried.size() < kMostNodes; ++node) {
    const auto is_free_device = [&](const Need& has) {
      return world.program->topology.resources.is_device(has.resource) &&
             world.cluster.Free(node, has.resource) > 0;
    };
    if (std::ranges::any_of(world.program->topology.TypeOf(node).totals(), is_free_device) &&
        tried.insert(world.program->topology.nodes[node].type).second)
      edits.push_back(DriverEdit(*chain.front(), world.program->NodeName(node)));
  }
}

}  // namespace

void AddStartEdits(const World& world, const Diagnosis& diagnosis, std::vector<Edit>& edits) {
  AddDriverEdits(world, diagnosis, edits);
  constexpr size_t kMostHolders = 64;
  constexpr size_t kMostMoves = 3;
  std::set<const Step*> seen;
  std::vector<Neighbours> moves;
  for (const Party& holder :
       std::span(diagnosis.culprits).first(std::min(diagnosis.culprits.size(), kMostHolders))) {
    const std::optional<Neighbours> steps = NeighboursOf(world, holder, diagnosis.step);
    if (!steps || !seen.insert(steps->holder).second) continue;
    if (steps->parent != nullptr && std::holds_alternative<ConcurrentStep>(steps->parent->action)) {
      if (seen.size() == 1 && steps->parent->written) edits.push_back(HoistEdit(*steps));
      continue;
    }
    if (steps->holder > steps->stuck) {
      if (EndsByItself(*steps->stuck))
        edits.push_back(TakeTurnsEdit({steps->stuck, steps->holder, steps->parent}));
      continue;
    }
    if (std::holds_alternative<GroupStep>(steps->holder->action)) {
      const std::vector<std::string> users = FormerUsersOf(world, holder.group);
      if (!users.empty()) edits.push_back(ReleaseEdit(*steps, users));
    }
    if (EndsByItself(*steps->holder)) {
      edits.push_back(TakeTurnsEdit(*steps));
    } else if (diagnosis.code == Code::kRejected &&
               !std::holds_alternative<FrameworkStep>(steps->holder->action)) {
      // What waits has the row `remove` instead.
      edits.push_back(ReleaseEdit(*steps, {}));
    }
    if (std::all_of(steps->holder, steps->stuck, CanBePassed) &&
        !GroupsOf(*steps->stuck).contains(NameOfStep(*steps->holder)))
      moves.push_back(*steps);
  }
  // Ahead of the earliest, it is ahead of all.
  std::ranges::sort(moves, {}, [](const Neighbours& steps) { return steps.holder - steps.stuck; });
  moves.resize(std::min(moves.size(), kMostMoves));
  for (const Neighbours& steps : moves) {
    const auto* work = std::get_if<WorkStep>(&steps.stuck->action);
    if (work == nullptr || work->kind != WorkKind::kTask) {
      edits.push_back(StartFirstEdit(steps, false));
      if (!std::holds_alternative<FrameworkStep>(steps.stuck->action))
        edits.push_back(StartFirstEdit(steps, true));
    } else if (steps.parent != nullptr) {
      // Tasks must all be over first, which only a job can wait for; and they may be there for what came
      // before.
      edits.emplace_back(StartFirstEdit(steps, true)).price = Price::kAnotherJob;
    }
  }
}

}  // namespace pgsim::sim
