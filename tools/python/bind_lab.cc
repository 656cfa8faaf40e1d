#include "tools/python/bind_lab.h"

#include <pybind11/stl.h>

#include <vector>

#include "pgsim/compare.h"
#include "pgsim/pack.h"

namespace pgsim {
namespace {

namespace py = pybind11;

// Lets Ctrl-C take effect between runs.
void ThrowIfInterrupted(Progress /*progress*/) {
  const py::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

std::vector<PackResult> PackInterruptibly(const PackOptions& options) {
  const py::gil_scoped_release release;
  std::vector<PackResult> results;
  Pack(options, [&](const PackResult& result, Progress progress) {
    results.push_back(result);
    ThrowIfInterrupted(progress);
    return true;
  });
  return results;
}

CompareResult CompareInterruptibly(const std::vector<Source>& scenarios, const Options& options,
                                   const CompareOptions& compare) {
  const py::gil_scoped_release release;
  return Compare(scenarios, options, compare, ThrowIfInterrupted);
}

void BindPack(py::module_& module) {
  py::class_<PackOptions>(module, "PackOptions")
      .def(py::init())
      .def_readwrite("nodes", &PackOptions::nodes)
      .def_readwrite("tasks", &PackOptions::tasks)
      .def_readwrite("policies", &PackOptions::policies)
      .def_readwrite("seed", &PackOptions::seed)
      .def_readwrite("seeds", &PackOptions::seeds)
      .def_readwrite("per_seed", &PackOptions::per_seed)
      .def_readwrite("shard", &PackOptions::shard)
      .def_readwrite("shards", &PackOptions::shards)
      .def_readwrite("threads", &PackOptions::threads);
  py::class_<PackResult>(module, "PackResult")
      .def_readonly("status", &PackResult::status)
      .def_readonly("error", &PackResult::error)
      .def_readonly("notes", &PackResult::notes)
      .def_readonly("trace", &PackResult::trace)
      .def_readonly("policy", &PackResult::policy)
      .def_readonly("seed", &PackResult::seed)
      .def_readonly("allocation", &PackResult::allocation)
      .def_readonly("text", &PackResult::text)
      .def_readonly("csv", &PackResult::csv)
      .def_readonly("json", &PackResult::json);
  module.def("pack", &PackInterruptibly);
  module.def("pack_plot", &PackPlot);
}

void BindCompare(py::module_& module) {
  py::class_<CompareOptions>(module, "CompareOptions")
      .def(py::init())
      .def_readwrite("policies", &CompareOptions::policies)
      .def_readwrite("seeds", &CompareOptions::seeds)
      .def_readwrite("plot", &CompareOptions::plot)
      .def_readwrite("tasks", &CompareOptions::tasks)
      .def_readwrite("generate", &CompareOptions::generate)
      .def_readwrite("nodes", &CompareOptions::nodes)
      .def_readwrite("load", &CompareOptions::load);
  py::class_<OutputFile>(module, "OutputFile")
      .def_readonly("name", &OutputFile::name)
      .def_readonly("content", &OutputFile::content);
  py::class_<CompareResult>(module, "CompareResult")
      .def_readonly("status", &CompareResult::status)
      .def_readonly("errors", &CompareResult::errors)
      .def_readonly("notes", &CompareResult::notes)
      .def_readonly("text", &CompareResult::text)
      .def_readonly("json", &CompareResult::json)
      .def_readonly("csv", &CompareResult::csv)
      .def_readonly("svg", &CompareResult::svg)
      .def_readonly("workload", &CompareResult::workload);
  module.def("compare", &CompareInterruptibly);
}

}  // namespace

void BindLab(py::module_& module) {
  BindPack(module);
  BindCompare(module);
}

}  // namespace pgsim
