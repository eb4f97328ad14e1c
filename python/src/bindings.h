#pragma once

#include <nanobind/nanobind.h>

// The module `clyoke._core`. It is a thin layer over the public C++ API, for the package's own use:
// what a user calls is in python/clyoke, and _core.pyi there declares what is here.
namespace clyoke::python {

namespace nb = nanobind;

void bind_engine(nb::module_& module);
void bind_job(nb::module_& module);
void bind_options(nb::module_& module);
void bind_report(nb::module_& module);
void bind_call(nb::module_& module);
void bind_table(nb::module_& module);
void bind_simulation(nb::module_& module);

}  // namespace clyoke::python
