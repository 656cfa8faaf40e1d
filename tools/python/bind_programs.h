#pragma once

#include <pybind11/pybind11.h>

namespace pgsim::sim {

// What pgsim._simulator needs of the core.
void BindPrograms(pybind11::module_& module);

}  // namespace pgsim::sim
