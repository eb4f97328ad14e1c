#include "exec/prepare/launches.h"

#include <algorithm>
#include <cstring>

#include "exec/prepare/device_job.h"
#include "exec/prepare/fault_message.h"

namespace clyoke::exec {
namespace {

using Hidden = compiler::HiddenArgument::Kind;
using MostAdded = std::map<std::size_t, std::uint64_t>;

struct Demand {
  LaunchFacts facts;
  Doubts doubts;
  std::optional<compiler::TaskRequest> tasks;
  bool is_repeatable = false;
};

/// One for each kernel, empty for those that would not run.
using Demands = std::vector<std::optional<Demand>>;

std::optional<Demand> demand_of(const ReadyKernel& kernel, const LaunchCase& launch,
                                Occasion occasion, const job::BoundKernel& build) {
  std::optional<LaunchFacts> facts = kernel.facts(*launch.scope, launch.windows, occasion, build);
  if (!facts) return std::nullopt;
  Doubts doubts = kernel.doubts(*facts);
  const auto tasks = kernel.tasks_for(facts->range, *launch.scope);
  const bool is_repeatable = !tasks && kernel.may_be_fused(facts->range);
  return Demand{std::move(*facts), std::move(doubts), tasks, is_repeatable};
}

MostAdded most_added_by(const Demands& demands) {
  MostAdded sums;
  for (const std::optional<Demand>& demand : demands) {
    if (!demand) continue;
    for (const auto& [buffer, most] : demand->doubts.most_added)
      sums[buffer] += std::min(most, UINT64_MAX - sums[buffer]);
  }
  return sums;
}

/// `sums` is for all the kernels together, since any of them may be the one that wraps.
compiler::Rewrite rewrite_for(const job::Plan& plan, const job::BoundKernel& kernel,
                              const Demand& demand, const MostAdded& sums) {
  compiler::Rewrite rewrite{.checked = demand.doubts.accesses,
                            .tasks = demand.tasks,
                            .is_repeatable = demand.is_repeatable};
  const std::optional<job::LaunchRange>& range = demand.facts.range;
  if (range && range->slice) rewrite.shifted_dimension = range->slice->dimension;
  for (std::uint32_t index = 0; index < kernel.arguments.size(); ++index) {
    const auto* argument = std::get_if<job::BufferArgument>(&kernel.arguments[index]);
    if (argument == nullptr) continue;
    const job::Buffer& buffer = plan.buffers[argument->target.buffer];
    // The first chunk's windows begin at 0, but the others' will not.
    if (demand.facts.windows[index]->begin != 0 || (rewrite.shifted_dimension && buffer.is_cut()))
      rewrite.windows.push_back(index);
    if (!demand.doubts.most_added.contains(argument->target.buffer)) continue;
    const compiler::Rewrite::Carry carry{
        index, is_signed_sum(buffer), 8 * static_cast<std::uint32_t>(size_of(buffer.type.scalar))};
    const std::uint64_t highest = UINT64_MAX >> (64 - carry.bits + (carry.is_signed ? 1 : 0));
    if (sums.at(argument->target.buffer) >= highest) rewrite.carries.push_back(carry);
  }
  return rewrite;
}

bool has_same_limits(const KernelSignature& one, const KernelSignature& other) {
  return one.largest_group == other.largest_group && one.private_bytes == other.private_bytes &&
         one.local_bytes == other.local_bytes;
}

bool is_rounded_up(const job::BoundKernel& kernel, const job::LaunchRange& range,
                   const job::Scope& scope) {
  if (range.slice) return false;
  for (std::size_t i = 0; i < kernel.spec->global.size(); ++i) {
    const job::Expression& size = kernel.spec->global[i];
    if (size.is_known(scope) && range.global[i] > size.size(scope)) return true;
  }
  return false;
}

std::size_t buffer_at(const job::BoundKernel& kernel, std::uint32_t argument) {
  return std::get<job::BufferArgument>(kernel.arguments.at(argument)).target.buffer;
}

template <class Number>
void set_number(device::Kernel& kernel, unsigned index, Number number) {
  kernel.set_value(index, std::as_bytes(std::span(&number, 1)));
}

WindowMap with_persistent(WindowMap windows, const DeviceJob& job) {
  windows.insert(job.persistent_windows().begin(), job.persistent_windows().end());
  return windows;
}

}  // namespace

void build_for(const DeviceJob& job, std::span<ReadyKernel> kernels,
               std::span<const LaunchCase> cases, Occasion occasion) {
  std::vector<compiler::Rewrite> needed(kernels.size());
  for (const LaunchCase& given : cases) {
    const LaunchCase launch{given.scope, with_persistent(given.windows, job)};
    Demands demands;
    for (const ReadyKernel& kernel : kernels) {
      try {
        demands.push_back(demand_of(kernel, launch, occasion, kernel.bound()));
      } catch (const Error&) {
        // If such a launch ever comes, it says what is wrong with it.
        demands.emplace_back();
      }
    }
    const MostAdded sums = most_added_by(demands);
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      if (demands[i])
        extend(needed[i], rewrite_for(job.plan(), kernels[i].bound(), *demands[i], sums));
    }
  }
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (!needed[i].tasks) needed[i].tasks = kernels[i].tasks_for(std::nullopt, job.scope());
    kernels[i].foresee(needed[i]);
  }
}

