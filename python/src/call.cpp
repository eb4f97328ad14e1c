#include "call.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <filesystem>
#include <utility>

#include "arrays.h"
#include "gil.h"

namespace clyoke::python {
namespace {

/// What a calling thread does now and then while its run goes on.
class Vigil {
 public:
  explicit Vigil(nb::handle new_bar) : new_bar_(new_bar) {}
  Vigil(const Vigil&) = delete;
  Vigil& operator=(const Vigil&) = delete;
  ~Vigil() {
    if (bar_ && !nb::steal(PyObject_CallMethod(bar_.ptr(), "close", nullptr)))
      PyErr_WriteUnraisable(bar_.ptr());
  }

  template <class GetProgress>
  void look(const GetProgress& progress) {
    check_signals();
    if (!bar_) bar_ = new_bar_();
    if (nb::bool_(bar_.attr("is_due")())) bar_.attr("draw")(progress());
  }

 private:
  nb::handle new_bar_;
  nb::object bar_;
};

}  // namespace

void Call::add_blocks(std::string name, Shape shape, std::uint64_t block_rows, nb::callable read) {
  const auto fetch = [read = keep(std::move(read))](std::uint64_t first, std::uint64_t rows) {
    return view_of(read(first, rows));
  };
  options.inputs.push_back(
      Input::in_blocks({std::move(shape), block_rows, on_calling_thread(fetch)}, std::move(name)));
}

void Call::add_pieces(std::string name, nb::callable next) {
  const auto fetch = [next = keep(std::move(next))] {
    const nb::object piece = next();
    if (piece.is_none()) return std::optional<ArrayView>();
    return std::optional(view_of(piece));
  };
  options.inputs.push_back(Input::in_pieces(on_calling_thread(fetch), std::move(name)));
}

void Call::collect(std::string name) {
  options.outputs.push_back(Output::arrays(
      [this](ResultArray result) { results_.push_back(std::move(result)); }, std::move(name)));
}

void Call::receive(std::string name, nb::callable take) {
  const auto deliver = [this, take = keep(std::move(take))](const ResultArray& piece) {
    take(piece.name, to_python(piece, gives_bytes), piece.is_streamed);
    return true;
  };
  options.outputs.push_back(Output::pieces(on_calling_thread(deliver), std::move(name)));
}

Report Call::complete(nb::handle new_bar) {
  Vigil vigil(new_bar);
  if (has_callbacks_ || reads_files) {
    for (start(); !wait();) vigil.look([this] { return run().progress(); });
    return run().wait();
  }
  const std::shared_ptr<Engine> engine = engine_.get();
  ReleasedGil released;
  return engine->run(job, std::move(options), [&](const Progress& progress) {
    released.meanwhile([&] {
      engine_.get();  // Throws at exit.
      vigil.look([&] { return progress; });
    });
  });
}

void Call::start() {
  run_ = engine_.get()->submit(job, std::move(options));
}

bool Call::wait() {
  using namespace std::chrono_literals;
  constexpr auto patience = 50ms;
  refuse_after_fork();
  const Run waited = run();
  if (!has_callbacks_) return without_gil([&] { return waited.wait_for(patience); });
  const Mailbox::Request request = without_gil([&] {
    Mailbox::Request next;
    for (auto spent = 0ms; !next && spent < patience && !waited.wait_for(0ms); spent += 1ms) {
      next = mailbox_->take(1ms);
    }
    return next;
  });
  release_dropped();
  if (request) request();
  return !request && waited.wait_for(0ms);
}

nb::dict Call::results() const {
  nb::dict all;
  for (const ResultArray& result : results_)
    all[decoded(result.name)] = to_python(result, gives_bytes);
  return all;
}

void Call::close() {
  if (is_after_fork()) {
    // Dropping it would wait for threads that only the parent has.
    std::ignore = new std::optional(std::exchange(run_, {}));  // NOLINT(*NewDeleteLeaks)
    return;
  }
  mailbox_->close();
  std::optional<Run> ending = std::exchange(run_, {});
  if (ending && !ending->wait_for({})) without_gil([&] { ending.reset(); });
  ending.reset();
  options = {};
  results_.clear();
  kept_.clear();
  release_dropped();
}

void bind_call(nb::module_& module) {
  using std::filesystem::path;
  nb::class_<Call>(module, "Call")
      .def(nb::init<const SharedEngine&, Job, RunOptions>(), nb::keep_alive<1, 2>())
      .def_rw("gives_bytes", &Call::gives_bytes)
      .def("set",
           [](Call& self, std::string name, std::string text) {
             self.options.values.emplace_back(std::move(name), std::move(text));
           })
      .def("add_file",
           [](Call& self, const std::string& name, const path& file) {
             self.reads_files = true;
             if (name.empty()) return self.options.files.push_back(file);
             self.options.values.emplace_back(name, file);
           })
      .def("add_array",
           [](Call& self, std::string name, nb::handle array) {
             self.options.inputs.push_back(Input::of(view_of(array), std::move(name)));
           })
      .def("add_blocks", &Call::add_blocks)
      .def("add_pieces", &Call::add_pieces)
      .def("save",
           [](Call& self, std::string name, const path& file) {
             self.options.outputs.push_back({std::move(name), file});
           })
      .def("fill",
           [](Call& self, std::string name, nb::handle array) {
             self.options.outputs.push_back(Output::into(view_of(array, true), std::move(name)));
           })
      .def("collect", &Call::collect)
      .def("receive", &Call::receive)
      .def("complete", &Call::complete)
      .def("start", &Call::start)
      .def("wait", &Call::wait)
      .def("progress", [](const Call& self) { return self.run().progress(); })
      .def("report", [](const Call& self) { return self.run().wait(); })
      .def("results", &Call::results)
      .def("close", &Call::close);
}

}  // namespace clyoke::python
