#include "exec/iterate/step_chores.h"

#include <fmt/core.h>

namespace clyoke::exec {

StepChores::StepChores(const DeviceJob& job) : job_(job) {
  const job::Plan& plan = job.plan();
  const std::optional<job::LoopSpec>& loop = plan.spec->loop;
  if (!loop) return;
  for (const std::string& name : loop->reset) {
    const job::BufferSpec& buffer = *plan.spec->find_buffer(name);
    if (buffer.no_init) {
      throw Error(ErrorKind::job,
                  fmt::format("{}: '{}' is reset, so it cannot be 'no_init'", buffer.origin, name));
    }
    resets_.push_back(*plan.find_buffer(name));
  }
  for (const auto& [one, other] : loop->swap) {
    const std::size_t a = *plan.find_buffer(one);
    const std::size_t b = *plan.find_buffer(other);
    if (job.bytes_in(a) != job.bytes_in(b)) {
      throw Error(
          ErrorKind::job,
          fmt::format("{}: '{}' and '{}' are swapped, but take {} and {} bytes",
                      plan.buffers[b].spec->origin, one, other, job.bytes_in(a), job.bytes_in(b)));
    }
    swaps_.push_back({{a}, {b}});
  }
}

void StepChores::reset(device::Queue& queue, const MemoryMap& memory) const {
  for (const std::size_t buffer : resets_) job_.enqueue_fill(queue, buffer, memory.at({buffer}));
}

void StepChores::swap_buffers(MemoryMap& memory) const {
  for (const auto& [one, other] : swaps_) memory.at(one).swap(memory.at(other));
}

}  // namespace clyoke::exec
