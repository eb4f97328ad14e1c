#include "run/device_job.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/sink/sink.h"
#include "job/launch_range.h"
#include "run/shapes.h"

namespace clyoke::run {
namespace {

std::vector<job::BufferArgument> buffer_arguments(const ReadyKernel& kernel) {
  std::vector<job::BufferArgument> buffers;
  for (const job::Argument& argument : kernel.bound.arguments) {
    if (const auto* buffer = std::get_if<job::BufferArgument>(&argument))
      buffers.push_back(*buffer);
  }
  return buffers;
}

}  // namespace

std::vector<std::byte> fill_pattern(const job::Buffer& buffer, const job::Scope& scope) {
  if (!buffer.spec->fill) return {};
  return job::encode(buffer.spec->fill->evaluate(scope), buffer.type.scalar,
                     fmt::format("the fill of '{}'", buffer.name()));
}

DeviceJob::DeviceJob(std::shared_ptr<device::Device> device, std::shared_ptr<const LoadedJob> job)
    : device_(std::move(device)), job_(std::move(job)), scope_(&job_->scope) {
  check_precision();
  const job::Target target = target_of(device_->info());
  job::set_tuning(job_->instance, target, scope_);
  name_known_shapes(job_->instance, scope_);
  const Compiled compiled = compile(*device_, job::program_text(job_->instance, target, scope_));
  run_kernels_ = bind(job::Stage::run, compiled);
  for (const ReadyKernel& kernel : run_kernels_) {
    for (const auto& [part, writable] : buffer_arguments(kernel)) taken_[part] |= writable;
  }
  set_up(bind(job::Stage::setup, compiled));
}

void DeviceJob::check_precision() const {
  for (const job::Buffer& buffer : job_->instance.buffers) {
    if (buffer.type.scalar != Scalar::f64 || device_->info().fp64) continue;
    throw Error(ErrorKind::job,
                fmt::format("'{}' holds doubles, and the device has no fp64", buffer.name()));
  }
}

std::vector<ReadyKernel> DeviceJob::bind(job::Stage stage, const Compiled& compiled) {
  std::vector<ReadyKernel> kernels;
  for (job::BoundKernel& bound : job::bind(job_->instance, stage, compiled.signatures, scope_)) {
    for (std::size_t i = 0; i < bound.arguments.size(); ++i) {
      if (bound.signature.arguments[i].passing != job::Passing::constant_pointer) continue;
      constants_.insert(std::get<job::BufferArgument>(bound.arguments[i]).target);
    }
    device::Kernel kernel = compiled.program->make_kernel(bound.signature.name);
    kernels.push_back({std::move(bound), std::move(kernel)});
  }
  return kernels;
}

std::uint64_t DeviceJob::size_limit(const job::BufferPart& part) const {
  const device::Info& info = device_->info();
  return constants_.contains(part) ? info.largest_constant : info.largest_allocation;
}

void DeviceJob::check_size(const job::BufferPart& part, std::uint64_t size, ErrorKind kind) const {
  const std::uint64_t limit = size_limit(part);
  if (size <= limit) return;
  const bool is_constant = constants_.contains(part);
  throw Error(kind, fmt::format("'{}' takes {} bytes, and the device allows {} in one {}",
                                job_->instance.buffers[part.buffer].name(), size, limit,
                                is_constant ? "constant buffer; make it global const" : "buffer"));
}

bool DeviceJob::is_written(const job::BufferPart& part) const {
  return is_taken(part) && taken_.at(part);
}

void DeviceJob::add_lasting(const job::BufferPart& part, std::uint64_t size) {
  check_size(part, size, ErrorKind::job);
  lasting_bytes_ += size;
  if (lasting_bytes_ > device_->info().memory_bytes) {
    throw Error(ErrorKind::job,
                fmt::format("the job's buffers take {} bytes, and the device has {}",
                            lasting_bytes_, device_->info().memory_bytes));
  }
  lasting_[part] = device_->allocate(size);
}

void DeviceJob::set_up(std::vector<ReadyKernel> kernels) {
  for (const auto& [part, bytes] : job_->tables) add_lasting(part, bytes.size());
  const auto lane = device_->borrow_lane(device::Timing::each_command);
  try {
    for (const auto& [part, bytes] : job_->tables) lane->upload(lasting_.at(part), bytes);
    for (ReadyKernel& kernel : kernels) run_setup_kernel(*lane, kernel);
  } catch (...) {
    // Uploads may still be reading the tables.
    lane->send().collect();
    throw;
  }
  lane->send().collect();
  std::erase_if(lasting_, [this](const auto& entry) { return !is_taken(entry.first); });
}

void DeviceJob::run_setup_kernel(device::Lane& lane, ReadyKernel& kernel) {
  const std::vector<job::BufferArgument> arguments = buffer_arguments(kernel);
  for (const job::BufferArgument& argument : arguments) {
    if (is_lasting(argument.target)) continue;
    const job::Buffer& buffer = job_->instance.buffers[argument.target.buffer];
    const std::uint64_t size = bytes_of(buffer, shape_of(buffer, scope_));
    add_lasting(argument.target, size);
    const std::vector<std::byte> pattern = fill_pattern(buffer, scope_);
    if (!pattern.empty()) lane.fill(lasting_.at(argument.target), pattern, size);
  }
  launch(lane, kernel, scope_, {});

  // A buffer of one value becomes a name, by which later shapes can depend on the tables.
  for (const job::BufferArgument& argument : arguments) {
    const job::Buffer& buffer = job_->instance.buffers[argument.target.buffer];
    if (!argument.writable || buffer.role() != job::Role::scratch) continue;
    if (io::values_in(shape_of(buffer, scope_)) * scalars_per_element(buffer) != 1) continue;
    std::array<std::byte, sizeof(double)> value{};
    lane.download(lasting_.at(argument.target), std::span(value).first(buffer.element_size));
    lane.send().collect();
    scope_.set(buffer.name(), job::decode(value.data(), buffer.type.scalar));
  }
  name_known_shapes(job_->instance, scope_);
}

void DeviceJob::launch(device::Lane& lane, ReadyKernel& kernel, const job::Scope& scope,
                       const MemoryMap& memory) const {
  const auto range =
      job::launch_range(kernel.bound, scope, target_of(device_->info()), job_->options.local);
  if (!range) return;
  for (unsigned index = 0; index < kernel.bound.arguments.size(); ++index) {
    const job::Argument& argument = kernel.bound.arguments[index];
    if (const auto* buffer = std::get_if<job::BufferArgument>(&argument)) {
      const MemoryMap& owner = is_lasting(buffer->target) ? lasting_ : memory;
      kernel.kernel.set_memory(index, owner.at(buffer->target));
    } else if (const auto* local = std::get_if<job::LocalBytes>(&argument)) {
      kernel.kernel.set_local_bytes(index, local->bytes.size(scope));
    } else {
      kernel.kernel.set_value(index, std::get<job::ValueArgument>(argument).bytes(scope));
    }
  }
  lane.launch(kernel.kernel, range->dimensions, range->global, range->local);
}

void DeviceJob::enqueue_run_kernels(device::Lane& lane, const job::Scope& scope,
                                    const MemoryMap& memory) {
  for (ReadyKernel& kernel : run_kernels_) launch(lane, kernel, scope, memory);
}

}  // namespace clyoke::run
