// Tables in and out, as the capsules of Arrow's PyCapsule interface.
#include "clyoke/table.h"

#include <nanobind/stl/string.h>

#include <memory>
#include <utility>

#include "arrays.h"
#include "call.h"
#include "gil.h"

namespace clyoke::python {
namespace {

constexpr const char* stream_capsule = "arrow_array_stream";

/// A producer's callbacks may need the GIL, so only Python's threads release what it has made.
template <class Structure>
std::shared_ptr<const Structure> dropped_by_python(std::shared_ptr<const Structure> made) {
  using Shared = std::shared_ptr<const Structure>;
  if (!made) return made;
  const Structure* const structure = made.get();
  const nb::capsule owner(new Shared(std::move(made)),
                          [](void* held) noexcept { delete static_cast<Shared*>(held); });
  return {hold(owner), structure};
}

void add_table(Call& call, std::string name, nb::handle capsule) {
  auto* const stream =
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), stream_capsule));
  if (stream == nullptr) throw nb::python_error();
  auto* const source = new TableBatches(std::get<TableBatches>(Input::table(*stream).array));
  call.keep(nb::capsule(source, [](void* it) noexcept { delete static_cast<TableBatches*>(it); }));
  const auto next = [source] { return dropped_by_python(without_gil(source->next)); };
  TableBatches batches{dropped_by_python(source->schema), call.on_calling_thread(next)};
  call.options.inputs.push_back(Input::table(std::move(batches), std::move(name)));
}

void receive_table(Call& call, nb::callable take, bool in_pieces) {
  TableReceiver receiver =
      call.on_calling_thread([take = call.keep(std::move(take))](const ResultTable& table) {
        take(ResultTable(table));
        return true;
      });
  call.options.outputs.push_back(in_pieces ? Output::table_pieces(std::move(receiver))
                                           : Output::table(std::move(receiver)));
}

nb::capsule stream_of(const ResultTable& table) {
  auto stream = std::make_unique<ArrowArrayStream>();
  table.export_to(stream.get());
  return {stream.release(), stream_capsule, [](void* held) noexcept {
            const std::unique_ptr<ArrowArrayStream> own(static_cast<ArrowArrayStream*>(held));
            if (own->release != nullptr) own->release(own.get());
          }};
}

}  // namespace

void bind_table(nb::module_& module) {
  nb::class_<ResultTable>(module, "Table")
      .def_ro("rows", &ResultTable::rows)
      .def("names",
           [](const ResultTable& self) {
             nb::list names;
             for (const std::string& name : self.names) names.append(decoded(name));
             return names;
           })
      .def("column",
           [](const ResultTable& self, std::size_t index) {
             return to_python(without_gil([&] { return self.array(index); }));
           })
      .def("stream", stream_of);
  module.def("add_table", add_table);
  module.def("receive_table", receive_table);
}

}  // namespace clyoke::python
