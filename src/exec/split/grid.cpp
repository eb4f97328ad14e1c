#include "exec/split/grid.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "schedule/slab_balance.h"

namespace clyoke::exec::split {

Grid::Grid(const SlicedLoop& loop, Partition partition, Orders orders, const LoopStart& start,
           std::shared_ptr<DeviceSession> leader)
    : loop_(loop),
      job_(loop.stepper().job()),
      partition_(std::move(partition)),
      orders_(std::move(orders)),
      leader_(std::move(leader)) {
  const std::map<std::size_t, Bytes> state = start.restoration(loop.stepper())->restored;
  Orders::Tickets tickets;
  hold(true, tickets);
  for (const auto& [part, buffer] : model().buffers) {
    const Bytes bytes =
        state.contains(part.buffer) ? state.at(part.buffer) : first_content(job_, part);
    if (!buffer.changes) constants_[part] = bytes;
    for (std::size_t slab = 0; slab < partition_.size(); ++slab) {
      const Range window = partition_.windows(slab).at(part);
      orders_.move(slab, {start.step()}, &Order::uploads,
                   {part, window.begin, bytes.part(window.begin, window.size())}, tickets);
    }
  }
  orders_.await(tickets);
  timing_.ended = device::Clock::now();
}

void Grid::hold(bool has_memory, Orders::Tickets& tickets) {
  for (std::size_t slab = 0; slab < partition_.size(); ++slab) {
    Order order;
    for (const auto& [part, window] : partition_.windows(slab))
      order.holdings.push_back(
          {part, has_memory ? window : Range(), model().buffers.at(part).bytes});
    orders_.give(slab, std::move(order), tickets);
  }
}

std::uint64_t Grid::next_length(std::uint64_t /*step*/) {
  // Brief enough for progress, fair shares and a prompt pause.
  constexpr double batch_s = 0.06;
  const auto brief = static_cast<std::uint64_t>(
      step_seconds_ > 0 ? std::clamp(batch_s / step_seconds_, 1.0, 1e6) : 2);
  length_ = std::min({std::max(4 * length_, 2UL), brief, Stepper::longest_batch});
  const std::uint64_t depth = std::min(schedule::exchange_depth(step_seconds_), length_);
  return length_ / depth * depth;
}

std::function<Bytes()> Grid::collect(std::size_t buffer, std::vector<Order>& orders) const {
  const LoopModel::Buffer& own = model().buffers.at({buffer});
  std::vector<Bytes> copies;
  for (std::size_t slab = 0; slab < (scattered_.contains(buffer) ? orders.size() : 1); ++slab) {
    copies.push_back(orders_.slab(slab).room_for(own.bytes));
    orders[slab].downloads.push_back({{buffer}, 0, copies.back()});
  }
  const Reduction reduction = own.reduction.value();
  const bool is_flag = reduction.kind == compiler::AccessKind::write;
  return [copies, reduction, start = is_flag ? content_of(job_.filling_of(buffer)) : Bytes()] {
    for (std::size_t slab = 1; slab < copies.size(); ++slab)
      reduction.combine(copies[0].writable(), copies[slab].view(), start.view());
    return copies[0];
  };
}

void Grid::run_segment(const Segment& segment, std::uint64_t step, Awaited& awaited) {
  std::vector<Order> edges(partition_.size(), {step, segment.row});
  std::vector<Order> rests = edges;
  for (std::size_t to = 0; to < partition_.size(); ++to) {
    for (const auto& [part, halo] : segment.parts[to].halo) {
      for (std::size_t from = 0; from < partition_.size(); ++from) {
        for (const Range& range : halo& partition_.owned(from).of(part)) {
          const Transfer transfer{part, range.begin, orders_.slab(from).room_for(range.size())};
          edges[from].downloads.push_back(transfer);
          rests[to].uploads.push_back(transfer);
        }
      }
    }
  }
  std::map<std::size_t, std::function<Bytes()>> totals;
  for (const std::size_t buffer : scattered_) {
    if (!segment.discards.contains(buffer)) totals[buffer] = collect(buffer, edges);
  }
  scattered_ = segment.scatters;

  Orders::Tickets downloads;
  for (std::size_t slab = 0; slab < partition_.size(); ++slab) {
    if (!edges[slab].downloads.empty()) orders_.give(slab, std::move(edges[slab]), downloads);
    const std::vector<Command>& early = segment.parts[slab].early;
    if (!early.empty()) orders_.give(slab, {.step = step, .commands = early}, awaited.tickets);
  }
  orders_.await(downloads);
  awaited.tickets.insert(awaited.tickets.end(), downloads.begin(), downloads.end());
  for (const auto& [buffer, combine] : totals) {
    const Bytes total = combine();
    for (Order& rest : rests) rest.uploads.push_back({{buffer}, 0, total});
  }
  for (std::size_t slab = 0; slab < partition_.size(); ++slab) {
    rests[slab].commands = segment.parts[slab].late;
    if (!rests[slab].commands.empty() || !rests[slab].uploads.empty())
      orders_.give(slab, std::move(rests[slab]), awaited.tickets);
  }
}

void Grid::gather(std::size_t buffer, const Bytes& into, std::uint64_t step, Awaited& awaited) {
  const auto copy_in = [&](const std::function<Bytes()>& content) {
    awaited.sequels.emplace_back(
        [into, content] { std::ranges::copy(content().view(), into.writable().begin()); });
  };
  if (constants_.contains({buffer}))
    return copy_in([bytes = constants_.at({buffer})] { return bytes; });
  if (model().buffers.at({buffer}).reduction) {
    std::vector<Order> orders(partition_.size(), {step});
    copy_in(collect(buffer, orders));
    for (std::size_t slab = 0; slab < orders.size(); ++slab)
      orders_.give(slab, std::move(orders[slab]), awaited.tickets);
    return;
  }
  for (std::size_t slab = 0; slab < partition_.size(); ++slab) {
    for (const Range& range : partition_.owned(slab).of({buffer})) {
      orders_.move(slab, {step}, &Order::downloads,
                   {{buffer}, range.begin, into.part(range.begin, range.size())}, awaited.tickets);
    }
  }
}

void Grid::gather_probes(const StepBatch& batch, Awaited& awaited) {
  std::vector<Order> orders(partition_.size(), {.verifies = true});
  for (std::size_t probe = 0; probe < model().probes.size(); ++probe) {
    // The series is a ring.
    const std::uint64_t size = model().probes[probe].bytes.size();
    const std::size_t slab = partition_.prober(probe);
    const Bytes ring = orders_.slab(slab).room_for(Stepper::longest_batch * size);
    orders[slab].downloads.push_back({{job_.plan().buffers.size() + probe}, 0, ring});
    awaited.sequels.emplace_back(
        [=, into = batch.probed[probe], begin = batch.begin, end = batch.end] {
          for (std::uint64_t step = begin; step < end; ++step) {
            std::memcpy(into.get() + (step - begin) * size,
                        &ring.view()[step % Stepper::longest_batch * size], size);
          }
        });
  }
  for (std::size_t slab = 0; slab < orders.size(); ++slab)
    orders_.give(slab, std::move(orders[slab]), awaited.tickets);
}

/// The finish kernels may touch anything, so they run from the host's copy of the state.
void Grid::finish(const StepBatch& batch) {
  HostState state = constants_;
  Awaited awaited;
  for (const auto& [part, buffer] : model().buffers) {
    if (!buffer.changes || !(job_.is_taken(part) || batch.copies.contains(part.buffer))) continue;
    state[part] = {device::allocate_pages(buffer.bytes), buffer.bytes};
    gather(part.buffer, state[part], batch.end, awaited);
  }
  hold(false, awaited.tickets);
  conclude(std::exchange(awaited, {}), 0);
  job::Scope scope(&job_.scope());
  job::set_built_in(*job_.plan().spec, scope, "step", batch.end);
  leader_->prepare([&](const auto&) {
    for (const ReadyKernel& kernel : job_.finish_kernels())
      run_from_host(job_, kernel, scope, state);
  });
  for (const auto& [buffer, copy] : batch.copies)
    std::ranges::copy(state.at({buffer}).view(), copy.get());
}

void Grid::conclude(const Awaited& awaited, std::uint64_t steps) {
  orders_.await(awaited.tickets);
  for (const auto& sequel : awaited.sequels) sequel();
  const device::Clock::time_point began = timing_.ended;
  timing_.busy_s.assign(partition_.size(), 0);
  for (const auto& [slab, answer] : awaited.tickets) {
    timing_.busy_s[slab] += answer.get().busy_s;
    timing_.ended = std::max(timing_.ended, answer.get().came);
  }
  if (steps == 0) return;
  orders_.note_warm();
  step_seconds_ =
      std::chrono::duration<double>(timing_.ended - began).count() / static_cast<double>(steps);
}

std::future<void> Grid::submit(std::shared_ptr<const StepBatch> batch) {
  // The slabs make the checks, and the Stepper's own launches never run.
  if (batch->checks.fault) std::memset(batch->checks.fault.get(), 0, sizeof(compiler::Fault));
  if (batch->is_final && !job_.finish_kernels().empty())
    return std::async(std::launch::deferred, [this, batch] { finish(*batch); });
  Awaited awaited;
  const std::uint64_t depth = schedule::exchange_depth(step_seconds_);
  for (std::uint64_t step = batch->begin; step < batch->end; step += depth) {
    const Round round = loop_.round(step, std::min(step + depth, batch->end));
    for (const Segment& segment : partition_.plan(round)) run_segment(segment, step, awaited);
  }
  gather_probes(*batch, awaited);
  for (const HostCopies* copies : {&batch->copies, &batch->state}) {
    for (const auto& [buffer, copy] : *copies)
      gather(buffer, {copy, job_.bytes_in(buffer)}, batch->end, awaited);
  }
  return std::async(std::launch::deferred, [this, awaited, steps = batch->end - batch->begin] {
    conclude(awaited, steps);
  });
}

}  // namespace clyoke::exec::split
