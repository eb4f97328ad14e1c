#include "exec/stream/bound_devices.h"

#include <algorithm>
#include <future>

#include "exec/errors.h"
#include "exec/prepare/compile.h"
#include "exec/prepare/device_job.h"

namespace clyoke::exec {
namespace {

std::vector<std::shared_ptr<LazyDevice>> distinct_devices(const Resources& resources) {
  std::vector<std::shared_ptr<LazyDevice>> distinct;
  for (const auto& lazy : resources.devices) {
    const auto is_twin = [&own = lazy->info()](const std::shared_ptr<LazyDevice>& earlier) {
      const device::Info& other = earlier->info();
      return other.name == own.name && other.type == own.type && other.units == own.units &&
             other.platform == own.platform && other.driver == own.driver && other.fp64 == own.fp64;
    };
    if (std::ranges::none_of(distinct, is_twin)) distinct.push_back(lazy);
  }
  return distinct;
}

job::Scope scope_on(const job::Plan& plan, const device::Info& info) {
  try {
    return tuned_scope(plan, info, TuningCache(plan, info).load().value_or(Tuning()));
  } catch (const Error&) {
    return tuned_scope(plan, info, {});
  }
}

std::vector<compiler::KernelInfo> kernels_by_driver(const job::Plan& plan,
                                                    const std::shared_ptr<LazyDevice>& lazy,
                                                    const Resources& resources,
                                                    const Interrupt& interrupt) {
  const auto build = std::make_shared<std::packaged_task<std::vector<compiler::KernelInfo>()>>(
      [lazy, owned = plan.for_devices()] {
        const job::Scope scope = scope_on(*owned, lazy->info());
        const auto analysis = analysis_for(*owned, lazy->info(), scope);
        return build_as_written(*lazy->open(), analysis).signatures;
      });
  auto built = build->get_future();
  resources.spawn([build] { (*build)(); });
  while (built.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    interrupt.throw_if_raised();
  }
  return built.get();
}

}  // namespace

BoundDevices::BoundDevices(const job::Plan& plan, const Resources& resources,
                           const Interrupt& interrupt) {
  const std::vector<std::shared_ptr<LazyDevice>> devices = distinct_devices(resources);
  scopes_.resize(devices.size());
  kernels_.resize(devices.size());
  std::vector<std::optional<Error>> failures(devices.size());
  const auto bind = [&](std::size_t index, const std::vector<compiler::KernelInfo>& kernels) {
    kernels_[index] = {job::bind(plan, job::Stage::run, kernels, scopes_[index]), &scopes_[index]};
  };
  resources.pool->for_each(devices.size(), [&](std::size_t index) {
    const device::Info& info = devices[index]->info();
    try {
      check_precision(plan, info);
      scopes_[index] = scope_on(plan, info);
      const auto analysis = analysis_for(plan, info, scopes_[index], interrupt);
      if (analysis->errors.empty()) bind(index, analysis->kernels);
    } catch (const Error& error) {
      failures[index] = error;
    }
  });

  const auto is_left_out = [](const job::DeviceKernels& it) { return it.scope == nullptr; };
  Refusals refusals;
  for (std::size_t index = 0; index < devices.size(); ++index) {
    if (!std::ranges::all_of(kernels_, is_left_out)) break;
    if (devices[index]->is_remote()) continue;
    try {
      if (!failures[index])
        bind(index, kernels_by_driver(plan, devices[index], resources, interrupt));
    } catch (const Error& error) {
      failures[index] = error;
    }
    if (failures[index]) refusals.emplace_back(devices[index]->info().label(), *failures[index]);
  }
  interrupt.throw_if_raised();
  std::erase_if(kernels_, is_left_out);
  if (kernels_.empty() && !refusals.empty()) throw combined(refusals);
}

}  // namespace clyoke::exec
