#include <array>
#include <exception>
#include <string_view>

#include "arrays.h"
#include "bindings.h"
#include "clyoke/error.h"

namespace clyoke::python {
namespace {

void translate_error(const std::exception_ptr& thrown, void* /*unused*/) {
  constexpr std::array kinds = {"arguments", "job",    "input",         "device",
                                "result",    "output", "output_closed", "cancelled"};
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("clyoke._errors").attr("error_from_library");
    const nb::object raised =
        type(decoded(error.what()), kinds.at(static_cast<std::size_t>(error.kind())));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

}  // namespace
}  // namespace clyoke::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's own signature
NB_MODULE(_core, module) {
  using namespace clyoke::python;
  // A daemon thread may hold objects until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  module.attr("version") = CLYOKE_VERSION;
  bind_job(module);
  bind_options(module);
  bind_report(module);
  bind_engine(module);
  bind_call(module);
  bind_table(module);
  bind_simulation(module);
}
