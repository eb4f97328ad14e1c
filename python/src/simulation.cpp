#include "clyoke/simulation.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "arrays.h"
#include "bindings.h"
#include "call.h"
#include "gil.h"

namespace clyoke::python {
namespace {

/// Calls `work` without the GIL. Its Watcher takes that back to see Ctrl-C, and to call `show` with
/// the progress unless that is None.
template <class Work>
auto watched(nb::handle show, const Work& work) {
  std::optional<ReleasedGil> released(std::in_place);
  return work([&](const Progress& progress) {
    released.reset();
    try {
      check_signals();
      if (!show.is_none()) show(Progress(progress));
    } catch (const nb::python_error&) {
      released.emplace();
      throw;
    }
    released.emplace();
  });
}

/// A Simulation that Python can end, whoever still refers to it.
class SharedSimulation {
 public:
  /// It takes the call's job, options and inputs.
  explicit SharedSimulation(Call& call) {
    const std::shared_ptr<Engine> engine = call.engine().get();
    simulation_ = watched(nb::none(), [&](const Watcher& watcher) {
      return engine->start(call.job, call.options, watcher);
    });
  }
  SharedSimulation(const SharedSimulation&) = delete;
  SharedSimulation& operator=(const SharedSimulation&) = delete;
  ~SharedSimulation() { close(); }

  /// A copy, since another thread may close it meanwhile.
  Simulation get() const {
    refuse_after_fork();
    if (!simulation_) throw Error(ErrorKind::arguments, "the simulation has been closed");
    return *simulation_;
  }

  /// Calls a member that waits.
  template <class Member, class... Arguments>
  auto call(nb::handle show, Member member, Arguments... arguments) const {
    Simulation simulation = get();
    return watched(show, [&](const Watcher& watcher) {
      return (simulation.*member)(std::move(arguments)..., watcher);
    });
  }

  void close() {
    if (!simulation_) return;
    auto ending = std::make_unique<Simulation>(*std::exchange(simulation_, {}));
    if (is_after_fork()) {
      // Its memory belongs to a driver that only the parent has.
      std::ignore = ending.release();
      return;
    }
    ending->cancel();
    without_gil([&] { ending.reset(); });
  }

 private:
  std::optional<Simulation> simulation_;
};

nb::dict probes_of(const SharedSimulation& self) {
  nb::dict series;
  for (const ResultArray& one : self.call(nb::none(), &Simulation::probes))
    series[decoded(one.name)] = to_numpy(one.values);
  return series;
}

nb::dict shapes_of(const SharedSimulation& self) {
  nb::dict shapes;
  const Simulation simulation = self.get();
  for (const ArrayInfo& array : simulation.arrays()) shapes[decoded(array.name)] = array.shape;
  return shapes;
}

}  // namespace

void bind_simulation(nb::module_& module) {
  using Self = const SharedSimulation&;
  nb::class_<Stepped>(module, "Stepped")
      .def_ro("steps", &Stepped::steps)
      .def_ro("converged", &Stepped::converged)
      .def_ro("warning", &Stepped::warning);
  nb::class_<SharedSimulation>(module, "Simulation")
      .def(nb::init<Call&>())
      .def(
          "step",
          [](Self self, std::optional<std::uint64_t> count, const nb::callable& show) {
            return self.call(show, &Simulation::step, count);
          },
          nb::arg().none(), nb::arg())
      .def("finish", [](Self self) { self.call(nb::none(), &Simulation::finish); })
      .def("read",
           [](Self self, const std::string& name) {
             return to_numpy(self.call(nb::none(), &Simulation::read, name));
           })
      .def("set",
           [](Self self, const Call& given) {
             self.call(nb::none(), &Simulation::set, given.options.values, given.options.inputs);
           })
      .def("probe",
           [](Self self, const std::vector<std::string>& elements) {
             self.call(nb::none(), &Simulation::probe, elements);
           })
      .def("probes", probes_of)
      .def("shapes", shapes_of)
      .def("parameters", [](Self self) { return self.get().parameters(); })
      .def("device", [](Self self) { return DeviceInfo(self.get().device()); })
      .def("report", [](Self self) { return self.get().report(); })
      .def("close", &SharedSimulation::close);
}

}  // namespace clyoke::python
