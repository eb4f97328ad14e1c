#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "clyoke/run_options.h"

namespace clyoke::python {

void bind_options(nb::module_& module) {
  nb::class_<RunOptions>(module, "Options")
      .def(nb::init())
      .def(nb::init<const RunOptions&>())
      .def_rw("input_format", &RunOptions::input_format)
      .def_rw("output_format", &RunOptions::output_format)
      .def_rw("use", &RunOptions::uses)
      .def_rw("where", &RunOptions::where)
      .def_rw("columns", &RunOptions::columns)
      .def_rw("top", &RunOptions::top)
      .def_rw("by", &RunOptions::by)
      .def_rw("header", &RunOptions::header)
      .def_rw("empty_rows", &RunOptions::empty_rows)
      .def_rw("first_row", &RunOptions::first_row)
      .def_rw("kernel", &RunOptions::kernel)
      .def_rw("local", &RunOptions::local)
      .def_rw("chunk", &RunOptions::chunk)
      .def_rw("define", &RunOptions::defines)
      .def_rw("include", &RunOptions::include_folders)
      .def_rw("grid", &RunOptions::grid)
      .def_rw("block", &RunOptions::block)
      .def_rw("shared_bytes", &RunOptions::shared_bytes)
      .def_rw("length", &RunOptions::lengths)
      .def_rw("unchecked", &RunOptions::unchecked)
      .def_rw("sweep", &RunOptions::sweep)
      .def_rw("probe", &RunOptions::probes)
      .def_rw("device", &RunOptions::device)
      .def_rw("share", &RunOptions::share)
      .def_rw("timeout", &RunOptions::timeout)
      .def_rw("resume", &RunOptions::resume)
      .def_rw("checkpoint_every", &RunOptions::checkpoint_every);
}

}  // namespace clyoke::python
