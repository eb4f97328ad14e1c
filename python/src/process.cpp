#include "process.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <pthread.h>

#include <atomic>
#include <string>
#include <utility>

#include "bindings.h"
#include "gil.h"

namespace clyoke::python {
namespace {

constinit std::atomic<bool> has_forked_with_drivers = false;

/// Called before anything that loads the drivers.
void note_use_of_drivers() {
  refuse_after_fork();
  static const int is_watching =
      pthread_atfork(nullptr, nullptr, [] { has_forked_with_drivers = true; });
  std::ignore = is_watching;
}

}  // namespace

bool is_after_fork() {
  return has_forked_with_drivers;
}

void refuse_after_fork() {
  if (!is_after_fork()) return;
  throw Error(ErrorKind::device,
              "this process was forked after clyoke had opened the devices, and OpenCL does not "
              "survive a fork; use threads, or multiprocessing.get_context(\"spawn\")");
}

SharedEngine::SharedEngine(const EngineOptions& options) {
  note_use_of_drivers();
  engine_ = interruptibly([options] { return std::make_shared<Engine>(options); });
}

const std::shared_ptr<Engine>& SharedEngine::get() const {
  refuse_after_fork();
  if (!engine_) throw Error(ErrorKind::cancelled, "the interpreter is shutting down");
  return engine_;
}

void SharedEngine::close() {
  auto engine = std::make_unique<std::shared_ptr<Engine>>(std::move(engine_));
  if (is_after_fork()) {
    // It would wait for threads that only the parent has.
    std::ignore = engine.release();
    return;
  }
  without_gil([&] {
    // A daemon thread's call holds it too, until that next looks at `get`.
    for (int tries = 0; tries < 200 && engine->use_count() > 1; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    engine.reset();
  });
}

void bind_engine(nb::module_& module) {
  nb::class_<DeviceInfo>(module, "Device")
      .def_ro("id", &DeviceInfo::id)
      .def_ro("name", &DeviceInfo::name)
      .def_prop_ro("type", [](const DeviceInfo& it) { return std::string(name_of(it.type)); })
      .def_ro("platform", &DeviceInfo::platform)
      .def_ro("driver", &DeviceInfo::driver)
      .def_ro("units", &DeviceInfo::units)
      .def_ro("memory_bytes", &DeviceInfo::memory_bytes)
      .def_ro("fp64", &DeviceInfo::fp64)
      .def_ro("is_default", &DeviceInfo::is_default);
  module.def("all_devices", [] {
    note_use_of_drivers();
    return interruptibly([] { return Engine::all_devices(); });
  });

  nb::class_<SharedEngine>(module, "Engine")
      .def("__init__",
           [](SharedEngine* self, std::string platform, std::string device, std::uint32_t threads) {
             new (self) SharedEngine(
                 {std::move(platform), std::move(device), threads, usual_cache_folder()});
           })
      .def("devices", [](const SharedEngine& self) { return self.get()->devices(); })
      .def("complete",
           [](const SharedEngine& self, const Job& job, RunOptions options,
              const std::vector<std::string>& given) {
             for (const std::string& name : given) options.set(name, 1);
             return interruptibly(
                 [engine = self.get(), job, options] { return engine->complete(job, options); });
           })
      .def("close", &SharedEngine::close);
}

}  // namespace clyoke::python
