// pgsim._core: include/pgsim as it is, the test of what looks like a scenario, and the core
// as Ray programs call it. The package around it gives it a Python shape.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"
#include "sim/input/scenarios/ops.h"
#include "sim/input/scenarios/scenario_files.h"
#include "tools/python/bind_lab.h"
#include "tools/python/bind_programs.h"

namespace pgsim {
namespace {

namespace py = pybind11;

// Other Python threads run meanwhile, and Ctrl-C takes effect between scenarios.
std::vector<Result> AnswerInterruptibly(Question question, const std::vector<Source>& sources,
                                        const Options& options) {
  std::vector<Result> results;
  bool is_interrupted = false;
  {
    const py::gil_scoped_release release;
    Answer(question, sources, options, [&](const Result& result, Progress /*progress*/) {
      results.push_back(result);
      const py::gil_scoped_acquire acquire;
      is_interrupted = PyErr_CheckSignals() != 0;
      return !is_interrupted;
    });
  }
  if (is_interrupted) throw py::error_already_set();
  return results;
}

void BindQuestions(py::module_& module) {
  py::enum_<Question>(module, "Question")
      .value("RUN", Question::kRun)
      .value("CHECK", Question::kCheck)
      .value("FIT", Question::kFit)
      .value("SIZE", Question::kSize)
      .value("EXPAND", Question::kExpand)
      .value("IMPORT", Question::kImport);
  py::class_<Source>(module, "Source").def(py::init<std::string, std::optional<std::string>>());
  py::class_<Options>(module, "Options")
      .def(py::init())
      .def_readwrite("json", &Options::json)
      .def_readwrite("full", &Options::full)
      .def_readwrite("fixes", &Options::fixes)
      .def_readwrite("threads", &Options::threads)
      .def_readwrite("cluster", &Options::cluster)
      .def_readwrite("nodes", &Options::nodes)
      .def_readwrite("overrides", &Options::overrides)
      .def_readwrite("cluster_name", &Options::cluster_name)
      .def_readwrite("instance_types", &Options::instance_types)
      .def_readwrite("jobs", &Options::jobs)
      .def_readwrite("only", &Options::only)
      .def_readwrite("ray", &Options::ray)
      .def_readwrite("bugs", &Options::bugs)
      .def_readwrite("kill_each_node", &Options::kill_each_node)
      .def_readwrite("copies", &Options::copies)
      .def_readwrite("seed", &Options::seed)
      .def_readwrite("replay", &Options::replay)
      .def_readwrite("trace", &Options::trace)
      .def_readwrite("budget", &Options::budget)
      .def_readwrite("timeout", &Options::timeout)
      .def_readwrite("outcomes", &Options::outcomes)
      .def_readwrite("policy", &Options::policy)
      .def_readwrite("colour", &Options::colour)
      .def_readwrite("page", &Options::page)
      .def_readwrite("module", &Options::module)
      .def_readwrite("arguments", &Options::arguments)
      .def_readwrite("stubs", &Options::stubs)
      .def_readwrite("isolated", &Options::isolated)
      .def_readwrite("allowed", &Options::allowed)
      .def_readwrite("scratch", &Options::scratch)
      .def_readwrite("horizon", &Options::horizon)
      .def_readwrite("launcher", &Options::launcher);
  module.def("answer", &AnswerInterruptibly);
}

void BindResults(py::module_& module) {
  py::enum_<Status>(module, "Status")
      .value("PASSED", Status::kPassed)
      .value("FAILED", Status::kFailed)
      .value("BAD_INPUT", Status::kBadInput)
      .value("UNDECIDED", Status::kUndecided)
      .value("INTERNAL_ERROR", Status::kInternalError);
  py::class_<Result>(module, "Result")
      .def_readonly("name", &Result::name)
      .def_readonly("status", &Result::status)
      .def_readonly("verdict", &Result::verdict)
      .def_readonly("text", &Result::text)
      .def_readonly("json", &Result::json)
      .def_readonly("error", &Result::error)
      .def_readonly("notes", &Result::notes);
  module.def("worst", &Worst);
  module.def("summary", &Summary);
  module.def("html_report", &HtmlReport);
}

std::vector<std::string> OpNames() {
  std::vector<std::string> names;
  names.reserve(sim::Ops().size());
  for (const sim::OpRow& op : sim::Ops()) names.push_back(op.name);
  return names;
}

}  // namespace
}  // namespace pgsim

PYBIND11_MODULE(_core, module) {
  pgsim::BindQuestions(module);
  pgsim::BindResults(module);
  pgsim::BindLab(module);
  pgsim::sim::BindPrograms(module);
  module.def("holds_scenario",
             [](const std::string& path) { return pgsim::sim::HoldsScenario(path).value_or(false); });
  module.def("op_names", &pgsim::OpNames);
  module.def("version", &pgsim::Version);
  module.def("modelled_ray_version", &pgsim::ModelledRayVersion);
}