Launches::Launches(const DeviceJob& job, std::span<const ReadyKernel> kernels,
                   const job::Scope& scope, WindowMap windows, Occasion occasion)
    : job_(job), occasion_(occasion) {
  const LaunchCase launch{&scope, with_persistent(std::move(windows), job)};
  Demands demands;
  for (const ReadyKernel& kernel : kernels)
    demands.push_back(demand_of(kernel, launch, occasion, kernel.bound()));
  const MostAdded sums = most_added_by(demands);

  for (std::size_t i = 0; i < kernels.size(); ++i) {
    std::optional<Demand>& demand = demands[i];
    if (!demand) continue;
    const job::BoundKernel* assumed = &kernels[i].bound();
    compiler::Rewrite needed = rewrite_for(job.plan(), *assumed, *demand, sums);
    KernelVariant* variant = &kernels[i].variant(needed);
    // Other limits may give another range, and that other needs.
    while (!has_same_limits(variant->bound.signature, assumed->signature)) {
      assumed = &variant->bound;
      demand = demand_of(kernels[i], launch, occasion, *assumed);
      extend(needed, rewrite_for(job.plan(), *assumed, demand.value(), sums));
      needed.tasks = demand->tasks;
      variant = &kernels[i].variant(needed);
    }
    for (const auto& [kind, argument, call] : variant->hidden) {
      has_fault_ = has_fault_ || kind == Hidden::fault;
      if (kind == Hidden::carry)
        carry_sizes_[buffer_at(*assumed, argument)] = demand->facts.windows[argument]->size;
    }
    const std::optional<job::LaunchRange>& range = demand->facts.range;
    const bool was_rounded_up =
        range && !variant->rewrite.checked.empty() && is_rounded_up(*assumed, *range, scope);
    entries_.push_back({&kernels[i], variant, std::move(demand->facts), was_rounded_up});
  }
}

Launches::Launches(const DeviceJob& job, const ReadyKernel& kernel, const job::Scope& scope,
                   const WindowMap& windows, Occasion occasion, const Slicing& slicing)
    : job_(job), occasion_(occasion) {
  WindowMap whole;
  for (const auto& [part, window] : windows) whole[part] = Window::whole(window.whole_size.value());
  LaunchFacts facts = kernel.facts(scope, whole, occasion, kernel.bound()).value();
  facts.range = slicing.whole;
  // What stays within its buffer stays within its window, so it needs just the checks of the whole.
  compiler::Rewrite needed{.shifted_dimension = slicing.dimension,
                           .checked = kernel.doubts(facts).accesses,
                           .tasks = kernel.tasks_for(facts.range, scope)};
  needed.is_repeatable = !needed.tasks && kernel.may_be_fused(facts.range);
  for (std::uint32_t index = 0; index < facts.windows.size(); ++index) {
    const auto* argument = std::get_if<job::BufferArgument>(&kernel.bound().arguments[index]);
    if (argument == nullptr) continue;
    needed.windows.push_back(index);
    facts.windows[index] = windows.at(argument->target);
  }
  KernelVariant& variant = kernel.variant(needed);
  has_fault_ =
      std::ranges::count(variant.hidden, Hidden::fault, &compiler::HiddenArgument::kind) > 0;
  entries_.push_back(
      {&kernel, &variant, std::move(facts), is_rounded_up(kernel.bound(), slicing.whole, scope)});
}

