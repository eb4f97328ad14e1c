#include "exec/iterate/stepper.h"

#include <fmt/core.h>

#include <algorithm>

#include "exec/iterate/fusion/fused_steps.h"
#include "job/messages.h"
#include "job/options.h"
#include "job/shapes.h"
#include "job/spec.h"

namespace clyoke::exec {

Probe::Probe(const std::string& text, const DeviceJob& job) : name(text) {
  const auto refuse = [&](const std::string& problem) {
    throw Error(ErrorKind::arguments, fmt::format("--probe '{}': {}", text, problem));
  };
  std::erase(name, ' ');
  const std::string buffer_name = name.substr(0, name.find('['));
  const job::Plan& plan = job.plan();
  job::Words states;
  for (const job::Buffer& candidate : plan.buffers) {
    if (candidate.role() == job::Role::state) states.push_back(candidate.name());
  }
  if (!job::contains(states, buffer_name)) {
    refuse(
        fmt::format("there is no state '{}'{}", buffer_name, job::suggestion(buffer_name, states)));
  }
  buffer = *plan.find_buffer(buffer_name);
  const job::Buffer& state = plan.buffers[buffer];
  const Shape shape = job.shape(buffer);

  const auto index = job::probe_index(std::string_view(name).substr(buffer_name.size()));
  if (!index || (name == buffer_name && job::bytes_of(state, shape) != state.element_size)) {
    refuse("write NAME[row,column], with indices from 0");
  }
  const auto flat = job::flat_index(*index, shape);
  if (!flat) refuse(job::outside_message(state, *index, shape));
  offset = *flat * state.element_size;
  size = state.element_size;
}

Stepper::Stepper(std::shared_ptr<device::Device> device, std::shared_ptr<const job::Plan> plan,
                 Overrides overrides)
    : job_(std::move(device), std::move(plan), std::move(overrides)) {
  read_loop();
  set_probes(job_.plan().options.probes);
}

Stepper::Stepper(const Stepper& earlier, std::shared_ptr<const job::Plan> plan)
    : job_(earlier.job_, std::move(plan), earlier.memory_) {
  read_loop();
}

void Stepper::set_probes(const std::vector<std::string>& texts) {
  std::vector<Probe> probes;
  std::vector<device::Memory> series;
  for (const std::string& text : texts) {
    probes.emplace_back(text, job_);
    series.push_back(job_.device().allocate(longest_fused_batch * probes.back().size));
  }
  probes_ = std::move(probes);
  series_ = std::move(series);
}

void Stepper::read_loop() {
  if (const auto& loop = job_.plan().spec->loop) read_resets_and_swaps(*loop);
  for (std::size_t index = 0; index < job_.plan().buffers.size(); ++index) {
    if (job_.plan().buffers[index].role() != job::Role::table)
      state_sizes_[index] = job_.bytes_in(index);
  }
  job::set_built_in(*job_.plan().spec, scope_, "step", 0);
  for (const ReadyKernel& kernel : job_.run_kernels()) {
    const auto range = kernel.range(scope_);
    if (!range) continue;
    widest_launch_ =
        std::max(widest_launch_, range->global[0] * range->global[1] * range->global[2]);
  }
}

void Stepper::read_resets_and_swaps(const job::LoopSpec& loop) {
  const job::Plan& plan = job_.plan();
  for (const std::string& name : loop.reset) {
    const job::BufferSpec& buffer = *plan.spec->find_buffer(name);
    if (buffer.no_init) {
      throw Error(ErrorKind::job,
                  fmt::format("{}: '{}' is reset, so it cannot be 'no_init'", buffer.origin, name));
    }
    resets_.push_back(*plan.find_buffer(name));
  }
  for (const auto& [one, other] : loop.swap) {
    const std::size_t a = *plan.find_buffer(one);
    const std::size_t b = *plan.find_buffer(other);
    if (job_.bytes_in(a) != job_.bytes_in(b)) {
      throw Error(ErrorKind::job,
                  fmt::format("{}: '{}' and '{}' are swapped, but take {} and {} bytes",
                              plan.buffers[b].spec->origin, one, other, job_.bytes_in(a),
                              job_.bytes_in(b)));
    }
    swaps_.push_back({{a}, {b}});
  }
}

std::shared_ptr<StepBatch> Stepper::make_batch(std::uint64_t begin, std::uint64_t end,
                                               const std::vector<std::size_t>& buffers) const {
  device::Device& device = job_.device();
  auto batch = std::make_shared<StepBatch>(StepBatch{begin, end});
  for (const Probe& probe : probes_) {
    batch->probed.push_back(device.borrow_host_memory((end - begin) * probe.size));
  }
  for (const std::size_t buffer : buffers) batch->copies[buffer] = room_for(buffer);
  batch->checks = steps_.make_readback();
  return batch;
}

std::shared_ptr<StepBatch> Stepper::make_final_batch(
    std::uint64_t steps, const std::vector<std::size_t>& buffers) const {
  std::shared_ptr<StepBatch> batch = make_batch(steps, steps, buffers);
  batch->is_final = true;
  batch->checks = finish_.make_readback();
  return batch;
}

void Stepper::request_state(StepBatch& batch) const {
  for (const auto& [buffer, size] : state_sizes_) batch.state[buffer] = room_for(buffer);
}

device::HostMemory Stepper::room_for(std::size_t buffer) const {
  // Pinning more than this takes longer than copying to ordinary memory.
  constexpr std::uint64_t most_pinned = std::uint64_t{64} << 20;
  const std::uint64_t size = job_.bytes_in(buffer);
  return size > most_pinned ? device::allocate_pages(size) : job_.device().borrow_host_memory(size);
}

std::uint64_t Stepper::swap_period() const {
  MemoryMap names = memory_;
  std::uint64_t steps = 0;
  while (steps == 0 || names != memory_) {
    for (const auto& [one, other] : swaps_) names.at(one).swap(names.at(other));
    ++steps;
  }
  return steps;
}

void Stepper::swap_buffers(std::uint64_t steps) {
  for (std::uint64_t step = 0; step < steps; ++step) {
    for (const auto& [one, other] : swaps_) memory_.at(one).swap(memory_.at(other));
  }
}

void Stepper::end_early(StepBatch& batch, std::uint64_t step) {
  if (step == batch.end) return;
  const std::uint64_t period = swap_period();
  swap_buffers(period - (batch.end - step) % period);
  batch.cut_short(step);
}

void Stepper::enqueue_step(device::Queue& queue, std::uint64_t step, std::uint64_t row) {
  job::set_built_in(*job_.plan().spec, scope_, "step", step);
  for (const std::size_t buffer : resets_) job_.enqueue_fill(queue, buffer, memory_.at({buffer}));
  steps_.enqueue(queue, scope_, memory_);
  swap_buffers(1);
  for (std::size_t i = 0; i < probes_.size(); ++i) {
    const Probe& probe = probes_[i];
    queue.copy(memory_.at({probe.buffer}), probe.offset, series_[i], row * probe.size, probe.size);
  }
}

void Stepper::enqueue(device::Queue& queue, const StepBatch& batch) {
  const std::uint64_t steps = batch.end - batch.begin;
  for (const auto& [buffer, bytes] : batch.restored)
    queue.upload(memory_.at({buffer}), bytes.view());
  if (batch.fused) {
    batch.fused->steps->enqueue(queue, *batch.fused, memory_);
    swap_buffers(steps % swap_period());
  } else {
    for (std::uint64_t row = 0; row < steps; ++row) enqueue_step(queue, batch.begin + row, row);
  }
  if (batch.is_final) {
    job::set_built_in(*job_.plan().spec, scope_, "step", batch.end);
    finish_.enqueue(queue, scope_, memory_);
  }
  (batch.is_final ? finish_ : steps_).download(queue, batch.checks);
  for (std::size_t i = 0; i < probes_.size(); ++i) {
    queue.download(series_[i], {batch.probed[i].get(), steps * probes_[i].size});
  }
  for (const HostCopies* copies : {&batch.copies, &batch.state}) {
    for (const auto& [buffer, copy] : *copies) {
      queue.download(memory_.at({buffer}), {copy.get(), job_.bytes_in(buffer)});
    }
  }
}

void Stepper::verify(const StepBatch& batch) const {
  (batch.is_final ? finish_ : steps_).verify(batch.checks);
}

}  // namespace clyoke::exec
