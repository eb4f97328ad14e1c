#include "exec/prepare/compile.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/event_queue.h"
#include "exec/errors.h"
#include "job/cuda_advice.h"
#include "job/locate.h"

namespace clyoke::exec {
namespace {

constexpr unsigned codes_per_scalar = 32;

/// One overload for each built-in type, which returns its code. The compiler picks among them.
std::string type_code_overloads(bool has_fp64) {
  std::string text =
      "#define CLYOKE_CODE(type, code) \\\n"
      "  __attribute__((overloadable)) uint clyoke_code(global type* p) { return code; }\n"
      "CLYOKE_CODE(void, 0)\n";
  for (unsigned index = 0; index < scalar_names.size(); ++index) {
    const auto scalar = static_cast<Scalar>(index);
    if (scalar == Scalar::f64 && !has_fp64) continue;
    for (const unsigned lanes : {1, 2, 3, 4, 8, 16}) {
      if (scalar == Scalar::f16 && lanes > 1) break;
      text +=
          fmt::format("CLYOKE_CODE({}{}, {})\n", name_of(scalar),
                      lanes == 1 ? "" : std::to_string(lanes), index * codes_per_scalar + lanes);
    }
  }
  return text;
}

/// Drivers give types as the source spells them, so a second build, with a kernel added, asks.
void ask_compiler(device::Device& device, const std::string& text,
                  const std::vector<ArgumentSignature*>& unknown) {
  std::string probe = text + "\n" + type_code_overloads(device.info().fp64) +
                      "kernel void clyoke_types(global uint* clyoke_out) {\n";
  for (const ArgumentSignature* argument : unknown) {
    probe += fmt::format(
        "  *clyoke_out++ = clyoke_code((global {0}*)0);\n  *clyoke_out++ = sizeof({0});\n",
        argument->type_name);
  }
  device::Kernel kernel = device.program(probe + "}\n")->make_kernel("clyoke_types");
  std::vector<std::uint32_t> answers(2 * unknown.size());
  const auto bytes = std::as_writable_bytes(std::span(answers));
  const device::Memory memory = device.allocate(bytes.size());
  kernel.set_memory(0, memory);
  const auto queue = device.borrow_queue(device::QueueMode::timed);
  queue->launch(kernel, 1, {1, 1, 1}, std::nullopt);
  queue->download(memory, bytes);
  queue->send().collect();

  auto answer = answers.begin();
  for (ArgumentSignature* argument : unknown) {
    const std::uint32_t code = *answer++;
    argument->size = *answer++;
    if (code == 0) continue;
    argument->type = {static_cast<Scalar>(code / codes_per_scalar), code % codes_per_scalar};
  }
}

/// From the first device to compile a bare kernel.
std::vector<KernelSignature> first_signatures(const std::shared_ptr<const job::Spec>& outline,
                                              Resources& resources, const Interrupt& interrupt,
                                              const DeviceSelector* selector) {
  const auto event_queue = std::make_shared<EventQueue>();
  std::optional<std::vector<KernelSignature>> signatures;
  Refusals refusals;
  const auto ask = [&](const std::shared_ptr<LazyDevice>& lazy) {
    // The handlers name locals, but run only in the loop below.
    resources.spawn([&signatures, &refusals, event_queue, lazy, outline] {
      std::shared_ptr<device::Device> device;
      try {
        device = lazy->open();
        Compiled compiled =
            compile(*device, job::program_text(*outline, target_of(device->info())));
        event_queue->post(
            [&signatures, found = compiled.signatures](double) { signatures = found; });
      } catch (...) {
        const ErrorCopy why(as_error(std::current_exception()));
        if (why.kind == ErrorKind::device) lazy->discard(device);
        event_queue->post([&refusals, lazy, why](double) {
          refusals.emplace_back(lazy->info().label(), why.error());
        });
      }
    });
  };

  // A CPU answers soonest, and the run may turn out too short to be worth opening a GPU for.
  auto unasked = resources.devices;
  std::erase_if(unasked, [](const auto& lazy) { return lazy->is_remote(); });
  const std::size_t own_devices = unasked.size();
  std::ranges::stable_partition(unasked, [](const auto& lazy) { return lazy->info().is_cpu(); });
  const bool has_selected = selector != nullptr && selector->is_active();
  const auto first = has_selected ? selector->narrowed().devices.front() : unasked.front();
  ask(first);
  std::erase(unasked, first);
  const device::Clock::time_point began = device::Clock::now();
  while (!signatures) {
    event_queue->handle_events(std::chrono::milliseconds(100));
    interrupt.throw_if_raised();
    if (refusals.size() == own_devices) throw combined(refusals);
    const std::chrono::duration<double> waited = device::Clock::now() - began;
    // Asking what a typedef stands for runs a kernel.
    const auto is_blocked = [&](const auto& lazy) { return bool(lazy->blockage(waited.count())); };
    if (!signatures && std::ranges::all_of(resources.devices, is_blocked)) {
      throw Error(*resources.devices.front()->blockage(waited.count()));
    }
    if (has_selected && refusals.empty() && selector->is_patient()) continue;
    if (!signatures) std::ranges::for_each(std::exchange(unasked, {}), ask);
  }
  return *signatures;
}

}  // namespace

job::Target target_of(const device::Info& info) {
  return {info.is_cpu(), info.units, info.lanes, info.local_memory};
}

Compiled compile(device::Device& device, const std::string& text) {
  Compiled compiled;
  try {
    compiled.program = device.program(text);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::job) throw;
    throw Error(ErrorKind::job, error.what() + job::cuda_advice(error.what()));
  }
  compiled.signatures = compiled.program->kernels();
  std::vector<ArgumentSignature*> unknown;
  for (KernelSignature& kernel : compiled.signatures) {
    for (ArgumentSignature& argument : kernel.arguments) {
      if (!argument.type && argument.type_name != "void") unknown.push_back(&argument);
    }
  }
  if (!unknown.empty()) ask_compiler(device, text, unknown);
  return compiled;
}

std::shared_ptr<const job::Spec> completed(const std::shared_ptr<const job::Spec>& outline,
                                           const std::string& kernel, Resources& resources,
                                           const Interrupt& interrupt,
                                           const DeviceSelector* selector) {
  if (!outline->is_outline()) return outline;
  const auto key = [&] { return BareKernelKey::of(outline->hash(), kernel); };
  if (auto kept = resources.completed_kernels().find(key())) return kept;
  const auto spec = std::make_shared<const job::Spec>(job::complete_bare(
      *outline, first_signatures(outline, resources, interrupt, selector), kernel));
  return resources.completed_kernels().keep(key(), spec);
}

}  // namespace clyoke::exec
