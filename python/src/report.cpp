#include "clyoke/report.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <string>

#include "bindings.h"

namespace clyoke::python {

void bind_report(nb::module_& module) {
  nb::class_<DeviceReport>(module, "DeviceReport")
      .def_ro("id", &DeviceReport::id)
      .def_ro("name", &DeviceReport::name)
      .def_ro("records", &DeviceReport::records)
      .def_ro("chunks", &DeviceReport::chunks)
      .def_ro("steps", &DeviceReport::steps)
      .def_ro("upload_s", &DeviceReport::upload_s)
      .def_ro("kernel_s", &DeviceReport::kernel_s)
      .def_ro("download_s", &DeviceReport::download_s)
      .def_ro("note", &DeviceReport::note);
  nb::class_<Report>(module, "Report")
      .def_ro("job", &Report::job)
      .def_ro("wall_s", &Report::wall_s)
      .def_ro("records", &Report::records)
      .def_ro("steps", &Report::steps)
      .def_ro("read_s", &Report::read_s)
      .def_ro("write_s", &Report::write_s)
      .def_prop_ro("limit", [](const Report& it) { return std::string(name_of(it.limit)); })
      .def_ro("advice", &Report::advice)
      .def_ro("whole_reason", &Report::whole_reason)
      .def_ro("devices", &Report::devices)
      .def_ro("warnings", &Report::warnings)
      .def_ro("converged", &Report::converged);
  nb::class_<Progress>(module, "Progress")
      .def_ro("so_far", &Progress::so_far)
      .def_ro("fraction", &Progress::fraction);
}

}  // namespace clyoke::python
