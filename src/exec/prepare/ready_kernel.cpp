#include "exec/prepare/ready_kernel.h"

#include <algorithm>

namespace clyoke::exec {

ReadyKernel::ReadyKernel(job::BoundKernel bound, device::Kernel kernel, job::Target target,
                         std::optional<std::size_t> user_local, Observer* observer)
    : bound_(std::move(bound)),
      kernel_(std::move(kernel)),
      target_(target),
      user_local_(user_local),
      observer_(observer),
      memory_set_(bound_.arguments.size()) {
  const auto reads_step = [](const job::Expression& formula) { return formula.reads("step"); };
  const job::KernelSpec& spec = *bound_.spec;
  range_reads_step_ = std::ranges::any_of(spec.global, reads_step) ||
                      std::ranges::any_of(spec.local, reads_step) ||
                      (spec.condition && reads_step(*spec.condition));
  for (const job::Argument& argument : bound_.arguments) {
    const auto* value = std::get_if<job::ValueArgument>(&argument);
    const auto* local = std::get_if<job::LocalBytes>(&argument);
    const bool is_sized_by_step = local != nullptr && reads_step(local->bytes);
    reads_step_.push_back(is_sized_by_step || (value != nullptr && value->reads("step")));
    range_reads_step_ = range_reads_step_ || is_sized_by_step;
  }
}

std::vector<job::BufferArgument> ReadyKernel::buffer_arguments() const {
  std::vector<job::BufferArgument> buffers;
  for (const job::Argument& argument : bound_.arguments) {
    if (const auto* buffer = std::get_if<job::BufferArgument>(&argument)) {
      buffers.push_back(*buffer);
    }
  }
  return buffers;
}

void ReadyKernel::set_argument(unsigned index, const job::Scope& scope, const MemoryMap& memory) {
  const job::Argument& argument = bound_.arguments[index];
  if (const auto* buffer = std::get_if<job::BufferArgument>(&argument)) {
    const device::Memory& block = memory.at(buffer->target);
    kernel_.set_memory(index, block);
    memory_set_[index] = block.get();
  } else if (const auto* local = std::get_if<job::LocalBytes>(&argument)) {
    kernel_.set_local_bytes(index, local->bytes.size(scope));
  } else {
    kernel_.set_value(index, std::get<job::ValueArgument>(argument).bytes(scope));
  }
}

void ReadyKernel::launch(device::Queue& queue, const job::Scope& scope, const MemoryMap& memory) {
  range_.reset();
  launch_step(queue, scope, memory);
}

void ReadyKernel::launch_step(device::Queue& queue, const job::Scope& scope,
                              const MemoryMap& memory) {
  const auto now = !range_ || range_reads_step_ ? range(scope) : range_;
  if (!now) return;
  for (unsigned index = 0; index < reads_step_.size(); ++index) {
    const auto* buffer = std::get_if<job::BufferArgument>(&bound_.arguments[index]);
    const bool is_stale =
        !range_ || (buffer != nullptr ? memory.at(buffer->target).get() != memory_set_[index]
                                      : reads_step_[index]);
    if (is_stale) set_argument(index, scope, memory);
  }
  range_ = now;
  if (observer_ != nullptr) observer_->before_launch({*this, *now, scope, memory});
  queue.launch(kernel_, now->dimensions, now->global, now->local);
  if (observer_ != nullptr) observer_->after_launch(queue, {*this, *now, scope, memory});
}

}  // namespace clyoke::exec
