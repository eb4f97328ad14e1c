#include "exec/split/host_state.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "exec/split/slicing.h"
#include "job/shapes.h"

namespace clyoke::exec::split {
namespace {

using Extents = std::map<job::BufferPart, Range>;

Bytes repeated(std::span<const std::byte> pattern, std::uint64_t size) {
  // Fresh pages are zeros, and take no memory until they are written.
  const Bytes bytes{device::allocate_pages(size), size};
  if (std::ranges::all_of(pattern, [](std::byte it) { return it == std::byte{0}; })) return bytes;
  const std::span<std::byte> all = bytes.writable();
  std::copy_n(pattern.begin(), std::min(pattern.size(), size), all.begin());
  for (std::uint64_t done = pattern.size(); done < size; done *= 2)
    std::copy_n(all.begin(), std::min(done, size - done), &all[done]);
  return bytes;
}

/// Uploads those extents, launches, and downloads what may have been written.
void run_piece(const DeviceJob& job, Launches& launches, const Extents& extents,
               const Region& written, const std::function<void(device::Queue&, MemoryMap&)>& launch,
               HostState& state) {
  const auto queue = job.device().borrow_queue(device::QueueMode::last_only);
  const LaunchReadback readback = launches.make_readback();
  MemoryMap memory;
  run_and_wait(*queue, [&] {
    for (const auto& [part, extent] : extents) {
      memory[part] = job.device().allocate(extent.size());
      queue->upload(memory[part], state.at(part).view().subspan(extent.begin, extent.size()));
    }
    launch(*queue, memory);
    launches.download(*queue, readback);
    for (const auto& [part, bytes] : written) {
      for (const Range& range : bytes) {
        queue->download(memory.at(part),
                        state.at(part).writable().subspan(range.begin, range.size()),
                        range.begin - extents.at(part).begin);
      }
    }
  });
  launches.verify(readback);
}

/// One after another, the pieces are an order in which one launch might have run its work-groups.
void run_in_pieces(const DeviceJob& job, const ReadyKernel& kernel, const job::Scope& scope,
                   const LaunchFacts& facts, HostState& state) {
  const SlicedLaunch sliced(kernel, facts);
  Reach& reach = *sliced.reaches().front();
  reach.visit([&](Range ids, const Touches& touched) {
    const Region all = touched.all();
    Extents extents;
    WindowMap windows;
    for (const job::BufferArgument& argument : kernel.buffer_arguments()) {
      const Range hull = all.of(argument.target).hull();
      const Range extent{hull.begin - hull.begin % device::region_alignment, hull.end};
      extents[argument.target] = extent;
      windows[argument.target] = {extent.begin, extent.size(), state.at(argument.target).size};
    }
    if (memory_load(extents, job.device().info()) > 1) {
      if (!reach.is_leaf(ids)) return true;
      const auto& accesses = reach.accesses();
      const auto widest = std::ranges::max_element(
          accesses, {}, [&](const Reach::Access& it) { return extents.at(it.target).size(); });
      sliced.refuse_wide(widest - accesses.begin());
    }
    Launches launches(job, kernel, scope, windows, Occasion::once, sliced.slicing());
    const auto launch = [&](device::Queue& queue, const MemoryMap& memory) {
      launches.enqueue_slice(queue, scope, memory, ids.begin, ids.size());
    };
    run_piece(job, launches, extents, touched.writes, launch, state);
    return false;
  });
}

}  // namespace

double memory_load(const Extents& windows, const device::Info& device) {
  double sum = 0;
  double largest = 0;
  for (const auto& [part, window] : windows) {
    sum += static_cast<double>(window.size());
    largest = std::max(largest, static_cast<double>(window.size()));
  }
  // The driver, the kernels and the probes need some too.
  constexpr double usable = 0.95;
  return std::max(sum / (usable * static_cast<double>(device.memory_bytes)),
                  largest / static_cast<double>(device.largest_allocation));
}

Bytes first_content(const DeviceJob& job, const job::BufferPart& part) {
  const auto loaded = job.plan().loaded.find(part.buffer);
  if (loaded == job.plan().loaded.end()) return content_of(job.filling_of(part.buffer));
  const auto& unreadable = loaded->second.unreadable;
  if (unreadable.contains(part.part)) throw Error(unreadable.at(part.part));
  const auto& [bytes, repeats, is_callers] = loaded->second.parts.at(part.part);
  return repeats == 1 ? bytes : repeated(bytes.view(), bytes.size * repeats);
}

Bytes content_of(const Filling& filling) {
  const Bytes bytes = repeated(filling.pattern, filling.size);
  for (const auto& [offset, element] : filling.exceptions)
    std::ranges::copy(element, &bytes.writable()[offset]);
  return bytes;
}

void run_from_host(const DeviceJob& job, const ReadyKernel& kernel, const job::Scope& scope,
                   HostState& state) {
  Extents extents;
  WindowMap windows;
  Region written;
  for (const job::BufferArgument& argument : kernel.buffer_arguments()) {
    if (!state.contains(argument.target))
      state[argument.target] = first_content(job, argument.target);
    Bytes& bytes = state.at(argument.target);
    extents[argument.target] = {0, bytes.size};
    windows[argument.target] = Window::whole(bytes.size);
    if (!argument.writable) continue;
    written[argument.target].add({0, bytes.size});
    if (bytes.memory.use_count() > 1) bytes = repeated(bytes.view(), bytes.size);
  }
  const auto facts = kernel.facts(scope, windows, Occasion::once, kernel.bound());
  if (!facts) return;
  if (memory_load(extents, job.device().info()) > 1)
    return run_in_pieces(job, kernel, scope, *facts, state);
  Launches launches(job, {&kernel, 1}, scope, windows);
  const auto launch = [&](device::Queue& queue, const MemoryMap& memory) {
    launches.enqueue(queue, scope, memory);
  };
  run_piece(job, launches, extents, written, launch, state);
}

WindowMap set_up_on_host(const DeviceJob& job, std::span<const ReadyKernel> setup,
                         job::Scope& scope, HostState& state) {
  const job::Plan& plan = job.plan();
  state.clear();
  for (const ReadyKernel& kernel : setup) {
    run_from_host(job, kernel, scope, state);
    for (const std::size_t index : job.values_found_by(kernel)) {
      const job::Buffer& buffer = plan.buffers[index];
      scope.set(buffer.name(), state.at({index}).memory.get(), buffer.type.scalar);
    }
    job::name_known_shapes(plan, scope);
  }
  WindowMap windows;
  const auto place = [&](const job::BufferPart& part) {
    if (!state.contains(part)) state[part] = first_content(job, part);
    windows[part] = Window::whole(state.at(part).size);
  };
  for (const auto* kernels : {&job.run_kernels(), &job.finish_kernels()}) {
    for (const ReadyKernel& kernel : *kernels) {
      for (const job::BufferArgument& argument : kernel.buffer_arguments()) place(argument.target);
    }
  }
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    if (plan.buffers[index].role() != job::Role::table) place({index});
  }
  return windows;
}

}  // namespace clyoke::exec::split
