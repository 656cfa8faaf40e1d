#include "tools/python/bind_programs.h"

#include <pybind11/stl.h>

#include <stdexcept>
#include <tuple>

#include "sim/api/program_cluster.h"
#include "sim/check/judge/facts.h"
#include "sim/check/search/check.h"
#include "sim/output/import_report.h"
#include "sim/output/placement_report.h"
#include "sim/ray/core/scaling.h"

namespace pgsim::sim {
namespace {

namespace py = pybind11;

// A group and a piece of work, of which one is -1.
using PartyIds = std::pair<int, int>;

Party ToParty(const PartyIds& ids) { return {GroupId(ids.first), WorkId(ids.second)}; }

// Bad input becomes a ValueError, and pgsim's own faults a RuntimeError.
void Raise(const absl::Status& status) {
  if (absl::IsInternal(status)) throw std::runtime_error(MessageOf(status));
  if (!status.ok()) throw std::invalid_argument(MessageOf(status));
}

template <typename T>
T ValueOf(absl::StatusOr<T> result) {
  Raise(result.status());
  return *std::move(result);
}

std::optional<double> SecondsIfEver(Time time) {
  return time == kNever ? std::nullopt : std::optional(ToSeconds(time));
}

void BindValues(py::module_& module) {
  py::enum_<NoticeKind>(module, "News")
      .value("GROUP_PLACED", NoticeKind::kGroupPlaced)
      .value("GROUP_LOST_BUNDLES", NoticeKind::kGroupLostBundles)
      .value("GROUP_REMOVED", NoticeKind::kGroupRemoved)
      .value("WORK_REJECTED", NoticeKind::kWorkRejected)
      .value("WORK_STARTED", NoticeKind::kWorkStarted)
      .value("WORK_LOST", NoticeKind::kWorkLost)
      .value("WORK_ENDED", NoticeKind::kWorkEnded)
      .value("WAIT_OVER", NoticeKind::kWaitOver)
      .value("NODE_JOINED", NoticeKind::kNodeJoined)
      .value("NODE_DIED", NoticeKind::kNodeDied);
  py::enum_<Cause>(module, "Cause")
      .value("NONE", Cause::kNone)
      .value("KILLED", Cause::kKilled)
      .value("GROUP_REMOVED", Cause::kGroupRemoved)
      .value("OUT_OF_SCOPE", Cause::kOutOfScope)
      .value("EXITED", Cause::kExited)
      .value("JOB_ENDED", Cause::kJobEnded)
      .value("OWNER_ENDED", Cause::kOwnerEnded)
      .value("OWNER_DIED", Cause::kOwnerDied)
      .value("NODE_DIED", Cause::kNodeDied)
      .value("PREEMPTED", Cause::kPreempted)
      .value("UNSCHEDULABLE", Cause::kUnschedulable)
      .value("WORKER_DIED", Cause::kWorkerDied)
      .value("RAISED", Cause::kRaised)
      .def_property_readonly("clause", [](Cause cause) { return Describe(cause); });
  const py::class_<Step> step(module, "Step");
  const py::class_<Guide> guide(module, "Guide");
  py::class_<ClusterReport>(module, "ClusterReport")
      .def_readonly("warnings", &ClusterReport::warnings)
      .def_readonly("diagnoses", &ClusterReport::diagnoses)
      .def_readonly("placement", &ClusterReport::placement)
      .def_readonly("choices", &ClusterReport::choices)
      .def_readonly("json", &ClusterReport::json)
      .def_readonly("page", &ClusterReport::page);
  module.def("releases", [] {
    std::vector<std::string> names;
    for (const Release& release : kReleases) names.emplace_back(release.name);
    return names;
  });
  module.def("headline",
             [](bool colour, const std::string& verdict, const std::string& name, const std::string& rest) {
               const Style style{colour};
               return style.Verdict(verdict) + "  " + style.Bold(Printable(name)) + "  " +
                      style.Dim("(" + rest + ")") + "\n";
             });
  module.def("table", [](const Options& options, const std::vector<std::string>& headings,
                         std::vector<std::vector<std::string>> rows, int indent) {
    const Style style{options.colour, options.full};
    Table table(style, headings);
    for (std::vector<std::string>& row : rows) {
      for (std::string& cell : row) cell = Printable(cell);
      table.Add(std::move(row));
    }
    return table.Render(indent);
  });
}

void BindScenarios(py::module_& module) {
  py::class_<Scenario>(module, "Scenario")
      .def(py::init([](const Options& options, const std::string& text) {
        return ValueOf(ReadProgramScenario(options, text));
      }))
      .def_readonly("notes", &Scenario::notes)
      .def_readwrite("ray", &Scenario::ray)
      .def_readonly("names_release", &Scenario::names_release)
      .def("json", [](const Scenario& scenario) { return ImportJson(scenario); });
  py::class_<RecordedScenario>(module, "Recording")
      .def(py::init([](const Options& options, const std::string& text, CallKeys keys,
                       const std::vector<std::string>& generated) {
        return ValueOf(ReadRecording(options, text, std::move(keys), generated));
      }))
      .def("guides",
           [](const RecordedScenario& self) { return ValueOf(GuidesFor(*self.program, self.keys)); })
      .def("never_starts", [](const RecordedScenario& self) {
        constexpr int64_t kEffort = 600'000;
        const CheckOptions options{.budget = kEffort / (self.program->size() + 100), .goal = Goal::kVerdict};
        return ValueOf(Check(*self.program, options)).verdict == Verdict::kNever;
      });
  py::class_<Pacer>(module, "Pacer")
      .def(py::init(
          [](const std::string& token) { return std::make_unique<Pacer>(ValueOf(ParseToken(token))); }))
      .def(py::init<Guide>())
      .def_readonly_static("AT_REST", &Pacer::kAtRest)
      .def_readonly_static("HAS_NEWS", &Pacer::kHasNews)
      .def("make_ready", &Pacer::MakeReady)
      .def("next", &Pacer::Next)
      .def("went_astray", &Pacer::went_astray)
      .def("seed", [](const Pacer& self) { return self.route().seed; })
      .def("token", [](const Pacer& self, const std::string& mark) { return TokenOf(mark, self.route()); });
}

// Binds a call that is made from plain values.
template <typename... Arguments>
auto Submitting(Call (*make)(Arguments...)) {
  return [make](ProgramCluster& self, int thread, Arguments... arguments) {
    return self.session().Submit(ScriptId(thread), make(arguments...));
  };
}

void BindCalls(py::class_<ProgramCluster>& cluster) {
  cluster
      .def(
          "read_call",
          [](ProgramCluster& self, const std::string& step, const std::string& file, int line,
             bool is_generated) { return ValueOf(self.ReadCall(step, {file, line}, is_generated)); },
          py::return_value_policy::reference)
      .def("open_thread",
           [](ProgramCluster& self, int owner) -> int { return self.session().OpenThread(WorkId(owner)); })
      .def("add_node",
           [](ProgramCluster& self, const std::string& step) -> int { return ValueOf(self.AddNode(step)); })
      .def("create_group",
           [](ProgramCluster& self, int thread, const Step& step, CallKey key) -> int {
             return ValueOf(self.session().CreateGroup(ScriptId(thread), step, key));
           })
      .def("submit",
           [](ProgramCluster& self, int thread, const Step& step, CallKey key, int group,
              const std::map<int, int64_t>& bytes) -> int {
             std::map<NodeId, int64_t> by_node;
             for (const auto& [node, count] : bytes) by_node[NodeId(node)] = count;
             return ValueOf(self.session().SubmitWork(ScriptId(thread), step, key, GroupId(group), by_node));
           })
      .def("remove_group", Submitting(+[](int group) -> Call { return call::RemoveGroup{GroupId(group)}; }))
      .def("finish", Submitting(+[](int work) -> Call { return call::Finish{WorkId(work)}; }))
      .def("retry", Submitting(+[](int task) -> Call { return call::Retry{WorkId(task)}; }))
      .def("kill", Submitting(+[](int work, bool may_restart, Cause cause) -> Call {
             return call::Kill{WorkId(work), may_restart, cause};
           }))
      .def("await_group", Submitting(+[](int group, bool whole) -> Call {
             return call::Block{
                 {{whole ? Awaited::kWholeGroup : Awaited::kAnyBundle, {.group = GroupId(group)}}}};
           }))
      .def("await_objects", Submitting(+[]() -> Call { return call::AwaitObjects(); }))
      .def("objects_arrived", Submitting(+[]() -> Call { return call::ObjectsArrived(); }))
      .def("unblock", Submitting(+[]() -> Call { return call::Unblock(); }))
      .def("pause", Submitting(+[]() -> Call { return call::Pause(); }))
      .def("kill_node", Submitting(+[](int node) -> Call { return call::KillNode{NodeId(node)}; }))
      .def("drain_node", Submitting(+[](int node, bool only_if_idle) -> Call {
             return call::DrainNode{NodeId(node), only_if_idle};
           }))
      .def("request_resources",
           [](ProgramCluster& self, const std::vector<std::tuple<Quantities, Labels, int>>& bundles) {
             std::vector<ShapeRequest> shapes;
             for (const auto& [resources, labels, count] : bundles) {
               shapes.push_back({resources, {}, count});
               if (!labels.empty()) shapes.back().selectors.push_back(ValueOf(ParseSelector(labels)));
             }
             self.session().RequestResources(std::move(shapes));
           })
      .def("autoscale", [](ProgramCluster& self) { return ValueOf(self.session().Autoscale()); })
      .def("move_clock",
           [](ProgramCluster& self, double seconds) { self.session().MoveClock(ToTime(seconds)); })
      .def("take_news", [](ProgramCluster& self) {
        py::list all;
        for (const auto& [notice, cause] : self.session().TakeNews())
          all.append(py::make_tuple(notice.kind, int{notice.group}, int{notice.work}, int{notice.node},
                                    int{notice.thread}, cause));
        return all;
      });
}

py::dict DescribeNode(ProgramCluster& self, int id) {
  const Program& program = *self.session().world().program;
  const NodeSpec& spec = *program.node_specs.at(id);
  const NodeInfo& node = program.topology.nodes[NodeId(id)];
  using py::literals::operator""_a;
  return py::dict("name"_a = node.name, "ip"_a = node.ip, "kind"_a = spec.name,
                  "resources"_a = spec.resources, "labels"_a = spec.labels,
                  "environment"_a = spec.environment, "variable"_a = spec.vendor->variable,
                  "states_ip"_a = !spec.ip.empty() || std::ranges::count(spec.ips, node.ip) > 0);
}

// For each bundle, its node and what work has left of it.
std::vector<std::pair<int, Quantities>> BundlesOfGroup(ProgramCluster& self, int id) {
  const World& world = self.session().world();
  const Group& group = world.groups[GroupId(id)];
  std::vector<std::pair<int, Quantities>> bundles;
  for (const Bundle& bundle : group.bundles) {
    Quantities& free = bundles.emplace_back(bundle.node, Quantities()).second;
    for (const Stock& stock : bundle.stock)
      free[world.program->topology.resources.name(stock.reserved.resource)] += ToDouble(stock.free);
  }
  return bundles;
}

// Its group, and each charge's resource, device, amount and bundle.
auto ChargesOf(ProgramCluster& self, int id) {
  const World& world = self.session().world();
  const Work& work = world.work[WorkId(id)];
  std::vector<std::tuple<std::string, int, double, int>> charges;
  for (const auto& [share, bundle] : work.charges)
    charges.emplace_back(world.program->topology.resources.name(share.resource), share.device,
                         ToDouble(share.amount), bundle);
  return std::tuple(int{work.group}, world.DeclarationOf(WorkId(id)).bundle_index, charges);
}

void BindQueries(py::class_<ProgramCluster>& cluster) {
  cluster.def("node", &DescribeNode)
      .def("bundles", &BundlesOfGroup)
      .def("charges", &ChargesOf)
      .def("node_count",
           [](ProgramCluster& self) -> int { return self.session().world().cluster.node_count(); })
      .def("node_state", [](ProgramCluster& self,
                            int node) { return NameOf(self.session().world().cluster.state(NodeId(node))); })
      .def("used",
           [](ProgramCluster& self, int id) {
             const Cluster& nodes = self.session().world().cluster;
             Quantities used;
             for (const Need& total : nodes.topology().TypeOf(NodeId(id)).totals())
               used[nodes.topology().resources.name(total.resource)] =
                   ToDouble(total.amount - nodes.Free(NodeId(id), total.resource));
             return used;
           })
      .def("group_state",
           [](ProgramCluster& self, int id) {
             const Group& group = self.session().world().groups[GroupId(id)];
             return std::pair(NameOf(group.state), SchedulingState(group));
           })
      .def("name_of", [](ProgramCluster& self,
                         const PartyIds& ids) { return NameOf(self.session().world(), ToParty(ids)); })
      .def("rejection",
           [](ProgramCluster& self, const PartyIds& ids) {
             const World& world = self.session().world();
             const Party party = ToParty(ids);
             return party.work != kNone
                        ? world.DeclarationOf(party.work).rejection.value_or(Rejection()).cause
                        : world.history.Of(party.group).rejection.cause;
           })
      .def("can_explain",
           [](ProgramCluster& self, const PartyIds& ids) {
             return IsWaiting(self.session().WorldWhereItWaited(ToParty(ids)), ToParty(ids));
           })
      .def("entrypoint",
           [](ProgramCluster& self) -> int { return self.session().world().program->entrypoint; })
      .def("next_boot", [](ProgramCluster& self) { return SecondsIfEver(NextTimer(self.session().world())); })
      .def("next_idle_stop",
           [](ProgramCluster& self) { return SecondsIfEver(NextIdleDeadline(self.session().world())); })
      .def("note_wait", [](ProgramCluster& self, int thread,
                           const PartyIds& ids) { self.session().NoteWait(ScriptId(thread), ToParty(ids)); })
      .def("explain",
           [](ProgramCluster& self, const std::vector<PartyIds>& stuck) {
             std::vector<Party> parties;
             for (const PartyIds& ids : stuck) parties.push_back(ToParty(ids));
             Raise(self.Explain(parties));
             std::vector<std::pair<PartyIds, std::string>> codes;
             for (const Diagnosis& found : self.explanation().diagnoses)
               codes.emplace_back(PartyIds(found.party.group, found.party.work), NameOf(found.code));
             return codes;
           })
      .def("add_fixes",
           [](ProgramCluster& self, const RecordedScenario& recorded) { Raise(self.AddFixes(recorded)); })
      .def("report", &ProgramCluster::Report);
}

}  // namespace

void BindPrograms(py::module_& module) {
  BindValues(module);
  BindScenarios(module);
  py::class_<ProgramCluster> cluster(module, "Session");
  cluster
      .def(py::init([](const Scenario& scenario, const Options& options, Pacer& pacer, uint64_t seed,
                       const std::map<std::string, float>& config) {
             SessionSettings settings{.address_seed = seed};
             for (const auto& [key, value] : config) {
               if (key == "scheduler_spread_threshold") settings.hybrid.spread_threshold = value;
               if (key == "scheduler_top_k_absolute")
                 settings.hybrid.top_k_absolute = static_cast<int32_t>(value);
               if (key == "scheduler_top_k_fraction") settings.hybrid.top_k_fraction = value;
             }
             auto made = std::make_unique<ProgramCluster>(scenario, settings, options, pacer);
             Raise(made->Start());
             return made;
           }),
           py::keep_alive<1, 4>())
      .def("stop", &ProgramCluster::Stop);
  BindCalls(cluster);
  BindQueries(cluster);
}

}  // namespace pgsim::sim