void Launches::place_hidden_memory(device::Queue& queue) {
  if (std::exchange(is_placed_, true)) return;
  const auto zeros = [&](std::uint64_t size) {
    device::Memory memory = job_.device().borrow_memory(size);
    const std::uint32_t zero = 0;
    queue.fill(memory, std::as_bytes(std::span(&zero, 1)), size);
    return memory;
  };
  if (has_fault_) fault_ = zeros(sizeof(compiler::Fault));
  for (const auto& [buffer, size] : carry_sizes_) carries_[buffer] = zeros(size);
}

void Launches::set_arguments(Entry& entry, const job::Scope& scope, const MemoryMap& memory) {
  const std::vector<job::Argument>& arguments = entry.variant->bound.arguments;
  device::Kernel& kernel = entry.variant->kernel;
  const bool is_first = !entry.memory_set;
  if (is_first) entry.memory_set.emplace(arguments.size());
  for (unsigned index = 0; index < arguments.size(); ++index) {
    if (const auto* buffer = std::get_if<job::BufferArgument>(&arguments[index])) {
      const device::Memory& block = memory.at(buffer->target);
      if (std::exchange((*entry.memory_set)[index], block.get()) != block.get())
        kernel.set_memory(index, block);
    } else if (const auto* local = std::get_if<job::LocalBytes>(&arguments[index])) {
      if (is_first || !entry.facts.windows[index])
        kernel.set_local_bytes(index, local->bytes.size(scope));
    } else if (entry.facts.values[index].empty()) {
      kernel.set_value(index, std::get<job::ValueArgument>(arguments[index]).bytes(scope));
    } else if (is_first) {
      kernel.set_value(index, entry.facts.values[index]);
    }
  }
}

void Launches::set_hidden_argument(device::Kernel& kernel, unsigned index,
                                   compiler::HiddenArgument hidden, const Entry& entry,
                                   const job::LaunchRange& range, const job::Scope& scope) const {
  const KernelVariant& variant = *entry.variant;
  const std::vector<job::Argument>& arguments = variant.bound.arguments;
  const unsigned dimension = variant.rewrite.shifted_dimension.value_or(0);
  const auto slice =
      range.slice.value_or(job::LaunchRange::Slice{dimension, 0, range.global.at(dimension)});
  const auto window_of = [&](std::uint32_t argument) {
    if (const std::optional<Window>& known = entry.facts.windows.at(argument)) return *known;
    return Window::whole(std::get<job::LocalBytes>(arguments[argument]).bytes.size(scope));
  };
  switch (hidden.kind) {
    case Hidden::first_id:
      set_number(kernel, index, slice.first_id);
      break;
    case Hidden::whole_size:
      set_number(kernel, index, slice.whole_size);
      break;
    case Hidden::window_begin:
      set_number(kernel, index, window_of(hidden.argument).begin);
      break;
    case Hidden::window_size:
      set_number(kernel, index, window_of(hidden.argument).size);
      break;
    case Hidden::fault:
      kernel.set_memory(index, fault_);
      break;
    case Hidden::fault_tag:
      set_number(kernel, index, static_cast<std::uint32_t>(&entry - entries_.data()));
      break;
    case Hidden::carry:
      kernel.set_memory(index, carries_.at(buffer_at(variant.bound, hidden.argument)));
      break;
    case Hidden::task_plan:
    case Hidden::timings:
    case Hidden::frames:
      // The `TaskLauncher` sets these.
      break;
  }
}

void Launches::set_hidden_arguments(const Entry& entry, const job::LaunchRange& range,
                                    const job::Scope& scope) const {
  KernelVariant& variant = *entry.variant;
  auto index = static_cast<unsigned>(variant.bound.arguments.size());
  for (const compiler::HiddenArgument& hidden : variant.hidden)
    set_hidden_argument(variant.kernel, index++, hidden, entry, range, scope);
}

