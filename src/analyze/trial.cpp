#include "analyze/trial.h"

#include <algorithm>

#include "exec/stream/chunk_limits.h"

namespace clyoke::analyze {

bool starts_as_zeros(const job::Buffer& output) {
  return output.role() == job::Role::output && !output.spec->fill &&
         (!output.spec->no_init || output.content == job::Content::structs);
}

Trial::Trial(const Workload& workload, std::shared_ptr<device::Device> device,
             Conditions conditions)
    : workload_(workload),
      device_(std::move(device)),
      conditions_(std::move(conditions)),
      queue_(device_->borrow_queue(workload.is_stream() ? device::Events::timed
                                                        : device::Events::last_only)) {
  set_up();
}

Trial::~Trial() {
  // After a failure, commands may still be queued that read the job's memory.
  try {
    queue_->send().collect();
  } catch (const Error&) {
    return;
  }
}

void Trial::set_up() {
  job_.reset();
  guards_.emplace(*device_, conditions_.poison.value_or(Poison()));
  job_.emplace(device_, workload_.shared_plan(),
               exec::Variation{conditions_.tuning, conditions_.forced_group,
                               std::bind_front(&Trial::allocate, this),
                               std::bind_front(&Trial::launch_watched, this)});
}

ChunkRules Trial::chunk_rules() const {
  if (!workload_.is_stream()) return {};
  const double units = workload_.source().source->units_per_record();
  const exec::Capacity capacity =
      exec::ChunkLimits(*job_, workload_.source().is_lines).capacity(units);
  const auto records = [units](std::uint64_t size) {
    return std::max(static_cast<std::uint64_t>(static_cast<double>(size) / units), 1UL);
  };
  return {records(capacity.traits.first_size), records(capacity.largest), capacity.multiple};
}

device::Memory Trial::allocate(device::Queue& queue, const job::BufferPart& part,
                               std::uint64_t size) {
  return conditions_.poison ? guards_->allocate(queue, part, size) : device_->allocate(size);
}

void Trial::launch_watched(device::Queue& queue, exec::ReadyKernel& kernel, const job::Scope& scope,
                           const exec::MemoryMap& memory) {
  workload_.context().interrupt->throw_if_raised();
  const auto range = kernel.range(scope);
  if (!range) return;
  const job::BoundKernel& bound = kernel.bound();
  if (conditions_.tuning && range->local && !job::fixes_group(bound)) {
    const auto [x, y, z] = *range->local;
    used_tuned_group_ = used_tuned_group_ || x * y * z == conditions_.tuning->group;
  }
  if (conditions_.on_launch) conditions_.on_launch(device_->info(), bound.signature.name);
  kernel.launch(queue, scope, memory);
  queue.send().collect();
  if (!conditions_.poison) return;

  bool was_rounded_up = false;
  for (unsigned i = 0; i < range->dimensions; ++i) {
    was_rounded_up = was_rounded_up || range->global[i] > bound.spec->global[i].size(scope);
  }
  for (const job::BufferArgument& argument : kernel.buffer_arguments()) {
    for (const Overrun& found :
         guards_->inspect(queue, argument.target, memory.at(argument.target))) {
      const auto is_same = [&](const StrayWrite& known) {
        return known.overrun.spot == found.spot;
      };
      if (std::ranges::any_of(stray_writes_, is_same)) continue;
      stray_writes_.push_back({found, bound.signature.name, was_rounded_up});
    }
  }
}

std::vector<std::byte> Trial::download(const device::Memory& memory, std::uint64_t size) {
  std::vector<std::byte> bytes(size);
  queue_->download(memory, bytes);
  queue_->send().collect();
  return bytes;
}

exec::MemoryMap Trial::place(const exec::Layout& layout, const exec::Chunk& chunk) {
  exec::MemoryMap memory = job_->persistent();
  for (const exec::Block& block : layout.blocks) {
    job_->check_size(block.part, block.size, ErrorKind::device);
    const device::Memory& placed = memory[block.part] = allocate(*queue_, block.part, block.size);
    std::vector<std::byte> fill = block.fill;
    if (block.part.part == job::Part::data &&
        starts_as_zeros(workload_.buffer(block.part.buffer))) {
      fill.assign(conditions_.poisons_every_output ? 0 : 1, std::byte{0});
    }
    if (!fill.empty()) queue_->fill(placed, fill, block.size);
    if (block.flow == exec::Flow::up) {
      queue_->upload(placed, exec::memory_of(chunk.inputs, block.part).view());
    }
    queue_->send().collect();
  }
  return memory;
}

Answers Trial::run_chunks(const Sample& sample) {
  Gatherer gatherer(workload_);
  for (const exec::Chunk& chunk : sample.chunks) {
    const exec::Layout layout(*job_, chunk.range.begin, chunk.size);
    const exec::MemoryMap memory = place(layout, chunk);
    for (exec::ReadyKernel& kernel : job_->run_kernels()) {
      launch_watched(*queue_, kernel, layout.scope, memory);
    }
    Downloads results;
    for (const exec::Block& block : layout.blocks) {
      if (block.flow != exec::Flow::down) continue;
      results[block.part] = download(memory.at(block.part), block.size);
    }
    gatherer.add(std::move(results), chunk.size.count);
  }
  return std::move(gatherer).finish();
}

double Trial::time_chunks(const Sample& sample) {
  std::chrono::duration<double> total{};
  for (const exec::Chunk& chunk : sample.chunks) {
    const exec::Layout layout(*job_, chunk.range.begin, chunk.size);
    const exec::MemoryMap memory = place(layout, chunk);
    for (exec::ReadyKernel& kernel : job_->run_kernels())
      kernel.launch(*queue_, layout.scope, memory);
    for (const device::Interval& interval : queue_->send().collect()) {
      if (interval.activity == device::Activity::kernel) total += interval.end - interval.begin;
    }
  }
  return total.count();
}

Answers Trial::run(const Sample& sample) {
  if (workload_.is_stream()) return run_chunks(sample);
  if (std::exchange(is_spent_, true)) set_up();
  return run_loop(sample.size);
}

double Trial::time(const Sample& sample) {
  workload_.context().interrupt->throw_if_raised();
  if (workload_.is_stream()) return time_chunks(sample);
  if (std::exchange(is_spent_, true)) set_up();
  const device::Clock::time_point began = device::Clock::now();
  run_steps(sample.size, true);
  return std::chrono::duration<double>(device::Clock::now() - began).count();
}

}  // namespace clyoke::analyze
