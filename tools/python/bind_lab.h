// include/pgsim/pack.h and compare.h, for Python.
#pragma once

#include <pybind11/pybind11.h>

namespace pgsim {

void BindLab(pybind11::module_& module);

}  // namespace pgsim
