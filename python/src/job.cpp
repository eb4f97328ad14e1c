#include "clyoke/job.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "bindings.h"

namespace clyoke::python {

void bind_job(nb::module_& module) {
  nb::class_<JobItem>(module, "JobItem")
      .def_ro("name", &JobItem::name)
      .def_ro("detail", &JobItem::detail)
      .def_ro("about", &JobItem::about)
      .def_ro("is_optional", &JobItem::is_optional);
  nb::class_<JobBuffer>(module, "JobBuffer")
      .def_ro("name", &JobBuffer::name)
      .def_prop_ro("content",
                   [](const JobBuffer& buffer) {
                     constexpr std::array names = {"numbers", "structs", "lines", "bytes", "graph"};
                     return names.at(static_cast<std::size_t>(buffer.content));
                   })
      .def_ro("takes_input", &JobBuffer::takes_input)
      .def_ro("is_required", &JobBuffer::is_required)
      .def_ro("is_result", &JobBuffer::is_result)
      .def_ro("is_streamed", &JobBuffer::is_streamed);
  nb::class_<JobDescription>(module, "JobDescription")
      .def_ro("name", &JobDescription::name)
      .def_ro("about", &JobDescription::about)
      .def_ro("is_resident", &JobDescription::is_resident)
      .def_ro("parameters", &JobDescription::parameters)
      .def_ro("tuning", &JobDescription::tuning)
      .def_ro("inputs", &JobDescription::inputs)
      .def_ro("outputs", &JobDescription::outputs)
      .def_ro("buffers", &JobDescription::buffers);
  nb::class_<Job>(module, "Job")
      .def_static("open", [](const std::filesystem::path& path) { return Job::open(path); })
      .def_static("from_source", &Job::from_source, nb::arg(), nb::arg().none())
      .def_static("from_cuda", &Job::from_cuda, nb::arg(), nb::arg().none())
      .def("is_bare", &Job::is_bare)
      .def("describe", &Job::describe);
}

}  // namespace clyoke::python