void Launches::enqueue(device::Queue& queue, const job::Scope& scope, const MemoryMap& memory) {
  place_hidden_memory(queue);
  Observer* const observer = job_.observer();
  for (Entry& entry : entries_) {
    const ReadyKernel& kernel = *entry.kernel;
    const bool varies = occasion_ == Occasion::every_step && kernel.range_reads_step();
    const auto range = varies ? kernel.range(scope, entry.variant->bound) : entry.facts.range;
    if (!range) continue;
    if (!entry.memory_set || !entry.facts.range) set_hidden_arguments(entry, *range, scope);
    set_arguments(entry, scope, memory);
    if (observer != nullptr) observer->before_launch({kernel, *range, scope, memory});
    if (TaskLauncher* tasks = entry.variant->tasks.get()) {
      tasks->launch(queue, entry.variant->kernel, *range, entry.frames);
    } else if (range->remainder_group) {
      for (const job::LaunchRange& slice : job::split_off_remainder(*range)) {
        set_hidden_arguments(entry, slice, scope);
        queue.launch(entry.variant->kernel, slice.dimensions, slice.global, slice.local);
      }
    } else {
      queue.launch(entry.variant->kernel, range->dimensions, range->global, range->local);
    }
    if (observer != nullptr) observer->after_launch(queue, {kernel, *range, scope, memory});
  }
}

void Launches::enqueue_slice(device::Queue& queue, const job::Scope& scope, const MemoryMap& memory,
                             std::uint64_t first_id, std::uint64_t ids) {
  place_hidden_memory(queue);
  Entry& entry = entries_.at(0);
  KernelVariant& variant = *entry.variant;
  const unsigned dimension = variant.rewrite.shifted_dimension.value();
  job::LaunchRange range = entry.facts.range.value();
  const std::uint64_t whole_size = range.global[dimension];
  const auto launch = [&](std::uint64_t first, std::uint64_t count) {
    if (count == 0) return;
    range.global[dimension] = count;
    range.slice = {dimension, first, whole_size};
    set_hidden_arguments(entry, range, scope);
    if (variant.tasks) return variant.tasks->launch(queue, variant.kernel, range, entry.frames);
    queue.launch(variant.kernel, range.dimensions, range.global, range.local);
  };
  set_arguments(entry, scope, memory);
  std::uint64_t rest = range.local && !variant.tasks ? ids % (*range.local)[dimension] : 0;
  if (rest > 0 && dimension > 0) {
    // Only a kernel that cannot see its group is cut within one. A flatter group saves a launch.
    auto& local = *range.local;
    if (range.global[0] % (local[0] * local[dimension]) == 0) {
      local[0] *= std::exchange(local[dimension], 1);
      rest = 0;
    }
  }
  launch(first_id, ids - rest);
  if (range.local) (*range.local)[dimension] = 1;
  launch(first_id + ids - rest, rest);
}

LaunchReadback Launches::make_readback() const {
  device::Device& device = job_.device();
  LaunchReadback readback;
  if (has_fault_) readback.fault = device.borrow_host_memory(sizeof(compiler::Fault));
  for (const auto& [buffer, size] : carry_sizes_)
    readback.carries[buffer] = {device.borrow_host_memory(size), size};
  return readback;
}

void Launches::download(device::Queue& queue, const LaunchReadback& readback) {
  place_hidden_memory(queue);
  if (readback.fault) queue.download(fault_, {readback.fault.get(), sizeof(compiler::Fault)});
  for (const auto& [buffer, bytes] : readback.carries)
    queue.download(carries_.at(buffer), bytes.writable());
}

void Launches::verify(const LaunchReadback& readback) const {
  for (const Entry& entry : entries_) {
    if (entry.variant->tasks) entry.variant->tasks->remember();
  }
  if (!readback.fault) return;
  compiler::Fault fault;
  std::memcpy(&fault, readback.fault.get(), sizeof fault);
  if (fault.access == 0) return;
  const Entry& entry = entries_.at(fault.tag);
  throw explain_fault(job_.plan(), entry.variant->bound, entry.facts, fault, entry.was_rounded_up);
}

}  // namespace clyoke::exec
